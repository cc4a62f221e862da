//! Catching up with a change to a whole account, a bounded number of rows per batch.
//!
//! Readers hide the account at once, by the visibility rule. This brings its rows under review, so
//! that counts follow and subscribers hear.

use feedloom_entity::post::State;
use feedloom_entity::{account, settlement};

use crate::event::LinkKind;
use crate::index::batch::{Batch, PairKey};
use crate::store::{Result, Sql, tables};
use crate::visibility::{Audience, active_labels};

const ROWS_PER_BATCH: i64 = 20_000;

#[derive(Clone, Copy)]
enum Stage {
    Posts,
    LinksFrom(LinkKind),
    LinksTo(LinkKind),
}

/// A settlement stores its index here, so new stages go at the end.
const STAGES: [Stage; 9] = [
    Stage::Posts,
    Stage::LinksFrom(LinkKind::Vote),
    Stage::LinksFrom(LinkKind::Stake),
    Stage::LinksFrom(LinkKind::Repost),
    Stage::LinksFrom(LinkKind::Follow),
    Stage::LinksTo(LinkKind::Follow),
    Stage::LinksFrom(LinkKind::Subscription),
    Stage::LinksTo(LinkKind::Subscription),
    Stage::LinksFrom(LinkKind::Block),
];

impl Stage {
    /// Takes the account, a limit, and the id and time to continue after. Gives ids and times.
    fn sql(self) -> &'static Sql {
        match self {
            Self::Posts => tables::POSTS
                .sql("SELECT id, CAST($4 AS BIGINT) FROM {table} WHERE author = $1 AND id > $3 ORDER BY id LIMIT $2"),
            Self::LinksFrom(kind) => tables::links(kind).sql(
                "SELECT target, CAST($4 AS BIGINT) FROM {table} WHERE actor = $1 AND target > $3 ORDER BY target LIMIT $2",
            ),
            Self::LinksTo(kind) => tables::links(kind).sql(
                "SELECT actor, at FROM {table} WHERE target = $1 AND (at, actor) > ($4, $3) ORDER BY at, actor LIMIT $2",
            ),
        }
    }
}

fn at_start_of(stage: i64, account: i64) -> settlement::Model {
    settlement::Model { account, stage, after_at: i64::MIN, after_id: 0 }
}

/// What an account's rows depend on.
fn standing(account: &account::Model) -> impl PartialEq {
    let labels: Vec<_> = active_labels(&account.labels)
        .map(|label| (label.value.as_str(), label.community))
        .collect();
    (Audience::default().actor_absence(account).is_none(), labels, account.void_before)
}

impl Batch<'_> {
    /// Returns whether there is more to do.
    pub(super) async fn settle_accounts(&mut self) -> Result<bool> {
        let changed = self.accounts.changed().into_iter().filter(|account| {
            !self.accounts.is_new(account.id)
                && standing(account) != standing(self.accounts.before(account.id))
        });
        // Fresh changes go first, so that a small account never waits behind a large one.
        let mut queue: Vec<_> = changed.map(|account| at_start_of(0, account.id)).collect();
        let fresh = queue.len();
        for stored in tables::SETTLEMENTS
            .find(self.session, "TRUE ORDER BY account LIMIT 1000", Vec::new())
            .await?
        {
            if queue[..fresh]
                .binary_search_by_key(&stored.account, |settlement| settlement.account)
                .is_err()
            {
                queue.push(stored);
            }
        }

        let mut budget = ROWS_PER_BATCH;
        let (mut posts, mut pairs) = (Vec::new(), Vec::new());
        for settlement in &mut queue {
            while let Some(stage) = STAGES.get(settlement.stage as usize).filter(|_| budget > 0) {
                let account = settlement.account;
                let parameters =
                    [account, budget, settlement.after_id, settlement.after_at].map(Into::into);
                let rows = self.session.integers::<2>(stage.sql(), parameters.into()).await?;
                for &[id, at] in &rows {
                    (settlement.after_id, settlement.after_at) = (id, at);
                    match *stage {
                        Stage::Posts => posts.push(id),
                        Stage::LinksFrom(kind) => {
                            pairs.push(PairKey { kind, actor: account, target: id })
                        }
                        Stage::LinksTo(kind) => {
                            pairs.push(PairKey { kind, actor: id, target: account })
                        }
                    }
                }
                budget -= rows.len() as i64;
                if budget > 0 {
                    *settlement = at_start_of(settlement.stage + 1, account);
                }
            }
        }
        self.posts.load(self.session, posts.iter().copied()).await?;
        posts.into_iter().for_each(|post| self.mark_for_review(post));
        self.load_pairs(pairs).await?;

        let (finished, pending): (Vec<_>, Vec<_>) =
            queue.into_iter().partition(|it| it.stage as usize == STAGES.len());
        tables::SETTLEMENTS.delete(self.session, &finished).await?;
        tables::SETTLEMENTS.put(self.session, &pending).await?;
        Ok(!pending.is_empty() || finished.len() >= 1000)
    }

    /// Erases the posts under review that their authors' repositories no longer hold.
    pub(super) async fn withdraw_void_posts(&mut self) -> Result<()> {
        let authored = self.review.keys().filter_map(|id| Some((*id, self.posts[*id].author?)));
        let authored: Vec<_> = authored.collect();
        self.accounts.load(self.session, authored.iter().map(|(_, author)| *author)).await?;
        for (id, author) in authored {
            let post = &self.posts[id];
            if post.is_live() && post.version < self.accounts[author].void_before {
                self.empty_post(id, State::Deleted);
            }
        }
        Ok(())
    }
}
