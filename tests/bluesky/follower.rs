//! A server that follows test hosts, and what it says of its progress.

use std::ops::Deref;

use tokio::process::Command;

use super::events::{ANN, uri};
use super::host::Host;
use crate::fakes::hive::without_proxy;
use crate::harness::*;

const SOURCES: &str = "{ sources {
    name connected position lagSeconds lastError gaps { from until } rejected { reason count }
} }";

/// A setting for tests in which a stream has to time out.
pub const IMPATIENT: &str = "stall_timeout = \"1s\"";
/// A setting for tests in which none may.
pub const PATIENT: &str = "stall_timeout = \"1h\"";

/// `serve` with these URLs, and these lines under `[bluesky]`.
pub fn follow_command(store: &Store, urls: &[&str], settings: &str) -> Command {
    store.write("feedloom.toml", format!("[bluesky]\n{settings}\n"));
    let mut command = without_proxy(store.serve_command());
    command.arg(format!("--bluesky={}", urls.join(","))).args(["--config", "feedloom.toml"]);
    command
}

/// Dereferences to an anonymous client.
pub struct Follower {
    pub server: Server,
}

impl Follower {
    /// Follows a host into a new database.
    pub async fn start(backend: Backend, host: &Host) -> Self {
        Self::on(&Store::new(backend).await, host).await
    }

    pub async fn on(store: &Store, host: &Host) -> Self {
        Self::with(store, &[&host.url], PATIENT).await
    }

    pub async fn with(store: &Store, urls: &[&str], settings: &str) -> Self {
        Self::spawn(store, &mut follow_command(store, urls, settings)).await
    }

    pub async fn spawn(store: &Store, command: &mut Command) -> Self {
        Self { server: Server::spawn(store, command).await }
    }

    pub async fn kill(self) -> Store {
        self.server.kill().await
    }

    pub async fn source(&self) -> Value {
        let data = self.data(SOURCES).await;
        let [source] = array(&data["sources"]) else { panic!("expected one source in {data}") };
        assert_eq!(source["name"], "bluesky");
        source.clone()
    }

    /// The source, once it meets the condition.
    pub async fn source_when(&self, what: &str, condition: impl Fn(&Value) -> bool) -> Value {
        let mut source = Value::Null;
        wait_until(what, async || {
            source = self.source().await;
            condition(&source)
        })
        .await;
        source
    }

    /// Waits until the host's last event is committed.
    pub async fn catches_up(&self, host: &Host) -> Value {
        let position = host.position().to_string();
        self.source_when(&format!("position {position}"), |it| it["position"] == position).await
    }

    pub async fn last_error(&self) -> String {
        let source = self.source_when("an error", |source| !source["lastError"].is_null()).await;
        string(&source["lastError"])
    }

    pub async fn rejected(&self) -> u64 {
        array(&self.source().await["rejected"]).iter().map(|it| it["count"].as_u64().unwrap()).sum()
    }

    /// Each gap's ends in test seconds, oldest first.
    pub async fn gaps(&self) -> Vec<(i64, i64)> {
        let ends = |gap: &Value| (test_seconds(&gap["from"]), test_seconds(&gap["until"]));
        let mut gaps: Vec<_> = array(&self.source().await["gaps"]).iter().map(ends).collect();
        gaps.sort_unstable();
        gaps
    }

    /// Waits for the last of these [steady posts](super::events::steady_posts), and checks that
    /// the store holds them all, no others, and none as an edit of itself.
    pub async fn holds_posts(&self, numbers: impl IntoIterator<Item = i64>) {
        let mut posts: Vec<_> = numbered("p", numbers).iter().map(|key| uri(ANN, key)).collect();
        posts.reverse();
        wait_until(&posts[0], async || self.has_post(&posts[0]).await).await;
        let expected = posts.iter().map(|post| json!({"ref": post, "editedAt": null}));
        assert_eq!(self.nodes("latest", "ref editedAt").await, Vec::from_iter(expected));
    }
}

impl Deref for Follower {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.server
    }
}

/// Both servers give the same feeds, threads and counts.
pub async fn assert_same_feeds(actual: &Client, expected: &Client) {
    const FIELDS: &str = "ref text createdAt editedAt tags likeCount repostCount descendantCount \
        replies { nodes { ref text likeCount } } likedBy(first: 5) { nodes { ref } } \
        author { displayName followerCount followingCount }";
    for (feed, fields) in [("latest", FIELDS), ("hot", "ref"), ("trending", "ref")] {
        let (actual, expected) =
            (actual.nodes(feed, fields).await, expected.nodes(feed, fields).await);
        assert!(!expected.is_empty());
        for (actual, expected) in actual.iter().zip(&expected) {
            assert_eq!(actual, expected, "in {feed}");
        }
        assert_eq!(actual.len(), expected.len(), "in {feed}");
    }
}
