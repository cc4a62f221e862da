//! Fragments, directives and repeated fields mean what the GraphQL specification says.

use crate::harness::*;

on_both_databases!(
    a_repeated_field_runs_once,
    conditions_take_their_variables_defaults,
    an_object_with_nothing_selected_is_empty_and_not_null,
    a_subscription_has_one_root_field,
    a_post_is_rendered_afresh_when_it_or_its_author_changes,
    a_long_chain_of_fragments_is_refused,
    another_operations_default_does_not_lower_the_cost,
    a_response_of_too_much_text_is_refused,
);

async fn a_repeated_field_runs_once(backend: Backend) {
    let server = Server::start(backend).await;
    // Run twice, this would make a second post under the same reference.
    let publish = r#"publish(events: [{delete: {post: "p1"}}, {post: {id: "p1", author: "ann", text: ""}}]) { accepted }"#;
    let start = server.live_cursor().await;
    server
        .as_admin()
        .data(&format!("mutation {{ {publish} ... on Mutation {{ {publish} }} }}"))
        .await;
    let first_id = server.field("p1", "id").await;
    let once = Server::start(backend).await;
    once.as_admin().data(&format!("mutation {{ {publish} }}")).await;
    assert_eq!(first_id, once.field("p1", "id").await);
    assert_eq!(server.feed_events("", &start).await.next_event().await, "ADDED p1");

    let split = "{ ...A ...B } fragment A on Query { latest { nodes { ref } } } \
        fragment B on Query { latest { nodes { depth } } }";
    assert_eq!(
        server.data(split).await,
        json!({"latest": {"nodes": [{"ref": "app:p1", "depth": 0}]}})
    );
    let conflict = "{ latest(first: 1) { liveCursor } ...F } fragment F on Query { latest(first: 2) { liveCursor } }";
    assert_contains(
        &server.query(conflict).await.expect_error("BAD_USER_INPUT"),
        "different arguments",
    );
}

async fn conditions_take_their_variables_defaults(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann")]).await;
    let query = "query($x: Boolean = true) { latest { nodes { ref @include(if: $x) depth @skip(if: $x) } } }";
    for (variables, node) in
        [(json!({}), json!({"ref": "app:p1"})), (json!({"x": false}), json!({"depth": 0}))]
    {
        assert_eq!(server.request(query, variables).await.data()["latest"]["nodes"], json!([node]));
    }
}

async fn an_object_with_nothing_selected_is_empty_and_not_null(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann"), reply("orphan", "bob", "unseen")]).await;
    assert_eq!(server.post("orphan", "parent { ... on Post { id } }").await, json!({"parent": {}}));
    assert_eq!(
        server.data("{ latest { nodes { id @skip(if: true) } } }").await,
        json!({"latest": {"nodes": [{}]}})
    );
}

async fn a_subscription_has_one_root_field(backend: Backend) {
    let server = Server::start(backend).await;
    let mut two =
        server.subscribe("subscription { a: newPosts { cursor } b: newPosts { cursor } }").await;
    assert_contains(&two.expect_error("BAD_USER_INPUT").await, "exactly one field");

    let start = server.live_cursor().await;
    server.publish(&[post("p1", "ann")]).await;
    let query = format!(
        r#"subscription {{ ...F }} fragment F on Subscription {{ newPosts(after: "{start}") {{ node {{ ref }} }} }}"#
    );
    assert_eq!(server.subscribe(&query).await.next().await, json!({"node": {"ref": "app:p1"}}));
}

async fn a_post_is_rendered_afresh_when_it_or_its_author_changes(backend: Backend) {
    let server = Server::start(backend).await;
    let query = "{ latest { nodes { text likeCount author { displayName } } } }";
    let steps = [
        (post("p1", "ann").text("one"), "one", 0, None),
        (like("bob", "p1"), "one", 1, None),
        (profile("ann", "Ann"), "one", 1, Some("Ann")),
        (post("p1", "ann").text("two"), "two", 1, Some("Ann")),
    ];
    for (event, text, likes, name) in steps {
        server.publish(&[event]).await;
        let expected = json!([{"text": text, "likeCount": likes, "author": {"displayName": name}}]);
        for _ in 0..2 {
            assert_eq!(server.data(query).await["latest"]["nodes"], expected);
        }
    }
    let swapped = server
        .data("{ latest { nodes { text: likeCount likeCount: text author { displayName } } } }")
        .await;
    assert_eq!(swapped["latest"]["nodes"][0]["likeCount"], "two");
}

async fn a_long_chain_of_fragments_is_refused(backend: Backend) {
    let server = Server::start(backend).await;
    let spreads: String = (1..=20).map(|step| format!("...F{} ", step * 100)).collect();
    let chain: String =
        (1..=2000).map(|n| format!("fragment F{n} on Query {{ ...F{} }} ", n - 1)).collect();
    let query = format!("{{ {spreads} }} {chain} fragment F0 on Query {{ __typename }}");
    assert_contains(&server.query(&query).await.expect_error("TOO_COSTLY"), "nested");
}

async fn another_operations_default_does_not_lower_the_cost(backend: Backend) {
    let server = Store::new(backend).await.serve_with(&["--max-cost", "100"]).await;
    let query = "query Large($n: Int) { hot(first: $n) { nodes { replies(first: $n) { nodes { id } } } } } \
        query Small($n: Int = 1) { hot(first: $n) { nodes { id } } }";
    for (name, code) in [("Large", Some("TOO_COSTLY")), ("Small", None)] {
        let body = json!({"query": query, "operationName": name});
        let response =
            server.http(reqwest::Method::POST, "/graphql").json(&body).send().await.unwrap();
        assert_eq!(Response::read(response).await.code(), code);
    }
}

async fn a_response_of_too_much_text_is_refused(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann").text(&"a".repeat(100_000))]).await;
    let aliases: String = (0..700).map(|n| format!("t{n}: text ")).collect();
    let response = server.query(&format!(r#"{{ post(ref: "p1") {{ {aliases} }} }}"#)).await;
    assert_contains(&response.expect_error("TOO_COSTLY"), "bytes of text");
}
