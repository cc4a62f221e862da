//! Rshares, payouts and reputation.

use super::prelude::*;

on_both_databases!(
    each_voter_counts_once_with_their_last_rshares,
    the_pending_payout_is_the_last_one_reported_until_the_payout,
    early_rshares_are_scaled_by_a_million,
    an_ineffective_delete_leaves_the_post,
    reputation_is_shown_as_hivemind_shows_it,
    a_revote_first_undoes_its_reputation,
    only_a_higher_reputation_can_lower_another,
    a_negative_reputation_has_no_effect_on_others,
    reputation_outlasts_the_post_and_ignores_late_votes,
);

/// The rshares that add 10^`power` to a reputation, which from 0 then shows as 25 + 9 (power - 9).
const fn worth(power: u32) -> i64 {
    64 * 10_i64.pow(power)
}

async fn extra(client: &Client, post: &str, key: &str) -> Value {
    client.hive_post(post).get("extra").await[key].take()
}

async fn reputation(client: &Client, account: &str) -> f64 {
    client.hive_account(account).get("reputation").await.as_f64().unwrap()
}

/// Everyone has a post named `p`.
async fn with_posts(backend: Backend) -> Chain {
    let mut chain = Chain::complete(backend).await;
    chain.accept(&PEOPLE.map(|name| write(&format!("{name}/p"), "art"))).await;
    chain
}

async fn each_voter_counts_once_with_their_last_rshares(backend: Backend) {
    let mut chain = with_posts(backend).await;
    assert_eq!(extra(&chain, "cat/p", "rshares").await, "0");
    // Each step: the vote, then the post's rshares, its likes and its place in the ranking.
    let steps = [
        ("ann", 9_007_199_254_740_993, "9007199254740993", 1, 0),
        ("bob", 2_000_000_000, "9007201254740993", 2, 0),
        ("ann", 1_000_000_000, "3000000000", 2, 0),
        ("bob", -9_000_000_000, "-8000000000", 1, 4),
        ("bob", 0, "1000000000", 1, 0),
        ("ann", 0, "0", 0, 2),
    ];
    for (voter, rshares, total, likes, place) in steps {
        chain.accept(&weighed_vote(voter, "cat/p", rshares)).await;
        assert_eq!(extra(&chain, "cat/p", "rshares").await, total);
        assert_eq!(chain.hive_post("cat/p").get("likeCount").await, likes, "at {total}");
        for feed in ["hot", "trending"] {
            assert_eq!(chain.root().names(feed, "").await[place], "cat/p", "{feed} at {total}");
        }
    }

    // A vote too small to have rshares is still a like, and gives no rank.
    chain.accept(&[vote("dan", "cat/p", 10_000), effective_vote("dan", "cat/p", json!(0))]).await;
    assert_eq!(extra(&chain, "cat/p", "rshares").await, "0");
    assert_eq!(chain.hive_post("cat/p").names("likedBy", "").await, ["dan"]);
    assert_eq!(chain.root().names("hot", "").await[2], "cat/p");
    chain.finish().await;
}

async fn the_pending_payout_is_the_last_one_reported_until_the_payout(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    let post = with_field(write("ann/p", "art"), "json_metadata", r#"{"app": "pen/1"}"#);
    chain.accept(&[post]).await;
    let reports = [
        ("bob", hbd(1_234), "1.234 HBD"),
        ("cat", hbd(50), "0.050 HBD"),
        ("dan", json!("1200.007 HBD"), "1200.007 HBD"),
    ];
    for (voter, amount, shown) in reports {
        let [vote, mut effect] = weighed_vote(voter, "ann/p", 1_000);
        effect["value"]["pending_payout"] = amount;
        chain.accept(&[vote, effect]).await;
        assert_eq!(extra(&chain, "ann/p", "pendingPayout").await, shown);
    }
    chain.accept(&[comment("ann/p", "art", "Edited")]).await;
    assert_eq!(
        chain.hive_post("ann/p").get("extra").await,
        json!({
            "metadata": {"app": "pen/1"}, "rshares": "3000", "pendingPayout": "1200.007 HBD",
            "paidOut": false,
        })
    );

    // After the payout a vote has no virtual operation, and an edit does not rank the post again.
    chain.accept(&[payout("ann/p")]).await;
    chain
        .add(&[
            vote("eve", "ann/p", 10_000),
            vote("bob", "ann/p", 0),
            comment("ann/p", "art", "Again"),
        ])
        .await;
    assert_eq!(
        chain.hive_post("ann/p").get("extra").await,
        json!({
            "metadata": {"app": "pen/1"}, "rshares": "3000", "pendingPayout": "0.000 HBD",
            "paidOut": true,
        })
    );
    assert_eq!(chain.root().names("trending", "").await, NOTHING);
    assert_eq!(chain.root().names("latest", "").await, ["ann/p"]);

    chain.accept(&[delete_comment("ann/p"), write("ann/p", "art")]).await;
    assert_eq!(extra(&chain, "ann/p", "paidOut").await, false);
    assert_eq!(extra(&chain, "ann/p", "rshares").await, "0");
    assert_eq!(chain.root().names("trending", "").await, ["ann/p"]);
    chain.finish().await;
}

async fn early_rshares_are_scaled_by_a_million(backend: Backend) {
    let mut chain = Chain::midway(backend).await;
    chain.skip_to(905_691);
    chain.accept(&[write("ann/p", "art")]).await;
    chain.accept(&weighed_vote("bob", "ann/p", 5)).await;
    chain.accept(&weighed_vote("cat", "ann/p", 7)).await;
    assert_eq!(extra(&chain, "ann/p", "rshares").await, "5000007");
    chain.finish().await;
}

async fn an_ineffective_delete_leaves_the_post(backend: Backend) {
    let mut chain = with_posts(backend).await;
    chain.accept(&weighed_vote("bob", "ann/p", worth(10))).await;
    let report = typed("ineffective_delete_comment", json!({"author": "ann", "permlink": "p"}));
    chain.ignore(&[delete_comment("ann/p"), report]).await;
    chain.finish().await;
}

async fn reputation_is_shown_as_hivemind_shows_it(backend: Backend) {
    let mut chain = with_posts(backend).await;
    assert_eq!(reputation(&chain, "ann").await, 25.0);
    let cases = [
        (999_999_999, 25.0),
        (10_000_000_000, 34.0),
        (1_234_567_890_123, 52.82),
        // With more than its four leading digits, this would show as 52.01.
        (1_001_990_000_000, 52.0),
    ];
    for (raw, shown) in cases {
        chain.accept(&weighed_vote("bob", "ann/p", 64 * raw)).await;
        assert_eq!(reputation(&chain, "ann").await, shown, "{raw}");
    }
    for (raw, shown) in [(-5_000, 25.0), (-10_000_000_000, 16.0), (-2_000_000_000_000, -4.71)] {
        chain.accept(&weighed_vote("ann", "cat/p", 64 * raw)).await;
        assert_eq!(reputation(&chain, "cat").await, shown, "{raw}");
    }
    assert_eq!(reputation(&chain, "bob").await, 25.0);
    chain.finish().await;
}

async fn a_revote_first_undoes_its_reputation(backend: Backend) {
    let mut chain = with_posts(backend).await;
    chain.accept(&[write("ann/re", "bob/p")]).await;
    chain.accept(&weighed_vote("bob", "ann/p", 9 * worth(11))).await;
    chain.accept(&weighed_vote("ann", "ann/re", worth(11))).await;
    assert_eq!(reputation(&chain, "ann").await, 52.0);
    chain.accept(&weighed_vote("bob", "ann/p", 0)).await;
    assert_eq!(reputation(&chain, "ann").await, 43.0);

    // Undoing a downvote needs a reputation above the one that it would restore.
    chain.accept(&weighed_vote("ann", "cat/p", -worth(10))).await;
    chain.accept(&weighed_vote("ann", "cat/p", 0)).await;
    assert_eq!(reputation(&chain, "cat").await, 25.0);
    chain.accept(&weighed_vote("ann", "dan/p", -worth(10))).await;
    chain.accept(&weighed_vote("bob", "dan/p", worth(11))).await;
    assert_eq!(reputation(&chain, "dan").await, 42.59);
    chain.accept(&weighed_vote("ann", "dan/p", 0)).await;
    assert_eq!(reputation(&chain, "dan").await, 42.59);
    chain.finish().await;
}

async fn only_a_higher_reputation_can_lower_another(backend: Backend) {
    let mut chain = with_posts(backend).await;
    let standings = [("ann/p", worth(11)), ("bob/p", worth(11)), ("cat/p", worth(12))];
    chain
        .accept(&standings.map(|(post, rshares)| weighed_vote("eve", post, rshares)).concat())
        .await;

    let downvotes = [("eve", "ann/other"), ("eve", "dan/p"), ("bob", "ann/p"), ("bob", "cat/p")];
    chain.accept(&[write("ann/other", "art")]).await;
    for (voter, post) in downvotes {
        chain.accept(&weighed_vote(voter, post, -worth(10))).await;
    }
    for (account, shown) in [("ann", 43.0), ("cat", 52.0), ("dan", 25.0)] {
        assert_eq!(reputation(&chain, account).await, shown, "{account}");
    }
    assert_eq!(extra(&chain, "dan/p", "rshares").await, (-worth(10)).to_string());

    chain.accept(&weighed_vote("cat", "ann/p", -9 * worth(10))).await;
    assert_eq!(reputation(&chain, "ann").await, 34.0);
    chain.finish().await;
}

async fn a_negative_reputation_has_no_effect_on_others(backend: Backend) {
    let mut chain = with_posts(backend).await;
    chain.accept(&weighed_vote("bob", "ann/p", worth(12))).await;
    chain.accept(&weighed_vote("ann", "bob/p", -worth(10))).await;
    assert_eq!(reputation(&chain, "bob").await, 16.0);

    // Bob can neither give reputation nor take back what he gave.
    chain
        .accept(
            &[weighed_vote("bob", "cat/p", worth(12)), weighed_vote("bob", "ann/p", 0)].concat(),
        )
        .await;
    assert_eq!(reputation(&chain, "cat").await, 25.0);
    assert_eq!(reputation(&chain, "ann").await, 52.0);

    // A reputation of zero is above his, but having none at all is not.
    chain.accept(&weighed_vote("dan", "bob/p", -worth(12))).await;
    assert_eq!(reputation(&chain, "bob").await, 16.0);
    chain.accept(&weighed_vote("ann", "eve/p", 63)).await;
    chain.accept(&weighed_vote("eve", "bob/p", -9 * worth(10))).await;
    assert_eq!(reputation(&chain, "bob").await, 7.0);
    chain.finish().await;
}

async fn reputation_outlasts_the_post_and_ignores_late_votes(backend: Backend) {
    let mut chain = with_posts(backend).await;
    chain.accept(&weighed_vote("bob", "ann/p", worth(11))).await;
    chain.accept(&[delete_comment("ann/p"), write("ann/p", "art")]).await;
    assert_eq!(reputation(&chain, "ann").await, 43.0);

    // This is a first vote on a new post, so there is nothing to undo.
    chain.accept(&weighed_vote("bob", "ann/p", 9 * worth(11))).await;
    assert_eq!(reputation(&chain, "ann").await, 52.0);
    chain.accept(&[payout("ann/p")]).await;
    chain.add(&[vote("bob", "ann/p", 0), vote("cat", "ann/p", 10_000)]).await;
    assert_eq!(reputation(&chain, "ann").await, 52.0);
    chain.finish().await;
}
