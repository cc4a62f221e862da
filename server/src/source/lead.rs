//! Running a source on one server at a time, while the others stand by.

use std::time::Duration;

use tokio::time::sleep;

use super::status::SharedStatus;
use crate::index::Writer;
use crate::store::{self, Store, tables};

/// How often a server that stands by reads how far the source has got.
const POLL: Duration = Duration::from_secs(1);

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
        let resume = async || {
            // Once this has had the write lock, the last leader has made its last commit.
            writer.ingest(Vec::new(), None).await.await?;
            status.lock().is_standby = false;
            let _ended = scopeguard::guard((), |()| stand_by());
            let stored = tables::source(store.reader(), &name).await?;
            status.lock().stored = stored;
            follow(writer.clone()).await
        };
        loop {
            match resume().await {
                Err(error)
                    if error.downcast_ref::<store::Error>().is_some_and(|it| it.transient) =>
                {
                    sleep(POLL).await
                }
                ended => return ended,
            }
        }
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
