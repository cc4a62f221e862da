//! Builders for made-up Hive and Steem blocks.

use chrono::DateTime;

use super::{EPOCH, Value, json};

const FIRST_BLOCK: i64 = 80_000_000;

fn timestamp(offset: i64) -> String {
    let time = DateTime::from_timestamp(EPOCH + 3 * offset, 0).unwrap();
    time.naive_utc().format("%Y-%m-%dT%H:%M:%S").to_string()
}

/// The block `offset` places after the first, with one transaction per operation.
pub fn chain_block(offset: i64, operations: &[Value]) -> Value {
    let id = |number: i64| format!("{number:08x}{:032x}", 0);
    json!({
        "block_id": id(FIRST_BLOCK + offset),
        "previous": id(FIRST_BLOCK + offset - 1),
        "timestamp": timestamp(offset),
        "transactions": operations.iter().map(|op| json!({"operations": [op]})).collect::<Value>(),
        "transaction_ids": (1..=operations.len())
            .map(|n| format!("{offset:020x}{n:020x}"))
            .collect::<Value>(),
    })
}

/// The same block as an array of history entries, which may hold virtual operations.
pub fn history(offset: i64, operations: &[Value]) -> Value {
    let entry = |(position, op): (usize, &Value)| {
        let is_virtual = op["type"] == "effective_comment_vote_operation"
            || op["type"] == "comment_payout_update_operation";
        json!({
            "block": FIRST_BLOCK + offset,
            "trx_in_block": position,
            "op_in_trx": u8::from(is_virtual),
            "trx_id": format!("{offset:020x}{:020x}", position + 1),
            "virtual_op": is_virtual,
            "timestamp": timestamp(offset),
            "op": op,
        })
    };
    operations.iter().enumerate().map(entry).collect()
}

/// An operation on the post `author/permlink`.
fn operation(name: &str, post: &str, mut value: Value) -> Value {
    let (author, permlink) = post.split_once('/').unwrap();
    value["author"] = json!(author);
    value["permlink"] = json!(permlink);
    json!({"type": format!("{name}_operation"), "value": value})
}

/// `parent` is `author/permlink` for a reply, or the category of a top-level post.
pub fn comment(post: &str, parent: &str, body: &str) -> Value {
    let (parent_author, parent_permlink) = parent.split_once('/').unwrap_or(("", parent));
    let value = json!({
        "parent_author": parent_author,
        "parent_permlink": parent_permlink,
        "title": "",
        "body": body,
        "json_metadata": "",
    });
    operation("comment", post, value)
}

pub fn with_field(mut operation: Value, field: &str, value: &str) -> Value {
    operation["value"][field] = json!(value);
    operation
}

pub fn delete_comment(post: &str) -> Value {
    operation("delete_comment", post, json!({}))
}

pub fn vote(voter: &str, post: &str, weight: i64) -> Value {
    operation("vote", post, json!({"voter": voter, "weight": weight}))
}

pub fn effective_vote(voter: &str, post: &str, rshares: Value) -> Value {
    let value = json!({"voter": voter, "rshares": rshares, "weight": 1, "total_vote_weight": 1});
    operation("effective_comment_vote", post, value)
}

pub fn payout(post: &str) -> Value {
    operation("comment_payout_update", post, json!({}))
}

pub fn custom_json(actor: &str, id: &str, payload: Value) -> Value {
    json!({"type": "custom_json_operation", "value": {
        "required_auths": [],
        "required_posting_auths": [actor],
        "id": id,
        "json": payload.to_string(),
    }})
}

pub fn set_follow(follower: &str, following: &str, what: &[&str]) -> Value {
    let payload = json!(["follow", {"follower": follower, "following": following, "what": what}]);
    custom_json(follower, "follow", payload)
}

pub fn reblog(account: &str, post: &str) -> Value {
    let (author, permlink) = post.split_once('/').unwrap();
    let payload = json!(["reblog", {"account": account, "author": author, "permlink": permlink}]);
    custom_json(account, "follow", payload)
}
