//! What a server says of its labelers, its label log and its actions.

use crate::fakes::atproto::Labeler;
use crate::harness::*;

const SOURCES: &str = "{ sources {
    name position connected lastError gaps { from until } rejected { reason count }
} }";
const ACTION: &str = "id kind target change state attempts detail nextAttemptAt \
                      label { subject account value }";

/// The labeler's element of `sources`, once it meets the condition.
pub async fn source_when(
    client: &Client,
    labeler: &Labeler,
    what: &str,
    condition: impl Fn(&Value) -> bool,
) -> Value {
    let name = format!("labeler {}", labeler.did);
    let mut source = Value::Null;
    wait_until(what, async || {
        let data = client.data(SOURCES).await;
        let found = array(&data["sources"]).iter().find(|source| source["name"] == name);
        source = found.unwrap_or_else(|| panic!("{name} is not in {data}")).clone();
        condition(&source)
    })
    .await;
    source
}

/// The labeler's source, once its last frame is committed.
pub async fn caught_up(client: &Client, labeler: &Labeler) -> Value {
    let last = labeler.stream().last_seq().to_string();
    source_when(client, labeler, &format!("seq {last}"), |source| source["position"] == last).await
}

pub fn rejections(source: &Value) -> i64 {
    array(&source["rejected"]).iter().map(|reason| reason["count"].as_i64().unwrap()).sum()
}

/// These fields of every node of a connection that is newest first, oldest first.
async fn oldest_first(client: &Client, field: &str, arguments: &str, fields: &str) -> Vec<Value> {
    let (mut nodes, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let query = format!(
            "{{ {field}(first: 100, after: {cursor}, {arguments}) {{ \
             nodes {{ {fields} }} pageInfo {{ hasNextPage endCursor }} }} }}"
        );
        let mut page = client.data(&query).await[field].take();
        nodes.extend_from_slice(array(&page["nodes"]));
        if page["pageInfo"]["hasNextPage"] == false {
            nodes.reverse();
            return nodes;
        }
        cursor = page["pageInfo"]["endCursor"].take();
    }
}

pub async fn log_rows(client: &Client, arguments: &str, fields: &str) -> Vec<Value> {
    oldest_first(client, "labelLog", arguments, fields).await
}

/// The log's values, oldest first. A negation reads `-spam`.
pub async fn logged(client: &Client, arguments: &str) -> Vec<String> {
    let sign = |row: &Value| if row["negated"] == true { "-" } else { "" };
    let rows = log_rows(client, arguments, "value negated").await;
    rows.iter().map(|row| format!("{}{}", sign(row), string(&row["value"]))).collect()
}

/// The values in force on a post or an account, which must be visible.
pub async fn labels_on(client: &Client, subject: &str) -> Vec<String> {
    let fields = "labels { value }";
    let found = if subject.starts_with("at://") {
        client.post(subject, fields).await
    } else {
        client.account(subject, fields).await
    };
    array(&found["labels"]).iter().map(|label| string(&label["value"])).collect()
}

/// Oldest first.
pub async fn actions(client: &Client, arguments: &str) -> Vec<Value> {
    oldest_first(&client.as_admin(), "actions", arguments, ACTION).await
}

/// The actions in this state, once there are at least `count`.
pub async fn actions_in(client: &Client, state: &str, count: usize) -> Vec<Value> {
    let mut found = Vec::new();
    wait_until(&format!("{count} {state} actions"), async || {
        found = actions(client, &format!("state: {state}")).await;
        found.len() >= count
    })
    .await;
    found
}

/// Each action's state, oldest first, once none is left to try.
pub async fn settled(client: &Client) -> Vec<String> {
    let mut states = Vec::new();
    wait_until("the queue to drain", async || {
        states = actions(client, "").await.iter().map(|action| string(&action["state"])).collect();
        !states.iter().any(|state| state == "PENDING" || state == "FAILING")
    })
    .await;
    states
}

/// Calls `retryActions` or `dismissActions`, and returns how many it changed.
pub async fn decide(client: &Client, mutation: &str, actions: &[Value]) -> Value {
    let ids: Value = actions.iter().map(|action| action["id"].clone()).collect();
    let query = format!("mutation {{ {mutation}(ids: {ids}) }}");
    client.as_admin().data(&query).await[mutation].take()
}
