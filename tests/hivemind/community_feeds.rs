//! The feeds of one community, and of all that an account subscribes to.

use super::prelude::*;

on_both_databases!(
    a_top_level_post_joins_by_its_category_alone,
    community_feeds_come_in_every_sort,
    the_subscribed_feed_follows_subscriptions_and_mutes,
    a_ranked_walk_of_subscriptions_keeps_its_order,
    a_community_has_a_live_feed,
);

async fn subscribed(client: &Client, arguments: &str) -> Vec<String> {
    client.root().names("subscribed", &format!("account: \"hive:ann\" {arguments}")).await
}

async fn a_top_level_post_joins_by_its_category_alone(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    let metadata = json!({"tags": [OPEN], "community": OPEN}).to_string();
    chain
        .accept(&[
            write("ann/inside", OPEN),
            write("bob/re", "ann/inside"),
            with_field(write("ann/tagged", "art"), "json_metadata", &metadata),
            write("ann/capitals", &OPEN.to_uppercase()),
            write(&format!("ann/{OPEN}"), "art"),
            write("bob/to-namesake", &format!("ann/{OPEN}")),
            write("ann/too-early", "hive-100002"),
            create_account("hive-100002"),
            write("bob/to-early", "ann/too-early"),
        ])
        .await;
    chain
        .accept(&[
            comment("ann/tagged", OPEN, "Edited"),
            comment("ann/too-early", "hive-100002", "Edited"),
        ])
        .await;

    assert_eq!(chain.hive_community(OPEN).names("posts", "").await, ["ann/inside"]);
    assert_eq!(chain.hive_community("hive-100002").names("posts", "").await, NOTHING);
    assert_eq!(name_of(&chain.hive_post("bob/re").get("community { ref }").await), OPEN);
    for post in ["ann/tagged", "ann/capitals", "bob/to-namesake", "ann/too-early", "bob/to-early"] {
        assert_eq!(chain.hive_post(post).get("community { ref }").await, Value::Null, "{post}");
    }
    assert!(chain.hive_account("ann").names("posts", "").await.contains(&"ann/inside".to_owned()));
    chain.finish().await;
}

async fn community_feeds_come_in_every_sort(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    let subscriptions = [OPEN, JOURNAL].map(|community| by("ann", community).subscribe());
    chain.accept(&subscriptions).await;
    chain
        .accept(&[
            write("member/paid", OPEN),
            write("member/old", OPEN),
            write("member/journal", JOURNAL),
        ])
        .await;
    // 30,000 seconds later: worth 1,000 times the rshares in hot, and 1.3 times in trending.
    chain.skip_to(80_010_000);
    chain
        .accept(&[
            write("member/voted", OPEN),
            write("member/plain", OPEN),
            write("member/council", COUNCIL),
        ])
        .await;
    let votes = [("paid", 9_000), ("old", 5_000), ("journal", 500), ("voted", 100)]
        .map(|(post, worth)| weighed_vote("bob", &format!("member/{post}"), worth * 10_000_000));
    chain.accept(&[votes.concat(), vec![payout("member/paid")]].concat()).await;

    let orders = [
        ("NEW", &["plain", "voted", "journal", "old", "paid"][..]),
        ("HOT", &["voted", "old", "plain", "journal"]),
        ("TRENDING", &["old", "journal", "voted", "plain"]),
    ];
    for (sort, order) in orders {
        let sort = format!("sort: {sort}");
        let mut expected: Vec<_> = order.iter().map(|post| format!("member/{post}")).collect();
        assert_eq!(subscribed(&chain, &sort).await, expected, "{sort}");
        expected.retain(|post| post != "member/journal");
        assert_eq!(chain.hive_community(OPEN).names("posts", &sort).await, expected, "{sort}");
    }
    chain.finish().await;
}

async fn the_subscribed_feed_follows_subscriptions_and_mutes(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    chain
        .accept(&[
            write("bob/p", OPEN),
            write("member/p", JOURNAL),
            write("cat/p", OPEN),
            write("dan/re", "bob/p"),
        ])
        .await;
    assert_eq!(subscribed(&chain, "").await, NOTHING);
    assert_eq!(chain.root().names("subscribed", "account: \"hive:nobody\"").await, NOTHING);

    chain.accept(&[by("ann", OPEN).subscribe(), by("ann", JOURNAL).subscribe()]).await;
    assert_eq!(subscribed(&chain, "").await, ["cat/p", "member/p", "bob/p"]);
    assert_eq!(subscribed(&chain, "filter: {network: STEEM}").await, NOTHING);
    assert_eq!(chain.following_feed("ann").await, NOTHING);

    chain.accept(&[by("ann", JOURNAL).unsubscribe(), set_follow("ann", "cat", &["ignore"])]).await;
    let ann = chain.with_header("X-Viewer", "hive:ann");
    assert_eq!(subscribed(&ann, "").await, ["bob/p"]);
    assert_eq!(ann.hive_community(OPEN).names("posts", "").await, ["bob/p"]);
    chain.finish().await;
}

async fn a_ranked_walk_of_subscriptions_keeps_its_order(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    let posts = numbered("member/p", 0..6);
    let mut operations = vec![by("ann", OPEN).subscribe(), by("ann", JOURNAL).subscribe()];
    operations
        .extend(posts.iter().zip([OPEN, JOURNAL].iter().cycle()).map(|(post, to)| write(post, to)));
    chain.accept(&operations).await;

    let page = |paging: &str| {
        format!(
            "subscribed(account: \"hive:ann\", sort: HOT, {paging}) \
             {{ nodes {{ ref }} pageInfo {{ endCursor }} }}"
        )
    };
    let first = chain.root().get(&page("first: 2")).await;
    chain
        .accept(
            &[weighed_vote("bob", &posts[0], 1 << 40), weighed_vote("bob", &posts[5], -1 << 40)]
                .concat(),
        )
        .await;
    let rest = chain.root().get(&page(&format!("after: {}", first["pageInfo"]["endCursor"]))).await;

    let walked: Vec<_> =
        [&first, &rest].iter().flat_map(|page| array(&page["nodes"])).map(name_of).collect();
    assert_eq!(walked, numbered("member/p", (0..6).rev()));
    assert_eq!(subscribed(&chain, "sort: HOT").await, numbered("member/p", [0, 4, 3, 2, 1, 5]));
    chain.finish().await;
}

async fn a_community_has_a_live_feed(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    let cursor =
        string(&chain.hive_community(JOURNAL).get("posts { liveCursor }").await["liveCursor"]);
    let feed = format!("feed: {{community: {}}}", quoted(JOURNAL));
    let mut events = chain.feed_events(&feed, &cursor).await;

    chain
        .accept(&[
            write("ann/elsewhere", OPEN),
            write("ann/uninvited", JOURNAL),
            write("member/p", JOURNAL),
        ])
        .await;
    assert_eq!(events.next_event().await, "ADDED hive:member/p");
    let id = string(&chain.hive_post("member/p").get("id").await);

    chain.accept(&[write("bob/re", "member/p"), by("mod", JOURNAL).pin("member/p")]).await;
    assert_eq!(events.next_event().await, "UPDATED hive:member/p");
    chain.accept(&[by("mod", JOURNAL).mute("member/p")]).await;
    assert_eq!(events.next_event().await, format!("REMOVED {id}"));
    chain.accept(&[by("mod", JOURNAL).unmute("ann/uninvited")]).await;
    assert_eq!(events.next_event().await, "ADDED hive:ann/uninvited");
    chain.finish().await;
}
