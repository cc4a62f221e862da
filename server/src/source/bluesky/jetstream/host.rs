//! Opening a stream on one host, in the best way that it offers.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Context;
use futures_util::TryStreamExt;
use reqwest::{Client, Url};
use reqwest_websocket::{Message, WebSocket};
use zstd::bulk::Decompressor;

use super::resume::Resume;
use crate::outbound::{self, Fault, MAX_DOCUMENT_BYTES};
use crate::source::bluesky::identity::is_loopback;
use crate::source::bluesky::records::COLLECTIONS;

/// Used only when the source is turned on without naming its own.
pub const PUBLIC_HOSTS: [&str; 6] = [
    "wss://jetstream.us-east.bsky.network",
    "wss://jetstream.us-west.bsky.network",
    "wss://jetstream1.us-east.bsky.network/subscribe",
    "wss://jetstream2.us-east.bsky.network/subscribe",
    "wss://jetstream1.us-west.bsky.network/subscribe",
    "wss://jetstream2.us-west.bsky.network/subscribe",
];

const DICTIONARY_PATH: &str = "xrpc/network.bsky.jetstream.getZstdDictionary";
/// HTTP libraries take no URL much longer than this.
const MAX_URL_BYTES: usize = 64_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Second,
    Legacy,
}

impl Protocol {
    const PREFERRED: [Self; 2] = [Self::Second, Self::Legacy];

    fn path(self) -> &'static str {
        match self {
            Self::Second => "xrpc/network.bsky.jetstream.subscribeEvents",
            Self::Legacy => "subscribe",
        }
    }

    /// The names of its filters by collection and by account.
    fn filters(self) -> [&'static str; 2] {
        match self {
            Self::Second => ["collections", "dids"],
            Self::Legacy => ["wantedCollections", "wantedDids"],
        }
    }
}

pub struct Host {
    /// Safe to show and to store.
    pub name: String,
    base: Url,
    protocols: Vec<Protocol>,
    client: Client,
    timeout: Duration,
    max_frame_bytes: usize,
}

impl Host {
    pub fn new(typed: &str, timeout: Duration, max_frame_bytes: usize) -> anyhow::Result<Self> {
        let typed = typed.trim();
        let http = typed.strip_prefix("ws").map_or(typed.to_owned(), |rest| format!("http{rest}"));
        let mut base =
            outbound::http_url(&http).context("a Jetstream URL must start with wss:// or ws://")?;
        let path = base.path().trim_end_matches('/').to_owned();
        let named = Protocol::PREFERRED
            .into_iter()
            .find_map(|it| Some((it, path.strip_suffix(it.path())?)));
        base.set_path(named.map_or(&path, |(_, prefix)| prefix));
        let protocols = named.map_or(Protocol::PREFERRED.into(), |(protocol, _)| vec![protocol]);
        Ok(Self {
            name: outbound::host(&base),
            base,
            protocols,
            client: outbound::client().build()?,
            timeout,
            max_frame_bytes,
        })
    }

    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.base)
    }

    /// Asks for all of `accounts`, or for everyone. The host may send more than was asked for.
    pub(super) async fn open(
        &self,
        resume: &mut Resume,
        accounts: Option<&BTreeSet<String>>,
    ) -> Result<Stream, Fault> {
        // A proxy in front of the host may refuse the long URL that naming accounts takes.
        let filters = accounts.into_iter().map(Some).chain([None]);
        let mut ways = self
            .protocols
            .iter()
            .flat_map(|it| filters.clone().map(|filter| (*it, filter)))
            .peekable();
        loop {
            let (protocol, accounts) = ways.next().expect("the last way returns");
            let mut opened = self.open_as(protocol, resume.cursor(protocol), accounts).await;
            if opened
                .as_ref()
                .is_err_and(|it| it.is_named("CursorTooOld") || it.is_named("FutureCursor"))
            {
                resume.is_outdated = opened.as_ref().is_err_and(|it| it.is_named("CursorTooOld"));
                resume.forget_seq();
                opened = self.open_as(protocol, resume.cursor(protocol), accounts).await;
            }
            // Another request finds the dictionary that has replaced it.
            if opened.as_ref().is_err_and(|fault| fault.is_named("UnknownZstdDictionary")) {
                opened = self.open_as(protocol, resume.cursor(protocol), accounts).await;
            }
            match opened {
                Err(fault) if !fault.is_transient() && ways.peek().is_some() => {}
                opened => return opened,
            }
        }
    }

    async fn open_as(
        &self,
        protocol: Protocol,
        cursor: Option<i64>,
        accounts: Option<&BTreeSet<String>>,
    ) -> Result<Stream, Fault> {
        let dictionary = if protocol == Protocol::Second { self.dictionary().await } else { None };
        let ([by_collection, by_account], mut url) =
            (protocol.filters(), outbound::below(&self.base, protocol.path()));
        url.query_pairs_mut()
            .extend_pairs(COLLECTIONS.map(|(name, _)| (by_collection, name)))
            .extend_pairs(cursor.map(|cursor| ("cursor", cursor.to_string())))
            .extend_pairs(dictionary.as_ref().map(|(id, _)| ("zstdDictionary", id.to_string())))
            .extend_pairs(accounts.into_iter().flatten().map(|did| (by_account, did)));
        // A colon needs no escape in a query, and a third more accounts fit without.
        url.set_query(url.query().map(|query| query.replace("%3A", ":")).as_deref());
        if url.as_str().len() > MAX_URL_BYTES {
            return Err(Fault::unusable("too many accounts for one URL"));
        }
        let socket =
            outbound::socket(self.client.get(url), self.timeout, self.max_frame_bytes).await?;
        Ok(Stream {
            socket,
            decompressor: dictionary.map(|(_, it)| it),
            buffer: Vec::with_capacity(self.max_frame_bytes),
        })
    }

    /// The dictionary's id and a decompressor that uses it, if the host offers one.
    async fn dictionary(&self) -> Option<(u32, Decompressor<'static>)> {
        let request =
            self.client.get(outbound::below(&self.base, DICTIONARY_PATH)).timeout(self.timeout);
        let bytes = outbound::bytes(request, MAX_DOCUMENT_BYTES).await.ok()?;
        let id = zstd::zstd_safe::get_dict_id_from_dict(&bytes)?;
        Some((id.get(), Decompressor::with_dictionary(&bytes).ok()?))
    }
}

pub struct Stream {
    socket: WebSocket,
    decompressor: Option<Decompressor<'static>>,
    /// Its capacity is the limit on a frame. Only the part that has been written takes memory.
    buffer: Vec<u8>,
}

impl Stream {
    /// The next message's text, or `None` for one that has none. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Result<Option<String>, Fault> {
        loop {
            match self.socket.try_next().await? {
                Some(Message::Text(text)) => return Ok(Some(text)),
                Some(Message::Binary(bytes)) => return Ok(self.text_of(&bytes)),
                Some(Message::Ping(_) | Message::Pong(_)) => {}
                Some(Message::Close { .. }) | None => {
                    return Err(Fault::closed());
                }
            }
        }
    }

    fn text_of(&mut self, bytes: &[u8]) -> Option<String> {
        self.buffer.clear();
        self.decompressor.as_mut()?.decompress_to_buffer(bytes, &mut self.buffer).ok()?;
        str::from_utf8(&self.buffer).ok().map(str::to_owned)
    }
}
