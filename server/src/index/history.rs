//! How long past ranks and changes are kept, and pruning them afterwards.

use std::time::Duration;

use feedloom_entity::{era, head};

use super::batch::Batch;
use crate::sql;
use crate::store::{Result, tables};
use crate::time::{Micros, SECOND, micros};

/// History outlasts its promise by up to a sixth of the shorter span.
const ERAS_PER_SPAN: i64 = 6;

/// How long a server keeps the past.
#[derive(Clone, Copy, Debug)]
pub struct History {
    /// For later pages of a ranked list.
    pub walks: Duration,
    /// For resuming a subscription.
    pub live: Duration,
    /// For the posts of public networks. `None` keeps them for good.
    pub posts: Option<Duration>,
}

impl History {
    /// The time before which posts are pruned. It moves a second at a time, so that steps are not tiny.
    pub(super) fn horizon(&self, now: Micros) -> Option<Micros> {
        Some((now - now % SECOND).saturating_sub(micros(self.posts?)))
    }

    pub(super) fn is_era_over(&self, head: &head::Model, now: Micros) -> bool {
        now - head.era_started_at >= micros(self.walks.min(self.live)) / ERAS_PER_SPAN
    }
}

impl Batch<'_> {
    /// Starts an era if one is due, and prunes up to `limit` rows of each kind. Returns whether more remain.
    pub async fn keep_history(&mut self, history: &History, limit: i64) -> Result<bool> {
        self.head.served = true;
        if history.is_era_over(&self.head, self.now) {
            self.start_era(history).await?;
        }
        // One era of grace lets a page that has just passed its expiry check finish.
        const PAST: &str = "era < $1 ORDER BY era, list, rank, at, serial, until LIMIT $2";
        let past = tables::PAST_ENTRIES
            .find(self.session, PAST, vec![(self.head.oldest_era - 1).into(), limit.into()])
            .await?;
        tables::PAST_ENTRIES.delete(self.session, &past).await?;

        let first = self
            .session
            .integers::<1>(sql!("SELECT seq FROM change ORDER BY seq LIMIT 1"), Vec::new())
            .await?;
        let expired = first.first().map_or(0, |[first]| self.head.expired_change + 1 - first);
        if expired > 0 {
            let through = self.head.expired_change - (expired - limit).max(0);
            self.session
                .execute(sql!("DELETE FROM change WHERE seq <= $1"), vec![through.into()])
                .await?;
        }
        Ok(past.len() as i64 == limit || expired > limit)
    }

    async fn start_era(&mut self, history: &History) -> Result<()> {
        let head = &mut self.head;
        (head.era, head.era_started_at) = (head.era + 1, self.now);
        let started =
            era::Model { id: head.era, started_at: self.now, after_change: head.last_change };
        tables::ERAS.put(self.session, &[started]).await?;

        // An era that began before a span did makes everything before it older than the span.
        let eras = tables::ERAS.find(self.session, "TRUE ORDER BY id", Vec::new()).await?;
        let began_before =
            |span| eras.iter().rposition(|era| self.now - era.started_at > micros(span));
        let (walks, live) = (began_before(history.walks), began_before(history.live));
        if let Some(index) = walks {
            head.oldest_era = head.oldest_era.max(eras[index].id);
        }
        if let Some(index) = live {
            head.expired_change = head.expired_change.max(eras[index].after_change);
        }
        tables::ERAS.delete(self.session, &eras[..walks.min(live).unwrap_or(0)]).await
    }
}
