//! A bare HTTP/1.1 client. It shares the cores with the server, so it must cost next to nothing.

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::process::ADMIN_TOKEN;

const PUBLISH: &str = "mutation($events: [EventInput!]!) { publish(events: $events) { accepted } }";
/// Holds the place of a number that no other request has.
const NONCE: &str = "################";
static NEXT_NONCE: AtomicU64 = AtomicU64::new(0);

/// The bytes of a request, made ahead of the timing.
pub struct Request {
    bytes: Vec<u8>,
    nonce_at: Option<usize>,
}

impl Request {
    pub fn new(query: &str, variables: &Value) -> Self {
        let headers = if query.starts_with("mutation") { admin_header() } else { String::new() };
        Self::with_headers(query, variables, &headers)
    }

    pub fn publish(events: &[Value]) -> Self {
        Self::new(PUBLISH, &json!({ "events": events }))
    }

    /// An undeclared variable differs each time it is sent, so that no response can be reused.
    /// The query's text stays the same, and need not be parsed again.
    pub fn unrepeatable(query: &str, mut variables: Value) -> Self {
        variables["nonce"] = json!(NONCE);
        let Self { bytes, .. } = Self::new(query, &variables);
        let nonce_at = bytes.windows(NONCE.len()).rposition(|it| it == NONCE.as_bytes());
        Self { bytes, nonce_at }
    }

    pub fn as_viewer(query: &str, viewer: &str) -> Self {
        Self::with_headers(
            query,
            &Value::Null,
            &format!("{}x-viewer: {viewer}\r\n", admin_header()),
        )
    }

    fn with_headers(query: &str, variables: &Value, headers: &str) -> Self {
        let body = json!({ "query": query, "variables": variables }).to_string();
        let head = "POST /graphql HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json";
        let text = format!("{head}\r\n{headers}content-length: {}\r\n\r\n{body}", body.len());
        Self { bytes: text.into_bytes(), nonce_at: None }
    }
}

fn admin_header() -> String {
    format!("authorization: Bearer {ADMIN_TOKEN}\r\n")
}

/// An `X-Forwarded-For` of this client's own, so that it shares no limit with another.
pub fn forwarded_address(client: usize) -> String {
    Ipv4Addr::from_bits(Ipv4Addr::new(10, 0, 0, 0).to_bits() + client as u32).to_string()
}

pub struct Client {
    stream: TcpStream,
    buffer: Vec<u8>,
}

impl Client {
    pub async fn connect(address: SocketAddr) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, buffer: Vec::with_capacity(64 << 10) })
    }

    /// The body of the response, which must hold no error.
    pub async fn send(&mut self, request: &Request) -> Result<&[u8]> {
        self.buffer.clone_from(&request.bytes);
        if let Some(at) = request.nonce_at {
            write!(&mut self.buffer[at..], "{:016x}", NEXT_NONCE.fetch_add(1, Ordering::Relaxed))?;
        }
        self.stream.write_all(&self.buffer).await?;
        self.buffer.clear();
        let start = loop {
            ensure!(self.stream.read_buf(&mut self.buffer).await? > 0, "the server hung up");
            let mut headers = [httparse::EMPTY_HEADER; 16];
            let mut response = httparse::Response::new(&mut headers);
            if let httparse::Status::Complete(start) = response.parse(&self.buffer)? {
                let length = response
                    .headers
                    .iter()
                    .find(|header| header.name == "content-length")
                    .context("no length")?;
                if self.buffer.len() >= start + str::from_utf8(length.value)?.parse::<usize>()? {
                    break start;
                }
            }
        };
        // Errors are a list, and come last.
        let body = &self.buffer[start..];
        ensure!(body.ends_with(b"}}"), "the request failed: {}", String::from_utf8_lossy(body));
        Ok(body)
    }

    pub async fn data(&mut self, request: &Request) -> Result<Value> {
        Ok(serde_json::from_slice::<Value>(self.send(request).await?)?["data"].take())
    }
}
