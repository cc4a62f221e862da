//! The order of `hot` and `trending` on an app's network.

use crate::harness::*;

on_both_databases!(
    ten_times_the_weight_is_worth_one_timescale,
    reposts_quotes_and_replies_are_worth_two_likes,
    engagement_by_the_author_or_by_hidden_accounts_gives_no_rank,
    an_old_archive_ranks_as_it_did_then,
    a_future_date_gains_nothing,
);

async fn ten_times_the_weight_is_worth_one_timescale(backend: Backend) {
    let server = Server::start(backend).await;
    // Nine likes make a weight of ten.
    server.publish(&[vec![post("liked", "ann").at(0)], likes("liked", 9)].concat()).await;
    let times = [9_999, 10_001, 239_990, 240_010];
    server.publish(&times.map(|time| post(&format!("t{time}"), "ann").at(time))).await;

    assert_eq!(server.list(&hot()).await, ["t240010", "t239990", "t10001", "liked", "t9999"]);
    assert_eq!(server.list(&trending()).await, ["t240010", "liked", "t239990", "t10001", "t9999"]);
}

async fn reposts_quotes_and_replies_are_worth_two_likes(backend: Backend) {
    let server = Server::start(backend).await;
    // Equal scores fall back on arrival, which brackets the three between two pairs of likes.
    let ids = ["three", "two", "reposted", "quoted", "answered", "two-again", "one"];
    server.publish(&ids.map(|id| post(id, "ann").at(0))).await;
    server
        .publish(
            &[likes("three", 3), likes("two", 2), likes("two-again", 2), likes("one", 1)].concat(),
        )
        .await;
    server
        .publish(&[
            repost("bob", "reposted"),
            reply("quote", "bob", "elsewhere").with("quote", "quoted"),
            reply("answer", "bob", "answered"),
            reply("indirect", "cat", "answer"),
        ])
        .await;
    assert_eq!(
        server.list(&hot()).await,
        ["three", "two-again", "answered", "quoted", "reposted", "two", "one"]
    );
}

async fn engagement_by_the_author_or_by_hidden_accounts_gives_no_rank(backend: Backend) {
    let server = Server::start(backend).await;
    server
        .publish(&[
            post("older", "ann").at(0),
            post("newer", "cat").at(1),
            like("ann", "older"),
            repost("ann", "older"),
            reply("own", "ann", "older").with("quote", "older"),
        ])
        .await;
    assert_eq!(server.list(&hot()).await, ["newer", "older"]);
    assert_eq!(
        server.post("older", "likeCount repostCount").await,
        json!({"likeCount": 1, "repostCount": 1})
    );

    server.publish(&[like("bob", "older")]).await;
    assert_eq!(server.list(&hot()).await, ["older", "newer"]);
    server.publish(&[deactivate("bob")]).await;
    assert_eq!(server.list(&hot()).await, ["newer", "older"]);
}

async fn an_old_archive_ranks_as_it_did_then(backend: Backend) {
    let server = Server::start(backend).await;
    let long_ago = -20 * 365 * 86_400;
    server
        .publish(&[post("liked", "ann").at(long_ago), post("plain", "ann").at(long_ago + 60)])
        .await;
    server.publish(&[like("bob", "liked").at(long_ago + 90)]).await;
    assert_eq!(server.list(&hot()).await, ["liked", "plain"]);
    assert_eq!(server.list(&trending()).await, ["liked", "plain"]);
}

async fn a_future_date_gains_nothing(backend: Backend) {
    let server = Server::start(backend).await;
    for (id, at) in [("y2099", "2099-01-01"), ("y9999", "9999-12-31"), ("y0001", "0001-01-01")] {
        server.publish(&[post(id, "ann").with("at", format!("{at}T00:00:00Z"))]).await;
    }
    server.publish(&[post("normal", "ann")]).await;
    for list in [latest(), hot(), trending(), blog("ann")] {
        assert_eq!(
            server.walk_forwards(&list, 1, None).await,
            ["normal", "y9999", "y2099", "y0001"]
        );
    }

    // Nor does it put the post beyond the reach of later events.
    server.publish(&[delete("y9999")]).await;
    assert!(!server.has_post("y9999").await);
}
