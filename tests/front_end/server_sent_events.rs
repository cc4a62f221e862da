//! The `graphql-sse` protocol.

use reqwest::Method;

use super::prelude::*;
use super::tokens::*;

struct EventStream {
    response: reqwest::Response,
    unread: Vec<u8>,
}

impl EventStream {
    async fn open(client: &Client, method: Method, query: &str) -> Self {
        let request = client.http(method.clone(), "/graphql").header("Accept", "text/event-stream");
        // Compression would hold events back.
        let request = request.header("Accept-Encoding", "br");
        let request = match method {
            Method::GET => request.query(&[("query", query)]),
            _ => request.json(&json!({"query": query})),
        };
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), 200);
        assert_contains(&header(&response, "content-type"), "text/event-stream");
        assert_eq!(header(&response, "cache-control"), "no-store");
        assert_eq!(header(&response, "content-encoding"), "");
        Self { response, unread: Vec::new() }
    }

    /// The name and data of the next event, or nothing at the end of the stream.
    async fn receive(&mut self) -> Option<(String, String)> {
        loop {
            let Some(end) = self.unread.windows(2).position(|pair| pair == b"\n\n") else {
                self.unread.extend(self.response.chunk().await.unwrap()?);
                continue;
            };
            let block = String::from_utf8(self.unread.drain(..end + 2).collect()).unwrap();
            let field =
                |name| block.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
            if let Some(name) = field("event:") {
                let data = field("data:").expect("a browser drops an event without data");
                return Some((name.to_owned(), data.to_owned()));
            }
        }
    }

    async fn next(&mut self) -> Response {
        let (name, data) = self.receive().await.expect("the stream stays open");
        assert_eq!(name, "next");
        Response(serde_json::from_str(&data).unwrap())
    }

    async fn expect_completion(mut self) {
        assert_eq!(self.receive().await.unwrap().0, "complete");
        assert_eq!(self.receive().await, None);
    }
}

#[tokio::test]
async fn a_subscription_streams_and_resumes_after_a_restart() {
    let server = Server::start(Sqlite).await;
    let query = new_posts_query("", &server.live_cursor().await);
    let mut stream = EventStream::open(&server, Method::POST, &query).await;
    // An id that would end the event early, were it not escaped.
    server.publish(&[post("a\n\nevent: complete", "ann"), post("b", "ann")]).await;
    let edge = stream.next().await.data()["newPosts"].take();
    assert_eq!(edge_item(&edge), "a\n\nevent: complete");

    let server = server.kill_and_restart().await;
    let query = new_posts_query("", &string(&edge["cursor"]));
    let mut stream = EventStream::open(&server, Method::GET, &query).await;
    server.publish(&[post("c", "ann")]).await;
    for name in ["b", "c"] {
        assert_eq!(edge_item(&stream.next().await.data()["newPosts"]), name);
    }
}

#[tokio::test]
async fn a_query_or_an_error_is_one_event_and_then_complete() {
    let server = serve_with_secret(&Store::new(Sqlite).await, &[]).await;
    server.publish(&[profile("ann", "Ann")]).await;
    let ann = signed_in(&server, "ann");
    let mut stream = EventStream::open(&ann, Method::POST, "{ viewer { ref } }").await;
    assert_eq!(stream.next().await.data(), json!({"viewer": {"ref": "app:ann"}}));
    stream.expect_completion().await;

    for (query, code) in [
        ("subscription { noSuchField }", "BAD_USER_INPUT"),
        (&new_posts_query("", "junk"), "BAD_USER_INPUT"),
        ("subscription { notifications(account: \"ann\") { kind } }", "UNAUTHENTICATED"),
    ] {
        let mut stream = EventStream::open(&server, Method::POST, query).await;
        stream.next().await.expect_error(code);
        stream.expect_completion().await;
    }
}

#[tokio::test]
async fn a_mutation_by_get_is_refused_as_a_stream_too() {
    let server = Server::start(Sqlite).await;
    let variables = json!({"events": [post("p", "ann")]}).to_string();
    let request =
        server.as_admin().http(Method::GET, "/graphql").header("Accept", "text/event-stream");
    let request = request.query(&[("query", PUBLISH), ("variables", &variables)]);
    assert_eq!(request.send().await.unwrap().status(), 405);
    assert!(!server.has_post("p").await);
}
