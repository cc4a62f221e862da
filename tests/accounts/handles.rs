//! Which handle and profile a look-up gives an account.

use super::prelude::*;

on_both_databases!(
    a_verified_handle_names_its_account_everywhere,
    a_handle_moves_to_the_account_that_now_holds_it,
    an_identity_event_brings_the_new_handle,
    a_look_up_fills_in_a_profile_unless_the_stream_brought_one,
);

async fn a_verified_handle_names_its_account_everywhere(backend: Backend) {
    let network = Network::start().await;
    network.register(ANN, "ann.example.com");
    network.register(BOB, "bob.example.com");
    let server = serve_accounts(&network, backend, LOCAL, &[ANN, BOB]).await;
    let follow = follows(1, BOB, ANN);
    import_events(&server.store, &[follow]).await;
    assert_eq!(filled(&server, ANN, "handle").await, "ann.example.com");
    assert_eq!(filled(&server, BOB, "handle").await, "bob.example.com");

    for name in ["ann.example.com", "@ann.example.com", "Ann.Example.COM"] {
        assert_eq!(holder_of(&server, name).await, ANN, "{name}");
    }
    assert_eq!(holder_of(&server, "cat.example.com").await, Value::Null);
    let post = server.post(&uri("ann.example.com", "p"), "ref author { handle }").await;
    assert_eq!(post, json!({"ref": uri(ANN, "p"), "author": {"handle": "ann.example.com"}}));
    let feed = server.data(r#"{ following(account: "bob.example.com") { nodes { ref } } }"#).await;
    assert_eq!(feed["following"]["nodes"], json!([{"ref": uri(ANN, "p")}]));
}

async fn holder_of(client: &Client, handle: &str) -> Value {
    let data = client.data(&format!("{{ account(ref: {}) {{ ref }} }}", json!(handle))).await;
    data["account"]["ref"].clone()
}

#[tokio::test]
async fn a_handle_is_read_from_among_other_names_and_records_in_any_case() {
    let network = Network::start().await;
    network.register(ANN, "ann.example.com");
    let names = json!(["mailto:ann@example.com", "at://Ann.Example.com", "at://two.example.com"]);
    network.directory.set(ANN, "alsoKnownAs", names);
    network.dns.set_texts("ann.example.com", &["v=other", &format!("did={ANN}")]);
    network.dns.confirm_handle("two.example.com", ANN);
    let server = serve_accounts(&network, Sqlite, LOCAL, &[ANN]).await;
    assert_eq!(filled(&server, ANN, "handle").await, "ann.example.com");
}

#[tokio::test]
async fn a_test_handle_is_confirmed_by_its_own_pds_or_by_the_named_dns_server() {
    let network = Network::start().await;
    for did in [ANN, BOB] {
        network.directory.claim_handle(did, "ann.test");
        network.directory.name_pds(did, &network.pds.url);
    }
    network.pds.edit(ANN, |account| account.handle = "ann.test".into());
    network.register(CAT, "cat.test");
    let server = serve_accounts(&network, Sqlite, LOCAL, &[ANN, BOB, CAT]).await;
    assert_eq!(filled(&server, CAT, "handle").await, "cat.test");
    assert_eq!(filled(&server, ANN, "handle").await, "ann.test");
    assert_eq!(filled(&server, BOB, "handle").await, INVALID);
}

#[tokio::test]
async fn a_web_did_is_resolved_at_its_own_host() {
    let network = Network::start().await;
    let did = web_did(&network.directory.address.to_string());
    network.register(&did, "web.example.com");
    let server = serve_accounts(&network, Sqlite, LOCAL, &[&did]).await;
    assert_eq!(filled(&server, &did, "handle").await, "web.example.com");
    assert_eq!(network.directory.lookups(), [".well-known/did.json"]);
}

#[tokio::test]
async fn a_handle_that_does_not_point_back_is_invalid() {
    let network = Network::start().await;
    let handles = [
        "taken.example.com",
        "unconfirmed.example.com",
        "ambiguous.example.com",
        "unclaimed.example.com",
        "reserved.local",
        "not_a_handle.example.com",
    ];
    let dids: Vec<_> = (0..).take(handles.len()).map(stranger).collect();
    for (did, handle) in dids.iter().zip(handles) {
        network.register(did, handle);
    }
    network.dns.confirm_handle(handles[0], ANN);
    network.dns.set_texts(handles[1], &[]);
    network.dns.set_texts(handles[2], &[&format!("did={}", dids[2]), &format!("did={ANN}")]);
    network.directory.set(&dids[3], "alsoKnownAs", json!([]));

    let server = serve_accounts(&network, Sqlite, LOCAL, &dids).await;
    for (did, handle) in dids.iter().zip(handles) {
        assert_eq!(filled(&server, did, "handle").await, INVALID, "{handle}");
        assert_eq!(holder_of(&server, handle).await, Value::Null, "{handle}");
    }
    assert_eq!(holder_of(&server, INVALID).await, Value::Null);
}

async fn a_handle_moves_to_the_account_that_now_holds_it(backend: Backend) {
    let network = Network::start().await;
    network.register(ANN, "prized.example.com");
    network.register(BOB, "bob.example.com");
    let server = serve_accounts(&network, backend, LOCAL, &[ANN, BOB]).await;
    wait_for_handle(&server, ANN, "prized.example.com").await;
    wait_for_handle(&server, BOB, "bob.example.com").await;
    assert_eq!(holder_of(&server, "prized.example.com").await, ANN);

    // Ann's document still claims it, and no event names her.
    network.register(BOB, "prized.example.com");
    import_events(&server.store, &[identity_changed(BOB)]).await;
    wait_for_handle(&server, BOB, "prized.example.com").await;
    assert_eq!(holder_of(&server, "prized.example.com").await, BOB);
    assert_ne!(server.account(ANN, "handle").await["handle"], "prized.example.com");
}

async fn an_identity_event_brings_the_new_handle(backend: Backend) {
    let network = Network::start().await;
    network.register(ANN, "old.example.com");
    let server = serve_accounts(&network, backend, LOCAL, &[ANN]).await;
    wait_for_handle(&server, ANN, "old.example.com").await;
    assert_eq!(holder_of(&server, "old.example.com").await, ANN);

    network.register(ANN, "new.example.com");
    let mut event = identity_changed(ANN);
    event["identity"]["handle"] = json!("unverified.example.com");
    import_events(&server.store, &[event]).await;
    wait_for_handle(&server, ANN, "new.example.com").await;
    assert_eq!(holder_of(&server, "old.example.com").await, Value::Null);
    assert_eq!(holder_of(&server, "unverified.example.com").await, Value::Null);

    network.dns.confirm_handle("new.example.com", BOB);
    import_events(&server.store, &[identity_changed(ANN)]).await;
    wait_for_handle(&server, ANN, INVALID).await;
    assert_eq!(holder_of(&server, "new.example.com").await, Value::Null);
}

fn named(second: i64, did: &str, name: &str) -> Value {
    describes(second, did, json!({"displayName": name}))
}

async fn a_look_up_fills_in_a_profile_unless_the_stream_brought_one(backend: Backend) {
    let network = Network::start().await;
    let avatar =
        json!({"$type": "blob", "ref": {"$link": CID}, "mimeType": "image/png", "size": 1});
    let profile = json!({"displayName": "Fetched", "description": "Bio", "avatar": avatar});
    for (did, handle) in [(ANN, "ann.example.com"), (BOB, "bob.example.com")] {
        network.register(did, handle);
        network.publish(&[describes(0, did, profile.clone())]);
    }
    let store = network.store(backend, LOCAL).await;
    import_events(&store, &[writes(1, ANN, "p"), named(1, BOB, "Streamed")]).await;
    let server = serve_configured(&store, &[]).await;

    assert_eq!(filled(&server, ANN, "displayName").await, "Fetched");
    let avatar = format!("https://cdn.bsky.app/img/avatar/plain/{ANN}/{CID}");
    assert_contains(&filled(&server, ANN, "avatarUrl").await, &avatar);
    wait_for_handle(&server, BOB, "bob.example.com").await;
    assert_eq!(filled(&server, BOB, "displayName").await, "Streamed");
    assert!(network.pds.calls(BOB).is_empty());

    // The fetched profile has no revision, so even an old event replaces it.
    import_events(&store, &[named(2, ANN, "Streamed")]).await;
    let profile = server.account(ANN, "displayName bio").await;
    assert_eq!(profile, json!({"displayName": "Streamed", "bio": null}));
}

#[tokio::test]
async fn a_profile_streamed_during_the_fetch_wins() {
    let network = Network::start().await;
    network.register(ANN, "ann.example.com");
    network.publish(&[named(0, ANN, "Fetched")]);
    let delay = network.pds.inject("getRecord", Fault::Delay);
    let settings = format!("{LOCAL}request_timeout = \"1h\"");
    let server = serve_accounts(&network, Sqlite, &settings, &[ANN]).await;
    delay.struck(1).await;
    import_events(&server.store, &[named(1, ANN, "Streamed")]).await;
    delay.lift();
    wait_for_handle(&server, ANN, "ann.example.com").await;
    assert_eq!(filled(&server, ANN, "displayName").await, "Streamed");
}

#[tokio::test]
async fn a_fetched_profile_can_hide_its_account_from_anonymous_readers() {
    let network = Network::start().await;
    network.register(ANN, "ann.example.com");
    let labels = self_labels(&["!no-unauthenticated"]);
    network.publish(&[describes(0, ANN, json!({"labels": labels}))]);
    let server = serve_accounts(&network, Sqlite, LOCAL, &[ANN]).await;
    wait_until("the post to be hidden", async || server.list(&latest()).await.is_empty()).await;
    assert_eq!(server.as_viewer(BOB).list(&latest()).await, [uri(ANN, "p")]);
    server.store.assert_check_passes().await;
}

#[tokio::test]
async fn a_failing_pds_does_not_cost_an_account_its_handle() {
    let network = Network::start().await;
    network.register(ANN, "ann.example.com");
    network.publish(&[named(0, ANN, "Ann")]);
    let outage = network.pds.inject("", Fault::Status(502));
    let server = serve_accounts(&network, Sqlite, LOCAL, &[ANN]).await;
    wait_for_handle(&server, ANN, "ann.example.com").await;
    outage.struck(1).await;
    outage.lift();
    assert_eq!(filled(&server, ANN, "displayName").await, "Ann");
}
