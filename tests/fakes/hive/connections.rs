//! Feedloom's connections to a node: TLS, and credentials in the URL.

use super::Network::{Hive, Steem};
use super::*;
use crate::harness::Backend::Sqlite;
use crate::harness::*;

const LAST: u32 = FIRST + 249;

async fn follow_trusting(node: &Node, trusted: &Certificate) -> Follower {
    let store = Store::new(Sqlite).await;
    let mut command = follow_command(&store, Hive, &[&node.url]);
    trusted.trust(&store, &mut command);
    Follower::spawn(&store, Hive, &mut command).await
}

#[tokio::test]
async fn a_node_is_followed_over_tls() {
    let certificate = Certificate::issue("127.0.0.1");
    let node = Node::start_with_tls(Chain::busy(Hive, LAST), &certificate).await;
    follow_trusting(&node, &certificate).await.holds_busy_chain(LAST).await;
}

#[tokio::test]
async fn a_certificate_from_another_authority_or_for_another_host_is_refused() {
    let [trusted, untrusted, misnamed] =
        ["127.0.0.1", "127.0.0.1", "other.test"].map(Certificate::issue);
    for (presented, trusted) in [(&untrusted, &trusted), (&misnamed, &misnamed)] {
        let node = Node::start_with_tls(Chain::busy(Hive, FIRST), presented).await;
        let server = follow_trusting(&node, trusted).await;
        wait_until("refused handshakes", async || presented.failed_handshakes() >= 2).await;
        assert_contains(&server.last_error().await.to_lowercase(), "certificate");
        assert!(node.requests(Call::Any).is_empty());
    }
}

const SECRETS: [&str; 4] = ["user-name", "pass-word", "path-token", "query-token"];

fn with_secrets(url: &str) -> String {
    url.replace("://", "://user-name:pass-word@") + "/path-token?key=query-token"
}

#[track_caller]
fn assert_no_secrets(text: &str) {
    assert!(!SECRETS.iter().any(|secret| text.contains(secret)), "{text}");
}

#[tokio::test]
async fn credentials_in_a_url_reach_the_node_and_nobody_else() {
    let faults = [Fault::html(502), Fault::Error(1000, "Timeout"), Fault::Silence, Fault::HangUp];
    for fault in faults {
        let node = Node::start(Chain::busy(Hive, FIRST)).await;
        let outage = node.inject(Call::Any, fault, ALWAYS);
        let mut server = Follower::with(Sqlite, Hive, &[&with_secrets(&node.url)], IMPATIENT).await;
        assert_no_secrets(&server.last_error().await);
        outage.lift();
        assert_no_secrets(&server.passes(FIRST).await.to_string());
        assert_no_secrets(&server.server.log());

        for request in node.requests(Call::Any) {
            assert_eq!(request.target, "/path-token?key=query-token");
            assert_eq!(request.authorization.unwrap(), "Basic dXNlci1uYW1lOnBhc3Mtd29yZA==");
        }
    }
}

#[tokio::test]
async fn credentials_stay_out_of_messages_about_unusable_nodes() {
    let closed = ClosedPort::reserve();
    let mut server = Follower::with(Sqlite, Hive, &[&with_secrets(&closed.url())], "").await;
    assert_no_secrets(&server.last_error().await);
    assert_no_secrets(&server.server.log());

    let steem = Node::start(Chain::new(Steem, FIRST)).await;
    let store = Store::new(Sqlite).await;
    for url in [steem.url.clone(), steem.url.replace("http:", "ftp:"), steem.url.clone() + "x"] {
        let serve = finish(&mut follow_command(&store, Hive, &[&with_secrets(&url)])).await;
        let serve = serve.expect_failure();
        assert_no_secrets(&(serve.stdout + &serve.stderr));
    }
}
