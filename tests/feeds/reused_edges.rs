//! An edge's JSON is reused, while its cursor and its reposter differ from page to page.

use crate::harness::*;

on_both_databases!(
    each_cursor_of_a_reused_edge_is_its_own_and_text_is_left_alone,
    a_reused_edge_names_the_reposter_that_the_viewer_hears,
);

async fn each_cursor_of_a_reused_edge_is_its_own_and_text_is_left_alone(backend: Backend) {
    let server = Server::start(backend).await;
    let texts = [r#""\u0000""#, r"\u0000", r#"a "\u0000"#];
    let events =
        (0_i64..).zip(texts).map(|(n, text)| post(&format!("p{n}"), "ann").text(text).at(-n));
    server.publish(&Vec::from_iter(events)).await;

    // The admin shares no response, so its second round is made of reused edges.
    let admin = server.as_admin();
    for (field, list) in [("latest", latest()), ("hot", hot()), ("latest", latest())] {
        let edges = "edges { a: cursor cursor node { ref text } cursor b: cursor }";
        let data = admin.data(&format!("{{ list: {field} {{ {edges} }} }}")).await;
        let edges = array(&data["list"]["edges"]);
        assert_eq!(edges.len(), texts.len());
        for (n, (edge, text)) in (0_i64..).zip(edges.iter().zip(texts)) {
            let cursor = string(&edge["cursor"]);
            let node = json!({"ref": format!("app:p{n}"), "text": text});
            assert_eq!(*edge, json!({"a": cursor, "cursor": cursor, "node": node, "b": cursor}));
            let rest = admin.walk_forwards(&list, 10, Some(&cursor)).await;
            assert_eq!(rest, numbered("p", n + 1..3), "{field}");
        }
    }
}

async fn a_reused_edge_names_the_reposter_that_the_viewer_hears(backend: Backend) {
    let server = Server::start(backend).await;
    let events = [
        post("p1", "ann").at(0),
        repost("bob", "p1").at(1),
        repost("cat", "p1").at(2),
        follow("me", "bob"),
        follow("me", "cat"),
        mute("you", "bob"),
    ];
    server.publish(&events).await;
    for _ in 0..2 {
        assert_eq!(server.as_viewer("me").list(&following("me")).await, ["p1 via bob"]);
        assert_eq!(server.as_viewer("you").list(&following("me")).await, ["p1 via cat"]);
        assert_eq!(server.as_viewer("me").list(&latest()).await, ["p1"]);
    }
}
