//! Community operations. A missing or extra key, or a padded or overlong text, voids one.

use feedloom_entity::Network;
use feedloom_entity::community::Kind;
use feedloom_entity::community_role::Role;
use serde_json::Value;

use super::custom_json::is_account_name;
use super::metadata::is_web_url;
use crate::event::{Act, Action, FULL_STRENGTH, LinkKind, Moderation, Properties, Reason};
use crate::reference;

const MALFORMED: Reason = "a malformed community operation";

/// `None` for a flag, which only notifies moderators.
pub fn action(
    network: Network,
    actor: &str,
    command: &str,
    body: &Value,
) -> Result<Option<Action>, Reason> {
    let keys: &[&str] = match command {
        "subscribe" | "unsubscribe" => &[],
        "setRole" => &["account", "role"],
        "setUserTitle" => &["account", "title"],
        "mutePost" | "unmutePost" | "flagPost" => &["account", "permlink", "notes"],
        "pinPost" | "unpinPost" => &["account", "permlink"],
        "updateProps" => &["props"],
        _ => return Err("a community operation of an unknown kind"),
    };
    if body.as_object().is_none_or(|given| given.len() != keys.len() + 1) {
        return Err(MALFORMED);
    }
    let name = |key| body[key].as_str().filter(|name| is_account_name(name)).ok_or(MALFORMED);
    let account = || name("account").map(|name| reference::of(network, name));
    let post = || {
        Ok(reference::of_chain_post(network, name("account")?, &text(&body["permlink"], 1, 256)?))
    };
    let note = || text(&body["notes"], 1, 120);
    let (community, actor) =
        (reference::of(network, name("community")?), reference::of(network, actor));
    let act = match command {
        "subscribe" | "unsubscribe" => {
            let strength = i64::from(command == "subscribe") * FULL_STRENGTH;
            return Ok(Some(Action::link(LinkKind::Subscription, actor, community, strength)));
        }
        "flagPost" => return post().and(note()).map(|_| None),
        "setRole" => Act::SetRole {
            account: account()?,
            role: body["role"].as_str().and_then(role).ok_or(MALFORMED)?,
        },
        "setUserTitle" => {
            Act::SetTitle { account: account()?, title: text(&body["title"], 0, 32)? }
        }
        "mutePost" | "unmutePost" => {
            Act::Mute { post: post()?, note: note()?, muted: command == "mutePost" }
        }
        "pinPost" | "unpinPost" => Act::Pin { post: post()?, pinned: command == "pinPost" },
        _ => Act::Update(properties(&body["props"])?),
    };
    Ok(Some(Action::Moderate(Box::new(Moderation { community, actor, act }))))
}

fn text(value: &Value, shortest: usize, longest: usize) -> Result<String, Reason> {
    let fits = |text: &&str| {
        text.trim_matches(' ') == *text && (shortest..=longest).contains(&text.chars().count())
    };
    value.as_str().filter(fits).map(str::to_owned).ok_or(MALFORMED)
}

pub fn role(name: &str) -> Option<Role> {
    Some(match name {
        "muted" => Role::Muted,
        "guest" => Role::Guest,
        "member" => Role::Member,
        "mod" => Role::Mod,
        "admin" => Role::Admin,
        "owner" => Role::Owner,
        _ => return None,
    })
}

pub fn kind(type_id: &Value) -> Option<Kind> {
    sea_orm::ActiveEnum::try_from_value(&i16::try_from(type_id.as_i64()?).ok()?).ok()
}

fn properties(given: &Value) -> Result<Properties, Reason> {
    let mut properties = Properties::default();
    for (key, value) in given.as_object().ok_or(MALFORMED)? {
        match key.as_str() {
            "title" if !value.as_str().is_some_and(|title| title.starts_with(['@', '#'])) => {
                properties.title = Some(text(value, 3, 20)?)
            }
            "about" => properties.about = Some(text(value, 0, 120)?),
            "description" => properties.description = Some(text(value, 0, 1000)?),
            "flag_text" => properties.rules = Some(text(value, 0, 1000)?),
            "lang" if value.as_str().and_then(isolang::Language::from_639_1).is_some() => {
                properties.language = Some(text(value, 2, 2)?)
            }
            "is_nsfw" => properties.nsfw = Some(value.as_bool().ok_or(MALFORMED)?),
            "type_id" => properties.kind = Some(kind(value).ok_or(MALFORMED)?),
            "settings" if are_valid_settings(value) => {
                properties.settings = Some(value.to_string())
            }
            _ => return Err(MALFORMED),
        }
    }
    Ok(properties)
}

fn are_valid_settings(settings: &Value) -> bool {
    let is_picture = |url: &Value| {
        url.is_null() || url.as_str().is_some_and(|url| url.is_empty() || is_web_url(url))
    };
    settings.is_object()
        && is_picture(&settings["avatar_url"])
        && is_picture(&settings["cover_url"])
}
