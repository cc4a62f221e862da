//! How long a source stands still when the server that follows it is killed or frozen.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::time::{sleep, timeout};

use crate::bluesky::live_upstream;
use crate::process::{self, Server};
use crate::{Bench, percentile};

const ROUNDS: u32 = 5;
const POLL_PERIOD: Duration = Duration::from_millis(20);
const PATIENCE: Duration = Duration::from_secs(60);

pub async fn run(bench: &Bench) -> Result<()> {
    if bench.options.postgres.is_none() {
        println!("\nTaking over is timed only with `--postgres`.");
        return Ok(());
    }
    let (database, upstream) = (bench.database("shared").await?, live_upstream().await?);
    let source = format!("--bluesky={}", upstream.url);
    let mut leader = Server::start(&database, &[&source]).await?;
    leads(&leader).await?;
    println!("\n| The leader is | Median s until another commits | Worst s |\n|---|---|---|");
    for (fate, signal) in [("killed", "KILL"), ("frozen", "STOP")] {
        let mut pauses = Vec::new();
        for round in 0..ROUNDS {
            let standby = Server::start(&database, &[&source]).await?;
            // Each round strikes at another point between the standby's tries for the lock.
            sleep(Duration::from_secs(1) + Duration::from_secs(1) * round / ROUNDS).await;
            leader.signal(signal).await?;
            let struck = Instant::now();
            leads(&standby).await?;
            pauses.push(struck.elapsed());
            leader = standby;
        }
        let [median, worst] = [0.5, 1.0].map(|fraction| percentile(&mut pauses, fraction) / 1e3);
        println!("| {fate} | {median:.1} | {worst:.1} |");
    }
    drop(leader);
    process::run(&database, &["check"]).await?;
    database.remove().await
}

/// Waits until the server holds the source's lock, and has moved its position.
async fn leads(server: &Server) -> Result<()> {
    let moves = async {
        let mut inherited = None;
        loop {
            let mut source = server.source().await?;
            let position = source["position"].take();
            if source["standby"] == false && *inherited.get_or_insert(position.clone()) != position
            {
                return Ok(());
            }
            sleep(POLL_PERIOD).await;
        }
    };
    timeout(PATIENCE, moves).await.context("no server took over")?
}
