//! Builders for an app's events.

use std::fmt;

use chrono::{DateTime, SecondsFormat};
use serde::{Deserialize, Serialize};

use super::{Value, json, string};

/// 2024-01-01T00:00:00Z. Test times count from here, so that none is clamped to the clock.
pub const EPOCH: i64 = 1_704_067_200;
pub const MICROS: i64 = 1_000_000;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Event(Value);

impl Event {
    pub fn new(kind: &str, fields: Value) -> Self {
        Self(json!({kind: fields}))
    }

    pub fn kind(&self) -> &str {
        self.0.as_object().unwrap().keys().next().unwrap()
    }

    pub fn fields(&self) -> &Value {
        &self.0[self.kind()]
    }

    pub fn with(mut self, field: &str, value: impl Serialize) -> Self {
        let kind = self.kind().to_owned();
        self.0[kind][field] = json!(value);
        self
    }

    pub fn at(self, seconds: i64) -> Self {
        self.at_micros(seconds * MICROS)
    }

    pub fn at_micros(self, micros: i64) -> Self {
        let time = DateTime::from_timestamp_micros(EPOCH * MICROS + micros).unwrap();
        self.with("at", time.to_rfc3339_opts(SecondsFormat::Micros, true))
    }

    pub fn text(self, text: &str) -> Self {
        self.with("text", text)
    }

    pub fn negated(self) -> Self {
        self.with("negated", true)
    }

    /// The `un…` twin of a like, repost, follow, mute or block.
    pub fn undone(self) -> Self {
        Self::new(&format!("un{}", self.kind()), self.fields().clone())
    }
}

impl fmt::Display for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

pub fn post(id: &str, author: &str) -> Event {
    Event::new("post", json!({"id": id, "author": author, "text": "Hello"}))
}

pub fn reply(id: &str, author: &str, parent: &str) -> Event {
    post(id, author).with("parent", parent)
}

/// Posts `{prefix}0`, `{prefix}1`, …, a second apart.
pub fn posts(prefix: &str, author: &str, count: i64) -> Vec<Event> {
    (0..count).map(|n| post(&format!("{prefix}{n}"), author).at(n)).collect()
}

pub fn delete(post: &str) -> Event {
    Event::new("delete", json!({"post": post}))
}

pub fn like(account: &str, post: &str) -> Event {
    Event::new("like", json!({"account": account, "post": post}))
}

/// One like each from `fan0`, `fan1`, ….
pub fn likes(post: &str, count: usize) -> Vec<Event> {
    (0..count).map(|n| like(&format!("fan{n}"), post)).collect()
}

pub fn repost(account: &str, post: &str) -> Event {
    Event::new("repost", json!({"account": account, "post": post}))
}

pub fn follow(account: &str, target: &str) -> Event {
    Event::new("follow", json!({"account": account, "target": target}))
}

pub fn mute(account: &str, target: &str) -> Event {
    Event::new("mute", json!({"account": account, "target": target}))
}

pub fn block(account: &str, target: &str) -> Event {
    Event::new("block", json!({"account": account, "target": target}))
}

pub fn profile(account: &str, display_name: &str) -> Event {
    Event::new("profile", json!({"account": account, "displayName": display_name}))
}

pub fn deactivate(account: &str) -> Event {
    Event::new("deactivate", json!({"account": account}))
}

pub fn reactivate(account: &str) -> Event {
    Event::new("reactivate", json!({"account": account}))
}

pub fn label_post(seq: i64, post: &str, value: &str) -> Event {
    Event::new("label", json!({"labeler": "mod", "seq": seq, "post": post, "value": value}))
}

pub fn label_account(seq: i64, account: &str, value: &str) -> Event {
    Event::new("label", json!({"labeler": "mod", "seq": seq, "account": account, "value": value}))
}

/// An RFC 3339 time as Unix microseconds.
#[track_caller]
pub fn unix_micros(time: &Value) -> i64 {
    DateTime::parse_from_rfc3339(&string(time)).unwrap().timestamp_micros()
}

/// An RFC 3339 time as the seconds that [`Event::at`] takes.
#[track_caller]
pub fn test_seconds(time: &Value) -> i64 {
    unix_micros(time) / MICROS - EPOCH
}
