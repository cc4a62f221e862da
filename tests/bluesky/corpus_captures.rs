//! Real Jetstream events. Expected values were worked out from the raw files, without Feedloom.

use super::prelude::*;
use super::wire::time_of;

on_the_corpus!(
    every_file_imports_with_the_expected_counts,
    real_embeds_and_facets_come_back,
    a_replay_through_each_protocol_equals_an_import,
);

const LIVE: &str = "atproto/jetstream/live-2026-07-04.jsonl";
const LIVE_AS_V2: &str = "atproto/jetstream/live-2026-07-04.as-v2.jsonl";
const PICKED: &str = "atproto/jetstream/picked-10.jsonl";
const FROM_REPOS: &str = "atproto/jetstream/from-repos.jsonl.gz";
const DICTIONARY: &str = "atproto/zstd/subscribe_events_20260811.zdict";
/// Most of the posts are hidden from logged-out readers. This account blocks none of their authors.
const VIEWER: &str = "did:plc:53iucmf5ldftgqyf2ac7hmhd";

/// Posts, the replies among them, likes, reposts, follows and blocks. Most name a post that never
/// arrives, so only the tables show them.
async fn stored_records(store: &Store) -> Vec<usize> {
    let mut counts = vec![
        store.count_rows("post_content").await,
        store.count_rows("post WHERE parent IS NOT NULL").await,
    ];
    for table in ["vote", "repost", "follow", "block"] {
        counts.push(store.count_rows(&format!("{table} WHERE strength <> 0")).await);
    }
    counts
}

async fn every_file_imports_with_the_expected_counts(backend: Backend) {
    for (file, lines, records) in [
        (LIVE, 152, [17, 8, 105, 15, 6, 1]),
        (LIVE_AS_V2, 152, [17, 8, 105, 15, 6, 1]),
        (PICKED, 10, [1, 1, 1, 1, 1, 1]),
        // One of the 2,330 likes is not of a post.
        (FROM_REPOS, 7_214, [656, 423, 2_329, 238, 3_385, 90]),
    ] {
        let store = Store::new(backend).await;
        let import = store.import_corpus("jetstream", &[file]).await;
        assert_eq!((import.count("lines"), import.count("rejected")), (lines, 0), "{import:?}");
        assert_eq!(stored_records(&store).await, records, "{file}");
        store.assert_check_passes().await;
    }
}

async fn real_embeds_and_facets_come_back(backend: Backend) {
    let store = Store::new(backend).await;
    store.import_corpus("jetstream", &[FROM_REPOS]).await;
    let server = store.serve().await;
    let (viewer, mut posts) = (server.as_viewer(VIEWER), Vec::new());
    for post in store.select("SELECT reference FROM post WHERE state = 1").await {
        let fields = "media { kind } linkCard { url } quoted { __typename } facets { kind }";
        posts.push(viewer.post(&post, fields).await);
    }
    let having = |field| posts.iter().filter(|post| !post[field].is_null()).count();
    let showing = |kind| posts.iter().filter(|post| post["media"][0]["kind"] == kind).count();
    // Of the 36 quotes, four come with images and two with a link.
    assert_eq!([having("quoted"), having("linkCard")], [36, 56 + 2]);
    assert_eq!([showing("IMAGE"), showing("VIDEO")], [39 + 4, 2]);
    let facets = posts.iter().flat_map(|post| array(&post["facets"]));
    let count = |kind| facets.clone().filter(|facet| facet["kind"] == kind).count();
    assert_eq!(["MENTION", "TAG", "LINK"].map(count), [21, 18, 69]);
}

/// The events of these files, in the order that a host would serve them.
fn in_time_order(files: &[&str]) -> Vec<Value> {
    let mut events: Vec<Value> = Vec::new();
    for name in files {
        let file = std::fs::File::open(corpus_file(name)).unwrap();
        let text = if name.ends_with(".gz") {
            std::io::read_to_string(flate2::read::GzDecoder::new(file))
        } else {
            std::io::read_to_string(file)
        };
        events.extend(text.unwrap().lines().map(|line| serde_json::from_str(line).unwrap()));
    }
    events.sort_by_key(time_of);
    events
}

async fn a_replay_through_each_protocol_equals_an_import(backend: Backend) {
    let events = in_time_order(&[FROM_REPOS, PICKED, LIVE]);
    let imported = serve_events(Sqlite, &events).await;
    for (protocol, is_compressed) in [(Legacy, false), (V2, false), (V2, true)] {
        let host = Host::start(protocol).await;
        host.state().dictionary =
            is_compressed.then(|| std::fs::read(corpus_file(DICTIONARY)).unwrap());
        // The second break falls among the live events, which are microseconds apart.
        let breaks = [events.len() / 2, events.len() - 70];
        host.emit(&events[..breaks[0]]);
        host.inject(Fault::Close);
        host.emit(&events[breaks[0]..breaks[1]]);
        host.inject(Fault::HangUp);
        host.emit(&events[breaks[1]..]);
        let server = Follower::start(backend, &host).await;
        server.catches_up(&host).await;

        assert_same_feeds(&server.as_viewer(VIEWER), &imported.as_viewer(VIEWER)).await;
        assert_eq!((server.rejected().await, server.gaps().await), (0, vec![]));
        assert_eq!(host.last_subscription().dictionary, is_compressed.then_some(20_260_811));
        host.assert_all_went_as_planned();
        let store = server.kill().await;
        assert_eq!(stored_records(&store).await, stored_records(&imported.store).await);
        store.assert_check_passes().await;
    }
}
