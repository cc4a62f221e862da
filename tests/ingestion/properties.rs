//! The same events give the model's feeds, however they are delivered.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::harness::*;
use crate::model::{Model, dense_events};

on_both_databases!(
    publishing_one_by_one_matches_the_model,
    publishing_in_sevens_matches_the_model,
    publishing_all_at_once_matches_the_model,
    events_out_of_time_order_match_the_model,
    overlapping_replays_match_the_model,
    overlapping_imports_match_the_model,
    an_imported_simulation_matches_the_model,
    a_published_simulation_matches_the_model,
    ranked_walks_keep_their_order_under_random_events,
    subscribers_mirror_their_feeds_under_random_events,
);

const EVENTS: usize = 300;

fn seeds() -> Range<u64> {
    0..std::env::var("FEEDLOOM_TEST_SEEDS").map_or(2, |count| count.parse().unwrap())
}

/// Compares halfway too, so that the second half has to evict what the first one cached.
async fn publish_and_compare(backend: Backend, events: &[Event], chunk_size: usize) {
    let server = Server::start(backend).await;
    let mut model = Model::default();
    for half in events.chunks(events.len().div_ceil(2)) {
        server.publish_in_chunks(&model.keep_accepted(half), chunk_size).await;
        model.assert_matches(&server).await;
    }
    server.store.assert_check_passes().await;
}

/// Names the seed in the output of a failing test.
fn events_for(seed: u64, out_of_order: bool) -> Vec<Event> {
    println!("seed {seed}");
    dense_events(seed, EVENTS, out_of_order)
}

async fn publishing_one_by_one_matches_the_model(backend: Backend) {
    for seed in seeds() {
        publish_and_compare(backend, &events_for(seed, false), 1).await;
    }
}

async fn publishing_in_sevens_matches_the_model(backend: Backend) {
    for seed in seeds() {
        publish_and_compare(backend, &events_for(seed, false), 7).await;
    }
}

async fn publishing_all_at_once_matches_the_model(backend: Backend) {
    for seed in seeds() {
        let mut model = Model::default();
        let server = Server::start(backend).await;
        server.publish(&model.keep_accepted(&events_for(seed, false))).await;
        model.assert_matches(&server).await;
        server.store.assert_check_passes().await;
    }
}

async fn events_out_of_time_order_match_the_model(backend: Backend) {
    for (seed, chunk_size) in seeds().zip([7, EVENTS, 1].into_iter().cycle()) {
        publish_and_compare(backend, &events_for(1_000 + seed, true), chunk_size).await;
    }
}

async fn overlapping_replays_match_the_model(backend: Backend) {
    for seed in seeds() {
        let events = events_for(2_000 + seed, seed % 2 == 1);
        let replayed = [&events[..150], &events[100..250], &events[..]].concat();
        publish_and_compare(backend, &replayed, 25).await;
    }
}

async fn overlapping_imports_match_the_model(backend: Backend) {
    for seed in seeds() {
        let events = events_for(3_000 + seed, seed % 2 == 1);
        let mut model = Model::default();
        let server = Server::start(backend).await;
        for (start, end) in [(0, EVENTS / 2), (EVENTS / 2, EVENTS)] {
            let refused = end - start - model.keep_accepted(&events[start..end]).len();
            assert_eq!(server.store.import(&events[..end]).await.count("rejected"), refused);
            assert_eq!(server.store.import(&events[..end]).await.count("applied"), 0);
            model.assert_matches(&server).await;
        }
        server.store.assert_check_passes().await;
    }
}

async fn simulated_events(count: usize, seed: u64) -> Vec<Event> {
    let lines = simulate("events", count, seed).await;
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

async fn an_imported_simulation_matches_the_model(backend: Backend) {
    let events = simulated_events(4_000, 1).await;
    let store = Store::new(backend).await;
    assert_eq!(store.import(&events).await.count("rejected"), 0);
    Model::of(&events).assert_matches(&*store.serve().await).await;
    store.assert_check_passes().await;
}

async fn a_published_simulation_matches_the_model(backend: Backend) {
    let events = simulated_events(1_500, 2).await;
    let server = Server::start(backend).await;
    server.publish_in_chunks(&events, 100).await;
    server.publish_in_chunks(&events[500..], 500).await;
    Model::of(&events).assert_matches(&server).await;
    server.store.assert_check_passes().await;
}

async fn ranked_walks_keep_their_order_under_random_events(backend: Backend) {
    for seed in seeds() {
        let server = Server::start(backend).await;
        let tagged = |n: i64, text: &str| {
            let author = ["ann", "bob", "cat", "zed"][n as usize % 4];
            post(&format!("p{n}"), author).text(&format!("#art {text}"))
        };
        server.publish(&(0..20).map(|n| tagged(n, "first").at(n)).collect::<Vec<_>>()).await;
        // An edit that changes a post's lists is outside the promise, so edits are made here.
        let mut events = events_for(4_000 + seed, false);
        events.retain(|event| event.kind() != "post");

        let mut walks = Vec::new();
        for list in [hot(), trending(), tag("art").sort("HOT")] {
            let ahead = server.list(&list).await.split_off(2);
            let cursor = server.page(&list.first(2, None)).await.cursors.remove(1);
            walks.push((list, cursor, ahead));
        }
        for (batch, round) in events.chunks(12).zip(0..8) {
            server.publish_in_chunks(batch, 4).await;
            if server.has_post(&format!("p{round}")).await {
                server.publish(&[tagged(round, "edited")]).await;
            }
            for (list, cursor, ahead) in &mut walks {
                let visible = server.list(list).await;
                let expected: Vec<_> =
                    ahead.iter().filter(|id| visible.contains(id)).take(2).cloned().collect();
                let page = server.page(&list.first(2, Some(cursor))).await;
                assert_eq!(page.items, expected, "{list:?} in round {round}");
                if let Some(end) = page.end() {
                    *cursor = end.to_owned();
                    let passed = ahead.iter().position(|id| Some(id) == expected.last()).unwrap();
                    ahead.drain(..=passed);
                }
            }
        }
    }
}

async fn subscribers_mirror_their_feeds_under_random_events(backend: Backend) {
    let feeds = [
        ("", latest()),
        (
            r#"filter: {language: "de", hideLabels: []}"#,
            latest().filter(r#"language: "de", hideLabels: []"#),
        ),
        (r#"feed: {tag: "rust"}"#, tag("rust")),
        (r#"feed: {category: "rust"}"#, category("rust")),
        (r#"feed: {following: "app:me"}"#, following("me")),
    ];
    for seed in seeds() {
        let server = Server::start(backend).await;
        server.publish(&["ann", "bob", "cat", "zed"].map(|name| follow("me", name))).await;
        let start = server.live_cursor().await;
        let mut subscribers = Vec::new();
        for (arguments, _) in &feeds {
            subscribers.push((server.feed_events(arguments, &start).await, BTreeMap::new()));
        }

        let events = Model::default().keep_accepted(&events_for(5_000 + seed, false));
        let mut marker = String::new();
        for (round, events) in events.chunks(30).enumerate() {
            marker = format!("marker{round}");
            server.publish_in_chunks(events, 5).await;
            server.publish(&[post(&marker, "zed").text("#rust").with("language", "de")]).await;
            for ((_, list), (socket, mirror)) in feeds.iter().zip(&mut subscribers) {
                follow_until(socket, mirror, &marker).await;
                let listed = server.list(list).await;
                let listed: BTreeSet<_> =
                    listed.iter().filter_map(|item| item.split(' ').next()).collect();
                let mirrored: BTreeSet<_> = mirror.values().map(String::as_str).collect();
                assert_eq!(mirrored, listed, "{list:?} in round {round}");
            }
        }

        for ((arguments, _), (_, mirror)) in feeds.iter().zip(subscribers) {
            let mut replayed = BTreeMap::new();
            follow_until(&mut server.feed_events(arguments, &start).await, &mut replayed, &marker)
                .await;
            assert_eq!(replayed, mirror, "replay of {arguments}");
        }
    }
}

/// Keeps a map from post id to reference current, as a client would.
async fn follow_until(socket: &mut Socket, mirror: &mut BTreeMap<String, String>, marker: &str) {
    while !mirror.values().any(|name| name == marker) {
        let event = socket.next().await;
        let id = string(&event["postId"]);
        match event["kind"].as_str() {
            Some("ADDED") => drop(mirror.insert(id, short_ref(&event["edge"]["node"]["ref"]))),
            Some("REMOVED") => drop(mirror.remove(&id)),
            kind => assert_eq!(kind, Some("UPDATED")),
        }
    }
}
