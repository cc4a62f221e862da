//! One reader of the change log, shared by all subscribers who are caught up.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use feedloom_entity::change;
use parking_lot::{Mutex, RwLock};
use tokio::sync::{oneshot, watch};

use super::interest::{Interest, News};
use crate::feeds::{AccountRecord, Feeds, Head, PostRecord, Result};
use crate::store::tables;

/// How soon a commit by another process is noticed.
const POLL: Duration = Duration::from_millis(25);
/// A subscriber further behind than this reads the database itself, and holds nobody up.
const RECENT_CHANGES: usize = 4096;
const CHANGES_PER_READ: usize = 256;

pub struct ChangeLog {
    /// Consecutive, and oldest first.
    recent: RwLock<VecDeque<Arc<change::Model>>>,
    waiting: Mutex<Waiting>,
    /// Each subscriber holds a clone. With none, the log is not read.
    pub watched: Arc<()>,
}

struct Waiting {
    /// The last that the sleepers were judged against.
    head: Head,
    sleepers: Vec<Sleeper>,
}

/// A subscriber who has had all that happened up to `commit`.
struct Sleeper {
    commit: i64,
    interest: Interest,
    alarm: oneshot::Sender<Wake>,
}

pub struct Wake {
    pub head: Head,
    /// No change up to this one concerns the subscriber, past those that it has had.
    pub quiet_through: i64,
}

impl ChangeLog {
    pub fn new(head: Head) -> Self {
        Self {
            recent: RwLock::default(),
            watched: Arc::default(),
            waiting: Mutex::new(Waiting { head, sleepers: Vec::new() }),
        }
    }

    /// Waits for a commit after `commit` that may be of `interest`.
    pub async fn wait(&self, commit: i64, interest: Interest) -> Wake {
        let (alarm, wake) = oneshot::channel();
        {
            let Waiting { head, sleepers } = &mut *self.waiting.lock();
            if head.commit > commit {
                return Wake { head: *head, quiet_through: 0 };
            }
            // In a quiet store nothing else would drop those who have left.
            if sleepers.len() == sleepers.capacity() {
                sleepers.retain(|sleeper| !sleeper.alarm.is_closed());
                sleepers.reserve(sleepers.len());
            }
            sleepers.push(Sleeper { commit, interest, alarm });
        }
        wake.await.expect("a sleeper is dropped only once it has left")
    }

    /// Without `news`, everyone is woken.
    fn announce(&self, head: Head, news: Option<News>) {
        let mut waiting = self.waiting.lock();
        let quiet_through = std::mem::replace(&mut waiting.head, head).last_change;
        let is_due = |sleeper: &mut Sleeper| {
            sleeper.commit < head.commit
                && news.as_ref().is_none_or(|news| news.concerns(&sleeper.interest))
        };
        let due: Vec<_> = waiting.sleepers.extract_if(.., is_due).collect();
        drop(waiting);
        due.into_iter().for_each(|sleeper| drop(sleeper.alarm.send(Wake { head, quiet_through })));
    }

    fn remember(&self, changes: Vec<Arc<change::Model>>) {
        let mut recent = self.recent.write();
        if recent.back().zip(changes.first()).is_some_and(|(last, first)| last.seq + 1 != first.seq)
        {
            recent.clear();
        }
        recent.extend(changes);
        let excess = recent.len().saturating_sub(RECENT_CHANGES);
        recent.drain(..excess);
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
        let (log, head) = (&self.change_log, self.head().await?);
        let (last, is_watched) = (log.waiting.lock().head, Arc::strong_count(&log.watched) > 1);
        if head.commit > last.commit {
            let news = if is_watched { self.read_news(last, head).await? } else { None };
            log.announce(head, news);
        }
        Ok(())
    }

    /// What happened between two heads, unless that is too much to go through.
    async fn read_news(&self, last: Head, head: Head) -> Result<Option<News>> {
        let (session, most) = (self.store.reader(), RECENT_CHANGES as i64);
        let changes = self
            .stored_changes(last.last_change.max(head.last_change - most), head.last_change)
            .await?;
        self.change_log.remember(changes.clone());
        if changes.len() as i64 != head.last_change - last.last_change
            || head.last_topic - last.last_topic > most
        {
            return Ok(None);
        }
        let topics = tables::TOPICS
            .get(session, &Vec::from_iter(last.last_topic + 1..=head.last_topic))
            .await?;
        let Some(commits) = self.caches.touched(last.commit, head.commit) else {
            return Ok(None);
        };
        let topics = topics.into_iter().map(|topic| topic.name).collect();
        self.preload(&changes).await?;
        Ok(Some(News::new(&changes, &commits, topics)))
    }

    /// Subscribers wake together, and would each miss the cache and read the same post.
    async fn preload(&self, changes: &[Arc<change::Model>]) -> Result<()> {
        let first = changes.iter().take(CHANGES_PER_READ);
        let posts: Vec<_> = first.map(|change| change.post).filter(|post| *post > 0).collect();
        let posts = self.records::<PostRecord>(&posts).await?;
        let authors: Vec<_> = posts.iter().filter_map(|post| post.outline.author).collect();
        self.records::<AccountRecord>(&authors).await.map(drop)
    }

    /// Some of the changes that follow `after`, up to `through`. `None` if the next one is gone.
    pub(in crate::feeds) async fn changes(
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
