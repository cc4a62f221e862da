//! When look-ups run: their order, their rate, and a directory in trouble.

use std::time::{Duration, Instant};

use super::prelude::*;

on_both_databases!(a_result_outlives_a_restart);

fn register_many(network: &Network, count: i64) -> Vec<String> {
    let dids: Vec<_> = (0..count).map(stranger).collect();
    for (number, did) in dids.iter().enumerate() {
        network.register(did, &format!("user{number}.example.com"));
    }
    dids
}

async fn wait_for_look_ups(network: &Network, count: usize) {
    wait_until("look-ups", async || network.directory.lookups().len() >= count).await;
}

#[tokio::test]
async fn accounts_that_were_asked_for_or_changed_go_before_the_rest() {
    let network = Network::start().await;
    let dids = register_many(&network, 600);
    let server = serve_accounts(&network, Sqlite, &format!("{LOCAL}resolve_rate = 4"), &dids).await;
    wait_for_look_ups(&network, 1).await;

    // Far apart and far from both ends, so that no order of the rest reaches them soon.
    let (asked, changed) = ([&dids[200], &dids[400]], &dids[300]);
    import_events(&server.store, &[identity_changed(changed)]).await;
    server.account(asked[0], "handle").await;
    server.post(&uri(asked[1], "p"), "author { handle }").await;
    let earlier = network.directory.lookups().len();

    let urgent = [asked[0], asked[1], changed];
    let is_looked_up = |did: &&String| network.directory.lookups().contains(did);
    wait_until("three look-ups", async || urgent.iter().all(is_looked_up)).await;
    let lookups = network.directory.lookups();
    for did in urgent {
        let place = lookups.iter().position(|other| other == did).unwrap();
        assert!(place < earlier + 30, "{did} came {place}th, and {earlier} were already done");
    }
}

#[tokio::test]
async fn every_account_is_looked_up_once_within_the_rate() {
    let network = Network::start().await;
    let dids = register_many(&network, 40);
    let started = Instant::now();
    let server =
        serve_accounts(&network, Sqlite, &format!("{LOCAL}resolve_rate = 10"), &dids).await;
    let query = "{ latest(first: 100) { nodes { author { handle } } } }";
    wait_until("every handle", async || {
        let data = server.data(query).await;
        array(&data["latest"]["nodes"]).iter().all(|post| !post["author"]["handle"].is_null())
    })
    .await;

    // The first second's worth may come at once. A slow machine only adds to the time.
    assert!(started.elapsed() >= Duration::from_secs(3), "{:?}", started.elapsed());
    let mut lookups = network.directory.lookups();
    lookups.sort();
    assert_eq!(lookups, dids);
}

#[tokio::test]
async fn a_rate_of_zero_turns_look_ups_off() {
    let (network, control) = (Network::start().await, Network::start().await);
    let dids = register_many(&network, 3);
    let server = serve_accounts(&network, Sqlite, &format!("{LOCAL}resolve_rate = 0"), &dids).await;
    server.account(&dids[0], "handle").await;

    // A server that starts later shows that there was time enough.
    let dids = register_many(&control, 3);
    let _later = serve_accounts(&control, Sqlite, &format!("{LOCAL}resolve_rate = 1"), &dids).await;
    wait_for_look_ups(&control, 3).await;
    assert_eq!(server.account(&dids[0], "handle").await, json!({"handle": null}));
    assert_eq!(network.directory.connections(), 0);
}

async fn a_result_outlives_a_restart(backend: Backend) {
    let network = Network::start().await;
    network.register(ANN, "ann.example.com");
    network.register(BOB, "bob.example.com");
    let server = serve_accounts(&network, backend, LOCAL, &[ANN]).await;
    wait_for_handle(&server, ANN, "ann.example.com").await;

    let server = serve_configured(&server.kill().await, &[]).await;
    assert_eq!(server.account(ANN, "handle").await["handle"], "ann.example.com");
    import_events(&server.store, &[writes(1, BOB, "p")]).await;
    wait_for_handle(&server, BOB, "bob.example.com").await;
    assert_eq!(network.directory.lookups(), [ANN, BOB]);
}

#[tokio::test]
async fn a_hung_directory_delays_neither_imports_nor_pages() {
    let network = Network::start().await;
    network.register(ANN, "ann.example.com");
    network.register(BOB, "bob.example.com");
    let hang = network.directory.inject("", Fault::Delay);
    let settings = format!("{LOCAL}request_timeout = \"1h\"");
    let server = serve_accounts(&network, Sqlite, &settings, &[ANN]).await;
    hang.struck(1).await;

    import_events(&server.store, &[writes(1, BOB, "p")]).await;
    server.publish(&[post("own", "cat")]).await;
    let page = server.data("{ latest { nodes { author { handle } } } }").await;
    let handles: Value = array(&page["latest"]["nodes"])
        .iter()
        .map(|post| post["author"]["handle"].clone())
        .collect();
    assert_eq!(handles, json!(["cat", null, null]));

    hang.lift();
    wait_for_handle(&server, ANN, "ann.example.com").await;
    wait_for_handle(&server, BOB, "bob.example.com").await;
}

#[tokio::test]
async fn one_hung_look_up_does_not_hold_up_the_others() {
    let network = Network::start().await;
    network.register(BOB, "bob.example.com");
    let hang = network.directory.inject(ANN, Fault::Swallow);
    let settings = format!("{LOCAL}request_timeout = \"1h\"");
    let server = serve_accounts(&network, Sqlite, &settings, &[ANN]).await;
    hang.struck(1).await;
    import_events(&server.store, &[writes(1, BOB, "p")]).await;
    wait_for_handle(&server, BOB, "bob.example.com").await;
}

#[tokio::test]
async fn a_failed_look_up_is_tried_again_after_a_wait() {
    let network = Network::start().await;
    let dids = register_many(&network, 3);
    let faults = dids.iter().zip([Fault::Status(500), Fault::Status(429), Fault::Swallow]);
    let faults: Vec<_> = faults.map(|(did, fault)| network.directory.inject(did, fault)).collect();
    let started = Instant::now();
    let settings = format!("{LOCAL}request_timeout = \"2s\"");
    let server = serve_accounts(&network, Sqlite, &settings, &dids).await;
    for fault in &faults {
        fault.struck(1).await;
        fault.lift();
    }
    for (number, did) in dids.iter().enumerate() {
        assert_eq!(filled(&server, did, "handle").await, format!("user{number}.example.com"));
        assert!(started.elapsed() >= Duration::from_secs(4), "asking again cut the wait short");
    }
}

#[tokio::test]
async fn a_verified_handle_is_kept_while_the_directory_fails() {
    let network = Network::start().await;
    network.register(ANN, "ann.example.com");
    let server = serve_accounts(&network, Sqlite, LOCAL, &[ANN]).await;
    wait_for_handle(&server, ANN, "ann.example.com").await;

    let outage = network.directory.inject("", Fault::Status(503));
    import_events(&server.store, &[identity_changed(ANN)]).await;
    // The second try shows that the first failure has been recorded.
    outage.struck(2).await;
    assert_eq!(server.account(ANN, "handle").await["handle"], "ann.example.com");
}
