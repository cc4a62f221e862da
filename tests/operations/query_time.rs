//! The limit on a query's time.

use sea_orm::{ConnectionTrait, Database, TransactionTrait};

use super::{HOT_SKELETON, get, open_stream, serve_feed_generator};
use crate::bluesky::events::{import_events, steady_posts};
use crate::harness::*;

/// No cache holds this list, so each request reads the `label` table.
const LOG: &str = "labelLog(first: 1) { edges { cursor } }";

async fn serve(backend: Backend) -> Server {
    let server = Store::new(backend).await.serve_with(&["--max-query-time", "1s"]).await;
    server.publish(&[post("p", "ann"), label_post(1, "p", "spam")]).await;
    server
}

/// Makes each read of a SQLite table first count this far.
async fn slow_down(store: &Store, table: &str, steps: u64) {
    let counting = format!(
        "WITH RECURSIVE step(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM step WHERE n < {steps}) \
         SELECT count(*) FROM step"
    );
    let view = format!("CREATE VIEW {table} AS SELECT * FROM kept WHERE ({counting}) > 0");
    store.execute(&format!("ALTER TABLE {table} RENAME TO kept; {view}")).await;
}

async fn assert_cancelled_on_every_transport(client: &Client) {
    let (admin, query) = (client.as_admin(), format!("{{ {LOG} }}"));
    let mut socket = admin.subscribe(&query).await;
    let (plain, stream) = tokio::join!(admin.query(&query), open_stream(&admin, &query));
    assert_contains(&plain.expect_error("TOO_COSTLY"), "time limit");
    assert_contains(&stream.text().await.unwrap(), "time limit");
    assert_contains(&socket.expect_error("TOO_COSTLY").await, "time limit");
}

#[tokio::test]
async fn an_endless_statement_is_cancelled_on_sqlite() {
    let server = serve(Backend::Sqlite).await;
    slow_down(&server.store, "label", 1 << 60).await;
    assert_cancelled_on_every_transport(&server).await;
    assert_eq!(server.list(&latest()).await, ["p"]);
}

#[tokio::test]
async fn the_limit_covers_all_the_statements_of_a_query_on_sqlite() {
    let server = serve(Backend::Sqlite).await;
    // Each is far within the limit, and together they are far beyond it.
    slow_down(&server.store, "label", 100_000).await;
    // A first request can wait for the caches, and any wait would give a timer its turn.
    server.as_admin().data(&format!("{{ {LOG} }}")).await;
    let fields = Vec::from_iter((0..500).map(|n| format!("log{n}: {LOG}"))).join(" ");
    let response = server.as_admin().query(&format!("{{ {fields} }}")).await;
    assert_contains(&response.expect_error("TOO_COSTLY"), "time limit");
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES"]
async fn a_blocked_statement_is_cancelled_on_postgres() {
    let server = serve(Backend::Postgres).await;
    let database = Database::connect(&server.store.url).await.unwrap();
    let lock = database.begin().await.unwrap();
    lock.execute_unprepared("LOCK TABLE label").await.unwrap();

    assert_cancelled_on_every_transport(&server).await;
    let waiting = "pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'";
    wait_until("the statements to end", async || server.store.count_rows(waiting).await == 0).await;

    lock.rollback().await.unwrap();
    let log = server.as_admin().data(&format!("{{ {LOG} }}")).await;
    assert_eq!(array(&log["labelLog"]["edges"]).len(), 1);
}

#[tokio::test]
async fn the_feed_generator_has_the_same_limit() {
    let store = Store::new(Backend::Sqlite).await;
    import_events(&store, &steady_posts(0..1)).await;
    let server = serve_feed_generator(&store, &["--max-query-time", "1s"]).await;
    slow_down(&store, "feed_entry", 1 << 60).await;
    let (status, body) = get(&server, HOT_SKELETON).await;
    assert_eq!(status, 504);
    assert_contains(&body, "time limit");
}
