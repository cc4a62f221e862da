//! One node's JSON-RPC, and all the ways in which it fails.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use feedloom_entity::Network;
use reqwest::header::RETRY_AFTER;
use reqwest::{Client, Url};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use crate::outbound;
use crate::source::hive::parse_time;
use crate::text::json::mend;
use crate::text::printable;
use crate::time::Micros;

/// Several times what a range of the fullest blocks takes. A smaller range is tried next.
const MAX_REPLY_BYTES: usize = 128 << 20;

/// Its text is shown to anyone, so none of it quotes the URL.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("no answer: {0}")]
    Transport(String),
    #[error("HTTP status {status}")]
    Status { status: u16, retry_after: Option<Duration> },
    #[error("error {code}: {message}")]
    Refused { code: i64, message: String },
    #[error("a bad reply: {0}")]
    BadReply(String),
    #[error("it has not reached block {0}")]
    Lagging(u32),
    #[error("it is not a {0:?} node")]
    WrongChain(Network),
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        Self::Transport(outbound::root_cause(error))
    }
}

impl Fault {
    /// Hivemind's answer for an account or a community that it does not have. Any node would give it.
    pub fn is_unknown_name(&self) -> bool {
        matches!(self, Self::Refused { code: -32602, .. })
    }

    /// Whether asking for less might have worked.
    pub fn may_be_about_size(&self) -> bool {
        !matches!(self, Self::Status { status: 429, .. } | Self::Lagging(_) | Self::WrongChain(_))
    }

    pub fn bad_reply(cause: impl ToString) -> Self {
        Self::BadReply(printable(&cause.to_string()))
    }
}

pub struct Node {
    client: Client,
    url: Url,
    pub network: Network,
    /// The last irreversible block that it has reported. Zero until its chain has been checked.
    irreversible: AtomicU32,
}

pub struct Head {
    pub irreversible: u32,
    pub time: Micros,
}

#[derive(Deserialize)]
struct Reply<T> {
    id: Option<Value>,
    result: Option<T>,
    error: Option<RpcError>,
}

#[derive(Deserialize)]
struct RpcError {
    #[serde(default)]
    code: i64,
    #[serde(default)]
    message: String,
}

impl<T> Reply<T> {
    fn into_result(self) -> Result<Option<T>, Fault> {
        match self.error {
            Some(RpcError { code, message }) => {
                Err(Fault::Refused { code, message: printable(&message) })
            }
            None => Ok(self.result),
        }
    }
}

fn request(id: usize, method: &str, parameters: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": parameters })
}

impl Node {
    pub fn new(client: Client, url: Url, network: Network) -> Self {
        Self { client, url, network, irreversible: AtomicU32::new(0) }
    }

    /// The fault with this node's host. The URL's other parts can hold a key, and a proxy can echo them.
    pub fn describe(&self, fault: &Fault) -> String {
        const SHORTEST_KEY: usize = 4;
        let url = &self.url;
        let parts = [
            url.username(),
            url.password().unwrap_or_default(),
            url.path(),
            url.query().unwrap_or_default(),
        ];
        let keys = parts
            .into_iter()
            .flat_map(|part| part.split(['/', '&', '=']))
            .filter(|key| key.len() >= SHORTEST_KEY);
        format!(
            "{}: {}",
            url.host_str().unwrap_or_default(),
            keys.fold(fault.to_string(), |text, key| text.replace(key, "…"))
        )
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        parameters: Value,
    ) -> Result<T, Fault> {
        let text = self.post(&request(0, method, parameters)).await?;
        parse::<Reply<T>>(&text)?.into_result()?.ok_or_else(|| Fault::bad_reply("it has no result"))
    }

    /// Calls `method` once for each of `parameters`, and returns the results up to the first that is missing.
    pub async fn call_each<T: DeserializeOwned>(
        &self,
        method: &str,
        parameters: impl Iterator<Item = Value>,
    ) -> Result<Vec<T>, Fault> {
        let requests: Value = parameters
            .enumerate()
            .map(|(id, parameters)| request(id, method, parameters))
            .collect();
        let text = self.post(&requests).await?;
        // A proxy refuses a whole batch with one error.
        let mut replies: Vec<Reply<T>> =
            if text.trim_start().starts_with('[') { parse(&text)? } else { vec![parse(&text)?] };
        replies.sort_by_key(|reply| reply.id.as_ref().and_then(Value::as_u64).unwrap_or(u64::MAX));
        let mut results = Vec::new();
        for reply in replies {
            let is_next = reply.id == Some(results.len().into());
            match reply.into_result() {
                Ok(Some(result)) if is_next => results.push(result),
                Err(fault) if results.is_empty() => return Err(fault),
                _ => break,
            }
        }
        Ok(results)
    }

    async fn post(&self, body: &Value) -> Result<String, Fault> {
        let response = self.client.post(self.url.clone()).json(body).send().await?;
        if !response.status().is_success() {
            let retry_after = response
                .headers()
                .get(RETRY_AFTER)
                .and_then(|value| value.to_str().ok()?.parse().ok());
            return Err(Fault::Status {
                status: response.status().as_u16(),
                retry_after: retry_after.map(Duration::from_secs),
            });
        }
        let bytes = outbound::read_at_most(response, MAX_REPLY_BYTES).await?;
        let bytes = bytes.ok_or_else(|| Fault::bad_reply("it is too large"))?;
        // Nodes pass on whatever bytes a user signed.
        Ok(mend(&String::from_utf8_lossy(&bytes)).into_owned())
    }

    pub async fn head(&self) -> Result<Head, Fault> {
        #[derive(Deserialize)]
        struct Properties {
            last_irreversible_block_num: u32,
            time: String,
            current_hbd_supply: Option<IgnoredAny>,
            current_sbd_supply: Option<IgnoredAny>,
        }
        let properties: Properties =
            self.call("condenser_api.get_dynamic_global_properties", json!([])).await?;
        // The two chains share their API and their first 41 million blocks, but not their currencies.
        let own_dollar = if self.network == Network::Hive {
            properties.current_hbd_supply
        } else {
            properties.current_sbd_supply
        };
        if own_dollar.is_none() {
            return Err(Fault::WrongChain(self.network));
        }
        let irreversible = properties.last_irreversible_block_num;
        self.irreversible.store(irreversible, Ordering::Relaxed);
        Ok(Head { irreversible, time: parse_time(&properties.time).map_err(Fault::bad_reply)? })
    }

    /// The last block up to `last` that this node holds to be irreversible, if it is at least `first`.
    pub async fn reach(&self, first: u32, last: u32) -> Result<u32, Fault> {
        let known = self.irreversible.load(Ordering::Relaxed);
        let irreversible = if known >= last { known } else { self.head().await?.irreversible };
        Some(irreversible.min(last))
            .filter(|reached| *reached >= first)
            .ok_or(Fault::Lagging(first))
    }
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    serde_json::from_str(text).map_err(Fault::bad_reply)
}
