//! Real repository exports. The expected numbers are those that came with the files.

use super::prelude::*;

on_the_corpus!(real_exports_give_their_listed_counts_and_the_feeds_of_their_events);

const LISTED: &str = "did:plc:53iucmf5ldftgqyf2ac7hmhd";
const EXPORTS: [(&str, &str, [usize; 5]); 5] = [
    ("calabro.car", "did:plc:4uz2445cjiw7w4nobfgnu35f", [610, 2_312, 175, 663, 87]),
    ("dart.car", "did:plc:iijrtk7ocored6zuziwmqq3c", [37, 6, 60, 2_718, 2]),
    ("tiny.car", "did:plc:7hptvnhdyeu53xp6rz7e42iy", [3, 2, 0, 1, 1]),
    ("empty.car", "did:plc:mhkgaud2jb4rypzt4ph2a3co", [0; 5]),
    ("jetstream-repo.car", LISTED, [6, 10, 3, 3, 0]),
];

async fn real_exports_give_their_listed_counts_and_the_feeds_of_their_events(backend: Backend) {
    let store = Store::new(backend).await;
    let files = EXPORTS.map(|(name, ..)| format!("atproto/car/{name}"));
    let import = store.import_corpus("car", &files.each_ref().map(String::as_str)).await;
    for (_, did, counts) in EXPORTS {
        assert_reports(&import, did, counts);
    }
    assert_eq!(import.count("rejected"), 0);
    store.assert_check_passes().await;

    let server = store.serve().await;
    let reader = server.as_viewer(LISTED);
    let listing = corpus_file("atproto/car/jetstream-repo.expected.tsv");
    let listing = std::fs::read_to_string(listing).unwrap();
    let paths = listing.lines().filter_map(|line| line.strip_prefix("app.bsky.feed.post/"));
    let listed: Vec<_> = paths.map(|line| uri(LISTED, line.split_once('\t').unwrap().0)).collect();
    let mut posts = reader.list(&blog(LISTED).with("kind: POSTS")).await;
    posts.extend(reader.list(&blog(LISTED).with("kind: REPLIES")).await);
    posts.sort();
    assert_eq!((posts.len(), &posts), (6, &listed));

    // The same records, as Jetstream events.
    let streamed = Store::new(Sqlite).await;
    streamed.import_corpus("jetstream", &["atproto/jetstream/from-repos.jsonl.gz"]).await;
    let streamed = streamed.serve().await;
    for (_, did, _) in EXPORTS.into_iter().filter(|(.., counts)| counts[0] > 0) {
        let fields = "displayName bio avatarUrl followerCount followingCount";
        assert_eq!(
            reader.account(did, fields).await,
            streamed.as_viewer(LISTED).account(did, fields).await
        );
        for list in [blog(did), blog(did).with("kind: REPLIES"), following(did), mentions(did)] {
            let mut lists =
                [reader.list(&list).await, streamed.as_viewer(LISTED).list(&list).await];
            // The events' made-up times of receipt clamp some posts, which moves them.
            lists.iter_mut().for_each(|items| items.sort());
            assert_eq!(lists[0], lists[1], "{list:?}");
        }
    }
}
