//! Running a server: backups, limits on clients, monitoring and stopping.

mod copies;
mod monitoring;
mod query_time;
mod rate;
mod slow_clients;
mod stopping;
mod subscriptions;

use reqwest::Method;

use crate::harness::*;

const NEW_POSTS: &str = "subscription { newPosts { cursor } }";

/// Asks for Server-Sent Events, and returns once the response's head has come.
async fn open_stream(client: &Client, query: &str) -> reqwest::Response {
    let request = client.http(Method::POST, "/graphql").header("Accept", "text/event-stream");
    request.json(&json!({"query": query})).send().await.unwrap()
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

async fn wait_for_subscriptions(client: &Client, count: u8) {
    let what = format!("{count} subscriptions");
    wait_until(&what, async || metric(client, "subscriptions").await == f64::from(count)).await;
}
