//! Following a simulated Jetstream on loopback: flat out, and for a long time under `--retain`.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use async_stream::stream;
use axum::Router;
use axum::body::Bytes;
use axum::extract::ws::Message;
use axum::routing::get;
use chrono::{DateTime, Utc};
use feedloom::simulate::{Simulated, Simulator, wire};
use feedloom::source::app::EventInput;
use futures_util::stream::iter;
use serde_json::{Value, json};

use crate::process::{Database, Server};
use crate::upstream::{Upstream, streaming, wait_for_position};
use crate::{SEED, print_rate};

const SUBSCRIBE: &str = "/xrpc/network.bsky.jetstream.subscribeEvents";
const DICTIONARY: &str = "/xrpc/network.bsky.jetstream.getZstdDictionary";
/// Twice the whole network's peak.
const LONG_RUN_RATE: usize = 4000;
const RETAINED: Duration = Duration::from_secs(20);
const SAMPLES: u32 = 8;

/// A legacy frame in the second protocol's shape.
fn second_protocol(mut frame: Value, seq: usize) -> String {
    let kind = frame["kind"].as_str().unwrap_or_default().to_owned();
    let mut payload = match frame["commit"].take() {
        Value::Null => json!({ "account": frame["account"] }),
        commit => commit,
    };
    payload["$type"] = json!(format!("network.bsky.jetstream.subscribeEvents#{kind}"));
    payload["time"] = json!(frame["time_us"].as_i64().and_then(DateTime::from_timestamp_micros));
    (payload["did"], payload["seq"]) = (frame["did"].take(), json!(seq));
    json!({ "$type": "message", "payload": payload }).to_string()
}

/// Serves the frames in this file, compressed beforehand, and follows them to their end.
pub async fn catch_up(database: &Database, frames: &Path) -> Result<()> {
    let lines = BufReader::new(std::fs::File::open(frames)?).lines().enumerate();
    let frames =
        lines.map(|(index, line)| Ok(second_protocol(serde_json::from_str(&line?)?, index + 1)));
    let frames = frames.collect::<Result<Vec<_>>>()?;
    let samples: Vec<_> = frames.iter().step_by(frames.len().div_ceil(10_000)).collect();
    let dictionary = zstd::dict::from_samples(&samples, 64 << 10)?;
    let mut compressor = zstd::bulk::Compressor::with_dictionary(1, &dictionary)?;
    let messages =
        frames.into_iter().map(|it| Ok(Message::binary(compressor.compress(it.as_bytes())?)));
    let messages = messages.collect::<Result<Vec<_>>>()?;

    let events = messages.len();
    let routes = Router::new().route(SUBSCRIBE, streaming(iter(messages)));
    let upstream = Upstream::serve(routes.route(DICTIONARY, get(Bytes::from(dictionary)))).await?;
    let started = Instant::now();
    let server = Server::start(database, &[&format!("--bluesky={}", upstream.url)]).await?;
    wait_for_position(&server, events).await?;
    let name = "`serve --bluesky`, compressed, over the WebSocket";
    print_rate(name, events, started.elapsed().as_secs_f64(), server.peak_megabytes());
    Ok(())
}

/// Streams in real time, without the follows and blocks that retention keeps, and watches the size.
pub async fn long_run(database: &Database, interval: Duration) -> Result<()> {
    let is_pruned =
        |it: &Simulated| !matches!(it.input, EventInput::Follow(_) | EventInput::Block(_));
    let mut network = Simulator::of_size(1_000_000, SEED).filter(is_pruned);
    let messages = stream! {
        let (mut ticks, mut seq) = (tokio::time::interval(Duration::from_millis(10)), 0);
        loop {
            ticks.tick().await;
            let dated = network.by_ref().map(|it| Simulated { at: Utc::now().timestamp_micros(), ..it });
            for frame in dated.filter_map(wire::jetstream).take(LONG_RUN_RATE / 100) {
                seq += 1;
                yield Message::text(second_protocol(frame, seq));
            }
        }
    };
    let upstream = Upstream::serve(Router::new().route(SUBSCRIBE, streaming(messages))).await?;
    let (source, span) =
        (format!("--bluesky={}", upstream.url), format!("{}s", RETAINED.as_secs()));
    let flags = [&source, "--retain", &span, "--live-history", &span, "--walk-history", &span];
    let server = Server::start(database, &flags).await?;

    println!(
        "\n| `--retain {span}`, after | Events | Database MB | Lag s | Peak memory MB |\n|---|---|---|---|---|"
    );
    for sample in 1..=SAMPLES {
        tokio::time::sleep(interval).await;
        let source = server.source().await?;
        let (events, lag) = (
            source["position"].as_str().context("no position")?,
            source["lagSeconds"].as_f64().context("no lag")?,
        );
        let (seconds, size) = ((interval * sample).as_secs(), database.megabytes().await?);
        println!("| {seconds} s | {events} | {size} | {lag:.2} | {} |", server.peak_megabytes());
    }
    Ok(())
}
