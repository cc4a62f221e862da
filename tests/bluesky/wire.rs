//! What Jetstream's two protocols take in a URL and put in a frame.

use std::collections::BTreeSet;

use reqwest::Url;
use tokio::time::Instant;

use super::events::rfc3339;
use crate::harness::{Value, json, string};

const LEXICON: &str = "network.bsky.jetstream.subscribeEvents";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Legacy,
    V2,
}

impl Protocol {
    pub const BOTH: [Self; 2] = [Self::V2, Self::Legacy];

    pub fn path(self) -> String {
        match self {
            Self::Legacy => "/subscribe".into(),
            Self::V2 => format!("/xrpc/{LEXICON}"),
        }
    }
}

/// Rewraps a legacy event.
pub fn as_v2(seq: i64, event: &Value) -> Value {
    let kind = string(&event["kind"]);
    let mut payload =
        if kind == "commit" { event["commit"].clone() } else { json!({&kind: event[&kind]}) };
    payload["seq"] = json!(seq);
    payload["did"] = event["did"].clone();
    payload["time"] = json!(rfc3339(time_of(event)));
    v2_message(&kind, payload)
}

pub fn v2_message(kind: &str, mut payload: Value) -> Value {
    payload["$type"] = json!(format!("{LEXICON}#{kind}"));
    json!({"$type": "message", "payload": payload})
}

pub fn v2_notice(name: &str) -> Value {
    v2_message("info", json!({"name": name}))
}

pub fn time_of(event: &Value) -> i64 {
    event["time_us"].as_i64().unwrap()
}

pub fn dictionary_id(dictionary: &[u8]) -> u32 {
    u32::from_le_bytes(dictionary[4..8].try_into().unwrap())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cursor {
    Seq(i64),
    Time(i64),
}

/// One request to subscribe.
#[derive(Clone, Debug)]
pub struct Subscription {
    pub protocol: Protocol,
    pub made: Instant,
    pub cursor: Option<Cursor>,
    pub dictionary: Option<u32>,
    pub dids: BTreeSet<String>,
    collections: BTreeSet<String>,
    kinds: BTreeSet<String>,
    /// It has a parameter that its protocol does not, or one that would discard events.
    pub is_malformed: bool,
}

impl Subscription {
    pub fn parse(protocol: Protocol, url: &Url) -> Self {
        let mut it = Self {
            protocol,
            made: Instant::now(),
            cursor: None,
            dictionary: None,
            dids: BTreeSet::new(),
            collections: BTreeSet::new(),
            kinds: BTreeSet::new(),
            is_malformed: false,
        };
        for (name, value) in url.query_pairs() {
            match (protocol, &*name) {
                (_, "cursor") => {
                    let number = value.parse().unwrap();
                    let is_time = number >= 10_i64.pow(15);
                    it.cursor = Some(if is_time { Cursor::Time } else { Cursor::Seq }(number));
                }
                (Protocol::V2, "zstdDictionary") => it.dictionary = Some(value.parse().unwrap()),
                (Protocol::V2, "kinds") => it.kinds.extend([value.into()]),
                (Protocol::V2, "dids") | (Protocol::Legacy, "wantedDids") => {
                    it.dids.insert(value.into());
                }
                (Protocol::V2, "collections") | (Protocol::Legacy, "wantedCollections") => {
                    it.collections.insert(value.into());
                }
                _ => it.is_malformed = true,
            }
        }
        it.is_malformed |= it.collections.len() > 100 || it.dids.len() > 10_000;
        it
    }

    /// The event's frame, unless it is filtered out.
    pub fn frame(&self, seq: i64, event: &Value) -> Option<Value> {
        let allows = |wanted: &BTreeSet<_>, value| wanted.is_empty() || wanted.contains(&value);
        let is_wanted = allows(&self.dids, string(&event["did"]))
            && allows(&self.kinds, string(&event["kind"]))
            && event["commit"]["collection"].as_str().is_none_or(|it| self.wants_collection(it));
        match self.protocol {
            Protocol::V2 => is_wanted.then(|| as_v2(seq, event)),
            Protocol::Legacy => (is_wanted && event["kind"] != "sync").then(|| {
                let mut frame = event.clone();
                frame["cursor"] = json!(seq);
                frame
            }),
        }
    }

    pub fn wants_collection(&self, collection: &str) -> bool {
        let covers = |wanted: &String| match wanted.strip_suffix('*') {
            Some(prefix) => collection.starts_with(prefix),
            None => collection == wanted,
        };
        self.collections.is_empty() || self.collections.iter().any(covers)
    }
}
