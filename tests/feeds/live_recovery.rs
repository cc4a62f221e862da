//! Subscribers that drop, fall behind or come back too late.

use crate::harness::*;

on_both_databases!(
    a_subscriber_resumes_from_any_cursor_after_a_crash,
    whatever_is_delivered_can_be_queried_on_another_server,
    a_cursor_from_another_database_is_refused,
    expired_history_is_a_gap_or_an_error,
    a_stalled_subscriber_holds_up_nobody_and_loses_nothing,
);

async fn a_subscriber_resumes_from_any_cursor_after_a_crash(backend: Backend) {
    let server = Server::start(backend).await;
    let mut live = server.new_posts("", &server.live_cursor().await).await;
    // One commit, so that the cursors have to point inside it.
    server.publish(&posts("p", "ann", 4)).await;
    let mut cursors = Vec::new();
    for _ in 0..4 {
        cursors.push(string(&live.next().await["cursor"]));
    }

    let server = server.kill_and_restart().await;
    server.publish(&[post("p4", "ann"), post("marker", "ann")]).await;
    for (cursor, next) in cursors.iter().zip(1..) {
        let resumed = server.new_posts("", cursor).await.posts_before("marker").await;
        assert_eq!(resumed, numbered("p", next..5));
    }
}

async fn whatever_is_delivered_can_be_queried_on_another_server(backend: Backend) {
    let writer = Server::start(backend).await;
    let reader = writer.store.serve().await;
    let start = writer.live_cursor().await;
    let listen = async |server: &Server| {
        let mut live = server.new_posts("", &start).await;
        for id in numbered("p", 0..20) {
            assert_eq!(edge_item(&live.next().await), id);
            assert!(server.has_post(&id).await);
        }
    };
    let large: Vec<_> =
        posts("p", "ann", 20).into_iter().map(|p| p.text(&"word ".repeat(12_000))).collect();
    tokio::join!(writer.publish_in_chunks(&large, 1), listen(&writer), listen(&reader));
}

async fn a_cursor_from_another_database_is_refused(backend: Backend) {
    let (ours, theirs) = (Server::start(backend).await, Server::start(backend).await);
    for server in [&ours, &theirs] {
        server.publish(&[post("p1", "ann")]).await;
    }
    for cursor in [&theirs.live_cursor().await, "nonsense"] {
        assert_contains(
            &ours.new_posts("", cursor).await.expect_error("BAD_USER_INPUT").await,
            "cursor",
        );
        ours.feed_events("", cursor).await.expect_error("BAD_USER_INPUT").await;
    }
}

async fn expired_history_is_a_gap_or_an_error(backend: Backend) {
    let server = Store::new(backend).await.serve_with(&["--live-history", "1s"]).await;
    let start = server.live_cursor().await;
    server.publish_in_chunks(&[post("lost", "ann"), post("also-lost", "ann")], 1).await;
    wait_until("the history to expire", async || {
        let first = server.feed_events("", &start).await.next_event().await;
        assert!(first == "ADDED lost" || first == "GAP", "{first}");
        first == "GAP"
    })
    .await;
    server.new_posts("", &start).await.expect_error("CURSOR_EXPIRED").await;

    let mut live = server.feed_events("", &start).await;
    let gap = live.next().await;
    assert_eq!(gap["kind"], "GAP");
    // A cursor stays good for as long as nothing after it has been dropped.
    let mut resumed = server.feed_events("", &string(&gap["cursor"])).await;
    server.publish(&[post("fresh", "ann")]).await;
    assert_eq!(live.next_event().await, "ADDED fresh");
    assert_eq!(resumed.next_event().await, "ADDED fresh");
}

async fn a_stalled_subscriber_holds_up_nobody_and_loses_nothing(backend: Backend) {
    const POSTS: i64 = 2_000;

    let server = Server::start(backend).await;
    let mut cursor = server.live_cursor().await;
    // About 16 MB in all, which overflows the sockets' buffers.
    let copies: String = (0..8).map(|n| format!("copy{n}: text ")).collect();
    let bulky =
        new_posts_query("", &cursor).replace("node { ref }", &format!("node {{ ref {copies} }}"));
    let mut stalled = server.subscribe(&bulky).await;
    let mut healthy = server.new_posts("", &cursor).await;

    let mut events: Vec<_> =
        posts("p", "ann", POSTS).into_iter().map(|p| p.text(&"x".repeat(1_000))).collect();
    events.push(post("marker", "ann"));
    let ((), heard) =
        tokio::join!(server.publish_in_chunks(&events, 250), healthy.posts_before("marker"));
    assert_eq!(heard, numbered("p", 0..POSTS));

    for id in heard {
        let edge = match stalled.receive().await {
            Ok(message) => result_of(message),
            Err(code) => {
                assert!(TRY_AGAIN.contains(&code), "closed with {code}");
                stalled = server.new_posts("", &cursor).await;
                stalled.next().await
            }
        };
        assert_eq!(edge_item(&edge), id);
        cursor = string(&edge["cursor"]);
    }
}
