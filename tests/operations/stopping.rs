//! Stopping on a signal.

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use super::{NEW_POSTS, open_stream, start_post, wait_for_subscriptions};
use crate::harness::*;

/// "Service Restart", after which clients reconnect.
const RESTARTING: u16 = 1012;

on_both_databases!(
    sigterm_closes_subscribers_so_that_they_reconnect,
    sigterm_finishes_the_batch_in_hand
);

async fn sigterm_closes_subscribers_so_that_they_reconnect(backend: Backend) {
    let mut server = Server::start(backend).await;
    let stream = open_stream(&server, NEW_POSTS).await;
    let mut socket = server.subscribe(NEW_POSTS).await;
    wait_for_subscriptions(&server, 2).await;

    server.signal("TERM");
    // A body that was cut off would be an error here, and `complete` would stop a client for good.
    let events = stream.text().await.unwrap();
    assert!(!events.contains("event:"), "{events}");
    assert_eq!(socket.receive().await, Err(RESTARTING));
    drop(socket);
    assert_eq!(server.exit().await.code(), Some(0));
}

async fn sigterm_finishes_the_batch_in_hand(backend: Backend) {
    let mut server = Server::start(backend).await;
    let mut socket = server.connect().await;
    let blocker = server.store.hold_write_lock().await;

    // The interim answer shows that the request is under way, which SQLite's lock cannot.
    let body = json!({"query": PUBLISH, "variables": {"events": posts("p", "ann", 3)}}).to_string();
    let headers = format!("Authorization: Bearer {ADMIN_TOKEN}\r\nExpect: 100-continue\r\n");
    let mut request = BufReader::new(start_post(&server, &headers, &body).await);
    let mut answer = String::new();
    without_hanging("an interim answer", request.read_line(&mut answer)).await.unwrap();
    assert_contains(&answer, "100 Continue");
    request.write_all(body.as_bytes()).await.unwrap();
    if backend == Backend::Postgres {
        server.store.someone_waits_for_a_lock().await;
    }

    server.signal("TERM");
    assert_eq!(socket.receive().await, Err(RESTARTING));
    drop((socket, blocker));
    without_hanging("the answer", request.read_to_string(&mut answer)).await.unwrap();
    assert_contains(&answer, r#""accepted":3"#);
    assert_eq!(server.exit().await.code(), Some(0));
    assert_eq!(server.store.serve().await.list(&latest()).await, ["p2", "p1", "p0"]);
}
