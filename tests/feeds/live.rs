//! What subscriptions deliver.

use crate::harness::*;

on_both_databases!(
    the_stream_continues_exactly_where_the_page_ended,
    with_no_cursor_the_stream_starts_now,
    each_selector_gets_only_its_own_posts,
    following_announces_a_post_once,
    a_filter_and_a_viewer_apply_to_the_stream,
    feed_events_follow_the_life_of_a_post,
    an_edit_adds_and_removes_a_post_from_topic_streams,
    hiding_an_account_removes_its_posts_from_the_stream,
    new_posts_leaves_out_edits_restorations_and_stillborn_posts,
    a_replay_shows_nothing_that_is_hidden_now,
    an_import_by_another_process_is_announced,
    an_authors_subscribers_hear_of_their_deactivation,
    lifting_a_filtered_label_is_not_a_new_post,
);

async fn the_stream_continues_exactly_where_the_page_ended(backend: Backend) {
    let server = Server::start(backend).await;
    let events = posts("p", "ann", 60);
    server.publish(&events[..10]).await;
    // The page is read and the subscription starts while posts keep coming.
    let read = async {
        let page = server.page(&latest().first(100, None)).await;
        (server.new_posts("", &page.live_cursor).await, page)
    };
    let ((mut live, page), ()) = tokio::join!(read, server.publish_in_chunks(&events[10..], 1));
    server.publish(&[post("marker", "ann")]).await;

    let mut seen: Vec<_> = page.items.into_iter().rev().collect();
    seen.extend(live.posts_before("marker").await);
    assert_eq!(seen, numbered("p", 0..60));
}

async fn with_no_cursor_the_stream_starts_now(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("old", "ann")]).await;
    let mut live = server.subscribe("subscription { newPosts { node { ref } } }").await;
    // The protocol does not say when a subscription has started, so posts come until one shows.
    let keep_posting = async {
        for n in 0.. {
            server.publish(&[post(&format!("new{n}"), "ann")]).await;
        }
    };
    tokio::select! {
        edge = live.next() => assert_contains(&edge_item(&edge), "new"),
        () = keep_posting => unreachable!(),
    }
}

async fn each_selector_gets_only_its_own_posts(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[follow("me", "ann"), profile("bob", "Bob"), post("top", "cat")]).await;
    let start = server.live_cursor().await;
    let cases = [
        ("", "marker", vec!["followed", "tagged", "filed"]),
        (r#"feed: {following: "app:me"}"#, "marker", vec!["followed", "tagged via ann"]),
        (r#"feed: {mentions: "app:me"}"#, "marker", vec!["answer"]),
        (r##"feed: {tag: "#Art"}"##, "marker", vec!["tagged"]),
        (r#"feed: {category: "news"}"#, "marker", vec!["filed"]),
        (r#"feed: {author: "app:ann"}"#, "marker", vec!["followed", "tagged via ann"]),
        (r#"feed: {thread: "app:top"}"#, "last-word", vec!["answer", "deeper"]),
    ];
    let mut sockets = Vec::new();
    for (selector, ..) in &cases {
        sockets.push(server.new_posts(selector, &start).await);
    }
    let events = [
        post("followed", "ann"),
        post("tagged", "bob").text("#art"),
        post("filed", "bob").with("category", "news"),
        reply("answer", "bob", "top").text("#art @me"),
        reply("deeper", "ann", "answer"),
        reply("elsewhere", "ann", "filed"),
        repost("ann", "tagged"),
        post("marker", "ann").text("#art @me").with("category", "news"),
        reply("last-word", "bob", "top"),
    ];
    server.publish_in_chunks(&events, 3).await;

    for ((selector, marker, expected), mut live) in cases.into_iter().zip(sockets) {
        assert_eq!(live.posts_before(marker).await, expected, "{selector}");
        let replayed = server.new_posts(selector, &start).await.posts_before(marker).await;
        assert_eq!(replayed, expected, "replay of {selector}");
    }
}

async fn following_announces_a_post_once(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[follow("me", "ann"), follow("me", "bob")]).await;
    let start = server.live_cursor().await;
    let events = [
        post("own", "ann"),
        repost("bob", "own"),
        post("shared", "cat"),
        repost("ann", "shared"),
        repost("bob", "shared"),
        post("mine", "me"),
        repost("ann", "mine"),
        follow("me", "dan"),
        post("newly-followed", "dan"),
        post("marker", "ann"),
    ];
    let mut live = server.new_posts(r#"feed: {following: "app:me"}"#, &start).await;
    server.publish_in_chunks(&events, 1).await;
    assert_eq!(
        live.posts_before("marker").await,
        ["own", "shared via ann", "mine via ann", "newly-followed"]
    );
}

async fn a_filter_and_a_viewer_apply_to_the_stream(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[mute("me", "bore")]).await;
    let start = server.live_cursor().await;
    let german = |id: &str, author: &str| post(id, author).with("language", "de");
    server
        .publish(&[
            german("muted", "bore"),
            label_post(1, "adult", "porn"),
            german("adult", "ann"),
            post("other-language", "ann"),
            german("marker", "ann"),
        ])
        .await;

    let mut live = server.as_viewer("me").new_posts("", &start).await;
    assert_eq!(live.posts_before("marker").await, ["other-language"]);
    let mut live = server.new_posts(r#"filter: {language: "de", hideLabels: []}"#, &start).await;
    assert_eq!(live.posts_before("marker").await, ["muted", "adult"]);
}

/// Publishes an event, and returns what the subscriber hears next.
async fn after(server: &Server, live: &mut Socket, event: Event) -> String {
    server.publish(&[event]).await;
    live.next_event().await
}

async fn removal_of(server: &Server, post: &str) -> String {
    format!("REMOVED {}", string(&server.field(post, "id").await))
}

async fn feed_events_follow_the_life_of_a_post(backend: Backend) {
    let server = Server::start(backend).await;
    let live = &mut server.feed_events("", &server.live_cursor().await).await;
    assert_eq!(after(&server, live, post("p1", "ann")).await, "ADDED p1");
    let removal = removal_of(&server, "p1").await;

    server.publish(&[like("bob", "p1"), reply("r", "bob", "p1"), post("p1", "ann")]).await;
    assert_eq!(after(&server, live, post("p2", "ann")).await, "ADDED p2");
    assert_eq!(after(&server, live, post("p1", "ann").text("Edited")).await, "UPDATED p1");
    assert_eq!(after(&server, live, label_post(1, "p1", "spam")).await, "UPDATED p1");
    for value in ["!takedown", "porn"] {
        assert_eq!(after(&server, live, label_post(2, "p1", value)).await, removal, "{value}");
        assert_eq!(
            after(&server, live, label_post(3, "p1", value).negated()).await,
            "ADDED p1",
            "{value}"
        );
    }
    assert_eq!(after(&server, live, delete("p1")).await, removal);
    assert_eq!(after(&server, live, post("p1", "bob")).await, "ADDED p1");
}

async fn an_edit_adds_and_removes_a_post_from_topic_streams(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann").text("#old")]).await;
    let start = server.live_cursor().await;
    let mut old = server.feed_events(r#"feed: {tag: "old"}"#, &start).await;
    let mut new = server.feed_events(r#"feed: {tag: "new"}"#, &start).await;
    server.publish(&[post("p1", "ann").text("#new")]).await;
    assert_eq!(old.next_event().await, removal_of(&server, "p1").await);
    assert_eq!(new.next_event().await, "ADDED p1");
}

async fn hiding_an_account_removes_its_posts_from_the_stream(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann")]).await;
    let removal = removal_of(&server, "p1").await;
    let live = &mut server.feed_events("", &server.live_cursor().await).await;
    assert_eq!(after(&server, live, deactivate("ann")).await, removal);
    assert_eq!(after(&server, live, reactivate("ann")).await, "ADDED p1");
    assert_eq!(after(&server, live, label_account(1, "ann", "!suspend")).await, removal);
}

async fn new_posts_leaves_out_edits_restorations_and_stillborn_posts(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann")]).await;
    let start = server.live_cursor().await;
    let mut events = server.feed_events("", &start).await;
    let mut live = server.new_posts("", &start).await;

    server.publish(&[post("brief", "ann"), delete("brief")]).await;
    assert_eq!(after(&server, &mut events, post("p1", "ann").text("Edited")).await, "UPDATED p1");
    let takedown = |seq| label_post(seq, "p1", "!takedown");
    let steps = [
        takedown(1),
        takedown(2).negated(),
        deactivate("ann"),
        reactivate("ann"),
        post("marker", "ann"),
    ];
    server.publish_in_chunks(&steps, 1).await;
    assert_eq!(live.posts_before("marker").await, NOTHING);
}

async fn a_replay_shows_nothing_that_is_hidden_now(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann")]).await;
    let (start, removal) = (server.live_cursor().await, removal_of(&server, "p1").await);
    let steps =
        [post("p1", "ann").text("Edited"), label_post(1, "p1", "!takedown"), post("marker", "ann")];
    server.publish_in_chunks(&steps, 1).await;

    let mut replay = server.feed_events("", &start).await;
    assert_eq!(replay.next_event().await, removal);
    assert_eq!(replay.next_event().await, "ADDED marker");
}

async fn an_import_by_another_process_is_announced(backend: Backend) {
    let server = Server::start(backend).await;
    let mut live = server.new_posts("", &server.live_cursor().await).await;
    // Event order, not time order.
    server
        .store
        .import(&[post("a", "ann").at(9), post("b", "ann").at(1), post("marker", "ann")])
        .await;
    assert_eq!(live.posts_before("marker").await, ["a", "b"]);
}

async fn an_authors_subscribers_hear_of_their_deactivation(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann")]).await;
    let (start, id) = (server.live_cursor().await, string(&server.field("p1", "id").await));
    server.publish(&[deactivate("ann")]).await;
    let mut live = server.feed_events(r#"feed: {author: "app:ann"}"#, &start).await;
    assert_eq!(live.next_event().await, format!("REMOVED {id}"));
}

async fn lifting_a_filtered_label_is_not_a_new_post(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("old", "ann"), label_account(1, "ann", "porn")]).await;
    let start = server.live_cursor().await;
    server
        .publish_in_chunks(&[label_account(2, "ann", "porn").negated(), post("marker", "bob")], 1)
        .await;
    assert_eq!(server.new_posts("", &start).await.posts_before("marker").await, NOTHING);
}
