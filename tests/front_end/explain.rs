//! `explain`: each reason, and agreement with the pages that it explains.

use super::prelude::*;

const CLUB: &str = "hive-135485";

/// A post for each reason, as Ann sees it.
async fn serve_every_case() -> Server {
    let server = Server::start(Sqlite).await;
    let operations = [
        comment("bob/open", CLUB, "Hi"),
        comment("bob/paid", CLUB, "Hi"),
        chain::vote("cat", "bob/paid", 10_000),
        chain::payout("bob/paid"),
        chain::custom_json("cat", "community", json!(["subscribe", {"community": CLUB}])),
    ];
    server.store.import_as("hive", &[chain::history(0, &operations)]).await;
    let written = [
        ("plain", "bob"),
        ("liked", "bob"),
        ("deleted", "bob"),
        ("removed", "bob"),
        ("labelled", "bob"),
        ("suspended", "sue"),
        ("inactive", "ian"),
        ("blocked", "bill"),
        ("muted", "max"),
        ("reposted", "stranger"),
        ("muted-repost", "stranger"),
        ("distant", "stranger"),
    ];
    let write = |((id, author), n): ((&str, &str), i64)| {
        post(id, author).text("@ann #art").with("language", "en").at(10 + n)
    };
    let mut events: Vec<_> = written.into_iter().zip(0..).map(write).collect();
    events.extend(["bob", "sue", "ian", "bill", "max"].map(|name| follow("ann", name)));
    events.extend(likes("liked", 9));
    events.extend([
        reply("reply", "bob", "plain").text("@ann"),
        reply("nested", "max", "reply"),
        like("bob", "awaited"),
        delete("deleted"),
        label_post(1, "removed", "!takedown"),
        label_post(2, "labelled", "porn"),
        label_account(3, "sue", "!suspend"),
        deactivate("ian"),
        block("ann", "bill"),
        mute("ann", "max"),
        repost("bob", "reposted"),
        repost("max", "muted-repost"),
    ]);
    server.publish(&events).await;
    server
}

#[tokio::test]
async fn each_absence_has_its_reason() {
    const FOLLOWING: &str = "feed: {following: \"ann\"}";
    let server = serve_every_case().await;
    let ann = server.as_viewer("ann");
    for (post, arguments, reason, label) in [
        ("plain", "", "LISTED", None),
        ("unheard-of", "", "NOT_INDEXED", None),
        ("awaited", "", "NOT_INDEXED", None),
        ("deleted", "", "DELETED", None),
        ("removed", "", "TAKEN_DOWN", Some("!takedown")),
        ("suspended", "", "TAKEN_DOWN", Some("!suspend")),
        ("inactive", "", "AUTHOR_INACTIVE", None),
        ("blocked", "", "BLOCKED", None),
        ("muted", "", "MUTED", None),
        ("muted", "feed: {author: \"max\"}", "LISTED", None),
        ("muted-repost", FOLLOWING, "MUTED", None),
        ("labelled", "", "HIDDEN_LABEL", Some("porn")),
        ("labelled", "filter: {hideLabels: []}", "LISTED", None),
        ("plain", "filter: {language: \"de\"}", "FILTERED", None),
        ("plain", "filter: {network: HIVE}", "FILTERED", None),
        ("hive:bob/paid", "sort: HOT", "PAID_OUT", None),
        ("hive:bob/paid", "sort: RECOMMENDED", "PAID_OUT", None),
        ("reply", "", "NOT_IN_FEED", None),
        ("distant", FOLLOWING, "NOT_IN_FEED", None),
        ("plain", "feed: {following: \"nobody\"}", "NOT_IN_FEED", None),
    ] {
        let it = explanation(&ann, post, arguments).await;
        assert_eq!(
            (string(&it["reason"]).as_str(), it["label"]["value"].as_str(), it["listed"] == true),
            (reason, label, reason == "LISTED"),
            "{post} with {arguments}"
        );
    }
}

#[tokio::test]
async fn a_paid_out_post_that_a_feed_never_held_is_not_in_it() {
    let server = serve_every_case().await;
    let it = explanation(&server, "hive:bob/paid", "feed: {tag: \"art\"} sort: HOT").await;
    assert_eq!(it["reason"], "NOT_IN_FEED");
}

/// Each feed with the arguments that explain it.
fn every_feed() -> Vec<(List, String)> {
    let selector = |kind: &str, name: &str| format!("feed: {{{kind}: {}}}", json!(name));
    let mut feeds = vec![
        (latest(), String::new()),
        (hot(), "sort: HOT".into()),
        (trending(), "sort: TRENDING".into()),
        (recommended(), "sort: RECOMMENDED".into()),
        (following("ann"), selector("following", "ann")),
        (mentions("ann"), selector("mentions", "ann")),
        (descendants("plain"), selector("thread", "plain")),
    ];
    for sort in ["NEW", "HOT", "TRENDING", "TOP"] {
        for (list, selector) in [
            (tag("art"), selector("tag", "art")),
            (category("art"), selector("category", "art")),
            // The club's category, and the feed of its one subscriber, list what it does.
            (category(CLUB), selector("community", CLUB)),
            (category(CLUB), selector("subscribed", "hive:cat")),
        ] {
            feeds.push((list.sort(sort), format!("{selector} sort: {sort}")));
        }
    }
    feeds.extend(["app:bob", "app:max"].map(|name| (blog(name), selector("author", name))));
    feeds
}

#[tokio::test]
async fn every_feeds_explanations_agree_with_its_page() {
    let server = serve_every_case().await;
    let mut names = server.list(&latest().filter("hideLabels: []")).await;
    names.extend(
        ["deleted", "removed", "suspended", "inactive", "reply", "nested"].map(String::from),
    );
    for (list, arguments) in every_feed() {
        for client in [server.clone(), server.as_viewer("ann")] {
            let mut explained = Vec::new();
            for name in &names {
                let it = explanation(&client, name, &arguments).await;
                if it["listed"] == true {
                    let edge =
                        json!({"node": {"ref": full_ref(name)}, "repostedBy": it["repostedBy"]});
                    explained.push((edge_item(&edge), it["score"]["total"].as_f64()));
                }
            }
            let page = client.list(&list).await;
            assert!(!page.is_empty(), "{arguments}");
            assert_eq!(page.len(), explained.len(), "{arguments}: {page:?} and {explained:?}");
            let score_of = |item: &String| {
                let without_depth =
                    item.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start();
                let found = explained.iter().find(|(name, _)| name == without_depth);
                found.unwrap_or_else(|| panic!("{arguments}: no {item} in {explained:?}")).1
            };
            let scores: Vec<_> = page.iter().map(score_of).collect();
            let is_ranked = arguments.contains("sort") && !arguments.contains("NEW");
            assert!(scores.iter().all(|score| score.is_some() == is_ranked), "{arguments}");
            assert!(scores.is_sorted_by(|a, b| a >= b), "{arguments}: {scores:?}");
        }
    }
}

#[tokio::test]
async fn a_score_is_the_sum_of_its_parts() {
    let server = Server::start(Sqlite).await;
    let shares = [repost("bob", "p"), quote("q", "cat", "p"), reply("r", "dan", "p")];
    server
        .publish(&[&[post("p", "ann").text("#art").at(0)], &shares[..], &likes("p", 3)].concat())
        .await;
    let seconds = EPOCH as f64;
    for (arguments, time) in [
        ("sort: HOT", seconds / 10_000.0),
        ("sort: RECOMMENDED", seconds / 10_000.0),
        ("sort: TRENDING", seconds / 240_000.0),
        ("sort: TOP feed: {tag: \"art\"}", 0.0),
    ] {
        let score = explanation(&server, "p", arguments).await["score"].take();
        for (part, expected) in
            [("weight", 10.0), ("engagement", 1.0), ("time", time), ("total", 1.0 + time)]
        {
            assert!(
                (score[part].as_f64().unwrap() - expected).abs() < 1e-4,
                "{arguments}: {score}"
            );
        }
    }
}
