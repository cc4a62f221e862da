//! Running a source on one server at a time, while the others stand by.

use std::time::Duration;

use tokio::time::sleep;

use super::status::SharedStatus;
use crate::index::Writer;
use crate::store::{self, Store, tables, wait_out};

/// How often a server that stands by reads how far the source has got.
const POLL: Duration = Duration::from_secs(1);

pub async fn read_position(store: &Store, status: &SharedStatus) -> store::Result<()> {
    let name = status.lock().name.clone();
    let stored = tables::source(store.reader(), &name).await?;
    status.lock().stored = stored;
    Ok(())
}

/// Runs `follow` whenever this server has the lead, each time from the stored position.
pub async fn lead(
    store: &Store,
    writer: &Writer,
    status: &SharedStatus,
    follow: impl AsyncFn(Writer) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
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
            follow(writer.clone()).await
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
