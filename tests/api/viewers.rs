//! Who is asking, and what that changes.

use crate::harness::blocks::{chain_block, comment, set_follow};
use crate::harness::*;

on_both_databases!(
    publish_needs_the_admin_token,
    publish_is_refused_when_no_token_is_configured,
    an_app_viewer_needs_the_admin_token,
    a_mute_filters_feeds_but_not_direct_visits,
    an_apps_block_filters_only_the_blockers_view,
    a_chains_mutes_are_public,
);

const VIEWER: &str = "{ viewer { ref } }";

async fn publish_needs_the_admin_token(backend: Backend) {
    let server = Server::start(backend).await;
    let events = [post("p1", "ann")];
    server.try_publish(&events).await.expect_error("UNAUTHENTICATED");
    for wrong in [
        "Bearer",
        "Bearer wrong",
        &format!("Bearer {ADMIN_TOKEN}x"),
        &format!("Bearer {}", &ADMIN_TOKEN[..8]),
    ] {
        let response = server.with_header("Authorization", wrong).try_publish(&events).await;
        assert!(!response.expect_error("UNAUTHENTICATED").contains(ADMIN_TOKEN));
    }
    assert_eq!(server.list(&latest()).await, NOTHING);
}

async fn publish_is_refused_when_no_token_is_configured(backend: Backend) {
    let store = Store::new(backend).await;
    let server =
        Server::spawn(&store, store.serve_command().env_remove("FEEDLOOM_ADMIN_TOKEN")).await;
    for client in
        [server.clone(), server.as_admin(), server.with_header("Authorization", "Bearer ")]
    {
        client.try_publish(&[post("p1", "ann")]).await.expect_error("UNAUTHENTICATED");
    }
}

async fn an_app_viewer_needs_the_admin_token(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[profile("ann", "Ann")]).await;
    assert_eq!(server.data(VIEWER).await["viewer"], Value::Null);
    for name in ["app:ann", "ann", "@Ann"] {
        let client = server.with_header("X-Viewer", name);
        assert_eq!(client.as_admin().data(VIEWER).await["viewer"]["ref"], "app:ann");
        client.query(VIEWER).await.expect_error("UNAUTHENTICATED");
        client.query(&latest().first(1, None)).await.expect_error("UNAUTHENTICATED");
    }
}

async fn a_mute_filters_feeds_but_not_direct_visits(backend: Backend) {
    let server = Server::start(backend).await;
    server
        .publish(&[follow("bob", "ann"), post("p1", "ann").text("#art @bob"), mute("bob", "ann")])
        .await;
    let bob = server.as_viewer("bob");
    for list in [latest(), hot(), tag("art"), following("bob"), mentions("bob")] {
        // An anonymous reader of bob's feeds must not learn whom he muted.
        assert_eq!(server.list(&list).await, ["p1"], "{list:?}");
        assert_eq!(bob.list(&list).await, NOTHING, "{list:?}");
        assert_eq!(server.list(&list).await, ["p1"], "{list:?}");
    }
    assert!(bob.has_post("p1").await);
    assert_eq!(bob.list(&blog("ann")).await, ["p1"]);

    server.publish(&[mute("bob", "ann").undone()]).await;
    assert_eq!(bob.list(&latest()).await, ["p1"]);
}

async fn an_apps_block_filters_only_the_blockers_view(backend: Backend) {
    let server = Server::start(backend).await;
    server
        .publish(&[
            post("p1", "bob"),
            reply("r", "ann", "p1"),
            like("ann", "p1"),
            repost("ann", "p1"),
            follow("ann", "bob"),
            follow("bob", "ann"),
            block("bob", "ann"),
        ])
        .await;
    let (ann, bob) = (server.as_viewer("ann"), server.as_viewer("bob"));
    for list in
        [replies("p1"), liked_by("p1"), reposted_by("p1"), followers("bob"), followed_by("bob")]
    {
        assert_eq!(bob.list(&list).await, NOTHING, "{list:?}");
        assert_eq!(ann.list(&list).await.len(), 1, "{list:?}");
        assert_eq!(server.list(&list).await.len(), 1, "{list:?}");
    }
    assert_eq!(bob.account("ann", "ref").await, json!({"ref": "app:ann"}));
    assert_eq!(ann.list(&following("ann")).await, ["p1"]);
}

async fn a_chains_mutes_are_public(backend: Backend) {
    let store = Store::new(backend).await;
    let operations = [set_follow("bob", "ann", &["ignore"]), comment("ann/hi", "art", "Hi @bob")];
    store.import_as("hive", &[chain_block(0, &operations)]).await;
    let server = store.serve().await;

    let bob = server.with_header("X-Viewer", "hive:bob");
    assert_eq!(bob.data(VIEWER).await["viewer"]["ref"], "hive:bob");
    assert_eq!(bob.list(&latest()).await, NOTHING);
    assert_eq!(server.list(&latest()).await, ["hive:ann/hi"]);
    assert_eq!(server.list(&mentions("hive:bob")).await, NOTHING);
}
