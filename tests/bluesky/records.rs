//! Creating, updating and deleting records, in any order.

use super::prelude::*;

on_both_databases!(
    several_records_for_one_pair_count_once_until_all_are_deleted,
    a_pair_holds_32_copies_and_deleted_ones_take_no_room,
    a_record_that_changes_its_subject_moves,
    an_older_revision_never_overwrites_a_newer_one,
    an_update_replaces_the_whole_post,
    a_claimed_time_is_clamped_to_the_time_received,
    a_block_hides_each_account_from_the_other_until_the_last_is_deleted,
    a_profile_is_replaced_and_deleted,
    a_profile_can_hide_its_account_from_unverified_viewers,
);

async fn several_records_for_one_pair_count_once_until_all_are_deleted(backend: Backend) {
    let post = uri(ANN, "p");
    let create = |at| vec![favours(at, BOB, &post), reposts(at, BOB, &post), follows(at, BOB, ANN)];
    let delete = |at, created| {
        let collections = ["feed.like", "feed.repost", "graph.follow"];
        collections.map(|collection| deletes(at, BOB, &key_at(collection, created))).to_vec()
    };
    let server = serve_events(backend, &[writes(0, ANN, "p")]).await;
    for (events, expected) in
        [([create(1), create(2)].concat(), 1), (delete(3, 1), 1), (delete(4, 2), 0), (create(2), 0)]
    {
        import_events(&server.store, &events).await;
        assert_eq!(
            server.post(&post, "likeCount repostCount author { followerCount }").await,
            json!({
                "likeCount": expected, "repostCount": expected,
                "author": {"followerCount": expected},
            })
        );
        for list in [blog(BOB), liked_by(&post), reposted_by(&post), followers(ANN)] {
            assert_eq!(server.list(&list).await.len(), expected, "{list:?}");
        }
    }
    server.store.assert_check_passes().await;
}

async fn a_pair_holds_32_copies_and_deleted_ones_take_no_room(backend: Backend) {
    let post = uri(ANN, "p");
    let server = serve_events(backend, &[writes(0, ANN, "p")]).await;
    let copies: Vec<_> = (1..=33).map(|second| favours(second, BOB, &post)).collect();
    let import = import_events(&server.store, &copies).await;
    assert_eq!((import.count("applied"), import.count("rejected")), (32, 1));
    assert_contains(&import.stdout, "more than 32 copies of one like");

    let like_and_unlike =
        |n: i64| [favours(2 * n, CAT, &post), deletes(2 * n + 1, CAT, &key_at("feed.like", 2 * n))];
    let changes: Vec<_> = (100..200).flat_map(like_and_unlike).collect();
    for (events, fans) in [(changes, vec![BOB]), (vec![favours(400, CAT, &post)], vec![CAT, BOB])] {
        assert_eq!(import_events(&server.store, &events).await.count("applied"), events.len());
        assert_eq!(server.list(&liked_by(&post)).await, fans);
        assert_eq!(server.field(&post, "likeCount").await, fans.len());
    }
    server.store.assert_check_passes().await;
}

async fn a_record_that_changes_its_subject_moves(backend: Backend) {
    let server = serve_events(backend, &[follows(0, ANN, BOB)]).await;
    let update = commit(1, ANN, &key_at("graph.follow", 0), json!({"subject": CAT})).updating();
    import_events(&server.store, &[update]).await;
    assert_eq!(server.list(&followed_by(ANN)).await, [CAT]);
    server.store.assert_check_passes().await;
}

async fn an_older_revision_never_overwrites_a_newer_one(backend: Backend) {
    let newer = [
        writes(5, ANN, "edited").with("text", json!("Newer")).updating(),
        deletes(6, ANN, "feed.post/gone"),
        deletes(6, BOB, &key_at("feed.like", 3)),
    ];
    let server = serve_events(backend, &newer).await;
    let older =
        [writes(1, ANN, "edited"), writes(2, ANN, "gone"), favours(3, BOB, &uri(ANN, "edited"))];
    import_events(&server.store, &older).await;
    assert_eq!(
        server.nodes("latest", "text likeCount").await,
        [json!({"text": "Newer", "likeCount": 0})]
    );
}

async fn an_update_replaces_the_whole_post(backend: Backend) {
    let post = uri(ANN, "p");
    let first = writes(0, ANN, "p")
        .with("tags", json!(["old"]))
        .with("langs", json!(["en"]))
        .with("labels", self_labels(&["nudity"]));
    let server = serve_events(backend, &[first, favours(1, BOB, &post)]).await;
    let second = writes(2, ANN, "p").with("text", json!("New")).with("tags", json!(["new"]));
    import_events(&server.store, &[second.updating()]).await;
    assert_eq!(
        server.post(&post, "text tags languages labels { value } likeCount").await,
        json!({"text": "New", "tags": ["new"], "languages": [], "labels": [], "likeCount": 1})
    );
    assert_eq!(server.list(&tag("old")).await, NOTHING);
    assert_eq!(server.list(&tag("new")).await, [post]);
    server.store.assert_check_passes().await;
}

async fn a_claimed_time_is_clamped_to_the_time_received(backend: Backend) {
    let claiming =
        |second, key, time: &str| writes(second, ANN, key).with("createdAt", json!(time));
    let events = [
        claiming(1, "future", "2025-01-01T00:00:00Z"),
        claiming(2, "honest", "2023-12-31T19:00:02.000000000-05:00"),
        claiming(3, "backdated", "2020-01-01T00:00:00Z"),
    ];
    let server = serve_events(backend, &events).await;
    for list in [latest(), hot()] {
        assert_eq!(
            server.list(&list).await,
            ["honest", "future", "backdated"].map(|key| uri(ANN, key))
        );
    }
}

async fn a_block_hides_each_account_from_the_other_until_the_last_is_deleted(backend: Backend) {
    let server = serve_events(backend, &[writes(0, ANN, "p"), writes(1, BOB, "p")]).await;
    let unblock = |second, created| deletes(second, ANN, &key_at("graph.block", created));
    for (events, is_blocked) in [
        (vec![blocks(2, ANN, BOB), blocks(3, ANN, BOB)], true),
        (vec![unblock(4, 2)], true),
        (vec![unblock(5, 3)], false),
    ] {
        import_events(&server.store, &events).await;
        for (viewer, author) in [(ANN, BOB), (BOB, ANN)] {
            let (viewer, post) = (server.as_viewer(viewer), uri(author, "p"));
            assert_eq!(viewer.has_post(&post).await, !is_blocked);
            assert_eq!(viewer.list(&latest()).await.contains(&post), !is_blocked);
        }
        assert_eq!(server.as_viewer(CAT).list(&latest()).await.len(), 2);
    }
}

async fn a_profile_is_replaced_and_deleted(backend: Backend) {
    const FIELDS: &str = "displayName bio website avatarUrl bannerUrl";
    let blob = json!({"$type": "blob", "ref": {"$link": CID}, "mimeType": "image/png", "size": 9});
    let profile = json!({
        "displayName": "Ann", "description": "Bio", "website": "https://ann.example",
        "avatar": blob, "banner": blob,
    });
    let server = serve_events(backend, &[describes(0, ANN, profile).without("createdAt")]).await;
    assert_eq!(
        server.account(ANN, FIELDS).await,
        json!({
            "displayName": "Ann", "bio": "Bio", "website": "https://ann.example",
            "avatarUrl": format!("https://cdn.bsky.app/img/avatar/plain/{ANN}/{CID}"),
            "bannerUrl": format!("https://cdn.bsky.app/img/banner/plain/{ANN}/{CID}"),
        })
    );
    for (event, name) in [
        (describes(1, ANN, json!({"displayName": "Anne"})).updating(), json!("Anne")),
        (commit(2, ANN, "actor.profile/other", json!({"displayName": "No"})), json!("Anne")),
        (deletes(3, ANN, "actor.profile/self"), Value::Null),
    ] {
        import_events(&server.store, &[event]).await;
        assert_eq!(
            server.account(ANN, FIELDS).await,
            json!({
                "displayName": name, "bio": null, "website": null,
                "avatarUrl": null, "bannerUrl": null,
            })
        );
    }
}

async fn a_profile_can_hide_its_account_from_unverified_viewers(backend: Backend) {
    let post = uri(ANN, "p");
    let server = serve_events(backend, &[writes(0, ANN, "p"), follows(0, BOB, ANN)]).await;
    // A profile's other labels are about its pictures.
    for (second, label, is_public) in [(1, "!no-unauthenticated", false), (2, "porn", true)] {
        let profile = describes(second, ANN, json!({"labels": self_labels(&[label])}));
        import_events(&server.store, &[profile]).await;
        for unverified in [&*server, &server.with_header("X-Viewer", BOB)] {
            assert_eq!(unverified.list(&latest()).await.contains(&post), is_public);
            assert_eq!(unverified.account(ANN, "ref").await.is_object(), is_public);
        }
        assert!(server.as_viewer(BOB).list(&latest()).await.contains(&post));
    }
}

#[tokio::test]
async fn a_verified_viewer_need_not_be_in_the_store() {
    let profile = describes(1, ANN, json!({"labels": self_labels(&["!no-unauthenticated"])}));
    let server = serve_events(Sqlite, &[writes(0, ANN, "p"), profile]).await;
    assert_eq!(server.as_viewer(BOB).list(&latest()).await, [uri(ANN, "p")]);
}

#[tokio::test]
async fn following_oneself_is_ignored() {
    let server = serve_events(Sqlite, &[writes(0, ANN, "p")]).await;
    import_events(&server.store, &[follows(1, ANN, ANN)]).await;
    assert_eq!(server.account(ANN, "followerCount").await["followerCount"], 0);
    assert_eq!(server.list(&following(ANN)).await, NOTHING);
}
