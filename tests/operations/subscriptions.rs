//! The limits on subscriptions, in all and on one socket.

use super::{NEW_POSTS, open_stream, wait_for_subscriptions};
use crate::harness::*;

#[tokio::test]
async fn sockets_and_streams_share_the_seats_and_free_them() {
    let server = Store::new(Backend::Sqlite).await.serve_with(&["--max-subscriptions", "2"]).await;
    let live = server.live_cursor().await;
    let socket = server.subscribe(NEW_POSTS).await;
    let stream = open_stream(&server, NEW_POSTS).await;
    wait_for_subscriptions(&server, 2).await;

    let mut late = server.subscribe(NEW_POSTS).await;
    assert_contains(&late.expect_error("UNAVAILABLE").await, "limit of 2 subscriptions");
    let refusal = open_stream(&server, NEW_POSTS).await.text().await.unwrap();
    assert_contains(&refusal, "limit of 2 subscriptions");
    // A query takes no seat.
    assert_contains(&open_stream(&server, "{ __typename }").await.text().await.unwrap(), "Query");

    drop(stream);
    wait_for_subscriptions(&server, 1).await;
    late.start("2", &new_posts_query("", &live)).await;
    server.publish(&[post("p", "ann")]).await;
    assert_eq!(edge_item(&late.next().await), "p");

    drop(socket);
    wait_for_subscriptions(&server, 1).await;
    late.send(json!({"type": "complete", "id": "2"})).await;
    wait_for_subscriptions(&server, 0).await;
}

#[tokio::test]
async fn a_subscription_that_fails_keeps_no_seat() {
    let server = Store::new(Backend::Sqlite).await.serve_with(&["--max-subscriptions", "1"]).await;
    let mut socket = server.new_posts("", "junk").await;
    socket.expect_error("BAD_USER_INPUT").await;
    wait_for_subscriptions(&server, 0).await;
    // It is refused for want of `Accept: text/event-stream`, after it has taken its seat.
    server.query(NEW_POSTS).await.expect_error("BAD_USER_INPUT");
    wait_for_subscriptions(&server, 0).await;
}

#[tokio::test]
async fn a_socket_carries_only_so_many_operations_at_once() {
    let store = Store::new(Backend::Sqlite).await;
    for (given, limit) in Given::each(100, 2) {
        let server = store.serve_given(given, &[("max_socket_operations", limit.into())]).await;
        let mut socket = server.connect().await;
        for id in 0..=limit {
            socket.start(&id.to_string(), NEW_POSTS).await;
        }
        assert_contains(&socket.expect_error("TOO_COSTLY").await, &format!("{limit} operations"));
        wait_for_subscriptions(&server, limit).await;

        socket.send(json!({"type": "complete", "id": "0"})).await;
        socket.start("0", "{ __typename }").await;
        while socket.receive().await.unwrap()["type"] != "next" {}
    }
}
