//! One response for all identical anonymous requests between two commits.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::body::Bytes;
use foldhash::quality::RandomState;
use quick_cache::Weighter;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::timeout;

use crate::feeds::Feeds;
use crate::metrics::METRICS;

const SEEN_REQUESTS: usize = 4096;
/// After this long a request makes its own response, so that none queues behind slow or failing ones.
const RENEWAL_WAIT: Duration = Duration::from_millis(50);

#[derive(Clone)]
struct Shared {
    /// Nothing older was read for it.
    commit: i64,
    json: Bytes,
    renewal: Arc<Mutex<()>>,
}

/// The caller is to make the response. While it holds this, others who want the same one wait.
#[derive(Default)]
pub(super) struct Turn {
    _held: Option<OwnedMutexGuard<()>>,
}

#[derive(Clone)]
struct BySize;

impl Weighter<Box<[u8]>, Shared> for BySize {
    fn weight(&self, request: &Box<[u8]>, response: &Shared) -> u64 {
        (size_of::<(Box<[u8]>, Shared)>() + request.len() + response.json.len()) as u64
    }
}

/// By the bytes of the request: one cache for bodies, and one for URLs.
pub struct SharedResponses {
    responses: [quick_cache::sync::Cache<Box<[u8]>, Shared, BySize>; 2],
    /// Hashes of recent requests. Most never come again, and are not worth a copy.
    seen: Box<[AtomicU64]>,
    hasher: RandomState,
}

impl SharedResponses {
    pub fn new(bytes: u64) -> Self {
        let cache =
            |bytes| quick_cache::sync::Cache::with_weighter((bytes >> 12) as usize, bytes, BySize);
        let seen = (0..SEEN_REQUESTS).map(|_| AtomicU64::default()).collect();
        Self { responses: [bytes / 2; 2].map(cache), seen, hasher: RandomState::default() }
    }

    /// Asks the database for its latest commit first, so the response is never stale.
    pub(super) async fn get(
        &self,
        is_url: bool,
        request: &[u8],
        feeds: &Feeds,
    ) -> Result<Bytes, Turn> {
        let held = || self.responses[usize::from(is_url)].get(request).ok_or(Turn::default());
        let mut shared = held()?;
        let latest = feeds.latest_commit().await.map_err(|_| Turn::default())?;
        if shared.commit < latest {
            let turn =
                Turn { _held: timeout(RENEWAL_WAIT, shared.renewal.lock_owned()).await.ok() };
            shared = held().ok().filter(|renewed| renewed.commit >= latest).ok_or(turn)?;
        }
        METRICS.shared_responses.inc();
        Ok(shared.json)
    }

    pub(super) fn keep(&self, is_url: bool, request: &[u8], commit: i64, json: &[u8]) {
        let hash = self.hasher.hash_one(request);
        if self.seen[hash as usize % SEEN_REQUESTS].swap(hash, Ordering::Relaxed) != hash {
            return;
        }
        // A copy, as the response's own buffer has room to spare.
        self.responses[usize::from(is_url)].insert(
            request.into(),
            Shared { commit, json: Bytes::copy_from_slice(json), renewal: Arc::default() },
        );
    }
}
