//! Follows and reblogs. The chain carries them as opaque JSON, so anything at all can be in one.

use feedloom_entity::Network;
use serde::Deserialize;
use serde_json::Value;

use super::{ads, community};
use crate::event::LinkKind::{Blacklist, BlacklistFollow, Follow, Mute, MuteFollow};
use crate::event::{Action, FULL_STRENGTH, LinkKind, Reason};
use crate::reference;
use crate::text::json::parse_nested;

/// Before this block, the object came without its `["follow", …]` wrapper.
const WRAPPED_FROM_BLOCK: u32 = 6_000_000;
const WRONG_SHAPE: Reason = "a custom operation of the wrong shape";
const FORGED: Reason = "a follow or reblog in another account's name";

#[derive(Deserialize)]
pub struct CustomJson {
    required_auths: Option<Vec<String>>,
    required_posting_auths: Option<Vec<String>>,
    id: String,
    json: String,
}

impl CustomJson {
    pub fn actions(&self, network: Network, block: u32) -> Result<Vec<Action>, Reason> {
        let id = self.id.as_str();
        if !matches!((id, network), ("follow" | "community", _) | ("reblog", Network::Hive)) {
            return Ok(Vec::new());
        }
        let [active, posting] = [&self.required_auths, &self.required_posting_auths]
            .map(|it| it.as_deref().unwrap_or_default());
        let ([], [actor]) = (active, posting) else {
            return Err("a custom operation without exactly one posting authority");
        };
        let payload = parse_nested(&self.json).ok_or("a custom operation that is not JSON")?;
        let (command, body) = match (&payload, payload.as_array().map(Vec::as_slice)) {
            (_, Some([Value::String(command), body @ Value::Object(_)])) => {
                (command.as_str(), body)
            }
            (Value::Object(bare), _) if block < WRAPPED_FROM_BLOCK => {
                (if bare.contains_key("permlink") { "reblog" } else { id }, &payload)
            }
            _ => return Err(WRONG_SHAPE),
        };
        match (id, command) {
            ("community", _) if ads::is_command(command) => {
                Ok(vec![ads::action(network, actor, command, body)?])
            }
            ("community", _) => {
                Ok(community::action(network, actor, command, body)?.into_iter().collect())
            }
            ("follow", "follow") => follow(network, actor, body),
            (_, "reblog") => reblog(network, actor, body).map(|action| vec![action]),
            _ => Err(WRONG_SHAPE),
        }
    }
}

pub fn is_account_name(name: &str) -> bool {
    (3..=16).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'))
}

/// What a follow's `what` asks for.
enum Effect {
    /// Sets or clears these links to each account named.
    Set(Vec<(LinkKind, bool)>),
    Reset(&'static [LinkKind]),
}

fn effect(network: Network, what: &[Value]) -> Option<Effect> {
    let relate = |follows, mutes| Effect::Set(vec![(Follow, follows), (Mute, mutes)]);
    let first = match what.first() {
        None | Some(Value::Null | Value::Bool(_)) => "",
        Some(first) => first.as_str()?,
    };
    if network == Network::Steem {
        // Steem has a slot for each, and once had "ignore" in the first.
        return Some(relate(first == "blog", what.iter().take(2).any(|slot| slot == "ignore")));
    }
    Some(match first {
        "blog" | "follow" => relate(true, false),
        "ignore" => relate(false, true),
        "" => relate(false, false),
        "reset_following_list" => Effect::Reset(&[Follow]),
        "reset_muted_list" => Effect::Reset(&[Mute]),
        "reset_blacklist" => Effect::Reset(&[Blacklist]),
        "reset_follow_blacklist" => Effect::Reset(&[BlacklistFollow]),
        "reset_follow_muted_list" => Effect::Reset(&[MuteFollow]),
        "reset_all_lists" => Effect::Reset(&[Follow, Mute, Blacklist, BlacklistFollow, MuteFollow]),
        flag => {
            let (name, is_set) = flag.strip_prefix("un").map_or((flag, true), |name| (name, false));
            let kind = match name {
                "blacklist" => Blacklist,
                "follow_blacklist" => BlacklistFollow,
                "follow_muted" => MuteFollow,
                _ => return None,
            };
            Effect::Set(vec![(kind, is_set)])
        }
    })
}

fn follow(network: Network, actor: &str, body: &Value) -> Result<Vec<Action>, Reason> {
    const MALFORMED: Reason = "a malformed follow";
    if body["follower"].as_str().ok_or(MALFORMED)? != actor {
        return Err(FORGED);
    }
    let following = body.get("following").ok_or(MALFORMED)?;
    let own = || reference::of(network, actor);
    let links = match body["what"]
        .as_array()
        .and_then(|what| effect(network, what))
        .ok_or(MALFORMED)?
    {
        Effect::Reset(kinds) => {
            return Ok(kinds.iter().map(|&kind| Action::Reset { actor: own(), kind }).collect());
        }
        Effect::Set(links) => links,
    };
    let targets = following.as_array().map_or(std::slice::from_ref(following), Vec::as_slice);
    let targets = targets
        .iter()
        .filter_map(Value::as_str)
        .filter(|name| is_account_name(name) && *name != actor);
    let actions = targets.flat_map(|target| {
        links.iter().map(|&(kind, is_set)| {
            Action::link(
                kind,
                own(),
                reference::of(network, target),
                i64::from(is_set) * FULL_STRENGTH,
            )
        })
    });
    Some(actions.collect::<Vec<_>>()).filter(|actions| !actions.is_empty()).ok_or(MALFORMED)
}

fn reblog(network: Network, actor: &str, body: &Value) -> Result<Action, Reason> {
    let [account, author, permlink] =
        ["account", "author", "permlink"].map(|key| body[key].as_str());
    let (Some(account), Some(author), Some(permlink)) =
        (account, author.filter(|it| is_account_name(it)), permlink)
    else {
        return Err("a malformed reblog");
    };
    if account != actor {
        return Err(FORGED);
    }
    let strength = if body["delete"] == "delete" { 0 } else { FULL_STRENGTH };
    let post = reference::of_chain_post(network, author, permlink);
    Ok(Action::link(LinkKind::Repost, reference::of(network, actor), post, strength))
}
