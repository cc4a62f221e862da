//! Which posts are ads, and so stay out of feeds, search and notifications.

use super::prelude::*;

on_both_databases!(
    an_ad_is_hidden_only_while_its_community_sells_slots,
    an_ad_is_both_marked_and_declines_payout,
);

/// Writes an ad, and all that would spread an ordinary post.
fn promoted(post: &str, community: &str) -> Vec<Value> {
    let ad = [marked(post, community, "Buy socks, @bob"), decline_payout(post)];
    let spread = [reblog("cat", post), by("mod", community).pin(post)];
    [ad, spread, weighed_vote("dan", post, 1 << 40)].concat()
}

/// Each list that could hold such a post must hold just these.
async fn assert_ordinary(market: &Market, posts: &[&str]) {
    let root = market.root();
    let account = |name| format!("account: {}", quoted(name));
    for (field, arguments) in [
        ("latest", String::new()),
        ("hot", String::new()),
        ("trending", String::new()),
        ("search", r#"query: "socks""#.to_owned()),
        ("following", account("eve")),
        ("subscribed", account("eve")),
        ("mentions", account("bob")),
    ] {
        assert_eq!(sorted(root.names(field, &arguments).await), posts, "{field}");
    }
    for (name, kind) in [("ann", "kind: POSTS"), ("cat", "kind: BLOG")] {
        assert_eq!(sorted(market.hive_account(name).names("posts", kind).await), posts, "{kind}");
    }
    assert_eq!(market.hive_account("ann").get("postCount").await, posts.len());

    let (mut listed, mut pinned) = (Vec::new(), Vec::new());
    for community in [OPEN, OTHER] {
        listed.extend(market.hive_community(community).names("posts", "").await);
        pinned.extend(market.pinned(community).await);
    }
    assert_eq!(listed, posts);
    assert_eq!(pinned, posts);

    for (name, kind) in [("bob", "MENTION"), ("ann", "LIKE"), ("ann", "REPOST")] {
        let (account, kinds) = (market.hive_account(name), format!("kinds: [{kind}]"));
        let told = account.nodes("notifications", &kinds, "post { ref }").await;
        assert_eq!(sorted(told.iter().map(post_of).collect()), posts, "{kind}");
    }
}

async fn an_ad_is_hidden_only_while_its_community_sells_slots(backend: Backend) {
    let mut market = Market::open(backend).await;
    let readers = vec![
        set_follow("eve", "ann", &["blog"]),
        set_follow("eve", "cat", &["blog"]),
        by("eve", OPEN).subscribe(),
        by("eve", OTHER).subscribe(),
    ];
    market.accept(&[readers, promoted("ann/ad", OPEN), promoted("ann/post", OTHER)].concat()).await;
    assert_ordinary(&market, &["ann/post"]).await;
    assert_eq!(market.hive_post("ann/post").get("sponsored").await, false);
    assert_eq!(market.hive_post("ann/ad").get("sponsored").await, true);

    let steps = [submit("ann/ad", terms(60, 6)), approve_for("ann/ad", HOUR), pay("ann/ad", 6000)];
    market.accept(&steps).await;
    assert_ordinary(&market, &["ann/post"]).await;

    market.accept(&[configure(json!({"enabled": false}))]).await;
    assert_ordinary(&market, &["ann/ad", "ann/post"]).await;
    assert_eq!(market.hive_post("ann/ad").get("sponsored").await, false);
    assert_eq!(market.on_air(HOUR).await, None);

    let enable = |community| owner(community).configure_ads(json!({"enabled": true}));
    market.accept(&[OPEN, OTHER].map(enable)).await;
    assert_ordinary(&market, &[]).await;
    assert_eq!(market.on_air(HOUR).await.as_deref(), Some("ann/ad"));
    market.finish().await;
}

async fn an_ad_is_both_marked_and_declines_payout(backend: Backend) {
    let mut market = Market::open(backend).await;
    let marking = |kind: &str| json!({"type": kind, "properties": {}});
    let burned = [("null", 10_000)];
    let cases: [(_, _, &[_], _); 9] = [
        (marking("banner"), 0, &[], true),
        (marking("banner"), 1000, &burned, true),
        (marking(&"é".repeat(16)), 0, &[], true),
        (marking("banner"), 1, &[], false),
        (marking("banner"), 1000, &[("null", 9999)], false),
        (marking("banner"), 1000, &[("bob", 10_000)], false),
        (marking(&"é".repeat(17)), 0, &[], false),
        (json!({"type": "banner", "properties": []}), 0, &[], false),
        (json!("banner"), 0, &[], false),
    ];
    let posts = numbered("ann/p", 0..9);
    let (mut written, mut options) = (Vec::new(), Vec::new());
    for (post, (marking, most, beneficiaries, _)) in posts.iter().zip(&cases) {
        written.push(with_marking(write(post, OPEN), marking.clone()));
        options.push(payout_options(post, *most, beneficiaries));
    }
    // The options may come in a later block, once the post is listed.
    market.accept(&written).await;
    assert_eq!(sorted(market.root().names("latest", "").await), posts);
    market.accept(&options).await;
    let listed = market.root().names("latest", "").await;
    for (post, (.., is_ad)) in posts.iter().zip(cases) {
        assert_eq!(market.hive_post(post).get("sponsored").await, is_ad, "{post}");
        assert_eq!(listed.contains(post), !is_ad, "{post}");
    }
    market.finish().await;
}
