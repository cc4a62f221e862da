//! The limit on requests per client.
//!
//! An allowance refills as a test runs, so these count the requests before a refusal and never
//! expect one particular request to be refused.

use reqwest::Method;

use super::{HOT_SKELETON, get, open_stream, serve_feed_generator};
use crate::harness::*;

const QUERY: &str = "{ __typename }";
/// What `--rate-limit 1` allows at once.
const BURST: usize = 20;
/// A client that gets this far has no limit.
const PLENTY: usize = 5 * BURST;

async fn serve(flags: &[&str]) -> Server {
    Store::new(Backend::Sqlite).await.serve_with(&[&["--rate-limit", "1"], flags].concat()).await
}

async fn count_served(mut is_served: impl AsyncFnMut(usize) -> bool) -> usize {
    let mut served = 0;
    while served < PLENTY && is_served(served).await {
        served += 1;
    }
    served
}

async fn is_served(client: &Client) -> bool {
    let response = client.query(QUERY).await;
    if response.code().is_none() {
        return true;
    }
    assert_contains(&response.expect_error("TOO_COSTLY"), "too many requests");
    false
}

/// Uses up the client's allowance, and returns how large it was.
async fn spend(client: &Client) -> usize {
    count_served(async |_| is_served(client).await).await
}

async fn spend_on(socket: &mut Socket) -> usize {
    count_served(async |id| {
        socket.start(&id.to_string(), QUERY).await;
        let message = socket.receive().await.unwrap();
        if message["type"] == "error" {
            assert_contains(&string(&message["payload"][0]["message"]), "too many requests");
            return false;
        }
        assert_eq!(socket.receive().await.unwrap()["type"], "complete");
        true
    })
    .await
}

#[track_caller]
fn assert_whole_allowance(served: usize) {
    assert!((BURST..PLENTY).contains(&served), "{served} were served");
}

#[tokio::test]
async fn a_refusal_tells_a_page_when_to_come_back() {
    let server = serve(&[]).await;
    let page = server.with_header("Origin", "https://app.example");
    let mut refusal = None;
    let served = count_served(async |_| {
        let request = page.http(Method::GET, "/graphql").query(&[("query", QUERY)]);
        refusal = Some(request.send().await.unwrap()).filter(|it| it.status() != 200);
        refusal.is_none()
    });
    assert_whole_allowance(served.await);

    let refusal = refusal.unwrap();
    assert_eq!(refusal.status(), 429);
    assert_eq!(header(&refusal, "retry-after"), "1");
    assert_eq!(header(&refusal, "access-control-allow-origin"), "*");
    assert_eq!(header(&refusal, "cache-control"), "no-store");
    let exposed = header(&refusal, "access-control-expose-headers");
    wait_until("the allowance to refill", async || is_served(&page).await).await;
    // A script on another origin sees only the headers named there.
    assert_contains(&exposed, "retry-after");
}

#[tokio::test]
async fn every_transport_draws_on_one_allowance() {
    let server = serve(&[]).await;
    let mut socket = server.connect().await;
    // The upgrade was a request too.
    assert_whole_allowance(1 + spend_on(&mut socket).await);
    assert!(spend(&server).await < BURST);
    let streams = count_served(async |_| open_stream(&server, QUERY).await.status() != 429);
    assert!(streams.await < BURST);
}

#[tokio::test]
async fn other_clients_and_the_admin_are_still_served() {
    let server = serve(&[]).await;
    let mut socket = server.as_admin().connect().await;
    let from = |address| server.with_header("X-Forwarded-For", address);
    for address in ["192.0.2.1", "192.0.2.2", "2001:db8:0:1::1", "2001:db8:0:2::1"] {
        assert_whole_allowance(spend(&from(address)).await);
    }
    // What precedes the proxy's own entry is the client's word, and a /64 is one client.
    for address in ["192.0.2.9, 192.0.2.1", "2001:db8:0:1::2"] {
        assert!(spend(&from(address)).await < BURST, "{address}");
    }
    assert_eq!(spend(&from("192.0.2.1").as_admin()).await, PLENTY);
    assert_eq!(spend_on(&mut socket).await, PLENTY);
}

#[tokio::test]
async fn an_untrusted_peer_cannot_choose_its_address() {
    let server = serve(&["--trusted-proxies", "198.51.100.0/24"]).await;
    let served = count_served(async |n| {
        is_served(&server.with_header("X-Forwarded-For", &format!("192.0.2.{n}"))).await
    });
    assert_whole_allowance(served.await);
}

#[tokio::test]
async fn the_feed_generator_draws_on_the_same_allowance() {
    let store = Store::new(Backend::Sqlite).await;
    let server = serve_feed_generator(&store, &["--rate-limit", "1"]).await;
    let served = count_served(async |_| {
        let (status, body) = get(&server, HOT_SKELETON).await;
        if status != 200 {
            assert_eq!(status, 429);
            assert_contains(&body, r#""error":"RateLimitExceeded""#);
        }
        status == 200
    });
    assert_whole_allowance(served.await);
    assert!(spend(&server).await < BURST);
}
