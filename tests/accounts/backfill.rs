//! `backfill`, which fetches repositories from their PDS.

use chrono::Utc;

use super::prelude::*;

on_both_databases!(
    accounts_are_fetched_by_did_and_by_handle,
    with_follows_gives_an_account_its_following_feed,
    a_second_run_fetches_only_what_failed_or_changed,
    an_inactive_account_that_its_pds_serves_is_active_again,
    a_running_server_shows_a_backfill_but_does_not_announce_it,
    an_event_that_arrives_during_the_fetch_wins,
    backfilled_posts_outlive_the_retention,
);

/// Accounts that have each made the post `p`.
fn publish_many(network: &Network, count: i64) -> Vec<String> {
    let dids: Vec<_> = (0..count).map(stranger).collect();
    dids.iter().for_each(|did| network.publish(&[writes(0, did, "p")]));
    dids
}

fn fetches(network: &Network, did: &str) -> usize {
    network.pds.calls(&format!("sync.getRepo?did={did}")).len()
}

async fn accounts_are_fetched_by_did_and_by_handle(backend: Backend) {
    let network = Network::start().await;
    network.register(ANN, "ann.example.com");
    network.register(BOB, "bob.example.com");
    network.publish(&[writes(0, ANN, "p"), writes(1, ANN, "q"), follows(2, ANN, CAT)]);
    network.publish(&[writes(3, BOB, "p")]);
    network.publish(&[writes(4, CAT, "p")]);
    let store = network.store(backend, LOCAL).await;

    let run = backfill(&store, &[ANN, "@Bob.example.com", BOB]).await.expect_code(0);
    assert_contains(&run.stdout, ": 2 posts, 0 likes, 0 reposts, 1 follow");
    assert_eq!([ANN, BOB, CAT].map(|did| fetches(&network, did)), [1, 1, 0]);
    let server = store.serve().await;
    assert_eq!(server.list(&latest()).await, [uri(BOB, "p"), uri(ANN, "q"), uri(ANN, "p")]);
    // This server makes no look-ups, so the backfill must have stored the handle.
    assert_eq!(server.account(BOB, "handle").await["handle"], "bob.example.com");
    store.assert_check_passes().await;
}

#[tokio::test]
async fn a_handle_that_its_account_does_not_claim_is_refused() {
    let network = Network::start().await;
    network.register(ANN, "ann.example.com");
    network.publish(&[writes(0, ANN, "p")]);
    network.dns.confirm_handle("impostor.example.com", ANN);
    let store = network.store(Sqlite, LOCAL).await;
    for handle in ["impostor.example.com", "unknown.example.com"] {
        let run = backfill(&store, &[handle]).await.expect_code(1);
        assert_contains(&(run.stdout + &run.stderr), handle);
    }
    assert_eq!(fetches(&network, ANN), 0);
}

async fn with_follows_gives_an_account_its_following_feed(backend: Backend) {
    let network = Network::start().await;
    let stranger = stranger(0);
    network.register(ANN, "ann.example.com");
    network.publish(&[follows(0, ANN, BOB), follows(1, ANN, CAT), follows(2, ANN, BOB)]);
    network.publish(&[writes(3, BOB, "p"), follows(4, BOB, &stranger), follows(5, BOB, ANN)]);
    network.publish(&[writes(6, CAT, "p")]);
    network.publish(&[writes(7, &stranger, "p")]);
    let store = network.store(backend, LOCAL).await;

    // Whom an account follows must be known even when its own repository is not fetched again.
    backfill(&store, &[ANN]).await.expect_code(0);
    backfill(&store, &["--with-follows", "ann.example.com"]).await.expect_code(0);
    assert_eq!([ANN, BOB, CAT, &stranger].map(|did| fetches(&network, did)), [1, 1, 1, 0]);
    assert_eq!(store.serve().await.list(&following(ANN)).await, [uri(CAT, "p"), uri(BOB, "p")]);
}

#[tokio::test]
async fn four_repositories_are_fetched_at_a_time() {
    let network = Network::start().await;
    let dids = publish_many(&network, 9);
    let delay = network.pds.inject("sync.getRepo?", Fault::Delay);
    let store = network.store(Sqlite, &format!("{LOCAL}request_timeout = \"1h\"")).await;
    let dids: Vec<_> = dids.iter().map(String::as_str).collect();
    let (run, server) = tokio::join!(backfill(&store, &dids), async {
        delay.struck(4).await;
        // Starting a server gives a fifth request time to arrive.
        let server = store.serve().await;
        assert_eq!(delay.strikes(), 4);
        delay.lift();
        server
    });
    assert_eq!(run.expect_code(0).stdout.matches(": 1 post").count(), 9);
    assert_eq!(server.list(&latest()).await.len(), 9);
}

async fn a_second_run_fetches_only_what_failed_or_changed(backend: Backend) {
    let network = Network::start().await;
    for did in [ANN, BOB, CAT] {
        network.publish(&[writes(0, did, "p")]);
    }
    let outage = network.pds.inject(BOB, Fault::Status(400));
    let store = network.store(backend, LOCAL).await;
    backfill(&store, &[ANN, BOB, CAT]).await.expect_code(1);
    outage.lift();

    network.publish(&[writes(1, CAT, "replacement")]);
    backfill(&store, &[ANN, BOB, CAT]).await.expect_code(0);
    assert_eq!([ANN, CAT].map(|did| fetches(&network, did)), [1, 2]);
    let posts = store.serve().await.list(&latest()).await;
    assert_eq!(posts, [uri(CAT, "replacement"), uri(BOB, "p"), uri(ANN, "p")]);
}

#[tokio::test]
async fn a_streamed_event_at_the_latest_revision_does_not_pass_for_a_backfill() {
    let network = Network::start().await;
    let events = [writes(0, ANN, "missed"), writes(1, ANN, "streamed")];
    network.publish(&events);
    let store = network.store(Sqlite, LOCAL).await;
    import_events(&store, &events[1..]).await;
    backfill(&store, &[ANN]).await.expect_code(0);
    assert!(store.serve().await.has_post(&uri(ANN, "missed")).await);
}

#[tokio::test]
async fn a_killed_backfill_resumes() {
    let network = Network::start().await;
    network.publish(&[follows(0, ANN, BOB), follows(1, ANN, CAT)]);
    network.publish(&[writes(2, BOB, "p")]);
    network.publish(&[writes(3, CAT, "p")]);
    let hang = network.pds.inject(&format!("getRepo?did={CAT}"), Fault::Swallow);
    let store = network.store(Sqlite, &format!("{LOCAL}request_timeout = \"1h\"")).await;
    let server = store.serve().await;

    let mut command = configured(store.command(&["backfill", "--with-follows", ANN]));
    let mut child = command.stdout(std::process::Stdio::null()).spawn().unwrap();
    hang.struck(1).await;
    wait_until("Bob's post", async || server.has_post(&uri(BOB, "p")).await).await;
    child.kill().await.unwrap();
    hang.lift();

    backfill(&store, &["--with-follows", ANN]).await.expect_code(0);
    assert_eq!(fetches(&network, ANN), 1);
    assert_eq!(server.list(&following(ANN)).await, [uri(CAT, "p"), uri(BOB, "p")]);
    store.assert_check_passes().await;
}

#[tokio::test]
async fn each_failing_account_is_named_and_the_others_are_kept() {
    let network = Network::start().await;
    let dids = publish_many(&network, 6);
    network.pds.edit(&dids[0], |account| account.takedown = Some("gone".into()));
    network.pds.edit(&dids[1], |account| drop(account.repository.as_mut().unwrap().blocks.pop()));
    network.pds.inject(&dids[2], Fault::Swallow);
    network.directory.inject(&dids[3], Fault::Status(404));
    network.directory.set(&dids[4], "service", json!([]));
    let store = network.store(Sqlite, &format!("{LOCAL}request_timeout = \"3s\"")).await;

    let dids: Vec<_> = dids.iter().map(String::as_str).collect();
    let run = backfill(&store, &dids).await.expect_code(1);
    assert_reports(&run, dids[5], [1, 0, 0, 0, 0]);
    let output = run.stdout + &run.stderr;
    dids.iter().for_each(|did| assert_contains(&output, did));
    assert_contains(&output, "RepoTakendown");
    assert_eq!(store.serve().await.list(&latest()).await, [uri(dids[5], "p")]);
}

async fn an_inactive_account_that_its_pds_serves_is_active_again(backend: Backend) {
    let network = Network::start().await;
    network.publish(&[writes(0, ANN, "p")]);
    network.publish(&[writes(1, BOB, "p")]);
    let store = network.store(backend, LOCAL).await;
    // Ann's repository is then up to date, and Bob's has yet to be fetched.
    backfill(&store, &[ANN]).await.expect_code(0);
    let left = [writes(1, BOB, "p"), leaves(2, ANN, "deactivated"), leaves(3, BOB, "deactivated")];
    import_events(&store, &left).await;
    let server = store.serve().await;
    assert_eq!(server.list(&latest()).await, NOTHING);

    backfill(&store, &[ANN, BOB]).await.expect_code(0);
    assert_eq!([ANN, BOB].map(|did| fetches(&network, did)), [1, 1]);
    assert_eq!(server.list(&latest()).await, [uri(BOB, "p"), uri(ANN, "p")]);
    store.assert_check_passes().await;
}

async fn a_running_server_shows_a_backfill_but_does_not_announce_it(backend: Backend) {
    let network = Network::start().await;
    let repost = reposts(2, ANN, &uri(CAT, "p"));
    let recent = commit(3, ANN, "feed.post/recent", json!({"text": "", "createdAt": Utc::now()}));
    network.publish(&[writes(1, ANN, "old"), repost, recent]);
    let store = network.store(backend, LOCAL).await;
    import_events(&store, &[writes(0, CAT, "p"), follows(0, BOB, ANN)]).await;
    let server = store.serve().await;
    assert_eq!(server.list(&following(BOB)).await, NOTHING);
    let cursor = server.live_cursor().await;
    let followed = format!("feed: {{following: {}}}", json!(BOB));
    let sockets = [server.new_posts("", &cursor).await, server.new_posts(&followed, &cursor).await];

    backfill(&store, &[ANN]).await.expect_code(0);
    assert_eq!(
        server.list(&following(BOB)).await,
        [uri(ANN, "recent"), format!("{} via {ANN}", uri(CAT, "p")), uri(ANN, "old")]
    );
    import_events(&store, &[writes(9, ANN, "marker")]).await;
    for mut socket in sockets {
        assert_eq!(socket.posts_before(&uri(ANN, "marker")).await, NOTHING);
    }
}

async fn an_event_that_arrives_during_the_fetch_wins(backend: Backend) {
    let network = Network::start().await;
    network.publish(&[writes(0, ANN, "kept"), writes(1, ANN, "deleted")]);
    let delay = network.pds.inject("sync.getRepo?", Fault::Delay);
    let store = network.store(backend, &format!("{LOCAL}request_timeout = \"1h\"")).await;
    let (run, ()) = tokio::join!(backfill(&store, &[ANN]), async {
        delay.struck(1).await;
        let live = [deletes(2, ANN, "feed.post/deleted"), writes(3, ANN, "live")];
        import_events(&store, &live).await;
        delay.lift();
    });
    run.expect_code(0);
    assert_eq!(store.serve().await.list(&latest()).await, [uri(ANN, "live"), uri(ANN, "kept")]);
}

async fn backfilled_posts_outlive_the_retention(backend: Backend) {
    let network = Network::start().await;
    network.publish(&[writes(0, ANN, "p")]);
    let store = network.store(backend, LOCAL).await;
    backfill(&store, &[ANN]).await.expect_code(0);
    let like = favours(1, BOB, &uri(ANN, "p"));
    import_events(&store, &[like, writes(2, ANN, "streamed"), writes(3, BOB, "p")]).await;

    let server = store.serve_with(&["--retain", "1d"]).await;
    wait_until("pruning", async || !server.has_post(&uri(BOB, "p")).await).await;
    assert_eq!(server.list(&latest()).await, [uri(ANN, "streamed"), uri(ANN, "p")]);
    assert_eq!(server.list(&liked_by(&uri(ANN, "p"))).await, [BOB]);
    store.assert_check_passes().await;
}

#[tokio::test]
async fn a_record_over_the_size_limit_is_left_out() {
    let network = Network::start().await;
    let huge = writes(1, ANN, "huge").with_card(&".".repeat(2_001));
    network.publish(&[writes(0, ANN, "p"), huge]);
    let store = network.store(Sqlite, LOCAL).await;
    backfill(&store, &["--max-event-bytes", "2000", ANN]).await.expect_code(0);
    assert_eq!(store.serve().await.list(&latest()).await, [uri(ANN, "p")]);
}
