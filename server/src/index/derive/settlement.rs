//! Catching up with a change to a whole account or to a much-liked post, a bounded number of rows per batch.
//!
//! Readers hide it at once, by the visibility rule. This brings its rows under review, so
//! that counts and lists follow, and subscribers hear.

use feedloom_entity::label::SubjectKind;
use feedloom_entity::post::State;
use feedloom_entity::{account, settlement};

use crate::event::LinkKind;
use crate::index::batch::{Batch, PairKey};
use crate::rules::visibility::{Audience, active_labels};
use crate::store::{Result, Sql, tables};

/// A batch of this many holds other writers up for about a tenth of a second.
const ROWS_PER_BATCH: i64 = 5000;
/// A post counts as this many, as its entries and its words may go or return with it.
const ROWS_PER_POST: i64 = 5;
/// Taking this many links away at once costs no more than leaving them for later.
const FEW_LINKS: i64 = 20;

#[derive(Clone, Copy)]
enum Stage {
    Posts,
    LinksFrom(LinkKind),
    LinksTo(LinkKind),
}

/// A settlement stores its index here, so new stages go at the end.
const ACCOUNT_STAGES: [Stage; 9] = [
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

const POST_STAGES: [Stage; 3] = [
    Stage::LinksTo(LinkKind::Repost),
    Stage::LinksTo(LinkKind::Vote),
    Stage::LinksTo(LinkKind::Stake),
];

fn next_stage(settlement: &settlement::Model) -> Option<Stage> {
    let stages: &[_] = match settlement.subject_kind {
        SubjectKind::Account => &ACCOUNT_STAGES,
        SubjectKind::Post => &POST_STAGES,
    };
    stages.get(settlement.stage as usize).copied()
}

impl Stage {
    /// Takes the subject, a limit, and the id and time to continue after. Gives ids and times.
    fn sql(self) -> &'static Sql {
        match self {
            // The last first, as first pages show those.
            Self::Posts => tables::POSTS.sql(
                "SELECT id, CAST($4 AS BIGINT) FROM {table} WHERE author = $1 \
                 AND id < COALESCE(NULLIF($3, 0), 9223372036854775807) ORDER BY id DESC LIMIT $2",
            ),
            Self::LinksFrom(kind) => tables::links(kind).sql(
                "SELECT target, CAST($4 AS BIGINT) FROM {table} WHERE actor = $1 AND target > $3 ORDER BY target LIMIT $2",
            ),
            Self::LinksTo(kind) => tables::links(kind).sql(
                "SELECT actor, at FROM {table} WHERE target = $1 AND (at, actor) > ($4, $3) ORDER BY at, actor LIMIT $2",
            ),
        }
    }
}

fn at_start_of(stage: i64, subject_kind: SubjectKind, subject: i64) -> settlement::Model {
    settlement::Model { subject_kind, subject, stage, after_at: i64::MIN, after_id: 0 }
}

/// What an account's rows depend on.
fn standing(account: &account::Model) -> impl PartialEq {
    let labels: Vec<_> = active_labels(&account.labels)
        .map(|label| (label.value.as_str(), label.community))
        .collect();
    let is_seen =
        [Audience::default(), Audience::WIDEST].map(|it| it.actor_absence(account).is_none());
    (is_seen, labels, account.void_before)
}

impl Batch<'_> {
    /// Returns whether there is more to do.
    pub(super) async fn settle(&mut self) -> Result<bool> {
        let changed = self.accounts.changed().into_iter().filter(|account| {
            !self.accounts.is_new(account.id)
                && standing(account) != standing(self.accounts.before(account.id))
        });
        // Fresh changes go first, so that a small account never waits behind a large one.
        let mut queue: Vec<_> =
            changed.map(|account| at_start_of(0, SubjectKind::Account, account.id)).collect();
        let fresh = queue.len();
        for stored in tables::SETTLEMENTS
            .find(self.session, "TRUE ORDER BY subject_kind, subject LIMIT 1000", Vec::new())
            .await?
        {
            if stored.subject_kind == SubjectKind::Post
                || queue[..fresh].binary_search_by_key(&stored.subject, |it| it.subject).is_err()
            {
                queue.push(stored);
            }
        }

        let mut budget = ROWS_PER_BATCH;
        let (mut posts, mut pairs) = (Vec::new(), Vec::new());
        for settlement in &mut queue {
            while let Some(stage) = next_stage(settlement).filter(|_| budget > 0) {
                let subject = settlement.subject;
                let weight = if let Stage::Posts = stage { ROWS_PER_POST } else { 1 };
                let limit = (budget + weight - 1) / weight;
                let parameters =
                    [subject, limit, settlement.after_id, settlement.after_at].map(Into::into);
                let rows = self.session.integers::<2>(stage.sql(), parameters.into()).await?;
                for &[id, at] in &rows {
                    (settlement.after_id, settlement.after_at) = (id, at);
                    match stage {
                        Stage::Posts => posts.push(id),
                        Stage::LinksFrom(kind) => {
                            pairs.push(PairKey { kind, actor: subject, target: id })
                        }
                        Stage::LinksTo(kind) => {
                            pairs.push(PairKey { kind, actor: id, target: subject })
                        }
                    }
                }
                budget -= weight * rows.len() as i64;
                if budget > 0 {
                    *settlement =
                        at_start_of(settlement.stage + 1, settlement.subject_kind, subject);
                }
            }
        }
        self.posts.load(self.session, posts.iter().copied()).await?;
        posts.into_iter().for_each(|post| self.mark_for_review(post));
        self.load_pairs(pairs).await?;

        let (finished, pending): (Vec<_>, Vec<_>) =
            queue.into_iter().partition(|it| next_stage(it).is_none());
        tables::SETTLEMENTS.delete(self.session, &finished).await?;
        tables::SETTLEMENTS.put(self.session, &pending).await?;
        Ok(!pending.is_empty() || finished.len() >= 1000)
    }

    /// Takes out of `posts` those that have gone with more links than the batch has room for, and
    /// leaves their links to later batches. Returns whether there were any.
    pub(super) async fn settle_links_later(&mut self, posts: &mut Vec<i64>) -> Result<bool> {
        self.tallies.load(self.session, posts.iter().copied()).await?;
        // More for each event, so that a large batch's ordinary share of deletions fits.
        let mut room = ROWS_PER_BATCH + self.turn as i64;
        let can_wait = |id: &mut i64| {
            let (before, now, tally) =
                (self.posts.before(*id), &self.posts[*id], &self.tallies[*id]);
            let links = tally.likes + tally.downvotes + tally.stakes + tally.reposts;
            // Later batches know the reposts' entries only by what the tombstone says.
            let can_wait = now.state == State::Deleted
                && (before.serial, before.is_ad) == (now.serial, now.is_ad)
                && links > room.max(FEW_LINKS);
            room -= if can_wait { 0 } else { links };
            can_wait
        };
        let later: Vec<_> = posts
            .extract_if(.., can_wait)
            .map(|id| at_start_of(0, SubjectKind::Post, id))
            .collect();
        tables::SETTLEMENTS.put(self.session, &later).await?;
        Ok(!later.is_empty())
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
