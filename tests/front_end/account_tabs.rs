//! The tabs and counts of an account's page.

use super::prelude::*;

on_both_databases!(
    likes_and_reposts_are_listed_by_when_they_were_made,
    the_media_tab_and_the_post_count_follow_edits_and_removals,
);

fn tab(account: &str, kind: &str) -> List {
    blog(account).with(&format!("kind: {kind}"))
}

async fn likes_and_reposts_are_listed_by_when_they_were_made(backend: Backend) {
    let server = Server::start(backend).await;
    let mut events = vec![post("old", "ann").at(0)];
    events.extend(all_at(365 * DAY, posts("p", "ann", 3)));
    for (name, n) in ["p2", "old", "p0", "p1"].into_iter().zip(0..) {
        events.extend(all_at(366 * DAY + n, [like("bob", name), repost("bob", name)]));
    }
    server.publish(&events).await;
    let (liked, order) = (tab("bob", "LIKES"), ["p1", "p0", "old", "p2"]);
    assert_pages(&server, &liked, &order).await;
    assert_pages(&server, &blog("bob"), &order.map(|name| format!("{name} via bob"))).await;

    server.publish(&[like("bob", "p0").undone(), delete("p1"), post("p1", "ann")]).await;
    server.publish(&[like("bob", "early"), label_post(1, "p2", "porn")]).await;
    assert_pages(&server, &liked, &["old"]).await;
    server.publish(&[reply("early", "cat", "old")]).await;
    assert_pages(&server, &liked.filter("hideLabels: []"), &["early", "old", "p2"]).await;

    server.publish(&all_at(400 * DAY, ["p2", "old", "p0"].map(|name| like("dan", name)))).await;
    let tied = tab("dan", "LIKES").filter("hideLabels: []");
    let in_one_page = server.list(&tied).await;
    assert_eq!(in_one_page.len(), 3);
    assert_pages(&server, &tied, &in_one_page).await;
}

#[tokio::test]
async fn the_likes_tab_has_no_downvotes_and_each_post_once() {
    let liked = uri(ANN, "p");
    let events =
        [sky::writes(0, ANN, "p"), sky::favours(1, BOB, &liked), sky::favours(2, BOB, &liked)];
    let server = sky::serve_events(Sqlite, &events).await;
    assert_pages(&server, &tab(BOB, "LIKES"), &[liked]).await;

    let operations = [
        comment("ann/up", "art", "Hi"),
        comment("ann/down", "art", "Hi"),
        chain::vote("bob", "ann/up", 100),
        chain::vote("bob", "ann/down", -100),
    ];
    server.store.import_as("hive", &[chain_block(0, &operations)]).await;
    assert_pages(&server, &tab("hive:bob", "LIKES"), &["hive:ann/up"]).await;
}

async fn the_media_tab_and_the_post_count_follow_edits_and_removals(backend: Backend) {
    let showing = |event: Event, kind: &str| {
        event.with("media", json!([{"url": "https://e.example/m", "kind": kind}]))
    };
    let server = Server::start(backend).await;
    server
        .publish(&[
            post("plain", "ann").at(0),
            showing(post("picture", "ann"), "IMAGE").at(1),
            showing(reply("clip", "ann", "plain"), "VIDEO").at(2),
            showing(post("other", "bob"), "IMAGE").at(3),
        ])
        .await;
    for (event, media, count) in [
        (repost("ann", "other"), &["clip", "picture"][..], 2),
        (showing(post("plain", "ann"), "IMAGE"), &["clip", "picture", "plain"], 2),
        (post("picture", "ann"), &["clip", "plain"], 2),
        (label_post(1, "plain", "!takedown"), &["clip"], 1),
        (delete("plain"), &["clip"], 1),
        (delete("clip"), &[], 1),
        (delete("picture"), &[], 0),
    ] {
        server.publish(&[event]).await;
        assert_pages(&server, &tab("ann", "MEDIA"), media).await;
        assert_eq!(server.account("ann", "postCount").await["postCount"], count);
        assert_eq!(server.list(&tab("ann", "POSTS")).await.len(), count);
    }
    server.store.assert_check_passes().await;
}

#[tokio::test]
async fn a_blocked_accounts_page_is_empty_but_can_be_reached_to_unblock_it() {
    let server = Server::start(Sqlite).await;
    server
        .publish(&[
            post("p", "bob").with("media", json!([{"url": "https://e.example/m"}])),
            post("other", "cat"),
            reply("r", "bob", "other"),
            like("bob", "other"),
            repost("bob", "other"),
            block("ann", "bob"),
        ])
        .await;
    let ann = server.as_viewer("ann");
    for kind in ["BLOG", "POSTS", "REPLIES", "MEDIA", "LIKES"] {
        assert_ne!(server.list(&tab("bob", kind)).await, NOTHING, "{kind}");
        assert_eq!(ann.list(&tab("bob", kind)).await, NOTHING, "{kind}");
    }
    let fields = "related(kind: BLOCKS) { nodes { ref } } relationship(to: \"bob\") { blocks }";
    assert_eq!(
        ann.account("ann", fields).await,
        json!({"related": {"nodes": [{"ref": "app:bob"}]}, "relationship": {"blocks": true}})
    );
}
