//! Clients that stop sending.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::open_stream;
use crate::harness::*;

/// Sends `start` and no more, and returns what comes before the server hangs up.
async fn stall(client: &Client, start: &str) -> String {
    let mut connection = TcpStream::connect(&client.address).await.unwrap();
    connection.write_all(start.as_bytes()).await.unwrap();
    let mut answer = String::new();
    without_hanging("the server to hang up", connection.read_to_string(&mut answer)).await.unwrap();
    answer
}

#[tokio::test]
async fn a_stalled_request_is_dropped_and_a_quiet_subscriber_is_not() {
    let server = Store::new(Backend::Sqlite).await.serve_with(&["--client-timeout", "1s"]).await;
    let query = new_posts_query("", &server.live_cursor().await);
    let mut socket = server.subscribe(&query).await;
    let mut stream = open_stream(&server, &query).await;

    let head = "POST /graphql HTTP/1.1\r\nHost: test\r\nContent-Type: application/json\r\n";
    let half_a_body = format!("{head}Content-Length: 100\r\n\r\n{{\"query\":");
    let (silent, in_head, in_body, idle) = tokio::join!(
        stall(&server, ""),
        stall(&server, head),
        stall(&server, &half_a_body),
        stall(&server, "GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n"),
    );
    assert_eq!([silent, in_head], ["", ""]);
    assert_contains(&in_body, "HTTP/1.1 408");
    assert_contains(&idle, "HTTP/1.1 200");

    // Both have now been quiet for longer than those were allowed.
    server.publish(&[post("p", "ann")]).await;
    assert_eq!(edge_item(&socket.next().await), "p");
    let mut events = Vec::new();
    while !String::from_utf8_lossy(&events).contains("app:p") {
        events.extend(stream.chunk().await.unwrap().expect("the stream stays open"));
    }
}
