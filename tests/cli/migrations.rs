//! A store's first start, and a store from another release.

use futures_util::future::join_all;
use tokio::process::Command;

use crate::harness::*;

on_both_databases!(
    processes_that_start_together_migrate_once,
    a_store_from_a_newer_release_is_refused_untouched,
);

async fn processes_that_start_together_migrate_once(backend: Backend) {
    let store = Store::new(backend).await;
    let names = numbered("p", 0..4);
    join_all(names.iter().zip(0..).map(async |(name, time)| {
        store.write(name, json_lines(&[post(name, "ann").at(time)]));
        store.run(&["import", name]).await.expect_code(0);
    }))
    .await;
    assert_eq!(store.serve().await.list(&latest()).await, ["p3", "p2", "p1", "p0"]);
}

async fn assert_usable(store: &Store) {
    let server = store.serve().await;
    server.publish(&[post("p", "ann")]).await;
    assert_eq!(server.list(&search("hello")).await, ["p"]);
    store.assert_check_passes().await;
}

#[tokio::test]
async fn a_kill_in_the_first_migration_leaves_a_usable_store_on_sqlite() {
    let store = Store::new(Backend::Sqlite).await;
    // The kernel kills a process that writes past this size, so the commit stops half written.
    let mut command = Command::new("/bin/sh");
    command.env_clear().args(["-c", r#"ulimit -c 0; ulimit -f 512; exec "$0" "$@""#]);
    command.arg(env!("CARGO_BIN_EXE_feedloom"));
    command.args(["import", "/dev/null", "--database-url", &store.url]);
    assert_eq!(finish(&mut command).await.code, None);
    for file in ["test.db", "test.db-journal"] {
        assert!(store.path(file).metadata().unwrap().len() > 0, "{file} is empty");
    }
    assert_usable(&store).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES"]
async fn a_kill_in_the_first_migration_leaves_a_usable_store_on_postgres() {
    let store = Store::new(Backend::Postgres).await;
    // The migration makes other tables, and then waits to learn whether this name is free.
    let blocker = store.hold_lock("CREATE TABLE feed_entry ()").await;
    let mut server = store.serve_command().spawn().unwrap();
    store.someone_waits_for_a_lock().await;
    server.kill().await.unwrap();
    drop(blocker);
    assert_usable(&store).await;
}

async fn a_store_from_a_newer_release_is_refused_untouched(backend: Backend) {
    let store = Store::new(backend).await;
    store.import(&[post("p1", "ann")]).await;
    store.execute("INSERT INTO feedloom_migration VALUES ('m9999_from_the_future', 0)").await;
    store.write("events.jsonl", json_lines(&[post("p2", "ann")]));
    let contents = async || match backend {
        Backend::Sqlite => std::fs::read(store.path("test.db")).unwrap(),
        // `xmin` names the transaction that last wrote the row, and every batch writes this one.
        Backend::Postgres => store.select("SELECT xmin::text FROM head").await.concat().into(),
    };
    let before = contents().await;

    for arguments in [
        &["serve", "--listen", "127.0.0.1:0"][..],
        &["import", "events.jsonl"],
        &["check"],
        &["backup", "copy.db"],
    ] {
        assert_contains(&store.run(arguments).await.expect_failure().stderr, "newer Feedloom");
    }
    assert!(contents().await == before, "the store was modified");
}
