//! Bluesky's records. They are whatever a client wrote, so each is checked before it is believed.

mod embed;
mod post;

use feedloom_entity::Network;
use feedloom_entity::account::Profile;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use unicode_segmentation::UnicodeSegmentation;

use self::embed::Blob;
use super::syntax::{self, AtUri, Cid, Did};
use crate::event::{Action, Event, FULL_STRENGTH, LinkAction, LinkKind, ProfileUpdate, Reason};
use crate::outbound;
use crate::reference::{BLUESKY_POSTS, BLUESKY_PROFILE_KEY, BLUESKY_PROFILES};
use crate::rules::visibility::SIGNED_IN_ONLY;
use crate::source::Decoded;
use crate::text::json;
use crate::time::Micros;

pub const INVALID: Reason = "a record that breaks its lexicon";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collection {
    Posts,
    Links(LinkKind),
    Profiles,
}

/// Those that concern feeds, by name.
pub const COLLECTIONS: [(&str, Collection); 6] = [
    (BLUESKY_POSTS, Collection::Posts),
    ("app.bsky.feed.like", Collection::Links(LinkKind::Vote)),
    ("app.bsky.feed.repost", Collection::Links(LinkKind::Repost)),
    ("app.bsky.graph.follow", Collection::Links(LinkKind::Follow)),
    ("app.bsky.graph.block", Collection::Links(LinkKind::Block)),
    (BLUESKY_PROFILES, Collection::Profiles),
];

impl Collection {
    pub fn named(name: &str) -> Option<Self> {
        COLLECTIONS.iter().find(|(known, _)| *known == name).map(|(_, collection)| *collection)
    }
}

/// One record written to a repository, or deleted from it.
pub struct Write<'a> {
    pub did: &'a str,
    pub collection: Collection,
    pub key: &'a str,
    /// JSON text. `None` for a deletion.
    pub record: Option<&'a str>,
    pub cid: Option<&'a str>,
    pub version: i64,
    pub received: Micros,
}

/// The time that a record claims, if it claims one, and what it does.
type Claim = (Option<Micros>, Action);

#[derive(Deserialize)]
struct StrongRef {
    uri: AtUri,
    #[serde(rename = "cid")]
    _checked_only: Option<Cid>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LinkRecord<Subject> {
    subject: Subject,
    created_at: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProfileRecord {
    display_name: Option<String>,
    description: Option<String>,
    website: Option<String>,
    avatar: Option<Blob>,
    banner: Option<Blob>,
    labels: Option<SelfLabels>,
}

#[derive(Deserialize)]
struct SelfLabels {
    #[serde(default)]
    values: Vec<SelfLabel>,
}

#[derive(Deserialize)]
struct SelfLabel {
    val: String,
}

impl Write<'_> {
    pub fn decode(&self, into: &mut Decoded) {
        match self.claim() {
            Ok(Some((claimed, action))) => {
                let at = claimed.unwrap_or(self.received).min(self.received);
                let event = Event::new(Network::Bluesky, at, self.version, action);
                into.events.push(Event { received: self.received, ..event });
            }
            Ok(None) => {}
            Err(reason) => into.rejected.push(reason),
        }
    }

    fn claim(&self) -> Result<Option<Claim>, Reason> {
        check(syntax::is_record_key(self.key))?;
        match self.collection {
            Collection::Posts => self.post().map(Some),
            Collection::Links(kind) => self.link(kind),
            Collection::Profiles => {
                (self.key == BLUESKY_PROFILE_KEY).then(|| self.profile()).transpose()
            }
        }
    }

    /// `None` for a deletion.
    fn parse<T: DeserializeOwned>(&self) -> Result<Option<T>, Reason> {
        // Serde would also read a structure from an array.
        let parse = |text: &str| {
            serde_json::from_str(&json::mend(text)).ok().filter(|_| text.starts_with('{'))
        };
        self.record.map(|json| parse(json).ok_or(INVALID)).transpose()
    }

    fn link(&self, kind: LinkKind) -> Result<Option<Claim>, Reason> {
        let record = if kind.targets_post() {
            match self.parse::<LinkRecord<StrongRef>>()? {
                // Feeds and labelers can be liked too.
                Some(link) if !link.subject.uri.is_post => return Ok(None),
                link => link.map(|link| (link.subject.uri.text, link.created_at)),
            }
        } else {
            self.parse::<LinkRecord<Did>>()?.map(|link| (link.subject.into(), link.created_at))
        };
        let (target, created_at) = record.unzip();
        let strength = if target.is_some() { FULL_STRENGTH } else { 0 };
        let link = LinkAction {
            kind,
            actor: self.did.to_owned(),
            target,
            key: self.key.to_owned(),
            strength,
        };
        Ok(Some((created_at.as_deref().map(claimed_time).transpose()?, Action::Link(link))))
    }

    fn profile(&self) -> Result<Claim, Reason> {
        let mut update = Box::<ProfileUpdate>::default();
        if let Some(record) = self.parse::<ProfileRecord>()? {
            check(record.display_name.as_ref().is_none_or(|name| fits(name, 64)))?;
            check(record.description.as_ref().is_none_or(|bio| fits(bio, 256)))?;
            update.profile = Some(Profile {
                display_name: record.display_name,
                bio: record.description,
                avatar_url: record.avatar.and_then(|blob| blob.image_url("avatar", self.did)),
                banner_url: record.banner.and_then(|blob| blob.image_url("banner", self.did)),
                website: record.website.filter(|url| outbound::http_url(url).is_some()),
                location: None,
            });
            // A profile's other labels are about its pictures, and do not cover the account's posts.
            update
                .self_labels
                .extend(self_labels(record.labels)?.find(|value| value == SIGNED_IN_ONLY));
        }
        Ok((None, Action::Profile { account: self.did.to_owned(), update }))
    }
}

fn check(is_valid: bool) -> Result<(), Reason> {
    if is_valid { Ok(()) } else { Err(INVALID) }
}

/// Every lexicon that limits graphemes allows ten bytes for each.
fn fits(text: &str, graphemes: usize) -> bool {
    text.len() <= graphemes
        || (text.len() <= 10 * graphemes && text.graphemes(true).nth(graphemes).is_none())
}

fn claimed_time(text: &str) -> Result<Micros, Reason> {
    syntax::datetime(text).ok_or("a record whose createdAt is not a time")
}

fn self_labels(labels: Option<SelfLabels>) -> Result<impl Iterator<Item = String>, Reason> {
    let values = labels.map(|labels| labels.values).unwrap_or_default();
    check(values.len() <= 10 && values.iter().all(|label| label.val.len() <= 128))?;
    Ok(values.into_iter().map(|label| label.val))
}
