use async_graphql::{Enum, SimpleObject};

use super::account::Account;
use super::label::Label;
use crate::feeds::{self, View};
use crate::rules::ranking;

/// The order of any feed.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "feeds::Sort")]
pub enum ExplainedSort {
    /// As `latest`, and any feed with one order.
    New,
    /// As `hot`, or the `HOT` sort.
    Hot,
    /// As `trending`, or the `TRENDING` sort.
    Trending,
    /// The `TOP` sort of a category, a tag or a community.
    Top,
    /// As `recommended` with no account.
    Recommended,
}

/// Why a post is in a feed or not.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "feeds::Finding")]
pub enum ExplanationReason {
    /// It is there.
    Listed,
    /// It has not arrived, or has been pruned.
    NotIndexed,
    /// Its author deleted it.
    Deleted,
    /// `label` removes it or its author.
    TakenDown,
    /// Its author is deactivated.
    AuthorInactive,
    /// A block stands between it and the viewer, or its author shows it only to those signed in.
    Blocked,
    /// The viewer mutes its author, or whoever reposted it.
    Muted,
    /// The filter hides `label`.
    HiddenLabel,
    /// It is not of the filter's network or language.
    Filtered,
    /// The chain has paid it out, which ends its ranking.
    PaidOut,
    /// It is not what this feed lists: a reply, say, or by someone who is not followed.
    NotInFeed,
}

/// A post's score in a ranked feed.
#[derive(SimpleObject)]
pub struct Score {
    /// `engagement` plus `time`, as rounded for ranking.
    total: f64,
    /// The logarithm of `weight`, with its sign.
    engagement: f64,
    /// What its date adds. Zero for `TOP`.
    time: f64,
    /// Its engagement in likes, or on Hive from rshares. For `TOP` and `RECOMMENDED`, weighted by renown.
    weight: f64,
}

/// Why a post is in a feed or not, for this asker.
#[derive(SimpleObject)]
pub struct Explanation {
    /// Whether the feed shows it.
    listed: bool,
    /// Why.
    reason: ExplanationReason,
    /// The label that removes or hides it.
    label: Option<Label>,
    /// Its score, if the feed is ranked and holds it.
    score: Option<Score>,
    /// The account whose repost puts it there.
    reposted_by: Option<Account>,
}

impl Explanation {
    pub fn new(view: &View, explanation: feeds::Explanation) -> Self {
        let feeds::Explanation { finding, label, score, reposted_by } = explanation;
        Self {
            listed: finding == feeds::Finding::Listed,
            reason: finding.into(),
            label: label.as_ref().map(Label::from),
            score: score.map(|ranking::Score { total, engagement, time, weight }| Score {
                total,
                engagement,
                time,
                weight,
            }),
            reposted_by: reposted_by.map(|account| Account::new(view, account)),
        }
    }
}
