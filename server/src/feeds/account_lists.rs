//! Lists of accounts, read from the link tables' own indexes, newest first.

use std::sync::Arc;

use super::cursor::{ListIdentity, Walk};
use super::pager::List;
use super::scan::{Candidate, Scan, Window, scan};
use super::{AccountRecord, Page, Paging, Result, View, VisiblePost};

#[derive(Clone, Copy)]
pub enum AccountList<'a> {
    LikedBy(&'a VisiblePost),
    RepostedBy(&'a VisiblePost),
    Followers(&'a AccountRecord),
    Following(&'a AccountRecord),
}

struct Accounts {
    view: View,
    scan: &'static Scan,
    owner: i64,
    identity: Option<ListIdentity>,
}

impl View {
    pub async fn accounts(
        &self,
        list: AccountList<'_>,
        paging: &Paging,
    ) -> Result<Page<Arc<AccountRecord>>> {
        let (name, scan) = match list {
            AccountList::LikedBy(_) => (
                "liked by",
                scan!(
                    "SELECT CAST(0 AS BIGINT) AS rank, at, actor AS serial, actor FROM vote WHERE target = $1 \
                     AND (at, actor) < ($4, $5) AND (at, actor) > ($7, $8) AND listed AND strength > 0"
                    order by "at", "actor"
                ),
            ),
            AccountList::RepostedBy(_) => (
                "reposted by",
                scan!(
                    "SELECT CAST(0 AS BIGINT) AS rank, at, actor AS serial, actor FROM repost WHERE target = $1 \
                     AND (at, actor) < ($4, $5) AND (at, actor) > ($7, $8) AND listed"
                    order by "at", "actor"
                ),
            ),
            AccountList::Followers(_) => (
                "followers",
                scan!(
                    "SELECT CAST(0 AS BIGINT) AS rank, at, actor AS serial, actor FROM follow WHERE target = $1 \
                     AND (at, actor) < ($4, $5) AND (at, actor) > ($7, $8) AND listed"
                    order by "at", "actor"
                ),
            ),
            AccountList::Following(_) => (
                "followed",
                scan!(
                    "SELECT CAST(0 AS BIGINT) AS rank, at, target AS serial, target FROM follow WHERE actor = $1 \
                     AND (at, target) < ($4, $5) AND (at, target) > ($7, $8) AND listed"
                    order by "at", "target"
                ),
            ),
        };
        let (owner, is_visible) = match list {
            AccountList::LikedBy(post) | AccountList::RepostedBy(post) => {
                (post.record.row.id, true)
            }
            AccountList::Followers(account) | AccountList::Following(account) => {
                (account.row.id, self.can_see_acts_of(account))
            }
        };
        let identity = is_visible.then(|| ListIdentity::of(name, "", owner));
        self.page(&Accounts { view: self.nested(), scan, owner, identity }, paging).await
    }
}

impl List for Accounts {
    type Item = Arc<AccountRecord>;

    fn identity(&self) -> Option<ListIdentity> {
        self.identity
    }

    async fn candidates(
        &self,
        window: Window,
        limit: usize,
        as_of: Walk,
    ) -> Result<Vec<Candidate>> {
        self.view.merged(self.scan, &[self.owner], window, limit, as_of).await
    }

    async fn admit(&self, candidates: &[Candidate]) -> Result<Vec<Option<Self::Item>>> {
        let accounts = self.view.account_records(&Candidate::ids(candidates)).await?;
        Ok(accounts
            .into_iter()
            .map(|account| Some(account).filter(|it| self.view.can_see_acts_of(it)))
            .collect())
    }
}
