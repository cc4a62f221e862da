//! What a `comment` operation means, given what its post said before.

use feedloom_entity::{post, post_content};
use siphasher::sip::SipHasher13;

use crate::event::{ChainPosition, Draft, Event};
use crate::index::apply::Outcome;
use crate::rules::chain_body::{is_patch, mentions, patched};
use crate::text::tag_names;

/// What a post says once a `comment` operation has been applied to it.
pub struct Completed {
    pub draft: Draft,
    /// A digest of the operation's body, if that was a patch.
    pub patch: Option<i64>,
}

/// Fills in what the operation leaves to the `current` post, if there is one.
pub fn complete(
    event: &Event,
    operation: &Draft,
    is_history_complete: bool,
    current: Option<(&post::Model, &post_content::Model)>,
) -> Result<Completed, Outcome> {
    // A new post's body is never a patch, but only a complete history can tell that a post is new.
    let patch = (is_patch(&operation.text) && (current.is_some() || !is_history_complete))
        .then(|| SipHasher13::new().hash(operation.text.as_bytes()).cast_signed());
    let mut draft = operation.clone();
    match current {
        None if patch.is_some() => {
            return Err(Outcome::Rejected("a patch for a post that was never seen"));
        }
        None => {}
        Some((post, content)) => {
            if patch.is_some() {
                // Blocks and history number a transaction's operations differently, so the same one
                // can come back under a later version.
                let is_same_transaction = post
                    .version
                    .is_some_and(|last| ChainPosition::same_transaction(last, event.version));
                if is_same_transaction && patch == content.last_patch {
                    return Err(Outcome::Known);
                }
                draft.text = patched(&content.text, &operation.text)
                    .ok_or(Outcome::Rejected("a malformed patch"))?;
                draft.mentions = mentions(event.network, &draft.text);
            }
            draft.title = draft.title.or_else(|| content.title.clone());
            draft.category = post.category.clone().filter(|_| post.parent.is_none());
            if draft.extra.is_none() {
                (draft.extra, draft.tags, draft.media) =
                    (content.extra.clone(), content.tags.0.clone(), content.media.0.clone());
            }
        }
    }
    let is_top_level = current.map_or(draft.parent.is_none(), |(post, _)| post.parent.is_none());
    draft.tags = if is_top_level {
        tag_names(draft.category.iter().chain(&draft.tags).map(hivemind_tag))
    } else {
        Vec::new()
    };
    Ok(Completed { draft, patch })
}

fn hivemind_tag(tag: impl AsRef<str>) -> String {
    tag.as_ref().chars().filter(|c| *c != '#' && !c.is_whitespace()).take(32).collect()
}
