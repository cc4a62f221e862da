//! Following a simulated Jetstream on loopback: flat out, or in real time.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use async_stream::stream;
use axum::Router;
use axum::body::Bytes;
use axum::extract::ws::Message;
use axum::extract::{Query, WebSocketUpgrade};
use axum::routing::get;
use chrono::{DateTime, Utc};
use feedloom::simulate::{Simulated, Simulator, wire};
use feedloom::source::app::EventInput;
use futures_util::stream::iter;
use futures_util::{Stream, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::process::{Database, Server};
use crate::upstream::{Upstream, streaming, wait_for_position};
use crate::{SEED, print_rate};

const SUBSCRIBE: &str = "/xrpc/network.bsky.jetstream.subscribeEvents";
const DICTIONARY: &str = "/xrpc/network.bsky.jetstream.getZstdDictionary";
/// About the whole network's peak.
pub const LIVE_RATE: usize = 2000;
/// Retention keeps follows and blocks, so they stop after this many events, or the store would grow.
const EVENTS_WITH_FOLLOWS: usize = 100_000;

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

#[derive(Deserialize)]
struct Resumption {
    cursor: Option<usize>,
}

/// Streams in real time to every client, numbering from its cursor.
pub async fn live_upstream() -> Result<Upstream> {
    let subscribe = async |Query(Resumption { cursor }), upgrade: WebSocketUpgrade| {
        upgrade.on_upgrade(async move |socket| {
            live_messages(cursor.unwrap_or(1)).map(Ok).forward(socket).await.ok();
        })
    };
    Upstream::serve(Router::new().route(SUBSCRIBE, get(subscribe))).await
}

fn live_messages(mut seq: usize) -> impl Stream<Item = Message> {
    let mut network = Simulator::of_size(1_000_000, SEED).enumerate().filter_map(|(index, it)| {
        let is_kept = matches!(it.input, EventInput::Follow(_) | EventInput::Block(_));
        let dated = Simulated { at: Utc::now().timestamp_micros(), ..it };
        (index < EVENTS_WITH_FOLLOWS || !is_kept).then(|| wire::jetstream(dated))?
    });
    stream! {
        let mut ticks = tokio::time::interval(Duration::from_millis(10));
        loop {
            ticks.tick().await;
            // Ticks that are overdue do not yield, and would starve the benchmark's clients.
            tokio::task::yield_now().await;
            for frame in network.by_ref().take(LIVE_RATE / 100) {
                yield Message::text(second_protocol(frame, seq));
                seq += 1;
            }
        }
    }
}
