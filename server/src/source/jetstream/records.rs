//! Bluesky's records. They are whatever a client wrote, so each is checked before it is believed.

use std::borrow::Cow;

use feedloom_entity::account::Profile;
use feedloom_entity::post_content::{Media, MediaKind};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::event::{Action, Draft, FULL_STRENGTH, LinkAction, LinkKind, ProfileUpdate, Reason};
use crate::reference::BLUESKY_POSTS;
use crate::source::json::UserJson;
use crate::text::tag_names;
use crate::time::{self, Micros};
use crate::visibility::SIGNED_IN_ONLY;

#[derive(Deserialize)]
pub struct Commit<'a> {
    #[serde(borrow)]
    pub rev: Option<Cow<'a, str>>,
    #[serde(borrow)]
    operation: Cow<'a, str>,
    #[serde(borrow)]
    collection: Cow<'a, str>,
    #[serde(borrow)]
    rkey: Cow<'a, str>,
    record: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PostRecord {
    text: String,
    created_at: String,
    reply: Option<Reply>,
    facets: Option<Vec<Facet>>,
    langs: Option<Vec<String>>,
    tags: Option<Vec<String>>,
    /// An open union, so it is read leniently.
    #[serde(default)]
    embed: UserJson,
    #[serde(default)]
    labels: UserJson,
}

#[derive(Deserialize)]
struct Reply {
    parent: StrongRef,
}

#[derive(Deserialize)]
struct StrongRef {
    uri: String,
}

#[derive(Deserialize)]
struct Facet {
    features: Vec<UserJson>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LinkRecord<Subject> {
    subject: Subject,
    created_at: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ProfileRecord {
    display_name: Option<String>,
    description: Option<String>,
    avatar: UserJson,
    banner: UserJson,
    labels: UserJson,
}

const INVALID: Reason = "a record that breaks its lexicon";

/// The time that a record claims, if it claims one, and what it does.
type Claim = (Option<Micros>, Action);

impl<'a> Commit<'a> {
    /// `None` for collections that do not concern feeds.
    pub fn action(&self, did: &str) -> Result<Option<Claim>, Reason> {
        match &*self.collection {
            BLUESKY_POSTS => self.post(did).map(Some),
            "app.bsky.feed.like" => self.link(did, LinkKind::Vote),
            "app.bsky.feed.repost" => self.link(did, LinkKind::Repost),
            "app.bsky.graph.follow" => self.link(did, LinkKind::Follow),
            "app.bsky.graph.block" => self.link(did, LinkKind::Block),
            "app.bsky.actor.profile" if self.rkey == "self" => self.profile(did).map(Some),
            _ => Ok(None),
        }
    }

    /// `None` for a deletion.
    fn record<T: Deserialize<'a>>(&self) -> Result<Option<T>, Reason> {
        match (&*self.operation, self.record) {
            _ if self.rkey.is_empty() => Err(INVALID),
            ("delete", _) => Ok(None),
            ("create" | "update", Some(record)) => {
                serde_json::from_str(record.get()).map(Some).map_err(|_| INVALID)
            }
            _ => Err(INVALID),
        }
    }

    fn post(&self, did: &str) -> Result<Claim, Reason> {
        let reference = format!("at://{did}/{BLUESKY_POSTS}/{}", self.rkey);
        let Some(post) = self.record::<PostRecord>()? else {
            return Ok((None, Action::Delete { post: reference }));
        };
        let features = |kind: &'static str, field: &'static str| {
            let all = post.facets.iter().flatten().flat_map(|facet| &facet.features);
            all.filter(move |feature| feature["$type"] == kind)
                .filter_map(move |feature| feature[field].as_str())
        };
        let parent = post.reply.map(|reply| reply.parent.uri);
        if parent.as_deref().is_some_and(|uri| !is_post(uri)) {
            return Err(INVALID);
        }
        let mentions = features("app.bsky.richtext.facet#mention", "did")
            .filter(|did| did.starts_with("did:"));
        let draft = Draft {
            reference,
            author: did.to_owned(),
            parent_author: parent
                .as_deref()
                .and_then(|uri| uri.split('/').nth(2))
                .map(str::to_owned)
                .filter(|did| did.starts_with("did:")),
            parent,
            quoted: quoted(&post.embed).map(str::to_owned),
            tags: tag_names(
                features("app.bsky.richtext.facet#tag", "tag")
                    .chain(post.tags.iter().flatten().map(String::as_str)),
            ),
            mentions: mentions.map(str::to_owned).collect(),
            media: media(did, &post.embed),
            // Values that start with "!" are a labeler's to give.
            self_labels: self_labels(&post.labels)
                .filter(|value| !value.starts_with('!'))
                .collect(),
            languages: post.langs.unwrap_or_default(),
            text: post.text,
            ..Default::default()
        };
        Ok((Some(claimed_time(&post.created_at)?), Action::Post(Box::new(draft))))
    }

    fn link(&self, did: &str, kind: LinkKind) -> Result<Option<Claim>, Reason> {
        let record = if kind.targets_post() {
            self.record::<LinkRecord<StrongRef>>()?.map(|link| (link.subject.uri, link.created_at))
        } else {
            self.record::<LinkRecord<String>>()?.map(|link| (link.subject, link.created_at))
        };
        let (target, created_at) = record.unzip();
        match &target {
            // Feeds and labelers can be liked too.
            Some(uri) if kind.targets_post() && uri.starts_with("at://") && !is_post(uri) => {
                return Ok(None);
            }
            Some(subject)
                if !subject.starts_with(if kind.targets_post() { "at://" } else { "did:" }) =>
            {
                return Err(INVALID);
            }
            _ => {}
        }
        let strength = if target.is_some() { FULL_STRENGTH } else { 0 };
        let link = LinkAction {
            kind,
            actor: did.to_owned(),
            target,
            key: self.rkey.to_string(),
            strength,
        };
        Ok(Some((created_at.as_deref().map(claimed_time).transpose()?, Action::Link(link))))
    }

    fn profile(&self, did: &str) -> Result<Claim, Reason> {
        let record = self.record::<ProfileRecord>()?.unwrap_or_default();
        let profile = Profile {
            display_name: record.display_name,
            bio: record.description,
            avatar_url: image_url("avatar", did, &record.avatar),
            banner_url: image_url("banner", did, &record.banner),
            ..Default::default()
        };
        // A profile's other labels are about its pictures, and do not cover the account's posts.
        let self_labels =
            self_labels(&record.labels).filter(|value| value == SIGNED_IN_ONLY).take(1).collect();
        let update =
            Box::new(ProfileUpdate { profile: Some(profile), is_fallback: false, self_labels });
        Ok((None, Action::Profile { account: did.to_owned(), update }))
    }
}

fn claimed_time(text: &str) -> Result<Micros, Reason> {
    time::parse(text).ok_or("a record whose createdAt is not a time")
}

fn is_post(uri: &str) -> bool {
    let mut parts = uri.strip_prefix("at://").unwrap_or_default().split('/');
    parts.nth(1) == Some(BLUESKY_POSTS)
        && parts.next().is_some_and(|key| !key.is_empty())
        && parts.next().is_none()
}

fn self_labels(labels: &Value) -> impl Iterator<Item = String> {
    labels["values"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|label| label["val"].as_str())
        .map(str::to_owned)
}

fn quoted(embed: &Value) -> Option<&str> {
    let record = match embed["$type"].as_str()? {
        "app.bsky.embed.record" => &embed["record"],
        "app.bsky.embed.recordWithMedia" => &embed["record"]["record"],
        _ => return None,
    };
    record["uri"].as_str().filter(|uri| is_post(uri))
}

fn media(did: &str, embed: &Value) -> Vec<Media> {
    let item = |kind, url: Option<String>, of: &Value| {
        Some(Media {
            kind,
            url: url?,
            alt: of["alt"].as_str().filter(|alt| !alt.is_empty()).map(str::to_owned),
        })
    };
    let images = |list: &Value| {
        let images = list.as_array().into_iter().flatten();
        images
            .filter_map(|it| {
                item(MediaKind::Image, image_url("feed_fullsize", did, &it["image"]), it)
            })
            .collect()
    };
    match embed["$type"].as_str().unwrap_or_default() {
        "app.bsky.embed.images" => images(&embed["images"]),
        "app.bsky.embed.gallery" => images(&embed["items"]),
        "app.bsky.embed.recordWithMedia" => media(did, &embed["media"]),
        "app.bsky.embed.video" => {
            let did = did.replace('%', "%25").replace(':', "%3A");
            let url = blob_cid(&embed["video"])
                .map(|cid| format!("https://video.bsky.app/watch/{did}/{cid}/playlist.m3u8"));
            item(MediaKind::Video, url, embed).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

fn image_url(preset: &str, did: &str, blob: &Value) -> Option<String> {
    Some(format!("https://cdn.bsky.app/img/{preset}/plain/{did}/{}", blob_cid(blob)?))
}

/// Old records have `cid` in place of `ref`. It goes into a URL, so it must be only a CID.
fn blob_cid(blob: &Value) -> Option<&str> {
    blob["ref"]["$link"]
        .as_str()
        .or(blob["cid"].as_str())
        .filter(|cid| cid.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}
