//! Parents, replies and their counts.

use crate::harness::*;

on_both_databases!(
    a_deleted_post_leaves_a_stub_in_its_thread,
    a_late_parent_corrects_depth_and_category,
    three_thousand_replies_page_completely,
    a_chain_five_thousand_deep_is_counted,
    a_parent_cycle_is_broken_at_its_last_post,
);

const COUNTS: &str = "depth replyCount descendantCount";

fn counts(depth: i64, replies: i64, descendants: i64) -> Value {
    json!({"depth": depth, "replyCount": replies, "descendantCount": descendants})
}

async fn a_deleted_post_leaves_a_stub_in_its_thread(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("a", "ann"), reply("b", "bob", "a"), reply("c", "cat", "b")]).await;
    assert_eq!(server.post("a", COUNTS).await, counts(0, 1, 2));

    server.publish(&[delete("b")]).await;
    assert_eq!(server.post("a", COUNTS).await, counts(0, 0, 1));
    assert_eq!(
        server.post("c", "depth parent { ... on UnavailablePost { ref reason } }").await,
        json!({"depth": 2, "parent": {"ref": "app:b", "reason": "DELETED"}})
    );

    // The replies go with the reference, here to a post that starts its own thread.
    server.publish(&[post("b", "dan")]).await;
    assert_eq!(server.post("a", COUNTS).await, counts(0, 0, 0));
    assert_eq!(server.post("b", COUNTS).await, counts(0, 1, 1));
    assert_eq!(server.post("c", COUNTS).await, counts(1, 0, 0));
}

async fn a_late_parent_corrects_depth_and_category(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[reply("c", "cat", "b"), reply("d", "dan", "c").with("category", "own")]).await;
    assert_eq!(server.field("d", "depth").await, 2);
    assert_eq!(server.linked("c", "parent").await, "NOT_INDEXED");

    server.publish(&[post("a", "ann").with("category", "art")]).await;
    server.publish(&[reply("b", "bob", "a")]).await;
    assert_eq!(server.post("d", "depth category").await, json!({"depth": 3, "category": "art"}));
    assert_eq!(server.post("a", COUNTS).await, counts(0, 1, 3));
}

async fn three_thousand_replies_page_completely(backend: Backend) {
    let server = Server::start(backend).await;
    let answers: Vec<_> =
        posts("r", "bob", 3_000).into_iter().map(|r| r.with("parent", "top")).collect();
    server.publish(&[post("top", "ann").at(0)]).await;
    server.publish(&answers).await;
    assert_eq!(server.list(&replies("top")).await, numbered("r", (0..3_000).rev()));
    assert_eq!(server.post("top", COUNTS).await, counts(0, 3_000, 3_000));
}

async fn a_chain_five_thousand_deep_is_counted(backend: Backend) {
    let server = Server::start(backend).await;
    let link = |n: i64| reply(&format!("p{n}"), "ann", &format!("p{}", n - 1));
    server.publish(&(1..=5_000).map(link).collect::<Vec<_>>()).await;
    server.publish(&[post("p0", "ann")]).await;
    assert_eq!(server.post("p0", COUNTS).await, counts(0, 1, 5_000));
    assert_eq!(server.post("p5000", COUNTS).await, counts(5_000, 0, 0));

    server.publish(&[delete("p5000")]).await;
    assert_eq!(server.post("p1", COUNTS).await, counts(1, 1, 4_998));
    server.store.assert_check_passes().await;
}

async fn a_parent_cycle_is_broken_at_its_last_post(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[reply("a", "ann", "b"), reply("selfish", "ann", "selfish")]).await;
    server.publish(&[reply("b", "bob", "a")]).await;

    assert_eq!(server.post("b", COUNTS).await, counts(1, 1, 1));
    assert_eq!(server.post("a", COUNTS).await, counts(2, 0, 0));
    assert_eq!(server.post("selfish", COUNTS).await, counts(1, 0, 0));
    assert_eq!(server.list(&replies("a")).await, NOTHING);
    assert_eq!(server.list(&latest()).await, NOTHING);
    server.store.assert_check_passes().await;
}
