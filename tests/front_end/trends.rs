//! Trending tags and categories.

use super::prelude::*;

/// Names with their shares in whole percent.
async fn trends(client: &Client, field: &str) -> Vec<String> {
    let data = client.data(&format!("{{ trends: {field} {{ name share }} }}")).await;
    let describe = |it: &Value| {
        format!("{} {:.0}", string(&it["name"]), it["share"].as_f64().unwrap() * 100.0)
    };
    array(&data["trends"]).iter().map(describe).collect()
}

#[tokio::test]
async fn a_trend_is_weighted_by_engagement_and_age() {
    let server = Server::start(Sqlite).await;
    assert_eq!(trends(&server, "trendingTags").await, NOTHING);
    // Their weights are 10, 1 and 0.1.
    let mut events = vec![
        post("liked", "ann").text("#Art #both").at(240_000),
        post("plain", "bob")
            .text("#both")
            .with("category", "news")
            .with("language", "de")
            .at(240_000),
        post("old", "cat").text("#past").at(0),
        reply("reply", "ann", "liked").text("#answer"),
    ];
    events.extend(likes("liked", 9));
    server.publish(&events).await;
    assert_eq!(trends(&server, "trendingTags").await, ["both 99", "art 90", "past 1"]);
    assert_eq!(trends(&server, "trendingTags(first: 1)").await, ["both 99"]);
    assert_eq!(trends(&server, "trendingCategories").await, ["art 90", "news 9", "past 1"]);
    assert_eq!(trends(&server, "trendingTags(filter: {language: \"de\"})").await, ["both 100"]);
    assert_eq!(trends(&server, "trendingTags(filter: {network: HIVE})").await, NOTHING);
    server.query("{ trendingTags(first: 101) { name } }").await.expect_error("BAD_USER_INPUT");

    server.publish(&[mute("eve", "cat"), label_post(1, "liked", "porn")]).await;
    assert_eq!(trends(&server, "trendingTags").await, ["both 91", "past 9"]);
    assert_eq!(trends(&server.as_viewer("eve"), "trendingTags").await, ["both 100"]);
    server.publish(&[label_account(2, "bob", "!takedown")]).await;
    assert_eq!(trends(&server, "trendingCategories").await, ["past 100"]);
}

#[tokio::test]
async fn one_account_cannot_make_a_trend_by_repeating_it() {
    let server = Server::start(Sqlite).await;
    let mut events: Vec<_> =
        posts("spam", "ann", 7).into_iter().map(|it| it.text("#spam")).collect();
    events.extend([
        post("b", "bob").text("#real"),
        post("c", "cat").text("#REAL"),
        post("stuffed", "dan").with("tags", numbered("t", 0..30)),
    ]);
    server.publish(&all_at(0, events)).await;
    let stuffed = (0..10).map(|n| format!("t{n} 10"));
    let expected = ["real 20", "spam 10"].map(str::to_owned).into_iter().chain(stuffed);
    assert_eq!(trends(&server, "trendingTags").await, Vec::from_iter(expected));
}
