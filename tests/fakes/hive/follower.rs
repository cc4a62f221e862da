//! A server that follows test nodes, and what it says of its progress.

use std::ops::Deref;

use tokio::process::Command;

use super::{FIRST, Network, Node};
use crate::harness::*;

const SOURCES: &str = "{ sources {
    name position connected head blocksBehind secondsLeft lastError rejected { reason count }
} }";

/// A setting for tests in which a request has to time out.
pub const IMPATIENT: &str = "request_timeout = \"1s\"";
/// A setting for tests in which none may.
pub const PATIENT: &str = "request_timeout = \"1h\"";

/// Dereferences to an anonymous client.
pub struct Follower {
    pub server: Server,
    pub network: Network,
}

/// Keeps a command's requests on the loopback interface, whatever proxy the developer has set.
pub fn without_proxy(mut command: Command) -> Command {
    command.env("NO_PROXY", "127.0.0.1");
    command
}

/// `serve` with these URLs, from [`FIRST`].
pub fn follow_command(store: &Store, network: Network, urls: &[&str]) -> Command {
    let mut command = without_proxy(store.serve_command());
    command.arg(format!("--{}={}", network.name(), urls.join(",")));
    command.args(["--from-block", &FIRST.to_string()]);
    command
}

/// Gives the command a config file with these lines in the network's table.
pub fn configure(store: &Store, command: &mut Command, network: Network, settings: &str) {
    store.write("feedloom.toml", format!("[{}]\n{settings}\n", network.name()));
    command.args(["--config", "feedloom.toml"]);
}

impl Follower {
    /// Follows a node from [`FIRST`] into a new database.
    pub async fn start(backend: Backend, node: &Node) -> Self {
        Self::on(&Store::new(backend).await, node).await
    }

    pub async fn on(store: &Store, node: &Node) -> Self {
        let network = node.state().chain.network;
        Self::spawn(store, network, &mut follow_command(store, network, &[&node.url])).await
    }

    /// Follows from [`FIRST`] into a new database, with these lines in the network's settings.
    pub async fn with(backend: Backend, network: Network, urls: &[&str], settings: &str) -> Self {
        let store = Store::new(backend).await;
        let mut command = follow_command(&store, network, urls);
        configure(&store, &mut command, network, settings);
        Self::spawn(&store, network, &mut command).await
    }

    pub async fn spawn(store: &Store, network: Network, command: &mut Command) -> Self {
        Self { server: Server::spawn(store, command).await, network }
    }

    pub async fn kill(self) -> Store {
        self.server.kill().await
    }

    /// This network's element of `sources`.
    pub async fn source(&self) -> Value {
        let data = self.data(SOURCES).await;
        let source = array(&data["sources"]).iter().find(|s| s["name"] == self.network.name());
        source.unwrap_or_else(|| panic!("{:?} is not in {data}", self.network)).clone()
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

    pub async fn position(&self) -> Option<u32> {
        position_of(&self.source().await)
    }

    /// Waits until the block is committed.
    pub async fn passes(&self, block: u32) -> Value {
        let what = format!("block {block}");
        self.source_when(&what, |source| position_of(source) >= Some(block)).await
    }

    /// Waits until the block is committed, and checks that no later one is.
    pub async fn reaches(&self, block: u32) {
        assert_eq!(position_of(&self.passes(block).await), Some(block));
    }

    pub async fn last_error(&self) -> String {
        let source = self.source_when("an error", |source| !source["lastError"].is_null()).await;
        string(&source["lastError"])
    }

    /// These fields of this network's top-level posts, oldest first.
    pub async fn posts(&self, fields: &str) -> Vec<Value> {
        let network = self.network.name().to_uppercase();
        let (mut posts, mut cursor) = (Vec::new(), Value::Null);
        loop {
            let query = format!(
                "{{ latest(filter: {{network: {network}}}, first: 100, after: {cursor}) {{ \
                 nodes {{ {fields} }} pageInfo {{ hasNextPage endCursor }} }} }}"
            );
            let mut page = self.data(&query).await["latest"].take();
            posts.extend_from_slice(array(&page["nodes"]));
            if page["pageInfo"]["hasNextPage"] == false {
                posts.reverse();
                return posts;
            }
            cursor = page["pageInfo"]["endCursor"].take();
        }
    }

    /// Waits for `last`, and checks that each block of a [busy](super::Chain::busy) chain was
    /// applied once, in order and with its virtual operations.
    pub async fn holds_busy_chain(&self, last: u32) {
        self.reaches(last).await;
        let posts = self.posts("ref text likeCount extra").await;
        for (post, block) in posts.iter().zip(FIRST..) {
            assert_eq!(post["ref"], format!("{}:ann/p{block}", self.network.name()));
            let text = if block == last { "One two" } else { "One two three" };
            assert_eq!((&post["text"], &post["likeCount"]), (&json!(text), &json!(1)), "{post}");
            if self.network == Network::Hive {
                assert_eq!(post["extra"]["rshares"], block.to_string(), "{post}");
            }
        }
        assert_eq!(posts.len(), (FIRST..=last).count());
    }
}

fn position_of(source: &Value) -> Option<u32> {
    let position = &source["position"];
    (!position.is_null()).then(|| string(position).parse().unwrap())
}

impl Deref for Follower {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.server
    }
}
