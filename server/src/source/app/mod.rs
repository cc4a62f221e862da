//! An app's own events.

mod id;
mod input;
mod markup;

use feedloom_entity::Network;
use feedloom_entity::account::Profile;
use feedloom_entity::label::SubjectKind;
use feedloom_entity::post_content::{FacetKind, LinkCard, Media};

pub use id::Id;
pub use input::*;

use super::{Decoded, Decoder};
use crate::event::{Action, Draft, Event, FULL_STRENGTH, Label, LinkKind, Reason};
use crate::text::json;
use crate::text::{tag_name, tag_names, without_nul};
use crate::time::{self, DateTime, Micros};
use crate::{outbound, reference};

pub struct AppDecoder;

impl Decoder for AppDecoder {
    fn decode(&mut self, line: &str, into: &mut Decoded) -> Result<(), String> {
        let event = json::parse_line::<EventInput>(&json::mend(line))?.into_event(time::now())?;
        into.events.push(event);
        Ok(())
    }
}

impl EventInput {
    pub fn into_event(self, received: Micros) -> Result<Event, Reason> {
        use LinkKind::{Block, Follow, Mute, Repost, Vote};
        let (at, action) = match self {
            Self::Post(post) => (post.at, Action::Post(Box::new(draft(*post)?))),
            Self::Delete(delete) => (delete.at, Action::Delete { post: delete.post.reference()? }),
            Self::Like(input) => input.link(Vote, FULL_STRENGTH)?,
            Self::Unlike(input) => input.link(Vote, 0)?,
            Self::Repost(input) => input.link(Repost, FULL_STRENGTH)?,
            Self::Unrepost(input) => input.link(Repost, 0)?,
            Self::Follow(input) => input.link(Follow, FULL_STRENGTH)?,
            Self::Unfollow(input) => input.link(Follow, 0)?,
            Self::Mute(input) => input.link(Mute, FULL_STRENGTH)?,
            Self::Unmute(input) => input.link(Mute, 0)?,
            Self::Block(input) => input.link(Block, FULL_STRENGTH)?,
            Self::Unblock(input) => input.link(Block, 0)?,
            Self::Profile(input) => {
                let [display_name, bio, avatar_url] =
                    [input.display_name, input.bio, input.avatar_url].map(clean);
                let profile = Profile { display_name, bio, avatar_url, ..Default::default() };
                (input.at, Action::profile(input.account.reference()?, profile))
            }
            Self::Deactivate(input) => {
                (input.at, Action::Status { account: input.account.reference()?, active: false })
            }
            Self::Reactivate(input) => {
                (input.at, Action::Status { account: input.account.reference()?, active: true })
            }
            Self::Label(input) => (input.at, Action::Label(Box::new(label(*input)?))),
        };
        let at = at.map_or(received, |claimed| claimed.0.min(received));
        Ok(Event::new(Network::App, at, at, action))
    }
}

impl Id {
    fn name(self) -> Result<String, Reason> {
        Some(without_nul(self.0)).filter(|id| !id.trim().is_empty()).ok_or("an id is empty")
    }

    fn reference(self) -> Result<String, Reason> {
        Ok(reference::of(Network::App, &self.name()?))
    }
}

impl EngagementInput {
    fn link(self, kind: LinkKind, strength: i64) -> Result<(Option<DateTime>, Action), Reason> {
        Ok((
            self.at,
            Action::link(kind, self.account.reference()?, self.post.reference()?, strength),
        ))
    }
}

impl RelationInput {
    fn link(self, kind: LinkKind, strength: i64) -> Result<(Option<DateTime>, Action), Reason> {
        Ok((
            self.at,
            Action::link(kind, self.account.reference()?, self.target.reference()?, strength),
        ))
    }
}

fn clean(text: Option<String>) -> Option<String> {
    text.map(without_nul)
}

fn draft(post: PostInput) -> Result<Draft, Reason> {
    let text = without_nul(post.text);
    let facets = markup::facets(&text);
    let marked = |kind| facets.iter().filter(move |it| it.kind == kind).map(|it| &it.value);
    let given_tags: Vec<_> = post.tags.into_iter().flatten().map(without_nul).collect();
    let media = |media: MediaInput| Media {
        kind: media.kind.unwrap_or(MediaKind::Image).into(),
        url: without_nul(media.url),
        thumbnail_url: None,
        alt: clean(media.alt),
    };
    Ok(Draft {
        reference: post.id.reference()?,
        author: post.author.reference()?,
        parent: post.parent.map(Id::reference).transpose()?,
        quoted: post.quote.map(Id::reference).transpose()?,
        title: clean(post.title),
        category: clean(post.category).as_deref().and_then(tag_name),
        tags: tag_names(given_tags.iter().chain(marked(FacetKind::Tag))),
        languages: clean(post.language)
            .filter(|language| !language.trim().is_empty())
            .into_iter()
            .collect(),
        mentions: marked(FacetKind::Mention).cloned().collect(),
        link_card: post.link_card.map(link_card).transpose()?,
        url: post.url.map(web_url).transpose()?,
        media: post.media.into_iter().flatten().map(media).collect(),
        extra: post
            .extra
            .filter(|extra| !extra.is_null())
            .map(|extra| json::storable(extra.0).to_string()),
        text,
        facets,
        ..Default::default()
    })
}

/// Front ends put these in links, where any other scheme could run a script.
fn web_url(url: String) -> Result<String, Reason> {
    Some(without_nul(url))
        .filter(|url| outbound::http_url(url).is_some())
        .ok_or("a `url` must start with https:// or http://")
}

fn link_card(card: LinkCardInput) -> Result<Box<LinkCard>, Reason> {
    let [title, description] =
        [card.title, card.description].map(|text| clean(text).unwrap_or_default());
    Ok(Box::new(LinkCard {
        url: web_url(card.url)?,
        title,
        description,
        image_url: clean(card.image_url),
    }))
}

fn label(label: LabelInput) -> Result<Label, Reason> {
    let (subject_kind, subject) = match (label.post, label.account) {
        (Some(post), None) => (SubjectKind::Post, post),
        (None, Some(account)) => (SubjectKind::Account, account),
        _ => return Err("a label needs either `post` or `account`, and not both"),
    };
    Ok(Label {
        labeler: label.labeler.name()?,
        seq: label.seq,
        precedence: (0, label.seq),
        subject_kind,
        subject: subject.reference()?,
        value: Some(without_nul(label.value))
            .filter(|value| !value.is_empty())
            .ok_or("a label's value is empty")?,
        negated: label.negated.unwrap_or(false),
        expires_at: label.expires_at.map(|expiry| expiry.0),
        ..Default::default()
    })
}
