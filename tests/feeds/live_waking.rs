//! A subscriber sleeps through other feeds' commits, and wakes for its own.
//!
//! No marker follows the post awaited, as that would wake the subscriber by itself.

use std::time::Duration;

use crate::harness::*;
use crate::hivemind::prelude::{Chain, JOURNAL, OPEN, by, write};

on_both_databases!(
    the_first_post_of_a_tag_wakes_its_subscriber,
    a_post_of_someone_followed_since_wakes_the_follower,
    a_post_of_a_community_joined_since_wakes_the_member,
);

/// Lets the server judge each commit alone. Too short a pause weakens a test, and cannot fail it.
async fn pause() {
    tokio::time::sleep(Duration::from_millis(150)).await;
}

async fn publish_apart(server: &Server, events: &[Event]) {
    for event in events.chunks(1) {
        pause().await;
        server.publish(event).await;
    }
}

async fn the_first_post_of_a_tag_wakes_its_subscriber(backend: Backend) {
    let server = Server::start(backend).await;
    let mut live = server.new_posts(r#"feed: {tag: "rare"}"#, &server.live_cursor().await).await;
    for name in ["first", "second"] {
        let other = post(&format!("before-{name}"), "bob").text("#common");
        publish_apart(&server, &[other, post(name, "ann").text("#rare")]).await;
        assert_eq!(edge_item(&live.next().await), name);
    }
}

async fn a_post_of_someone_followed_since_wakes_the_follower(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[follow("me", "ann")]).await;
    let start = server.live_cursor().await;
    let mut live = server.new_posts(r#"feed: {following: "app:me"}"#, &start).await;
    let events = [post("a", "cat"), follow("me", "bob"), post("b", "cat"), post("wanted", "bob")];
    publish_apart(&server, &events).await;
    assert_eq!(edge_item(&live.next().await), "wanted");
}

async fn a_post_of_a_community_joined_since_wakes_the_member(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    // One community has a list already, and the other has none yet.
    chain.accept(&[write("member/old", OPEN)]).await;
    let start = chain.live_cursor().await;
    let mut live = chain.new_posts(r#"feed: {subscribed: "hive:ann"}"#, &start).await;
    for (community, name) in [(OPEN, "member/one"), (JOURNAL, "member/two")] {
        let other = write(&format!("{name}-other"), "art");
        for operation in [by("ann", community).subscribe(), other, write(name, community)] {
            pause().await;
            chain.accept(&[operation]).await;
        }
        assert_eq!(edge_item(&live.next().await), format!("hive:{name}"));
    }
}
