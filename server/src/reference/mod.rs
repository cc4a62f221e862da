//! The text that names an account or a post, such as `hive:alice` or `hive:alice/permlink`.

pub mod permalink;

use feedloom_entity::Network;
use feedloom_entity::community::Kind;

use crate::text::{fold, without_nul};

pub const BLUESKY_POSTS: &str = "app.bsky.feed.post";
pub const BLUESKY_PROFILES: &str = "app.bsky.actor.profile";
pub const BLUESKY_PROFILE_KEY: &str = "self";
/// Shown for a DID whose handle does not point back to it.
pub const INVALID_HANDLE: &str = "handle.invalid";

fn prefix(network: Network) -> &'static str {
    match network {
        Network::App => "app:",
        Network::Hive => "hive:",
        Network::Steem => "steem:",
        Network::Bluesky => "",
    }
}

fn prefixed_networks() -> impl Iterator<Item = Network> {
    Network::ALL.into_iter().filter(|network| !prefix(*network).is_empty())
}

/// The reference of what `network` calls `id`.
pub fn of(network: Network, id: &str) -> String {
    [prefix(network), id].concat()
}

pub fn of_chain_post(network: Network, author: &str, permlink: &str) -> String {
    [prefix(network), author, "/", permlink].concat()
}

/// The network of a full reference, and what that network calls the thing.
pub fn split(reference: &str) -> Option<(Network, &str)> {
    if reference.starts_with("did:") || reference.starts_with("at://") {
        return Some((Network::Bluesky, reference));
    }
    prefixed_networks()
        .find_map(|network| Some((network, reference.strip_prefix(prefix(network))?)))
}

/// The network of a reference that a source made.
pub fn network(reference: &str) -> Network {
    split(reference).map(|(network, _)| network).unwrap_or_default()
}

/// The name that people use for an account. A DID has none of its own.
pub fn handle(account: &str) -> Option<&str> {
    split(account).filter(|(network, _)| *network != Network::Bluesky).map(|(_, name)| name)
}

/// The account whose repository holds the record at this AT URI, and the record's path in it.
pub fn repository(record: &str) -> Option<(&str, &str)> {
    record.strip_prefix("at://")?.split_once('/')
}

pub fn is_profile(record: &str) -> bool {
    let path = repository(record).and_then(|(_, path)| path.split_once('/'));
    path == Some((BLUESKY_PROFILES, BLUESKY_PROFILE_KEY))
}

/// The type that a chain account's name gives it as a community, if it has a community's name.
pub fn community_kind(account: &str) -> Option<Kind> {
    let (network, name) = split(account).filter(|(network, _)| network.is_chain())?;
    let digits = name
        .strip_prefix("hive-")
        .filter(|it| (5..=7).contains(&it.len()) && it.bytes().all(|byte| byte.is_ascii_digit()))?;
    match (digits.as_bytes()[0], network) {
        (b'1', _) => Some(Kind::Open),
        (b'2', Network::Hive) => Some(Kind::Journal),
        (b'3', Network::Hive) => Some(Kind::Council),
        _ => None,
    }
}

/// An app's reference that ends in white space. That is a slip, unless the app has such an id.
pub fn padded(typed: &str) -> Option<String> {
    (typed.starts_with(prefix(Network::App)) && typed.ends_with(char::is_whitespace))
        .then(|| without_nul(typed.to_owned()))
}

/// What a person typed for an account.
#[derive(Debug, PartialEq)]
pub struct TypedAccount {
    pub network: Option<Network>,
    /// As typed, since an app's id may itself start with `@`.
    pub id: String,
    pub name_key: String,
}

impl TypedAccount {
    pub fn parse(typed: &str) -> Self {
        let typed = without_nul(typed.trim().to_owned());
        let (network, id) =
            split(&typed).map_or((None, typed.as_str()), |(network, id)| (Some(network), id));
        Self { network, id: id.to_owned(), name_key: name_key(id) }
    }
}

pub fn name_key(handle: &str) -> String {
    fold(handle.strip_prefix('@').unwrap_or(handle))
}

/// Every reference that what a person typed for a post could mean.
pub fn typed_post(typed: &str) -> Vec<String> {
    let typed = without_nul(typed.trim().to_owned());
    let (networks, id) = match split(&typed) {
        Some((network, id)) => (vec![network], id),
        None => (prefixed_networks().collect(), typed.as_str()),
    };
    let candidate = |network: Network| {
        if !network.is_chain() {
            return Some(of(network, id));
        }
        let (author, permlink) = id.split_once('/')?;
        Some(of_chain_post(network, &name_key(author), permlink))
    };
    networks.into_iter().filter_map(candidate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_post_may_be_on_any_network_that_names_posts_so() {
        assert_eq!(typed_post("p1"), ["app:p1"]);
        assert_eq!(
            typed_post(" @Alice/My-Post "),
            ["app:@Alice/My-Post", "hive:alice/My-Post", "steem:alice/My-Post"]
        );
        assert_eq!(typed_post("steem:@alice/x"), ["steem:alice/x"]);
        assert_eq!(
            typed_post("at://did:plc:a/app.bsky.feed.post/1"),
            ["at://did:plc:a/app.bsky.feed.post/1"]
        );
    }
}
