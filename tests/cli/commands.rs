//! `demo`, `simulate`, `schema`, and what every command does with a database.

use std::collections::BTreeSet;

use tempfile::TempDir;

use crate::harness::*;

on_both_databases!(
    someone_elses_database_is_refused_untouched,
    simulated_blocks_and_jetstream_events_import
);

async fn someone_elses_database_is_refused_untouched(backend: Backend) {
    let store = Store::new(backend).await;
    store.execute("CREATE TABLE invoices (total INTEGER)").await;
    store.write("events.jsonl", json_lines(&[post("p1", "ann")]));
    let sqlite_file = || std::fs::read(store.path("test.db")).ok();
    let before = sqlite_file();

    for arguments in
        [&["import", "events.jsonl"][..], &["check"], &["serve", "--listen", "127.0.0.1:0"]]
    {
        assert_contains(&store.run(arguments).await.expect_failure().stderr, "table");
    }
    assert!(sqlite_file() == before, "the file was modified");
    assert_eq!(store.tables().await, ["invoices"]);
}

async fn simulated_blocks_and_jetstream_events_import(backend: Backend) {
    let store = Store::new(backend).await;
    for (format, network) in [("hive", "HIVE"), ("jetstream", "BLUESKY")] {
        let simulated = simulate(format, 1_000, 3).await;
        let lines: Vec<_> = simulated.lines().collect();
        assert_eq!(store.import_as(format, &lines).await.count("rejected"), 0, "{format}");
        assert_eq!(store.import_as(format, &lines).await.count("applied"), 0, "{format}");
        let list = hot().filter(&format!("network: {network}"));
        assert_eq!(
            store.serve().await.page(&list.first(10, None)).await.items.len(),
            10,
            "{format}"
        );
    }
    store.assert_check_passes().await;
}

#[tokio::test]
async fn a_simulation_depends_only_on_its_seed() {
    for format in ["events", "hive", "jetstream"] {
        let output = simulate(format, 300, 1).await;
        assert!(output == simulate(format, 300, 1).await, "{format} differs between runs");
        assert!(output != simulate(format, 300, 2).await, "{format} ignores the seed");
    }
}

#[tokio::test]
async fn a_simulation_has_the_requested_length_and_every_main_kind_of_event() {
    let output = simulate("events", 10_000, 1).await;
    let events: Vec<Event> =
        output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(events.len(), 10_000);
    let kinds: BTreeSet<_> = events.iter().map(Event::kind).collect();
    for kind in ["profile", "post", "delete", "like", "repost", "follow", "label"] {
        assert!(kinds.contains(kind), "no {kind} among {kinds:?}");
    }
}

#[tokio::test]
async fn the_demo_serves_a_moving_network_and_leaves_the_users_database_alone() {
    let store = Store::new(Backend::Sqlite).await;
    let mut command = feedloom(&store.path(""), &["demo", "--listen", "127.0.0.1:0"]);
    command.env("DATABASE_URL", &store.url).env("FEEDLOOM_DATABASE_URL", &store.url);
    // The killed demo cannot remove its own scratch store.
    let scratch = TempDir::new().unwrap();
    let demo = Server::spawn(&store, command.env("TMPDIR", scratch.path())).await;

    let page = demo.page(&hot().first(20, None)).await;
    assert_eq!(page.items.len(), 20);
    let announced = edge_item(&demo.new_posts("", &page.live_cursor).await.next().await);
    assert!(!page.items.contains(&announced));
    assert_eq!(std::fs::read_dir(store.path("")).unwrap().count(), 0);
}

#[tokio::test]
async fn schema_prints_the_api_and_opens_no_database() {
    let directory = TempDir::new().unwrap();
    let schema = finish(&mut feedloom(directory.path(), &["schema"])).await.expect_code(0);
    assert_contains(&schema.stdout, "type FeedConnection");
    assert_eq!(std::fs::read_dir(directory.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn an_address_in_use_is_named() {
    let server = Server::start(Backend::Sqlite).await;
    let second = server.store.run(&["serve", "--listen", &server.address]).await.expect_failure();
    assert_contains(&second.stderr, &server.address);
}
