//! Builders for the operations that only these tests use.

use crate::harness::blocks::*;
use crate::harness::{Value, json, string};

pub const OPEN: &str = "hive-100001";
pub const JOURNAL: &str = "hive-200002";
pub const COUNCIL: &str = "hive-300003";

pub fn typed(name: &str, value: Value) -> Value {
    json!({"type": format!("{name}_operation"), "value": value})
}

/// The older of the two encodings.
pub fn as_pair(operation: &Value) -> Value {
    json!([string(&operation["type"]).strip_suffix("_operation").unwrap(), operation["value"]])
}

pub fn create_account(name: &str) -> Value {
    typed(
        "account_create",
        json!({"creator": "ann", "new_account_name": name, "json_metadata": ""}),
    )
}

/// A post or a reply whose text does not matter.
pub fn write(post: &str, parent: &str) -> Value {
    comment(post, parent, "Hi")
}

/// A vote and the virtual operation that reports its worth.
pub fn weighed_vote(voter: &str, post: &str, rshares: i64) -> [Value; 2] {
    let mut effect = effective_vote(voter, post, json!(rshares.to_string()));
    effect["value"]["pending_payout"] = hbd(0);
    [vote(voter, post, 10_000 * rshares.signum()), effect]
}

pub fn hbd(thousandths: i64) -> Value {
    json!({"amount": thousandths.to_string(), "precision": 3, "nai": "@@000000013"})
}

/// A follow operation with any `following` and `what`, well formed or not.
pub fn follow_form(follower: &str, following: Value, what: Value) -> Value {
    let payload = json!(["follow", {"follower": follower, "following": following, "what": what}]);
    custom_json(follower, "follow", payload)
}

pub fn undo_reblog(account: &str, post: &str) -> Value {
    with_key(reblog(account, post), "delete", json!("delete"))
}

fn edit_payload(mut operation: Value, edit: impl FnOnce(&mut Value)) -> Value {
    let mut payload: Value = serde_json::from_str(&string(&operation["value"]["json"])).unwrap();
    edit(&mut payload);
    operation["value"]["json"] = json!(payload.to_string());
    operation
}

/// Sets a key in the payload of a `custom_json`.
pub fn with_key(operation: Value, key: &str, value: Value) -> Value {
    edit_payload(operation, |payload| payload[1][key] = value)
}

pub fn without_key(operation: Value, key: &str) -> Value {
    edit_payload(operation, |payload| {
        payload[1].as_object_mut().unwrap().remove(key).unwrap();
    })
}

/// The payload without its action's name, as the earliest clients sent it.
pub fn bare(operation: Value) -> Value {
    edit_payload(operation, |payload| *payload = payload[1].take())
}

pub fn signed(mut operation: Value, active: &[&str], posting: &[&str]) -> Value {
    operation["value"]["required_auths"] = json!(active);
    operation["value"]["required_posting_auths"] = json!(posting);
    operation
}

/// A `custom_json` under each set of authorities that voids it.
pub fn wrongly_signed(operation: &Value) -> [Value; 4] {
    let actor = string(&operation["value"]["required_posting_auths"][0]);
    [
        signed(operation.clone(), &[&actor], &[]),
        signed(operation.clone(), &["eve"], &[&actor]),
        signed(operation.clone(), &[], &[&actor, "eve"]),
        signed(operation.clone(), &[], &[]),
    ]
}

/// Who acts, and in which community.
#[derive(Clone, Copy)]
pub struct Actor<'a> {
    name: &'a str,
    community: &'a str,
}

pub fn by<'a>(name: &'a str, community: &'a str) -> Actor<'a> {
    Actor { name, community }
}

pub fn owner(community: &str) -> Actor<'_> {
    by(community, community)
}

impl Actor<'_> {
    pub fn action(self, action: &str, mut keys: Value) -> Value {
        keys["community"] = json!(self.community);
        custom_json(self.name, "community", json!([action, keys]))
    }

    pub fn subscribe(self) -> Value {
        self.action("subscribe", json!({}))
    }

    pub fn unsubscribe(self) -> Value {
        self.action("unsubscribe", json!({}))
    }

    pub fn set_role(self, account: &str, role: &str) -> Value {
        self.action("setRole", json!({"account": account, "role": role}))
    }

    pub fn set_title(self, account: &str, title: &str) -> Value {
        self.action("setUserTitle", json!({"account": account, "title": title}))
    }

    pub fn set_props(self, props: Value) -> Value {
        self.action("updateProps", json!({"props": props}))
    }

    pub fn pin(self, post: &str) -> Value {
        self.on_post("pinPost", post)
    }

    pub fn unpin(self, post: &str) -> Value {
        self.on_post("unpinPost", post)
    }

    pub fn mute(self, post: &str) -> Value {
        with_key(self.on_post("mutePost", post), "notes", json!("Spam"))
    }

    pub fn unmute(self, post: &str) -> Value {
        with_key(self.on_post("unmutePost", post), "notes", json!("Sorry"))
    }

    pub fn flag(self, post: &str) -> Value {
        with_key(self.on_post("flagPost", post), "notes", json!("Look"))
    }

    fn on_post(self, action: &str, post: &str) -> Value {
        let (account, permlink) = post.split_once('/').unwrap();
        self.action(action, json!({"account": account, "permlink": permlink}))
    }
}
