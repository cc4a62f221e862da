//! Running a live source on one server at a time, while the others stand by.

use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use tokio::time::sleep;

use super::status::SharedStatus;
use crate::index::Writer;
use crate::store::{self, Store, tables, wait_out};

/// How often a server that stands by reads how far the source has got.
const POLL: Duration = Duration::from_secs(1);

/// A source that follows its upstream for as long as a server runs.
pub trait LiveSource {
    /// Its name there also names its lock and its stored position.
    fn status(&self) -> &SharedStatus;

    /// Hands events to a [`Submitter`](super::submitter::Submitter), from the position in its status.
    fn run<'a>(
        &'a self,
        writer: Writer,
        store: &'a Store,
    ) -> LocalBoxFuture<'a, anyhow::Result<()>>;
}

pub async fn read_position(store: &Store, status: &SharedStatus) -> store::Result<()> {
    let name = status.lock().name.clone();
    let stored = tables::source(store.reader(), &name).await?;
    status.lock().stored = stored;
    Ok(())
}

/// Runs `source` whenever this server has the lead, each time from the stored position.
pub async fn lead(source: &dyn LiveSource, store: &Store, writer: &Writer) -> anyhow::Result<()> {
    let status = source.status();
    let name = status.lock().name.clone();
    let stand_by = || {
        let mut status = status.lock();
        (status.is_standby, status.connected) = (true, false);
    };
    let leading = store.lead(&name, async |fence| {
        let writer = writer.fenced(fence);
        let resume = || async {
            // Once this has had the write lock, the last leader has made its last commit.
            writer.ingest(Vec::new(), None).await.await?;
            status.lock().is_standby = false;
            let _ended = scopeguard::guard((), |()| stand_by());
            read_position(store, status).await?;
            source.run(writer.clone(), store).await
        };
        let is_transient = |error: &anyhow::Error| {
            error.downcast_ref::<store::Error>().is_some_and(|it| it.transient)
        };
        wait_out(is_transient, resume).await
    });
    let watching = async {
        loop {
            sleep(POLL).await;
            if status.lock().is_standby
                && let Ok(stored) = tables::source(store.reader(), &name).await
                && let mut status = status.lock()
                && status.is_standby
            {
                status.stored = stored;
            }
        }
    };
    stand_by();
    tokio::select! {
        result = leading => result,
        never = watching => never,
    }
}
