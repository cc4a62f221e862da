//! Follows and reblogs. The chain carries them as opaque JSON, so anything at all can be in one.

use feedloom_entity::Network;
use serde::Deserialize;
use serde_json::Value;

use crate::event::{Action, FULL_STRENGTH, LinkKind, Reason};
use crate::reference;
use crate::source::json::mend;

/// Before this block, the object came without its `["follow", …]` wrapper.
const WRAPPED_FROM_BLOCK: u32 = 6_000_000;

#[derive(Deserialize)]
pub struct CustomJson {
    required_auths: Option<Vec<String>>,
    required_posting_auths: Option<Vec<String>>,
    id: String,
    json: String,
}

impl CustomJson {
    pub fn actions(&self, network: Network, block: u32) -> Result<Vec<Action>, Reason> {
        if self.id != "follow" && (self.id != "reblog" || network != Network::Hive) {
            return Ok(Vec::new());
        }
        let ([], [actor]) = (
            self.required_auths.as_deref().unwrap_or_default(),
            self.required_posting_auths.as_deref().unwrap_or_default(),
        ) else {
            return Err("a follow or reblog without exactly one posting authority");
        };
        let payload: Value = serde_json::from_str(&mend(&self.json))
            .map_err(|_| "a follow or reblog that is not JSON")?;
        let (command, body) = match (&payload, payload.as_array().map(Vec::as_slice)) {
            (_, Some([Value::String(command), body @ Value::Object(_)])) => {
                (command.as_str(), body)
            }
            (Value::Object(_), _) if block < WRAPPED_FROM_BLOCK => (self.id.as_str(), &payload),
            _ => return Err("a follow or reblog of the wrong shape"),
        };
        match command {
            "follow" if self.id == "follow" => follow(network, actor, body),
            "reblog" => reblog(network, actor, body).map(|action| vec![action]),
            _ => Err("a follow or reblog of the wrong shape"),
        }
    }
}

fn is_account_name(name: &str) -> bool {
    (3..=16).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'))
}

fn follow(network: Network, actor: &str, body: &Value) -> Result<Vec<Action>, Reason> {
    const MALFORMED: Reason = "a malformed follow";
    if body["follower"].as_str().ok_or(MALFORMED)? != actor {
        return Err("a follow or reblog in another account's name");
    }
    let what = body["what"].as_array().ok_or(MALFORMED)?;
    let (follows, mutes) = match (network, what.first().and_then(Value::as_str).unwrap_or_default())
    {
        // Steem has a slot for each, and once had "ignore" in the first.
        (Network::Steem, first) => {
            (first == "blog", what.iter().take(2).any(|slot| slot == "ignore"))
        }
        (_, "blog" | "follow") => (true, false),
        (_, "ignore") => (false, true),
        (_, "") => (false, false),
        _ => return Ok(Vec::new()),
    };
    let following = &body["following"];
    let targets = following.as_array().map_or(std::slice::from_ref(following), Vec::as_slice);
    let targets = targets
        .iter()
        .filter_map(Value::as_str)
        .filter(|name| is_account_name(name) && *name != actor);
    let actions = targets.flat_map(|target| {
        [(LinkKind::Follow, follows), (LinkKind::Mute, mutes)].map(|(kind, is_set)| {
            Action::link(
                kind,
                reference::of(network, actor),
                reference::of(network, target),
                i64::from(is_set) * FULL_STRENGTH,
            )
        })
    });
    Some(actions.collect::<Vec<_>>()).filter(|actions| !actions.is_empty()).ok_or(MALFORMED)
}

fn reblog(network: Network, actor: &str, body: &Value) -> Result<Action, Reason> {
    let [Some(account), Some(author), Some(permlink)] =
        ["account", "author", "permlink"].map(|key| body[key].as_str())
    else {
        return Err("a malformed reblog");
    };
    if account != actor {
        return Err("a follow or reblog in another account's name");
    }
    if !is_account_name(author) {
        return Err("a malformed reblog");
    }
    let strength = if body["delete"] == "delete" { 0 } else { FULL_STRENGTH };
    Ok(Action::link(
        LinkKind::Repost,
        reference::of(network, actor),
        reference::of_chain_post(network, author, permlink),
        strength,
    ))
}
