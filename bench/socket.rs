//! A `graphql-transport-ws` client, cheap enough to open ten thousand of.

use std::net::SocketAddr;

use anyhow::{Result, bail, ensure};
use futures_util::{SinkExt, StreamExt};
use serde_json::json;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Message, Utf8Bytes};
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

use crate::client::forwarded_address;
use crate::process::ADMIN_TOKEN;

/// The library clears this much before every read, and its default is 128 KiB.
const READ_BUFFER_BYTES: usize = 2 << 10;

pub struct Socket(WebSocketStream<TcpStream>);

impl Socket {
    /// Each `client` number has an address of its own.
    pub async fn open(server: SocketAddr, client: usize, viewer: Option<&str>) -> Result<Self> {
        let request = ClientRequestBuilder::new(format!("ws://{server}/graphql").parse()?)
            .with_sub_protocol("graphql-transport-ws")
            .with_header("x-forwarded-for", forwarded_address(client));
        let stream = TcpStream::connect(server).await?;
        stream.set_nodelay(true)?;
        let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES);
        let mut socket = Self(client_async_with_config(request, stream, Some(config)).await?.0);
        let credentials = viewer.map(
            |viewer| json!({ "authorization": format!("Bearer {ADMIN_TOKEN}"), "x-viewer": viewer }),
        );
        socket
            .send(json!({ "type": "connection_init", "payload": credentials }).to_string())
            .await?;
        socket.expect("connection_ack").await?;
        Ok(socket)
    }

    pub async fn subscribe(&mut self, id: usize, query: &str) -> Result<()> {
        self.send(subscribe_message(id, &json!({ "query": query }).to_string())).await
    }

    /// Waits until the server has read all that was sent. Nothing else may arrive meanwhile.
    pub async fn synchronize(&mut self) -> Result<()> {
        self.send(json!({ "type": "ping" }).to_string()).await?;
        self.expect("pong").await.map(drop)
    }

    pub async fn send(&mut self, message: String) -> Result<()> {
        Ok(self.0.send(message.into()).await?)
    }

    /// The next result of an operation, unparsed.
    pub async fn delivery(&mut self) -> Result<Utf8Bytes> {
        self.expect("next").await
    }

    async fn expect(&mut self, kind: &str) -> Result<Utf8Bytes> {
        let message = self.receive().await?;
        let is_expected =
            message.strip_prefix(r#"{"type":""#).is_some_and(|it| it.starts_with(kind));
        ensure!(is_expected, "expected {kind}, and got {message}");
        Ok(message)
    }

    pub async fn receive(&mut self) -> Result<Utf8Bytes> {
        loop {
            match self.0.next().await.transpose()? {
                Some(Message::Text(text)) => return Ok(text),
                Some(Message::Close(_)) | None => bail!("the server closed the socket"),
                Some(_) => {}
            }
        }
    }
}

/// `payload` is JSON.
pub fn subscribe_message(id: usize, payload: &str) -> String {
    format!(r#"{{"type":"subscribe","id":"{id}","payload":{payload}}}"#)
}
