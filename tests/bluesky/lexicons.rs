//! Records that break their lexicon, and those that only come close.

use super::prelude::*;

on_both_databases!(an_invalid_record_is_counted_and_the_rest_are_kept);

/// One grapheme of 25 bytes.
const FAMILY: &str = "👨‍👩‍👧‍👦";

fn post_with(field: &str, value: Value) -> Value {
    writes(1, ANN, "p").with(field, value)
}

fn like_of(subject: Value) -> Value {
    favours(1, ANN, &uri(BOB, "p")).with("subject", subject)
}

/// Imports each event alone, and fails with those that are not rejected `times` times.
async fn assert_each_rejected(store: &Store, events: &[Value], times: usize) {
    let mut misjudged = Vec::new();
    for event in events {
        if import_events(store, std::slice::from_ref(event)).await.count("rejected") != times {
            misjudged.push(format!("{:.600}", event["commit"].to_string()));
        }
    }
    assert!(misjudged.is_empty(), "not rejected {times} times:\n{}", misjudged.join("\n"));
}

async fn an_invalid_record_is_counted_and_the_rest_are_kept(backend: Backend) {
    let store = Store::new(backend).await;
    let events = [
        writes(0, ANN, "p").with("text", json!("a\0b")),
        post_with("text", json!(7)).updating(),
        like_of(json!("not a reference")),
        writes(4, ANN, "last"),
    ];
    let import = import_events(&store, &events).await;
    assert_eq!((import.count("rejected"), import.counts_by_reason().iter().sum()), (2, 2));
    let texts = store.serve().await.nodes("latest", "text").await;
    assert_eq!(texts, [json!({"text": "Hi"}), json!({"text": "ab"})]);
}

#[tokio::test]
async fn a_record_that_breaks_its_lexicon_is_left_out() {
    let (parent, post) = (strong_ref(&uri(BOB, "p")), uri(BOB, "p"));
    let mut bare = writes(1, ANN, "p");
    bare["commit"].as_object_mut().unwrap().remove("record");
    let mention = json!([{
        "index": {"byteStart": 0, "byteEnd": 2},
        "features": [{"$type": "app.bsky.richtext.facet#mention", "did": "bob"}],
    }]);
    let events = [
        bare,
        writes(1, ANN, "p").without("text"),
        writes(1, ANN, "p").without("createdAt"),
        writes(1, ANN, "a key"),
        post_with("text", json!("a".repeat(301))),
        post_with("text", json!(FAMILY.repeat(120) + "a")),
        post_with("createdAt", json!("yesterday")),
        post_with("langs", json!(["en", "de", "fr", "ja"])),
        post_with("langs", json!(["not a language"])),
        post_with("tags", json!(numbered("t", 0..9))),
        post_with("facets", mention),
        post_with("reply", json!({"root": parent})),
        post_with("reply", json!({"root": parent, "parent": strong_ref("https://example.com")})),
        favours(1, ANN, &post).without("subject"),
        favours(1, ANN, &post).without("createdAt"),
        like_of(json!({"uri": post, "cid": "no cid"})),
        reposts(1, ANN, "at://nobody"),
        follows(1, ANN, "bob.example.com"),
        follows(1, ANN, BOB).without("createdAt"),
        blocks(1, ANN, "did:plc:"),
        describes(1, ANN, json!({"displayName": 7})),
        describes(1, ANN, json!({"displayName": "a".repeat(65)})),
        describes(1, ANN, json!({"description": "a".repeat(257)})),
    ];
    let store = Store::new(Sqlite).await;
    assert_each_rejected(&store, &events, 1).await;
    for table in ["post", "vote", "repost", "follow", "block"] {
        assert_eq!(store.count_rows(table).await, 0, "{table}");
    }
}

#[tokio::test]
async fn a_record_at_its_limits_is_kept() {
    let events = [
        post_with("text", json!("")),
        post_with("text", json!("é".repeat(300))),
        // Six hundred code points, which make three hundred graphemes.
        post_with("text", json!("e\u{301}".repeat(300))),
        post_with("text", json!(FAMILY.repeat(120))),
        post_with("langs", json!(["en", "de", "fr"])),
        post_with("tags", json!(numbered("t", 0..8))),
        post_with("novelty", json!({"nested": [1, 2]})),
        describes(1, ANN, json!({"displayName": "é".repeat(64), "description": "é".repeat(256)})),
    ];
    let store = Store::new(Sqlite).await;
    assert_each_rejected(&store, &events, 0).await;
    assert!(store.serve().await.has_post(&uri(ANN, "p")).await);
}

#[tokio::test]
async fn other_collections_and_likes_of_other_things_are_passed_over() {
    let events = [
        commit(0, ANN, "graph.list/l", json!({"name": "Not ours to judge", "createdAt": 7})),
        commit(1, ANN, "feed.postgate/p", json!({"text": "Not a post"})),
        deletes(2, ANN, "graph.list/l"),
        favours(3, ANN, &format!("at://{BOB}/app.bsky.feed.generator/hot")),
        favours(4, ANN, &format!("at://{BOB}/app.bsky.labeler.service/self")),
    ];
    let store = serve_events(Sqlite, &events).await.kill().await;
    assert_eq!((store.count_rows("post").await, store.count_rows("vote").await), (0, 0));
}
