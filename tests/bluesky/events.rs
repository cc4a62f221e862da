//! Builders for made-up Jetstream events, in the legacy shape. Seconds count from [`EPOCH`].

use std::ops::Range;

use chrono::{DateTime, SecondsFormat};

use super::wire::as_v2;
use crate::harness::*;

pub const ANN: &str = "did:plc:aaaaaaaaaaaaaaaaaaaaaaaa";
pub const BOB: &str = "did:plc:bbbbbbbbbbbbbbbbbbbbbbbb";
pub const CAT: &str = "did:plc:cccccccccccccccccccccccc";
pub const DAN: &str = "did:plc:dddddddddddddddddddddddd";
pub const CID: &str = "bafyreiaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";

/// One of any number of further accounts.
pub fn stranger(number: i64) -> String {
    format!("did:plc:{:s>24}", base32(number))
}

pub fn uri(did: &str, key: &str) -> String {
    format!("at://{did}/app.bsky.feed.post/{key}")
}

pub fn strong_ref(uri: &str) -> Value {
    json!({"uri": uri, "cid": CID})
}

pub fn time_us(second: i64) -> i64 {
    (EPOCH + second) * MICROS
}

pub fn rfc3339(micros: i64) -> String {
    DateTime::from_timestamp_micros(micros).unwrap().to_rfc3339_opts(SecondsFormat::Micros, true)
}

fn base32(number: i64) -> String {
    let digit = |place| b"234567abcdefghijklmnopqrstuvwxyz"[(number >> (5 * place)) as usize % 32];
    (0..13).rev().map(|place: i64| char::from(digit(place))).collect()
}

fn revision(second: i64) -> String {
    base32(time_us(second) << 10)
}

fn event(second: i64, did: &str, kind: &str, body: Value) -> Value {
    json!({"did": did, "time_us": time_us(second), "kind": kind, kind: body})
}

/// Writes `record` at `path` (`feed.post/key`), or deletes it if null. Revisions follow time.
pub fn commit(second: i64, did: &str, path: &str, mut record: Value) -> Value {
    let (collection, key) = path.split_once('/').unwrap();
    let collection = format!("app.bsky.{collection}");
    let mut commit = json!({
        "rev": revision(second), "operation": "delete", "collection": collection, "rkey": key,
    });
    if let Some(fields) = record.as_object_mut() {
        fields.insert("$type".into(), json!(collection));
        fields.entry("createdAt").or_insert(json!(rfc3339(time_us(second))));
        commit["operation"] = json!("create");
        commit["cid"] = json!(CID);
        commit["record"] = record;
    }
    event(second, did, "commit", commit)
}

pub fn deletes(second: i64, did: &str, path: &str) -> Value {
    commit(second, did, path, Value::Null)
}

pub fn writes(second: i64, did: &str, key: &str) -> Value {
    commit(second, did, &format!("feed.post/{key}"), json!({"text": "Hi"}))
}

pub fn answers(second: i64, did: &str, key: &str, parent: &str) -> Value {
    let parent = strong_ref(parent);
    writes(second, did, key).with("reply", json!({"root": parent, "parent": parent}))
}

/// The record's key is its [second](key_at), as it is for reposts, follows and blocks.
pub fn favours(second: i64, did: &str, post: &str) -> Value {
    commit(second, did, &key_at("feed.like", second), json!({"subject": strong_ref(post)}))
}

pub fn reposts(second: i64, did: &str, post: &str) -> Value {
    commit(second, did, &key_at("feed.repost", second), json!({"subject": strong_ref(post)}))
}

pub fn follows(second: i64, did: &str, subject: &str) -> Value {
    commit(second, did, &key_at("graph.follow", second), json!({"subject": subject}))
}

pub fn blocks(second: i64, did: &str, subject: &str) -> Value {
    commit(second, did, &key_at("graph.block", second), json!({"subject": subject}))
}

pub fn key_at(collection: &str, second: i64) -> String {
    format!("{collection}/{}", revision(second))
}

pub fn describes(second: i64, did: &str, profile: Value) -> Value {
    commit(second, did, "actor.profile/self", profile)
}

pub fn self_labels(values: &[&str]) -> Value {
    let values: Value = values.iter().map(|value| json!({"val": value})).collect();
    json!({"$type": "com.atproto.label.defs#selfLabels", "values": values})
}

/// The `seq` in here is the relay's, which no cursor may use.
fn about_account(second: i64, did: &str, kind: &str, mut body: Value) -> Value {
    body["did"] = json!(did);
    body["seq"] = json!(30_000_000_000 + second);
    body["time"] = json!(rfc3339(time_us(second)));
    event(second, did, kind, body)
}

pub fn leaves(second: i64, did: &str, status: &str) -> Value {
    about_account(second, did, "account", json!({"active": false, "status": status}))
}

pub fn returns(second: i64, did: &str) -> Value {
    about_account(second, did, "account", json!({"active": true}))
}

/// Only the second protocol has this event.
pub fn syncs(second: i64, did: &str) -> Value {
    about_account(second, did, "sync", json!({"rev": revision(second)}))
}

/// The seconds between [`steady_posts`]: more than a reconnection rewinds.
pub const PACE: i64 = 10;

/// Ann's posts `p0`, `p1`, ….
pub fn steady_posts(numbers: Range<i64>) -> Vec<Value> {
    numbers.map(|n| writes(n * PACE, ANN, &format!("p{n}"))).collect()
}

pub async fn simulated_network(size: usize) -> Vec<Value> {
    let lines = simulate("jetstream", size, 3).await;
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Changes to the record in a commit event.
pub trait Commit {
    fn with(self, field: &str, value: Value) -> Self;
    fn without(self, field: &str) -> Self;
    fn claiming(self, second: i64) -> Self;
    fn updating(self) -> Self;
    /// Adds a link card, whose description may be far longer than a post's text.
    fn with_card(self, description: &str) -> Self;
}

impl Commit for Value {
    fn with(mut self, field: &str, value: Value) -> Self {
        self["commit"]["record"][field] = value;
        self
    }

    fn without(mut self, field: &str) -> Self {
        self["commit"]["record"].as_object_mut().unwrap().remove(field).unwrap();
        self
    }

    fn claiming(self, second: i64) -> Self {
        self.with("createdAt", json!(rfc3339(time_us(second))))
    }

    fn updating(mut self) -> Self {
        self["commit"]["operation"] = json!("update");
        self
    }

    fn with_card(self, description: &str) -> Self {
        let card = json!({"uri": "https://example.com", "title": "A", "description": description});
        self.with("embed", json!({"$type": "app.bsky.embed.external", "external": card}))
    }
}

/// Imports the events as one file, each in the oldest protocol that has it.
pub async fn import_events(store: &Store, events: &[Value]) -> Finished {
    let line =
        |event: &Value| if event["kind"] == "sync" { as_v2(1, event) } else { event.clone() };
    store.import_as("jetstream", &Vec::from_iter(events.iter().map(line))).await
}

/// Serves a new database that holds these events, none of which may be rejected.
pub async fn serve_events(backend: Backend, events: &[Value]) -> Server {
    let store = Store::new(backend).await;
    let import = import_events(&store, events).await;
    assert_eq!(import.count("rejected"), 0, "{}", import.stdout);
    store.serve().await
}
