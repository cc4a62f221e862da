//! Going up a thread, and one level down it.

use super::prelude::*;

on_both_databases!(
    replies_page_in_each_sort_through_ties,
    a_walk_of_top_replies_keeps_its_order_across_a_restart,
);

/// The post's root, and its ancestors.
async fn above(client: &Client, name: &str) -> (String, Vec<String>) {
    let fields = format!("root {{ {POST_OR_STUB} }} ancestors {{ {POST_OR_STUB} }}");
    let post = client.post(name, &fields).await;
    (node_item(&post["root"]), array(&post["ancestors"]).iter().map(node_item).collect())
}

#[tokio::test]
async fn ancestors_hold_a_stub_for_each_post_that_cannot_be_shown() {
    let server = Server::start(Sqlite).await;
    let assert_above_c = async |client: &Client, expected: &[&str]| {
        let (root, ancestors) = above(client, "c").await;
        assert_eq!(ancestors, expected);
        assert_eq!(root, expected[0]);
    };
    for (event, expected) in [
        (reply("c", "cat", "b"), &["b NOT_INDEXED"][..]),
        (reply("b", "bob", "a"), &["a NOT_INDEXED", "b"]),
        (post("a", "ann"), &["a", "b"]),
        (deactivate("ann"), &["a AUTHOR_INACTIVE", "b"]),
        (reactivate("ann"), &["a", "b"]),
        (label_post(1, "b", "!takedown"), &["a", "b TAKEN_DOWN"]),
        (label_post(2, "b", "!takedown").negated(), &["a", "b"]),
        (delete("b"), &["a", "b DELETED"]),
        (block("cat", "ann"), &["a", "b DELETED"]),
    ] {
        server.publish(&[event]).await;
        assert_above_c(&server, expected).await;
    }
    assert_above_c(&server.as_viewer("cat"), &["a BLOCKED", "b DELETED"]).await;
    assert_eq!(
        server.post("a", "root { __typename } ancestors { __typename }").await,
        json!({"root": null, "ancestors": []})
    );
}

#[tokio::test]
async fn a_deep_post_has_its_true_root_and_its_nearest_hundred_ancestors() {
    let server = Server::start(Sqlite).await;
    let link = |n: i64| reply(&format!("p{n}"), "ann", &format!("p{}", n - 1));
    server.publish(&Vec::from_iter((1..=150).map(link).chain([post("p0", "ann")]))).await;
    assert_eq!(above(&server, "p150").await, ("p0".into(), numbered("p", 50..150)));
    assert_eq!(above(&server, "p100").await, ("p0".into(), numbered("p", 0..100)));
}

#[tokio::test]
async fn going_up_a_cycle_ends() {
    let server = Server::start(Sqlite).await;
    server.publish(&[reply("a", "ann", "b"), reply("b", "bob", "a"), reply("s", "ann", "s")]).await;
    assert_eq!(above(&server, "a").await, ("b".into(), vec!["b".to_owned()]));
    assert_eq!(above(&server, "s").await.1, NOTHING);
}

async fn replies_page_in_each_sort_through_ties(backend: Backend) {
    let server = Server::start(backend).await;
    for (parent, micros_apart) in [("tied", 0), ("close", 1)] {
        let names = numbered(parent, 0..7);
        let answer =
            |(name, n): (&String, i64)| reply(name, "bob", parent).at_micros(n * micros_apart);
        let mut events = vec![post(parent, "ann").at(0)];
        events.extend(names.iter().zip(0..).map(answer));
        events.push(reply(&format!("{parent}-nested"), "bob", &names[0]));
        server.publish(&events).await;

        assert_pages(&server, &replies(parent).sort("OLD"), &names).await;
        for sort in ["NEW", "TOP"] {
            assert_pages(&server, &replies(parent).sort(sort), &numbered(parent, (0..7).rev()))
                .await;
        }
    }
    server.publish(&[likes("tied1", 3), likes("tied4", 1), vec![delete("tied5")]].concat()).await;
    assert_pages(&server, &replies("tied").sort("TOP"), &numbered("tied", [1, 4, 6, 3, 2, 0]))
        .await;

    let newest = server.page(&replies("tied").first(1, None)).await;
    for other in [replies("tied").sort("OLD"), replies("tied").sort("TOP"), replies("close")] {
        server.query(&other.first(1, newest.end())).await.expect_error("BAD_USER_INPUT");
    }
}

async fn a_walk_of_top_replies_keeps_its_order_across_a_restart(backend: Backend) {
    let server = Server::start(backend).await;
    let mut events = vec![post("top", "ann").at(0)];
    for (name, count) in ["a", "b", "c", "d", "e", "f"].into_iter().zip((1..=6).rev()) {
        events.push(reply(name, "bob", "top").at(1));
        events.extend(likes(name, count));
    }
    server.publish(&events).await;
    let list = replies("top").sort("TOP");
    let first = server.page(&list.first(2, None)).await;
    assert_eq!(first.items, ["a", "b"]);

    let sunk = likes("a", 6).into_iter().map(Event::undone).collect();
    server.publish(&[likes("b", 10), likes("e", 20), sunk].concat()).await;
    server.publish(&[reply("late", "bob", "top")]).await;
    assert_eq!(server.walk_forwards(&list, 2, first.end()).await, ["c", "d", "e", "f"]);
    server.publish(&[delete("b")]).await;
    let server = server.kill_and_restart().await;
    assert_eq!(server.walk_forwards(&list, 2, first.end()).await, ["c", "d", "e", "f"]);
    assert_eq!(server.list(&list).await, ["e", "c", "d", "f", "late", "a"]);
}
