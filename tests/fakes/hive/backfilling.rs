//! Running `backfill` against a test node, and reading back what it loaded.

use super::{Chain, Follower, Hivemind, Node, without_proxy};
use crate::harness::blocks::custom_json;
use crate::harness::*;

/// The community that these helpers speak of.
pub const CLUB: &str = "hive-123456";

pub async fn node_with(chain: Chain, fill: impl FnOnce(&mut Hivemind)) -> Node {
    let node = Node::start(chain).await;
    fill(&mut node.state().hivemind);
    node
}

pub async fn try_backfill(store: &Store, node: &Node, arguments: &[&str]) -> Finished {
    finish(without_proxy(store.command(&["backfill", &node.flag()])).args(arguments)).await
}

pub async fn backfill(store: &Store, node: &Node, arguments: &[&str]) {
    try_backfill(store, node, arguments).await.expect_code(0);
    node.assert_nothing_refused();
}

/// A running server hears of another process's commit a moment later. A commit of its own, made
/// afterwards, shows that it has.
pub async fn backfill_beside(server: &Follower, node: &Node, arguments: &[&str]) {
    backfill(&server.server.store, node, arguments).await;
    server.publish(&[profile("marker", "Marker")]).await;
}

pub async fn follows_of(server: &Client, account: &str) -> Vec<String> {
    let mut names = server.list(&followed_by(account)).await;
    names.sort();
    names
}

/// `follows`, `mutes` or `nothing`.
pub async fn attitude(server: &Client, account: &str, target: &str) -> &'static str {
    let fields = format!("relationship(to: \"hive:{target}\") {{ follows mutes }}");
    let found = server.account(&format!("hive:{account}"), &fields).await["relationship"].take();
    match (found["follows"].as_bool(), found["mutes"].as_bool()) {
        (Some(true), Some(false)) => "follows",
        (Some(false), Some(true)) => "mutes",
        (Some(false), Some(false)) => "nothing",
        _ => panic!("{account} to {target}: {found}"),
    }
}

pub async fn community(server: &Client, fields: &str) -> Value {
    let query = format!("{{ community(ref: \"hive:{CLUB}\") {{ {fields} }} }}");
    server.data(&query).await["community"].take()
}

/// `name ROLE title` for everyone but guests, by name.
pub async fn roles(server: &Client) -> Vec<String> {
    let (mut rows, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let fields = format!(
            "roles(first: 100, after: {cursor}) {{ \
             nodes {{ account {{ ref }} role title }} pageInfo {{ hasNextPage endCursor }} }}"
        );
        let mut page = community(server, &fields).await["roles"].take();
        for row in array(&page["nodes"]).iter().filter(|row| row["role"] != "GUEST") {
            let name = string(&row["account"]["ref"]).replace("hive:", "");
            let title = row["title"].as_str().unwrap_or_default();
            rows.push(format!("{name} {} {title}", string(&row["role"])).trim_end().to_owned());
        }
        if page["pageInfo"]["hasNextPage"] == false {
            rows.sort();
            return rows;
        }
        cursor = page["pageInfo"]["endCursor"].take();
    }
}

pub fn rename(account: &str, name: &str) -> Value {
    let metadata = json!({"profile": {"name": name}}).to_string();
    json!({"type": "account_update2_operation", "value": {
        "account": account, "json_metadata": "", "posting_json_metadata": metadata,
    }})
}

pub fn in_club(actor: &str, action: &str, mut fields: Value) -> Value {
    fields["community"] = json!(CLUB);
    custom_json(actor, "community", json!([action, fields]))
}

pub fn set_role(actor: &str, account: &str, role: &str) -> Value {
    in_club(actor, "setRole", json!({"account": account, "role": role}))
}
