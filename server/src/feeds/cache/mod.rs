//! Bounded caches of records. Each commit lists what it touched, so they are never stale.

pub mod kept;
mod later;
pub mod loaders;
pub mod newest;
pub mod records;

use std::sync::Arc;

use feedloom_entity::commit_log::Touched;
use parking_lot::RwLock;

use self::kept::{Bytes, Kept};
use self::newest::Newest;
use self::records::{AccountRecord, Blog, Follows, PostRecord, Reposters};
use super::lists::roles::Roles;
use crate::rules::visibility::Shunned;
use crate::store::{Result, Session, tables};

const CACHED_NAMES: usize = 100_000;

/// Something read by id and kept until a commit touches that id.
pub trait Record: Send + Sync + Sized + 'static {
    fn cache(caches: &Caches) -> &Cache<Self>;

    /// One record for each of `ids`, which are sorted and distinct.
    fn load(session: &Session, ids: &[i64]) -> impl Future<Output = Result<Vec<Self>>> + Send;

    fn heap_bytes(&self) -> usize;

    fn keep(record: &Arc<Self>) -> Kept<Self> {
        Kept::Whole(record.clone())
    }

    /// Called as it is cached, when no eviction can be under way.
    fn on_cached(&self, _id: i64, _: &Caches) {}
}

pub type Cache<T> = quick_cache::sync::Cache<i64, Kept<T>, Bytes>;

/// What a topic's name stood for.
#[derive(Clone, Copy)]
pub enum TopicId {
    Known(i64),
    /// There was no such topic when this was the last.
    AbsentAt(i64),
}

pub struct Caches {
    pub posts: Cache<PostRecord>,
    pub accounts: Cache<AccountRecord>,
    pub blogs: Cache<Blog>,
    pub newest: Newest,
    pub follows: Cache<Follows>,
    pub shuns: Cache<Shunned>,
    pub reposters: Cache<Reposters>,
    pub roles: Cache<Roles>,
    /// A name keeps its id for good, so these two are never evicted by a commit.
    pub topic_ids: quick_cache::sync::Cache<String, TopicId>,
    pub account_ids: quick_cache::sync::Cache<String, i64>,
    /// Nothing cached is older than this commit.
    commit: RwLock<i64>,
    catching_up: tokio::sync::Mutex<()>,
}

impl Caches {
    pub fn new(bytes: u64, commit: i64) -> Self {
        fn share<T: Record>(bytes: u64, percent: u64) -> Cache<T> {
            let bytes = bytes / 100 * percent;
            Cache::with_weighter((bytes / 512) as usize, bytes, Bytes)
        }
        Self {
            posts: share(bytes, 44),
            roles: share(bytes, 2),
            accounts: share(bytes, 30),
            blogs: share(bytes, 9),
            newest: Newest::new(bytes / 100 * 3),
            follows: share(bytes, 7),
            shuns: share(bytes, 2),
            reposters: share(bytes, 3),
            topic_ids: quick_cache::sync::Cache::new(CACHED_NAMES),
            account_ids: quick_cache::sync::Cache::new(CACHED_NAMES),
            commit: RwLock::new(commit),
            catching_up: tokio::sync::Mutex::default(),
        }
    }

    pub fn commit(&self) -> i64 {
        *self.commit.read()
    }

    /// Evicts what the commits up to `commit` touched.
    pub async fn catch_up(&self, session: &Session, commit: i64) -> Result<()> {
        if *self.commit.read() >= commit {
            return Ok(());
        }
        let _only_one = self.catching_up.lock().await;
        let reached = *self.commit.read();
        if reached >= commit {
            return Ok(());
        }
        let missed = tables::touched(session, reached, commit).await?;
        let mut reached = self.commit.write();
        match missed {
            Some(missed) => missed.iter().for_each(|touched| self.evict(Some(touched))),
            None => self.evict(None),
        }
        *reached = commit;
        Ok(())
    }

    /// Evicts what was touched, or everything if that is no longer known.
    fn evict(&self, touched: Option<&Touched>) {
        fn evict<T: Record>(cache: &Cache<T>, ids: Option<&Vec<i64>>) {
            match ids {
                Some(ids) => ids.iter().for_each(|id| drop(cache.remove(id))),
                None => cache.clear(),
            }
        }
        evict(&self.posts, touched.map(|it| &it.posts));
        evict(&self.accounts, touched.map(|it| &it.accounts));
        evict(&self.blogs, touched.map(|it| &it.blogs));
        self.newest.forget(touched.map(|it| &it.blogs));
        evict(&self.follows, touched.map(|it| &it.follows));
        evict(&self.shuns, touched.map(|it| &it.shuns));
        evict(&self.roles, touched.map(|it| &it.roles));
        evict(&self.reposters, touched.map(|it| &it.reposted));
    }

    /// Reads records from the database, and caches them.
    pub async fn fill<T: Record>(
        &self,
        session: &Session,
        ids: &[i64],
    ) -> Result<Vec<(i64, Arc<T>)>> {
        let mut ids = ids.to_vec();
        ids.sort_unstable();
        ids.dedup();
        let started_at = *self.commit.read();
        let records: Vec<_> = ids
            .iter()
            .copied()
            .zip(T::load(session, &ids).await?.into_iter().map(Arc::new))
            .collect();
        // An eviction that ran meanwhile may have been meant for these very rows.
        let commit = self.commit.read();
        if *commit == started_at {
            for (id, record) in &records {
                record.on_cached(*id, self);
                T::cache(self).insert(*id, T::keep(record));
            }
        }
        Ok(records)
    }
}
