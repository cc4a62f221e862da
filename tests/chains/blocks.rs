//! Made-up Hive and Steem blocks.

use crate::harness::blocks::*;
use crate::harness::*;

on_both_databases!(
    posts_replies_tags_and_mentions_are_indexed,
    an_edit_is_a_patch_or_a_new_body,
    a_patch_for_an_unseen_post_creates_nothing,
    votes_rank_by_weight_where_there_are_no_rshares,
    rshares_replace_each_other_and_a_payout_ends_the_ranking,
    follows_mutes_and_reblogs_shape_the_feed,
    a_recreated_post_starts_afresh,
    overlapping_and_older_files_apply_nothing_twice,
    malformed_user_json_is_counted_and_skipped,
    garbage_in_one_post_harms_no_other,
    a_patch_can_mention_an_unseen_account,
    a_profile_in_posting_metadata_outlasts_the_older_kind,
    a_post_can_have_no_text,
    operations_that_share_a_number_apply_in_order,
);

async fn serve_chain(backend: Backend, format: &str, lines: &[Value]) -> Server {
    let store = Store::new(backend).await;
    store.import_as(format, lines).await;
    store.assert_check_passes().await;
    store.serve().await
}

/// The permlinks of a list, where author and network go without saying.
async fn permlinks(server: &Server, list: &List) -> Vec<String> {
    server.list(list).await.iter().map(|item| item.split_once('/').unwrap().1.to_owned()).collect()
}

async fn posts_replies_tags_and_mentions_are_indexed(backend: Backend) {
    let top = comment("ann/top", "art", "For @Bob, not for me@cat or @ann. #nothashtag");
    let top = with_field(top, "json_metadata", r##"{"tags": ["#Oil Paint", "art", "", 7]}"##);
    let operations = [with_field(top, "title", "Title"), comment("bob/re", "ann/top", "Ask @cat")];
    let lines =
        [chain_block(0, &operations), chain_block(1, &[comment("cat/re", "bob/re", "Yes")])];
    let server = serve_chain(backend, "hive", &lines).await;

    assert_eq!(
        server
            .post(
                "hive:ann/top",
                "network title category tags replyCount descendantCount author { ref handle }"
            )
            .await,
        json!({
            "network": "HIVE", "title": "Title", "category": "art", "tags": ["art", "oilpaint"],
            "replyCount": 1, "descendantCount": 2, "author": {"ref": "hive:ann", "handle": "ann"},
        })
    );
    assert_eq!(
        server.post("hive:cat/re", "depth category").await,
        json!({"depth": 2, "category": "art"})
    );
    assert_eq!(test_seconds(&server.field("hive:cat/re", "createdAt").await), 3);
    assert_eq!(server.list(&mentions("hive:bob")).await, ["hive:ann/top"]);
    assert_eq!(server.list(&mentions("hive:cat")).await, ["hive:bob/re"]);
    assert_eq!(server.list(&mentions("hive:ann")).await, NOTHING);
}

async fn an_edit_is_a_patch_or_a_new_body(backend: Backend) {
    let original =
        with_field(comment("ann/patched", "art", "Héllo 🧵 dear @bob!"), "title", "Kept");
    let first = [
        original,
        comment("ann/replaced", "art", "Old"),
        vote("bob", "ann/patched", 1),
        vote("cat", "ann/patched", 1),
    ];
    let edits = [
        comment("ann/patched", "moved", "@@ -9,10 +9,10 @@\n dear @\n-bob\n+cat\n !\n"),
        comment("ann/replaced", "art", "@@ is no patch"),
    ];
    let server =
        serve_chain(backend, "hive", &[chain_block(0, &first), chain_block(1, &edits)]).await;

    assert_eq!(
        server.post("hive:ann/patched", "title text category").await,
        json!({"title": "Kept", "text": "Héllo 🧵 dear @cat!", "category": "art"})
    );
    assert_eq!(server.field("hive:ann/replaced", "text").await, "@@ is no patch");
    assert_eq!(server.list(&mentions("hive:bob")).await, NOTHING);
    assert_eq!(server.list(&mentions("hive:cat")).await, ["hive:ann/patched"]);
}

async fn a_patch_for_an_unseen_post_creates_nothing(backend: Backend) {
    let store = Store::new(backend).await;
    let patch = comment("ann/unseen", "art", "@@ -1,3 +1,3 @@\n-Old\n+New\n");
    let import = store.import_as("hive", &[chain_block(0, &[patch])]).await;
    assert_eq!(import.count("rejected"), 1);
    assert_contains(&import.stdout, "patch");
    assert!(!store.serve().await.has_post("hive:ann/unseen").await);
}

async fn votes_rank_by_weight_where_there_are_no_rshares(backend: Backend) {
    let created = ["full", "changed", "withdrawn", "flagged", "plain"]
        .map(|name| comment(&format!("ann/{name}"), "art", "Hi"));
    let votes = [
        vote("ann", "ann/full", 10_000),
        vote("bob", "ann/changed", 10_000),
        vote("bob", "ann/withdrawn", 10_000),
        vote("bob", "ann/flagged", 10_000),
        comment("bob/re", "ann/flagged", "Replies give no rank here"),
    ];
    let changes = [
        vote("bob", "ann/changed", 5_000),
        vote("bob", "ann/withdrawn", 0),
        vote("bob", "ann/flagged", -10_000),
    ];
    let lines = [chain_block(0, &created), chain_block(1, &votes), chain_block(2, &changes)];
    let server = serve_chain(backend, "steem", &lines).await;

    assert_eq!(
        permlinks(&server, &hot()).await,
        ["full", "changed", "plain", "withdrawn", "flagged"]
    );
    for (name, likes) in [("full", 1), ("changed", 1), ("withdrawn", 0), ("flagged", 0)] {
        assert_eq!(server.field(&format!("steem:ann/{name}"), "likeCount").await, likes, "{name}");
    }
}

async fn rshares_replace_each_other_and_a_payout_ends_the_ranking(backend: Backend) {
    let created = ["whale", "revoted", "minnow", "flagged", "paid", "plain"]
        .map(|name| comment(&format!("ann/{name}"), "art", "Hi"));
    let voted = |name: &str, weight, rshares| {
        let post = format!("ann/{name}");
        [vote("bob", &post, weight), effective_vote("bob", &post, rshares)]
    };
    let votes = [
        voted("whale", 100, json!("1000000000000")),
        voted("revoted", 10_000, json!("9000000000000")),
        voted("minnow", 10_000, json!(1_000_000_000)),
        voted("flagged", -100, json!(-50_000_000_000_i64)),
        voted("paid", 10_000, json!("9000000000000")),
    ];
    let lines = [
        history(0, &created),
        history(1, &votes.concat()),
        history(2, &voted("revoted", 10_000, json!(100_000_000))),
        history(3, &[payout("ann/paid")]),
    ];
    let server = serve_chain(backend, "hive", &lines).await;
    for list in [hot(), trending(), category("art").sort("HOT")] {
        assert_eq!(
            permlinks(&server, &list).await,
            ["whale", "minnow", "revoted", "plain", "flagged"]
        );
    }
    assert_eq!(permlinks(&server, &latest()).await[..2], ["plain", "paid"]);
}

async fn follows_mutes_and_reblogs_shape_the_feed(backend: Backend) {
    let undo = json!(["reblog", {"account": "ann", "author": "eve", "permlink": "undone", "delete": "delete"}]);
    let created = ["ann/a", "bob/b", "cat/c", "eve/shared", "eve/undone"]
        .map(|post| comment(post, "art", "Hi"));
    let lines = [
        chain_block(0, &["ann", "bob", "cat"].map(|name| set_follow("dan", name, &["blog"]))),
        chain_block(1, &created),
        chain_block(2, &[reblog("ann", "eve/shared"), reblog("ann", "eve/undone")]),
        chain_block(3, &[set_follow("dan", "bob", &[]), set_follow("dan", "cat", &["ignore"])]),
        chain_block(4, &[custom_json("ann", "follow", undo)]),
    ];
    let server = serve_chain(backend, "hive", &lines).await;
    assert_eq!(
        server.list(&following("hive:dan")).await,
        ["hive:eve/shared via hive:ann", "hive:ann/a"]
    );
    assert_eq!(server.list(&followed_by("hive:dan")).await, ["hive:ann"]);
}

async fn a_recreated_post_starts_afresh(backend: Backend) {
    let first =
        [comment("ann/p", "old", "One"), vote("bob", "ann/p", 10_000), reblog("bob", "ann/p")];
    let second = [delete_comment("ann/p"), comment("ann/p", "new", "Two")];
    let server =
        serve_chain(backend, "hive", &[chain_block(0, &first), chain_block(1, &second)]).await;
    assert_eq!(
        server.post("hive:ann/p", "text category likeCount repostCount").await,
        json!({"text": "Two", "category": "new", "likeCount": 0, "repostCount": 0})
    );
    assert_eq!(server.list(&category("old")).await, NOTHING);
}

async fn overlapping_and_older_files_apply_nothing_twice(backend: Backend) {
    let operations = [
        vec![
            comment("ann/older", "art", "Unseen"),
            comment("ann/gone", "art", "Hi"),
            vote("bob", "ann/p", 10_000),
        ],
        vec![comment("ann/p", "art", "One two")],
        // Applied twice, this patch would add its word twice.
        vec![
            comment("ann/p", "art", "@@ -1,7 +1,13 @@\n One two\n+ three\n"),
            vote("bob", "ann/p", 0),
        ],
        vec![delete_comment("ann/gone")],
    ];
    let blocks: Vec<_> = operations.iter().zip(0..).map(|(ops, n)| chain_block(n, ops)).collect();
    let store = Store::new(backend).await;
    store.import_as("hive", &blocks[1..]).await;
    assert_eq!(store.import_as("hive", &blocks[2..]).await.count("applied"), 0);
    assert_eq!(store.import_as("hive", &[history(2, &operations[2])]).await.count("applied"), 0);
    let older = store.import_as("hive", &blocks).await;
    assert_contains(&(older.stdout + &older.stderr), "order");

    let server = store.serve().await;
    assert_eq!(permlinks(&server, &latest()).await, ["p", "older"]);
    assert_eq!(
        server.post("hive:ann/p", "text likeCount").await,
        json!({"text": "One two three", "likeCount": 0})
    );
}

async fn malformed_user_json_is_counted_and_skipped(backend: Backend) {
    let store = Store::new(backend).await;
    let lines = [chain_block(
        0,
        &[
            comment("ann/first", "art", "Hi"),
            custom_json(
                "bob",
                "follow",
                json!(["reblog", {"account": "bob", "permlink": "first"}]),
            ),
            custom_json("bob", "follow", json!(["follow", "ann"])),
            custom_json("bob", "some-game", json!("none of our business")),
            comment("ann/second", "art", "Hi"),
        ],
    )];
    let import = store.import_as("hive", &lines).await;
    assert_eq!((import.count("applied"), import.count("rejected")), (2, 2));
    assert_eq!(import.counts_by_reason().iter().sum::<usize>(), 2);
    assert_eq!(store.import_as("hive", &lines).await.count("applied"), 0);

    let forged = json!(["follow", {"follower": "cat", "following": "ann", "what": ["blog"]}]);
    let import =
        store.import_as("hive", &[chain_block(1, &[custom_json("bob", "follow", forged)])]).await;
    assert_eq!(import.count("rejected"), 1);
    let server = store.serve().await;
    assert_eq!(permlinks(&server, &latest()).await, ["second", "first"]);
    assert_eq!(server.list(&followers("hive:ann")).await, NOTHING);
}

async fn garbage_in_one_post_harms_no_other(backend: Backend) {
    let with_metadata =
        |post, metadata| with_field(comment(post, "art", "Hi"), "json_metadata", metadata);
    let block = chain_block(
        0,
        &[
            comment("ann/first", "art", "Hi"),
            comment("ann/surrogate", "art", "Half an emoji: SURROGATE"),
            with_metadata("ann/nested", r#"{"tags": ["\ud83d"]}"#),
            with_metadata("ann/invalid", "{oops"),
            with_metadata("ann/scalar", "7"),
            with_field(with_metadata("ann/nul", r#"{"tags": ["a\u0000b"]}"#), "body", "c\0d"),
            comment("ann/last", "art", "Hi"),
        ],
    );
    let store = Store::new(backend).await;
    store.import_as("hive", &[block.to_string().replace("SURROGATE", r"\ud83d")]).await;
    let server = store.serve().await;

    let mut kept = permlinks(&server, &latest()).await;
    // The post with the broken body may be repaired or rejected.
    kept.retain(|name| name != "surrogate");
    assert_eq!(kept, ["last", "nul", "scalar", "invalid", "nested", "first"]);
    assert_eq!(
        server.post("hive:ann/nul", "text tags").await,
        json!({"text": "cd", "tags": ["art", "ab"]})
    );
}

async fn a_patch_can_mention_an_unseen_account(backend: Backend) {
    let patch = comment("ann/top", "art", "@@ -1,5 +1,12 @@\n Hello\n+%0A@carol\n");
    let server = serve_chain(
        backend,
        "hive",
        &[chain_block(0, &[comment("ann/top", "art", "Hello"), patch])],
    )
    .await;
    assert_eq!(permlinks(&server, &mentions("hive:carol")).await, ["top"]);
}

async fn a_profile_in_posting_metadata_outlasts_the_older_kind(backend: Backend) {
    let update = |field: &str, name: &str| json!(["account_update2", {"account": "ann", field: json!({"profile": {"name": name}}).to_string()}]);
    let updates = [
        update("json_metadata", "Old"),
        update("posting_json_metadata", "New"),
        update("json_metadata", "Stale"),
    ];
    let server = serve_chain(backend, "hive", &[chain_block(0, &updates)]).await;
    assert_eq!(server.account("hive:ann", "displayName").await["displayName"], "New");
}

async fn a_post_can_have_no_text(backend: Backend) {
    let server =
        serve_chain(backend, "steem", &[chain_block(0, &[comment("bob/re", "ann/top", "")])]).await;
    assert_eq!(server.field("steem:bob/re", "text").await, "");
}

async fn operations_that_share_a_number_apply_in_order(backend: Backend) {
    let mut entries =
        history(0, &[set_follow("ann", "bob", &["blog"]), set_follow("ann", "bob", &[])]);
    entries[1]["trx_in_block"] = json!(0);
    let server = serve_chain(backend, "steem", &[entries]).await;
    assert_eq!(server.account("steem:ann", "followingCount").await["followingCount"], 0);
}
