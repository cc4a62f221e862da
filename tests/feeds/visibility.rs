//! One rule hides a post on every path.

use crate::harness::*;

on_both_databases!(
    a_deleted_post_is_gone_from_every_path,
    a_removing_label_hides_a_post_on_every_path,
    a_removing_label_on_the_author_hides_a_post_on_every_path,
    deactivation_hides_a_post_on_every_path,
    a_block_hides_a_post_on_every_path,
    a_hidden_account_is_null_and_its_events_still_apply,
    a_request_fails_when_visibility_cannot_be_evaluated,
);

/// A post by ann that the viewer can reach in every way there is.
struct Scene {
    server: Server,
    id: Value,
    live_cursor: String,
}

impl Scene {
    async fn new(backend: Backend) -> Self {
        let server = Server::start(backend).await;
        let live_cursor = server.live_cursor().await;
        server
            .publish(&[
                follow("viewer", "ann"),
                follow("viewer", "bob"),
                post("secret", "ann").text("#art for @viewer"),
                repost("bob", "secret"),
                reply("answer", "cat", "secret").with("quote", "secret"),
                post("marker", "cat"),
            ])
            .await;
        let id = server.field("secret", "id").await;
        let scene = Self { server, id, live_cursor };
        // Also fills every cache, so that hiding the post has to evict them.
        scene.assert_reachable(true).await;
        scene
    }

    async fn assert_reachable(&self, expected: bool) {
        let viewer = self.server.as_viewer("viewer");
        let mut lists = vec![latest(), hot(), trending(), following("viewer"), mentions("viewer")];
        lists.extend([tag("art"), category("art").sort("HOT"), blog("ann"), blog("bob")]);
        for list in lists {
            let items = viewer.list(&list.clone().filter("hideLabels: []")).await;
            assert_eq!(items.iter().any(|item| item.starts_with("secret")), expected, "{list:?}");
        }
        assert_eq!(viewer.has_post("secret").await, expected);
        let node = viewer.data(&format!("{{ node(id: {}) {{ id }} }}", self.id)).await;
        assert_eq!(node["node"].is_object(), expected);
        for link in ["parent", "quoted"] {
            assert_eq!(viewer.linked("answer", link).await == "app:secret", expected, "{link}");
        }
        let replayed = viewer.new_posts("", &self.live_cursor).await.posts_before("marker").await;
        assert_eq!(replayed == ["secret"], expected, "{replayed:?}");
    }

    async fn assert_hidden_by(&self, event: Event, reason: &str) {
        self.server.publish(&[event]).await;
        self.assert_reachable(false).await;
        for link in ["parent", "quoted"] {
            assert_eq!(self.server.as_viewer("viewer").linked("answer", link).await, reason);
        }
    }

    async fn assert_restored_by(&self, event: Event) {
        self.server.publish(&[event]).await;
        self.assert_reachable(true).await;
    }
}

async fn a_deleted_post_is_gone_from_every_path(backend: Backend) {
    Scene::new(backend).await.assert_hidden_by(delete("secret"), "DELETED").await;
}

async fn a_removing_label_hides_a_post_on_every_path(backend: Backend) {
    let scene = Scene::new(backend).await;
    for value in ["!takedown", "!suspend", "!hide"] {
        scene.assert_hidden_by(label_post(1, "secret", value), "TAKEN_DOWN").await;
        scene.assert_restored_by(label_post(2, "secret", value).negated()).await;
    }
}

async fn a_removing_label_on_the_author_hides_a_post_on_every_path(backend: Backend) {
    let scene = Scene::new(backend).await;
    scene.assert_hidden_by(label_account(1, "ann", "!takedown"), "TAKEN_DOWN").await;
    scene.assert_restored_by(label_account(2, "ann", "!takedown").negated()).await;
}

async fn deactivation_hides_a_post_on_every_path(backend: Backend) {
    let scene = Scene::new(backend).await;
    scene.assert_hidden_by(deactivate("ann"), "AUTHOR_INACTIVE").await;
    scene.assert_restored_by(reactivate("ann")).await;
}

async fn a_block_hides_a_post_on_every_path(backend: Backend) {
    let scene = Scene::new(backend).await;
    scene.assert_hidden_by(block("viewer", "ann"), "BLOCKED").await;
    scene.assert_restored_by(block("viewer", "ann").undone()).await;
}

async fn a_hidden_account_is_null_and_its_events_still_apply(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[follow("ann", "bob"), post("p1", "bob").text("Hi @ann")]).await;
    let node = format!("{{ node(id: {}) {{ id }} }}", server.account("ann", "id").await["id"]);

    server.publish(&[deactivate("ann"), post("p2", "ann"), like("ann", "p1")]).await;
    assert_eq!(server.account("ann", "ref").await, Value::Null);
    assert_eq!(server.data(&node).await["node"], Value::Null);
    assert_eq!(server.list(&following("ann")).await, NOTHING);
    assert_eq!(server.list(&mentions("ann")).await, NOTHING);
    assert_eq!(server.field("p1", "likeCount").await, 0);

    server.publish(&[reactivate("ann")]).await;
    assert_eq!(server.list(&latest()).await, ["p2", "p1"]);
    assert_eq!(server.field("p1", "likeCount").await, 1);
}

async fn a_request_fails_when_visibility_cannot_be_evaluated(backend: Backend) {
    let store = Store::new(backend).await;
    store.import(&[post("secret", "ann"), block("bob", "ann")]).await;
    let server = store.serve().await;
    assert_eq!(server.list(&latest()).await, ["secret"]);

    // The post is now cached, and bob's blocks are out of reach.
    store.execute("ALTER TABLE block RENAME TO mislaid").await;
    let bob = server.as_viewer("bob");
    for query in [&latest().first(5, None), r#"{ post(ref: "app:secret") { ref } }"#] {
        let response = bob.query(query).await;
        assert!(matches!(response.code(), Some("INTERNAL" | "UNAVAILABLE")), "{response:?}");
        for private in ["app:secret", "SELECT", "table", "relation", "test.db"] {
            assert!(!response.0.to_string().contains(private), "{response:?}");
        }
    }

    store.execute("ALTER TABLE mislaid RENAME TO block").await;
    assert_eq!(bob.list(&latest()).await, NOTHING);
}
