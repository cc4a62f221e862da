//! One server at a time follows a source, and another takes over from it.

use super::publish_eventually;
use crate::bluesky::prelude::*;

async fn is_standby(server: &Client) -> bool {
    server.data("{ sources { standby } }").await["sources"][0]["standby"].as_bool().unwrap()
}

/// Waits for one of the servers to lead, and takes it from among those that stand by.
async fn take_leader(servers: &mut Vec<Follower>) -> Follower {
    let mut leaders = Vec::new();
    wait_until("a leader", async || {
        for (place, server) in servers.iter().enumerate() {
            if !is_standby(server).await {
                leaders.push(place);
            }
        }
        !leaders.is_empty()
    })
    .await;
    assert_eq!(leaders.len(), 1, "servers {leaders:?} all lead");
    servers.remove(leaders[0])
}

/// Three servers that have all seen the host's last event committed.
async fn three_followers(store: &Store, host: &Host) -> Vec<Follower> {
    let mut servers = Vec::new();
    for _ in 0..3 {
        servers.push(Follower::on(store, host).await);
    }
    for server in &servers {
        server.catches_up(host).await;
    }
    assert_eq!(host.subscriptions().len(), 1, "only the leader subscribes");
    servers
}

async fn assert_like_a_clean_run(server: &Follower, events: &[Value]) {
    let clean = serve_events(Sqlite, events).await;
    assert_same_feeds(server, &clean).await;
    assert_eq!(server.gaps().await, []);
    server.server.store.assert_check_passes().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES"]
async fn another_server_takes_over_from_a_killed_leader() {
    let events = simulated_network(900).await;
    let (store, host) = (Store::new(Backend::Postgres).await, Host::start(V2).await);
    host.emit(&events[..300]);
    let mut servers = three_followers(&store, &host).await;

    for chunk in events[300..].chunks(300) {
        let leader = take_leader(&mut servers).await;
        leader.catches_up(&host).await;
        let (before, after) = chunk.split_at(chunk.len() / 2);
        host.emit(before);
        // This lets the host send them, so that the kill can land in their commit.
        leader.live_cursor().await;
        leader.kill().await;
        host.emit(after);
    }

    let last = take_leader(&mut servers).await;
    last.catches_up(&host).await;
    assert_eq!(host.subscriptions().len(), 3, "one subscription for each leader");
    assert_like_a_clean_run(&last, &events).await;
}

/// Freezes the leader in the batch that `events` start, so that it holds the write lock.
async fn freeze_in_a_batch(leader: &Server, host: &Host, events: &[Value]) {
    let blocker = leader.store.hold_write_lock().await;
    host.emit(events);
    leader.store.someone_waits_for_a_lock().await;
    leader.signal("STOP");
    drop(blocker);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES"]
async fn a_frozen_leader_is_replaced_and_commits_nothing_when_it_wakes() {
    let events = simulated_network(900).await;
    let (store, host) = (Store::new(Backend::Postgres).await, Host::start(V2).await);
    host.emit(&events[..300]);
    let mut servers = three_followers(&store, &host).await;
    let old = take_leader(&mut servers).await;

    freeze_in_a_batch(&old.server, &host, &events[300..400]).await;
    host.emit(&events[400..700]);
    let new = take_leader(&mut servers).await;
    new.catches_up(&host).await;

    // `xmin` names the transaction that wrote the row, so it shows even a write of the same position.
    let last_write = "SELECT xmin::text || source::text FROM source";
    let before = store.select(last_write).await;
    old.server.signal("CONT");
    wait_until("the old leader to stand by", async || is_standby(&old).await).await;
    // Its writer works in order, so the stale batch has been dealt with once this is.
    publish_eventually(&old, &[profile("ann", "Ann")]).await;
    assert_eq!(store.select(last_write).await, before);

    host.emit(&events[700..]);
    old.catches_up(&host).await;
    assert!(is_standby(&old).await && !is_standby(&new).await);
    assert_like_a_clean_run(&old, &events).await;
}
