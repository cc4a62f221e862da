//! Serving lists to the Bluesky app.

use reqwest::Method;

use super::prelude::*;

on_both_databases!(a_feed_holds_the_bluesky_posts_of_an_anonymous_query);

const SERVICE: &str = "did:web:feeds.example.com";
const DID_DOCUMENT: &str = "/.well-known/did.json";
const DESCRIBE: &str = "/xrpc/app.bsky.feed.describeFeedGenerator";
const SKELETON: &str = "/xrpc/app.bsky.feed.getFeedSkeleton";
const FEEDS: &str = r#"
    [feed_generator.feeds]
    hot = {}
    trending = { sort = "trending" }
    new = { sort = "new" }
    rust = { tag = "Rust", sort = "new" }
    japanese = { language = "ja", sort = "trending" }
    both = { tag = "rust", language = "ja" }
"#;

fn feed_uri(key: &str) -> String {
    format!("at://{DAN}/app.bsky.feed.generator/{key}")
}

fn config(feeds: &str) -> String {
    format!("[feed_generator]\nhostname = \"feeds.example.com\"\npublisher = \"{DAN}\"\n{feeds}")
}

async fn generator(backend: Backend, config: &str, events: &[Value]) -> Server {
    let store = Store::new(backend).await;
    import_events(&store, events).await;
    store.write("feedloom.toml", config);
    store.serve_with(&["--config", "feedloom.toml"]).await
}

async fn get(client: &Client, path: &str, query: &[(&str, &str)]) -> (u16, Value) {
    let response = client.http(Method::GET, path).query(query).send().await.unwrap();
    let status = response.status().as_u16();
    assert_contains(response.headers()["content-type"].to_str().unwrap(), "json");
    (status, response.json().await.unwrap())
}

/// One page of a feed, and the cursor to the next.
async fn page(client: &Client, key: &str, query: &[(&str, &str)]) -> (Vec<String>, Option<String>) {
    let feed = feed_uri(key);
    let (status, body) = get(client, SKELETON, &[&[("feed", &*feed)], query].concat()).await;
    assert_eq!(status, 200, "{body}");
    let posts = array(&body["feed"]).iter().map(|item| string(&item["post"])).collect();
    // The lexicon allows no null.
    (posts, body.get("cursor").map(string))
}

async fn assert_refused(client: &Client, query: &[(&str, &str)], error: &str) {
    let (status, body) = get(client, SKELETON, query).await;
    assert_eq!((status, &body["error"]), (400, &json!(error)), "{query:?}");
}

#[tokio::test]
async fn the_service_describes_itself_and_its_default_feeds() {
    let server = generator(Sqlite, &config(""), &[]).await;
    let document = json!({
        "@context": ["https://www.w3.org/ns/did/v1"],
        "id": SERVICE,
        "service": [{
            "id": "#bsky_fg",
            "type": "BskyFeedGenerator",
            "serviceEndpoint": "https://feeds.example.com",
        }],
    });
    assert_eq!(get(&server, DID_DOCUMENT, &[]).await, (200, document));
    let feeds = ["hot", "trending"].map(|key| json!({"uri": feed_uri(key)}));
    assert_eq!(get(&server, DESCRIBE, &[]).await, (200, json!({"did": SERVICE, "feeds": feeds})));
    assert_eq!(page(&server, "trending", &[]).await, (vec![], None));
}

#[tokio::test]
async fn nothing_is_served_unless_it_is_configured() {
    let server = Server::start(Sqlite).await;
    for path in [DID_DOCUMENT, DESCRIBE, SKELETON] {
        assert_eq!(server.http(Method::GET, path).send().await.unwrap().status(), 404, "{path}");
    }
}

async fn a_feed_holds_the_bluesky_posts_of_an_anonymous_query(backend: Backend) {
    let marked = |event: Value, tags: &[&str], language: &str| {
        event.with("tags", json!(tags)).with("langs", json!([language]))
    };
    let in_every_feed = |event| marked(event, &["rust"], "ja");
    // Nine likes are worth 10,000 s in `hot` and far more in `trending`.
    let mut events = vec![
        marked(writes(0, ANN, "old"), &["rust"], "ja-JP"),
        marked(writes(50_000, ANN, "liked"), &["rust"], "en"),
        marked(writes(51_000, ANN, "new"), &[], "ja"),
        in_every_feed(answers(1, ANN, "reply", &uri(BOB, "unseen"))),
        in_every_feed(writes(2, ANN, "adult")).with("labels", self_labels(&["porn"])),
        in_every_feed(writes(3, BOB, "p")),
        describes(4, BOB, json!({"labels": self_labels(&["!no-unauthenticated"])})),
        in_every_feed(writes(5, CAT, "p")),
        leaves(6, CAT, "deactivated"),
        blocks(7, DAN, ANN),
    ];
    for n in 0..9 {
        events.push(favours(52_000, &stranger(n), &uri(ANN, "old")));
        events.push(favours(52_001, &stranger(n), &uri(ANN, "liked")));
    }
    let server = generator(backend, &config(FEEDS), &events).await;
    server.publish(&[post("own", "ann").text("#rust").with("language", "ja")]).await;

    let signed_in = server.with_header("Authorization", "Bearer a.service.token");
    for (key, expected) in [
        ("hot", &["liked", "new", "old"][..]),
        ("trending", &["liked", "old", "new"]),
        ("new", &["new", "liked", "old"]),
        ("rust", &["liked", "old"]),
        ("japanese", &["old", "new"]),
        ("both", &["old"]),
    ] {
        let expected: Vec<_> = expected.iter().map(|key| uri(ANN, key)).collect();
        for client in [&*server, &signed_in, &server.as_viewer(DAN)] {
            assert_eq!(page(client, key, &[]).await.0, expected, "{key}");
        }
    }
    assert_eq!(array(&get(&server, DESCRIBE, &[]).await.1["feeds"]).len(), 6);
}

#[tokio::test]
async fn a_walk_keeps_its_order_while_ranks_move() {
    let server = generator(Sqlite, &config(FEEDS), &steady_posts(0..160)).await;
    let expected = server.list(&hot()).await;
    let (mut walked, mut cursor) = page(&server, "hot", &[]).await;
    assert_eq!(walked.len(), 50);

    let likes: Vec<_> = (0..9).map(|n| favours(2_000, &stranger(n), &uri(ANN, "p0"))).collect();
    import_events(&server.store, &likes).await;
    for (limit, length) in [("1", 1), ("100", 100), ("100", 9)] {
        let query = [("limit", limit), ("cursor", &cursor.unwrap())];
        let (posts, next) = page(&server, "hot", &query).await;
        assert_eq!(posts.len(), length);
        walked.extend(posts);
        cursor = next;
    }
    assert_eq!((walked, cursor), (expected, None));
    assert_eq!(page(&server, "hot", &[("limit", "1")]).await.0, [uri(ANN, "p0")]);
}

#[tokio::test]
async fn a_bad_request_is_refused_with_its_reason() {
    let server = generator(Sqlite, &config(FEEDS), &steady_posts(0..3)).await;
    let hot = feed_uri("hot");
    for feed in [feed_uri("absent"), hot.replace(DAN, ANN), uri(DAN, "hot")] {
        assert_refused(&server, &[("feed", &feed)], "UnknownFeed").await;
    }
    assert_refused(&server, &[], "InvalidRequest").await;
    let foreign = page(&server, "new", &[("limit", "1")]).await.1.unwrap();
    for bad in [
        ("limit", "0"),
        ("limit", "101"),
        ("limit", "-1"),
        ("limit", "many"),
        ("cursor", "nonsense"),
        ("cursor", &foreign),
    ] {
        assert_refused(&server, &[("feed", &hot), bad], "InvalidRequest").await;
    }
}

#[tokio::test]
async fn an_expired_cursor_is_an_invalid_request() {
    let config = format!("walk_history = \"1s\"\n{}", config(""));
    let server = generator(Sqlite, &config, &steady_posts(0..3)).await;
    let cursor = page(&server, "hot", &[("limit", "1")]).await.1.unwrap();
    import_events(&server.store, &[favours(100, BOB, &uri(ANN, "p0"))]).await;
    let query = [("feed", &*feed_uri("hot")), ("cursor", &cursor)];
    wait_until("the cursor to expire", async || get(&server, SKELETON, &query).await.0 != 200)
        .await;
    assert_refused(&server, &query, "InvalidRequest").await;
}

#[tokio::test]
async fn a_wrong_setting_is_pointed_out() {
    let store = Store::new(Sqlite).await;
    let with_feed = |feed| config(&format!("[feed_generator.feeds]\n{feed}"));
    for (config, cause) in [
        (format!("[feed_generator]\npublisher = \"{DAN}\""), "hostname"),
        (config("").replace(DAN, "dan.example.com"), "DID"),
        (with_feed("hot = { sort = \"best\" }"), "best"),
        (with_feed("hot = { hashtag = \"rust\" }"), "hashtag"),
    ] {
        store.write("feedloom.toml", config);
        let serve = finish(store.serve_command().args(["--config", "feedloom.toml"])).await;
        assert_contains(&serve.expect_failure().stderr, cause);
    }
}
