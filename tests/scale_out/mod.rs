//! Several servers on one PostgreSQL database, and on its replica.

mod cluster;
mod leading;
mod replicas;
mod sharing;

use sea_orm::sqlx::{self, Connection, PgConnection};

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

/// Runs a statement that takes a lock, which is held until the connection ends.
async fn hold_lock(store: &Store, statement: &'static str) -> PgConnection {
    let mut connection = PgConnection::connect(&store.url).await.unwrap();
    for sql in ["BEGIN", statement] {
        sqlx::raw_sql(sql).execute(&mut connection).await.unwrap();
    }
    connection
}

async fn someone_waits_for_a_lock(store: &Store) {
    let waiting =
        "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    wait_until("a wait for the lock", async || store.count_rows(waiting).await > 0).await;
}
