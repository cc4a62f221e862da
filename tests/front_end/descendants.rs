//! Paging down a whole thread.

use super::prelude::*;

on_both_databases!(
    each_reply_is_followed_by_its_own_and_stubs_hold_places,
    a_wide_thread_and_a_deep_one_page_completely,
);

fn thread() -> Vec<Event> {
    vec![
        post("top", "ann").at(0),
        // Out of order, and with a tie between `b` and `c`.
        reply("b", "bob", "top").at(2),
        reply("c", "cat", "top").at(2),
        reply("a", "ann", "top").at(1),
        reply("a2", "dan", "a").at(6),
        reply("a1", "eve", "a").at(3),
        reply("a1x", "fay", "a1").at(9),
        reply("b1", "gus", "b").at(4),
        reply("c1", "hal", "c").at(5),
    ]
}

async fn assert_tree(client: &Client, list: &List, expected: &[&str]) {
    for size in 1..=expected.len() + 1 {
        assert_eq!(client.walk_forwards(list, size, None).await, expected, "by {size}");
    }
}

async fn each_reply_is_followed_by_its_own_and_stubs_hold_places(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&thread()).await;
    let all = descendants("top");
    assert_tree(&server, &all, &["1 a", "2 a1", "3 a1x", "2 a2", "1 b", "2 b1", "1 c", "2 c1"])
        .await;
    assert_tree(&server, &descendants("a"), &["1 a1", "2 a1x", "1 a2"]).await;
    assert_tree(&server, &descendants("c1"), &[]).await;

    server
        .publish(&[
            delete("a"),
            delete("a2"),
            deactivate("eve"),
            label_post(1, "b", "!takedown"),
            label_post(2, "c", "porn"),
        ])
        .await;
    let start = ["1 a DELETED", "2 a1 AUTHOR_INACTIVE", "3 a1x", "1 b TAKEN_DOWN", "2 b1"];
    assert_tree(&server, &all, &[&start[..], &["1 c FILTERED", "2 c1"]].concat()).await;
    let unfiltered = all.filter("hideLabels: []");
    assert_tree(&server, &unfiltered, &[&start[..], &["1 c", "2 c1"]].concat()).await;
    assert_eq!(server.field("top", "descendantCount").await, 4);

    // A stub goes with the last reply under it.
    server.publish(&[delete("a1x"), deactivate("gus")]).await;
    assert_tree(&server, &unfiltered, &["1 c", "2 c1"]).await;
    server.store.assert_check_passes().await;
}

#[tokio::test]
async fn a_viewers_mutes_and_blocks_leave_stubs() {
    let server = Server::start(Sqlite).await;
    server.publish(&thread()).await;
    server.publish(&[mute("ann", "bob"), block("ann", "cat"), block("ann", "dan")]).await;
    let expected = ["1 a", "2 a1", "3 a1x", "1 b FILTERED", "2 b1", "1 c BLOCKED", "2 c1"];
    assert_tree(&server.as_viewer("ann"), &descendants("top"), &expected).await;
}

#[tokio::test]
async fn a_stub_is_left_out_once_nothing_public_is_under_it() {
    let server = Server::start(Sqlite).await;
    server.publish(&thread()).await;
    server
        .publish(&[delete("b"), deactivate("gus"), delete("c"), label_post(1, "c1", "!takedown")])
        .await;
    assert_tree(&server, &descendants("top"), &["1 a", "2 a1", "3 a1x", "2 a2"]).await;
}

#[tokio::test]
async fn a_walk_goes_on_after_the_post_at_its_cursor_is_deleted() {
    let server = Server::start(Sqlite).await;
    server.publish(&thread()).await;
    let all = descendants("top");
    let first = server.page(&all.first(3, None)).await;
    assert_eq!(first.items, ["1 a", "2 a1", "3 a1x"]);

    server
        .publish(&[delete("a1x"), delete("a1"), delete("b1"), reply("a0", "bob", "a").at(2)])
        .await;
    let server = server.kill_and_restart().await;
    assert_eq!(server.walk_forwards(&all, 2, first.end()).await, ["2 a2", "1 b", "1 c", "2 c1"]);
    server.query(&descendants("a").first(1, first.end())).await.expect_error("BAD_USER_INPUT");
}

#[tokio::test]
async fn going_down_a_cycle_ends() {
    let server = Server::start(Sqlite).await;
    server.publish(&[reply("a", "ann", "b"), reply("b", "bob", "a"), reply("s", "ann", "s")]).await;
    assert_tree(&server, &descendants("b"), &["1 a"]).await;
    for name in ["a", "s"] {
        assert_tree(&server, &descendants(name), &[]).await;
    }
}

async fn a_wide_thread_and_a_deep_one_page_completely(backend: Backend) {
    let server = Server::start(backend).await;
    let wide = posts("r", "bob", 3_000).into_iter().map(|it| it.with("parent", "wide"));
    server.publish(&Vec::from_iter(wide.chain([post("wide", "ann").at(0)]))).await;
    assert_eq!(server.list(&descendants("wide")).await, numbered("1 r", 0..3_000));

    let link = |n: i64| reply(&format!("p{n}"), "ann", &format!("p{}", n - 1)).at(n);
    let ends = [post("p0", "ann").at(0), reply("last", "bob", "p0")];
    server.publish(&Vec::from_iter((1..=5_000).map(link).chain(ends))).await;
    let expected = (1..=5_000).map(|n| format!("{n} p{n}")).chain(["1 last".to_owned()]);
    assert_eq!(server.list(&descendants("p0")).await, Vec::from_iter(expected));
    assert_eq!(server.linked("p5000", "root").await, "app:p0");
    server.store.assert_check_passes().await;
}
