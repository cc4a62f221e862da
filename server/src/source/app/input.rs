//! The shape of an app's events. One set of types serves both files and the `publish` mutation.

use async_graphql::{Enum, InputObject, Json, OneofObject};
use serde::{Deserialize, Serialize};

use super::id::Id;
use crate::time::DateTime;

/// Something that happened in your app. Give exactly one field.
#[derive(Debug, OneofObject, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", expecting = "one event per line, such as {\"post\": {…}}")]
pub enum EventInput {
    /// Creates a post, or edits the one with this id.
    Post(Box<PostInput>),
    /// Deletes a post, with its likes and reposts.
    Delete(DeleteInput),
    /// Likes a post.
    Like(EngagementInput),
    /// Withdraws a like.
    Unlike(EngagementInput),
    /// Reposts a post.
    Repost(EngagementInput),
    /// Withdraws a repost.
    Unrepost(EngagementInput),
    /// Follows an account.
    Follow(RelationInput),
    /// Stops following an account.
    Unfollow(RelationInput),
    /// Leaves an account out of the muter's feeds.
    Mute(RelationInput),
    /// Lifts a mute.
    Unmute(RelationInput),
    /// Hides all that an account does from the blocker.
    Block(RelationInput),
    /// Lifts a block.
    Unblock(RelationInput),
    /// Replaces an account's profile.
    Profile(ProfileInput),
    /// Hides an account and all that it does.
    Deactivate(StatusInput),
    /// Brings a deactivated account back.
    Reactivate(StatusInput),
    /// Applies or negates a moderation label.
    Label(Box<LabelInput>),
}

/// A post or a reply. An edit replaces everything but the parent and the creation time.
#[derive(Debug, Default, InputObject, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PostInput {
    /// Your id for the post.
    pub id: Id,
    /// Only the author can edit it.
    pub author: Id,
    /// `@name` mentions an account and `#tag` adds a tag.
    pub text: String,
    /// A heading.
    pub title: Option<String>,
    /// Defaults to the first tag. A reply takes its thread's.
    pub category: Option<String>,
    /// Tags besides those in the text.
    pub tags: Option<Vec<String>>,
    /// A BCP 47 tag, such as `en` or `pt-BR`.
    pub language: Option<String>,
    /// The post that this replies to. It need not have arrived yet.
    pub parent: Option<Id>,
    /// The post that this quotes.
    pub quote: Option<Id>,
    /// Images and videos.
    pub media: Option<Vec<MediaInput>>,
    /// A preview of a page that it links to.
    pub link_card: Option<LinkCardInput>,
    /// Its own page on your site: an `http` or `https` URL.
    pub url: Option<String>,
    /// Anything else, returned as given.
    pub extra: Option<Json<serde_json::Value>>,
    /// When it happened.
    pub at: Option<DateTime>,
}

/// An image or a video.
#[derive(Debug, InputObject, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct MediaInput {
    /// Where it is.
    pub url: String,
    /// A description for those who cannot see it.
    pub alt: Option<String>,
    /// Defaults to `IMAGE`.
    pub kind: Option<MediaKind>,
}

/// A preview of a web page.
#[derive(Debug, InputObject, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LinkCardInput {
    /// The page's `http` or `https` URL.
    pub url: String,
    /// Its heading.
    pub title: Option<String>,
    /// A line about it.
    pub description: Option<String>,
    /// A picture of it.
    pub image_url: Option<String>,
}

/// What a piece of media is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum, Deserialize, Serialize)]
#[graphql(remote = "feedloom_entity::post_content::MediaKind")]
#[serde(rename_all = "UPPERCASE")]
pub enum MediaKind {
    /// A still picture.
    #[serde(alias = "image")]
    Image,
    /// A video.
    #[serde(alias = "video")]
    Video,
}

/// A deletion.
#[derive(Debug, InputObject, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct DeleteInput {
    /// The post to delete.
    pub post: Id,
    /// When it happened.
    pub at: Option<DateTime>,
}

/// What an account did to a post.
#[derive(Debug, InputObject, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct EngagementInput {
    /// Who did it.
    pub account: Id,
    /// The post. It need not have arrived yet.
    pub post: Id,
    /// When it happened.
    pub at: Option<DateTime>,
}

/// What an account did to another.
#[derive(Debug, InputObject, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct RelationInput {
    /// Who did it.
    pub account: Id,
    /// The other account.
    pub target: Id,
    /// When it happened.
    pub at: Option<DateTime>,
}

/// An account's whole profile. A field that is left out is cleared.
#[derive(Debug, InputObject, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ProfileInput {
    /// Whose it is.
    pub account: Id,
    /// The name to show.
    pub display_name: Option<String>,
    /// What they say of themselves.
    pub bio: Option<String>,
    /// Their picture.
    pub avatar_url: Option<String>,
    /// When it happened.
    pub at: Option<DateTime>,
}

/// A change to whether an account is active.
#[derive(Debug, InputObject, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct StatusInput {
    /// The account.
    pub account: Id,
    /// When it happened.
    pub at: Option<DateTime>,
}

/// A label on either a post or an account.
#[derive(Debug, Default, InputObject, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LabelInput {
    /// Who says so.
    pub labeler: Id,
    /// For one labeler, subject and value, the highest decides.
    pub seq: i64,
    /// The post that it is about.
    pub post: Option<Id>,
    /// The account that it is about. It covers the account's posts.
    pub account: Option<Id>,
    /// `!takedown`, `!suspend` and `!hide` remove the subject. Other values are yours to choose.
    pub value: String,
    /// Withdraws the label.
    pub negated: Option<bool>,
    /// When it lapses.
    pub expires_at: Option<DateTime>,
    /// When it happened.
    pub at: Option<DateTime>,
}
