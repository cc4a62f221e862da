//! Narrowing and paging a search, and keeping its index current.

use super::prelude::*;

on_both_databases!(
    a_search_is_narrowed_by_author_tag_network_and_language,
    the_index_follows_edits_deletions_and_hiding,
    pages_are_full_and_in_time_order_through_ties,
    a_rare_word_is_found_behind_thousands_of_newer_posts,
    a_pruned_post_leaves_the_index,
);

async fn a_search_is_narrowed_by_author_tag_network_and_language(backend: Backend) {
    let on_bluesky =
        sky::writes(1, ANN, "p").with("text", json!("word")).with("langs", json!(["en"]));
    let server = sky::serve_events(backend, &[on_bluesky]).await;
    server
        .store
        .import_as("hive", &[chain_block(0, &[comment("cat/p", "art", "A **word**")])])
        .await;
    server
        .publish(&[
            post("a", "ann").text("word #Café").with("language", "en-GB").at(2),
            reply("r", "bob", "a").text("word #café").with("language", "de").at(3),
            post("other", "ann").text("café").at(4),
        ])
        .await;
    let sky_post = uri(ANN, "p");
    for (query, arguments, expected) in [
        ("word", "", &["r", "a", &sky_post, "hive:cat/p"][..]),
        ("word", "author: \"@Ann\"", &["a"]),
        ("word", "author: \"cat\"", &["hive:cat/p"]),
        ("word", "author: \"nobody\"", &[]),
        ("", "author: \"ann\"", &["other", "a"]),
        ("", "tag: \"#CAFÉ\"", &["r", "a"]),
        ("word", "tag: \"caf\\u0000é\" author: \"bob\"", &["r"]),
        ("word", "tag: \"none\"", &[]),
        ("word", "filter: {network: BLUESKY}", &[&sky_post]),
        ("word", "filter: {language: \"en\"}", &["a", &sky_post]),
        ("word", "filter: {language: \"en\", network: APP}", &["a"]),
    ] {
        assert_pages(&server, &search(query).with(arguments), expected).await;
    }
}

async fn the_index_follows_edits_deletions_and_hiding(backend: Backend) {
    let server = Server::start(backend).await;
    for (id, batch_size) in [("one", 3), ("three", 1)] {
        let events = [post(id, id).text("first #x"), delete(id), post(id, id).text("second #y")];
        server.publish_in_chunks(&events, batch_size).await;
    }
    let both = ["three", "one"];
    for (list, expected) in [
        (search("first"), &[][..]),
        (search("").with("tag: \"x\""), &[]),
        (search("second"), &both),
        (search("").with("tag: \"y\""), &both),
    ] {
        assert_eq!(server.list(&list).await, expected, "{list:?}");
    }
    for (event, expected) in [
        (post("one", "one").text("edited"), &both[..1]),
        (post("one", "one").text("second again"), &both),
        (label_post(1, "one", "!takedown"), &both[..1]),
        (label_post(2, "one", "!takedown").negated(), &both),
        (deactivate("three"), &both[1..]),
        (reactivate("three"), &both),
        (mute("eve", "three"), &both[1..]),
        (block("eve", "one"), &[]),
    ] {
        server.publish(&[event]).await;
        assert_eq!(server.as_viewer("eve").list(&search("second")).await, expected);
    }
    assert_eq!(server.list(&search("edited")).await, NOTHING);
    server.publish(&[delete("one")]).await;
    assert_eq!(server.list(&search("again")).await, NOTHING);
    server.store.assert_check_passes().await;
}

async fn pages_are_full_and_in_time_order_through_ties(backend: Backend) {
    let server = Server::start(backend).await;
    for (word, micros_apart, order) in [
        ("tied", 0, [6, 5, 4, 3, 2, 1, 0]),
        ("close", 1, [6, 5, 4, 3, 2, 1, 0]),
        ("late", -1_000, [0, 1, 2, 3, 4, 5, 6]),
    ] {
        let write = |n: i64| {
            post(&format!("{word}{n}"), "ann").text(word).at_micros(500 + n * micros_apart)
        };
        server.publish(&Vec::from_iter((0..7).map(write))).await;
        assert_pages(&server, &search(word), &numbered(word, order)).await;
    }

    let hidden = all_at(100, posts("hidden", "spammer", 500));
    server
        .publish(
            &[posts("p", "bob", 12), hidden, vec![label_account(1, "spammer", "porn")]].concat(),
        )
        .await;
    let hello = search("hello");
    assert_pages(&server, &hello, &numbered("p", (0..12).rev())).await;
    assert_eq!(server.list(&hello.clone().filter("hideLabels: []")).await.len(), 512);

    let first = server.page(&hello.first(10, None)).await;
    server.publish(&[delete("p2"), post("new", "bob")]).await;
    assert_eq!(server.walk_forwards(&hello, 10, first.end()).await, ["p1", "p0"]);
    server.query(&search("tied").first(1, first.end())).await.expect_error("BAD_USER_INPUT");
}

async fn a_rare_word_is_found_behind_thousands_of_newer_posts(backend: Backend) {
    let server = Server::start(backend).await;
    let mut events = posts("p", "ann", 3_300);
    for n in [0, 1, 150, 3_299] {
        events[n] = post(&format!("p{n}"), "bob").text("Hello rare bird").at(n as i64);
    }
    server.publish(&events).await;
    for list in
        [search("rare"), search("hello \"rare bird\""), search("hello").with("author: \"bob\"")]
    {
        assert_pages(&server, &list, &numbered("p", [3_299, 150, 1, 0])).await;
    }
    assert_eq!(server.list(&search("\"bird rare\"")).await, NOTHING);
    assert_eq!(server.list(&search("hello")).await, numbered("p", (0..3_300).rev()));
    server.store.assert_check_passes().await;
}

async fn a_pruned_post_leaves_the_index(backend: Backend) {
    let store = Store::new(backend).await;
    sky::import_events(&store, &[sky::writes(0, ANN, "p").with("text", json!("Hello"))]).await;
    store.import(&[post("kept", "ann").at(1)]).await;
    assert_eq!(store.serve().await.list(&search("hello")).await, ["kept", &uri(ANN, "p")]);

    let server = store.serve_with(&["--retain", "3d"]).await;
    wait_until("the post to be pruned", async || store.count_rows("post_content").await == 1).await;
    assert_eq!(server.list(&search("hello")).await, ["kept"]);
    assert_eq!(store.count_rows("search").await, 1);
    store.assert_check_passes().await;
}

#[tokio::test]
async fn a_search_with_too_many_words_is_refused_and_one_with_none_finds_nothing() {
    let server = Server::start(Sqlite).await;
    server.publish(&[post("p", "ann").text("the end")]).await;
    let query = |typed: &str| {
        format!("{{ search(query: {}, author: \"ann\") {{ nodes {{ ref }} }} }}", json!(typed))
    };
    server
        .query(&query(&format!("\"{}\"", "the ".repeat(101))))
        .await
        .expect_error("BAD_USER_INPUT");
    assert_eq!(server.data(&query("?!")).await["search"]["nodes"], json!([]));
    assert_eq!(server.data(&query(" ")).await["search"]["nodes"], json!([{"ref": "app:p"}]));
}
