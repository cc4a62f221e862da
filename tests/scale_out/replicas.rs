//! A real primary and its streaming replica, each of which fails in turn.

use reqwest::{Method, StatusCode};

use super::publish_eventually;
use crate::bluesky::prelude::*;

async fn store_on(cluster: &Cluster) -> Store {
    let mut store = Store::new(Backend::Postgres).await;
    store.url = cluster.url();
    store
}

async fn readiness(server: &Client) -> StatusCode {
    server.http(Method::GET, "/readyz").send().await.unwrap().status()
}

async fn becomes(server: &Client, status: StatusCode) {
    wait_until(&format!("/readyz to be {status}"), async || readiness(server).await == status)
        .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES, and install initdb"]
async fn a_replica_gives_the_latest_page_or_none() {
    let primary = Cluster::primary();
    let store = store_on(&primary).await;
    let direct = store.serve().await;
    let replica = primary.replica();
    let replayed = store_on(&replica).await;
    let server = store.serve_with(&["--replica-url", &replica.url()]).await;

    for (event, id) in posts("p", "ann", 20).into_iter().zip(numbered("p", 0..20)) {
        server.publish(&[event]).await;
        assert_eq!(server.page(&latest().first(1, None)).await.items, [id]);
    }
    let mut live = server.new_posts("", &server.live_cursor().await).await;

    replayed.execute("SELECT pg_wal_replay_pause()").await;
    let state = "SELECT pg_get_wal_replay_pause_state()";
    wait_until("replay to pause", async || replayed.select(state).await == ["paused"]).await;
    direct.publish(&[post("p20", "ann").at(20), delete("p19")]).await;
    let ahead = direct.page(&latest().first(1, None)).await;
    let next_page = latest().first(2, ahead.end());
    server.query(&next_page).await.expect_error("UNAVAILABLE");
    server.query(&latest().first(1, None)).await.expect_error("UNAVAILABLE");
    server.new_posts("", &ahead.live_cursor).await.expect_error("UNAVAILABLE").await;
    assert_eq!(readiness(&server).await, StatusCode::SERVICE_UNAVAILABLE);
    assert_eq!(readiness(&direct).await, StatusCode::OK);

    replayed.execute("SELECT pg_wal_replay_resume()").await;
    becomes(&server, StatusCode::OK).await;
    assert_eq!(server.page(&next_page).await.items, ["p18", "p17"]);
    assert_eq!(edge_item(&live.next().await), "p20");
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES, and install initdb"]
async fn a_restart_of_the_primary_loses_nothing() {
    let primary = Cluster::primary();
    let (store, host) = (store_on(&primary).await, Host::start(V2).await);
    host.emit(&steady_posts(0..5));
    let follower = Follower::on(&store, &host).await;
    follower.catches_up(&host).await;
    let replica = primary.replica();
    let reader = store.serve_with(&["--replica-url", &replica.url()]).await;
    let mut live = reader.new_posts("", &reader.live_cursor().await).await;
    reader.publish(&[post("before", "ann")]).await;
    assert_eq!(edge_item(&live.next().await), "before");

    primary.stop();
    host.emit(&steady_posts(5..10));
    let (of_follower, of_reader) = tokio::join!(readiness(&follower), readiness(&reader));
    assert_eq!([of_follower, of_reader], [StatusCode::SERVICE_UNAVAILABLE; 2]);
    follower.query(&latest().first(1, None)).await.expect_error("UNAVAILABLE");

    primary.start();
    becomes(&follower, StatusCode::OK).await;
    becomes(&reader, StatusCode::OK).await;
    let followed = Vec::from_iter(numbered("p", 0..10).iter().map(|key| uri(ANN, key)));
    for post in &followed[5..] {
        assert_eq!(edge_item(&live.next().await), *post);
    }
    publish_eventually(&reader, &[post("after", "ann")]).await;
    assert_eq!(edge_item(&live.next().await), "after");

    let mut stored = reader.list(&latest()).await;
    stored.reverse();
    assert_eq!(stored, [followed, vec!["before".into(), "after".into()]].concat());
    store.assert_check_passes().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES, and install initdb"]
async fn a_server_is_unavailable_while_its_replica_is_down() {
    let primary = Cluster::primary();
    let (store, replica) = (store_on(&primary).await, primary.replica());
    let server = store.serve_with(&["--replica-url", &replica.url()]).await;

    replica.stop();
    server.publish(&[post("p1", "ann")]).await;
    let query = latest().first(1, None);
    let (response, status) = tokio::join!(server.query(&query), readiness(&server));
    assert_eq!(status, StatusCode::SERVICE_UNAVAILABLE);
    response.expect_error("UNAVAILABLE");

    replica.start();
    becomes(&server, StatusCode::OK).await;
    assert_eq!(server.page(&query).await.items, ["p1"]);
}
