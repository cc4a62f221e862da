//! Gathering the reads of sibling fields into one statement each.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::Arc;

use dataloader::BatchFn;
use dataloader::non_cached::Loader;

use super::Record;
use super::kept::Kept;
use super::post::PostRecord;
use super::records::AccountRecord;
use crate::feeds::lists::roles::Roles;
use crate::feeds::paging::scan::{Candidate, Position, Probe};
use crate::feeds::{Feeds, Result};
use crate::store;

pub type RecordLoader<T> = Loader<i64, store::Result<Arc<T>>, Records<T>>;

/// One request's loaders. They keep nothing: the shared caches do that.
pub struct Loaders {
    pub posts: RecordLoader<PostRecord>,
    pub accounts: RecordLoader<AccountRecord>,
    pub roles: RecordLoader<Roles>,
    pub probes: Loader<Probe, store::Result<Vec<Candidate>>, Probes>,
}

impl Loaders {
    pub fn new(feeds: &Arc<Feeds>) -> Self {
        // The cost limit bounds a batch. Splitting one would make the statements grow with the page.
        Self {
            posts: Loader::new(Records(feeds.clone(), PhantomData)).with_max_batch_size(usize::MAX),
            accounts: Loader::new(Records(feeds.clone(), PhantomData))
                .with_max_batch_size(usize::MAX),
            roles: Loader::new(Records(feeds.clone(), PhantomData)).with_max_batch_size(usize::MAX),
            probes: Loader::new(Probes(feeds.clone())).with_max_batch_size(usize::MAX),
        }
    }
}

pub struct Records<T>(Arc<Feeds>, PhantomData<T>);

impl<T: Record> BatchFn<i64, store::Result<Arc<T>>> for Records<T> {
    async fn load(&mut self, ids: &[i64]) -> HashMap<i64, store::Result<Arc<T>>> {
        match self.0.caches.fill(self.0.store.reader(), ids).await {
            Ok(records) => records.into_iter().map(|(id, record)| (id, Ok(record))).collect(),
            Err(error) => ids.iter().map(|id| (*id, Err(error.clone()))).collect(),
        }
    }
}

pub struct Probes(Arc<Feeds>);

impl BatchFn<Probe, store::Result<Vec<Candidate>>> for Probes {
    async fn load(&mut self, probes: &[Probe]) -> HashMap<Probe, store::Result<Vec<Candidate>>> {
        let mut by_statement = HashMap::<_, Vec<_>>::new();
        for probe in probes {
            by_statement.entry(probe.sql).or_default().push(probe.clone());
        }
        let mut results = HashMap::new();
        for probes in by_statement.into_values() {
            let found = self.0.run_probes(&probes).await.map(|found| {
                let mut lists = vec![Vec::new(); probes.len()];
                found.into_iter().for_each(|(index, candidate)| lists[index].push(candidate));
                lists
            });
            for (index, probe) in probes.into_iter().enumerate() {
                results.insert(
                    probe,
                    found.as_ref().map(|lists| lists[index].clone()).map_err(Clone::clone),
                );
            }
        }
        results
    }
}

impl Feeds {
    /// Runs probes of one scan together. Each candidate comes with the index of its probe.
    pub(in crate::feeds) async fn run_probes(
        &self,
        probes: &[Probe],
    ) -> store::Result<Vec<(usize, Candidate)>> {
        let Some(first) = probes.first() else {
            return Ok(Vec::new());
        };
        let parameters =
            probes.iter().flat_map(Probe::parameters).map(|value| (*value).into()).collect();
        let read = |index, row: &store::Row| {
            let [rank, at, serial, id] = row.integers()?;
            Ok((index, Candidate { position: Position { rank, at, serial }, id }))
        };
        self.store.reader().query_each(first.sql, parameters, read).await
    }

    /// One record for each id, from the cache or else through `load`.
    pub(in crate::feeds) async fn records_through<T: Record, F>(
        &self,
        ids: &[i64],
        load: impl FnOnce(Vec<i64>) -> F,
    ) -> Result<Vec<Arc<T>>>
    where
        F: Future<Output = store::Result<HashMap<i64, Arc<T>>>>,
    {
        let cache = T::cache(&self.caches);
        let cached: Vec<_> = ids.iter().map(|id| cache.get(id).map(Kept::open)).collect();
        let missing: Vec<_> = ids
            .iter()
            .zip(&cached)
            .filter(|(_, record)| record.is_none())
            .map(|(id, _)| *id)
            .collect();
        // Boxed, so that the usual path does not carry the loading future's size.
        let loaded =
            if missing.is_empty() { HashMap::new() } else { Box::pin(load(missing)).await? };
        Ok(cached
            .into_iter()
            .zip(ids)
            .map(|(record, id)| record.unwrap_or_else(|| loaded[id].clone()))
            .collect())
    }

    /// One record for each id, for kinds that no sibling field asks for.
    pub(in crate::feeds) async fn records<T: Record>(&self, ids: &[i64]) -> Result<Vec<Arc<T>>> {
        let load = async |missing: Vec<i64>| {
            Ok(self.caches.fill(self.store.reader(), &missing).await?.into_iter().collect())
        };
        self.records_through(ids, load).await
    }

    pub(in crate::feeds) async fn record<T: Record>(&self, id: i64) -> Result<Arc<T>> {
        Ok(self.records(&[id]).await?.swap_remove(0))
    }
}
