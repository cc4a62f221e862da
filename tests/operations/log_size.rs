//! The size of SQLite's write-ahead log.

use std::io::Read;

use futures_util::future::join_all;

use super::slow_readers::{bulky_subscription, publish_bulky_posts};
use super::wait_for_subscriptions;
use crate::harness::*;

const CAP: u64 = 32 << 20;
const TEXT_BYTES: usize = 1_000_000;
/// The text, and the pages of every table and index that its post touches.
const ONE_BATCH: u64 = 2 << 20;

/// How often the log has started again from its beginning, as its header says.
fn restarts(store: &Store) -> u32 {
    let mut header = [0; 16];
    std::fs::File::open(store.path("test.db-wal")).unwrap().read_exact(&mut header).unwrap();
    u32::from_be_bytes(header[12..].try_into().unwrap())
}

#[tokio::test]
async fn the_log_stays_under_its_cap_among_readers_and_a_stalled_subscriber() {
    let server = Server::start(Backend::Sqlite).await;
    let _stalled = server.subscribe(&bulky_subscription()).await;
    wait_for_subscriptions(&server, 1).await;
    publish_bulky_posts(&server).await;

    // No cache answers a search, and the admin's responses are never shared.
    let admin = server.as_admin();
    let readers = join_all((0..16).map(async |_| {
        loop {
            assert_eq!(admin.page(&search("hello").first(5, None)).await.items, ["marker"]);
        }
    }));
    let writer = async {
        let (text, before) = (".".repeat(TEXT_BYTES), restarts(&server.store));
        let mut numbers = 0..;
        while restarts(&server.store) == before {
            let name = format!("large{}", numbers.next().unwrap());
            server.publish(&[post(&name, "bob").text(&text)]).await;
            let size = server.store.path("test.db-wal").metadata().unwrap().len();
            assert!(size <= CAP + ONE_BATCH, "the log has {size} bytes after {name}");
        }
    };
    tokio::select! {
        () = writer => {}
        _ = readers => unreachable!(),
    }
}

#[tokio::test]
async fn the_log_is_emptied_when_writes_stop_above_its_cap() {
    let server = Server::start(Backend::Sqlite).await;
    let (log, text) = (server.store.path("test.db-wal"), ".".repeat(TEXT_BYTES));
    let mut posts = 0;
    while log.metadata().unwrap().len() <= CAP {
        server.publish(&[post(&format!("large{posts}"), "ann").text(&text)]).await;
        posts += 1;
    }
    // A refusal rolls back, which closes the writing connection.
    let refusal = server.as_admin().try_publish(&[post("large0", "bob")]).await;
    refusal.expect_error("BAD_USER_INPUT");
    wait_until("the log to be empty", async || log.metadata().unwrap().len() == 0).await;
    assert_eq!(
        server.kill_and_restart().await.account("ann", "postCount").await["postCount"],
        posts
    );
}
