//! Made-up Jetstream events.

use chrono::DateTime;

use crate::harness::*;

on_both_databases!(
    facets_replies_and_quotes_are_indexed,
    several_records_for_one_pair_count_once_until_all_are_deleted,
    an_older_revision_never_overwrites_a_newer_one,
    a_claimed_time_is_clamped_to_the_time_received,
    an_inactive_account_is_hidden_until_it_returns,
    an_invalid_record_is_counted_and_skipped,
);

const ANN: &str = "did:plc:aaaaaaaaaaaaaaaaaaaaaaaa";
const BOB: &str = "did:plc:bbbbbbbbbbbbbbbbbbbbbbbb";
const CID: &str = "bafyreiaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";

fn uri(did: &str, key: &str) -> String {
    format!("at://{did}/app.bsky.feed.post/{key}")
}

fn strong_ref(did: &str, key: &str) -> Value {
    json!({"uri": uri(did, key), "cid": CID})
}

/// Writes `record` at `path` (`feed.post/key`), or deletes it if null. Revisions follow time.
fn commit(second: u8, did: &str, path: &str, mut record: Value) -> Value {
    let (collection, key) = path.split_once('/').unwrap();
    let collection = format!("app.bsky.{collection}");
    let time = DateTime::from_timestamp(EPOCH + i64::from(second), 0).unwrap();
    let revision = format!("3kaaaaaaaaaa{}", char::from(b'a' + second));
    let mut commit =
        json!({"rev": revision, "operation": "delete", "collection": collection, "rkey": key});
    if let Some(fields) = record.as_object_mut() {
        fields.insert("$type".into(), json!(collection));
        fields.entry("createdAt").or_insert(json!(time));
        commit["operation"] = json!("create");
        commit["cid"] = json!(CID);
        commit["record"] = record;
    }
    json!({"did": did, "time_us": time.timestamp_micros(), "kind": "commit", "commit": commit})
}

/// Imports with no server running, so that each look starts from the database.
async fn import_and_serve(store: &Store, events: &[Value]) -> Server {
    store.import_as("jetstream", events).await;
    store.serve().await
}

async fn facets_replies_and_quotes_are_indexed(backend: Backend) {
    let facet = |start: usize, end: usize, feature| json!({"index": {"byteStart": start, "byteEnd": end}, "features": [feature]});
    let top = json!({"text": "@bob #Art #plain", "langs": ["en"], "tags": ["extra"], "facets": [
        facet(0, 4, json!({"$type": "app.bsky.richtext.facet#mention", "did": BOB})),
        facet(5, 9, json!({"$type": "app.bsky.richtext.facet#tag", "tag": "Art"})),
    ]});
    let target = strong_ref(ANN, "top");
    let embed = json!({"$type": "app.bsky.embed.record", "record": target});
    let events = [
        commit(0, ANN, "feed.post/top", top),
        commit(
            1,
            BOB,
            "feed.post/re",
            json!({"text": "", "reply": {"root": target, "parent": target}}),
        ),
        commit(2, BOB, "feed.post/quote", json!({"text": "Look", "embed": embed})),
        commit(3, BOB, "actor.profile/self", json!({"displayName": "Bob", "description": "Bio"})),
    ];
    let server = import_and_serve(&Store::new(backend).await, &events).await;

    for list in [
        mentions(BOB),
        tag("art"),
        tag("extra"),
        latest().filter(r#"language: "en", network: BLUESKY"#),
    ] {
        assert_eq!(server.list(&list).await, [uri(ANN, "top")], "{list:?}");
    }
    assert_eq!(server.list(&tag("plain")).await, NOTHING);
    assert_eq!(server.list(&replies(&uri(ANN, "top"))).await, [uri(BOB, "re")]);
    assert_eq!(server.linked(&uri(BOB, "quote"), "quoted").await, uri(ANN, "top"));
    assert_eq!(
        server.account(BOB, "displayName bio").await,
        json!({"displayName": "Bob", "bio": "Bio"})
    );
}

async fn several_records_for_one_pair_count_once_until_all_are_deleted(backend: Backend) {
    let store = Store::new(backend).await;
    let write = |second, key: &str, exists: bool| {
        let subjects = [
            ("feed.like", strong_ref(ANN, "p")),
            ("feed.repost", strong_ref(ANN, "p")),
            ("graph.follow", json!(ANN)),
        ];
        subjects.map(|(collection, subject)| {
            let record = if exists { json!({"subject": subject}) } else { Value::Null };
            commit(second, BOB, &format!("{collection}/{key}"), record)
        })
    };
    store.import_as("jetstream", &[commit(0, ANN, "feed.post/p", json!({"text": "Hi"}))]).await;
    for (events, expected) in [
        ([write(1, "first", true), write(2, "second", true)].concat(), 1),
        (write(3, "first", false).to_vec(), 1),
        (write(4, "second", false).to_vec(), 0),
        (write(2, "second", true).to_vec(), 0),
    ] {
        let server = import_and_serve(&store, &events).await;
        assert_eq!(
            server.post(&uri(ANN, "p"), "likeCount repostCount author { followerCount }").await,
            json!({"likeCount": expected, "repostCount": expected, "author": {"followerCount": expected}})
        );
        assert_eq!(server.list(&blog(BOB)).await.len(), expected);
    }
    store.assert_check_passes().await;
}

async fn an_older_revision_never_overwrites_a_newer_one(backend: Backend) {
    let store = Store::new(backend).await;
    let mut update = commit(5, ANN, "feed.post/edited", json!({"text": "Newer"}));
    update["commit"]["operation"] = json!("update");
    let deletes =
        [commit(6, ANN, "feed.post/gone", Value::Null), commit(6, BOB, "feed.like/l", Value::Null)];
    store.import_as("jetstream", &[&[update][..], &deletes].concat()).await;

    let older = [
        commit(1, ANN, "feed.post/edited", json!({"text": "Older"})),
        commit(2, ANN, "feed.post/gone", json!({"text": "Hi"})),
        commit(3, BOB, "feed.like/l", json!({"subject": strong_ref(ANN, "edited")})),
    ];
    let server = import_and_serve(&store, &older).await;
    assert_eq!(
        server.data("{ latest { nodes { text likeCount } } }").await["latest"]["nodes"],
        json!([{"text": "Newer", "likeCount": 0}])
    );
}

async fn a_claimed_time_is_clamped_to_the_time_received(backend: Backend) {
    let claiming = |second, key: &str, time: &str| {
        commit(second, ANN, &format!("feed.post/{key}"), json!({"text": "Hi", "createdAt": time}))
    };
    let events = [
        claiming(1, "future", "2025-01-01T00:00:00Z"),
        claiming(2, "honest", "2023-12-31T19:00:02.000000000-05:00"),
        claiming(3, "backdated", "2020-01-01T00:00:00Z"),
    ];
    let server = import_and_serve(&Store::new(backend).await, &events).await;
    for list in [latest(), hot()] {
        assert_eq!(
            server.list(&list).await,
            ["honest", "future", "backdated"].map(|key| uri(ANN, key))
        );
    }
}

async fn an_inactive_account_is_hidden_until_it_returns(backend: Backend) {
    let store = Store::new(backend).await;
    store.import_as("jetstream", &[commit(0, ANN, "feed.post/p", json!({"text": "Hi"}))]).await;
    for (second, status) in [(1, Some("deactivated")), (2, None), (3, Some("takendown"))] {
        let time = DateTime::from_timestamp(EPOCH + second, 0).unwrap();
        let account = json!({"did": ANN, "active": status.is_none(), "status": status, "seq": second, "time": time});
        let event = json!({"did": ANN, "time_us": time.timestamp_micros(), "kind": "account", "account": account});
        assert_eq!(
            import_and_serve(&store, &[event]).await.has_post(&uri(ANN, "p")).await,
            status.is_none()
        );
    }
}

async fn an_invalid_record_is_counted_and_skipped(backend: Backend) {
    let store = Store::new(backend).await;
    let events = [
        commit(0, ANN, "feed.post/first", json!({"text": "a\0b"})),
        commit(1, ANN, "feed.post/numeric", json!({"text": 7})),
        commit(2, BOB, "feed.like/l", json!({"subject": "not a reference"})),
        commit(3, BOB, "graph.list/other", json!({"name": "Not ours to judge"})),
        commit(4, ANN, "feed.post/last", json!({"text": "Hi"})),
    ];
    assert_eq!(store.import_as("jetstream", &events).await.count("rejected"), 2);
    let texts = store.serve().await.data("{ latest { nodes { text } } }").await;
    assert_eq!(texts["latest"]["nodes"], json!([{"text": "Hi"}, {"text": "ab"}]));
}
