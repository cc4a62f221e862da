//! What a post holds, and what an edit changes.

use crate::harness::*;

on_both_databases!(
    a_post_returns_what_was_published,
    an_edit_replaces_content_and_moves_the_post_between_lists,
    an_edit_keeps_the_time_and_the_parent,
    an_edit_by_another_author_fails_the_whole_batch,
    addresses_and_links_hold_no_tags_or_mentions,
    a_mention_ignores_case_and_waits_for_its_account,
    nul_is_stripped_from_every_text,
    long_names_and_texts_work_on_both_databases,
);

async fn a_post_returns_what_was_published(backend: Backend) {
    let server = Server::start(backend).await;
    let extra = json!({"poll": ["yes", "no"], "closes": null, "votes": 3});
    server
        .publish(&[
            profile("ann", "Ann")
                .with("bio", "Weaver")
                .with("avatarUrl", "https://example.com/a.png"),
            post("p1", "ann")
                .text("Grüße 🧵 #Loom #rust")
                .with("title", "Warp")
                .with("tags", ["Rust", "yarn"])
                .with("extra", &extra)
                .with("at", "2024-01-01T02:00:00.000007+02:00"),
        ])
        .await;
    let fields = "ref network title text tags category extra editedAt depth \
        author { ref handle displayName bio avatarUrl }";
    assert_eq!(
        server.post("p1", fields).await,
        json!({
            "ref": "app:p1", "network": "APP", "title": "Warp", "text": "Grüße 🧵 #Loom #rust",
            "tags": ["rust", "yarn", "loom"], "category": "rust", "extra": extra,
            "editedAt": null, "depth": 0,
            "author": {
                "ref": "app:ann", "handle": "ann", "displayName": "Ann", "bio": "Weaver",
                "avatarUrl": "https://example.com/a.png",
            },
        })
    );
    assert_eq!(unix_micros(&server.field("p1", "createdAt").await), EPOCH * MICROS + 7);
}

async fn an_edit_replaces_content_and_moves_the_post_between_lists(backend: Backend) {
    let server = Server::start(backend).await;
    let original = post("p1", "ann").text("#old @bob").with("title", "T").with("language", "en");
    server.publish(&[follow("bob", "cat"), original.at(0), like("bob", "p1")]).await;
    server.publish(&[post("p2", "ann").text("#new").at(5)]).await;
    assert_eq!(server.list(&mentions("bob")).await, ["p1"]);

    server.publish(&[post("p1", "ann").text("#new @cat").at(10)]).await;
    for list in [
        tag("old"),
        category("old").sort("HOT"),
        mentions("bob"),
        latest().filter(r#"language: "en""#),
    ] {
        assert_eq!(server.list(&list).await, NOTHING, "{list:?}");
    }
    assert_eq!(server.list(&mentions("cat")).await, ["p1"]);
    assert_eq!(server.list(&tag("new")).await, ["p2", "p1"]);
    assert_eq!(server.list(&category("new").sort("HOT")).await, ["p1", "p2"]);
    assert_eq!(server.post("p1", "title likeCount").await, json!({"title": null, "likeCount": 1}));
}

async fn an_edit_keeps_the_time_and_the_parent(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("a", "ann"), post("b", "ann"), reply("r", "bob", "a").at(1)]).await;
    server.publish(&[reply("r", "bob", "a").at(2)]).await;
    assert_eq!(server.field("r", "editedAt").await, Value::Null);

    server.publish(&[reply("r", "bob", "b").text("Changed").at(3)]).await;
    assert_eq!(test_seconds(&server.field("r", "createdAt").await), 1);
    assert_eq!(test_seconds(&server.field("r", "editedAt").await), 3);
    assert_eq!(server.linked("r", "parent").await, "app:a");
}

async fn an_edit_by_another_author_fails_the_whole_batch(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann")]).await;
    let batch = [post("p2", "bob"), like("bob", "p1"), post("p1", "bob").text("Mine now")];
    assert_contains(
        &server.as_admin().try_publish(&batch).await.expect_error("BAD_USER_INPUT"),
        "author",
    );

    // The next batch would flush anything that the failed one left in the writer's memory.
    server.publish(&[like("cat", "p1")]).await;
    assert_eq!(server.post("p1", "text likeCount").await, json!({"text": "Hello", "likeCount": 1}));
    assert_eq!(server.list(&latest()).await, ["p1"]);
    assert_eq!(server.account("bob", "ref").await, Value::Null);

    assert_eq!(server.store.import(&batch).await.count("rejected"), 1);
    let server = server.kill_and_restart().await;
    assert_eq!(server.post("p1", "text likeCount").await, json!({"text": "Hello", "likeCount": 2}));
    server.store.assert_check_passes().await;
}

async fn addresses_and_links_hold_no_tags_or_mentions(backend: Backend) {
    let server = Server::start(backend).await;
    let text = "Ask ann@bob or ann@bob.com, see https://example.com/@bob/page#intro (@cat, #real!)";
    server.publish(&[follow("bob", "cat"), post("p1", "ann").text(text)]).await;
    assert_eq!(server.field("p1", "tags").await, json!(["real"]));
    assert_eq!(server.list(&mentions("bob")).await, NOTHING);
    assert_eq!(server.list(&mentions("cat")).await, ["p1"]);
}

async fn a_mention_ignores_case_and_waits_for_its_account(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann").text("Welcome, @BOB. Again: @bob")]).await;
    assert_eq!(server.account("Bob", "ref").await, Value::Null);
    assert_eq!(server.list(&mentions("Bob")).await, NOTHING);
    server.publish(&[profile("Bob", "Bob")]).await;
    assert_eq!(server.list(&mentions("Bob")).await, ["p1"]);
}

async fn nul_is_stripped_from_every_text(backend: Backend) {
    let server = Server::start(backend).await;
    let tainted = post("p1", "ann")
        .text("a\0b")
        .with("title", "c\0d")
        .with("tags", ["e\0f"])
        .with("category", "g\0h")
        .with("extra", json!({"i\0j": ["k\0l"]}));
    let label = label_post(1, "p1", "o\0p");
    server
        .publish(&[post("p0", "ann"), tainted, profile("ann", "m\0n"), label, post("p2", "ann")])
        .await;

    assert_eq!(server.list(&latest()).await, ["p2", "p1", "p0"]);
    assert_eq!(
        server
            .post("p1", "text title tags category extra author { displayName } labels { value }")
            .await,
        json!({
            "text": "ab", "title": "cd", "tags": ["ef"], "category": "gh", "extra": {"ij": ["kl"]},
            "author": {"displayName": "mn"}, "labels": [{"value": "op"}],
        })
    );
    for list in [
        tag("no\0ne"),
        category("no\0ne"),
        mentions("no\0ne"),
        latest().filter(r#"language: "x\u0000x""#),
    ] {
        assert_eq!(server.list(&list).await, NOTHING, "{list:?}");
    }
    assert!(!server.has_post("no\0ne").await);
    let log = r#"{ labelLog(labeler: "no\u0000ne") { nodes { value } } }"#;
    assert_eq!(server.as_admin().data(log).await["labelLog"]["nodes"], json!([]));
}

async fn long_names_and_texts_work_on_both_databases(backend: Backend) {
    let server = Server::start(backend).await;
    // PostgreSQL refuses index keys over 2,704 bytes, unless they compress.
    let word: String =
        (1..800_u64).map(|n| format!("{:x}", n.wrapping_mul(0x9e37_79b9_7f4a_7c15))).collect();
    let text = format!("#a{word} @a{word} {}", "filler ".repeat(10_000));
    server.publish(&[post("p1", "ann").text(&text)]).await;
    assert_eq!(server.field("p1", "text").await, text);

    let oversized = [
        post(&word, "ann"),
        post("p2", &word),
        post("p3", "ann").with("category", &word).with("language", &word),
        label_post(1, "p1", &word),
    ];
    for event in oversized {
        let response = server.as_admin().try_publish(&[event]).await;
        assert!(matches!(response.code(), None | Some("BAD_USER_INPUT")), "{response:?}");
    }
}
