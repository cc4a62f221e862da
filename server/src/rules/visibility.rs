//! The one rule that says what can be seen. Counters, lists, look-ups and subscriptions all ask here.

use std::sync::Arc;

use feedloom_entity::label::Verdict;
use feedloom_entity::post::State;
use feedloom_entity::{Network, account};
use foldhash::HashSet;

use super::outline::Outline;

const REMOVING_LABELS: [&str; 3] = ["!takedown", "!suspend", "!hide"];
pub const SIGNED_IN_ONLY: &str = "!no-unauthenticated";
/// On a post muted by a moderator, by its community's type or by its parent.
pub const COMMUNITY_MUTED: &str = "community-muted";
/// On an account that has a community's muted role.
pub const COMMUNITY_MUTED_AUTHOR: &str = "community-muted-author";
pub const COMMUNITY_PINNED: &str = "community-pinned";
/// What feeds leave out unless their filter says otherwise.
pub const DEFAULT_HIDDEN_LABELS: [&str; 2] = ["porn", COMMUNITY_MUTED];

/// Why something cannot be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    Deleted,
    TakenDown,
    Blocked,
    AuthorInactive,
    NotIndexed,
    /// By a feed's filter or a mute, which the rule here does not apply.
    Filtered,
}

/// The accounts that one account does not want to see.
#[derive(Debug, Default)]
pub struct Shunned {
    /// Left out of feeds.
    pub muted: HashSet<i64>,
    /// Left out everywhere.
    pub blocked: HashSet<i64>,
    /// The accounts whose mutes it has taken on.
    pub follows_mutes_of: Vec<i64>,
}

/// Who is looking. The default is the public, which is also what counters count for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Audience<'a> {
    pub verified: bool,
    pub viewer: Option<i64>,
    pub shunned: Option<&'a Shunned>,
    /// Those of the accounts whose mutes the viewer follows. They go no further than this one hop.
    pub followed: &'a [Arc<Shunned>],
}

impl Audience<'_> {
    /// The one that sees most. What it cannot see, nobody can.
    pub const WIDEST: Self = Self { verified: true, viewer: None, shunned: None, followed: &[] };

    /// Whether the account itself can be looked up. A block hides what it does, not that it exists.
    pub fn account_absence(&self, account: &account::Model) -> Option<Absence> {
        if account.unborn {
            Some(Absence::NotIndexed)
        } else if is_removed(&account.labels) {
            Some(Absence::TakenDown)
        } else if account.inactive {
            Some(Absence::AuthorInactive)
        } else if !self.verified && has_label(&account.labels, SIGNED_IN_ONLY) {
            Some(Absence::Blocked)
        } else {
            None
        }
    }

    /// Whether the account's posts, likes, reposts and follows can be seen.
    pub fn actor_absence(&self, account: &account::Model) -> Option<Absence> {
        self.account_absence(account)
            .or_else(|| self.blocks(account.id).then_some(Absence::Blocked))
    }

    pub fn post_absence(&self, post: &Outline, author: Option<&account::Model>) -> Option<Absence> {
        match (post.state, author) {
            (State::Deleted, _) => Some(Absence::Deleted),
            (State::Placeholder, _) | (_, None) => Some(Absence::NotIndexed),
            (_, Some(author)) if post.version < author.void_before => Some(Absence::Deleted),
            _ if is_removed(&post.labels) => Some(Absence::TakenDown),
            (State::Live, Some(author)) => self.actor_absence(author),
        }
    }

    /// Whether it may see accounts of this network that counters leave out.
    pub fn sees_more_than_counted(&self, network: Network) -> bool {
        self.verified && network == Network::Bluesky
    }

    pub fn shuns_anyone(&self) -> bool {
        self.shunned.is_some_and(|it| !it.muted.is_empty() || !it.blocked.is_empty())
            || !self.followed.is_empty()
    }

    pub fn blocks(&self, account: i64) -> bool {
        self.shunned.is_some_and(|shunned| shunned.blocked.contains(&account))
    }

    pub fn mutes(&self, account: i64) -> bool {
        let mut lists = self.shunned.into_iter().chain(self.followed.iter().map(Arc::as_ref));
        self.viewer != Some(account) && lists.any(|list| list.muted.contains(&account))
    }
}

/// On Bluesky a block also hides the blocker from the blocked.
pub fn blocks_are_mutual(network: Network) -> bool {
    network == Network::Bluesky
}

/// An app's mutes, blocks and labels are its users' private business. The other networks publish theirs.
pub fn is_private(network: Network) -> bool {
    network == Network::App
}

pub fn active_labels(verdicts: &[Verdict]) -> impl Iterator<Item = &Verdict> {
    verdicts.iter().filter(|verdict| verdict.applies())
}

pub fn has_label(verdicts: &[Verdict], value: &str) -> bool {
    active_labels(verdicts).any(|label| label.value == value)
}

/// The labels on a post, followed by those on its author, which cover it.
pub fn post_labels<'a>(
    post: &'a Outline,
    author: &'a account::Model,
) -> impl Iterator<Item = &'a Verdict> {
    let covers = |label: &&Verdict| label.community.is_none() || label.community == post.community;
    active_labels(&post.labels).chain(active_labels(&author.labels).filter(covers))
}

pub fn is_removed(verdicts: &[Verdict]) -> bool {
    verdicts.iter().any(removes)
}

pub fn removes(label: &Verdict) -> bool {
    // An author cannot moderate, so only a labeler's word removes.
    label.applies() && label.precedence.is_some() && REMOVING_LABELS.contains(&label.value.as_str())
}
