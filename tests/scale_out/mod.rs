//! Several servers on one PostgreSQL database, and on its replica.

mod leading;
mod replicas;
mod sharing;
mod silence;

use crate::harness::*;

/// Publishes again after `UNAVAILABLE`, as a client should: a pool may still hold dead connections.
async fn publish_eventually(server: &Client, events: &[Event]) {
    wait_until("publish to succeed", async || {
        let response = server.as_admin().try_publish(events).await;
        if response.code() == Some("UNAVAILABLE") {
            return false;
        }
        assert_eq!(response.data()["publish"]["accepted"], events.len());
        true
    })
    .await;
}
