//! Pruning Hive and Steem.

use super::{RETAIN, days_ago, shrinks_to};
use crate::harness::Backend::Sqlite;
use crate::harness::blocks::*;
use crate::harness::*;

on_both_databases!(
    chain_posts_are_pruned_but_not_pins_or_the_label_log,
    pruning_and_importing_again_change_no_reputation,
    a_vote_changed_after_its_post_was_pruned_keeps_reputation_exact,
);

#[tokio::test]
async fn retention_cannot_be_combined_with_a_complete_history() {
    let store = Store::new(Sqlite).await;
    store.write("feedloom.toml", "retain = \"3d\"\n[hive]\ncomplete_history = true\n");
    let serve = finish(store.serve_command().args(["--config", "feedloom.toml"])).await;
    assert_contains(&serve.expect_failure().stderr, "complete_history");
}

/// The operations as a block of that age.
fn block_aged(days: i64, operations: &[Value]) -> Value {
    history(days_ago(days) / 3, operations)
}

fn upvote(voter: &str, post: &str, rshares: i64) -> [Value; 2] {
    [vote(voter, post, 10_000), effective_vote(voter, post, json!(rshares))]
}

async fn reputation_of_ann(server: &Client) -> f64 {
    server.account("hive:ann", "reputation").await["reputation"].as_f64().unwrap()
}

async fn chain_posts_are_pruned_but_not_pins_or_the_label_log(backend: Backend) {
    const CLUB: &str = "hive-135485";
    let moderate = |action: &str, mut post: Value| {
        (post["community"], post["account"]) = (json!(CLUB), json!("ann"));
        custom_json(CLUB, "community", json!([action, post]))
    };
    let old = [
        comment("ann/old", CLUB, "Hi @bob"),
        comment("ann/pinned", CLUB, "Hi"),
        moderate("pinPost", json!({"permlink": "pinned"})),
        moderate("mutePost", json!({"permlink": "old", "notes": "Spam"})),
        vote("bob", "ann/old", 10_000),
        vote("bob", "ann/pinned", 10_000),
        reblog("bob", "ann/old"),
        set_follow("bob", "ann", &["blog"]),
    ];
    let recent = [comment("ann/recent", CLUB, "Hi"), comment("bob/re", "ann/old", "Hi")];
    let store = Store::new(backend).await;
    store.import_as("hive", &[block_aged(4, &old), block_aged(2, &recent)]).await;
    store.import_as("steem", &[block_aged(4, &[comment("ann/old", "art", "Hi")])]).await;
    let log = "{ labelLog { nodes { subject value moderator } } }";
    let logged = store.serve().await.data(log).await;
    assert_contains(&logged.to_string(), "hive:ann/old");

    let server = store.serve_with(&RETAIN).await;
    shrinks_to(&store, "post_content", 3).await;
    shrinks_to(&store, "repost", 0).await;
    for list in [latest(), hot(), category(CLUB), following("hive:bob")] {
        let posts = server.list(&list.filter("hideLabels: []")).await;
        assert_eq!(posts, ["hive:ann/recent", "hive:ann/pinned"]);
    }
    assert_eq!(server.list(&mentions("hive:bob").filter("hideLabels: []")).await, NOTHING);
    assert_eq!(server.list(&liked_by("hive:ann/pinned")).await, ["hive:bob"]);
    assert_eq!(server.linked("hive:bob/re", "parent").await, "NOT_INDEXED");
    assert_eq!(server.data(log).await, logged);
    store.assert_check_passes().await;
}

async fn pruning_and_importing_again_change_no_reputation(backend: Backend) {
    let liked_post = |days, post| {
        let [vote, effect] = upvote("bob", post, 1 << 42);
        block_aged(days, &[comment(post, "art", "Hi"), vote, effect])
    };
    let file = [liked_post(30, "ann/ancient"), liked_post(5, "ann/old"), liked_post(2, "ann/new")];
    let store = Store::new(backend).await;
    store.import_as("hive", &file).await;
    let before = reputation_of_ann(&*store.serve().await).await;
    assert!(before > 25.0);

    let server = store.serve_with(&RETAIN).await;
    for _ in 0..2 {
        shrinks_to(&store, "post_content", 1).await;
        // Only the rshares of the last seven days stay.
        shrinks_to(&store, "stake", 2).await;
        assert_eq!(reputation_of_ann(&server).await, before);
        store.import_as("hive", &file).await;
        assert_eq!(reputation_of_ann(&server).await, before);
    }
    store.assert_check_passes().await;
}

async fn a_vote_changed_after_its_post_was_pruned_keeps_reputation_exact(backend: Backend) {
    let [vote, effect] = upvote("bob", "ann/p", 1 << 46);
    let first = [block_aged(5, &[comment("ann/p", "art", "Hi"), vote, effect])];
    let change = [block_aged(0, &upvote("bob", "ann/p", 1 << 42))];
    let whole = Server::start(Sqlite).await;
    whole.store.import_as("hive", &[&first[0], &change[0]]).await;

    let store = Store::new(backend).await;
    store.import_as("hive", &first).await;
    let server = store.serve_with(&RETAIN).await;
    shrinks_to(&store, "post_content", 0).await;
    shrinks_to(&store, "vote", 0).await;
    store.import_as("hive", &change).await;
    assert_eq!(reputation_of_ann(&server).await, reputation_of_ann(&whole).await);
    store.assert_check_passes().await;
}
