//! Pages of twenty posts under load. The server reuses no response: each is put together afresh.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use feedloom::simulate::{Simulator, account_name, category_name};
use futures_util::future::try_join_all;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::client::{Client, Request};
use crate::process::Server;
use crate::{SEED, percentile};

const CONNECTIONS: u64 = 16;
pub const ROUNDS: usize = 3;
pub const PAGE_SIZE: usize = 20;
/// How many different pages of each list are asked for.
pub const PAGES: usize = 2000;

/// About 245 fields and 10 KB.
pub const PAGE: &str = "{ edges { cursor node { id text createdAt likeCount repostCount replyCount \
    author { handle displayName } labels { value } } } pageInfo { hasNextPage endCursor } }";

pub struct Workload {
    pub name: &'static str,
    pub requests: Vec<Request>,
}

pub async fn workloads(server: &Server, network: &Simulator) -> Result<Vec<Workload>> {
    let mut client = Client::connect(server.address).await?;
    let mut rng = ChaCha8Rng::seed_from_u64(SEED);
    let mut shuffled = |count, name: fn(usize) -> String| {
        let mut names: Vec<_> =
            (0..count).map(|index| (rng.random::<u32>(), name(index))).collect();
        names.sort();
        names.into_iter().map(|(_, name)| json!(name)).collect::<Vec<_>>()
    };
    let (accounts, categories) =
        (shuffled(network.accounts, account_name), shuffled(network.categories, category_name));
    let accounts: Vec<_> = accounts
        .iter()
        .filter_map(Value::as_str)
        .map(|name| json!(format!("app:{name}")))
        .collect();
    let lists = [
        ("hot", "hot(", &[Value::Null][..], PAGES),
        ("following", "following(account: $name, ", &accounts, 5),
        ("mentions", "mentions(account: $name, ", &accounts, 50),
        ("category", "category(name: $name, sort: HOT, ", &categories, 50),
        ("latest", "latest(", &[Value::Null], PAGES),
        ("an account's posts", "account(ref: $name) { list: posts(", &accounts, 50),
    ];
    let mut workloads = Vec::new();
    for (name, field, owners, depth) in lists {
        let (declared, close) = (
            if field.contains("$name") { "$name: String!, " } else { "" },
            "}".repeat(field.matches('{').count()),
        );
        let query = format!(
            "query({declared}$after: String) {{ list: {field}first: {PAGE_SIZE}, after: $after) {PAGE} {close} }}"
        );
        let mut requests = Vec::new();
        for owner in owners {
            walk(&mut client, &query, owner, depth, &mut requests).await?;
            if requests.len() >= PAGES {
                break;
            }
        }
        ensure!(!requests.is_empty(), "no {name} list fills a page; use more events");
        workloads.push(Workload { name, requests });
    }
    Ok(workloads)
}

/// The median rate of pages of `hot`, which any network has.
pub async fn hot_rate(server: &Server, duration: Duration) -> Result<f64> {
    let query =
        format!("query($after: String) {{ list: hot(first: {PAGE_SIZE}, after: $after) {PAGE} }}");
    let mut hot = Workload { name: "hot", requests: Vec::new() };
    walk(
        &mut Client::connect(server.address).await?,
        &query,
        &Value::Null,
        PAGES,
        &mut hot.requests,
    )
    .await?;
    let mut counts = Vec::new();
    for _ in 0..ROUNDS {
        counts.push(hot.load(server, duration).await?.len());
    }
    counts.sort_unstable();
    Ok(counts[ROUNDS / 2] as f64 / duration.as_secs_f64())
}

/// Walks one list, and keeps the requests that gave a full page.
async fn walk(
    client: &mut Client,
    query: &str,
    owner: &Value,
    depth: usize,
    requests: &mut Vec<Request>,
) -> Result<()> {
    let mut after = Value::Null;
    for _ in 0..depth {
        let request = Request::unrepeatable(query, json!({ "name": owner, "after": after }));
        let data = client.data(&request).await?;
        let page = data["list"].get("list").unwrap_or(&data["list"]);
        if page["edges"].as_array().is_none_or(|edges| edges.len() < PAGE_SIZE) {
            break;
        }
        requests.push(request);
        after = page["pageInfo"]["endCursor"].clone();
    }
    Ok(())
}

impl Workload {
    /// Asks for random pages for `duration`, and returns how long each took.
    pub async fn load(&self, server: &Server, duration: Duration) -> Result<Vec<Duration>> {
        self.load_at(server.address, duration).await
    }

    pub async fn load_at(&self, address: SocketAddr, duration: Duration) -> Result<Vec<Duration>> {
        let deadline = Instant::now() + duration;
        let connection = async |seed| {
            let (mut client, mut rng) =
                (Client::connect(address).await?, ChaCha8Rng::seed_from_u64(seed));
            let mut latencies = Vec::new();
            while let Some((sent, request)) = Some(Instant::now())
                .filter(|now| *now < deadline)
                .zip(self.requests.choose(&mut rng))
            {
                client.send(request).await?;
                latencies.push(sent.elapsed());
            }
            anyhow::Ok(latencies)
        };
        Ok(try_join_all((0..CONNECTIONS).map(connection)).await?.concat())
    }
}

/// `bare` has no caches, so it reads and renders every post of every page.
pub async fn report(
    server: &Server,
    bare: &Server,
    workloads: &[Workload],
    duration: Duration,
) -> Result<()> {
    // Rounds are interleaved, so that a noisy moment falls on all lists alike.
    let mut results = vec![(Vec::new(), Vec::new()); workloads.len()];
    for _ in 0..ROUNDS {
        for (workload, (rates, latencies)) in workloads.iter().zip(&mut results) {
            let round = workload.load(server, duration).await?;
            rates.push(round.len() as f64 / duration.as_secs_f64());
            latencies.extend(round);
        }
    }
    println!(
        "\n| List | Different pages | Pages/s, median (range) | p99 ms | With no caches |\n|---|---|---|---|---|"
    );
    for (workload, (mut rates, mut latencies)) in workloads.iter().zip(results) {
        let uncached = workload.load(bare, duration).await?.len() as f64 / duration.as_secs_f64();
        rates.sort_by(f64::total_cmp);
        let (low, median, high) = (rates[0], rates[ROUNDS / 2], rates[ROUNDS - 1]);
        let (name, pages, p99) =
            (workload.name, workload.requests.len(), percentile(&mut latencies, 0.99));
        println!(
            "| {name} | {pages} | {median:.0} ({low:.0} to {high:.0}) | {p99:.1} | {uncached:.0} |"
        );
    }
    Ok(())
}
