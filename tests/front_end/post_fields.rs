//! What a front end shows of one post.

use super::prelude::*;

on_both_databases!(
    quotes_and_their_count_agree_through_edits_and_removals,
    a_changed_vote_moves_between_likes_and_downvotes,
);

/// `app:p`, `hive:ann/p`, `steem:ann/p` and Ann's Bluesky post `p`, all with this text.
async fn serve_on_every_network(text: &str) -> Server {
    let server =
        sky::serve_events(Sqlite, &[sky::writes(0, ANN, "p").with("text", json!(text))]).await;
    for format in ["hive", "steem"] {
        server.store.import_as(format, &[chain_block(0, &[comment("ann/p", "art", text)])]).await;
    }
    server.publish(&[post("p", "ann").text(text)]).await;
    server
}

#[tokio::test]
async fn an_excerpt_is_one_short_line_without_a_chains_markup() {
    let text =
        "# Hi\n\n![a cat](https://e.example/c.png)\n\n<b>Fish</b> &amp; [chips](https://e.example)";
    let server = serve_on_every_network(text).await;
    for name in ["hive:ann/p", "steem:ann/p"] {
        assert_eq!(server.field(name, "excerpt").await, "Hi Fish & chips");
        assert_eq!(server.field(name, "text").await, text);
    }
    for name in ["p", &uri(ANN, "p")] {
        assert_eq!(server.field(name, "excerpt").await, text.replace("\n\n", " "));
    }
    for (text, excerpt) in [
        ("é".repeat(280), "é".repeat(280)),
        ("語".repeat(5_000), "語".repeat(279) + "…"),
        ("🇯🇵".repeat(281), "🇯🇵".repeat(279) + "…"),
        (" \n\t".to_owned(), String::new()),
    ] {
        server.publish(&[post("p", "ann").text(&text)]).await;
        assert_eq!(server.field("p", "excerpt").await, excerpt);
    }
}

#[tokio::test]
async fn posts_and_accounts_link_to_their_networks_own_site() {
    let server = serve_on_every_network("Hi").await;
    for (name, author_url, path) in [
        ("hive:ann/p", "https://hive.blog/@ann", "p"),
        ("steem:ann/p", "https://steemit.com/@ann", "p"),
        (&uri(ANN, "p"), &format!("https://bsky.app/profile/{ANN}"), "post/p"),
    ] {
        assert_eq!(
            server.post(name, "url author { url }").await,
            json!({"url": format!("{author_url}/{path}"), "author": {"url": author_url}})
        );
    }
    server.store.import_as("hive", &[chain_block(1, &[comment("ann/a?b#c", "art", "Hi")])]).await;
    assert_eq!(server.field("hive:ann/a?b#c", "url").await, "https://hive.blog/@ann/a%3Fb%23c");

    assert_eq!(server.field("p", "url").await, Value::Null);
    server.publish(&[post("p", "ann").with("url", "https://app.example/p")]).await;
    assert_eq!(server.field("p", "url").await, "https://app.example/p");
}

#[tokio::test]
async fn mentions_and_facets_point_into_the_text() {
    let text = "日本 @bob, #art: https://e.example/@cat#top or dan@e.example @bob";
    let server = serve_on_every_network(text).await;
    let facet = |kind: &str, start: usize, part: &str, value: &str| {
        assert_eq!(&text[start..start + part.len()], part);
        let end = start + part.len();
        json!({"kind": kind, "byteStart": start, "byteEnd": end, "text": part, "value": value})
    };
    let fields = "mentions facets { kind byteStart byteEnd text value }";
    assert_eq!(
        server.post("p", fields).await,
        json!({"mentions": ["app:bob"], "facets": [
            facet("MENTION", 7, "@bob", "app:bob"),
            facet("TAG", 13, "#art", "art"),
            facet("LINK", 19, "https://e.example/@cat#top", "https://e.example/@cat#top"),
            facet("MENTION", text.len() - 4, "@bob", "app:bob"),
        ]})
    );
    assert_eq!(
        server.post("hive:ann/p", fields).await,
        json!({"mentions": ["hive:bob"], "facets": []})
    );

    server.publish(&[post("p", "ann")]).await;
    assert_eq!(server.post("p", fields).await, json!({"mentions": [], "facets": []}));
}

#[tokio::test]
async fn a_link_card_comes_back_as_given_and_only_web_urls_are_taken() {
    const CARD: &str = "linkCard { url title description imageUrl }";
    let server = Server::start(Sqlite).await;
    let (url, image) = ("https://e.example/a", "https://e.example/a.png");
    let full = json!({"url": url, "title": "Title", "description": "About", "imageUrl": image});
    let bare = json!({"url": url, "title": "", "description": "", "imageUrl": null});
    for (given, shown) in
        [(full.clone(), full), (json!({"url": url}), bare), (Value::Null, Value::Null)]
    {
        server.publish(&[post("p", "ann").with("linkCard", given)]).await;
        assert_eq!(server.field("p", CARD).await, shown);
    }
    let script = "javascript:alert(1)";
    for (field, value) in [("url", json!(script)), ("linkCard", json!({"url": script}))] {
        let event = post("bad", "ann").with(field, value);
        server.as_admin().try_publish(&[event]).await.expect_error("BAD_USER_INPUT");
    }
}

async fn quotes_and_their_count_agree_through_edits_and_removals(backend: Backend) {
    let server = Server::start(backend).await;
    // The quotes arrive first.
    server
        .publish(&[
            quote("q1", "bob", "p").at(1),
            quote("q2", "cat", "p").at(2),
            quote("q3", "ann", "p").with("parent", "q1").at(3),
            quote("q4", "dan", "p").at(4),
        ])
        .await;
    for (event, expected) in [
        (post("p", "ann").at(0), &["q4", "q3", "q2", "q1"][..]),
        (deactivate("cat"), &["q4", "q3", "q1"]),
        (label_post(1, "q4", "!takedown"), &["q3", "q1"]),
        (delete("q3"), &["q1"]),
        (quote("q1", "bob", "q2"), &[]),
        (reactivate("cat"), &["q2"]),
    ] {
        server.publish(&[event]).await;
        assert_pages(&server, &quotes("p"), expected).await;
        assert_eq!(server.field("p", "quoteCount").await, expected.len());
    }
    assert_eq!(server.list(&quotes("q2")).await, ["q1"]);
    server.publish(&[block("ann", "cat")]).await;
    assert_eq!(server.as_viewer("ann").list(&quotes("p")).await, NOTHING);
    server.store.assert_check_passes().await;
}

async fn a_changed_vote_moves_between_likes_and_downvotes(backend: Backend) {
    const POST: &str = "hive:ann/p";
    let server = Server::start(backend).await;
    let first = [comment("ann/p", "art", "Hi"), chain::vote("cat", "ann/p", -10_000)];
    server.store.import_as("hive", &[chain_block(0, &first)]).await;
    let bob = server.with_header("X-Viewer", "hive:bob");
    for (offset, percent, downvoters) in [
        (1, -25.5, &["hive:bob", "hive:cat"][..]),
        (2, 50.0, &["hive:cat"]),
        (3, 0.0, &["hive:cat"]),
    ] {
        let vote = chain::vote("bob", "ann/p", (percent * 100.0) as i64);
        server.store.import_as("hive", &[chain_block(offset, &[vote])]).await;
        assert_pages(&server, &downvoted_by(POST), downvoters).await;
        let is_liked = percent > 0.0;
        assert_eq!(
            bob.post(POST, "downvoteCount likeCount viewer { liked vote }").await,
            json!({
                "downvoteCount": downvoters.len(), "likeCount": u8::from(is_liked),
                "viewer": {"liked": is_liked, "vote": percent},
            })
        );
    }
    server.store.assert_check_passes().await;
}

#[tokio::test]
async fn viewer_state_is_each_viewers_own() {
    const STATE: &str = "viewer { liked reposted vote }";
    let state = |liked: bool, reposted: bool| {
        let vote = if liked { 100.0 } else { 0.0 };
        json!({"viewer": {"liked": liked, "reposted": reposted, "vote": vote}})
    };
    let server = Server::start(Sqlite).await;
    server.publish(&posts("p", "ann", 2)).await;
    server.publish(&[like("bob", "p1"), repost("bob", "p0"), repost("cat", "p1")]).await;
    let (bob, cat) = (server.as_viewer("bob"), server.as_viewer("cat"));
    assert_eq!(bob.nodes("latest", STATE).await, [state(true, false), state(false, true)]);
    assert_eq!(cat.nodes("latest", STATE).await, [state(false, true), state(false, false)]);
    assert_eq!(server.field("p1", STATE).await, Value::Null);

    server.publish(&[like("bob", "p1").undone(), delete("p0"), post("p0", "ann")]).await;
    assert_eq!(bob.nodes("latest", STATE).await, [state(false, false), state(false, false)]);
}
