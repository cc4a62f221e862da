//! Where a post or an account is on its network's own site.

use feedloom_entity::Network;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::reference;

/// A chain's permlink can hold any character.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b':');

/// `None` for an app, whose site we do not know.
pub fn of(reference: &str) -> Option<String> {
    let (network, name) = reference::split(reference)?;
    let (site, before_post) = match network {
        Network::App => return None,
        Network::Hive => ("https://hive.blog/@", "/"),
        Network::Steem => ("https://steemit.com/@", "/"),
        Network::Bluesky => ("https://bsky.app/profile/", "/post/"),
    };
    let escaped = |part| utf8_percent_encode(part, ESCAPED);
    let of_record =
        reference::repository(name).and_then(|(did, path)| Some((did, path.split_once('/')?.1)));
    Some(match of_record.or(name.split_once('/')) {
        Some((account, post)) => {
            format!("{site}{}{before_post}{}", escaped(account), escaped(post))
        }
        None => format!("{site}{}", escaped(name)),
    })
}
