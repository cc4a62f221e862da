//! `feedloom backup` and `feedloom copy`.

use std::collections::BTreeMap;

use crate::fakes::hive::Network::Hive;
use crate::fakes::hive::{Chain, FIRST, Follower, Node};
use crate::harness::Backend::{Postgres, Sqlite};
use crate::harness::*;

on_both_databases!(
    both_kinds_of_copy_have_every_row_and_only_a_move_continues_the_cursors,
    a_backup_among_writes_is_one_commit,
    a_target_that_holds_a_store_is_refused_untouched,
);

/// The full-text index is left out, as each database has its own kind.
async fn row_counts(store: &Store) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for table in store.tables().await.into_iter().filter(|table| !table.starts_with("search_")) {
        let count = store.count_rows(&format!("\"{table}\"")).await;
        counts.insert(table, count);
    }
    counts
}

/// The SQLite store that a backup of `store` made.
async fn back_up(store: &Store) -> Store {
    let backup = Store::new(Sqlite).await;
    store.run(&["backup", backup.path("test.db").to_str().unwrap()]).await.expect_code(0);
    backup
}

async fn copy(from: &Store, backend: Backend) -> Store {
    let target = Store::new(backend).await;
    from.run(&["copy", "--to", &target.url]).await.expect_code(0);
    target
}

async fn both_kinds_of_copy_have_every_row_and_only_a_move_continues_the_cursors(backend: Backend) {
    let store = Store::new(backend).await;
    for format in ["events", "hive"] {
        store.import_as(format, &Vec::from_iter(simulate(format, 300, 1).await.lines())).await;
    }
    let server = store.serve().await;
    // More than the copy reads at once, so that it has to go on from a key.
    server.publish_in_chunks(&posts("p", "ann", 1100), 550).await;
    let lists = [latest(), hot(), search("hello")];
    let mut pages = Vec::new();
    for list in &lists {
        pages.push(server.page(&list.first(5, None)).await);
    }
    let live = server.live_cursor().await;
    let needle = post("needle", "bob").text("Zyzzyva");
    server.publish(&[needle, delete("p7"), like("bob", "p3"), label_post(1, "p4", "spam")]).await;

    let (backup, moved) = (back_up(&store).await, copy(&store, Sqlite).await);
    for copy in [&backup, &moved] {
        assert_eq!(row_counts(copy).await, row_counts(&store).await);
        copy.assert_check_passes().await;
    }
    let restored = backup.serve().await;
    assert_eq!(restored.list(&search("zyzzyva")).await, ["needle"]);
    assert_contains(
        &restored.new_posts("", &live).await.expect_error("BAD_USER_INPUT").await,
        "restore",
    );

    let restored = moved.serve().await;
    for (list, page) in lists.iter().zip(&pages) {
        let query = list.first(100, page.end());
        let expected = server.page(&query).await.items;
        assert_eq!(expected.len(), 100, "{list:?}");
        assert_eq!(restored.page(&query).await.items, expected, "{list:?}");
    }
    let mut socket = restored.new_posts("", &live).await;
    restored.publish(&[post("marker", "ann")]).await;
    assert_eq!(socket.posts_before("marker").await, ["needle"]);
}

async fn a_backup_among_writes_is_one_commit(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("liked", "ann")]).await;
    let write = async {
        for name in (0..).map(|n| format!("n{n}")) {
            server.publish(&[post(&name, &name), like(&name, "liked")]).await;
        }
    };
    let backup = tokio::select! {
        backup = back_up(&server.store) => backup,
        () = write => unreachable!(),
    };
    backup.assert_check_passes().await;
    let restored = backup.serve().await;
    let others = restored.list(&latest()).await.len() - 1;
    assert_eq!(restored.field("liked", "likeCount").await, others);
}

#[tokio::test]
async fn a_backup_replaces_no_file() {
    let store = Store::new(Sqlite).await;
    store.import(&[post("p", "ann")]).await;
    store.write("monday.db", "precious");
    let refusal = store.run(&["backup", "monday.db"]).await.expect_failure();
    assert_contains(&refusal.stderr, "monday.db exists");
    assert_eq!(std::fs::read(store.path("monday.db")).unwrap(), b"precious");
}

#[tokio::test]
async fn a_backup_is_not_put_beside_the_log_of_another_database() {
    let other = Server::start(Sqlite).await;
    other.publish(&[post("other", "bob")]).await;
    let other = other.kill().await;
    let file = other.path("test.db");
    std::fs::remove_file(&file).unwrap();

    let store = Store::new(Sqlite).await;
    store.import(&[post("p", "ann")]).await;
    // SQLite would replay that log into the backup.
    let refusal = store.run(&["backup", file.to_str().unwrap()]).await.expect_failure();
    assert_contains(&refusal.stderr, "test.db-wal");
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES"]
async fn a_store_moves_to_postgres_and_back_with_its_position() {
    const LAST: u32 = FIRST + 29;
    let node = Node::start(Chain::busy(Hive, LAST)).await;
    let follower = Follower::start(Sqlite, &node).await;
    follower.reaches(LAST).await;
    let page = follower.page(&latest().first(5, None)).await;
    let rest = follower.walk_forwards(&latest(), 100, page.end()).await;
    let original = follower.kill().await;
    let counts = row_counts(&original).await;

    let there = copy(&original, Postgres).await;
    let back = copy(&there, Sqlite).await;
    for store in [there, back] {
        assert_eq!(row_counts(&store).await, counts);
        let positions = "SELECT name || ' ' || CAST(position AS TEXT) FROM source";
        assert_eq!(store.select(positions).await, [format!("hive {LAST}")]);
        store.assert_check_passes().await;
        let follower = Follower::on(&store, &node).await;
        follower.holds_busy_chain(LAST).await;
        assert_eq!(follower.walk_forwards(&latest(), 100, page.end()).await, rest);
        assert_eq!(follower.list(&search("three")).await.len(), 29);
    }
}

async fn a_target_that_holds_a_store_is_refused_untouched(backend: Backend) {
    let (source, target) = (Store::new(Sqlite).await, Store::new(backend).await);
    source.import(&posts("p", "ann", 3)).await;
    target.import(&[post("kept", "bob")]).await;
    let store_id = "SELECT CAST(store_id AS TEXT) FROM head";
    let before = (row_counts(&target).await, target.select(store_id).await);

    let refusal = source.run(&["copy", "--to", &target.url]).await.expect_failure();
    assert_contains(&refusal.stderr, "give an empty database");
    assert_eq!((row_counts(&target).await, target.select(store_id).await), before);
    assert_eq!(target.serve().await.list(&latest()).await, ["kept"]);
}
