//! Events and assertions that several subjects share.

use std::fmt::Debug;

pub use crate::bluesky::events::{self as sky, ANN, BOB, CAT, Commit, uri};
pub use crate::harness::Backend::Sqlite;
pub use crate::harness::blocks::{self as chain, chain_block, comment};
pub use crate::harness::*;

pub const DAY: i64 = 24 * 60 * 60;

pub fn quote(id: &str, author: &str, quoted: &str) -> Event {
    post(id, author).with("quote", quoted)
}

pub fn all_at(seconds: i64, events: impl IntoIterator<Item = Event>) -> Vec<Event> {
    events.into_iter().map(|event| event.at(seconds)).collect()
}

/// Starts an account at time zero, with enough followers for the highest renown 63 days later.
pub fn established(account: &str) -> Vec<Event> {
    let follows = numbered("admirer", 0..32).into_iter().map(|admirer| follow(&admirer, account));
    all_at(0, follows.chain([profile(account, account)]))
}

/// The list reads the same from either end, in small pages and in one.
pub async fn assert_pages<T: Debug>(client: &Client, list: &List, expected: &[T])
where
    String: PartialEq<T>,
{
    for size in [1, 3, 100] {
        assert_eq!(client.walk_forwards(list, size, None).await, expected, "{list:?} by {size}");
        let backwards = client.walk_backwards(list, size, None).await;
        assert_eq!(backwards, expected, "{list:?} backwards by {size}");
    }
}

pub async fn explanation(client: &Client, post: &str, arguments: &str) -> Value {
    let query = format!(
        "{{ explain(post: {} {arguments}) {{ listed reason label {{ value }} repostedBy {{ ref }} \
         score {{ total engagement time weight }} }} }}",
        json!(full_ref(post))
    );
    client.data(&query).await["explain"].take()
}
