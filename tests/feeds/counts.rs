//! A count equals its list.

use crate::harness::*;

on_both_databases!(
    a_reply_removed_twice_is_subtracted_once,
    a_deactivated_account_leaves_counts_and_lists_together,
    a_large_accounts_counts_settle_even_across_a_crash,
    repeated_likes_count_once_and_keep_their_first_time,
    check_finds_a_wrong_count_and_a_missing_entry,
);

async fn a_reply_removed_twice_is_subtracted_once(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("top", "ann"), reply("r", "bob", "top")]).await;
    assert_eq!(server.field("top", "replyCount").await, 1);

    let takedown = |seq| label_post(seq, "r", "!takedown");
    for step in
        [takedown(1), deactivate("bob"), delete("r"), takedown(2).negated(), reactivate("bob")]
    {
        server.publish(&[step]).await;
        assert_eq!(
            server.post("top", "replyCount descendantCount replies { nodes { ref } }").await,
            json!({"replyCount": 0, "descendantCount": 0, "replies": {"nodes": []}})
        );
    }
    server.store.assert_check_passes().await;
}

async fn a_deactivated_account_leaves_counts_and_lists_together(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann"), follow("ann", "bob"), follow("bob", "ann")]).await;
    server.publish(&[like("bob", "p1"), repost("bob", "p1"), reply("r", "bob", "p1")]).await;

    for (step, expected) in [(deactivate("bob"), 0), (deactivate("bob"), 0), (reactivate("bob"), 1)]
    {
        server.publish(&[step]).await;
        for list in
            [followers("ann"), followed_by("ann"), liked_by("p1"), reposted_by("p1"), replies("p1")]
        {
            assert_eq!(server.list(&list).await.len(), expected, "{list:?}");
        }
        assert_eq!(
            server
                .post(
                    "p1",
                    "likeCount repostCount replyCount author { followerCount followingCount }"
                )
                .await,
            json!({
                "likeCount": expected, "repostCount": expected, "replyCount": expected,
                "author": {"followerCount": expected, "followingCount": expected},
            })
        );
    }
}

async fn a_large_accounts_counts_settle_even_across_a_crash(backend: Backend) {
    const POSTS: i64 = 6_000;
    let store = Store::new(backend).await;
    let ids = numbered("p", 0..POSTS);
    let every_like = ids.iter().map(|id| like("big", id)).collect();
    store.import(&[posts("p", "ann", POSTS), every_like, vec![post("own", "big")]].concat()).await;
    let server = store.serve().await;

    server.publish(&[deactivate("big")]).await;
    assert!(!server.has_post("own").await);
    assert_eq!(server.list(&liked_by("p5999")).await, NOTHING);
    // Events that land among the steps must not be counted twice, or not at all.
    server
        .publish(&[like("big", "p0").undone(), like("big", "p5998").undone(), like("bob", "p5997")])
        .await;

    let server = server.kill_and_restart().await;
    let settled = async |expected: [i64; 5]| {
        wait_until("the counts to settle", async || {
            let mut counts = Vec::new();
            for id in ["p0", "p1", "p5997", "p5998", "p5999"] {
                counts.push(server.field(id, "likeCount").await);
            }
            counts == expected
        })
        .await;
    };
    settled([0, 0, 1, 0, 0]).await;
    server.publish(&[reactivate("big")]).await;
    settled([0, 1, 2, 0, 1]).await;
    store.assert_check_passes().await;
}

async fn repeated_likes_count_once_and_keep_their_first_time(backend: Backend) {
    let server = Server::start(backend).await;
    server
        .publish(&[post("p1", "ann").at(0), like("bob", "p1").at(1), like("cat", "p1").at(2)])
        .await;
    server.publish(&[like("bob", "p1").at(3), like("dan", "p1").undone().at(4)]).await;
    assert_eq!(server.field("p1", "likeCount").await, 2);
    assert_eq!(server.list(&liked_by("p1")).await, ["cat", "bob"]);
}

async fn check_finds_a_wrong_count_and_a_missing_entry(backend: Backend) {
    for damage in [
        "UPDATE post_tally SET likes = likes + 1",
        "UPDATE post_tally SET descendants = 0",
        "UPDATE account_tally SET followers = 7",
        "DELETE FROM feed_entry WHERE list = (SELECT max(list) FROM feed_entry)",
        "UPDATE feed_entry SET rank = rank + 1000000",
    ] {
        let store = Store::new(backend).await;
        store
            .import(&[
                post("p1", "ann"),
                reply("r", "bob", "p1"),
                like("bob", "p1"),
                follow("bob", "ann"),
            ])
            .await;
        store.assert_check_passes().await;
        assert_ne!(store.execute(damage).await, 0);
        assert_eq!(store.run(&["check"]).await.code, Some(1), "after {damage}");
    }
}
