//! Going on from the stored position, with nothing lost or counted twice, or else with a gap.

use chrono::Utc;

use super::prelude::*;

on_both_databases!(
    a_restart_resumes_from_the_stored_position,
    a_failed_write_saves_no_position,
    lost_history_is_stored_as_a_gap,
);

/// The host was last asked for what follows the fifth of the steady posts.
#[track_caller]
fn assert_resumed_after_five(host: &Host) {
    let request = host.last_subscription();
    let expected = match request.protocol {
        V2 => Cursor::Seq(FIRST_SEQ + 4),
        Legacy => Cursor::Time(time_us(4 * PACE - 5)),
    };
    assert_eq!(request.cursor, Some(expected));
}

/// A store that has followed the host through five steady posts.
async fn stopped_after_five(backend: Backend, host: &Host) -> Store {
    host.emit(&steady_posts(0..5));
    let server = Follower::start(backend, host).await;
    server.catches_up(host).await;
    server.kill().await
}

async fn a_restart_resumes_from_the_stored_position(backend: Backend) {
    for protocol in Protocol::BOTH {
        let host = Host::start(protocol).await;
        let store = stopped_after_five(backend, &host).await;
        host.emit(&steady_posts(5..10));
        let server = Follower::on(&store, &host).await;
        server.holds_posts(0..10).await;
        assert_resumed_after_five(&host);
        assert_eq!(server.gaps().await, []);
    }
}

#[tokio::test]
async fn a_dropped_connection_resumes_and_announces_nothing_twice() {
    for protocol in Protocol::BOTH {
        for fault in [Fault::HangUp, Fault::Close] {
            let host = Host::start(protocol).await;
            let server = Follower::start(Sqlite, &host).await;
            let mut live = server.feed_events("", &server.live_cursor().await).await;
            host.emit(&steady_posts(0..5));
            server.catches_up(&host).await;
            host.inject(fault);
            host.emit(&steady_posts(5..10));
            for key in numbered("p", 0..10) {
                assert_eq!(live.next_event().await, format!("ADDED {}", uri(ANN, &key)));
            }
            assert_resumed_after_five(&host);
            assert_eq!(server.gaps().await, []);
        }
    }
}

#[tokio::test]
async fn a_restart_on_another_host_resumes_by_time() {
    for (before, after) in [(V2, V2), (V2, Legacy), (Legacy, V2)] {
        let (old, new) = (Host::start(before).await, Host::start(after).await);
        let store = stopped_after_five(Sqlite, &old).await;
        // The stored `seq` exists here too, and would skip posts.
        new.state().first_seq = FIRST_SEQ - 3;
        new.remember(&steady_posts(0..10));
        Follower::on(&store, &new).await.holds_posts(0..10).await;
        let cursor = new.subscriptions()[0].cursor;
        assert_eq!(cursor, Some(Cursor::Time(time_us(4 * PACE - 60))), "{before:?} to {after:?}");
    }
}

#[tokio::test]
async fn an_event_from_the_far_future_does_not_become_the_position() {
    let next_year = Utc::now().timestamp() - EPOCH + 365 * 24 * 60 * 60;
    for protocol in Protocol::BOTH {
        let (old, new) = (Host::start(protocol).await, Host::start(protocol).await);
        old.emit(&steady_posts(0..4));
        old.emit(&[favours(next_year, BOB, &uri(ANN, "p0"))]);
        old.emit(&steady_posts(4..5));
        let server = Follower::start(Sqlite, &old).await;
        server.catches_up(&old).await;

        // On another host both protocols resume by time.
        new.remember(&steady_posts(0..10));
        let server = Follower::on(&server.kill().await, &new).await;
        new.subscribed(1).await;
        let cursor = new.subscriptions()[0].cursor;
        assert_eq!(cursor, Some(Cursor::Time(time_us(4 * PACE - 60))), "{protocol:?}");
        server.holds_posts(0..10).await;
    }
}

#[tokio::test]
async fn an_overlap_keeps_the_position_and_a_quiet_stretch_is_no_gap() {
    for protocol in Protocol::BOTH {
        let (old, new) = (Host::start(protocol).await, Host::start(protocol).await);
        let store = stopped_after_five(Sqlite, &old).await;
        // Only this host has the like, which shows when the overlap is committed.
        let post = uri(ANN, "p0");
        new.remember(&[writes(0, ANN, "p0"), favours(1, BOB, &post)]);
        let server = Follower::on(&store, &new).await;
        wait_until("the like", async || server.field(&post, "likeCount").await == 1).await;

        let server = Follower::on(&server.kill().await, &new).await;
        new.subscribed(2).await;
        assert_eq!(server.source().await["position"], old.position().to_string(), "{protocol:?}");
        let cursor = new.last_subscription().cursor;
        assert_eq!(cursor, Some(Cursor::Time(time_us(4 * PACE - 60))), "{protocol:?}");

        new.emit(&steady_posts(1..6));
        new.inject(Fault::HangUp);
        new.emit(&steady_posts(100..101));
        server.catches_up(&new).await;
        server.holds_posts((0..6).chain([100])).await;
        assert_eq!(server.gaps().await, [], "{protocol:?}");
    }
}

/// The host renumbers its events from `first_seq` while the server is down.
async fn survives_renumbering(first_seq: i64, notices_future_cursors: bool) {
    let host = Host::start(V2).await;
    let store = stopped_after_five(Sqlite, &host).await;
    host.state().first_seq = first_seq;
    host.state().notices_future_cursors = notices_future_cursors;
    host.emit(&steady_posts(5..10));
    let server = Follower::on(&store, &host).await;
    host.subscribed(2).await;
    host.emit(&steady_posts(10..11));
    server.catches_up(&host).await;
    server.holds_posts(0..11).await;
    assert!(matches!(host.last_subscription().cursor, Some(Cursor::Time(_))));
    assert_eq!(server.gaps().await, []);
}

#[tokio::test]
async fn a_seq_below_the_hosts_numbers_is_replaced_by_time() {
    survives_renumbering(FIRST_SEQ * 5, false).await;
}

#[tokio::test]
async fn a_seq_above_the_hosts_numbers_is_replaced_by_time() {
    survives_renumbering(1, false).await;
    survives_renumbering(1, true).await;
}

#[tokio::test]
async fn a_seq_that_now_names_a_later_event_is_replaced_by_time() {
    survives_renumbering(FIRST_SEQ - 4, false).await;
}

async fn a_failed_write_saves_no_position(backend: Backend) {
    let host = Host::start(V2).await;
    host.emit(&steady_posts(0..50));
    let mut server = Follower::start(backend, &host).await;
    server.catches_up(&host).await;

    server.server.store.execute("ALTER TABLE post_content RENAME TO out_of_reach").await;
    host.emit(&steady_posts(50..100));
    wait_until("the write to fail", async || server.server.log().contains("post_content")).await;
    let store = server.kill().await;
    store.execute("ALTER TABLE out_of_reach RENAME TO post_content").await;

    Follower::on(&store, &host).await.holds_posts(0..100).await;
    store.assert_check_passes().await;
}

#[tokio::test]
async fn a_rejected_record_that_comes_again_is_counted_once() {
    let invalid = |second| writes(second, ANN, "invalid").with("text", json!(7));
    for protocol in Protocol::BOTH {
        let host = Host::start(protocol).await;
        host.emit(&[writes(0, ANN, "p0"), invalid(1), invalid(2)]);
        let server = Follower::start(Sqlite, &host).await;
        server.catches_up(&host).await;
        host.inject(Fault::HangUp);
        host.emit(&[writes(3, ANN, "p1"), invalid(4)]);
        server.catches_up(&host).await;
        assert_eq!(server.rejected().await, 3, "{protocol:?}");

        // The count starts again with the server.
        let server = Follower::on(&server.kill().await, &host).await;
        host.emit(&[writes(5, ANN, "p2")]);
        server.holds_posts(0..3).await;
        assert_eq!(server.rejected().await, 0, "{protocol:?} after a restart");
    }
}

async fn lost_history_is_stored_as_a_gap(backend: Backend) {
    for protocol in Protocol::BOTH {
        let host = Host::start(protocol).await;
        let store = stopped_after_five(backend, &host).await;
        host.emit(&steady_posts(5..25));
        host.forget_all_but(5);
        let server = Follower::on(&store, &host).await;
        server.holds_posts((0..5).chain(20..25)).await;
        let gap = [(4 * PACE, 20 * PACE)];
        assert_eq!(server.gaps().await, gap, "{protocol:?}");

        let server = Follower::on(&server.kill().await, &host).await;
        host.emit(&steady_posts(25..26));
        server.catches_up(&host).await;
        assert_eq!(server.gaps().await, gap, "{protocol:?} after a restart");
    }
}

#[tokio::test]
async fn history_that_holds_the_position_but_not_the_rewind_is_no_gap() {
    for protocol in Protocol::BOTH {
        let (old, new) = (Host::start(protocol).await, Host::start(protocol).await);
        let store = stopped_after_five(Sqlite, &old).await;
        new.remember(&[writes(4 * PACE - 1, BOB, "forgotten")]);
        new.remember(&steady_posts(4..10));
        new.forget_all_but(6);
        let server = Follower::on(&store, &new).await;
        server.holds_posts(0..10).await;
        assert_eq!(server.gaps().await, [], "{protocol:?}");
    }
}

#[tokio::test]
async fn the_last_hundred_gaps_are_kept() {
    let host = Host::start(Legacy).await;
    host.emit(&steady_posts(0..1));
    let server = Follower::start(Sqlite, &host).await;
    server.catches_up(&host).await;
    for round in 1..=102 {
        host.inject(Fault::HangUp);
        host.emit(&steady_posts(round * 10..round * 10 + 1));
        host.forget_all_but(1);
        server.catches_up(&host).await;
    }
    let expected = (2..102).map(|round| (round * 10 * PACE, (round + 1) * 10 * PACE));
    assert_eq!(server.gaps().await, Vec::from_iter(expected));
}
