//! One response for identical anonymous requests.

use futures_util::future::join_all;

use super::metric;
use crate::harness::*;

on_both_databases!(
    a_commit_by_another_process_shows_at_once,
    a_viewer_and_an_anonymous_client_never_share,
    the_state_of_sources_is_never_shared,
    a_crowd_that_waits_for_one_response_gets_the_latest,
);

const SHARED: &str = "shared_responses_total";

/// Asks for `latest` until the response is a shared one.
async fn shared_page(server: &Server) -> Vec<String> {
    let before = metric(server, SHARED).await;
    wait_until("a shared response", async || {
        server.list(&latest()).await;
        metric(server, SHARED).await > before
    })
    .await;
    server.list(&latest()).await
}

async fn a_commit_by_another_process_shows_at_once(backend: Backend) {
    let server = Server::start(backend).await;
    let other = server.store.serve().await;
    // A second server answers as it commits, before the first has polled.
    for name in numbered("p", 0..5) {
        other.publish(&[post(&name, "ann")]).await;
        assert_eq!(shared_page(&server).await, [name.as_str()]);
        other.publish(&[delete(&name)]).await;
        assert_eq!(server.list(&latest()).await, NOTHING);
    }
}

async fn a_viewer_and_an_anonymous_client_never_share(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "bore"), mute("me", "bore")]).await;
    assert_eq!(shared_page(&server).await, ["p1"]);
    for _ in 0..3 {
        assert_eq!(server.as_viewer("me").list(&latest()).await, NOTHING);
    }
    assert_eq!(server.list(&latest()).await, ["p1"]);

    let unproven = server.with_header("X-Viewer", "app:me");
    unproven.query(&latest().first(100, None)).await.expect_error("UNAUTHENTICATED");
}

async fn the_state_of_sources_is_never_shared(backend: Backend) {
    let server = Server::start(backend).await;
    for _ in 0..5 {
        server.data("{ sources { name } }").await;
    }
    assert_eq!(metric(&server, SHARED).await, 0.0);
}

async fn a_crowd_that_waits_for_one_response_gets_the_latest(backend: Backend) {
    let server = Server::start(backend).await;
    assert_eq!(shared_page(&server).await, NOTHING);
    let mut expected = Vec::new();
    for name in numbered("p", 0..10) {
        server.publish(&[post(&name, "ann")]).await;
        expected.insert(0, name);
        for page in join_all((0..16).map(async |_| server.list(&latest()).await)).await {
            assert_eq!(page, expected);
        }
    }
}
