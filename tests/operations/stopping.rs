//! Stopping on a signal.

use super::{NEW_POSTS, open_stream, wait_for_subscriptions};
use crate::harness::*;

/// "Service Restart", after which clients reconnect.
const RESTARTING: u16 = 1012;

on_both_databases!(sigterm_closes_subscribers_so_that_they_reconnect);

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
