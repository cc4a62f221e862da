//! The limits on the size of an event and of a line. Neighbours of what is too large are kept.

use crate::bluesky::prelude::*;
use crate::harness::blocks::{chain_block, comment};

const MAX_EVENT_BYTES: usize = 1 << 20;

/// Imports the lines into a new store, and returns what it said and the posts that it kept.
async fn import(
    format: &str,
    lines: &[String],
    given: Given,
    settings: &[(&str, usize)],
) -> (String, Vec<String>) {
    let store = Store::new(Sqlite).await;
    store.write("input.jsonl", json_lines(lines));
    let mut command = store.command(&["import", "--format", format, "input.jsonl"]);
    given.apply(&store, &mut command, settings);
    let import = finish(&mut command).await;
    (import.stdout + &import.stderr, store.serve().await.list(&latest()).await)
}

#[tokio::test]
async fn an_imported_event_over_the_limit_is_rejected() {
    for (given, limit) in Given::each(MAX_EVENT_BYTES, 2_000) {
        let settings = [("max_event_bytes", limit)];
        let (within, beyond) = (".".repeat(limit - 100), ".".repeat(limit + 1));
        let events = [
            post("p0", "ann").text(&within),
            post("huge", "ann").text(&beyond),
            post("titled", "ann").with("title", &beyond),
            profile("ann", &beyond),
            post("p1", "ann"),
        ];
        let lines = events.map(|event| event.to_string());
        let (report, kept) = import("events", &lines, given, &settings).await;
        assert_eq!(kept, ["p1", "p0"], "{given:?} {limit}");
        assert_contains(&report, "3 rejected");
        assert_contains(&report, "too large");
    }
}

#[tokio::test]
async fn a_block_keeps_its_other_operations() {
    let bodies = [("ann/p0", 10), ("ann/huge", MAX_EVENT_BYTES + 1), ("ann/p1", 10)];
    let operations = bodies.map(|(name, size)| comment(name, "art", &".".repeat(size)));
    let lines = [chain_block(0, &operations).to_string()];
    let (report, kept) = import("hive", &lines, Given::ByDefault, &[]).await;
    assert_eq!(kept, ["hive:ann/p1", "hive:ann/p0"]);
    assert_contains(&report, "too large");
}

#[tokio::test]
async fn a_server_limits_what_it_follows_and_what_is_published() {
    let (store, host) = (Store::new(Sqlite).await, Host::start(V2).await);
    let beyond = ".".repeat(2_001);
    host.emit(&steady_posts(0..1));
    host.emit(&[writes(1, BOB, "huge").with_card(&beyond)]);
    host.emit(&steady_posts(1..2));
    let mut command = follow_command(&store, &[&host.url], PATIENT);
    let server = Follower::spawn(&store, command.args(["--max-event-bytes", "2000"])).await;
    let source = server.source_when("a rejection", |source| source["rejected"] != json!([])).await;
    assert_eq!(server.rejected().await, 1);
    assert_contains(&string(&source["rejected"][0]["reason"]), "too large");

    // `publish` is all or nothing.
    let events = [post("small", "ann"), post("huge", "ann").text(&beyond)];
    let refusal = server.as_admin().try_publish(&events).await;
    assert_contains(&refusal.expect_error("BAD_USER_INPUT"), "too large");
    server.holds_posts(0..2).await;
}

#[tokio::test]
async fn a_line_over_the_limit_is_passed_over() {
    for (given, limit) in Given::each(16 << 20, 2_000) {
        let settings = [("max_line_bytes", limit)];
        let padded = |id, size: usize| {
            let line = post(id, "ann").to_string();
            line.clone() + &" ".repeat(size - line.len())
        };
        let lines = [padded("p0", limit - 1), padded("long", limit + 1), padded("p1", 100)];
        let (report, kept) = import("events", &lines, given, &settings).await;
        assert_eq!(kept, ["p1", "p0"], "{given:?} {limit}");
        assert_contains(&report, "input.jsonl:2");
    }
}
