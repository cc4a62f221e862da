//! Feedloom and PostGraphile serving the same pages.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Peers;
use super::dataset::Dataset;
use super::growth::{self, Growth};
use super::lists::{List, Pages};
use super::moving::{self, Moving};
use super::postgraphile::PostGraphile;
use super::rounds::{Comparison, Rounds};
use super::stores::Stores;
use super::systems::{Addresses, Panel, System};
use crate::client::Client;
use crate::pages::{ROUNDS, Workload};
use crate::percentile;
use crate::process::{Database, Server};

/// PostGraphile takes this many rounds' time, 20 s by default, to reach its speed.
const WARM_UP_ROUNDS: u32 = 10;
const DEEP_PAGE: usize = 500;
const DEPTH_SAMPLES: usize = 500;

/// Pairs are Feedloom's, on SQLite and on PostgreSQL.
pub struct Serving {
    pub uncached: Vec<Comparison>,
    /// The same lists, with `--cache-megabytes 0` in place of Feedloom's rounds.
    pub without_caches: Vec<[f64; 2]>,
    pub moving: Moving,
    pub deep_page: usize,
    /// The time of `deep_page` over that of the first, for each system.
    pub depth_costs: Vec<f64>,
    pub first_answers: [Duration; 2],
    pub peak_megabytes: [u64; 2],
    pub growth: Growth,
}

pub async fn compare(peers: &Peers<'_>) -> Result<Serving> {
    let (dataset, stores) = (Dataset::of_size(peers.events), Stores::create(peers).await?);
    let serving = async {
        stores.fill(peers, &dataset).await?;
        measure(peers, &stores, &dataset).await
    };
    let serving = serving.await;
    stores.remove().await?;
    serving
}

async fn measure(peers: &Peers<'_>, stores: &Stores, dataset: &Dataset) -> Result<Serving> {
    let duration = peers.duration;
    let (sqlite, sqlite_answered) = start_feedloom(&stores.sqlite).await?;
    let (postgres, postgres_answered) = start_feedloom(&stores.postgres).await?;
    let postgraphile = PostGraphile::start(&stores.postgraphile).await?;
    let addresses = [sqlite.address, postgres.address, postgraphile.address];

    eprintln!("Checking that the systems agree.");
    let (mut panel, mut lists) = (Panel::connect(&addresses).await?, Vec::new());
    for list in List::all(dataset) {
        lists.push(list.walk(&mut panel).await?);
    }
    let pages: usize = lists.iter().map(|it| it.by_system[0].requests.len()).sum();
    eprintln!("They agree on {pages} pages. Warming them up.");
    warm_up(&addresses, &lists, duration).await?;

    eprintln!("Timing pages.");
    let uncached = interleave(&addresses, &lists, duration).await?;
    let (hot, mut depth_costs) = (&lists[0].by_system, Vec::new());
    let deep_page = DEEP_PAGE.min(hot[0].requests.len());
    for (address, hot) in addresses.iter().zip(hot) {
        depth_costs.push(depth_cost(*address, hot, deep_page).await?);
    }
    let without_caches = without_caches(stores, &lists, duration).await?;
    let moving = moving::compare(&addresses, dataset, duration).await?;
    let peak_megabytes = [sqlite.peak_megabytes(), postgres.peak_megabytes()];
    drop((sqlite, postgres, postgraphile));

    eprintln!("Timing a tenth of the data.");
    Ok(Serving {
        uncached,
        without_caches,
        moving,
        deep_page,
        depth_costs,
        first_answers: [sqlite_answered, postgres_answered],
        peak_megabytes,
        growth: growth::compare(peers, stores, *dataset).await?,
    })
}

/// Also gives the time from its start to its first page.
async fn start_feedloom(store: &Database) -> Result<(Server, Duration)> {
    let started = Instant::now();
    let server = Server::start(store, &[]).await?;
    Client::connect(server.address)
        .await?
        .send(&List::hot().shared_first_page(System::Sqlite))
        .await?;
    Ok((server, started.elapsed()))
}

async fn warm_up(addresses: &Addresses, lists: &[Pages], duration: Duration) -> Result<()> {
    for (index, system) in System::ALL.into_iter().enumerate() {
        let rounds = if system == System::PostGraphile { WARM_UP_ROUNDS } else { 1 };
        for list in lists {
            let share = duration * rounds / lists.len() as u32;
            list.by_system[index].load_at(addresses[index], share).await?;
        }
    }
    Ok(())
}

/// The systems take turns at each list, so that a noisy moment falls on all alike.
async fn interleave(
    addresses: &Addresses,
    lists: &[Pages],
    duration: Duration,
) -> Result<Vec<Comparison>> {
    let mut comparisons: Vec<_> = lists.iter().map(|it| Comparison::new(&it.name)).collect();
    for round in 0..ROUNDS {
        for (list, comparison) in lists.iter().zip(&mut comparisons) {
            for index in (0..addresses.len()).map(|turn| (turn + round) % addresses.len()) {
                let latencies = list.by_system[index].load_at(addresses[index], duration).await?;
                comparison.by_system[index].add(latencies, duration);
            }
        }
    }
    Ok(comparisons)
}

/// One round of each list, on servers that read and render every post of every page.
async fn without_caches(
    stores: &Stores,
    lists: &[Pages],
    duration: Duration,
) -> Result<Vec<[f64; 2]>> {
    let mut rates = vec![[0.0; 2]; lists.len()];
    for (index, store) in [&stores.sqlite, &stores.postgres].into_iter().enumerate() {
        let server = Server::start(store, &["--cache-megabytes", "0"]).await?;
        // It opens its connections on demand.
        lists[0].by_system[index].load(&server, duration / 4).await?;
        for (list, rates) in lists.iter().zip(&mut rates) {
            let mut round = Rounds::default();
            round.add(list.by_system[index].load(&server, duration).await?, duration);
            rates[index] = round.rate();
        }
    }
    Ok(rates)
}

/// Asks for the first page and a deep one by turns, on one connection, and compares the medians.
async fn depth_cost(address: SocketAddr, hot: &Workload, deep_page: usize) -> Result<f64> {
    let (mut client, mut latencies) = (Client::connect(address).await?, [vec![], vec![]]);
    for _ in 0..DEPTH_SAMPLES {
        for (page, latencies) in [1, deep_page].into_iter().zip(&mut latencies) {
            let sent = Instant::now();
            client.send(&hot.requests[page - 1]).await?;
            latencies.push(sent.elapsed());
        }
    }
    let [first, deep] = latencies.map(|mut it| percentile(&mut it, 0.5));
    Ok(deep / first)
}
