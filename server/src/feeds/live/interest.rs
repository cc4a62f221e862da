//! Which commits are worth waking a subscriber for. Most concern very few of thousands.

use std::sync::Arc;

use feedloom_entity::change;
use feedloom_entity::commit_log::Touched;
use foldhash::HashSet;

use crate::feeds::cache::records::Follows;
use crate::reference::TypedAccount;
use crate::rules::lists::ListKind;
use crate::time::{self, Micros};

/// All that could give a subscriber an event, or change what could. Waking for more is harmless.
#[derive(Clone, Default)]
pub struct Interest {
    /// For a name that stands for nothing yet, or for something hidden.
    pub is_in_everything: bool,
    pub is_in_replies: bool,
    pub lists: Vec<i64>,
    /// The names of the topics that it would read, and that have no lists yet.
    pub new_topics: Vec<String>,
    /// The name that it was given for an account, which may come to mean another.
    pub name_key: Option<String>,
    /// The accounts whose posts and reposts it reads.
    pub blogs: Option<Arc<Follows>>,
    /// The account whose follows or subscriptions decide what it reads.
    pub follower: Option<i64>,
    pub notified: Option<i64>,
    /// When its token expires.
    pub until: Option<Micros>,
}

impl Interest {
    /// Adds the name by which its account was asked for.
    pub fn by_name(self, typed: Option<&str>) -> Self {
        Self { name_key: typed.map(|typed| TypedAccount::parse(typed).name_key), ..self }
    }

    pub fn everything() -> Self {
        Self { is_in_everything: true, ..Self::default() }
    }
}

/// What some commits did, in the terms of an [`Interest`].
#[derive(Default)]
pub struct News {
    at: Micros,
    has_replies: bool,
    lists: HashSet<i64>,
    new_topics: HashSet<String>,
    /// Of the accounts that changed.
    name_keys: HashSet<String>,
    blogs: HashSet<i64>,
    followers: HashSet<i64>,
    notified: HashSet<i64>,
}

impl News {
    pub fn new(
        changes: &[Arc<change::Model>],
        commits: &[Arc<Touched>],
        new_topics: HashSet<String>,
    ) -> Self {
        let listings = changes.iter().flat_map(|change| [&change.before, &change.after]);
        let lists: HashSet<_> = listings.flat_map(|listing| &listing.lists).copied().collect();
        Self {
            at: time::now(),
            has_replies: lists.iter().any(|list| ListKind::Children.owner(*list).is_some()),
            blogs: lists.iter().filter_map(|list| ListKind::Blog.owner(*list)).collect(),
            followers: commits.iter().flat_map(|touched| &touched.follows).copied().collect(),
            notified: changes
                .iter()
                .flat_map(|change| &*change.notices)
                .map(|it| it.account)
                .collect(),
            lists,
            new_topics,
            name_keys: commits
                .iter()
                .flat_map(|touched| &touched.names)
                .map(|key| key.trim().to_owned())
                .collect(),
        }
    }

    pub fn concerns(&self, interest: &Interest) -> bool {
        let has_posted = |follows: &Arc<Follows>| match self.blogs.len() < follows.0.len() {
            true => self.blogs.iter().any(|account| follows.contains(*account)),
            false => follows.0.iter().any(|account| self.blogs.contains(account)),
        };
        interest.is_in_everything
            || (interest.is_in_replies && self.has_replies)
            || interest.until.is_some_and(|until| until < self.at)
            || interest.follower.is_some_and(|account| self.followers.contains(&account))
            || interest.notified.is_some_and(|account| self.notified.contains(&account))
            || interest.lists.iter().any(|list| self.lists.contains(list))
            || interest.new_topics.iter().any(|name| self.new_topics.contains(name))
            || interest.name_key.as_ref().is_some_and(|key| self.name_keys.contains(key.trim()))
            || interest.blogs.as_ref().is_some_and(has_posted)
    }
}
