//! Anyone can write a DID document, and run the hosts that it names.

use super::prelude::*;

const MEBIBYTE: usize = 1 << 20;

/// Ways for a document to name one loopback mock.
fn disguises(network: &Network) -> Vec<String> {
    network.dns.point_at_loopback("pds.example.com");
    let port = network.pds.address.port();
    let hosts = ["127.0.0.1", "localhost", "pds.example.com", "[::ffff:127.0.0.1]", "2130706433"];
    let urls =
        hosts.map(|host| ["http", "https"].map(|scheme| format!("{scheme}://{host}:{port}")));
    urls.concat()
}

/// One account for each URL, which its document gives as its PDS.
fn accounts_at(network: &Network, urls: &[String]) -> Vec<String> {
    let dids: Vec<_> = (0..).take(urls.len()).map(stranger).collect();
    for (number, (did, url)) in dids.iter().zip(urls).enumerate() {
        network.register(did, &format!("user{number}.example.com"));
        network.publish(&[describes(0, did, json!({"displayName": "Inside"}))]);
        network.directory.name_pds(did, url);
    }
    dids
}

#[tokio::test]
async fn a_look_up_does_not_connect_to_a_private_address() {
    let network = Network::start().await;
    let dids = accounts_at(&network, &disguises(&network));
    let server = serve_accounts(&network, Sqlite, "", &dids).await;
    for did in &dids {
        assert_contains(&filled(&server, did, "handle").await, "example.com");
        assert_eq!(server.account(did, "displayName").await, json!({"displayName": null}));
    }
    assert_eq!(network.pds.connections(), 0);
}

#[tokio::test]
async fn a_backfill_does_not_connect_to_a_private_address() {
    let network = Network::start().await;
    let mut dids = accounts_at(&network, &disguises(&network));
    dids.push(web_did(&network.pds.address.to_string()));
    let store = network.store(Sqlite, "").await;
    let dids: Vec<_> = dids.iter().map(String::as_str).collect();
    let refused = backfill(&store, &dids).await.expect_code(1);
    assert_contains(&(refused.stdout + &refused.stderr), "allow_private_hosts");
    assert_eq!(network.pds.connections(), 0);
}

#[tokio::test]
async fn the_same_names_are_reached_when_private_hosts_are_allowed() {
    let network = Network::start().await;
    let mut urls = disguises(&network);
    // The mock has no TLS, and the machine may have no IPv6.
    urls.retain(|url| url.starts_with("http:") && !url.contains('['));
    let dids = accounts_at(&network, &urls);
    let server = serve_accounts(&network, Sqlite, LOCAL, &dids).await;
    for did in &dids {
        assert_eq!(filled(&server, did, "displayName").await, "Inside");
    }
}

#[tokio::test]
async fn a_test_handle_is_invalid_unless_private_hosts_are_allowed() {
    let network = Network::start().await;
    network.register(ANN, "ann.test");
    network.pds.edit(ANN, |account| account.handle = "ann.test".into());
    let server = serve_accounts(&network, Sqlite, "", &[ANN]).await;
    assert_eq!(filled(&server, ANN, "handle").await, INVALID);
    assert_eq!(network.pds.connections(), 0);
}

#[tokio::test]
async fn redirects_are_followed_three_times_at_most() {
    let network = Network::start().await;
    let front = Mock::<Pds>::start().await;
    for (did, redirects) in [(ANN, 3), (BOB, 4)] {
        network.publish(&[writes(0, did, "p")]);
        network.directory.name_pds(did, &front.url);
        let mut target = format!("/xrpc/com.atproto.sync.getRepo?did={did}");
        let export = format!("{}{target}", network.pds.url);
        for hop in 1..redirects {
            let next = format!("/{did}/{hop}");
            front.inject(&target, Fault::Redirect(next.clone()));
            target = next;
        }
        front.inject(&target, Fault::Redirect(export));
    }
    let store = network.store(Sqlite, LOCAL).await;
    backfill(&store, &[ANN]).await.expect_code(0);
    backfill(&store, &[BOB]).await.expect_code(1);
    assert!(network.pds.calls(BOB).is_empty());
}

/// Waits for a second look-up or a verdict, either of which ends the first.
async fn assert_gains_no_handle(network: &Network, server: &Server, did: &str) {
    let handle = async || server.account(did, "handle").await["handle"].take();
    let is_over = async || network.directory.calls(did).len() > 1 || !handle().await.is_null();
    wait_until("the look-up to end", is_over).await;
    let handle = handle().await;
    assert!(handle.is_null() || handle == INVALID, "{did} is {handle}");
    assert!(network.pds.calls(did).is_empty());
}

#[tokio::test]
async fn a_document_over_a_mebibyte_is_not_read() {
    let network = Network::start().await;
    for (did, handle, size) in
        [(ANN, "ann.example.com", MEBIBYTE - 1_000), (BOB, "bob.example.com", MEBIBYTE)]
    {
        network.register(did, handle);
        network.directory.set(did, "padding", json!("x".repeat(size)));
    }
    let server = serve_accounts(&network, Sqlite, LOCAL, &[ANN, BOB]).await;
    wait_for_handle(&server, ANN, "ann.example.com").await;
    assert_gains_no_handle(&network, &server, BOB).await;
}

#[tokio::test]
async fn a_profile_that_is_too_large_or_invalid_is_left_out() {
    let network = Network::start().await;
    for (did, handle, profile) in [
        (ANN, "ann.example.com", json!({"displayName": "Ann", "padding": "x".repeat(MEBIBYTE)})),
        (BOB, "bob.example.com", json!({"displayName": "x".repeat(1_000)})),
    ] {
        network.register(did, handle);
        network.publish(&[describes(0, did, profile)]);
    }
    let server = serve_accounts(&network, Sqlite, LOCAL, &[ANN, BOB]).await;
    for did in [ANN, BOB] {
        assert_contains(&filled(&server, did, "handle").await, "example.com");
        assert!(!network.pds.calls(did).is_empty());
        assert_eq!(server.account(did, "displayName").await, json!({"displayName": null}));
    }
}

#[tokio::test]
async fn the_document_of_another_did_is_not_used() {
    let network = Network::start().await;
    network.register(ANN, "ann.example.com");
    network.publish(&[writes(0, ANN, "p")]);
    network.directory.set(ANN, "id", json!(BOB));
    let server = serve_accounts(&network, Sqlite, LOCAL, &[ANN]).await;
    assert_gains_no_handle(&network, &server, ANN).await;
    backfill(&server.store, &[ANN]).await.expect_code(1);
    assert_eq!(network.pds.connections(), 0);
}

#[tokio::test]
async fn a_pds_cannot_answer_with_the_repository_of_another_account() {
    let network = Network::start().await;
    network.register(ANN, "ann.example.com");
    let forged = Repository::after(&[writes(0, BOB, "forged")]);
    network.pds.edit(ANN, |account| account.repository = Some(forged));
    let store = network.store(Sqlite, LOCAL).await;
    backfill(&store, &[ANN]).await.expect_code(1);
    assert_eq!(store.serve().await.list(&latest()).await, NOTHING);
}
