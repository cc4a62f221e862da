//! `recommended`, for everyone and for one account.

use super::prelude::*;

on_both_databases!(
    what_an_accounts_follows_engage_with_is_lifted,
    a_walk_keeps_its_order_while_likes_come_and_go_and_across_a_restart,
);

/// Worth five times the engagement: less than the lift of one follow, and more than its like.
const STEP: i64 = 7_000;

/// Strangers' posts `p0` to `p5`, each a [`STEP`] newer, and Ann following three friends.
async fn serve_strangers(backend: Backend) -> Server {
    let server = Server::start(backend).await;
    let write = |n: i64| post(&format!("p{n}"), &format!("stranger{n}")).at(n * STEP);
    let follows = all_at(0, numbered("friend", 0..3).iter().map(|friend| follow("ann", friend)));
    server.publish(&Vec::from_iter((0..6).map(write).chain(follows))).await;
    server
}

async fn what_an_accounts_follows_engage_with_is_lifted(backend: Backend) {
    let server = serve_strangers(backend).await;
    let (shared, own) = (recommended(), recommended_for("ann"));
    server.publish(&[post("own", "ann").at(-1), post("familiar", "friend0").at(-2)]).await;
    assert_pages(&server, &own, &numbered("p", (0..6).rev())).await;

    server.publish(&all_at(6 * STEP, [like("friend1", "p1"), like("outsider", "p3")])).await;
    let unlifted = ["p5", "p4", "p3", "p2", "p1", "p0", "own", "familiar"];
    assert_pages(&server, &shared, &unlifted).await;
    assert_pages(&server, &own, &numbered("p", [5, 4, 3, 1, 2, 0])).await;

    // Three acts add 2 to a score that they have already raised by 0.7.
    let acts = [like("friend0", "p0"), like("friend1", "p0"), repost("friend2", "p0")];
    server.publish(&all_at(6 * STEP, acts)).await;
    assert_pages(&server, &own, &numbered("p", [5, 4, 0, 3, 1, 2])).await;

    server.publish(&[deactivate("friend1"), follow("ann", "friend2").undone()]).await;
    server.publish(&[like("friend0", "p0").undone(), follow("ann", "stranger5")]).await;
    assert_pages(&server, &own, &numbered("p", [4, 3, 2, 1, 0])).await;
    assert_eq!(server.list(&recommended_for("nobody")).await, NOTHING);
}

async fn a_walk_keeps_its_order_while_likes_come_and_go_and_across_a_restart(backend: Backend) {
    let server = serve_strangers(backend).await;
    let lifts = all_at(6 * STEP, [like("friend0", "p4"), like("friend0", "p1")]);
    server.publish(&lifts).await;
    let (shared, own) = (recommended(), recommended_for("ann"));
    let first_shared = server.page(&shared.first(2, None)).await;
    let first_own = server.page(&own.first(2, None)).await;
    assert_eq!(first_shared.items, ["p5", "p4"]);
    assert_eq!(first_own.items, ["p4", "p5"]);

    server.publish(&Vec::from_iter(lifts.into_iter().map(Event::undone))).await;
    server
        .publish(&[like("friend1", "p0"), like("friend2", "p0"), post("new", "bob").at(STEP)])
        .await;
    server.publish(&likes("p2", 200)).await;
    assert_eq!(
        server.walk_forwards(&shared, 1, first_shared.end()).await,
        ["p3", "p2", "p1", "p0"]
    );
    assert_eq!(server.walk_forwards(&own, 1, first_own.end()).await, ["p3", "p1", "p2", "p0"]);

    server.publish(&[delete("p3"), delete("p5")]).await;
    let server = server.kill_and_restart().await;
    assert_eq!(server.walk_forwards(&shared, 2, first_shared.end()).await, ["p2", "p1", "p0"]);
    assert_eq!(server.walk_forwards(&own, 2, first_own.end()).await, ["p1", "p2", "p0"]);
    assert_eq!(server.list(&own).await[0], "p2");
    for (list, cursor) in [
        (shared, first_own.end()),
        (own, first_shared.end()),
        (recommended_for("bob"), first_own.end()),
    ] {
        server.query(&list.first(1, cursor)).await.expect_error("BAD_USER_INPUT");
    }
}

#[tokio::test]
async fn an_accounts_list_is_the_first_five_hundred_as_of_its_first_page() {
    let server = Server::start(Sqlite).await;
    server.publish(&[posts("p", "bob", 520), vec![follow("ann", "friend")]].concat()).await;
    let own = recommended_for("ann");
    let first = server.page(&own.first(100, None)).await;
    server.publish(&[all_at(600, posts("new", "bob", 30)), vec![delete("p300")]].concat()).await;
    // The deleted post makes room for one more at the end.
    let rest = numbered("p", (19..420).rev().filter(|n| *n != 300));
    assert_eq!(server.walk_forwards(&own, 100, first.end()).await, rest);
    assert_eq!(server.list(&recommended()).await.len(), 549);
}

#[tokio::test]
async fn hidden_posts_use_up_no_candidates() {
    let server = Server::start(Sqlite).await;
    let mut events = vec![post("good", "bob").text("#art").at(0), profile("ann", "")];
    events.extend(all_at(100, posts("spam", "eve", 700)));
    events.push(label_account(1, "eve", "!takedown"));
    server.publish(&events).await;
    assert_eq!(server.list(&recommended_for("ann")).await, ["good"]);
    let trends = server.data("{ trendingTags { name } }").await;
    assert_eq!(trends, json!({"trendingTags": [{"name": "art"}]}));
}

#[tokio::test]
async fn filters_mutes_and_ties_leave_pages_full() {
    let server = Server::start(Sqlite).await;
    let mut events =
        all_at(0, posts("p", "bob", 7).into_iter().map(|it| it.with("language", "en")));
    events.extend([
        post("muted", "cat").with("language", "en"),
        post("labelled", "bob").with("language", "en"),
        post("german", "bob").with("language", "de"),
        reply("reply", "bob", "p6").with("language", "en"),
        label_post(1, "labelled", "porn"),
        mute("ann", "cat"),
    ]);
    server.publish(&events).await;
    for list in [recommended(), recommended_for("ann")] {
        let list = list.filter("language: \"en\"");
        assert_pages(&server.as_viewer("ann"), &list, &numbered("p", (0..7).rev())).await;
    }
}
