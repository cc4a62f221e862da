//! Clients that stop reading.

use tokio::io::AsyncWriteExt;

use super::{open_stream, start_post, wait_for_subscriptions};
use crate::harness::*;

const POSTS: i64 = 200;

async fn serve() -> Server {
    Store::new(Backend::Sqlite).await.serve_with(&["--client-timeout", "1s"]).await
}

/// With [`bulky_fields`] these come to 30 MB, which overflows every queue and socket buffer.
pub async fn publish_bulky_posts(server: &Server) {
    let bulky = |post: Event| post.text(&".".repeat(5_000));
    server.publish(&Vec::from_iter(posts("p", "ann", POSTS).into_iter().map(bulky))).await;
    server.publish(&[post("marker", "ann").at(-1)]).await;
}

fn bulky_fields() -> String {
    (0..30).map(|n| format!("copy{n}: text ")).collect()
}

pub fn bulky_subscription() -> String {
    format!("subscription {{ newPosts {{ cursor node {{ ref {} }} }} }}", bulky_fields())
}

/// Lets the one subscriber stall, until the server has ended its subscription.
async fn overflow(server: &Server) {
    wait_for_subscriptions(server, 1).await;
    publish_bulky_posts(server).await;
    wait_for_subscriptions(server, 0).await;
}

async fn assert_resumes_without_loss(server: &Server, edges: &[Value]) {
    let cursor = string(&edges.last().expect("some posts were sent")["cursor"]);
    let mut heard = Vec::from_iter(edges.iter().map(edge_item));
    heard.extend(server.new_posts("", &cursor).await.posts_before("marker").await);
    assert_eq!(heard, numbered("p", 0..POSTS));
}

#[tokio::test]
async fn a_socket_that_is_not_read_is_closed_and_can_resume() {
    let server = serve().await;
    let mut socket = server.subscribe(&bulky_subscription()).await;
    overflow(&server).await;

    let mut edges = Vec::new();
    let code = loop {
        match socket.receive().await {
            Ok(message) => edges.push(result_of(message)),
            Err(code) => break code,
        }
    };
    assert!(TRY_AGAIN.contains(&code), "closed with {code}");
    assert_resumes_without_loss(&server, &edges).await;
}

#[tokio::test]
async fn an_event_stream_that_is_not_read_ends_and_can_resume() {
    let server = serve().await;
    let mut stream = open_stream(&server, &bulky_subscription()).await;
    overflow(&server).await;

    let mut body = Vec::new();
    while let Ok(Some(chunk)) = stream.chunk().await {
        body.extend(chunk);
    }
    let body = String::from_utf8(body).unwrap();
    assert!(!body.contains("event: complete"), "a client would not reconnect");
    // A client drops an event that was cut off.
    let (whole, _) = body.rsplit_once("\n\n").unwrap();
    let edge = |data| Response(serde_json::from_str(data).unwrap()).data()["newPosts"].take();
    let edges = whole.lines().filter_map(|line| line.strip_prefix("data:")).map(edge);
    assert_resumes_without_loss(&server, &Vec::from_iter(edges)).await;
}

#[tokio::test]
async fn a_response_that_is_not_read_loses_its_connection() {
    let server = serve().await;
    publish_bulky_posts(&server).await;
    let page = format!("latest(first: 100) {{ nodes {{ {} }} }}", bulky_fields());
    let body = json!({"query": format!("{{ {page} }}")}).to_string();
    let mut connection = start_post(&server, "", &body).await;
    connection.write_all(body.as_bytes()).await.unwrap();

    let mut start = [0; 200];
    without_hanging("the response to start", connection.peek(&mut start)).await.unwrap();
    assert_contains(&String::from_utf8_lossy(&start), "200 OK");
    assert!(server.has_post("p0").await);
    // Reading would let the server go on, so a write has to show that it has hung up.
    wait_until("the server to hang up", async || connection.write_all(b"\r\n").await.is_err())
        .await;
}
