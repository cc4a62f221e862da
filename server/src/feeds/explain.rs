//! Why a post is in a feed, or why not. It asks the questions that a page does, as the same asker.

use std::sync::Arc;

use feedloom_entity::label::Verdict;
use feedloom_entity::post;
use foldhash::HashMap;

use super::lists::posts::Origin;
use crate::event::LinkKind;
use crate::feeds::{AccountRecord, Feed, Result, VisiblePost};
use crate::rules::lists::{ListKind, ranked_entries, timed_entries};
use crate::rules::ranking::{self, Score};
use crate::rules::visibility::{self, Absence};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    Listed,
    NotIndexed,
    Deleted,
    TakenDown,
    AuthorInactive,
    Blocked,
    Muted,
    HiddenLabel,
    Filtered,
    PaidOut,
    NotInFeed,
}

pub struct Explanation {
    pub finding: Finding,
    /// The one that removes or hides it.
    pub label: Option<Verdict>,
    /// In a ranked feed that holds it.
    pub score: Option<Score>,
    pub reposted_by: Option<Arc<AccountRecord>>,
}

impl From<Finding> for Explanation {
    fn from(finding: Finding) -> Self {
        Self { finding, label: None, score: None, reposted_by: None }
    }
}

impl Feed {
    pub async fn explain(&self, typed: &str) -> Result<Explanation> {
        let Some(id) = self.view.find_any_post(typed).await? else {
            return Ok(Finding::NotIndexed.into());
        };
        let hidden = match self.view.post(id).await? {
            Ok(post) => return self.explain_visible(post).await,
            Err(hidden) => hidden,
        };
        let row = &hidden.record.row;
        let author = self.view.account_records(row.author.as_slice()).await?;
        let labels = row.labels.iter().chain(author.iter().flat_map(|author| &*author.row.labels));
        let label = labels
            .filter(|_| hidden.reason == Absence::TakenDown)
            .find(|it| visibility::removes(it));
        let finding = match hidden.reason {
            Absence::Deleted => Finding::Deleted,
            Absence::TakenDown => Finding::TakenDown,
            Absence::Blocked => Finding::Blocked,
            Absence::AuthorInactive => Finding::AuthorInactive,
            Absence::NotIndexed => Finding::NotIndexed,
            Absence::Filtered => Finding::Filtered,
        };
        Ok(Explanation { label: label.cloned(), ..finding.into() })
    }

    async fn explain_visible(&self, post: VisiblePost) -> Result<Explanation> {
        let (row, tally) = (&post.record.row, &post.record.tally);
        if !self.filter.passes(row.network, &row.languages, [].into_iter()) {
            return Ok(Finding::Filtered.into());
        }
        let ranking = if let Origin::Lists(kind, _) = self.origin { kind.ranking() } else { None };
        if !self.is_open() || row.is_ad || !self.holds(&post).await? {
            return Ok(Finding::NotInFeed.into());
        }
        if row.paid_out && ranking.is_some_and(|ranking| ranking.decays()) {
            return Ok(Finding::PaidOut.into());
        }
        let score = ranking.map(|ranking| ranking::score(ranking, row, tally));
        if let Some(label) = post.labels().find(|label| self.filter.hides(&label.value)) {
            return Ok(Explanation {
                label: Some(label.clone()),
                score,
                ..Finding::HiddenLabel.into()
            });
        }
        Ok(match self.items(&[row.id]).await?.pop().flatten() {
            Some((item, _)) => {
                Explanation { score, reposted_by: item.reposted_by, ..Finding::Listed.into() }
            }
            // All that is left is a mute, of its author or of every followed account that reposted it.
            None => Explanation { score, ..Finding::Muted.into() },
        })
    }

    /// Whether a list that the feed reads holds the post, or did until its payout.
    async fn holds(&self, post: &VisiblePost) -> Result<bool> {
        let (view, row) = (&self.view, &post.record.row);
        let mut own: Vec<_> = timed_entries(row).map(|entry| entry.list).collect();
        let unpaid = post::Model { paid_out: false, ..row.clone() };
        own.extend(ranked_entries(&unpaid, &post.record.tally).map(|entry| entry.list));
        Ok(match &self.origin {
            Origin::Lists(_, lists) => lists.iter().any(|list| own.contains(list)),
            Origin::Author(kind, owner) if own.contains(&kind.of(owner.row.id)) => true,
            Origin::Author(_, owner) => {
                view.has_link(LinkKind::Repost, owner, Some(row.id)).await? == Some(true)
            }
            Origin::Following(follows)
                if own
                    .iter()
                    .filter_map(|it| ListKind::Blog.owner(*it))
                    .any(|it| follows.contains(it)) =>
            {
                true
            }
            Origin::Following(follows) => {
                let reposts = view.followed_reposts(follows, vec![post]).await?.concat();
                let reposters: Vec<_> = reposts.into_iter().map(|(_, account)| account).collect();
                view.visible_accounts(&reposters).await?.iter().any(Option::is_some)
            }
            Origin::Thread(root) => {
                view.is_below(&post.record, *root, &mut HashMap::default()).await?
            }
            // No selector names these.
            Origin::Likes(_) | Origin::Search(_) => false,
        })
    }
}
