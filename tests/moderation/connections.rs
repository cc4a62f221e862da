//! Subscribing to a labeler, and staying subscribed.

use super::prelude::*;

on_both_databases!(
    a_killed_server_resumes_with_nothing_lost_or_logged_twice,
    an_outdated_cursor_is_stored_as_a_gap,
    a_labeler_that_lost_its_history_is_replayed_from_the_start,
);

async fn wait_for_subscriptions(labeler: &Labeler, count: usize) {
    wait_until("a subscription", async || labeler.cursors().len() >= count).await;
}

#[tokio::test]
async fn a_labeler_can_be_named_by_a_variable() {
    let operator = Operator::new(Sqlite).await;
    operator.network.configure(&operator.store, LOCAL);
    operator.labeler.emit(label(ANN, "spam"));
    let mut command = operator.serve_command();
    let server = Server::spawn(&operator.store, command.env("FEEDLOOM_LABELER", LABELER)).await;
    let source = caught_up(&server, &operator.labeler).await;
    assert_eq!((&source["connected"], &source["lastError"]), (&json!(true), &Value::Null));
    assert_eq!(operator.labeler.cursors(), ["0"]);
}

#[tokio::test]
async fn a_labeler_that_is_not_a_did_stops_the_server() {
    let operator = Operator::new(Sqlite).await;
    let serve = finish(operator.serve_command().args(["--labeler", "not-a-did"])).await;
    assert_contains(&serve.expect_failure().stderr, "not-a-did");
}

async fn a_killed_server_resumes_with_nothing_lost_or_logged_twice(backend: Backend) {
    let operator = Operator::new(backend).await;
    let labeler = &operator.labeler;
    let values = numbered("v", 0..180);
    for (round, values) in values.chunks(60).enumerate() {
        labeler.stream().replays_the_cursor = round == 1;
        let server = operator.serve().await;
        operator.deliver(&server, label(ANN, &values[0])).await;
        let burst: Vec<_> = values[1..].iter().map(|it| labeler.sign(&label(ANN, it))).collect();
        let committed = labeler.stream().last_seq().to_string();
        for signed in burst {
            labeler.emit_signed(&[signed]);
        }
        source_when(&server, labeler, "progress", |source| source["position"] != committed).await;
        server.kill().await;
    }
    let server = operator.serve().await;
    operator.deliver(&server, label(BOB, "last")).await;
    assert_eq!(logged(&server, &format!("account: {}", json!(ANN))).await, values);
    let cursors: Vec<i64> = labeler.cursors().iter().map(|it| it.parse().unwrap()).collect();
    assert!(cursors.is_sorted_by(|a, b| a < b), "{cursors:?}");
}

#[tokio::test]
async fn a_broken_stream_is_resumed_from_its_position() {
    let operator = Operator::new(Sqlite).await;
    let labeler = &operator.labeler;
    let server = operator.serve().await;
    let whole = frame("#labels", &json!({"seq": 99, "labels": []}));
    let breaks = [
        None,
        Some(error_frame("ConsumerTooSlow")),
        Some(vec![0xff; 8]),
        Some(whole[..whole.len() - 1].to_vec()),
    ];
    for (number, interruption) in breaks.iter().enumerate() {
        operator.deliver(&server, label(ANN, &format!("v{number}"))).await;
        match interruption {
            Some(frame) => labeler.stream().interject(frame),
            None => labeler.stream().disconnect(),
        }
        wait_for_subscriptions(labeler, number + 2).await;
    }
    operator.deliver(&server, label(ANN, "v4")).await;
    assert_eq!(labeler.cursors(), numbered("", 0..5));
    assert_eq!(logged(&server, "").await, numbered("v", 0..5));
}

#[tokio::test]
async fn unknown_kinds_of_frame_are_passed_over() {
    let operator = Operator::new(Sqlite).await;
    let server = operator.serve().await;
    operator.deliver(&server, label(ANN, "before")).await;
    for unknown in [
        frame("#novel", &json!({"labels": "of another shape"})),
        frame("#info", &json!({"name": "Novel"})),
        [dag_cbor(&json!({"op": 2})), dag_cbor(&json!({}))].concat(),
    ] {
        operator.labeler.stream().interject(&unknown);
    }
    operator.deliver(&server, label(ANN, "after")).await;
    assert_eq!(caught_up(&server, &operator.labeler).await["gaps"], json!([]));
    assert_eq!(operator.labeler.cursors(), ["0"]);
}

#[tokio::test]
async fn a_wild_seq_loses_no_later_label() {
    const WILD: i64 = 1 << 50;
    let operator = Operator::new(Sqlite).await;
    let labeler = &operator.labeler;
    let server = operator.serve().await;
    let wild = frame("#labels", &json!({"seq": WILD, "labels": []}));
    operator.deliver(&server, label(ANN, "before")).await;
    labeler.stream().interject(&wild);
    operator.deliver(&server, label(ANN, "after")).await;
    assert_eq!(labeler.cursors(), ["0"]);

    // As the last frame of a connection, it becomes the cursor of the next.
    labeler.stream().interject(&wild);
    labeler.stream().disconnect();
    operator.deliver(&server, label(ANN, "reconnected")).await;
    assert_eq!(logged(&server, "").await, ["before", "after", "reconnected"]);
}

async fn an_outdated_cursor_is_stored_as_a_gap(backend: Backend) {
    let operator = Operator::new(backend).await;
    let server = operator.serve().await;
    operator.deliver(&server, label(ANN, "before")).await;
    server.kill().await;
    operator.labeler.emit(label(ANN, "lost"));
    operator.labeler.stream().forget_history();

    let server = operator.serve().await;
    operator.deliver(&server, label(ANN, "after")).await;
    assert_eq!(logged(&server, "").await, ["before", "after"]);
    server.kill().await;
    let source = caught_up(&*operator.serve().await, &operator.labeler).await;
    assert_eq!(array(&source["gaps"]).len(), 1, "{source}");
}

async fn a_labeler_that_lost_its_history_is_replayed_from_the_start(backend: Backend) {
    let operator = Operator::new(backend).await;
    let labeler = &operator.labeler;
    let server = operator.serve().await;
    let kept = label(ANN, "kept");
    for label in [kept.clone(), label(ANN, "spam"), label(BOB, "a"), label(BOB, "b")] {
        operator.deliver(&server, label).await;
    }
    server.kill().await;

    // Restored from a backup, it gives `seq` 2 to another label of the same subject and value.
    labeler.stream().history.clear();
    labeler.emit(kept);
    labeler.emit(label(ANN, "spam").negated());
    let server = operator.serve().await;
    caught_up(&server, labeler).await;
    assert_eq!(labeler.cursors(), ["0", "4", "0"]);
    assert_eq!(logged(&server, "").await, ["kept", "spam", "a", "b", "-spam"]);
    assert_eq!(labels_on(&server, ANN).await, ["kept"]);
}

#[tokio::test]
async fn a_quiet_labeler_is_healthy_until_it_stops_answering_pings() {
    let operator = Operator::new(Sqlite).await;
    let labeler = &operator.labeler;
    operator.configure("request_timeout = \"1s\"\nstall_timeout = \"1s\"");
    let server = operator.serve().await;
    operator.deliver(&server, label(ANN, "before")).await;
    let subscriptions = labeler.cursors().len();
    wait_until("pings", async || labeler.stream().pings() >= 3).await;
    assert_eq!(caught_up(&server, labeler).await["connected"], true);
    assert_eq!(labeler.cursors().len(), subscriptions);

    labeler.stream().freeze_connections();
    operator.deliver(&server, label(ANN, "after")).await;
    assert_eq!(labeler.cursors().last().unwrap(), "1");
}

#[tokio::test]
async fn a_labeler_that_is_down_is_reported_and_holds_up_no_other() {
    let operator = Operator::new(Sqlite).await;
    let down = Labeler::start(&operator.network, OTHER_LABELER).await;
    down.emit(label(BOB, "late"));
    let outages = [
        operator.network.directory.inject(OTHER_LABELER, Fault::Status(500)),
        down.host.inject("", Fault::Status(503)),
    ];
    let server = operator.serve_both_labelers().await;
    for outage in outages {
        outage.struck(2).await;
        let source = source_when(&server, &down, "an error", |it| !it["lastError"].is_null()).await;
        assert_eq!(source["connected"], false);
        operator.deliver(&server, label(ANN, "prompt")).await;
        outage.lift();
    }
    caught_up(&server, &down).await;
    assert_eq!(logged(&server, "").await, ["prompt", "prompt", "late"]);
}

#[tokio::test]
async fn a_labeler_that_moves_is_found_at_its_new_host() {
    let operator = Operator::new(Sqlite).await;
    let server = operator.serve().await;
    operator.deliver(&server, label(ANN, "before")).await;

    let moved = Labeler::start(&operator.network, LABELER).await;
    moved.stream().history = operator.labeler.stream().history.clone();
    moved.emit(label(ANN, "after"));
    operator.labeler.host.inject("", Fault::Status(404));
    operator.labeler.stream().disconnect();
    caught_up(&server, &moved).await;
    assert_eq!(logged(&server, "").await, ["before", "after"]);
}

#[tokio::test]
async fn a_labeler_at_a_private_address_is_not_contacted() {
    let operator = Operator::new(Sqlite).await;
    let labeler = &operator.labeler;
    operator.network.configure(&operator.store, "resolve_rate = 0");
    operator.network.dns.point_at_loopback("labeler.example.com");
    for origin in [
        "http://127.0.0.1",
        "https://127.0.0.1",
        "https://localhost",
        "https://labeler.example.com",
    ] {
        let url = format!("{origin}:{}", labeler.host.address.port());
        labeler.publish_host(&operator.network, &url);
        let server = serve_configured(&operator.store, &["--labeler", LABELER]).await;
        source_when(&server, labeler, "an error", |source| !source["lastError"].is_null()).await;
        assert_eq!(labeler.host.connections(), 0, "{url}");
    }
}
