//! Following hosts that stall, fail or send nonsense.

use std::time::Duration;

use super::prelude::*;
use super::wire::{as_v2, time_of, v2_message, v2_notice};
use crate::fakes::hive::ClosedPort;

#[tokio::test]
async fn a_silent_stream_is_opened_again_with_or_without_pings() {
    for protocol in Protocol::BOTH {
        for fault in [Fault::Silence, Fault::OnlyPings] {
            let host = Host::start(protocol).await;
            host.emit(&steady_posts(0..5));
            host.inject(fault);
            host.emit(&steady_posts(5..10));
            let server = Follower::with(&Store::new(Sqlite).await, &[&host.url], IMPATIENT).await;
            server.holds_posts(0..10).await;
            assert!(!server.source().await["lastError"].is_null());
            host.assert_all_went_as_planned();
        }
    }
}

#[tokio::test]
async fn a_stream_that_keeps_sending_outlasts_the_stall_timeout() {
    let host = Host::start(V2).await;
    let settings = "stall_timeout = \"3s\"";
    let server = Follower::with(&Store::new(Sqlite).await, &[&host.url], settings).await;
    let mut numbers = 0..;
    wait_until("the stream to outlast the timeout", async || {
        let number = numbers.next().unwrap();
        host.emit(&steady_posts(number..number + 1));
        server.catches_up(&host).await;
        host.subscriptions()[0].made.elapsed() > Duration::from_secs(4)
    })
    .await;
    assert_eq!(host.subscriptions().len(), 1);
}

/// The first of two hosts fails after five posts. The second saw every event half a minute sooner.
async fn fails_over(protocols: [Protocol; 2], settings: &str, fail: impl Fn(&Host)) {
    let (first, second) = (Host::start(protocols[0]).await, Host::start(protocols[1]).await);
    // Claims that neither host's clock clamps keep the posts in order.
    let backdate = |(post, n): (Value, i64)| post.claiming(n * PACE - 30);
    let mut events: Vec<_> = steady_posts(0..10).into_iter().zip(0..).map(backdate).collect();
    first.emit(&events[..5]);
    for event in &mut events {
        event["time_us"] = json!(time_of(event) - 30 * MICROS);
    }
    second.state().first_seq = FIRST_SEQ - 3;
    second.remember(&events);

    let store = Store::new(Sqlite).await;
    let server = Follower::with(&store, &[&first.url, &second.url], settings).await;
    first.subscribed(1).await;
    fail(&first);
    server.holds_posts(0..10).await;
    assert_eq!(second.subscriptions()[0].cursor, Some(Cursor::Time(time_us(4 * PACE - 60))));
    assert!(!server.source().await["lastError"].is_null());
    assert_eq!(server.gaps().await, []);
    store.assert_check_passes().await;
}

#[tokio::test]
async fn a_host_that_goes_down_is_left_for_the_next() {
    for protocols in [[V2, V2], [V2, Legacy], [Legacy, V2]] {
        fails_over(protocols, PATIENT, |host| {
            host.state().is_down = true;
            host.inject(Fault::Close);
        })
        .await;
    }
}

#[tokio::test]
async fn a_host_that_stalls_is_left_for_the_next() {
    fails_over([V2, V2], IMPATIENT, |host| host.inject(Fault::OnlyPings)).await;
}

#[tokio::test]
async fn a_host_that_sends_an_error_frame_is_left_for_the_next() {
    fails_over([V2, V2], PATIENT, |host| host.inject(Fault::Error("ConsumerTooSlow"))).await;
}

#[tokio::test]
async fn a_host_that_refuses_or_never_answers_is_passed_over() {
    let closed = ClosedPort::reserve();
    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = Host::start(V2).await;
    host.emit(&steady_posts(0..3));
    let dead = [closed.url().replace("http", "ws"), format!("ws://{}", mute.local_addr().unwrap())];
    let settings = format!("{PATIENT}\nrequest_timeout = \"1s\"");
    let store = Store::new(Sqlite).await;
    Follower::with(&store, &[&dead[0], &dead[1], &host.url], &settings)
        .await
        .holds_posts(0..3)
        .await;
}

#[tokio::test]
async fn an_outage_is_shown_and_retried_ever_more_slowly() {
    let host = Host::start(V2).await;
    host.emit(&steady_posts(0..5));
    let server = Follower::start(Sqlite, &host).await;
    server.catches_up(&host).await;

    host.state().is_down = true;
    host.inject(Fault::HangUp);
    host.emit(&steady_posts(5..10));
    host.subscribed(6).await;
    let source = server.source().await;
    assert_eq!(source["connected"], false);
    assert_contains(&string(&source["lastError"]), "503");
    server.holds_posts(0..5).await;
    for (pair, round) in host.subscriptions()[1..6].windows(2).zip(0..) {
        let wait = pair[1].made - pair[0].made;
        assert!(wait >= Duration::from_millis(100 << round), "{wait:?} in round {round}");
    }

    host.state().is_down = false;
    server.holds_posts(0..10).await;
    assert_eq!(server.source().await["connected"], true);
}

/// A host of each protocol, and one that compresses.
async fn every_kind_of_host() -> [Host; 3] {
    let compressing = Host::start(V2).await;
    compressing.state().dictionary = Some(train_dictionary(100_001));
    [Host::start(Legacy).await, Host::start(V2).await, compressing]
}

#[tokio::test]
async fn a_frame_that_cannot_be_read_is_counted_and_passed() {
    let unreadable = [
        Fault::Frame("not JSON".into()),
        Fault::Frame(r#"{"did": "did:plc:cut"#.into()),
        Fault::Frame("[1, 2]".into()),
        Fault::Frame("[".repeat(100_000)),
        Fault::Binary(vec![0xff, 0xfe, 0, 1]),
    ];
    for host in every_kind_of_host().await {
        host.emit(&steady_posts(0..2));
        unreadable.iter().for_each(|fault| host.inject(fault.clone()));
        host.emit(&steady_posts(2..4));
        let server = Follower::start(Sqlite, &host).await;
        server.holds_posts(0..4).await;
        assert_eq!(server.rejected().await, unreadable.len() as u64);
        assert_eq!(host.subscriptions().len(), 1);
    }
}

#[tokio::test]
async fn unknown_kinds_notices_and_fields_are_no_fault() {
    let host = Host::start(V2).await;
    host.emit(&steady_posts(0..1));
    host.inject(Fault::Frame(v2_notice("SomethingNew").to_string()));
    host.inject(Fault::Frame(v2_message("weather", json!({"outlook": "fine"})).to_string()));
    let mut extended = steady_posts(1..2);
    extended[0]["commit"]["proof"] = json!({"depth": [1, 2]});
    host.emit(&extended);
    let server = Follower::start(Sqlite, &host).await;
    server.holds_posts(0..2).await;
    assert_eq!((server.rejected().await, host.subscriptions().len()), (0, 1));
}

#[tokio::test]
async fn a_frame_over_the_limit_is_not_read() {
    let padded = |event: Value, size: usize| {
        let frame = as_v2(FIRST_SEQ + 2, &event).to_string();
        Fault::Frame(frame.clone() + &" ".repeat(size - frame.len()))
    };
    for (given, limit) in [(Given::ByDefault, 32 << 20), (Given::Flag, 5_000)] {
        let [_, plain, compressing] = every_kind_of_host().await;
        for host in [plain, compressing] {
            host.emit(&steady_posts(0..2));
            host.inject(padded(writes(2 * PACE, BOB, "huge"), limit + 1));
            host.emit(&steady_posts(2..4));
            let store = Store::new(Sqlite).await;
            let mut command = follow_command(&store, &[&host.url], PATIENT);
            given.apply(&store, &mut command, &[("max_frame_bytes", limit)]);
            Follower::spawn(&store, &mut command).await.holds_posts(0..4).await;
            host.assert_all_went_as_planned();
        }
    }
}
