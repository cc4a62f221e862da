//! How arguments find accounts, posts and topics.

use crate::harness::blocks::{chain_block, comment};
use crate::harness::*;

on_both_databases!(
    arguments_take_what_people_type,
    an_ambiguous_reference_lists_its_matches,
    an_exact_app_id_beats_one_that_differs_in_case,
    topics_ignore_case_and_normal_form,
    ids_may_be_integers,
    node_ids_are_distinct_and_never_reused,
    an_id_that_ends_in_white_space_is_not_taken_for_another,
    a_name_that_was_looked_up_becomes_ambiguous_when_a_namesake_arrives,
);

fn lookup(kind: &str, typed: &str) -> String {
    format!("{{ found: {kind}(ref: {}) {{ ref }} }}", json!(typed))
}

async fn found(server: &Server, kind: &str, typed: &str) -> Value {
    server.data(&lookup(kind, typed)).await["found"]["ref"].take()
}

async fn arguments_take_what_people_type(backend: Backend) {
    let store = Store::new(backend).await;
    store.import_as("hive", &[chain_block(0, &[comment("alice/hello", "art", "Hi")])]).await;
    store.import(&[post("p1", "Bob")]).await;
    let server = store.serve().await;

    for typed in ["hive:alice", "alice", "@Alice"] {
        assert_eq!(found(&server, "account", typed).await, "hive:alice", "{typed}");
    }
    for typed in ["app:Bob", "Bob", "@bob"] {
        assert_eq!(found(&server, "account", typed).await, "app:Bob", "{typed}");
    }
    for typed in ["hive:alice/hello", "alice/hello", "@alice/hello"] {
        assert_eq!(found(&server, "post", typed).await, "hive:alice/hello", "{typed}");
    }
    assert_eq!(found(&server, "post", "p1").await, "app:p1");
    assert_eq!(found(&server, "account", "steem:alice").await, Value::Null);
    assert_eq!(found(&server, "post", "@alice/other").await, Value::Null);
}

async fn an_ambiguous_reference_lists_its_matches(backend: Backend) {
    let store = Store::new(backend).await;
    for chain in ["hive", "steem"] {
        store.import_as(chain, &[chain_block(0, &[comment("alice/hello", "art", "Hi")])]).await;
    }
    let server = store.serve().await;
    for query in [
        &lookup("account", "alice"),
        &lookup("post", "@alice/hello"),
        r#"{ following(account: "alice") { nodes { ref } } }"#,
    ] {
        let message = server.query(query).await.expect_error("BAD_USER_INPUT");
        assert_contains(&message, "hive:alice");
        assert_contains(&message, "steem:alice");
    }
}

async fn an_exact_app_id_beats_one_that_differs_in_case(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p", "ann"), post("P", "Ann")]).await;
    assert_eq!(found(&server, "account", "ann").await, "app:ann");
    assert_eq!(found(&server, "account", "@Ann").await, "app:Ann");
    assert_eq!(server.list(&blog("Ann")).await, ["P"]);
    let message = server.query(&lookup("account", "ANN")).await.expect_error("BAD_USER_INPUT");
    assert_contains(&message, "app:ann");
    assert_contains(&message, "app:Ann");
}

async fn topics_ignore_case_and_normal_form(backend: Backend) {
    let server = Server::start(backend).await;
    let (composed, decomposed) = ("Caf\u{e9}", "CAFE\u{301}");
    server
        .publish(&[
            post("p1", "ann").text(&format!("#{composed} #日本語")),
            post("p2", "ann").text(&format!("#{decomposed}")),
            post("p3", "ann").with("tags", [format!("#{decomposed}")]).with("category", composed),
        ])
        .await;
    for list in [tag(composed), tag(decomposed), tag("#café"), category(decomposed)] {
        assert_eq!(server.list(&list).await, ["p3", "p2", "p1"], "{list:?}");
    }
    assert_eq!(server.list(&tag("日本語")).await, ["p1"]);
    assert_eq!(server.list(&tag("cafe")).await, NOTHING);
}

async fn ids_may_be_integers(backend: Backend) {
    let store = Store::new(backend).await;
    store.import(&[Event::new("post", json!({"id": 1, "author": 7, "text": "Hi"}))]).await;
    let server = store.serve().await;
    server.publish(&[Event::new("like", json!({"account": 8, "post": 1})), like("8", "1")]).await;
    assert_eq!(
        server.post("1", "likeCount author { ref }").await,
        json!({"likeCount": 1, "author": {"ref": "app:7"}})
    );
}

async fn node_ids_are_distinct_and_never_reused(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("same", "same")]).await;
    let ids = server.post("same", "id author { id }").await;
    let node = async |id: &Value| {
        server.data(&format!("{{ node(id: {id}) {{ __typename id }} }}")).await["node"].take()
    };
    assert_eq!(node(&ids["id"]).await, json!({"__typename": "Post", "id": ids["id"]}));
    assert_eq!(node(&ids["author"]["id"]).await["__typename"], "Account");

    server.publish(&[delete("same"), post("same", "other")]).await;
    assert_ne!(server.field("same", "id").await, ids["id"]);
    assert_eq!(node(&ids["id"]).await, Value::Null);
}

async fn an_id_that_ends_in_white_space_is_not_taken_for_another(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann"), post("p1 ", "ann "), post("p2", "bob")]).await;
    for (typed, meant) in [("p1", "app:p1"), ("p1 ", "app:p1 "), ("p2 ", "app:p2")] {
        assert_eq!(server.field(typed, "ref").await, meant);
    }
    for (typed, meant) in [("ann", "app:ann"), ("ann ", "app:ann "), ("bob ", "app:bob")] {
        assert_eq!(server.account(typed, "ref").await["ref"], meant);
    }
}

async fn a_name_that_was_looked_up_becomes_ambiguous_when_a_namesake_arrives(backend: Backend) {
    let server = Server::start(backend).await;
    let query = r#"{ account(ref: "ANN") { ref } }"#;
    server.publish(&[post("p1", "ann")]).await;
    assert_eq!(server.data(query).await["account"]["ref"], "app:ann");
    server.store.import(&[post("p2", "Ann")]).await;
    assert_contains(&server.query(query).await.expect_error("BAD_USER_INPUT"), "app:Ann, app:ann");
}
