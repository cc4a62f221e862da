//! A long run of ingestion, pruning, readers and subscribers, in which nothing should grow.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use crate::bluesky::{LIVE_RATE, live_upstream};
use crate::bystanders::Bystanders;
use crate::client::{Client, Request};
use crate::pages::PAGE;
use crate::process::{self, Server};
use crate::queries::{TAGS, WORDS};
use crate::socket::Socket;
use crate::{Bench, percentile};

const SAMPLES: u32 = 10;
const SUBSCRIBERS: usize = 300;
/// Of each list's reader.
const READ_PERIOD: Duration = Duration::from_millis(25);
/// Longer than the server waits for a client that does not read.
const STALL: Duration = Duration::from_secs(90);
/// Enough to fill a socket's buffers in seconds.
const STALLED_OPERATIONS: usize = 20;

pub async fn run(bench: &Bench) -> Result<()> {
    let length = 900 * bench.duration();
    let span = format!("{}s", (length / 15).as_secs().max(5));
    let (database, upstream) = (bench.database("soaked").await?, live_upstream().await?);
    let source = format!("--bluesky={}", upstream.url);
    let flags = [&source, "--retain", &span, "--live-history", &span, "--walk-history", &span];
    let server = Server::start(&database, &flags).await?;

    let accounts = first_authors(&server).await?;
    let readers = Bystanders::start(server.address, READ_PERIOD, lists(&accounts));
    let (mut subscribers, delivered) = (JoinSet::new(), Arc::new(AtomicUsize::new(0)));
    for number in 0..SUBSCRIBERS {
        let query = subscription(number, &accounts);
        subscribers.spawn(listen(server.address, number, query, delivered.clone()));
    }
    subscribers.spawn(stall(server.address, subscription(0, &accounts)));

    println!(
        "\n| {LIVE_RATE} events/s and `--retain {span}`, after | Events | Lag s | Pages/s | p99 ms | Deliveries/s | Memory MB | Database MB | Log MB |\n|---|---|---|---|---|---|---|---|---|"
    );
    let started = Instant::now();
    let mut sampled = started;
    for sample in 1..=SAMPLES {
        tokio::select! {
            () = sleep_until(started + length * sample / SAMPLES) => {}
            Some(ended) = subscribers.join_next() => match ended?.context("a subscriber failed")? {},
        }
        let seconds = std::mem::replace(&mut sampled, Instant::now()).elapsed().as_secs_f64();
        let (mut latencies, deliveries) =
            (readers.take_latencies(), delivered.swap(0, Ordering::Relaxed));
        let source = server.source().await?;
        println!(
            "| {} s | {} | {:.2} | {:.0} | {:.1} | {:.0} | {} | {} | {} |",
            started.elapsed().as_secs(),
            source["position"].as_str().context("no position")?,
            source["lagSeconds"].as_f64().context("no lag")?,
            latencies.len() as f64 / seconds,
            percentile(&mut latencies, 0.99),
            deliveries as f64 / seconds,
            server.resident_megabytes(),
            database.megabytes().await?,
            database.log_megabytes().await?,
        );
    }
    readers.stop().await?;
    drop((subscribers, server));
    process::run(&database, &["check"]).await?;
    println!("\n`check` found no fault.");
    database.remove().await
}

/// The references of some accounts, once the stream has brought enough.
async fn first_authors(server: &Server) -> Result<Vec<Value>> {
    let mut client = Client::connect(server.address).await?;
    let page = Request::new("{ latest(first: 100) { nodes { author { ref } } } }", &Value::Null);
    loop {
        let data = client.data(&page).await?;
        if let Some(posts) = data["latest"]["nodes"].as_array().filter(|it| it.len() == 100) {
            return Ok(posts.iter().map(|post| post["author"]["ref"].clone()).collect());
        }
        sleep(Duration::from_millis(200)).await;
    }
}

fn lists(accounts: &[Value]) -> Vec<Vec<Request>> {
    let fields: [Vec<_>; _] = [
        ["hot", "trending", "latest"].map(String::from).into(),
        TAGS.map(|tag| format!(r#"tag(name: "{tag}", sort: HOT)"#)).into(),
        WORDS.map(|word| format!(r#"search(query: "{word}")"#)).into(),
        accounts.iter().map(|account| format!("following(account: {account})")).collect(),
        accounts.iter().map(|account| format!("mentions(account: {account})")).collect(),
    ];
    let request = |field| Request::new(&format!("{{ {field} {PAGE} }}"), &Value::Null);
    fields.into_iter().map(|list| list.into_iter().map(request).collect()).collect()
}

/// The first is to everything.
fn subscription(number: usize, accounts: &[Value]) -> String {
    let account = &accounts[number % accounts.len()];
    let feed = match number % 100 {
        0 => "null".into(),
        1..10 => format!(r#"{{ tag: "{}" }}"#, TAGS[number % TAGS.len()]),
        10..30 => format!("{{ mentions: {account} }}"),
        30..50 => format!("{{ author: {account} }}"),
        _ => format!("{{ following: {account} }}"),
    };
    format!(
        "subscription {{ feedEvents(feed: {feed}) {{ kind cursor edge {{ node {{ ref text }} }} }} }}"
    )
}

async fn listen(
    server: SocketAddr,
    number: usize,
    query: String,
    delivered: Arc<AtomicUsize>,
) -> Result<Infallible> {
    let mut socket = Socket::open(server, number, None).await?;
    socket.subscribe(0, &query).await?;
    loop {
        socket.delivery().await?;
        delivered.fetch_add(1, Ordering::Relaxed);
    }
}

/// Never reads, and comes back after the server has given up on it.
async fn stall(server: SocketAddr, query: String) -> Result<Infallible> {
    loop {
        let mut socket = Socket::open(server, SUBSCRIBERS, None).await?;
        for id in 0..STALLED_OPERATIONS {
            socket.subscribe(id, &query).await?;
        }
        sleep(STALL).await;
    }
}
