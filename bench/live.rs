//! A moving network: `publish`, subscriptions, and pages while events arrive.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use feedloom::simulate::{Simulated, wire};
use serde_json::Value;

use crate::client::{Client, Request};
use crate::pages::Workload;
use crate::percentile;
use crate::process::Server;
use crate::socket::Socket;

/// Twenty events every ten milliseconds: about the peak of all Bluesky.
pub const STREAM: (usize, Duration) = (20, Duration::from_millis(10));

pub async fn report(
    server: &Server,
    events: impl Iterator<Item = Simulated>,
    workloads: &[Workload],
    duration: Duration,
) -> Result<()> {
    let mut events = events.map(wire::app);
    let mut client = Client::connect(server.address).await?;
    let mut next_call = |size| {
        let events: Vec<_> = events.by_ref().take(size).collect();
        (Request::publish(&events), events)
    };
    // Skipping to where the import ended takes a while, and must not be timed.
    client.send(&next_call(1).0).await?;

    // When each post was sent, by its reference.
    let sent = RefCell::new(HashMap::new());
    let (mut published, started) = (0, Instant::now());
    let stream = async {
        let mut ticks = tokio::time::interval(STREAM.1);
        loop {
            ticks.tick().await;
            // A publisher that has fallen behind sends all that is due, as a real source would.
            let due =
                (started.elapsed().div_duration_f64(STREAM.1) as usize + 1) * STREAM.0 - published;
            let (request, events) = next_call(due);
            let posts = events.iter().filter_map(|event| event["post"]["id"].as_str());
            sent.borrow_mut().extend(posts.map(|id| (format!("app:{id}"), Instant::now())));
            client.send(&request).await?;
            published += due;
        }
    };
    let measure = async {
        let mut delays = deliveries(server, &sent, duration).await?;
        println!("\n| While 2,000 events/s arrive | Per second | p99 ms |\n|---|---|---|");
        let rate = delays.len() as f64 / duration.as_secs_f64();
        println!(
            "| new posts, from `publish` to a subscriber | {rate:.0} | {:.1} |",
            percentile(&mut delays, 0.99)
        );
        for workload in &workloads[..4] {
            let mut latencies = workload.load(server, duration).await?;
            let rate = latencies.len() as f64 / duration.as_secs_f64();
            println!(
                "| pages of {} | {rate:.0} | {:.1} |",
                workload.name,
                percentile(&mut latencies, 0.99)
            );
        }
        anyhow::Ok(())
    };
    tokio::select! {
        result = measure => result?,
        result = stream => return result,
    }

    let mut client = Client::connect(server.address).await?;
    println!("\n| `publish`, one caller | Events/s | p99 ms |\n|---|---|---|");
    for size in [1, 100, 5000] {
        let mut latencies = Vec::new();
        while latencies.iter().sum::<Duration>() < duration {
            let (request, started) = (next_call(size).0, Instant::now());
            client.send(&request).await?;
            latencies.push(started.elapsed());
        }
        let rate =
            (latencies.len() * size) as f64 / latencies.iter().sum::<Duration>().as_secs_f64();
        println!("| {size} per call | {rate:.0} | {:.1} |", percentile(&mut latencies, 0.99));
    }
    Ok(())
}

/// How long each new post took to reach a subscriber.
async fn deliveries(
    server: &Server,
    sent: &RefCell<HashMap<String, Instant>>,
    duration: Duration,
) -> Result<Vec<Duration>> {
    let mut socket = Socket::open(server.address, 0, None).await?;
    socket.subscribe(0, "subscription { newPosts { node { ref text } } }").await?;
    let (deadline, mut delays) = (tokio::time::Instant::now() + duration, Vec::new());
    while let Ok(message) = tokio::time::timeout_at(deadline, socket.delivery()).await {
        let message: Value = serde_json::from_str(&message?)?;
        let reference = message["payload"]["data"]["newPosts"]["node"]["ref"].as_str();
        delays.extend(
            reference.and_then(|reference| sent.borrow().get(reference).map(Instant::elapsed)),
        );
    }
    Ok(delays)
}
