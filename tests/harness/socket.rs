//! GraphQL over a WebSocket, in the `graphql-transport-ws` protocol.

use futures_util::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use super::{Client, Response, Value, edge_item, json, string, without_hanging};

const PROTOCOL: &str = "graphql-transport-ws";
/// What a client reports when the connection ends with no close frame.
pub const CLOSED_ABNORMALLY: u16 = 1006;
/// The close codes after which a client reconnects.
pub const TRY_AGAIN: [u16; 3] = [CLOSED_ABNORMALLY, 1012, 1013];

pub struct Socket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Socket {
    pub async fn send_text(&mut self, text: &str) {
        self.0.send(Message::text(text)).await.unwrap();
    }

    pub async fn send(&mut self, message: Value) {
        self.send_text(&message.to_string()).await;
    }

    pub async fn start(&mut self, id: &str, query: &str) {
        self.send(json!({"type": "subscribe", "id": id, "payload": {"query": query}})).await;
    }

    /// The next message other than a ping, or the code that the socket closed with.
    pub async fn receive(&mut self) -> Result<Value, u16> {
        without_hanging("a WebSocket message", async {
            loop {
                match self.0.next().await {
                    Some(Ok(Message::Text(text))) => {
                        let message: Value = serde_json::from_str(&text).unwrap();
                        if message["type"] != "ping" {
                            return Ok(message);
                        }
                        // A failed send shows up in the next read.
                        self.0.send(Message::text(r#"{"type":"pong"}"#)).await.ok();
                    }
                    Some(Ok(Message::Close(Some(frame)))) => return Err(frame.code.into()),
                    Some(Ok(_)) => {}
                    Some(Err(_)) | None => return Err(CLOSED_ABNORMALLY),
                }
            }
        })
        .await
    }

    /// The value of the subscription's one field in the next result.
    pub async fn next(&mut self) -> Value {
        result_of(self.receive().await.expect("the socket stays open"))
    }

    /// Returns the message of the error that must come next.
    pub async fn expect_error(&mut self, code: &str) -> String {
        let message = self.receive().await.expect("the socket stays open");
        assert_eq!(message["type"], "error", "{message}");
        Response(json!({"errors": message["payload"]})).expect_error(code)
    }

    /// What `newPosts` delivers before `marker`. A marker published last proves that nothing
    /// else is on its way.
    pub async fn posts_before(&mut self, marker: &str) -> Vec<String> {
        let mut items = Vec::new();
        loop {
            match edge_item(&self.next().await) {
                item if item == marker => return items,
                item => items.push(item),
            }
        }
    }

    /// The next of `feedEvents`, as `ADDED p1`, `REMOVED <post id>` or `GAP`.
    pub async fn next_event(&mut self) -> String {
        let event = self.next().await;
        let kind = string(&event["kind"]);
        match (&event["edge"], &event["postId"]) {
            (Value::Null, Value::Null) => kind,
            (Value::Null, id) => format!("{kind} {}", string(id)),
            (edge, id) => {
                assert_eq!(*id, edge["node"]["id"]);
                format!("{kind} {}", edge_item(edge))
            }
        }
    }
}

#[track_caller]
pub fn result_of(mut message: Value) -> Value {
    assert_eq!(message["type"], "next", "{message}");
    let mut data = Response(message["payload"].take()).data();
    data.as_object_mut().unwrap().values_mut().next().unwrap().take()
}

impl Client {
    /// A socket that has not yet sent `connection_init`.
    pub async fn open_socket(&self) -> Socket {
        self.try_open_socket().await.expect("the upgrade is accepted")
    }

    /// Fails with the status of a refused upgrade.
    pub async fn try_open_socket(&self) -> Result<Socket, u16> {
        let mut request = format!("ws://{}/graphql", self.address).into_client_request().unwrap();
        request.headers_mut().insert("Sec-WebSocket-Protocol", PROTOCOL.parse().unwrap());
        // A proxy adds this one, while a browser can send the others only in the payload.
        for (name, value) in self.headers.iter().filter(|(name, _)| *name == "X-Forwarded-For") {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        match without_hanging("an upgrade", connect_async(request)).await {
            Err(Error::Http(refusal)) => Err(refusal.status().as_u16()),
            result => Ok(Socket(result.unwrap().0)),
        }
    }

    /// An acknowledged socket, with this client's headers as its payload.
    pub async fn connect(&self) -> Socket {
        let mut socket = self.open_socket().await;
        let payload: Value = self.headers.iter().cloned().collect();
        socket.send(json!({"type": "connection_init", "payload": payload})).await;
        assert_eq!(socket.receive().await.unwrap()["type"], "connection_ack");
        socket
    }

    pub async fn subscribe(&self, query: &str) -> Socket {
        let mut socket = self.connect().await;
        socket.start("1", query).await;
        socket
    }

    pub async fn new_posts(&self, arguments: &str, after: &str) -> Socket {
        self.subscribe(&new_posts_query(arguments, after)).await
    }

    pub async fn feed_events(&self, arguments: &str, after: &str) -> Socket {
        self.subscribe(&format!(
            "subscription {{ feedEvents({arguments} after: {}) \
             {{ kind cursor postId edge {{ node {{ id ref }} repostedBy {{ ref }} }} }} }}",
            json!(after)
        ))
        .await
    }
}

pub fn new_posts_query(arguments: &str, after: &str) -> String {
    format!(
        "subscription {{ newPosts({arguments} after: {}) \
         {{ cursor node {{ ref }} repostedBy {{ ref }} }} }}",
        json!(after)
    )
}
