//! Which lists exist, and which of them hold a post.

use feedloom_entity::link::Link;
use feedloom_entity::{Network, feed_entry, post, post_tally};

use super::outline::Outline;
use super::ranking::Ranking;
use super::visibility::{COMMUNITY_PINNED, has_label};
use crate::reference;
use crate::text::{fold, primary_language};

/// Each is four entries, and a vote can move three of them. A Hive post has room for ten thousand.
pub const MAX_LISTED_TAGS: usize = 64;

/// A list is one of these, of an owner: a topic, an account or a post.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ListKind {
    TopicNew = 0,
    TopicHot = 1,
    TopicTrending = 2,
    TopicTop = 3,
    /// An account's top-level posts and reposts.
    Blog = 4,
    /// An account's top-level posts.
    Posts = 5,
    /// An account's replies.
    Replies = 6,
    /// The replies to an account's posts.
    RepliesReceived = 7,
    /// The direct replies to a post.
    Children = 8,
    /// A community's pinned posts.
    Pinned = 9,
    TopicRecommended = 10,
    /// The direct replies to a post, by their `TOP` scores.
    ChildrenTop = 11,
    /// The posts that quote a post.
    Quotes = 12,
    /// The posts that quote an account's.
    QuotesReceived = 13,
    /// An account's posts and replies that have images or videos.
    Media = 14,
    /// One list of accounts: see [`account_names`](crate::rules::account_names).
    AccountNames = 15,
}

impl ListKind {
    const BITS: u32 = 5;

    /// The id of `owner`'s list of this kind.
    pub fn of(self, owner: i64) -> i64 {
        owner << Self::BITS | self as i64
    }

    /// The owner of `list`, if the list is of this kind.
    pub fn owner(self, list: i64) -> Option<i64> {
        Some(list >> Self::BITS).filter(|owner| self.of(*owner) == list)
    }

    /// `None` for a list that is ordered by time.
    pub fn ranking(self) -> Option<Ranking> {
        match self {
            Self::TopicHot => Some(Ranking::Hot),
            Self::TopicTrending => Some(Ranking::Trending),
            Self::TopicTop | Self::ChildrenTop => Some(Ranking::Top),
            Self::TopicRecommended => Some(Ranking::Recommended),
            _ => None,
        }
    }
}

/// An owner of lists that is known by name.
///
/// There is no topic for everything: global feeds merge the networks' lists, which saves each post
/// a set of entries.
#[derive(Clone, Copy, Debug)]
pub enum Topic<'a> {
    Network(Network),
    Language(Network, &'a str),
    Category(&'a str),
    Tag(&'a str),
    /// By its account's id.
    Community(i64),
    /// Of an account, by reference. The list fills whether or not the account has arrived.
    Mention(&'a str),
}

impl Topic<'_> {
    pub fn name(self) -> String {
        match self {
            Self::Network(network) => format!("network:{}", network.name()),
            Self::Language(network, tag) => {
                format!("language:{}:{}", network.name(), primary_language(tag))
            }
            Self::Category(name) => format!("category:{}", fold(name)),
            Self::Community(account) => format!("community:{account}"),
            Self::Tag(name) => format!("tag:{}", fold(name)),
            Self::Mention(account) => match reference::split(account) {
                Some((Network::App, name)) => format!("mention:app:{}", reference::name_key(name)),
                _ => format!("mention:{account}"),
            },
        }
    }
}

/// The time-ordered lists that `post` belongs to in its own right, whether or not it is visible.
pub fn timed_lists(post: &post::Model) -> Vec<i64> {
    let Some(author) = post.author.filter(|_| post.is_listable()) else {
        return Vec::new();
    };
    let topics = post.topics.global.iter().chain(&post.topics.named).chain(&post.topics.timed);
    let mut lists: Vec<_> = topics.map(|topic| ListKind::TopicNew.of(*topic)).collect();
    if post.parent.is_none() {
        lists.extend([ListKind::Blog.of(author), ListKind::Posts.of(author)]);
    } else {
        lists.push(ListKind::Replies.of(author));
        lists.extend(post.parent_author.map(|account| ListKind::RepliesReceived.of(account)));
        lists.extend(post.hangs_under().map(|parent| ListKind::Children.of(parent)));
    }
    lists.extend(post.has_media.then(|| ListKind::Media.of(author)));
    lists.extend(post.quoted.map(|quoted| ListKind::Quotes.of(quoted)));
    lists.extend(post.quoted_author.map(|account| ListKind::QuotesReceived.of(account)));
    let pinned_in = post.community.filter(|_| has_label(&post.labels, COMMUNITY_PINNED));
    lists.extend(pinned_in.map(|community| ListKind::Pinned.of(community)));
    lists
}

pub fn timed_entries(post: &post::Model) -> impl Iterator<Item = feed_entry::Model> {
    post.is_in_lists()
        .then(|| timed_lists(post))
        .into_iter()
        .flatten()
        .map(|list| entry(post, list, 0, 0))
}

pub fn ranked_entries(
    post: &post::Model,
    tally: &post_tally::Model,
) -> impl Iterator<Item = feed_entry::Model> {
    use ListKind::{ChildrenTop, TopicHot, TopicRecommended, TopicTop, TopicTrending};
    let global = post
        .topics
        .global
        .iter()
        .flat_map(|it| [(TopicHot, *it), (TopicTrending, *it), (TopicRecommended, *it)]);
    let named = post
        .topics
        .named
        .iter()
        .flat_map(|it| [(TopicHot, *it), (TopicTrending, *it), (TopicTop, *it)]);
    let under_parent = post.hangs_under().map(|parent| (ChildrenTop, parent));
    global.chain(named).chain(under_parent).filter_map(|(kind, owner)| {
        let ranking =
            kind.ranking().filter(|it| post.is_in_lists() && !(post.paid_out && it.decays()))?;
        let (rank, since) = ranking.recorded(tally);
        Some(entry(post, kind.of(owner), rank, since))
    })
}

/// The entry that a listed repost puts in the reposter's blog, unless the post is there already.
/// It stays while the post is withheld, as a post's reposts can be too many to visit.
pub fn repost_entry(post: &post::Model, repost: &Link) -> Option<feed_entry::Model> {
    (!post.is_ad && !is_own_blog_post(&post.into(), repost.actor)).then(|| feed_entry::Model {
        at: repost_time(post, repost.at),
        ..entry(post, ListKind::Blog.of(repost.actor), 0, 0)
    })
}

/// Whether `post` is in `account`'s blog because they wrote it.
pub fn is_own_blog_post(post: &Outline, account: i64) -> bool {
    post.author == Some(account) && post.parent.is_none()
}

/// A repost cannot come before its post, whatever its clock said.
pub fn repost_time(post: &post::Model, claimed: i64) -> i64 {
    claimed.max(post.created_at)
}

fn entry(post: &post::Model, list: i64, rank: i64, since: i64) -> feed_entry::Model {
    feed_entry::Model { list, rank, at: post.created_at, serial: post.serial, post: post.id, since }
}
