//! Filling in handles, and the profiles that the stream never brought, in the background.

use std::cell::RefCell;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use async_stream::stream;
use feedloom_entity::account;
use foldhash::HashSet;
use futures_util::{Stream, StreamExt, TryStreamExt};
use tokio::time::{MissedTickBehavior, interval, sleep};

use super::{Directory, looked_up};
use crate::event::{Event, HandleCheck};
use crate::index::Writer;
use crate::outbound::Fault;
use crate::reference::{BLUESKY_PROFILE_KEY, BLUESKY_PROFILES};
use crate::source::bluesky::fetch::fetch_record;
use crate::store::{self, Store, accounts, tables};
use crate::time;
use crate::wanted::Wanted;

/// Slow hosts then lower the rate, instead of piling up connections.
const MAX_UNDER_WAY: usize = 64;
const IDLE_POLL: Duration = Duration::from_millis(200);

pub struct Resolver {
    pub directory: Arc<Directory>,
    pub per_second: NonZeroU32,
}

impl Resolver {
    /// Runs until the writer stops.
    pub async fn run(&self, writer: &Writer, store: &Store, wanted: &Wanted) -> anyhow::Result<()> {
        let under_way = RefCell::default();
        let look_up = async |account: account::Model| {
            writer.ingest(self.look_up(&account).await, None).await.await?;
            RefCell::<HashSet<i64>>::borrow_mut(&under_way).remove(&account.id);
            Ok(())
        };
        self.turns(store, wanted, &under_way)
            .map(Ok)
            .try_for_each_concurrent(MAX_UNDER_WAY, look_up)
            .await
    }

    /// The accounts to look up, at the allowed rate. Each is added to `under_way`.
    fn turns(
        &self,
        store: &Store,
        wanted: &Wanted,
        under_way: &RefCell<HashSet<i64>>,
    ) -> impl Stream<Item = account::Model> {
        let mut ticks = interval(Duration::from_secs(1) / self.per_second.get().min(1_000_000));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        stream! {
            loop {
                ticks.tick().await;
                // Taken first, so that a look-up which ends meanwhile is not made again from a stale row.
                let busy = under_way.borrow().clone();
                // The writer reports a database that is down.
                match next(store, wanted, &busy).await.ok().flatten() {
                    Some(account) => {
                        under_way.borrow_mut().insert(account.id);
                        yield account;
                    }
                    None => sleep(IDLE_POLL).await,
                }
            }
        }
    }

    async fn look_up(&self, account: &account::Model) -> Vec<Event> {
        let (did, started) = (&account.reference, time::now());
        let document = match self.directory.document(did).await {
            Ok(document) => document,
            Err(fault) => {
                tracing::debug!("bluesky: cannot look {did} up: {fault}");
                let is_gone = matches!(fault, Fault::Status(404 | 410, _) | Fault::Unusable(_));
                let handle = if is_gone { HandleCheck::Invalid } else { HandleCheck::Unknown };
                return vec![looked_up(did, started, handle, false)];
            }
        };
        let profile = async {
            if account.profile_version.is_some() {
                Ok(Vec::new())
            } else {
                fetch_record(&self.directory, &document, BLUESKY_PROFILES, BLUESKY_PROFILE_KEY)
                    .await
            }
        };
        let (handle, profile) = tokio::join!(self.directory.check_handle(&document), profile);
        let result =
            looked_up(did, started, handle, !profile.as_ref().is_err_and(Fault::is_transient));
        profile.into_iter().flatten().chain([result]).collect()
    }
}

async fn next(
    store: &Store,
    wanted: &Wanted,
    busy: &HashSet<i64>,
) -> store::Result<Option<account::Model>> {
    let (session, now) = (store.reader(), time::now());
    let is_free =
        |it: &account::Model| !busy.contains(&it.id) && it.look_up_at.is_some_and(|at| at <= now);
    while let Some(id) = wanted.take() {
        if let Some(account) = tables::ACCOUNTS.get(session, &[id]).await?.into_iter().find(is_free)
        {
            return Ok(Some(account));
        }
    }
    Ok(accounts::due(session, now, busy.len() + 1).await?.into_iter().find(is_free))
}
