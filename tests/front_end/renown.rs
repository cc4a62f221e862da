//! Renown, and the `TOP` sort that it weights.

use chrono::Utc;

use super::prelude::*;

on_both_databases!(
    a_thousand_fresh_accounts_do_not_outrank_a_few_dozen_established_ones,
    batches_and_replays_change_no_score,
);

const MOST_RENOWN: i64 = 8_192;
/// By when an [`established`] account has it.
const LATER: i64 = 70 * DAY;

async fn weight(client: &Client, post: &str) -> f64 {
    let explained = explanation(client, post, "feed: {category: \"art\"} sort: TOP").await;
    explained["score"]["weight"].as_f64().unwrap_or_else(|| panic!("no score in {explained}"))
}

async fn renown(client: &Client, account: &str) -> Value {
    client.account(account, "renown").await["renown"].take()
}

fn art(id: &str, author: &str) -> Event {
    post(id, author).text("#art")
}

#[tokio::test]
async fn engagement_weighs_its_givers_renown_at_the_time() {
    let server = Server::start(Sqlite).await;
    let mut events =
        [established("vip"), all_at(0, [profile("old", ""), profile("known", "")])].concat();
    events.extend(all_at(0, numbered("admirer", 0..4).iter().map(|it| follow(it, "known"))));
    server.publish(&events).await;
    for (name, acts, time, gain) in [
        ("fresh", vec![like("new", "fresh")], 0, 1),
        ("almost-a-day", vec![like("old", "almost-a-day")], DAY - 1, 1),
        ("ten-days", vec![like("old", "ten-days")], 10 * DAY, 11),
        ("esteemed", vec![like("known", "esteemed")], 10 * DAY, 11 * 3),
        ("aged", vec![like("old", "aged")], 300 * DAY, 64),
        ("liked", vec![like("vip", "liked"), like("vip", "liked")], LATER, MOST_RENOWN),
        ("reposted", vec![repost("vip", "reposted")], LATER, 2 * MOST_RENOWN),
        ("quoted", vec![quote("q", "vip", "quoted")], LATER, 2 * MOST_RENOWN),
        (
            "answered",
            vec![reply("r", "vip", "answered"), reply("rr", "old", "r")],
            LATER,
            2 * MOST_RENOWN,
        ),
    ] {
        server.publish(&[vec![art(name, "ann").at(0)], all_at(time, acts)].concat()).await;
        assert_eq!(weight(&server, name).await, (1 + gain) as f64, "{name}");
    }
    server.publish(&[profile("today", "")]).await;
    for (account, expected) in [("today", 1), ("old", 64), ("known", 64 * 3), ("vip", MOST_RENOWN)]
    {
        assert_eq!(renown(&server, account).await, expected, "{account}");
    }
}

#[tokio::test]
async fn undoing_takes_back_exactly_what_was_given() {
    let server = Server::start(Sqlite).await;
    let acts =
        [like("bob", "p"), repost("bob", "p"), quote("q", "bob", "p"), reply("r", "bob", "p")];
    server.publish(&all_at(0, [art("p", "ann"), like("cat", "p"), follow("cat", "ann")])).await;
    let before = (weight(&server, "p").await, renown(&server, "ann").await);
    server.publish(&all_at(0, acts.into_iter().chain([follow("bob", "ann")]))).await;
    // Five acts of esteem, and seven likes' worth from Bob.
    assert_eq!(renown(&server, "ann").await, 64 * (1 + 5 * 5 / 8));
    assert_eq!(weight(&server, "p").await, before.0 + 7.0);

    // Bob is worth far more by the time that he edits, hides and undoes.
    server.publish(&established("bob")).await;
    server.publish(&[reply("r", "bob", "p").text("Edited"), deactivate("bob")]).await;
    assert_eq!(weight(&server, "p").await, before.0);
    server.publish(&[reactivate("bob")]).await;
    assert_eq!(weight(&server, "p").await, before.0 + 7.0);
    server
        .publish(&[like("bob", "p"), repost("bob", "p"), follow("bob", "ann")].map(Event::undone))
        .await;
    server.publish(&[delete("q"), delete("r")]).await;
    assert_eq!((weight(&server, "p").await, renown(&server, "ann").await), before);
    server.store.assert_check_passes().await;
}

#[tokio::test]
async fn engaging_with_oneself_gives_nothing() {
    let server = Server::start(Sqlite).await;
    for name in numbered("p", 0..4) {
        let (quoting, answering) = (format!("{name}-quote"), format!("{name}-reply"));
        server.publish(&[like("ann", &name), art(&name, "ann"), repost("ann", &name)]).await;
        server.publish(&[quote(&quoting, "ann", &name), reply(&answering, "ann", &name)]).await;
    }
    server.publish(&[art("untouched", "ann")]).await;
    assert_eq!(weight(&server, "p0").await, weight(&server, "untouched").await);
    assert_eq!(renown(&server, "ann").await, 1);
}

#[tokio::test]
async fn a_chains_vote_counts_by_its_percentage_and_top_outlasts_the_payout() {
    let mut operations = Vec::new();
    for (post, voter, strength) in [
        ("ann/full", "bob", 10_000),
        ("ann/half", "cat", 5_000),
        ("ann/own", "ann", 10_000),
        ("ann/down", "dan", -10_000),
    ] {
        operations.extend([comment(post, "art", "Hi"), chain::vote(voter, post, strength)]);
    }
    operations.push(chain::payout("ann/full"));
    let server = Server::start(Sqlite).await;
    server.store.import_as("hive", &[chain::history(0, &operations)]).await;
    let order = ["full", "half", "own", "down"].map(|name| format!("hive:ann/{name}"));
    assert_pages(&server, &category("art").sort("TOP"), &order).await;
    assert_eq!(server.list(&recommended()).await, order[1..]);
    assert_eq!(weight(&server, "hive:ann/half").await, 1.5);
}

async fn a_thousand_fresh_accounts_do_not_outrank_a_few_dozen_established_ones(backend: Backend) {
    let server = Server::start(backend).await;
    let (regulars, ring) = (numbered("regular", 0..36), numbered("ring", 0..40));
    let mut events: Vec<_> = regulars.iter().flat_map(|name| established(name)).collect();
    let mut later = vec![art("earned", "ann"), art("swarmed", "bob"), art("ringed", "cat")];
    later.extend(regulars.iter().map(|name| like(name, "earned")));
    later.extend(likes("swarmed", 1_000));
    // Fresh accounts that all follow each other, before they like a post.
    later.extend(ring.iter().flat_map(|one| {
        ring.iter().filter(move |other| *other != one).map(move |other| follow(one, other))
    }));
    later.extend(ring.iter().map(|name| like(name, "ringed")));
    events.extend(all_at(LATER, later));
    server.publish(&events).await;

    assert_eq!(server.list(&hot()).await[0], "swarmed");
    for list in [tag("art").sort("TOP"), category("art").sort("TOP"), recommended()] {
        assert_pages(&server, &list, &["earned", "swarmed", "ringed"]).await;
    }
    // Only `recommended` lets time count.
    server.publish(&[art("new", "dan").at(LATER + DAY)]).await;
    assert_eq!(server.list(&recommended()).await[0], "new");
    assert_eq!(server.list(&tag("art").sort("TOP")).await[3], "new");
    server.store.assert_check_passes().await;
}

/// Eight accounts that engage with each other's posts for weeks, and undo some of it.
fn weeks_of_engagement() -> Vec<Event> {
    let account = |n: i64| format!("user{}", n % 8);
    let event = |n: i64| {
        let (actor, target) = (account(n * 5 + n / 8), format!("p{}", n * 7 % 13));
        let event = match n % 11 {
            // Some posts come after their first likes.
            _ if n < 39 && n % 3 == 0 => art(&format!("p{}", n / 3), &account(n)),
            0..=3 => like(&actor, &target),
            4 => like(&actor, &target).undone(),
            5 => repost(&actor, &target),
            6 => reply(&format!("r{n}"), &actor, &target),
            7 if n % 2 == 0 => delete(&format!("r{}", n - 1)),
            8 => quote(&format!("q{n}"), &actor, &target),
            9 => follow(&actor, &format!("user{}", (n * 5 + n / 8 + 1) % 8)).undone(),
            _ => follow(&actor, &format!("user{}", (n * 5 + n / 8 + 1 + n % 3) % 8)),
        };
        event.at(n * DAY / 4)
    };
    (0..150).map(event).collect()
}

async fn standings(client: &Client) -> Vec<Value> {
    let mut standings = vec![json!(client.list(&recommended()).await)];
    for name in client.list(&category("art").sort("TOP")).await {
        standings.push(json!([name, weight(client, &name).await]));
    }
    for name in numbered("user", 0..8) {
        let notified = client.as_viewer(&name).list(&notifications(&name)).await;
        standings.push(json!([renown(client, &name).await, notified]));
    }
    standings
}

async fn batches_and_replays_change_no_score(backend: Backend) {
    let events = weeks_of_engagement();
    let at_once = Server::start(Sqlite).await;
    at_once.publish(&events).await;
    let expected = standings(&at_once).await;
    assert!(expected[1][1].as_f64().unwrap() > 100.0, "{expected:?}");

    let server = Server::start(backend).await;
    server.publish_in_chunks(&events[..100], 1).await;
    let server = server.kill_and_restart().await;
    server.publish_in_chunks(&events[60..], 7).await;
    assert_eq!(standings(&server).await, expected);
    server.publish(&events).await;
    assert_eq!(standings(&server).await, expected);
    server.store.assert_check_passes().await;
}

#[tokio::test]
async fn backdating_a_bluesky_record_gains_no_renown() {
    let liked = uri(ANN, "p");
    let events = [
        sky::writes(LATER, BOB, "backdated").claiming(0),
        sky::writes(LATER, ANN, "p").with("tags", json!(["art"])),
        sky::favours(LATER + 1, BOB, &liked),
        sky::favours(LATER + 2, BOB, &liked),
    ];
    assert_eq!(weight(&*sky::serve_events(Sqlite, &events).await, &liked).await, 2.0);
}

#[tokio::test]
async fn pruning_changes_no_renown() {
    let (old, new, now) = (uri(BOB, "old"), uri(ANN, "new"), Utc::now().timestamp() - EPOCH - 60);
    let mut events = vec![sky::writes(0, BOB, "old")];
    events.extend((1..=8).map(|n| sky::favours(n, &sky::stranger(n), &old)));
    events.push(sky::writes(now, ANN, "new").with("tags", json!(["art"])));
    let store = Store::new(Sqlite).await;
    sky::import_events(&store, &events).await;

    let server = store.serve_with(&["--retain", "3d"]).await;
    wait_until("the likes to be pruned", async || store.count_rows("vote").await == 0).await;
    assert!(!server.has_post(&old).await);
    assert_eq!(renown(&server, BOB).await, 64 * 9);
    sky::import_events(&store, &[sky::favours(now + 1, BOB, &new)]).await;
    assert_eq!(weight(&server, &new).await, f64::from(1 + 64 * 9));
    store.assert_check_passes().await;
}
