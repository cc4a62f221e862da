//! A made-up chain that grows, a block at a time, under a running server.

use std::collections::BTreeMap;
use std::ops::Deref;

use super::operations::*;
use super::reading::*;
use crate::harness::blocks::*;
use crate::harness::{Backend, Client, Event, Finished, Server, Store, Value, json, json_lines};

pub const COMPLETE: &str = "[hive]\ncomplete_history = true\n";
pub const PEOPLE: [&str; 5] = ["ann", "bob", "cat", "dan", "eve"];
/// Each with the role that [`Chain::with_communities`] gives it everywhere.
pub const STAFF: [(&str, &str); 4] =
    [("admin", "admin"), ("mod", "mod"), ("member", "member"), ("muted", "muted")];

/// The number of the harness's block at offset 0.
pub const FIRST_BLOCK: i64 = 80_000_000;

pub async fn configured_store(backend: Backend, config: &str) -> Store {
    let store = Store::new(backend).await;
    store.write("hive.toml", config);
    store
}

pub async fn import_lines(store: &Store, format: &str, lines: &[Value]) -> Finished {
    store.write("blocks.jsonl", json_lines(lines));
    let arguments = ["import", "--config", "hive.toml", "--format", format, "blocks.jsonl"];
    store.run(&arguments).await.expect_code(0)
}

pub async fn serve(store: &Store) -> Server {
    store.serve_with(&["--config", "hive.toml"]).await
}

/// A block, or its history if it has virtual operations. As on the chain, one that reports on an
/// operation shares its transaction, and a payout has none.
pub fn line(offset: i64, operations: &[Value]) -> Value {
    let mut entries = history(offset, operations);
    let mut has_virtual = false;
    for (position, operation) in operations.iter().enumerate() {
        let (transaction, id) = match operation["type"].as_str() {
            Some("effective_comment_vote_operation" | "ineffective_delete_comment_operation") => {
                (json!(position - 1), entries[position - 1]["trx_id"].clone())
            }
            Some("comment_payout_update_operation") => (json!(u32::MAX), json!("0".repeat(40))),
            _ => continue,
        };
        has_virtual = true;
        let entry = &mut entries[position];
        entry["op_in_trx"] = json!(if transaction == u32::MAX { position + 1 } else { 1 });
        entry["trx_in_block"] = transaction;
        entry["trx_id"] = id;
        entry["virtual_op"] = json!(true);
    }
    if has_virtual { entries } else { chain_block(offset, operations) }
}

/// Dereferences to an anonymous client.
pub struct Chain {
    server: Server,
    backend: Backend,
    config: String,
    offset: i64,
    lines: Vec<Value>,
    posts: Vec<String>,
}

impl Chain {
    pub async fn empty(backend: Backend, config: &str) -> Self {
        let server = serve(&configured_store(backend, config).await).await;
        let config = config.to_owned();
        Self { server, backend, config, offset: 0, lines: Vec::new(), posts: Vec::new() }
    }

    /// Has missed all that came before, as most stores have.
    pub async fn midway(backend: Backend) -> Self {
        Self::empty(backend, "").await
    }

    /// Has a complete history, in which [`PEOPLE`] were created.
    pub async fn complete(backend: Backend) -> Self {
        let mut chain = Self::empty(backend, COMPLETE).await;
        chain.accept(&PEOPLE.map(create_account)).await;
        chain
    }

    /// A complete history with a community of each type, and their [`STAFF`].
    pub async fn with_communities(backend: Backend) -> Self {
        let mut chain = Self::complete(backend).await;
        let mut operations = STAFF.map(|(name, _)| create_account(name)).to_vec();
        for community in [OPEN, JOURNAL, COUNCIL] {
            operations.push(create_account(community));
            operations.extend(STAFF.map(|(name, role)| owner(community).set_role(name, role)));
        }
        chain.accept(&operations).await;
        chain
    }

    /// Gives the next block this number.
    pub fn skip_to(&mut self, block: i64) {
        self.offset = block - FIRST_BLOCK;
    }

    /// Adds a block, and returns once the server has seen it.
    pub async fn add(&mut self, operations: &[Value]) -> Finished {
        let line = line(self.offset, operations);
        self.offset += 1;
        for operation in operations.iter().filter(|it| it["type"] == "comment_operation") {
            let part = |name: &str| operation["value"][name].as_str().unwrap();
            self.posts.push(format!("{}/{}", part("author"), part("permlink")));
        }
        let import = import_lines(&self.server.store, "hive", std::slice::from_ref(&line)).await;
        self.lines.push(line);
        self.catch_up().await;
        import
    }

    /// `publish` returns once its commit can be read, and so every earlier one.
    async fn catch_up(&self) {
        self.publish(&[Event::new("profile", json!({"account": "marker"}))]).await;
    }

    pub async fn accept(&mut self, operations: &[Value]) {
        let import = self.add(operations).await;
        assert_eq!(import.count("rejected"), 0, "{}", describe(operations, &import));
    }

    /// Each operation must be counted as rejected, and nothing may change.
    pub async fn reject(&mut self, operations: &[Value]) {
        let import = self.ignore(operations).await;
        assert_eq!(import.count("rejected"), operations.len(), "{}", describe(operations, &import));
    }

    /// Nothing may change, however the operations are counted.
    pub async fn ignore(&mut self, operations: &[Value]) -> Finished {
        let posts = self.posts.clone();
        let before = state(self, &posts).await;
        let import = self.add(operations).await;
        assert_same(&before, &state(self, &posts).await, &describe(operations, &import));
        import
    }

    /// Ends a test: its blocks must change nothing the second time, and must give the same state
    /// in one batch as they did one by one.
    pub async fn finish(self) {
        let stepwise = state(&self, &self.posts).await;
        self.server.store.assert_check_passes().await;

        import_lines(&self.server.store, "hive", &self.lines).await;
        self.catch_up().await;
        assert_same(&stepwise, &state(&self, &self.posts).await, "after a second import");

        let store = configured_store(self.backend, &self.config).await;
        import_lines(&store, "hive", &self.lines).await;
        store.assert_check_passes().await;
        assert_same(&stepwise, &state(&*serve(&store).await, &self.posts).await, "in one batch");
    }
}

impl Deref for Chain {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.server
    }
}

fn describe(operations: &[Value], import: &Finished) -> String {
    format!("\n{}{}", json_lines(operations), import.stdout)
}

/// Answers by the name of what they describe.
type State = BTreeMap<String, Value>;

/// All that the API says of the usual accounts, of these posts and of every community.
async fn state(client: &Client, posts: &[String]) -> State {
    let list = |alias: &str, field: &str, arguments: &str| {
        format!("{alias}: {field}({arguments} first: 100) {{ nodes {{ ref }} }} ")
    };
    let mut account = "displayName bio location website avatarUrl bannerUrl reputation \
                       followerCount followingCount labels { labeler value } "
        .to_owned();
    account += &list("communities", "communities", "");
    account.extend(KINDS.map(|kind| list(kind, "related", &format!("kind: {kind}"))));
    for kind in ["BLOG", "REPLIES_RECEIVED"] {
        account += &list(kind, "posts", &format!("kind: {kind} {SHOW_MUTED}"));
    }
    let post = "text category depth community { ref } likeCount repostCount descendantCount \
                extra labels { labeler value }";
    let community = "type title about description rules language nsfw settings subscriberCount \
                     pinned { ref } roles(first: 100) { nodes { account { ref } role title } } "
        .to_owned()
        + &list("subscribers", "subscribers", "")
        + &list("shown", "posts", "")
        + &list("all", "posts", &format!("sort: HOT {SHOW_MUTED}"));

    let mut state = State::new();
    for name in PEOPLE.into_iter().chain(STAFF.map(|(name, _)| name)) {
        state.insert(name.to_owned(), client.hive_account(name).select(&account).await);
    }
    for name in posts {
        if !state.contains_key(name) {
            state.insert(name.clone(), client.hive_post(name).select(post).await);
        }
    }
    let root = client.root();
    let communities = root.names("communities", "").await;
    for name in &communities {
        state.insert(name.clone(), client.hive_community(name).select(&community).await);
    }
    state.insert("the communities".to_owned(), json!(communities));
    let feeds = ["latest", "hot", "trending"].map(|feed| list(feed, feed, "")).concat();
    state.insert("the feeds".to_owned(), root.select(&feeds).await);
    let log =
        "labelLog(first: 100) { nodes { subject labeler value negated moderator note createdAt } }";
    state.insert("the label log".to_owned(), root.get(log).await);
    state
}

fn assert_same(expected: &State, found: &State, context: &str) {
    for name in expected.keys().chain(found.keys()) {
        let [expected, found] = [expected, found].map(|state| json!(state.get(name)));
        assert!(expected == found, "{name} differs:\n{expected}\n{found}\n{context}");
    }
}
