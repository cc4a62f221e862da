//! Real blocks and events. Expected values were worked out from the raw files, without Feedloom.

use crate::harness::*;

on_the_corpus!(three_real_networks_share_one_database, real_edit_chains_end_in_the_expected_bodies);

const STEEM: [&str; 2] = ["hive/blocks_steem_legacy.jsonl.gz", "hive/ops_in_block_steem.jsonl"];
const HIVE: [&str; 3] =
    ["hive/blocks_2016_contiguous.jsonl", "hive/ops_2016.jsonl.gz", "hive/blocks_hive_2025.jsonl"];
const JETSTREAM: [&str; 4] = [
    "atproto/jetstream/from-repos.jsonl.gz",
    "atproto/jetstream/live-2026-07-04.as-v2.jsonl",
    "atproto/jetstream/live-2026-07-04.jsonl",
    "atproto/jetstream/picked-10.jsonl",
];

async fn three_real_networks_share_one_database(backend: Backend) {
    let store = Store::new(backend).await;
    let sources = [("steem", &STEEM[..]), ("hive", &HIVE), ("jetstream", &JETSTREAM)];
    for (format, files) in sources {
        store.import_corpus(format, files).await;
    }
    store.assert_check_passes().await;

    let server = store.serve().await;
    assert_steem(&server).await;
    assert_hive(&server).await;
    assert_bluesky(&server).await;
    assert_eq!(server.list(&latest()).await.len(), 81 + 10 + 16);

    for (format, files) in sources {
        assert_eq!(store.import_corpus(format, files).await.count("applied"), 0, "{format} again");
    }
}

async fn assert_steem(server: &Server) {
    let on_steem = |list: List| list.filter("network: STEEM");
    let hottest = server.list(&on_steem(hot())).await;
    assert_eq!(hottest.len(), 81);
    assert_eq!(hottest[..2], ["steem:jeniya/gfdgfdgfhb", "steem:anfeng/6bw6u6-an-feng"]);

    let photography = server.list(&on_steem(category("photography"))).await;
    let authors: Vec<_> = photography.iter().map(|post| post.split_once('/').unwrap().0).collect();
    assert_eq!(
        authors,
        ["steem:jahid1", "steem:danielweber", "steem:ziglox", "steem:ismayanda", "steem:dojeda"]
    );
    // Its block is in both files; the second copy must not count as an edit.
    assert_eq!(
        server.post("steem:jahid1/nice-two-goat", "title tags editedAt").await,
        json!({"title": "Nice two goat", "tags": ["photography", "blog", "steemit", "bitcoin"], "editedAt": null})
    );

    assert_eq!(
        server.list(&following("steem:famar")).await,
        ["steem:lendchain/lendchain-s-project-progress-13-5-19-5"]
    );
    // Fifteen follow operations, of which one is a repeat.
    assert_eq!(server.account("steem:zeldam", "followingCount").await["followingCount"], 14);
    assert_eq!(
        server.list(&mentions("steem:juliank")).await,
        [
            "steem:sumansomi12/sunday-long-exposure-photography-contest",
            "steem:tentalavera/shower-of-light"
        ]
    );
    assert_eq!(
        server.list(&liked_by("steem:tentalavera/shower-of-light")).await,
        ["steem:tentalavera"]
    );
}

async fn assert_hive(server: &Server) {
    let [bow, apple, north, leaves] = [
        "hive:camilla/girl-with-a-pink-bow",
        "hive:camilla/apple-and-leaves",
        "hive:camilla/there-is-a-land-far-far-north",
        "hive:camilla/colors-of-the-falling-leaves",
    ];
    let on_hive = |list: List| list.filter("network: HIVE");
    // Three of the ten top-level posts were paid out.
    let older = [
        "hive:mark-waser/the-weekly-bee-29-august-2016",
        "hive:albertarocks/albertarocks-is-now-on-steemit",
        "hive:gtg/hello-world",
    ];
    assert_eq!(
        server.list(&on_hive(hot())).await,
        [&[bow, apple, north, leaves][..], &older].concat()
    );
    // By their rshares these score 6146.11, 6145.92, 6145.82 and 6145.77.
    assert_eq!(
        server.list(&on_hive(trending())).await,
        [&[leaves, apple, bow, north][..], &older].concat()
    );
    assert_eq!(server.list(&on_hive(category("art"))).await, [bow, apple, leaves]);
    assert_eq!(
        server.post(apple, "title tags likeCount").await,
        json!({"title": "Apple Art", "tags": ["art", "apple", "autumn", "colours"], "likeCount": 78})
    );

    let mentioning = server.list(&mentions("hive:camilla")).await;
    assert_eq!(mentioning.len(), 2);
    assert_eq!(
        mentioning[0],
        "hive:shadowspub/re-camilla-there-is-a-land-far-far-north-20160911t210552014z"
    );
    // Follows from before block 6,000,000, in the bare form; a fifth was undone.
    assert_eq!(
        server.list(&followed_by("hive:jsc")).await,
        ["hive:williambanks", "hive:falkvinge", "hive:steemitblog", "hive:fyrstikken"]
    );
    assert!(
        !server
            .has_post("hive:camilla/re-kalipo-re-camilla-girl-with-a-pink-bow-20160912t214319415z")
            .await
    );

    let from_2025 = "hive:miriammarga/re-servelle-202578t19923320z";
    assert_contains(&string(&server.field(from_2025, "createdAt").await), "2025-07-08T23:09:27");
    assert_eq!(server.linked(from_2025, "parent").await, "NOT_INDEXED");
}

async fn assert_bluesky(server: &Client) {
    let (prolific, follower) =
        ("did:plc:4uz2445cjiw7w4nobfgnu35f", "did:plc:53iucmf5ldftgqyf2ac7hmhd");
    let uri = |did: &str, key: &str| format!("at://{did}/app.bsky.feed.post/{key}");

    // Two accounts, with 193 and 33 top-level posts, ask to be hidden from logged-out readers.
    let bluesky = hot().filter("network: BLUESKY");
    for unverified in [server, &server.with_header("X-Viewer", follower)] {
        assert_eq!(unverified.list(&bluesky).await.len(), 16);
        assert_eq!(unverified.account(prolific, "ref").await, Value::Null);
    }

    let server = server.as_viewer(follower);
    let hottest = server.list(&bluesky).await;
    assert_eq!(hottest.len(), 242);
    // It claims 14:38:08.420 and was received at 14:38:08.094, still the latest.
    assert_eq!(hottest[0], uri("did:plc:amnbije7mr5g3pgxuun7q44o", "3mptbyqhi7s2f"));

    let timeline = server.list(&following(follower)).await;
    assert_eq!(timeline.len(), 193);
    assert_eq!(timeline[..2], [uri(prolific, "3miwakgsqjs27"), uri(prolific, "3miu6fgy5w22t")]);
    assert_eq!(
        server.list(&mentions(prolific)).await,
        [uri(follower, "3ly3qkmcavs2u"), uri(follower, "3ly3oz7vwhc2u")]
    );

    // 2,718 follow records, of which two are duplicates.
    let tagger = "did:plc:iijrtk7ocored6zuziwmqq3c";
    assert_eq!(server.list(&followed_by(tagger)).await.len(), 2_716);
    let filed = ["3m2d2fgkslk2u", "3m2bmgirdv22j", "3lypdfnhfv222"].map(|key| uri(tagger, key));
    assert_eq!(server.list(&category("kiro")).await, filed);
    assert_eq!(
        server.list(&tag("Kiro")).await,
        [&filed[..], &[uri(tagger, "3lwahzzww722o")]].concat()
    );
}

async fn real_edit_chains_end_in_the_expected_bodies(backend: Backend) {
    let store = Store::new(backend).await;
    store.import_corpus("hive", &["hive/ops_2016.jsonl.gz"]).await;
    let server = store.serve().await;

    let chains = std::fs::read_to_string(corpus_file("hive/oracle/edits.jsonl")).unwrap();
    assert_eq!(chains.lines().count(), 8);
    for line in chains.lines() {
        let chain: Value = serde_json::from_str(line).unwrap();
        let post = format!("hive:{}", string(&chain["post"]));
        assert_eq!(server.field(&post, "text").await, chain["final"], "{post}");
    }
}
