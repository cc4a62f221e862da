//! The `graphql-transport-ws` protocol.

use crate::harness::*;

on_both_databases!(
    one_socket_carries_several_subscriptions,
    a_ping_gets_a_pong,
    protocol_violations_close_with_the_protocols_codes,
    a_bad_operation_is_an_error_that_leaves_the_socket_open,
    a_socket_follows_the_rules_for_who_is_asking,
);

async fn one_socket_carries_several_subscriptions(backend: Backend) {
    let server = Server::start(backend).await;
    let start = server.live_cursor().await;
    let mut socket = server.connect().await;
    for name in ["a", "b"] {
        socket.start(name, &new_posts_query(&format!(r#"feed: {{tag: "{name}"}}"#), &start)).await;
    }
    for name in ["b", "a"] {
        server.publish(&[post(name, "ann").with("tags", [name])]).await;
        let message = socket.receive().await.unwrap();
        assert_eq!(message["id"], name);
        assert_eq!(edge_item(&result_of(message)), name);
    }

    // The pong shows that the server has read the `complete` before it.
    socket.send(json!({"type": "complete", "id": "a"})).await;
    socket.send(json!({"type": "ping"})).await;
    while socket.receive().await.unwrap()["type"] != "pong" {}
    for name in ["a", "b"] {
        server.publish(&[post(&format!("{name}2"), "ann").with("tags", [name])]).await;
    }
    assert_eq!(edge_item(&socket.next().await), "b2");
}

async fn a_ping_gets_a_pong(backend: Backend) {
    let server = Server::start(backend).await;
    let mut socket = server.connect().await;
    socket.send(json!({"type": "ping"})).await;
    assert_eq!(socket.receive().await.unwrap()["type"], "pong");
}

async fn protocol_violations_close_with_the_protocols_codes(backend: Backend) {
    let server = Server::start(backend).await;
    let query = "subscription { newPosts { cursor } }";

    let mut socket = server.open_socket().await;
    socket.start("1", query).await;
    assert_eq!(socket.receive().await, Err(4401), "subscribing before the handshake");

    let mut socket = server.connect().await;
    socket.send(json!({"type": "connection_init"})).await;
    assert_eq!(socket.receive().await, Err(4429), "a second handshake");

    let mut socket = server.subscribe(query).await;
    socket.start("1", query).await;
    assert_eq!(socket.receive().await, Err(4409), "an id in use");

    let mut socket = server.connect().await;
    socket.start(&"1".repeat(257), query).await;
    assert_eq!(socket.receive().await, Err(4400), "an overlong id");

    for text in ["not JSON", r#"{"type": "shout"}"#] {
        let mut socket = server.connect().await;
        socket.send_text(text).await;
        assert_eq!(socket.receive().await, Err(4400), "{text}");
    }
}

async fn a_bad_operation_is_an_error_that_leaves_the_socket_open(backend: Backend) {
    let server = Server::start(backend).await;
    let start = server.live_cursor().await;
    let mut socket = server.connect().await;
    let nested = "replies(first: 100) { nodes { ".repeat(3) + "ref" + &" } }".repeat(3);
    for (query, code) in [
        ("subscription {", "BAD_USER_INPUT"),
        ("subscription { noSuchField }", "BAD_USER_INPUT"),
        (
            r#"subscription { newPosts(feed: {tag: "a", category: "b"}) { cursor } }"#,
            "BAD_USER_INPUT",
        ),
        (&format!("subscription {{ newPosts {{ node {{ {nested} }} }} }}"), "TOO_COSTLY"),
    ] {
        socket.start("1", query).await;
        socket.expect_error(code).await;
    }
    socket.start("1", &new_posts_query("", &start)).await;
    server.publish(&[post("p1", "ann")]).await;
    assert_eq!(edge_item(&socket.next().await), "p1");
}

async fn a_socket_follows_the_rules_for_who_is_asking(backend: Backend) {
    let server = Server::start(backend).await;
    let start = server.live_cursor().await;
    server.publish(&[post("p1", "ann")]).await;

    let mut socket = server.connect().await;
    socket
        .start("1", r#"mutation { publish(events: [{delete: {post: "p1"}}]) { accepted } }"#)
        .await;
    let answer = socket.receive().await.unwrap();
    assert!(!answer.to_string().contains(r#""accepted":"#), "{answer}");
    assert!(server.has_post("p1").await);

    // An unproven viewer may be turned away at the handshake or at the subscription.
    let mut socket = server.open_socket().await;
    socket.send(json!({"type": "connection_init", "payload": {"X-Viewer": "app:ann"}})).await;
    match socket.receive().await {
        Err(code) => assert_eq!(code, 4403),
        Ok(_) => {
            socket.start("1", &new_posts_query("", &start)).await;
            socket.expect_error("UNAUTHENTICATED").await;
        }
    }
}
