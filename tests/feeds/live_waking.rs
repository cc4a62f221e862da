//! A subscriber sleeps through other feeds' commits, and wakes for its own.
//!
//! No marker follows the post awaited, as that would wake the subscriber by itself.

use crate::harness::*;
use crate::hivemind::prelude::{Chain, JOURNAL, OPEN, by, write};

on_both_databases!(
    the_first_post_of_a_tag_wakes_its_subscriber,
    a_post_of_someone_followed_since_wakes_the_follower,
    a_post_of_a_community_joined_since_wakes_the_member,
    a_name_that_comes_to_mean_another_account_is_followed,
);

/// `others` end with a post. Once that has been announced, `awaited` is judged by itself.
async fn publish_apart(server: &Server, others: &[Event], awaited: Event) {
    let mut witness = server.new_posts("filter: {}", &server.live_cursor().await).await;
    server.publish(others).await;
    witness.next().await;
    server.publish(&[awaited]).await;
}

async fn the_first_post_of_a_tag_wakes_its_subscriber(backend: Backend) {
    let server = Server::start(backend).await;
    let mut live = server.new_posts(r#"feed: {tag: "rare"}"#, &server.live_cursor().await).await;
    for name in ["first", "second"] {
        let other = post(&format!("before-{name}"), "bob").text("#common");
        publish_apart(&server, &[other], post(name, "ann").text("#rare")).await;
        assert_eq!(edge_item(&live.next().await), name);
    }
}

async fn a_post_of_someone_followed_since_wakes_the_follower(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[follow("me", "ann")]).await;
    let start = server.live_cursor().await;
    let mut live = server.new_posts(r#"feed: {following: "app:me"}"#, &start).await;
    publish_apart(&server, &[follow("me", "bob"), post("other", "cat")], post("wanted", "bob"))
        .await;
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
        let mut witness = chain.new_posts("filter: {}", &chain.live_cursor().await).await;
        chain.accept(&[by("ann", community).subscribe(), other]).await;
        witness.next().await;
        chain.accept(&[write(name, community)]).await;
        assert_eq!(edge_item(&live.next().await), format!("hive:{name}"));
    }
}

async fn a_name_that_comes_to_mean_another_account_is_followed(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("old", "ann")]).await;
    let mut live = server.new_posts(r#"feed: {author: "Ann"}"#, &server.live_cursor().await).await;
    publish_apart(&server, &[post("other", "cat")], post("first", "ann")).await;
    assert_eq!(edge_item(&live.next().await), "first");
    publish_apart(&server, &[post("another", "cat")], post("wanted", "Ann")).await;
    assert_eq!(edge_item(&live.next().await), "wanted");
}
