//! Bounded caches of records. Each commit lists what it touched, so they are never stale.

mod evictions;
pub mod kept;
pub mod loaders;
pub mod newest;
pub mod post;
pub mod records;

use std::sync::Arc;

use feedloom_entity::commit_log::Touched;
use parking_lot::RwLock;

use self::evictions::Evictions;
use self::kept::{BySize, Kept};
use self::newest::Newest;
use self::post::PostRecord;
use self::records::{AccountRecord, Blog, Follows, Reposters};
use super::lists::roles::Roles;
use crate::rules::visibility::Shunned;
use crate::store::{Result, Session, accounts, tables};

const CACHED_NAMES: usize = 100_000;

/// Something read by id and kept until a commit touches that id.
pub trait Record: Send + Sync + Sized + 'static {
    fn cache(caches: &Caches) -> &Cache<Self>;

    /// The ids whose records a commit changed, in order.
    fn touched(by: &Touched) -> &[i64];

    /// One record for each of `ids`, which are sorted and distinct.
    fn load(session: &Session, ids: &[i64]) -> impl Future<Output = Result<Vec<Self>>> + Send;

    fn heap_bytes(&self) -> usize;

    fn keep(record: &Arc<Self>) -> Kept<Self> {
        Kept::Whole(record.clone())
    }

    /// Called as it is cached, when no eviction can be under way.
    fn on_cached(&self, _id: i64, _: &Caches) {}
}

pub type Cache<T> = quick_cache::sync::Cache<i64, Kept<T>, BySize>;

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
    /// The accounts that have each name key, for those that any has.
    namesakes: quick_cache::sync::Cache<String, Vec<i64>>,
    /// A name keeps its id for good, so these two are never evicted by a commit.
    pub topic_ids: quick_cache::sync::Cache<String, TopicId>,
    pub account_ids: quick_cache::sync::Cache<String, i64>,
    evictions: RwLock<Evictions>,
    catching_up: tokio::sync::Mutex<()>,
}

impl Caches {
    pub fn new(bytes: u64, commit: i64) -> Self {
        fn share<T: Record>(bytes: u64, percent: u64) -> Cache<T> {
            let bytes = bytes / 100 * percent;
            Cache::with_weighter((bytes / 512) as usize, bytes, BySize)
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
            namesakes: quick_cache::sync::Cache::new(CACHED_NAMES),
            topic_ids: quick_cache::sync::Cache::new(CACHED_NAMES),
            account_ids: quick_cache::sync::Cache::new(CACHED_NAMES),
            evictions: RwLock::new(Evictions::starting_at(commit)),
            catching_up: tokio::sync::Mutex::default(),
        }
    }

    /// Nothing cached is older than this.
    pub fn commit(&self) -> i64 {
        self.evictions.read().commit
    }

    /// What each commit after `after` touched, up to `through`, if they are all recent.
    pub fn touched(&self, after: i64, through: i64) -> Option<Vec<Arc<Touched>>> {
        Some(
            self.evictions.read().since(after)?.take((through - after) as usize).cloned().collect(),
        )
    }

    /// Evicts what the commits up to `commit` touched.
    pub async fn catch_up(&self, session: &Session, commit: i64) -> Result<()> {
        if self.commit() >= commit {
            return Ok(());
        }
        let _only_one = self.catching_up.lock().await;
        let reached = self.commit();
        if reached >= commit {
            return Ok(());
        }
        let missed = tables::touched(session, reached, commit).await?;
        let mut evictions = self.evictions.write();
        let Some(missed) = missed else {
            self.evict(None);
            *evictions = Evictions::starting_at(commit);
            return Ok(());
        };
        for touched in missed {
            self.evict(Some(&touched));
            evictions.add_next(touched);
        }
        Ok(())
    }

    /// Evicts what was touched, or everything if that is no longer known.
    fn evict(&self, touched: Option<&Touched>) {
        fn evict<T: Record>(cache: &Cache<T>, touched: Option<&Touched>) {
            match touched {
                Some(touched) => T::touched(touched).iter().for_each(|id| drop(cache.remove(id))),
                None => cache.clear(),
            }
        }
        evict(&self.posts, touched);
        evict(&self.accounts, touched);
        evict(&self.blogs, touched);
        evict(&self.follows, touched);
        evict(&self.shuns, touched);
        evict(&self.roles, touched);
        evict(&self.reposters, touched);
        self.newest.forget(touched.map(|it| &it.blogs));
        match touched {
            Some(touched) => touched.names.iter().for_each(|key| drop(self.namesakes.remove(key))),
            None => self.namesakes.clear(),
        }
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
        let started_at = self.commit();
        let records: Vec<_> = ids
            .iter()
            .copied()
            .zip(T::load(session, &ids).await?.into_iter().map(Arc::new))
            .collect();
        let evictions = self.evictions.read();
        for (id, record) in &records {
            if evictions.is_still_current(started_at, |it| T::touched(it).binary_search(id).is_ok())
            {
                record.on_cached(*id, self);
                T::cache(self).insert(*id, T::keep(record));
            }
        }
        Ok(records)
    }

    pub async fn accounts_named(&self, session: &Session, name_key: String) -> Result<Vec<i64>> {
        if let Some(ids) = self.namesakes.get(&name_key) {
            return Ok(ids);
        }
        let started_at = self.commit();
        let ids = accounts::named(session, &name_key).await?;
        let evictions = self.evictions.read();
        if !ids.is_empty()
            && evictions.is_still_current(started_at, |it| it.names.contains(&name_key))
        {
            self.namesakes.insert(name_key, ids.clone());
        }
        Ok(ids)
    }
}
