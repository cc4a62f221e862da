//! Scratch databases, child processes and clients.

pub mod blocks;
mod client;
mod cluster;
#[macro_use]
mod corpus;
mod events;
mod lists;
mod server;
mod socket;
mod store;
mod tls;

use std::time::Duration;

pub use client::*;
pub use cluster::*;
pub use corpus::*;
pub use events::*;
pub use lists::*;
pub use serde_json::{Value, json};
pub use server::*;
pub use socket::*;
pub use store::*;
pub use tls::*;

/// Runs each named `async fn(Backend)` as `name::sqlite` and `name::postgres`.
macro_rules! on_both_databases {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            use crate::harness::Backend;

            #[tokio::test]
            async fn sqlite() {
                super::$name(Backend::Sqlite).await;
            }

            #[tokio::test]
            #[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES"]
            async fn postgres() {
                super::$name(Backend::Postgres).await;
            }
        }
    )+};
}

/// Turns a hang into a failure. Far above any healthy wait, so it measures no speed.
const PATIENCE: Duration = Duration::from_secs(90);

pub async fn without_hanging<T>(what: &str, future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future)
        .await
        .unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// Polls until `condition` holds.
pub async fn wait_until(what: &str, mut condition: impl AsyncFnMut() -> bool) {
    let mut poll = tokio::time::interval(Duration::from_millis(25));
    poll.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    without_hanging(what, async {
        while !condition().await {
            poll.tick().await;
        }
    })
    .await;
}

/// An empty list that can be compared with a `Vec<String>`.
pub const NOTHING: [&str; 0] = [];

#[track_caller]
pub fn string(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.to_owned(),
        None => panic!("expected a string, got {value}"),
    }
}

#[track_caller]
pub fn array(value: &Value) -> &[Value] {
    match value.as_array() {
        Some(items) => items,
        None => panic!("expected an array, got {value}"),
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

/// Tests write an app's references without their prefix.
pub fn full_ref(name: &str) -> String {
    if name.contains(':') { name.to_owned() } else { format!("app:{name}") }
}

#[track_caller]
pub fn short_ref(reference: &Value) -> String {
    let reference = string(reference);
    assert_contains(&reference, ":");
    reference.strip_prefix("app:").unwrap_or(&reference).to_owned()
}

/// `p0`, `p1`, … for the prefix `p`.
pub fn numbered(prefix: &str, numbers: impl IntoIterator<Item = i64>) -> Vec<String> {
    numbers.into_iter().map(|n| format!("{prefix}{n}")).collect()
}
