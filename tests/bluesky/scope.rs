//! The `accounts` setting: only chosen accounts and those that they follow.

use chrono::Utc;

use super::prelude::*;

on_both_databases!(only_the_chosen_accounts_and_their_follows_are_kept);

fn only_ann(settings: &str) -> String {
    format!("accounts = [\"{ANN}\"]\n{settings}")
}

/// Follows Ann's circle, on a store that holds these events.
async fn follow_circle(backend: Backend, host: &Host, known: &[Value]) -> Follower {
    let store = Store::new(backend).await;
    import_events(&store, known).await;
    Follower::with(&store, &[&host.url], &only_ann(PATIENT)).await
}

async fn asked_for(host: &Host, dids: &[&str]) {
    wait_until(&format!("a subscription to {dids:?}"), async || {
        host.subscriptions().last().is_some_and(|request| request.dids.iter().eq(dids))
    })
    .await;
}

async fn only_the_chosen_accounts_and_their_follows_are_kept(backend: Backend) {
    let post = uri(ANN, "p");
    for protocol in Protocol::BOTH {
        let host = Host::start(protocol).await;
        host.emit(&[
            writes(10, ANN, "p"),
            follows(11, BOB, DAN),
            writes(12, CAT, "p"),
            writes(13, DAN, "p"),
            favours(14, CAT, &post),
            favours(15, BOB, &post),
            writes(16, BOB, "p"),
        ]);
        let known = [follows(0, ANN, BOB), follows(1, BOB, CAT), follows(2, CAT, ANN)];
        let server = follow_circle(backend, &host, &known).await;
        server.catches_up(&host).await;
        assert_eq!(server.list(&latest()).await, [uri(BOB, "p"), post.clone()]);
        assert_eq!(server.list(&liked_by(&post)).await, [BOB]);
        assert!(host.last_subscription().dids.iter().eq([ANN, BOB]));
        host.assert_all_went_as_planned();
    }
}

#[tokio::test]
async fn a_new_follow_takes_effect_from_the_next_event() {
    for protocol in Protocol::BOTH {
        let host = Host::start(protocol).await;
        host.emit(&[follows(10, ANN, BOB), writes(20, BOB, "p"), writes(30, ANN, "p")]);
        let server = follow_circle(Sqlite, &host, &[]).await;
        asked_for(&host, &[ANN, BOB]).await;
        host.emit(&[writes(40, BOB, "later")]);
        let source = server.catches_up(&host).await;
        assert_eq!(server.list(&following(ANN)).await, [uri(BOB, "later"), uri(BOB, "p")]);
        assert_eq!((&source["lastError"], &source["gaps"]), (&Value::Null, &json!([])));
    }
}

#[tokio::test]
async fn an_undone_follow_leaves_the_circle() {
    let host = Host::start(V2).await;
    let server = follow_circle(Sqlite, &host, &[follows(0, ANN, BOB)]).await;
    asked_for(&host, &[ANN, BOB]).await;
    host.emit(&[deletes(10, ANN, &key_at("graph.follow", 0))]);
    server.catches_up(&host).await;
    host.emit(&[writes(20, BOB, "p"), writes(30, ANN, "p")]);
    server.catches_up(&host).await;
    assert_eq!(server.list(&latest()).await, [uri(ANN, "p")]);
}

#[tokio::test]
async fn a_follow_that_another_process_stores_takes_effect() {
    let host = Host::start(V2).await;
    let server = follow_circle(Sqlite, &host, &[]).await;
    asked_for(&host, &[ANN]).await;
    import_events(&server.server.store, &[follows(0, ANN, BOB)]).await;
    asked_for(&host, &[ANN, BOB]).await;
    host.emit(&[writes(10, BOB, "p")]);
    server.catches_up(&host).await;
    assert_eq!(server.list(&following(ANN)).await, [uri(BOB, "p")]);
}

#[tokio::test]
async fn a_circle_too_large_for_a_url_is_filtered_here() {
    for (size, dids_in_url) in [(1_000, 1_001), (2_000, 0)] {
        let known: Vec<_> = (0..size).map(|n| follows(n, ANN, &stranger(n))).collect();
        let (member, host) = (stranger(size - 1), Host::start(V2).await);
        host.emit(&[
            writes(size, BOB, "p"),
            writes(size + 1, &member, "p"),
            follows(size + 2, ANN, CAT),
        ]);
        let server = follow_circle(Sqlite, &host, &known).await;
        server.catches_up(&host).await;
        host.emit(&[writes(size + 3, CAT, "p")]);
        server.catches_up(&host).await;
        assert_eq!(server.list(&latest()).await, [uri(CAT, "p"), uri(&member, "p")]);
        assert_eq!(host.subscriptions()[0].dids.len(), dids_in_url);
    }
}

#[tokio::test]
async fn a_quiet_circle_is_no_fault() {
    for protocol in Protocol::BOTH {
        let (host, spare) = (Host::start(protocol).await, Host::start(protocol).await);
        host.emit(&steady_posts(0..1));
        let store = Store::new(Sqlite).await;
        let server = Follower::with(&store, &[&host.url, &spare.url], &only_ann(IMPATIENT)).await;
        host.subscribed(3).await;
        host.emit(&steady_posts(100..101));
        server.holds_posts([0, 100]).await;
        let source = server.source().await;
        assert_eq!((&source["lastError"], &source["gaps"]), (&Value::Null, &json!([])));
        assert!(spare.subscriptions().is_empty());
    }
}

#[tokio::test]
async fn a_circle_that_has_sent_nothing_yet_loses_nothing_in_a_restart() {
    let (host, store) = (Host::start(V2).await, Store::new(Sqlite).await);
    let server = Follower::with(&store, &[&host.url], &only_ann(IMPATIENT)).await;
    server.source_when("a position", |source| !source["position"].is_null()).await;
    server.kill().await;
    host.emit(&[writes(Utc::now().timestamp() - EPOCH, ANN, "p0")]);
    let server = Follower::with(&store, &[&host.url], &only_ann(PATIENT)).await;
    server.holds_posts([0]).await;
    assert_eq!(server.gaps().await, []);
}
