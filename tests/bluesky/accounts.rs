//! Accounts that leave, return, are deleted, or replace their repository.

use super::prelude::*;
use super::wire::time_of;

on_both_databases!(
    an_inactive_account_is_hidden_until_it_returns,
    a_deleted_account_returns_empty,
    what_a_deleted_account_wrote_leaves_the_database,
    a_large_account_is_erased_and_keeps_what_it_writes_afterwards,
    a_sync_keeps_only_what_is_repeated_or_newer,
    posts_repeated_after_a_sync_are_not_announced,
    records_repeated_at_a_later_revision_keep_their_counts_unannounced,
    a_simulated_network_with_deletions_and_syncs_ends_the_same_in_any_batches,
);

/// Ann and Bob do all that they can to each other, and Ann blocks Cat.
fn acquaintance() -> Vec<Value> {
    let (anns, bobs) = (uri(ANN, "p"), uri(BOB, "p"));
    vec![
        describes(0, ANN, json!({"displayName": "Ann"})),
        writes(1, ANN, "p"),
        writes(2, BOB, "p"),
        answers(3, ANN, "re", &bobs),
        favours(4, ANN, &bobs),
        reposts(5, ANN, &bobs),
        follows(6, ANN, BOB),
        blocks(7, ANN, CAT),
        favours(8, BOB, &anns),
        follows(9, BOB, ANN),
        answers(10, BOB, "re", &anns),
    ]
}

/// Bob's likes, reposts, replies and followers, once each count equals its list.
async fn attention_to_bob(server: &Client) -> [usize; 4] {
    let post = uri(BOB, "p");
    let mut lengths = [0; 4];
    let lists = [liked_by(&post), reposted_by(&post), replies(&post), followers(BOB)];
    for (length, list) in lengths.iter_mut().zip(lists) {
        *length = server.list(&list).await.len();
    }
    let [likes, reposts, replies, followers] = lengths;
    assert_eq!(
        server.post(&post, "likeCount repostCount replyCount author { followerCount }").await,
        json!({
            "likeCount": likes, "repostCount": reposts, "replyCount": replies,
            "author": {"followerCount": followers},
        })
    );
    lengths
}

/// Checks the events applied in one batch, in two at `split`, and one by one.
async fn in_any_batches(
    backend: Backend,
    events: &[Value],
    split: usize,
    check: impl AsyncFn(&Server),
) {
    let (early, late) = events.split_at(split);
    for batches in [vec![events], vec![early, late], events.chunks(1).collect()] {
        println!("in {} batches", batches.len());
        let store = Store::new(backend).await;
        for batch in batches {
            import_events(&store, batch).await;
        }
        check(&store.serve().await).await;
        store.assert_check_passes().await;
    }
}

async fn an_inactive_account_is_hidden_until_it_returns(backend: Backend) {
    let server = serve_events(backend, &acquaintance()).await;
    let mut throttled = returns(27, ANN);
    throttled["account"]["status"] = json!("throttled");
    for (event, is_shown) in [
        (leaves(20, ANN, "deactivated"), false),
        (returns(21, ANN), true),
        (leaves(22, ANN, "suspended"), false),
        (leaves(23, ANN, "takendown"), false),
        (returns(21, ANN), false),
        (returns(25, ANN), true),
        (leaves(26, ANN, "something-new"), false),
        (throttled, true),
    ] {
        import_events(&server.store, std::slice::from_ref(&event)).await;
        assert_eq!(server.account(ANN, "ref").await.is_object(), is_shown, "{event}");
        assert_eq!(attention_to_bob(&server).await, [usize::from(is_shown); 4], "{event}");
        let parent = if is_shown { uri(ANN, "p") } else { "AUTHOR_INACTIVE".into() };
        assert_eq!(server.linked(&uri(BOB, "re"), "parent").await, parent, "{event}");
    }
    assert_eq!(server.list(&liked_by(&uri(ANN, "p"))).await, [BOB]);
    server.store.assert_check_passes().await;
}

async fn a_deleted_account_returns_empty(backend: Backend) {
    let before = acquaintance();
    let after = [leaves(20, ANN, "deleted"), returns(21, ANN), writes(22, ANN, "new")];
    let check = async |server: &Server| {
        assert_eq!(
            server.account(ANN, "displayName followingCount followerCount").await,
            json!({"displayName": null, "followingCount": 0, "followerCount": 1})
        );
        assert_eq!(attention_to_bob(server).await, [0; 4]);
        assert_eq!(server.as_viewer(CAT).list(&blog(ANN)).await, [uri(ANN, "new")]);
        assert_eq!(server.list(&following(BOB)).await, [uri(ANN, "new")]);
        assert_eq!(server.linked(&uri(BOB, "re"), "parent").await, "DELETED");
    };
    let events = [&before[..], &after].concat();
    in_any_batches(backend, &events, before.len(), async |server| {
        check(server).await;
        // A rewound stream repeats what was erased, and then the deletion.
        for replay in [&before, &events] {
            import_events(&server.store, replay).await;
            check(server).await;
        }
    })
    .await;
}

async fn what_a_deleted_account_wrote_leaves_the_database(backend: Backend) {
    const WORDS: [&str; 4] = ["Postword", "Cardword", "Nameword", "Bioword"];
    let card = json!({"$type": "app.bsky.embed.external", "external": {
        "uri": "https://example.com", "title": WORDS[1], "description": "",
    }});
    let events = [
        writes(0, ANN, "p").with("text", json!(WORDS[0])).with("embed", card),
        describes(1, ANN, json!({"displayName": WORDS[2], "description": WORDS[3]})),
    ];
    let server = serve_events(backend, &events).await;
    for (second, status) in [(2, "deactivated"), (3, "deleted")] {
        import_events(&server.store, &[leaves(second, ANN, status)]).await;
        assert_eq!(server.account(ANN, "ref").await, Value::Null);
        for word in WORDS {
            assert_eq!(server.store.holds_word(word).await, status != "deleted", "{word}");
        }
    }
}

async fn a_large_account_is_erased_and_keeps_what_it_writes_afterwards(backend: Backend) {
    // More than one commit settles.
    const FOLLOWS: i64 = 21_000;
    let mut events = steady_posts(0..300);
    events.extend((0..FOLLOWS).map(|n| follows(n, ANN, &stranger(n))));
    let server = serve_events(backend, &events).await;
    let afterwards = [
        leaves(FOLLOWS, ANN, "deleted"),
        returns(FOLLOWS + 1, ANN),
        writes(FOLLOWS + 2, ANN, "new"),
        follows(FOLLOWS + 3, ANN, &stranger(FOLLOWS - 1)),
    ];
    import_events(&server.store, &afterwards).await;
    wait_until("the account to settle", async || {
        server.account(ANN, "followingCount").await["followingCount"] == 1
            && server.store.count_rows("settlement").await == 0
    })
    .await;
    assert_eq!(server.list(&followed_by(ANN)).await, [stranger(FOLLOWS - 1)]);
    assert_eq!(server.list(&latest()).await, [uri(ANN, "new")]);
    assert_eq!(server.store.count_rows("post_content").await, 1);
    server.store.assert_check_passes().await;
}

/// The event as the stream repeats it after the sync at `second`.
fn repeated(second: i64, event: &Value) -> Value {
    let (sync, mut event) = (syncs(second, ANN), event.clone());
    event["time_us"] = sync["time_us"].clone();
    event["commit"]["rev"] = sync["sync"]["rev"].clone();
    event
}

async fn a_sync_keeps_only_what_is_repeated_or_newer(backend: Backend) {
    let mut events = acquaintance();
    events.extend([writes(11, ANN, "dropped"), writes(30, ANN, "newer")]);
    let split = events.len();
    events.extend([
        syncs(20, ANN),
        repeated(20, &writes(1, ANN, "p")),
        repeated(20, &favours(4, ANN, &uri(BOB, "p"))),
        repeated(20, &follows(6, ANN, BOB)),
    ]);
    let check = async |server: &Server| {
        let post = uri(ANN, "p");
        let blog = server.as_viewer(CAT).list(&blog(ANN)).await;
        assert_eq!(blog, [uri(ANN, "newer"), post.clone()]);
        assert_eq!(attention_to_bob(server).await, [1, 0, 0, 1]);
        assert_eq!(
            server.post(&post, "likeCount replyCount author { displayName followerCount }").await,
            json!({
                "likeCount": 1, "replyCount": 1,
                "author": {"displayName": null, "followerCount": 1},
            })
        );
        assert_eq!(test_seconds(&server.field(&post, "createdAt").await), 1);
    };
    in_any_batches(backend, &events, split, async |server| {
        check(server).await;
        import_events(&server.store, &events).await;
        check(server).await;
    })
    .await;
}

async fn posts_repeated_after_a_sync_are_not_announced(backend: Backend) {
    let post = writes(0, ANN, "p");
    let server = serve_events(backend, std::slice::from_ref(&post)).await;
    let mut live = server.new_posts("", &server.live_cursor().await).await;
    import_events(&server.store, &[syncs(10, ANN)]).await;
    assert_eq!(server.list(&latest()).await, NOTHING);
    import_events(&server.store, &[repeated(10, &post)]).await;
    import_events(&server.store, &[syncs(20, ANN), repeated(20, &post)]).await;
    import_events(&server.store, &[writes(30, ANN, "marker")]).await;
    assert_eq!(live.posts_before(&uri(ANN, "marker")).await, NOTHING);
    assert_eq!(server.list(&latest()).await, [uri(ANN, "marker"), uri(ANN, "p")]);
}

async fn records_repeated_at_a_later_revision_keep_their_counts_unannounced(backend: Backend) {
    let events = acquaintance();
    let server = serve_events(backend, &events).await;
    let mut live = server.new_posts("", &server.live_cursor().await).await;
    // Only their time ties these to the sync.
    let again = events.iter().filter(|event| event["did"] == ANN).map(|event| {
        let mut event = repeated(21, event);
        event["time_us"] = json!(time_us(20));
        event
    });
    import_events(&server.store, &[syncs(20, ANN)]).await;
    assert_eq!(attention_to_bob(&server).await, [0; 4]);
    import_events(&server.store, &Vec::from_iter(again)).await;

    assert_eq!(attention_to_bob(&server).await, [1; 4]);
    assert_eq!(
        server.post(&uri(ANN, "p"), "likeCount replyCount author { displayName }").await,
        json!({"likeCount": 1, "replyCount": 1, "author": {"displayName": "Ann"}})
    );
    import_events(&server.store, &[writes(30, ANN, "marker")]).await;
    assert_eq!(live.posts_before(&uri(ANN, "marker")).await, NOTHING);
    server.store.assert_check_passes().await;
}

async fn a_simulated_network_with_deletions_and_syncs_ends_the_same_in_any_batches(
    backend: Backend,
) {
    let mut events = Vec::new();
    for (n, chunk) in simulated_network(1_500).await.chunks(50).enumerate() {
        events.extend_from_slice(chunk);
        let last = chunk.last().unwrap();
        let (second, did) = (time_of(last) / MICROS - EPOCH, string(&last["did"]));
        if n % 2 == 0 {
            events.push(syncs(second, &did));
        } else {
            events.extend([leaves(second - 1, &did, "deleted"), returns(second, &did)]);
        }
    }
    let whole = serve_events(Sqlite, &events).await;
    let server = Server::start(backend).await;
    for chunk in events.chunks(70) {
        import_events(&server.store, chunk).await;
    }
    assert_same_feeds(&server, &whole).await;
    import_events(&server.store, &events).await;
    assert_same_feeds(&server, &whole).await;
    for server in [server, whole] {
        server.store.assert_check_passes().await;
    }
}
