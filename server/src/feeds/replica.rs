//! Reading from a replica without ever reading the past.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use super::{Head, read_head};
use crate::store::{Error, Result, Store};

const PATIENCE: Duration = Duration::from_secs(1);

/// The replica's head, once it has every commit that the primary has now.
///
/// So no cursor is ahead of it, whichever server gave it, and a takedown shows at once.
pub async fn catch_up(replica: &Store, primary: &Store) -> Result<Head> {
    let wanted = read_head(primary).await?;
    let (deadline, mut pause) = (Instant::now() + PATIENCE, Duration::from_millis(1));
    loop {
        let lagging = || Error::unavailable("the replica is down, or lags behind the primary");
        match timeout_at(deadline, read_head(replica)).await.map_err(|_| lagging())? {
            Ok(head) if head.store != wanted.store => {
                return Err(Error::corrupt("replica_url is not a replica of database_url"));
            }
            Ok(head) if head.commit >= wanted.commit => return Ok(head),
            // A replica that has not yet replayed the first migration has no head at all.
            late if Instant::now() >= deadline => {
                return late.and(Err(lagging()));
            }
            _ => sleep(pause).await,
        }
        pause = (pause * 2).min(PATIENCE / 20);
    }
}
