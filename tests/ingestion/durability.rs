//! Exactly once, through crashes, failed writes and competing writers.

use std::collections::BTreeSet;
use std::process::Stdio;

use tokio::io::AsyncWriteExt;

use crate::bluesky::prelude::{Host, V2, steady_posts};
use crate::fakes::hive::{Chain, FIRST, Network, Node, follow_command};
use crate::harness::*;
use crate::model::{Model, dense_events};

on_both_databases!(
    an_import_killed_again_and_again_ends_like_a_clean_one,
    a_failed_write_loses_nothing_and_saves_no_position,
    competing_writers_lose_no_event,
);

async fn an_import_killed_again_and_again_ends_like_a_clean_one(backend: Backend) {
    const KILLS: usize = 20;
    const STEP: usize = 30;
    let mut events = Vec::new();
    for (n, chunk) in dense_events(7, (KILLS + 1) * (STEP - 1), true).chunks(STEP - 1).enumerate() {
        events.extend_from_slice(chunk);
        events.push(post(&format!("marker{n}"), "zed").at(0));
    }
    let watcher = Server::start(backend).await;

    for kill in 0..KILLS {
        // An open pipe keeps the import running until it is killed.
        let mut command = watcher.store.command(&["import", "-"]);
        let mut import = command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut input = import.stdin.take().unwrap();
        let (committed, rest) = events.split_at((kill + 1) * STEP);
        input.write_all(json_lines(committed).as_bytes()).await.unwrap();
        wait_until("the import to commit", async || {
            watcher.has_post(&format!("marker{kill}")).await
        })
        .await;

        // The kill lands before, in or after the commit of these.
        input.write_all(json_lines(&rest[..STEP - 1]).as_bytes()).await.unwrap();
        for _ in 0..kill {
            watcher.live_cursor().await;
        }
        import.kill().await.unwrap();
    }

    let store = watcher.kill().await;
    store.write("all.jsonl", json_lines(&events));
    let all = std::fs::File::open(store.path("all.jsonl")).unwrap();
    let resumed = finish(store.command(&["import", "-"]).stdin(all)).await.expect_code(0);
    assert!(resumed.count("already known") >= KILLS * STEP);
    let mut model = Model::default();
    model.keep_accepted(&events);
    model.assert_matches(&*store.serve().await).await;
    store.assert_check_passes().await;
}

async fn a_failed_write_loses_nothing_and_saves_no_position(backend: Backend) {
    let (refuse_one_post, accept_all) = match backend {
        Backend::Sqlite => (
            "CREATE TRIGGER fault BEFORE INSERT ON post_content WHEN NEW.text = 'Unwritable' \
             BEGIN SELECT RAISE(ABORT, 'planted fault'); END",
            "DROP TRIGGER fault",
        ),
        Backend::Postgres => (
            "ALTER TABLE post_content ADD CONSTRAINT fault CHECK (text <> 'Unwritable')",
            "ALTER TABLE post_content DROP CONSTRAINT fault",
        ),
    };
    let server = Server::start(backend).await;
    let store = &server.store;
    let mut events = posts("p", "ann", 100);
    events[50] = events[50].clone().text("Unwritable");
    store.write("events.jsonl", json_lines(&events));

    store.execute(refuse_one_post).await;
    let response = server.as_admin().try_publish(&events).await;
    assert!(matches!(response.code(), Some("INTERNAL" | "UNAVAILABLE")), "{response:?}");
    assert!(!response.0.to_string().contains("fault"), "{response:?}");
    assert_eq!(server.list(&latest()).await, NOTHING);
    store.run(&["import", "events.jsonl"]).await.expect_code(1);

    store.execute(accept_all).await;
    store.run(&["import", "events.jsonl"]).await.expect_code(0);
    server.publish(&[like("bob", "p50")]).await;
    assert_eq!(server.list(&latest()).await, numbered("p", (0..100).rev()));
    store.assert_check_passes().await;
}

async fn competing_writers_lose_no_event(backend: Backend) {
    const EACH: i64 = 40;
    let store = Store::new(backend).await;
    // A short history keeps the pruning busy too.
    let pruning = ["--walk-history", "1s"];
    let (node, host) = (Node::start(Chain::new(Network::Hive, FIRST)).await, Host::start(V2).await);
    let mut following = follow_command(&store, Network::Hive, &[&node.url]);
    following.arg(format!("--bluesky={}", host.url)).args(pruning);
    let (mut first, mut second) =
        (Server::spawn(&store, &mut following).await, store.serve_with(&pruning).await);
    first.publish(&[post("shared", "ann").at(0)]).await;
    let mut live = second.new_posts("", &first.live_cursor().await).await;
    assert_eq!(second.field("shared", "likeCount").await, 0);

    let work = |writer: &str| -> Vec<Event> {
        let ids = numbered(writer, 0..EACH);
        ids.iter().flat_map(|id| [post(id, writer), like(id, "shared")]).collect()
    };
    let publish = async |server: &Server, writer| server.publish_in_chunks(&work(writer), 2).await;
    // Both sources advance with each `publish`, so that they compete throughout.
    let follow = async {
        for ((events, n), block) in work("c").chunks(2).zip(0..).zip(FIRST + 1..) {
            let comment = blocks::comment(&format!("ann/p{n}"), "art", "Hi");
            node.state().chain.set(block, &[comment]);
            node.set_irreversible(block);
            host.emit(&steady_posts(n..n + 1));
            second.publish(events).await;
        }
    };
    let imported = work("d");
    tokio::join!(publish(&first, "a"), publish(&first, "b"), follow, store.import(&imported));

    let mut heard = Vec::new();
    for _ in 0..6 * EACH {
        heard.push(edge_item(&live.next().await));
    }
    first.publish(&[post("marker", "ann")]).await;
    assert_eq!(live.posts_before("marker").await, NOTHING);
    assert_eq!(heard.iter().collect::<BTreeSet<_>>().len(), heard.len());
    for server in [&mut first, &mut second] {
        assert_eq!(server.field("shared", "likeCount").await, 4 * EACH);
        assert_eq!(server.list(&latest()).await.len(), heard.len() + 2);
        assert!(!server.log().contains("locked"));
    }
    store.assert_check_passes().await;
}
