//! Replaying a simulated labeler's signed history, and what that does to pages.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::extract::ws::Message;
use axum::routing::get;
use axum::{Json, Router};
use feedloom::simulate::{Simulator, wire};
use feedloom::source::app::EventInput;
use futures_util::stream::iter;
use serde_json::json;
use shrike::cbor::{Value, encode_value};
use shrike::crypto::{K256SigningKey, SigningKey};

use crate::process::{Database, Server};
use crate::upstream::{Upstream, streaming, wait_for_position};
use crate::{SEED, pages};

const LABELER: &str = "did:plc:simulatedlabeleraaaaaaaa";
const CORES: usize = 2;

/// One in five is on a post of the store. The rest are on posts from before it began, as in any history.
fn label(index: usize, posts: &[String]) -> (String, &'static str) {
    let known = &posts[index / 5 % posts.len()];
    let subject = if index.is_multiple_of(5) { known.clone() } else { format!("{known}{index:x}") };
    let value = match index % 101 {
        0 => "!takedown",
        1..=3 => "porn",
        rest => ["sexual", "spam", "rude"][rest % 3],
    };
    (subject, value)
}

fn frame(seq: usize, subject: &str, value: &str, key: &K256SigningKey) -> Result<Message> {
    let texts =
        [("cts", "2026-01-01T00:00:00Z"), ("src", LABELER), ("uri", subject), ("val", value)];
    let mut fields: Vec<_> =
        texts.into_iter().map(|(name, text)| (name, Value::Text(text))).collect();
    fields.push(("ver", Value::Unsigned(1)));
    let signature = key.sign(&encode_value(&Value::Map(fields.clone()))?)?;
    fields.insert(1, ("sig", Value::Bytes(signature.as_bytes())));
    let header = Value::Map(vec![("t", Value::Text("#labels")), ("op", Value::Unsigned(1))]);
    let body = Value::Map(vec![
        ("seq", Value::Unsigned(seq as u64)),
        ("labels", Value::Array(vec![Value::Map(fields)])),
    ]);
    Ok(Message::binary([encode_value(&header)?, encode_value(&body)?].concat()))
}

/// How many signatures the cores can check each second, doing nothing else.
fn signature_ceiling(key: &K256SigningKey) -> Result<f64> {
    const CHECKS: usize = 40_000;
    let (signature, started) = (key.sign(b"a label")?, Instant::now());
    std::thread::scope(|scope| {
        for _ in 0..CORES {
            scope.spawn(|| {
                assert!(
                    (0..CHECKS).all(|_| key.public_key().verify(b"a label", &signature).is_ok())
                )
            });
        }
    });
    Ok((CORES * CHECKS) as f64 / started.elapsed().as_secs_f64())
}

/// `database` holds a simulated Bluesky of this many `events`, and gets as many labels.
pub async fn replay(
    database: &Database,
    scratch: &Path,
    events: usize,
    duration: Duration,
) -> Result<()> {
    let posts = Simulator::of_size(events, SEED).take(events).filter_map(|it| match it.input {
        EventInput::Post(post) => Some(wire::post_uri(&post.id)),
        _ => None,
    });
    let (posts, key) = (posts.collect::<Vec<_>>(), K256SigningKey::from_bytes(&[7; 32])?);
    let messages = std::thread::scope(|scope| {
        let (posts, key) = (&posts, &key);
        let share = |core| core * events / CORES..(core + 1) * events / CORES;
        let sign = move |index| {
            let (subject, value) = label(index, posts);
            frame(index + 1, &subject, value, key)
        };
        let threads: Vec<_> = (0..CORES)
            .map(share)
            .map(|it| scope.spawn(move || it.map(sign).collect::<Vec<_>>()))
            .collect();
        threads
            .into_iter()
            .flat_map(|it| it.join().expect("signing does not panic"))
            .collect::<Result<Vec<_>>>()
    })?;
    let upstream = Upstream::serve_at(|url| {
        let document = json!({
            "id": LABELER,
            "verificationMethod": [{ "id": "#atproto_label", "type": "Multikey", "publicKeyMultibase": key.public_key().multibase() }],
            "service": [{ "id": "#atproto_labeler", "serviceEndpoint": url }],
        });
        let labels = Router::new().route("/xrpc/com.atproto.label.subscribeLabels", streaming(iter(messages)));
        labels.route("/{did}", get(Json(document)))
    })
    .await?;
    let config = scratch.join("labeler.toml");
    std::fs::write(
        &config,
        format!(
            "[bluesky]\nplc_url = '{}'\nallow_private_hosts = true\nresolve_rate = 0",
            upstream.url
        ),
    )?;

    let before = pages::hot_rate(&Server::start(database, &[]).await?, duration).await?;
    let (ceiling, started) = (signature_ceiling(&key)?, Instant::now());
    let server =
        Server::start(database, &["--labeler", LABELER, "--config", &config.to_string_lossy()])
            .await?;
    wait_for_position(&server, events).await?;
    let (rate, megabytes) =
        (events as f64 / started.elapsed().as_secs_f64(), server.peak_megabytes());
    let after = pages::hot_rate(&server, duration).await?;
    println!(
        "\nReplayed {events} labels at {rate:.0}/s in {megabytes} MB: {:.2}x of bare signature checks, {ceiling:.0}/s.",
        rate / ceiling
    );
    println!(
        "`hot` served {before:.0} pages/s before and {after:.0} after: {:.2}x.",
        after / before
    );
    Ok(())
}
