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
    a_subscriber_mirrors_the_feed_under_random_events,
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
        let ids = numbered("p", 0..20);
        let tagged: Vec<_> = posts("p", "ann", 20).into_iter().map(|p| p.text("#art")).collect();
        server.publish(&tagged).await;
        let mut engagement = events_for(4_000 + seed, false);
        engagement
            .retain(|event| event.kind().ends_with("like") || event.kind().ends_with("repost"));
        let mut batches = engagement.chunks(4);

        for list in [hot(), trending(), tag("art").sort("HOT")] {
            let at_first_page = server.list(&list).await;
            assert_eq!(at_first_page.len(), ids.len());
            let (mut walked, mut cursor) = (Vec::new(), None);
            while walked.len() < ids.len() {
                let page = server.page(&list.first(4, cursor.as_deref())).await;
                cursor = Some(page.end().expect("the walk ends early").to_owned());
                walked.extend(page.items);
                server.publish_in_chunks(batches.next().unwrap(), 2).await;
            }
            assert_eq!(walked, at_first_page, "{list:?}");
            assert_ne!(server.list(&list).await, at_first_page, "the scores should have moved");
        }
    }
}

async fn a_subscriber_mirrors_the_feed_under_random_events(backend: Backend) {
    for seed in seeds() {
        let server = Server::start(backend).await;
        let start = server.live_cursor().await;
        let filter = "filter: {hideLabels: []}";
        let mut live = server.feed_events(filter, &start).await;
        let mut model = Model::default();
        let mut mirror = BTreeMap::new();
        for (round, events) in events_for(5_000 + seed, false).chunks(30).enumerate() {
            let marker = format!("marker{round}");
            server.publish_in_chunks(&model.keep_accepted(events), 5).await;
            server.publish(&model.keep_accepted(&[post(&marker, "zed").at(0)])).await;
            follow_until(&mut live, &mut mirror, &marker).await;
            assert_eq!(mirror.values().cloned().collect::<BTreeSet<_>>(), model.top_level_posts());
        }

        let mut replayed = BTreeMap::new();
        let last_marker = format!("marker{}", EVENTS / 30 - 1);
        follow_until(&mut server.feed_events(filter, &start).await, &mut replayed, &last_marker)
            .await;
        assert_eq!(replayed, mirror);
    }
}

/// Keeps a map from post id to reference current, as a client would.
async fn follow_until(socket: &mut Socket, mirror: &mut BTreeMap<String, String>, marker: &str) {
    while !mirror.values().any(|name| name == marker) {
        let event = socket.next().await;
        let id = string(&event["postId"]);
        match event["kind"].as_str() {
            Some("ADDED") => drop(mirror.insert(id, edge_item(&event["edge"]))),
            Some("REMOVED") => drop(mirror.remove(&id)),
            kind => assert_eq!(kind, Some("UPDATED")),
        }
    }
}
