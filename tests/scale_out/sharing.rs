//! A client may reach any server, and change servers at any point.

use futures_util::future::join_all;

use super::publish_eventually;
use crate::harness::*;

async fn three_servers() -> [Server; 3] {
    let store = Store::new(Backend::Postgres).await;
    [store.serve().await, store.serve().await, store.serve().await]
}

/// Those that wait for a lock go first, so that none gets it from a holder that was cut.
async fn cut_connections(store: &Store) {
    let cut = "SELECT pg_terminate_backend(pid)::text FROM pg_stat_activity \
        WHERE datname = current_database() AND pid <> pg_backend_pid() \
        ORDER BY wait_event_type IS DISTINCT FROM 'Lock'";
    assert!(store.select(cut).await.len() >= 2);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES"]
async fn a_page_cursor_continues_on_another_server() {
    let servers = three_servers().await;
    for (chunk, server) in posts("p", "ann", 9).chunks(3).zip(&servers) {
        server.publish(chunk).await;
    }

    let (mut items, mut cursor) = (Vec::new(), None);
    for (server, late) in servers.iter().zip(numbered("late", 0..3)) {
        let page = server.page(&latest().first(3, cursor.as_deref())).await;
        cursor = page.end().map(str::to_owned);
        items.extend(page.items);
        // A newer post would shift the pages if a cursor were an offset.
        server.publish(&[post(&late, "bob")]).await;
    }
    assert_eq!(items, numbered("p", (0..9).rev()));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES"]
async fn a_subscription_continues_on_another_server() {
    let [first, second, third] = three_servers().await;
    let mut live = first.new_posts("", &third.live_cursor().await).await;
    second.publish(&posts("p", "ann", 3)).await;
    let edge = live.next().await;
    assert_eq!(edge_item(&edge), "p0");

    first.kill().await;
    third.publish(&[post("p3", "ann")]).await;
    let mut resumed = second.new_posts("", &string(&edge["cursor"])).await;
    third.publish(&[post("marker", "ann")]).await;
    assert_eq!(resumed.posts_before("marker").await, numbered("p", 1..4));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES"]
async fn a_subscriber_misses_nothing_when_every_database_connection_is_cut() {
    let [writer, reader, _] = three_servers().await;
    let mut live = reader.new_posts("", &reader.live_cursor().await).await;
    writer.publish(&[post("before", "ann")]).await;
    assert_eq!(edge_item(&live.next().await), "before");

    let text = "word ".repeat(12_000) + "end";
    for round in 0..3 {
        // Fills the pool, so that the cut leaves it with many dead connections.
        join_all((0..16).map(|_| reader.live_cursor())).await;
        cut_connections(&writer.store).await;

        let [small, large] = ["small", "large"].map(|name| format!("{name}{round}"));
        publish_eventually(&writer, &[post(&small, "ann"), post(&large, "ann").text(&text)]).await;
        assert_eq!(edge_item(&live.next().await), small);
        assert_eq!(edge_item(&live.next().await), large);
    }
    assert_eq!(reader.field("large2", "text").await, text);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES"]
async fn a_subscription_outlives_a_connection_that_is_cut_in_its_read() {
    let writer = Server::start(Backend::Postgres).await;
    let reader = writer.store.serve().await;
    let start = reader.live_cursor().await;
    writer.publish(&posts("p", "ann", 3)).await;

    // The reader has cached none of these posts, so the subscription has to wait for the table.
    let _blocker = writer.store.hold_lock("LOCK TABLE post_content").await;
    let mut live = reader.new_posts("", &start).await;
    writer.store.someone_waits_for_a_lock().await;
    cut_connections(&writer.store).await;

    publish_eventually(&writer, &[post("marker", "ann")]).await;
    assert_eq!(live.posts_before("marker").await, numbered("p", 0..3));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES"]
async fn a_subscriber_gets_a_slow_commit_and_one_that_would_overtake_it() {
    let [slow, quick, reader] = three_servers().await;
    let store = &reader.store;
    let mut live = reader.new_posts("", &reader.live_cursor().await).await;

    // Only the batch that starts first writes this table.
    let blocker = store.hold_lock("LOCK TABLE label IN SHARE MODE").await;
    let (first, second) =
        ([post("slow", "ann"), label_post(1, "slow", "art")], [post("quick", "bob")]);
    let overtake = async {
        store.someone_waits_for_a_lock().await;
        quick.publish(&second).await;
    };
    let release = async {
        wait_until("the second batch to wait or commit", async || {
            store.lock_waits().await > 1 || reader.has_post("quick").await
        })
        .await;
        drop(blocker);
    };
    tokio::join!(slow.publish(&first), overtake, release);

    reader.publish(&[post("marker", "ann")]).await;
    let mut heard = live.posts_before("marker").await;
    heard.sort();
    assert_eq!(heard, ["quick", "slow"]);
}
