//! The read side: pages, look-ups and live streams. It knows no GraphQL.
//!
//! A list gives ids in order ([`lists`]), caches turn them into records ([`cache`]), and the
//! visibility rule decides which of them a page keeps ([`paging`]).

mod asker;
mod cache;
mod error;
mod explain;
mod filter;
mod lists;
mod live;
mod lookup;
mod paging;
mod replica;
mod view;

use std::sync::Arc;

pub use asker::{Asker, Identity};
pub use cache::kept::ENTRY_OVERHEAD_BYTES;
pub use cache::post::{PostRecord, PostRows};
pub use cache::records::{AccountRecord, Stamp};
pub use error::{Error, Result};
pub use explain::{Explanation, Finding};
pub use filter::Filter;
pub use lists::accounts::AccountList;
pub use lists::action_log::LoggedAction;
pub use lists::ads::{AdList, ListedAd};
pub use lists::label_log::{LabelQuery, LoggedLabel};
pub use lists::notifications::{Notification, NotificationId};
pub use lists::posts::{AuthorFeed, Feed, FeedItem, ReplySort, Selector, Sort};
pub use lists::roles::Standing;
pub use lists::search::Search;
pub use lists::thread::{MAX_ANCESTORS, ThreadItem};
pub use lists::trends::{Trend, TrendKind};
pub use live::feed_events::FeedWatch;
pub use live::notification_events::NotificationWatch;
pub use live::{LiveEvent, LiveUpdate, Watch};
pub use paging::cursor::{Cursor, LiveCursor, MAX_LIFTS, Signer};
pub use paging::pager::{DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE, Page, Paging};
pub use view::{Unavailable, View, VisiblePost};

use self::live::change_log::ChangeLog;
use crate::sql;
use crate::store::{self, Store, tables};
use crate::wanted::Wanted;

/// What all requests share.
pub struct Feeds {
    pub wanted: Wanted,
    store: Arc<Store>,
    /// If `store` is a replica.
    primary: Option<Store>,
    caches: cache::Caches,
    signer: Signer,
    change_log: ChangeLog,
}

/// Where the store stood at some commit.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Head {
    store: i64,
    commit: i64,
    last_change: i64,
    expired_change: i64,
    era: i64,
    oldest_era: i64,
    last_topic: i64,
}

impl Feeds {
    /// `primary` is given if `store` is its replica.
    pub async fn new(
        store: Arc<Store>,
        primary: Option<Store>,
        cache_bytes: u64,
    ) -> store::Result<Arc<Self>> {
        let is_transient = |error: &store::Error| {
            tracing::warn!(%error, "cannot start yet");
            error.transient
        };
        let head = store::wait_out(is_transient, || latest_head(&store, primary.as_ref())).await?;
        let signer = Signer::new(&tables::head(store.reader()).await?)?;
        let caches = cache::Caches::new(cache_bytes, head.commit);
        Ok(Arc::new(Self {
            wanted: Wanted::default(),
            store,
            primary,
            caches,
            signer,
            change_log: ChangeLog::new(head),
        }))
    }

    /// The latest commit of any process. It fails if no query could be answered now.
    pub async fn latest_commit(&self) -> store::Result<i64> {
        Ok(self.head().await?.commit)
    }

    /// A commit that no view made from now on will be older than. It reads nothing.
    pub fn known_commit(&self) -> i64 {
        self.caches.commit()
    }

    pub async fn queued_actions(&self) -> store::Result<i64> {
        store::actions::count_queued(self.store.reader()).await
    }

    /// The latest commit of any process, with the caches caught up to it.
    async fn head(&self) -> store::Result<Head> {
        let head = latest_head(&self.store, self.primary.as_ref()).await?;
        self.caches.catch_up(self.store.reader(), head.commit).await?;
        Ok(head)
    }
}

async fn latest_head(store: &Store, primary: Option<&Store>) -> store::Result<Head> {
    match primary {
        Some(primary) => replica::catch_up(store, primary).await,
        None => read_head(store).await,
    }
}

async fn read_head(store: &Store) -> store::Result<Head> {
    let sql = sql!(
        "SELECT store_id, last_commit, last_change, expired_change, era, oldest_era, last_topic FROM head"
    );
    let row = store.reader().integers(sql, Vec::new()).await?.pop();
    let [store, commit, last_change, expired_change, era, oldest_era, last_topic] =
        row.ok_or_else(|| store::Error::corrupt("the head row is missing"))?;
    Ok(Head { store, commit, last_change, expired_change, era, oldest_era, last_topic })
}
