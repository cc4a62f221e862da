//! Calling other hosts: bounded replies, errors that hold no secret, and backing off.

use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{ClientBuilder, RequestBuilder, Response, Url};
use reqwest_websocket::{Upgrade, WebSocket};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tungstenite::protocol::WebSocketConfig;

use crate::text::json::mend;
use crate::text::printable;

/// For any reply but a repository.
pub const MAX_DOCUMENT_BYTES: usize = 1 << 20;

/// A wait that doubles with each failure.
pub struct Backoff {
    pub first: Duration,
    pub longest: Duration,
}

pub const RECONNECTING: Backoff =
    Backoff { first: Duration::from_millis(100), longest: Duration::from_secs(30) };

impl Backoff {
    pub fn after(&self, earlier_failures: usize) -> Duration {
        self.first.saturating_mul(1 << earlier_failures.min(31)).min(self.longest)
    }
}

/// None of these holds a URL, which may carry a password or a key.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Transport(String),
    /// With the `error` that an XRPC service names, or nothing.
    #[error("HTTP status {0}{space}{1}", space = if .1.is_empty() { "" } else { " " })]
    Status(u16, String),
    /// By an error frame of this name.
    #[error("it ended the stream with {0}")]
    Ended(String),
    /// Asking again would give the same.
    #[error("{0}")]
    Unusable(String),
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        Self::Transport(root_cause(error))
    }
}

impl From<reqwest_websocket::Error> for Fault {
    fn from(error: reqwest_websocket::Error) -> Self {
        match error {
            reqwest_websocket::Error::Reqwest(error) => error.into(),
            error => {
                Self::Transport(printable(&anyhow::Error::from(error).root_cause().to_string()))
            }
        }
    }
}

impl Fault {
    pub fn closed() -> Self {
        Self::Transport("it closed the stream".into())
    }

    pub fn unusable(cause: impl ToString) -> Self {
        Self::Unusable(printable(&cause.to_string()))
    }

    pub fn is_named(&self, name: &str) -> bool {
        matches!(self, Self::Status(_, error) | Self::Ended(error) if error == name)
    }

    /// Whether the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Transport(_) | Self::Status(408 | 429 | 500.., _))
    }
}

/// A redirect would turn a POST into a GET, and lead to a host that nobody named.
pub fn client() -> ClientBuilder {
    let agent = concat!("feedloom/", env!("CARGO_PKG_VERSION"));
    reqwest::Client::builder().user_agent(agent).redirect(Policy::none())
}

pub fn root_cause(error: reqwest::Error) -> String {
    printable(&anyhow::Error::from(error.without_url()).root_cause().to_string())
}

/// `text` as an `http` or `https` URL.
pub fn http_url(text: &str) -> Option<Url> {
    text.trim().parse::<Url>().ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// `path` below whatever path `base` has.
pub fn below(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}

/// The host and port: all of a URL that is safe to show.
pub fn host(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    url.port().map_or(host.to_owned(), |port| format!("{host}:{port}"))
}

/// `None` if the body is longer than `limit`.
pub async fn read_at_most(
    mut response: Response,
    limit: usize,
) -> reqwest::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > limit {
            return Ok(None);
        }
    }
    Ok(Some(bytes))
}

/// The response, if it is a success.
pub async fn send(request: RequestBuilder) -> Result<Response, Fault> {
    let response = request.send().await?;
    if response.status().is_success() { Ok(response) } else { Err(refusal(response).await) }
}

pub async fn bytes(request: RequestBuilder, limit: usize) -> Result<Vec<u8>, Fault> {
    let body = read_at_most(send(request).await?, limit).await?;
    body.ok_or_else(|| Fault::unusable(format_args!("the reply is larger than {limit} bytes")))
}

pub async fn json<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, Fault> {
    let body = bytes(request, MAX_DOCUMENT_BYTES).await?;
    serde_json::from_str(&mend(&String::from_utf8_lossy(&body)))
        .map_err(|error| Fault::unusable(format_args!("an unreadable reply: {error}")))
}

pub async fn socket(
    request: RequestBuilder,
    timeout: Duration,
    max_frame_bytes: usize,
) -> Result<WebSocket, Fault> {
    let limit = Some(max_frame_bytes);
    let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
    let response = request.timeout(timeout).upgrade().web_socket_config(config).send().await?;
    if !response.status().is_informational() {
        return Err(refusal(response.into_inner()).await);
    }
    Ok(response.into_websocket().await?)
}

async fn refusal(response: Response) -> Fault {
    #[derive(Deserialize)]
    struct Refusal {
        error: String,
    }
    let status = response.status().as_u16();
    let body = read_at_most(response, MAX_DOCUMENT_BYTES).await.ok().flatten().unwrap_or_default();
    // Only a bare name is passed on, as a host's other words may repeat what it was sent.
    let is_name =
        |name: &String| name.len() <= 64 && name.bytes().all(|it| it.is_ascii_alphabetic());
    let name = serde_json::from_slice::<Refusal>(&body).ok().map(|refusal| refusal.error);
    Fault::Status(status, name.filter(is_name).unwrap_or_default())
}
