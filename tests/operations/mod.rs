//! Running a server: backups, its disk, limits on clients, monitoring and stopping.

mod connections;
mod copies;
mod full_disk;
mod log_size;
mod monitoring;
mod query_time;
mod rate;
mod request_limits;
mod shared_responses;
mod slow_clients;
mod slow_readers;
mod stopping;
mod subscriptions;

use reqwest::Method;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::harness::*;

const NEW_POSTS: &str = "subscription { newPosts { cursor } }";
const HOT_SKELETON: &str = "/xrpc/app.bsky.feed.getFeedSkeleton\
    ?feed=at://did:web:example.com/app.bsky.feed.generator/hot";

async fn serve_feed_generator(store: &Store, flags: &[&str]) -> Server {
    let settings = "hostname = \"example.com\"\npublisher = \"did:web:example.com\"";
    store.write("feedloom.toml", format!("[feed_generator]\n{settings}"));
    store.serve_with(&[&["--config", "feedloom.toml"], flags].concat()).await
}

/// Asks for Server-Sent Events, and returns once the response's head has come.
async fn open_stream(client: &Client, query: &str) -> reqwest::Response {
    let request = client.http(Method::POST, "/graphql").header("Accept", "text/event-stream");
    request.json(&json!({"query": query})).send().await.unwrap()
}

/// Sends the head of a POST for this body, on a connection that the test reads as it likes.
async fn start_post(client: &Client, headers: &str, body: &str) -> TcpStream {
    let head = format!(
        "POST /graphql HTTP/1.1\r\nHost: test\r\nContent-Type: application/json\r\n\
         Content-Length: {}\r\n{headers}\r\n",
        body.len()
    );
    let mut connection = TcpStream::connect(&client.address).await.unwrap();
    connection.write_all(head.as_bytes()).await.unwrap();
    connection
}

/// The status and the body.
async fn get(client: &Client, path: &str) -> (u16, String) {
    let response = client.http(Method::GET, path).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

/// One sample, named with its labels and without `feedloom_`.
async fn metric(client: &Client, name: &str) -> f64 {
    let ((_, text), start) = (get(client, "/metrics").await, format!("feedloom_{name} "));
    let value = text.lines().find_map(|line| line.strip_prefix(&start));
    value.unwrap_or_else(|| panic!("no {name} in:\n{text}")).parse().unwrap()
}

async fn wait_for_subscriptions(client: &Client, count: u16) {
    let what = format!("{count} subscriptions");
    wait_until(&what, async || metric(client, "subscriptions").await == f64::from(count)).await;
}
