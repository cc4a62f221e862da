//! Lists of accounts, read from the link tables' own indexes, newest first.

use std::sync::{Arc, LazyLock};

use feedloom_entity::renown;

use crate::event::LinkKind;
use crate::feeds::paging::cursor::ListIdentity;
use crate::feeds::paging::pager::List;
use crate::feeds::paging::scan::{Candidate, Position, Scan, Stretch, Window, scan};
use crate::feeds::{AccountRecord, Page, Paging, Result, View, VisiblePost};
use crate::rules::ranking;
use crate::rules::visibility::is_private;
use crate::store::tables;
use crate::time;

#[derive(Clone, Copy)]
pub enum AccountList<'a> {
    /// The accounts with a link of this kind to a post.
    ToPost(LinkKind, &'a VisiblePost),
    /// The accounts that have voted a post down.
    Against(&'a VisiblePost),
    /// The accounts with a link of this kind to an account.
    To(LinkKind, &'a AccountRecord),
    /// The accounts to which an account has a link of this kind.
    From(LinkKind, &'a AccountRecord),
    /// The accounts that own communities.
    Communities,
}

/// For each kind of link, the scans of a target's actors and of an actor's targets.
static LINK_SCANS: LazyLock<[[Scan; 2]; LinkKind::ALL.len()]> = LazyLock::new(|| {
    LinkKind::ALL.map(|kind| {
        [("target", "actor"), ("actor", "target")].map(|(owner, other)| {
            let table = tables::links(kind).name();
            let rows = format!(
                "SELECT CAST(0 AS BIGINT) AS rank, at, {other} AS serial, {other} FROM {table} WHERE {owner} = $1 \
                 AND (at, {other}) < ($4, $5) AND (at, {other}) > ($7, $8) AND listed AND strength > 0"
            );
            Scan::new(&rows, &["at", other])
        })
    })
});

struct Accounts {
    view: View,
    scan: &'static Scan,
    owner: i64,
    identity: Option<ListIdentity>,
    /// One's own blocks and mutes are listed, or they could not be undone.
    shows_blocked: bool,
}

impl View {
    pub async fn accounts(
        &self,
        list: AccountList<'_>,
        paging: &Paging,
    ) -> Result<Page<Arc<AccountRecord>>> {
        let links = |kind: LinkKind, end: usize| {
            (tables::links(kind).name(), end as i64, &LINK_SCANS[kind as usize][end])
        };
        let ((name, end, scan), owner, is_open) = match list {
            AccountList::ToPost(kind, post) => (links(kind, 0), post.record.outline.id, true),
            AccountList::Against(post) => {
                let scan = scan!(
                    "SELECT CAST(0 AS BIGINT) AS rank, at, actor AS serial, actor FROM vote WHERE target = $1 \
                     AND (at, actor) < ($4, $5) AND (at, actor) > ($7, $8) AND listed AND strength < 0" order by "at", "actor"
                );
                // The index has upvotes too, which a post with no downvotes need not be searched through.
                (("downvotes", 0, scan), post.record.outline.id, post.record.tally.downvotes > 0)
            }
            AccountList::To(kind, account) => {
                let is_public = is_public(kind, account);
                (links(kind, 0), account.row.id, is_public && self.can_see_acts_of(account))
            }
            AccountList::From(kind, account) => {
                (links(kind, 1), account.row.id, self.may_know(kind, account))
            }
            AccountList::Communities => {
                let scan = scan!(
                    "SELECT CAST(0 AS BIGINT) AS rank, CAST(0 AS BIGINT) AS at, account AS serial, account FROM community \
                     WHERE account < $5 AND account > $8" order by "account"
                );
                (("communities", 0, scan), 0, true)
            }
        };
        let identity = is_open.then(|| ListIdentity::of("accounts", name, 2 * owner + end));
        let shows_blocked = self.asker() == Some(owner)
            && matches!(list, AccountList::From(LinkKind::Block | LinkKind::Mute, _));
        self.page(&Accounts { view: self.nested(), scan, owner, identity, shows_blocked }, paging)
            .await
    }

    /// Whether `actor` has a link of this kind to `target`, if the asker may know.
    pub async fn has_link(
        &self,
        kind: LinkKind,
        actor: &AccountRecord,
        target: Option<i64>,
    ) -> Result<Option<bool>> {
        let Some(target) = target.filter(|_| self.may_know(kind, actor)) else {
            return Ok(self.may_know(kind, actor).then_some(false));
        };
        Ok(Some(self.link_strength(kind, actor.row.id, target).await?.is_some()))
    }

    /// The strength of the viewer's own link to a post. `None` with no viewer, and zero with no link.
    pub async fn viewer_link(&self, kind: LinkKind, post: &VisiblePost) -> Result<Option<i64>> {
        let Some(viewer) = self.asker() else { return Ok(None) };
        Ok(self.link_strength(kind, viewer, post.record.outline.id).await?.or(Some(0)))
    }

    pub(in crate::feeds) async fn link_strength(
        &self,
        kind: LinkKind,
        actor: i64,
        target: i64,
    ) -> Result<Option<i64>> {
        static LOOK_UPS: LazyLock<[Scan; LinkKind::ALL.len()]> = LazyLock::new(|| {
            LinkKind::ALL.map(|kind| {
                let table = tables::links(kind).name();
                Scan::new(&format!("SELECT strength, at, target AS serial, target FROM {table} WHERE actor = $1 AND target = $5 AND listed"), &["key"])
            })
        });
        let window = Window { upper: Position { serial: target, ..Position::MAX }, ..Window::ALL };
        let found = self
            .nested()
            .merged(&LOOK_UPS[kind as usize], &[actor], self.stretch(window, 1))
            .await?;
        Ok(found.first().map(|link| link.position.rank))
    }

    /// What the account's engagement would weigh now.
    pub async fn weight(&self, account: &AccountRecord) -> Result<i64> {
        let scan = scan!("SELECT esteem, COALESCE(active_since, $4), account AS serial, account FROM renown WHERE account = $1" order by "account");
        let found =
            self.nested().merged(scan, &[account.row.id], self.stretch(Window::ALL, 1)).await?;
        let renown = found.first().map(|it| renown::Model {
            account: it.id,
            esteem: it.position.rank,
            active_since: Some(it.position.at),
        });
        Ok(ranking::weight(&renown.unwrap_or_default(), time::now()))
    }

    /// The posts that an account likes, by when it liked them.
    pub(in crate::feeds) async fn liked(
        &self,
        account: i64,
        stretch: Stretch,
    ) -> Result<Vec<Candidate>> {
        self.merged(&LINK_SCANS[LinkKind::Vote as usize][1], &[account], stretch).await
    }

    fn may_know(&self, kind: LinkKind, actor: &AccountRecord) -> bool {
        self.can_see_acts_of(actor)
            && (is_public(kind, actor) || self.audience().viewer == Some(actor.row.id))
    }
}

fn is_public(kind: LinkKind, account: &AccountRecord) -> bool {
    kind.honours() || !is_private(account.row.network)
}

impl List for Accounts {
    type Item = Arc<AccountRecord>;

    fn identity(&self) -> Option<ListIdentity> {
        self.identity
    }

    async fn candidates(&self, stretch: Stretch) -> Result<Vec<Candidate>> {
        self.view.merged(self.scan, &[self.owner], stretch).await
    }

    async fn admit(&self, candidates: &[Candidate]) -> Result<Vec<Option<Self::Item>>> {
        let ids = Candidate::ids(candidates);
        if !self.shows_blocked {
            return self.view.visible_accounts(&ids).await;
        }
        let accounts = self.view.account_records(&ids).await?.into_iter();
        Ok(accounts.map(|account| Some(account).filter(|it| self.view.can_look_up(it))).collect())
    }
}
