//! Bad input gets a code, and a message that names the cause.

use crate::harness::*;

on_both_databases!(
    a_bad_page_size_is_refused,
    a_malformed_or_tampered_cursor_is_refused,
    a_cursor_works_only_on_its_own_list,
    a_page_cursor_from_another_database_is_refused,
    an_invalid_document_is_bad_input,
    one_invalid_event_fails_the_whole_batch,
);

async fn a_bad_page_size_is_refused(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann")]).await;
    for list in [latest(), hot(), following("ann"), replies("p1"), liked_by("p1"), followers("ann")]
    {
        for (paging, cause) in [
            ("first: 101", "100"),
            ("last: 101", "100"),
            ("first: -1", "first"),
            ("last: -1", "last"),
            ("first: 1, last: 1", "last"),
        ] {
            assert_contains(
                &server.query(&list.query(paging)).await.expect_error("BAD_USER_INPUT"),
                cause,
            );
        }
    }
    // Too large a page is the cause here, although its cost is too high as well.
    server.query(&latest().query("first: 1000000")).await.expect_error("BAD_USER_INPUT");
    server
        .query("{ labelLog(first: 101) { nodes { value } } }")
        .await
        .expect_error("BAD_USER_INPUT");
}

async fn assert_cursor_is_refused(server: &Server, list: &List, cursor: &str) {
    for query in [list.first(1, Some(cursor)), list.last(1, Some(cursor))] {
        let response = server.query(&query).await;
        assert!(response.code().is_some(), "accepted: {query}");
        assert_contains(&response.expect_error("BAD_USER_INPUT"), "cursor");
    }
}

async fn a_malformed_or_tampered_cursor_is_refused(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&posts("p", "ann", 3)).await;
    for list in [latest(), hot()] {
        let cursor = server.page(&list.first(1, None)).await.cursors.remove(0);
        let mut wrong = vec!["nonsense".to_owned(), "é\0".to_owned(), format!("{cursor}AAAA")];
        wrong.push(cursor[..cursor.len() - 2].to_owned());
        for (position, original) in cursor.char_indices() {
            let mut tampered = cursor.clone();
            tampered.replace_range(position..=position, if original == 'A' { "g" } else { "A" });
            wrong.push(tampered);
        }
        for cursor in wrong {
            assert_cursor_is_refused(&server, &list, &cursor).await;
        }
    }
}

async fn a_cursor_works_only_on_its_own_list(backend: Backend) {
    let server = Server::start(backend).await;
    server
        .publish(&[post("p1", "ann").text("#a #b @bob"), follow("bob", "ann"), like("bob", "p1")])
        .await;
    let mut lists =
        vec![latest(), hot(), trending(), tag("a"), tag("b"), tag("a").sort("HOT"), category("a")];
    lists.extend([
        following("bob"),
        mentions("bob"),
        blog("ann"),
        liked_by("p1"),
        followers("ann"),
    ]);
    for (position, origin) in lists.iter().enumerate() {
        let cursor = server.page(&origin.first(1, None)).await.cursors.remove(0);
        for other in &lists[position + 1..] {
            assert_cursor_is_refused(&server, other, &cursor).await;
        }
    }
    assert_cursor_is_refused(&server, &latest(), &server.live_cursor().await).await;
}

async fn a_page_cursor_from_another_database_is_refused(backend: Backend) {
    let (ours, theirs) = (Server::start(backend).await, Server::start(backend).await);
    for server in [&ours, &theirs] {
        server.publish(&posts("p", "ann", 3)).await;
    }
    for list in [latest(), hot()] {
        assert_cursor_is_refused(&ours, &list, &theirs.page(&list.first(1, None)).await.cursors[0])
            .await;
    }
}

async fn an_invalid_document_is_bad_input(backend: Backend) {
    let server = Server::start(backend).await;
    for (query, cause) in [
        ("{ latest { ", "expected"),
        ("{ noSuchField }", "noSuchField"),
        ("{ post { ref } }", "ref"),
        (r#"{ latest(first: "ten") { liveCursor } }"#, "first"),
        ("{ ...Missing }", "Missing"),
        ("query($name: String!) { tag(name: $name) { liveCursor } }", "name"),
        ("query A { __typename } query B { __typename }", "name"),
    ] {
        assert_contains(&server.query(query).await.expect_error("BAD_USER_INPUT"), cause);
    }
}

async fn one_invalid_event_fails_the_whole_batch(backend: Backend) {
    let server = Server::start(backend).await;
    for invalid in [
        post("p2", "ann").with("at", "yesterday"),
        post("p2", "ann").with("colour", "red"),
        post("", "ann"),
        post("p2", ""),
        Event::new("post", json!({"id": "p2"})),
        Event::new("shout", json!({})),
        label_post(1, "p1", "spam").with("account", "ann"),
        label_post(1, "p1", "spam").with("post", Value::Null),
    ] {
        let response = server.as_admin().try_publish(&[post("p1", "ann"), invalid.clone()]).await;
        assert_eq!(response.code(), Some("BAD_USER_INPUT"), "{invalid}: {response:?}");
    }
    server.publish(&[]).await;
    assert_eq!(server.list(&latest()).await, NOTHING);
}
