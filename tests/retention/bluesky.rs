//! Pruning Bluesky's posts, placeholders and tombstones.

use super::{RETAIN, days_ago, shrinks_to};
use crate::bluesky::events::*;
use crate::harness::Backend::Sqlite;
use crate::harness::*;

on_both_databases!(
    old_posts_leave_every_list_and_count,
    pruned_rows_leave_their_tables,
    a_pruned_parent_is_like_one_never_seen,
    a_recent_like_outlives_its_old_placeholder,
    a_placeholder_kept_for_its_label_still_loses_later_likes,
    a_recent_tombstone_still_keeps_its_record_away,
    an_apps_events_profiles_follows_and_blocks_are_kept,
    subscribers_hear_that_a_pruned_post_is_removed,
    a_post_with_more_likes_than_one_step_is_pruned_through_a_kill,
    a_simulated_network_is_pruned_while_it_arrives,
);

/// Two times, on either side of the limit.
fn old_and_recent() -> (i64, i64) {
    (days_ago(4), days_ago(2))
}

/// Serves these Bluesky events, once only `posts` of them are left.
async fn pruned_to(backend: Backend, events: &[Value], posts: usize) -> Server {
    let store = Store::new(backend).await;
    assert_eq!(import_events(&store, events).await.count("rejected"), 0);
    let server = store.serve_with(&RETAIN).await;
    shrinks_to(&store, "post_content", posts).await;
    server
}

async fn old_posts_leave_every_list_and_count(backend: Backend) {
    let (old, recent) = old_and_recent();
    let (gone, kept) = (uri(ANN, "old"), uri(ANN, "recent"));
    let tagged = |event: Value| event.with("tags", json!(["art"]));
    let events = [
        follows(old, CAT, BOB),
        tagged(writes(old, ANN, "old")),
        tagged(writes(recent, ANN, "recent")),
        reposts(recent + 1, BOB, &gone),
        favours(recent + 2, BOB, &gone),
        // Age is the time claimed, and a vote goes with its post.
        tagged(writes(recent + 3, ANN, "backdated")).claiming(old),
        answers(recent + 4, BOB, "backdated", &kept).claiming(old),
        answers(recent + 5, BOB, "re", &kept),
        favours(recent + 6, BOB, &kept).claiming(old),
        reposts(recent + 7, BOB, &kept),
    ];
    let server = pruned_to(backend, &events, 2).await;

    for list in [latest(), hot(), trending(), tag("art"), tag("art").sort("HOT"), blog(ANN)] {
        assert_eq!(server.list(&list).await, [kept.as_str()], "{list:?}");
    }
    for list in [blog(BOB), following(CAT)] {
        assert_eq!(server.list(&list).await, [format!("{kept} via {BOB}")], "{list:?}");
    }
    assert!(!server.has_post(&gone).await);
    assert_eq!(
        server.post(&kept, "likeCount repostCount replyCount descendantCount").await,
        json!({"likeCount": 1, "repostCount": 1, "replyCount": 1, "descendantCount": 1})
    );
    assert_eq!(server.list(&liked_by(&kept)).await, [BOB]);
    assert_eq!(server.list(&replies(&kept)).await, [uri(BOB, "re")]);
    server.store.assert_check_passes().await;
}

async fn pruned_rows_leave_their_tables(backend: Backend) {
    let old = days_ago(4);
    let mut events = vec![
        writes(old, ANN, "deleted"),
        deletes(old + 1, ANN, "feed.post/deleted"),
        deletes(old + 1, ANN, "feed.post/unseen"),
        favours(old, ANN, &uri(BOB, "unseen")),
        reposts(old, ANN, &uri(BOB, "unseen")),
        follows(old, ANN, BOB),
        blocks(old, ANN, CAT),
    ];
    for collection in ["feed.like", "feed.repost", "graph.follow", "graph.block"] {
        events.push(deletes(old + 1, ANN, &key_at(collection, old)));
        events.push(deletes(old + 1, ANN, &format!("{collection}/unseen")));
    }
    // More rows than one step prunes.
    for n in 0..3_000 {
        let (key, fan) = (format!("p{n}"), stranger(n % 7));
        events.push(writes(old + n, ANN, &key).with("tags", json!(["art"])));
        events.push(favours(old + n, &fan, &uri(ANN, &key)));
        events.push(reposts(old + n, &fan, &uri(if n % 2 == 0 { ANN } else { BOB }, &key)));
    }
    let server = pruned_to(backend, &events, 0).await;
    let store = &server.store;
    for table in ["post", "post_tally", "feed_entry", "vote", "repost", "follow", "block"] {
        shrinks_to(store, table, 0).await;
    }
    store.assert_check_passes().await;
}

async fn a_pruned_parent_is_like_one_never_seen(backend: Backend) {
    let (old, recent) = old_and_recent();
    let (parent, early) = (uri(ANN, "old"), uri(BOB, "early"));
    let quote = json!({"$type": "app.bsky.embed.record", "record": strong_ref(&parent)});
    let events = [
        writes(old, ANN, "old"),
        answers(old + 1, BOB, "old", &parent),
        answers(recent, BOB, "early", &parent).with("embed", quote),
        answers(recent + 1, CAT, "deep", &early),
    ];
    let server = pruned_to(backend, &events, 2).await;
    import_events(&server.store, &[answers(recent + 2, BOB, "late", &parent)]).await;

    for (post, link) in [(&early, "parent"), (&early, "quoted"), (&uri(BOB, "late"), "parent")] {
        assert_eq!(server.linked(post, link).await, "NOT_INDEXED", "{link} of {post}");
    }
    assert_eq!(
        server.list(&blog(BOB).with("kind: REPLIES")).await,
        [uri(BOB, "late"), early.clone()]
    );
    assert_eq!(server.list(&replies(&early)).await, [uri(CAT, "deep")]);
    assert_eq!(server.field(&early, "replyCount").await, 1);
    server.store.assert_check_passes().await;
}

async fn a_recent_like_outlives_its_old_placeholder(backend: Backend) {
    let (old, recent) = old_and_recent();
    let awaited = uri(ANN, "awaited");
    let events = [
        favours(old, BOB, &awaited),
        favours(old + 1, BOB, &uri(ANN, "forgotten")),
        favours(recent, CAT, &awaited),
    ];
    let server = pruned_to(backend, &events, 0).await;
    shrinks_to(&server.store, "post WHERE reference LIKE '%forgotten'", 0).await;

    import_events(&server.store, &[writes(recent + 1, ANN, "awaited")]).await;
    let fans = server.list(&liked_by(&awaited)).await;
    assert_eq!(fans.first().map(String::as_str), Some(CAT));
    assert_eq!(server.field(&awaited, "likeCount").await, fans.len());
    server.store.assert_check_passes().await;
}

async fn a_placeholder_kept_for_its_label_still_loses_later_likes(backend: Backend) {
    let (old, unseen) = (days_ago(4), uri(ANN, "unseen"));
    let store = Store::new(backend).await;
    import_events(&store, &[favours(old, BOB, &unseen)]).await;
    store.import(&[label_post(1, &unseen, "spam").at(old)]).await;
    let _server = store.serve_with(&RETAIN).await;
    // With its like gone, only the label keeps the row.
    shrinks_to(&store, "vote", 0).await;
    assert_eq!(store.count_rows("post WHERE aging_since IS NULL").await, 1);

    let import = import_events(&store, &[favours(old + 1, CAT, &unseen)]).await;
    assert_eq!(import.count("applied"), 1);
    shrinks_to(&store, "vote", 0).await;
    assert_eq!(store.count_rows("post").await, 1);
    store.assert_check_passes().await;
}

async fn a_recent_tombstone_still_keeps_its_record_away(backend: Backend) {
    let (old, recent) = old_and_recent();
    let post = uri(ANN, "p");
    let records =
        [writes(recent, ANN, "deleted"), favours(recent, BOB, &post), follows(old, BOB, ANN)];
    let tombstones = [
        deletes(recent + 1, ANN, "feed.post/deleted"),
        deletes(recent + 1, BOB, &key_at("feed.like", recent)),
        deletes(recent + 1, BOB, &key_at("graph.follow", old)),
    ];
    let others = [writes(recent, ANN, "p"), deletes(old, CAT, "graph.follow/expired")];
    let server = pruned_to(backend, &[&others[..], &records, &tombstones].concat(), 1).await;
    shrinks_to(&server.store, "follow WHERE key = 'expired'", 0).await;

    import_events(&server.store, &records).await;
    assert_eq!(
        server.nodes("latest", "ref likeCount author { followerCount }").await,
        [json!({"ref": post, "likeCount": 0, "author": {"followerCount": 0}})]
    );
}

async fn an_apps_events_profiles_follows_and_blocks_are_kept(backend: Backend) {
    let old = days_ago(4);
    let store = Store::new(backend).await;
    let own = [
        post("p", "ann"),
        like("bob", "p"),
        repost("bob", "p"),
        like("bob", "late"),
        delete("deleted"),
        label_post(1, "p", "fun"),
    ];
    store.import(&own.map(|event| event.at(10))).await;
    let events = [
        describes(old, ANN, json!({"displayName": "Ann"})),
        follows(old, ANN, BOB),
        blocks(old, ANN, CAT),
        writes(old, ANN, "old").with("labels", self_labels(&["nudity"])),
        writes(days_ago(2), ANN, "recent"),
    ];
    import_events(&store, &events).await;
    let server = store.serve_with(&RETAIN).await;
    shrinks_to(&store, "post WHERE reference LIKE '%/old'", 0).await;

    server.publish(&[post("late", "ann").at(20), post("deleted", "ann").at(5)]).await;
    assert_eq!(
        server.nodes("latest", "ref likeCount repostCount labels { value }").await[1..],
        [
            json!({"ref": "app:late", "likeCount": 1, "repostCount": 0, "labels": []}),
            json!({"ref": "app:p", "likeCount": 1, "repostCount": 1, "labels": [{"value": "fun"}]}),
        ]
    );
    assert_eq!(
        server.account(ANN, "displayName followingCount").await,
        json!({"displayName": "Ann", "followingCount": 1})
    );
    assert_eq!(server.list(&followers(BOB)).await, [ANN]);
    assert!(!server.as_viewer(CAT).has_post(&uri(ANN, "recent")).await);
    store.assert_check_passes().await;
}

async fn subscribers_hear_that_a_pruned_post_is_removed(backend: Backend) {
    let (old, recent) = old_and_recent();
    let server = serve_events(backend, &[writes(old, ANN, "old"), writes(recent, ANN, "p")]).await;
    let (id, cursor) = (server.field(&uri(ANN, "old"), "id").await, server.live_cursor().await);
    let mut live = server.feed_events("", &cursor).await;

    let pruning = server.store.serve_with(&RETAIN).await;
    let removed = format!("REMOVED {}", string(&id));
    assert_eq!(live.next_event().await, removed);
    assert!(!server.has_post(&uri(ANN, "old")).await);

    // A replay says so too, when even the post's row has gone.
    shrinks_to(&server.store, "post", 1).await;
    assert_eq!(pruning.feed_events("", &cursor).await.next_event().await, removed);
    assert_eq!(pruning.data(&format!("{{ node(id: {id}) {{ id }} }}")).await["node"], Value::Null);
}

#[tokio::test]
async fn a_post_is_pruned_when_it_ages_while_the_server_runs() {
    let server = Store::new(Sqlite).await.serve_with(&["--retain", "2s"]).await;
    let import = import_events(&server.store, &[writes(days_ago(0), ANN, "p")]).await;
    assert_eq!(import.count("applied"), 1);
    shrinks_to(&server.store, "post", 0).await;
    assert_eq!(server.list(&latest()).await, NOTHING);
}

#[tokio::test]
async fn nothing_is_deleted_without_the_setting() {
    let store = Store::new(Sqlite).await;
    let events = [
        writes(0, ANN, "p0"),
        writes(1, ANN, "p1"),
        favours(2, BOB, &uri(ANN, "unseen")),
        deletes(3, ANN, "feed.post/deleted"),
    ];
    import_events(&store, &events).await;
    // An expired cursor shows that the server has tidied up.
    let server = store.serve_with(&["--walk-history", "1s"]).await;
    let rest = hot().first(1, server.page(&hot().first(1, None)).await.end());
    import_events(&store, &[favours(4, BOB, &uri(ANN, "p0"))]).await;
    wait_until("a cursor to expire", async || server.query(&rest).await.code().is_some()).await;
    assert_eq!(server.list(&latest()).await.len(), 2);
    assert_eq!((store.count_rows("post").await, store.count_rows("vote").await), (4, 2));
}

async fn a_post_with_more_likes_than_one_step_is_pruned_through_a_kill(backend: Backend) {
    const LIKES: i64 = 12_000;
    let (old, post) = (days_ago(4), uri(ANN, "popular"));
    let mut events = vec![writes(old, ANN, "popular")];
    // Each fan likes it twice, so that a step can end inside a pair.
    events.extend((1..LIKES).map(|n| favours(old + n, &stranger(n / 2), &post)));
    let store = Store::new(backend).await;
    import_events(&store, &events).await;

    let server = store.serve_with(&RETAIN).await;
    wait_until("a first step", async || store.count_rows("vote").await < events.len() - 1).await;
    server.kill().await.assert_check_passes().await;

    let server = store.serve_with(&RETAIN).await;
    shrinks_to(&store, "post", 0).await;
    assert_eq!(store.count_rows("vote").await, 0);
    assert_eq!(server.list(&hot()).await, NOTHING);
    store.assert_check_passes().await;
}

async fn a_simulated_network_is_pruned_while_it_arrives(backend: Backend) {
    const FIELDS: &str = "ref createdAt likeCount repostCount descendantCount";
    let mut events = simulated_network(3_000).await;
    let ((old, recent), half) = (old_and_recent(), events.len() / 2);
    for (n, event) in events.iter_mut().enumerate() {
        let second = n as i64 + if n < half { old } else { recent };
        event["time_us"] = json!(time_us(second));
        if event["commit"]["record"].is_object() {
            *event = event.take().claiming(second);
        }
    }
    let mut expected = serve_events(Sqlite, &events).await.nodes("latest", FIELDS).await;
    let all = expected.len();
    expected.retain(|post| test_seconds(&post["createdAt"]) >= recent);
    assert!(!expected.is_empty() && expected.len() < all);

    let server = Store::new(backend).await.serve_with(&RETAIN).await;
    for chunk in events.chunks(250) {
        import_events(&server.store, chunk).await;
    }
    shrinks_to(
        &server.store,
        &format!("post WHERE state = 1 AND created_at < {}", time_us(recent)),
        0,
    )
    .await;
    // An edit brings a pruned post back as a new one, so more may be there.
    let kept = server.nodes("latest", FIELDS).await;
    for post in &expected {
        assert_eq!(kept.iter().find(|it| it["ref"] == post["ref"]), Some(post));
    }
    server.store.assert_check_passes().await;
}
