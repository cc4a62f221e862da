//! Feedloom's connections to a host: TLS, and credentials in the URL.

use super::prelude::*;
use crate::fakes::hive::ClosedPort;

async fn follow_trusting(host: &Host, trusted: &Certificate) -> Follower {
    let store = Store::new(Sqlite).await;
    let mut command = follow_command(&store, &[&host.url], PATIENT);
    trusted.trust(&store, &mut command);
    Follower::spawn(&store, &mut command).await
}

#[tokio::test]
async fn the_stream_and_its_dictionary_come_over_tls() {
    let certificate = Certificate::issue("127.0.0.1");
    for (protocol, dictionary) in [(V2, Some(100_001)), (Legacy, None)] {
        let host = Host::start_with_tls(protocol, &certificate).await;
        host.state().dictionary = dictionary.map(train_dictionary);
        host.emit(&steady_posts(0..5));
        follow_trusting(&host, &certificate).await.holds_posts(0..5).await;
        assert_eq!(host.last_subscription().dictionary, dictionary);
    }
}

#[tokio::test]
async fn a_certificate_from_another_authority_or_for_another_host_is_refused() {
    let [trusted, untrusted, misnamed] =
        ["127.0.0.1", "127.0.0.1", "other.test"].map(Certificate::issue);
    for (presented, trusted) in [(&untrusted, &trusted), (&misnamed, &misnamed)] {
        let host = Host::start_with_tls(V2, presented).await;
        let server = follow_trusting(&host, trusted).await;
        assert_contains(&server.last_error().await.to_lowercase(), "certificate");
        assert!(presented.failed_handshakes() > 0 && host.subscriptions().is_empty());
    }
}

#[tokio::test]
async fn credentials_in_a_url_stay_out_of_sources_the_log_and_the_database() {
    let closed = ClosedPort::reserve();
    let (down, failing) = (Host::start(V2).await, Host::start(V2).await);
    down.state().is_down = true;
    failing.emit(&steady_posts(0..2));
    failing.inject(Fault::Error("ConsumerTooSlow"));
    for url in [
        closed.url().replace("http", "ws") + "/?key=secret-token",
        down.url.clone(),
        failing.url.clone(),
    ] {
        let url = url.replace("://", "://secret-name:secret-word@");
        let mut server = Follower::with(&Store::new(Sqlite).await, &[&url], PATIENT).await;
        server.last_error().await;
        for text in [server.source().await.to_string(), server.server.log()] {
            assert!(!text.contains("secret-"), "{text}");
        }
        assert!(!server.kill().await.holds_word("secret-").await);
    }
    failing.assert_all_went_as_planned();
}
