//! Deleting posts with more likes or reposts than one batch takes away.

use crate::harness::*;

on_both_databases!(
    the_likes_of_a_deleted_post_go_in_later_batches,
    a_post_made_again_before_its_likes_have_gone_has_none,
    followers_hear_at_once_that_a_much_reposted_post_has_gone,
    the_likes_of_many_posts_deleted_together_go_in_later_batches,
    a_post_deleted_twice_in_one_batch_leaves_no_entries,
);

const LIKES: usize = 6_000;

/// Fails any batch that deletes a row of `table`, and returns the statement that ends that.
async fn hold_rows(store: &Store, table: &str, backend: Backend) -> String {
    let trigger = format!("CREATE TRIGGER fault BEFORE DELETE ON {table} FOR EACH ROW");
    let (plant, remove) = match backend {
        Backend::Sqlite => (
            format!("{trigger} BEGIN SELECT RAISE(ABORT, 'planted fault'); END"),
            "DROP TRIGGER fault".to_owned(),
        ),
        Backend::Postgres => (
            format!(
                "CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'planted fault'; END$$; \
                 {trigger} EXECUTE FUNCTION fault()"
            ),
            format!("DROP TRIGGER fault ON {table}"),
        ),
    };
    store.execute(&plant).await;
    remove
}

/// Deletes `p1` in the second of its likes, while no vote can be deleted. Returns the statement that
/// lets them go.
async fn delete_and_hold_the_votes(server: &Server, backend: Backend) -> String {
    let likes: Vec<_> = likes("p1", LIKES).into_iter().map(|like| like.at(10)).collect();
    server.publish(&[post("p1", "ann").at(0)]).await;
    server.publish_in_chunks(&likes, 2_000).await;
    assert_eq!(server.field("p1", "likeCount").await, LIKES);
    let release = hold_rows(&server.store, "vote", backend).await;
    server.publish(&[delete("p1").at(10)]).await;
    release
}

async fn publish_a_much_reposted_post(server: &Server) {
    let reposts: Vec<_> = (0..LIKES).map(|n| repost(&format!("fan{n}"), "p1")).collect();
    server.publish(&[post("p1", "ann"), follow("bob", "fan5999")]).await;
    server.publish_in_chunks(&reposts, 2_000).await;
}

async fn wait_for_settlement(store: &Store) {
    wait_until("the settlement to end", async || store.count_rows("settlement").await == 0).await;
}

async fn the_likes_of_a_deleted_post_go_in_later_batches(backend: Backend) {
    let server = Server::start(backend).await;
    let release = delete_and_hold_the_votes(&server, backend).await;
    let store = &server.store;
    assert!(!server.has_post("p1").await);
    assert_eq!(server.list(&blog("fan0").with("kind: LIKES")).await, NOTHING);
    assert_contains(&store.run(&["check"]).await.expect_code(0).stdout, "still settling");

    store.execute(&release).await;
    wait_for_settlement(store).await;
    assert_eq!(store.count_rows("vote").await, 0);
    store.assert_check_passes().await;

    server.publish(&[post("p1", "ann")]).await;
    assert_eq!(server.field("p1", "likeCount").await, 0);
    store.assert_check_passes().await;
}

async fn a_post_made_again_before_its_likes_have_gone_has_none(backend: Backend) {
    let server = Server::start(backend).await;
    let release = delete_and_hold_the_votes(&server, backend).await;
    let store = server.kill().await;
    store.execute(&release).await;
    store.import(&[post("p1", "ann"), like("fan7", "p1")]).await;

    let server = store.serve().await;
    assert_eq!(server.field("p1", "likeCount").await, 1);
    assert_eq!(server.list(&liked_by("p1")).await, ["fan7"]);
    assert_eq!(store.count_rows("vote").await, 1);
    store.assert_check_passes().await;
}

async fn followers_hear_at_once_that_a_much_reposted_post_has_gone(backend: Backend) {
    let server = Server::start(backend).await;
    publish_a_much_reposted_post(&server).await;
    let (store, after) = (&server.store, json!(server.live_cursor().await));

    server.publish(&[delete("p1")]).await;
    assert_eq!(server.list(&following("bob")).await, NOTHING);
    let query = format!(
        r#"subscription {{ feedEvents(feed: {{ following: "bob" }}, after: {after}) {{ kind }} }}"#
    );
    assert_eq!(server.subscribe(&query).await.next().await["kind"], "REMOVED");
    wait_for_settlement(store).await;
    assert_eq!(store.count_rows("repost").await, 0);
    store.assert_check_passes().await;
}

async fn the_likes_of_many_posts_deleted_together_go_in_later_batches(backend: Backend) {
    let store = Store::new(backend).await;
    let ids = numbered("p", 0..6);
    let every_like = ids.iter().flat_map(|id| likes(id, 1_000)).collect();
    store.import(&[posts("p", "ann", 6), every_like].concat()).await;
    let server = store.serve().await;
    let release = hold_rows(&store, "settlement", backend).await;

    server.publish(&Vec::from_iter(ids.iter().map(|id| delete(id)))).await;
    assert_eq!(server.list(&blog("fan0").with("kind: LIKES")).await, NOTHING);
    assert_eq!(store.count_rows("vote").await, 1_000);

    store.execute(&release).await;
    wait_for_settlement(&store).await;
    assert_eq!(store.count_rows("vote").await, 0);
    store.assert_check_passes().await;
}

async fn a_post_deleted_twice_in_one_batch_leaves_no_entries(backend: Backend) {
    let server = Server::start(backend).await;
    publish_a_much_reposted_post(&server).await;
    server.publish(&[delete("p1"), post("p1", "ann"), delete("p1")]).await;
    wait_for_settlement(&server.store).await;
    assert_eq!(server.store.count_rows("repost").await, 0);
    server.store.assert_check_passes().await;
}
