//! Posts that are reached through another, and so may be missing.

use async_graphql::{Enum, SimpleObject, Union};

use super::post::Post;
use crate::feeds::{self, Unavailable, View, VisiblePost};

/// A post, or why it cannot be shown.
#[derive(Union)]
pub enum PostResult {
    Post(Post),
    UnavailablePost(UnavailablePost),
}

impl PostResult {
    pub fn new(view: &View, found: Result<VisiblePost, Unavailable>) -> Self {
        match found {
            Ok(post) => Post::new(view, post).into(),
            Err(hidden) => UnavailablePost {
                reference: hidden.reference().to_owned(),
                reason: hidden.reason.into(),
            }
            .into(),
        }
    }
}

/// Stands in for a post of a thread, or a quoted one, that cannot be shown.
#[derive(SimpleObject)]
pub struct UnavailablePost {
    /// The post's reference.
    #[graphql(name = "ref")]
    reference: String,
    /// Why it cannot be shown.
    reason: UnavailableReason,
}

/// Why a post cannot be shown.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "crate::rules::visibility::Absence")]
pub enum UnavailableReason {
    /// Its author deleted it.
    Deleted,
    /// A label removes it or its author.
    TakenDown,
    /// A block stands between it and the viewer, or its author shows it only to those signed in.
    Blocked,
    /// Its author is deactivated.
    AuthorInactive,
    /// It has not arrived, or has been pruned.
    NotIndexed,
    /// In `descendants`: the filter or the viewer's mutes leave it out.
    Filtered,
}

/// A reply's place in a thread.
#[derive(SimpleObject)]
pub struct ThreadItem {
    /// One for a direct reply. Its parent is the last item before it that is one less deep.
    depth: i64,
    /// The reply, or a stub if it cannot be shown and has replies of its own.
    post: PostResult,
}

impl ThreadItem {
    pub fn new(view: &View, item: &feeds::ThreadItem) -> Self {
        Self { depth: item.depth, post: PostResult::new(view, item.post.clone()) }
    }
}
