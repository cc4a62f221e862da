//! Events that come early, late or twice.

use crate::harness::*;

on_both_databases!(
    a_recreated_post_is_new_in_one_batch_or_several,
    early_arrivals_attach_to_their_post,
    an_older_event_never_overwrites_a_newer_one,
    the_later_of_two_simultaneous_events_wins,
    a_replay_changes_nothing,
    a_replay_does_not_revive_a_like_of_a_deleted_post,
    likes_find_their_own_post_in_whichever_order_files_come,
);

async fn a_recreated_post_is_new_in_one_batch_or_several(backend: Backend) {
    let events = [
        post("p1", "ann").text("#x").at(0),
        like("bob", "p1").at(1),
        repost("bob", "p1").at(2),
        label_post(1, "p1", "spam"),
        delete("p1").at(3),
        like("cat", "p1").at(4),
        post("p1", "ann").text("#y").at(5),
        like("dan", "p1").at(2),
    ];
    for chunk_size in [events.len(), 1] {
        let server = Server::start(backend).await;
        server.publish_in_chunks(&events, chunk_size).await;
        for list in [latest(), hot(), tag("y"), category("y"), blog("ann")] {
            assert_eq!(server.list(&list).await, ["p1"], "{list:?}");
        }
        for list in [tag("x"), category("x"), blog("bob"), liked_by("p1")] {
            assert_eq!(server.list(&list).await, NOTHING, "{list:?}");
        }
        assert_eq!(
            server.post("p1", "likeCount repostCount editedAt labels { value }").await,
            json!({"likeCount": 0, "repostCount": 0, "editedAt": null, "labels": [{"value": "spam"}]})
        );
        assert_eq!(test_seconds(&server.field("p1", "createdAt").await), 5);
    }
}

async fn early_arrivals_attach_to_their_post(backend: Backend) {
    let server = Server::start(backend).await;
    server
        .publish(&[
            like("bob", "p1").at(1),
            repost("bob", "p1").at(2),
            reply("r", "bob", "p1").at(3),
            post("q", "cat").with("quote", "p1").at(20),
            label_post(1, "p1", "spam"),
            label_post(2, "doomed", "!takedown"),
        ])
        .await;
    assert!(!server.has_post("p1").await);
    assert_eq!(server.list(&blog("bob")).await, NOTHING);

    server.publish(&[post("p1", "ann").at(10), post("doomed", "ann").at(11)]).await;
    assert_eq!(
        server.post("p1", "likeCount repostCount replyCount labels { value }").await,
        json!({"likeCount": 1, "repostCount": 1, "replyCount": 1, "labels": [{"value": "spam"}]})
    );
    assert_eq!(server.list(&hot()).await, ["p1", "q"]);
    assert_eq!(server.list(&blog("bob")).await, ["p1 via bob"]);
    assert_eq!(server.linked("q", "quoted").await, "app:p1");
}

async fn an_older_event_never_overwrites_a_newer_one(backend: Backend) {
    let server = Server::start(backend).await;
    let newer = [
        delete("gone"),
        post("p1", "ann").text("Newer"),
        like("bob", "p1").undone(),
        repost("bob", "p1").undone(),
        follow("bob", "ann").undone(),
        profile("ann", "Newer"),
        reactivate("ann"),
    ];
    let older = [
        post("gone", "ann"),
        post("p1", "ann").text("Older"),
        delete("p1"),
        like("bob", "p1"),
        repost("bob", "p1"),
        follow("bob", "ann"),
        profile("ann", "Older"),
        deactivate("ann"),
    ];
    server.publish(&newer.map(|event| event.at(10))).await;
    let server = server.kill_and_restart().await;
    server.publish(&older.map(|event| event.at(9))).await;

    assert_eq!(server.list(&latest()).await, ["p1"]);
    assert_eq!(
        server.post("p1", "text likeCount repostCount author { displayName followerCount }").await,
        json!({
            "text": "Newer", "likeCount": 0, "repostCount": 0,
            "author": {"displayName": "Newer", "followerCount": 0},
        })
    );
}

async fn the_later_of_two_simultaneous_events_wins(backend: Backend) {
    let server = Server::start(backend).await;
    let events = [
        post("p1", "ann"),
        post("p1", "ann").text("Second"),
        like("bob", "p1"),
        like("bob", "p1").undone(),
        like("cat", "p1").undone(),
        like("cat", "p1"),
    ];
    server.publish(&events.map(|event| event.at(0))).await;
    assert_eq!(server.field("p1", "text").await, "Second");
    assert_eq!(server.list(&liked_by("p1")).await, ["cat"]);
}

/// Publishes the events a second apart, then every suffix of them again.
async fn assert_replays_change_nothing(backend: Backend, events: &[Event]) {
    let events: Vec<_> =
        events.iter().zip(0..).map(|(event, time)| event.clone().at(time)).collect();
    let server = Server::start(backend).await;
    let state = "{ hot { nodes { id ref text editedAt likeCount repostCount replyCount \
        author { followerCount } } } labelLog { nodes { seq } } }";
    server.publish(&events).await;
    let once = server.as_admin().data(state).await;
    assert_ne!(once["hot"]["nodes"], json!([]));
    for start in 0..events.len() {
        server.publish(&events[start..]).await;
        assert_eq!(server.as_admin().data(state).await, once, "replayed from event {start}");
    }
}

async fn a_replay_changes_nothing(backend: Backend) {
    let events = [
        post("p1", "ann"),
        post("p2", "ann"),
        like("bob", "p1"),
        like("bob", "p2"),
        repost("cat", "p1"),
        reply("r", "cat", "p1"),
        post("p1", "ann").text("Edited"),
        delete("p2"),
        post("p2", "bob"),
        follow("bob", "ann"),
        label_post(1, "p1", "spam"),
        deactivate("cat"),
        reactivate("cat"),
    ];
    assert_replays_change_nothing(backend, &events).await;
}

async fn a_replay_does_not_revive_a_like_of_a_deleted_post(backend: Backend) {
    let events = [post("p1", "ann"), delete("p1"), like("bob", "p1"), post("p1", "ann")];
    assert_replays_change_nothing(backend, &events).await;
}

async fn likes_find_their_own_post_in_whichever_order_files_come(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[like("bob", "kept").at(20), post("lost", "ann").at(8)]).await;
    server
        .publish(&[post("kept", "ann").at(1), delete("kept").at(5), post("kept", "ann").at(8)])
        .await;
    server
        .publish(&[post("lost", "ann").at(1), like("bob", "lost").at(3), delete("lost").at(5)])
        .await;
    assert_eq!(server.field("kept", "likeCount").await, 1);
    assert_eq!(server.field("lost", "likeCount").await, 0);
}
