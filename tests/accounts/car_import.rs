//! `import --format car`, on made-up repositories.

use std::io::Read;

use flate2::Compression;
use flate2::read::GzEncoder;

use super::prelude::*;

on_both_databases!(
    every_kind_of_record_is_imported,
    records_that_the_repository_lacks_are_removed_unless_newer,
    a_newer_event_wins_whichever_comes_first,
    a_damaged_file_changes_nothing,
);

/// A like and a repost of the other account's post `p`, and a follow.
fn engagement(second: i64, other: &str) -> [Value; 3] {
    let post = uri(other, "p");
    [favours(second, ANN, &post), reposts(second, ANN, &post), follows(second, ANN, other)]
}

async fn engagement_with(server: &Server, did: &str) -> Value {
    let post = server.post(&uri(did, "p"), "likeCount repostCount author { followerCount }").await;
    json!([post["likeCount"], post["repostCount"], post["author"]["followerCount"]])
}

async fn every_kind_of_record_is_imported(backend: Backend) {
    let store = Store::new(backend).await;
    import_events(&store, &[writes(0, BOB, "p"), writes(0, CAT, "p")]).await;
    let own = [
        writes(1, ANN, "top"),
        answers(2, ANN, "re", &uri(ANN, "top")),
        blocks(3, ANN, CAT),
        describes(3, ANN, json!({"displayName": "Ann"})),
        commit(3, ANN, "graph.list/other", json!({"name": "Passed over"})),
    ];
    let events = [&own[..], &engagement(4, BOB), &engagement(5, BOB)].concat();
    let import = import_car(&store, &Repository::after(&events).car()).await.expect_code(0);
    assert_reports(&import, ANN, [2, 2, 2, 2, 1]);

    let server = store.serve().await;
    assert_eq!(engagement_with(&server, BOB).await, json!([1, 1, 1]));
    assert_eq!(server.list(&replies(&uri(ANN, "top"))).await, [uri(ANN, "re")]);
    assert_eq!(test_seconds(&server.field(&uri(ANN, "top"), "createdAt").await), 1);
    assert_eq!(server.account(ANN, "displayName").await["displayName"], "Ann");
    assert!(!server.as_viewer(CAT).has_post(&uri(ANN, "top")).await);
    store.assert_check_passes().await;
}

async fn records_that_the_repository_lacks_are_removed_unless_newer(backend: Backend) {
    let store = Store::new(backend).await;
    let (kept, gone) = (writes(1, ANN, "kept"), writes(2, ANN, "gone"));
    let streamed = [
        &[writes(0, BOB, "p"), writes(0, CAT, "p"), kept.clone(), gone.clone()][..],
        &[describes(2, ANN, json!({"displayName": "Gone"}))],
        &[blocks(2, ANN, BOB)],
        &engagement(3, BOB),
        &[writes(7, ANN, "newer")],
        &engagement(8, CAT),
    ];
    import_events(&store, &streamed.concat()).await;
    let server = store.serve().await;
    assert_eq!(engagement_with(&server, BOB).await, json!([1, 1, 1]));

    let repository = Repository::after(&[kept, writes(5, ANN, "missed")]);
    import_car(&store, &repository.car()).await.expect_code(0);
    // A replay of the stream must not bring back what the repository has outdated.
    for replayed in [vec![], streamed.concat()] {
        import_events(&store, &replayed).await;
        let posts = server.as_viewer(BOB).list(&blog(ANN).with("kind: POSTS")).await;
        assert_eq!(posts, ["newer", "missed", "kept"].map(|key| uri(ANN, key)));
        assert_eq!(engagement_with(&server, BOB).await, json!([0, 0, 0]));
        assert_eq!(engagement_with(&server, CAT).await, json!([1, 1, 1]));
        assert_eq!(server.account(ANN, "displayName").await, json!({"displayName": null}));
    }
    store.assert_check_passes().await;
}

async fn a_newer_event_wins_whichever_comes_first(backend: Backend) {
    let old = [writes(1, ANN, "edited"), writes(1, ANN, "deleted")];
    let car = Repository::after(&[&old[..], &engagement(2, BOB)].concat()).car();
    let mut newer = vec![
        writes(0, BOB, "p"),
        commit(5, ANN, "feed.post/edited", json!({"text": "Newer"})).updating(),
    ];
    newer.push(deletes(6, ANN, "feed.post/deleted"));
    newer.extend(
        ["feed.like", "feed.repost", "graph.follow"].map(|it| deletes(6, ANN, &key_at(it, 2))),
    );

    for repository_first in [true, false] {
        let store = Store::new(backend).await;
        if repository_first {
            import_car(&store, &car).await.expect_code(0);
        }
        import_events(&store, &newer).await;
        import_car(&store, &car).await.expect_code(0);
        let server = store.serve().await;
        assert_eq!(server.list(&blog(ANN)).await, [uri(ANN, "edited")]);
        assert_eq!(server.field(&uri(ANN, "edited"), "text").await, "Newer");
        assert_eq!(engagement_with(&server, BOB).await, json!([0, 0, 0]));
    }
}

#[tokio::test]
async fn an_older_export_does_not_undo_a_newer_one() {
    let store = Store::new(Sqlite).await;
    let newer = Repository::after(&[writes(5, ANN, "new")]);
    for repository in [&newer, &Repository::after(&[writes(1, ANN, "deleted")]), &newer] {
        import_car(&store, &repository.car()).await.expect_code(0);
    }
    let posts = store.serve().await.data("{ latest { nodes { ref editedAt } } }").await;
    assert_eq!(posts["latest"]["nodes"], json!([{"ref": uri(ANN, "new"), "editedAt": null}]));
}

async fn a_damaged_file_changes_nothing(backend: Backend) {
    let store = Store::new(backend).await;
    import_events(&store, &[writes(0, ANN, "before")]).await;
    let server = store.serve().await;
    let whole = Repository::after(&[1, 2, 3].map(|n| writes(n, ANN, &format!("p{n}"))));
    let car = whole.car();
    let changed = |change: fn(&mut Repository)| {
        let mut repository = whole.clone();
        change(&mut repository);
        repository.car()
    };
    for (damage, bytes) in [
        ("empty", Vec::new()),
        ("not a CAR", b"{\"did\": \"json\"}\n".to_vec()),
        ("cut short", car[..car.len() - 5].to_vec()),
        ("no commit", changed(|it| drop(it.blocks.remove(0)))),
        ("no tree", changed(|it| drop(it.blocks.remove(1)))),
        ("a record missing", changed(|it| drop(it.blocks.pop()))),
        ("a record replaced", changed(|it| it.blocks[4].data = dag_cbor(&json!({"text": "No"})))),
    ] {
        assert_contains(&import_car(&store, &bytes).await.expect_code(1).stderr, "repo.car");
        assert_eq!(server.list(&latest()).await, [uri(ANN, "before")], "{damage}");
    }
    import_car(&store, &car).await.expect_code(0);
    assert_eq!(server.list(&latest()).await, ["p3", "p2", "p1"].map(|key| uri(ANN, key)));
}

/// A repository whose tree has `depth` nodes, each made from links to the one below and to a post.
fn tower(depth: usize, node: impl Fn(Value, Value) -> Value) -> Repository {
    let Repository { did, rev, records, .. } = Repository::after(&[writes(0, ANN, "p")]);
    let post = records.values().next().unwrap();
    let (mut blocks, mut below) = (vec![(cid_of(post), dag_cbor(post))], Value::Null);
    for _ in 0..depth {
        let node = node(below, link(blocks[0].0));
        let cid = cid_of(&node);
        blocks.push((cid, dag_cbor(&node)));
        below = link(cid);
    }
    Repository::commit(did, rev, blocks[depth].0, blocks)
}

#[tokio::test]
async fn a_tree_that_is_very_deep_or_repeats_its_branches_is_refused() {
    let key = bytes(b"app.bsky.feed.post/p");
    let entry = |right, post| json!([{"p": 0, "k": key, "v": post, "t": right}]);
    let store = Store::new(Sqlite).await;
    for repository in [
        tower(20_000, |below, post| json!({"l": below, "e": entry(Value::Null, post)})),
        // It has 2^60 paths.
        tower(60, |below, post| json!({"l": below.clone(), "e": entry(below, post)})),
    ] {
        assert_contains(
            &import_car(&store, &repository.car()).await.expect_code(1).stderr,
            "repo.car",
        );
    }
    assert_eq!(store.serve().await.list(&latest()).await, NOTHING);
}

#[tokio::test]
async fn an_invalid_record_is_counted_and_the_rest_is_kept() {
    let store = Store::new(Sqlite).await;
    let events = [commit(0, ANN, "feed.post/bad", json!({"text": 7})), writes(1, ANN, "good")];
    let import = import_car(&store, &Repository::after(&events).car()).await.expect_code(0);
    assert_eq!(import.count("rejected"), 1);
    assert_eq!(store.serve().await.list(&latest()).await, [uri(ANN, "good")]);
}

#[tokio::test]
async fn gzip_standard_input_and_any_order_of_blocks_are_read_past_a_damaged_file() {
    let store = Store::new(Sqlite).await;
    let mut reversed = Repository::after(&[writes(0, ANN, "p")]);
    reversed.blocks.reverse();
    store.write("reversed.car", reversed.car());
    store.write("damaged.car", "damaged");
    let mut packed = Vec::new();
    let car = Repository::after(&[writes(1, BOB, "p")]).car();
    GzEncoder::new(&car[..], Compression::fast()).read_to_end(&mut packed).unwrap();
    store.write("packed.car.gz", packed);
    store.write("piped", Repository::after(&[writes(2, CAT, "p")]).car());

    let mut command = store.command(&["import", "--format", "car"]);
    command.args(["reversed.car", "damaged.car", "packed.car.gz", "-"]);
    command.stdin(std::fs::File::open(store.path("piped")).unwrap());
    assert_contains(&finish(&mut command).await.expect_code(1).stderr, "damaged.car");
    assert_eq!(store.serve().await.list(&latest()).await, [CAT, BOB, ANN].map(|did| uri(did, "p")));
}
