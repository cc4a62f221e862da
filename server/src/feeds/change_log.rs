//! One reader of the change log, shared by all subscribers who are caught up.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use feedloom_entity::change;
use parking_lot::RwLock;
use tokio::sync::watch;

use super::{Feeds, Head};
use crate::store::{Result, tables};

/// How soon a commit by another process is noticed.
const POLL: Duration = Duration::from_millis(25);
/// A subscriber further behind than this reads the database itself, and holds nobody up.
const RECENT_CHANGES: usize = 4096;
const CHANGES_PER_READ: usize = 256;

pub struct ChangeLog {
    pub head: watch::Sender<Head>,
    /// Consecutive, and oldest first.
    recent: RwLock<VecDeque<Arc<change::Model>>>,
}

impl ChangeLog {
    pub fn new(head: Head) -> Self {
        Self { head: watch::Sender::new(head), recent: RwLock::default() }
    }
}

impl Feeds {
    /// Follows the store for as long as it is polled. `commits` only says when to look sooner.
    pub async fn follow_changes(&self, mut commits: watch::Receiver<()>) {
        let mut is_failing = false;
        while !matches!(tokio::time::timeout(POLL, commits.changed()).await, Ok(Err(_))) {
            let result = self.read_new_changes().await;
            if let (Err(error), false) = (&result, is_failing) {
                tracing::warn!(%error, "cannot read the change log; subscribers wait");
            }
            is_failing = result.is_err();
        }
    }

    async fn read_new_changes(&self) -> Result<()> {
        let log = &self.change_log;
        let (head, announced) = (self.head().await?, log.head.borrow().last_change);
        if head.last_change > announced && log.head.receiver_count() > 0 {
            let after = announced.max(head.last_change - RECENT_CHANGES as i64);
            let changes = self.stored_changes(after, head.last_change).await?;
            let mut recent = log.recent.write();
            if recent.back().map(|last| last.seq + 1) != changes.first().map(|first| first.seq) {
                recent.clear();
            }
            recent.extend(changes);
            let excess = recent.len().saturating_sub(RECENT_CHANGES);
            recent.drain(..excess);
        }
        log.head
            .send_if_modified(|last| std::mem::replace(last, head).last_change != head.last_change);
        Ok(())
    }

    /// Some of the changes that follow `after`, up to `through`. `None` if the next one is gone.
    pub(super) async fn changes(
        &self,
        after: i64,
        through: i64,
    ) -> Result<Option<Vec<Arc<change::Model>>>> {
        let through = through.min(after + CHANGES_PER_READ as i64);
        let mut changes: Vec<_> = {
            let recent = self.change_log.recent.read();
            let skip = recent.front().and_then(|first| usize::try_from(after + 1 - first.seq).ok());
            recent
                .iter()
                .skip(skip.unwrap_or(usize::MAX))
                .take_while(|change| change.seq <= through)
                .cloned()
                .collect()
        };
        if changes.is_empty() {
            changes = self.stored_changes(after, through).await?;
        }
        Ok(Some(changes)
            .filter(|changes| changes.first().is_some_and(|first| first.seq == after + 1)))
    }

    async fn stored_changes(&self, after: i64, through: i64) -> Result<Vec<Arc<change::Model>>> {
        let range = vec![after.into(), through.into()];
        let rows = tables::CHANGES
            .find(self.store.reader(), "seq > $1 AND seq <= $2 ORDER BY seq", range)
            .await?;
        Ok(rows.into_iter().map(Arc::new).collect())
    }
}
