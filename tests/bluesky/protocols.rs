//! Choosing a protocol, starting at the live tip, and compression.

use chrono::Utc;

use super::prelude::*;

on_both_databases!(every_kind_of_event_arrives_in_either_protocol);

async fn every_kind_of_event_arrives_in_either_protocol(backend: Backend) {
    let post = uri(ANN, "p");
    for protocol in Protocol::BOTH {
        let host = Host::start(protocol).await;
        let server = Follower::start(backend, &host).await;
        let mut live = server.new_posts("", &server.live_cursor().await).await;
        host.emit(&[
            writes(0, ANN, "p"),
            describes(1, ANN, json!({"displayName": "Ann"})),
            favours(2, BOB, &post),
            reposts(3, BOB, &post),
            follows(4, BOB, ANN),
            blocks(5, ANN, CAT),
            favours(6, DAN, &post),
            leaves(7, DAN, "deactivated"),
        ]);
        let source = server.catches_up(&host).await;
        assert_eq!(
            ["connected", "lastError", "gaps", "rejected"].map(|field| source[field].clone()),
            [json!(true), Value::Null, json!([]), json!([])]
        );
        assert_eq!(
            server.post(&post, "likeCount repostCount author { displayName followerCount }").await,
            json!({
                "likeCount": 1, "repostCount": 1,
                "author": {"displayName": "Ann", "followerCount": 1},
            })
        );
        assert!(!server.as_viewer(CAT).has_post(&post).await);
        assert_eq!(edge_item(&live.next().await), post);
        assert!(!host.last_subscription().wants_collection("com.example.other"));
        host.assert_all_went_as_planned();
    }
}

#[tokio::test]
async fn a_sync_event_arrives_in_the_second_protocol() {
    let host = Host::start(V2).await;
    host.emit(&[writes(0, ANN, "dropped"), syncs(1, ANN), writes(2, ANN, "new")]);
    let server = Follower::start(Sqlite, &host).await;
    server.catches_up(&host).await;
    wait_until("the older post to go", async || server.list(&latest()).await == [uri(ANN, "new")])
        .await;
}

#[tokio::test]
async fn the_second_protocol_is_preferred_unless_the_url_chooses() {
    for (path, expected) in [(String::new(), V2), (V2.path(), V2), (Legacy.path(), Legacy)] {
        let host = Host::serving(&Protocol::BOTH).await;
        host.emit(&steady_posts(0..3));
        let url = format!("{}{path}", host.url);
        Follower::with(&Store::new(Sqlite).await, &[&url], PATIENT).await.holds_posts(0..3).await;
        assert_eq!(Vec::from_iter(host.subscriptions().iter().map(|it| it.protocol)), [expected]);
    }
}

#[tokio::test]
async fn a_url_that_chooses_a_protocol_does_not_fall_back() {
    let host = Host::start(Legacy).await;
    let url = host.url.clone() + &V2.path();
    let server = Follower::with(&Store::new(Sqlite).await, &[&url], PATIENT).await;
    assert_contains(&server.last_error().await, "404");
    assert!(host.subscriptions().is_empty());
}

#[tokio::test]
async fn the_config_file_or_a_variable_turns_the_source_on() {
    for is_in_file in [true, false] {
        let host = Host::start(V2).await;
        host.emit(&steady_posts(0..3));
        let store = Store::new(Sqlite).await;
        let mut command = crate::fakes::hive::without_proxy(store.serve_command());
        if is_in_file {
            store.write("feedloom.toml", format!("[bluesky]\njetstream = [\"{}\"]", host.url));
            command.args(["--config", "feedloom.toml"]);
        } else {
            command.env("FEEDLOOM_BLUESKY", &host.url);
        }
        Follower::spawn(&store, &mut command).await.holds_posts(0..3).await;
    }
}

#[tokio::test]
async fn a_new_store_starts_at_the_live_tip() {
    for protocol in Protocol::BOTH {
        let host = Host::start(protocol).await;
        host.remember(&steady_posts(0..5));
        host.emit(&steady_posts(5..8));
        let server = Follower::start(Sqlite, &host).await;
        server.holds_posts(5..8).await;
        assert_eq!(host.last_subscription().cursor, None);
        assert_eq!(server.gaps().await, []);
    }
}

#[tokio::test]
async fn the_lag_is_the_age_of_the_last_event() {
    let host = Host::start(V2).await;
    let server = Follower::start(Sqlite, &host).await;
    for age in [3_600, 0] {
        host.emit(&[writes(Utc::now().timestamp() - EPOCH - age, ANN, &format!("aged{age}"))]);
        let lag = server.catches_up(&host).await["lagSeconds"].as_f64().unwrap() as i64;
        assert!((age..age + 100).contains(&lag), "{lag} s behind an event from {age} s ago");
    }
}

#[tokio::test]
async fn the_stream_is_compressed_and_a_retired_dictionary_is_replaced() {
    let host = Host::start(V2).await;
    host.state().dictionary = Some(train_dictionary(100_001));
    host.emit(&steady_posts(0..5));
    let server = Follower::start(Sqlite, &host).await;
    server.holds_posts(0..5).await;
    assert_eq!(host.last_subscription().dictionary, Some(100_001));

    for (dictionary, posts) in [(Some(100_002), 5..10), (None, 10..15)] {
        host.state().dictionary = dictionary.map(train_dictionary);
        host.inject(Fault::HangUp);
        host.emit(&steady_posts(posts.clone()));
        server.holds_posts(0..posts.end).await;
        assert_eq!(host.last_subscription().dictionary, dictionary);
    }
    assert_eq!(server.rejected().await, 0);
}

#[tokio::test]
async fn a_page_in_place_of_the_dictionary_leaves_the_stream_plain() {
    let host = Host::start(V2).await;
    host.state().dictionary = Some("<html>Welcome to our proxy</html>".into());
    host.emit(&steady_posts(0..3));
    Follower::start(Sqlite, &host).await.holds_posts(0..3).await;
    assert_eq!(host.last_subscription().dictionary, None);
}
