//! `/readyz`, `/metrics`, the log and shell completions.

use super::{get, metric};
use crate::fakes::hive::Network::Hive;
use crate::fakes::hive::{Chain, FIRST, Follower, Node};
use crate::harness::Backend::Sqlite;
use crate::harness::*;

on_both_databases!(readiness_is_red_while_writes_fail_and_recovers_by_itself);

/// Fails every batch, as a full disk would, and returns the statement that ends the fault.
async fn refuse_writes(store: &Store, backend: Backend) -> &'static str {
    let (plant, remove) = match backend {
        Backend::Sqlite => (
            "CREATE TRIGGER fault BEFORE UPDATE ON head BEGIN SELECT RAISE(ABORT, 'planted fault'); END",
            "DROP TRIGGER fault",
        ),
        Backend::Postgres => (
            "ALTER TABLE head ADD CONSTRAINT fault CHECK (FALSE) NOT VALID",
            "ALTER TABLE head DROP CONSTRAINT fault",
        ),
    };
    store.execute(plant).await;
    remove
}

async fn readiness_is_red_while_writes_fail_and_recovers_by_itself(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("before", "ann").at(0)]).await;
    assert_eq!(get(&server, "/readyz").await.0, 200);
    assert_eq!(metric(&server, "failed_commits_total").await, 0.0);

    let repair = refuse_writes(&server.store, backend).await;
    let response = server.as_admin().try_publish(&[post("refused", "ann")]).await;
    assert!(matches!(response.code(), Some("INTERNAL" | "UNAVAILABLE")), "{response:?}");
    wait_until("another try", async || metric(&server, "failed_commits_total").await > 1.0).await;
    let (status, reason) = get(&server, "/readyz").await;
    assert_eq!(status, 503);
    assert_contains(&reason, "cannot be written");
    assert_eq!(get(&server, "/healthz").await.0, 200);
    assert_eq!(server.list(&latest()).await, ["before"]);

    server.store.execute(repair).await;
    wait_until("readiness", async || get(&server, "/readyz").await.0 == 200).await;
    server.publish(&[post("after", "ann").at(1)]).await;
    assert_eq!(server.list(&latest()).await, ["after", "before"]);
}

#[tokio::test]
async fn metrics_count_events_batches_and_queries() {
    let server = Server::start(Sqlite).await;
    let batches = metric(&server, "commit_seconds_count").await;
    // The second time they are already known, which counts too.
    for _ in 0..2 {
        server.publish(&posts("p", "ann", 3)).await;
    }
    // Each differs, as identical requests share one query.
    for name in numbered("p", 0..4) {
        server.has_post(&name).await;
    }
    for (name, value) in [
        ("events_total", 6.0),
        ("query_seconds_count", 4.0),
        ("query_seconds_bucket{le=\"+Inf\"}", 4.0),
        ("queued_actions", 0.0),
    ] {
        assert_eq!(metric(&server, name).await, value, "{name}");
    }
    // Upkeep can add batches of its own.
    assert!(metric(&server, "commit_seconds_count").await >= batches + 2.0);
    assert!(get(&server, "/metrics").await.1.ends_with("# EOF\n"));
}

#[tokio::test]
async fn metrics_describe_each_source() {
    let node = Node::start(Chain::busy(Hive, FIRST + 2)).await;
    let follower = Follower::start(Sqlite, &node).await;
    let of_hive = async |name| metric(&follower, &format!("{name}{{source=\"hive\"}}")).await;
    follower.reaches(FIRST + 2).await;
    assert_eq!(of_hive("source_leading").await, 1.0);
    assert_eq!(of_hive("source_connected").await, 1.0);

    // The lag only grows from here, so the API's figure lies between two of these.
    let before = of_hive("source_lag_seconds").await;
    let lag = follower.data("{ sources { lagSeconds } }").await["sources"][0]["lagSeconds"].take();
    let around = before..=of_hive("source_lag_seconds").await;
    assert!(around.contains(&lag.as_f64().unwrap()), "{lag} is not in {around:?}");
}

#[track_caller]
fn json_entries(log: &str) -> Vec<Value> {
    log.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
}

#[tokio::test]
async fn a_json_log_has_one_object_to_a_line() {
    let mut server = Store::new(Sqlite).await.serve_with(&["--log-format", "json"]).await;
    refuse_writes(&server.store, Sqlite).await;
    server.as_admin().try_publish(&[post("p", "ann")]).await;

    let entries = json_entries(&server.log());
    let entry = entries.iter().find(|entry| entry["level"] == "WARN").expect("a warning");
    assert_eq!(entry["message"], "a batch could not be committed");
    assert_contains(&string(&entry["error"]), "planted fault");
    assert!(unix_micros(&entry["timestamp"]) > EPOCH * MICROS);
}

#[tokio::test]
async fn a_json_log_holds_the_error_that_ends_the_server() {
    let store = Store::new(Sqlite).await;
    let flags = ["--log-format", "json", "--trusted-proxies", "junk"];
    let failure = finish(store.serve_command().args(flags)).await.expect_failure();
    let last = json_entries(&failure.stderr).pop().expect("an entry");
    assert_eq!(last["level"], "ERROR");
    assert_contains(&last.to_string(), "should look like 10.0.0.1");
}

#[tokio::test]
async fn completions_name_commands_and_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let mut command = feedloom(&std::env::temp_dir(), &["completions", shell]);
        let script = finish(&mut command).await.expect_code(0).stdout;
        for word in ["backup", "max-query-time"] {
            assert_contains(&script, word);
        }
    }
}
