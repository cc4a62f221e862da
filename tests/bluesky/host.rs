//! A Jetstream host on the loopback interface, which fails on request.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::Listener;
use axum::{Json, Router};
use reqwest::Url;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use zstd::bulk::Compressor;

use super::events::steady_posts;
pub use super::wire::Cursor;
use super::wire::*;
use crate::harness::*;

pub const FIRST_SEQ: i64 = 1_000;

#[derive(Clone, Debug)]
pub enum Fault {
    /// Ends the TCP connection with no close frame.
    HangUp,
    Close,
    /// Neither sends nor reads, so a ping gets no answer.
    Silence,
    /// Sends pings and answers them, and nothing else.
    OnlyPings,
    /// Sends an error frame, and leaves it to the client to hang up.
    Error(&'static str),
    /// Sends this text, compressed if the stream is.
    Frame(String),
    /// Sends these bytes as they are.
    Binary(Vec<u8>),
}

pub struct Host {
    /// With no path.
    pub url: String,
    shared: Arc<Shared>,
    task: JoinHandle<()>,
}

struct Shared {
    state: Mutex<HostState>,
    changed: watch::Sender<()>,
}

#[derive(Default)]
pub struct HostState {
    /// Those that it serves, newest first.
    protocols: Vec<Protocol>,
    events: Vec<Value>,
    /// The `seq` of the first event.
    pub first_seq: i64,
    /// How many events have left its history.
    forgotten: usize,
    /// Where the first subscription finds the live tip, so that a test need not wait for it.
    first_tip: Option<usize>,
    /// Each strikes the first connection that reaches its place among the events.
    faults: Vec<(usize, Fault)>,
    pub dictionary: Option<Vec<u8>>,
    pub is_down: bool,
    /// Whether it says so when a cursor lies in the future.
    pub notices_future_cursors: bool,
    /// Those refused too.
    subscriptions: Vec<Subscription>,
}

impl Host {
    /// Serves this protocol alone.
    pub async fn start(protocol: Protocol) -> Self {
        Self::serving(&[protocol]).await
    }

    pub async fn serving(protocols: &[Protocol]) -> Self {
        Self::listen("ws", TcpListener::bind("127.0.0.1:0").await.unwrap(), protocols)
    }

    pub async fn start_with_tls(protocol: Protocol, certificate: &Certificate) -> Self {
        let tcp = TcpListener::bind("127.0.0.1:0").await.unwrap();
        Self::listen("wss", certificate.secure(tcp), &[protocol])
    }

    fn listen(
        scheme: &str,
        listener: impl Listener<Addr = SocketAddr>,
        protocols: &[Protocol],
    ) -> Self {
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let state = HostState {
            protocols: protocols.to_vec(),
            first_seq: FIRST_SEQ,
            first_tip: Some(0),
            ..HostState::default()
        };
        let shared = Arc::new(Shared { state: state.into(), changed: watch::Sender::new(()) });
        let mut router =
            Router::new().route("/xrpc/network.bsky.jetstream.getZstdDictionary", get(dictionary));
        for &protocol in protocols {
            let handler = async move |State(shared), uri: Uri, upgrade: WebSocketUpgrade| {
                subscribe(shared, protocol, &uri, upgrade)
            };
            router = router.route(&protocol.path(), get(handler));
        }
        let router = router.with_state(shared.clone());
        let task = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        Self { url, shared, task }
    }

    pub fn state(&self) -> MutexGuard<'_, HostState> {
        self.shared.state.lock().unwrap()
    }

    pub fn emit(&self, events: &[Value]) {
        self.state().events.extend_from_slice(events);
        self.shared.changed.send_replace(());
    }

    /// Adds events from before the first subscription.
    pub fn remember(&self, events: &[Value]) {
        self.emit(events);
        let mut state = self.state();
        state.first_tip = Some(state.events.len());
    }

    /// Strikes once, after the events emitted so far.
    pub fn inject(&self, fault: Fault) {
        let mut state = self.state();
        let place = state.events.len();
        state.faults.push((place, fault));
        self.shared.changed.send_replace(());
    }

    /// Drops all but the last `kept` events from its history.
    pub fn forget_all_but(&self, kept: usize) {
        let mut state = self.state();
        state.forgotten = state.events.len() - kept;
    }

    /// Of the last event, in the newest protocol that it serves.
    pub fn position(&self) -> i64 {
        let state = self.state();
        match state.protocols[0] {
            Protocol::V2 => state.first_seq + state.events.len() as i64 - 1,
            Protocol::Legacy => time_of(state.events.last().unwrap()),
        }
    }

    pub fn subscriptions(&self) -> Vec<Subscription> {
        self.state().subscriptions.clone()
    }

    pub fn last_subscription(&self) -> Subscription {
        self.subscriptions().pop().expect("someone has subscribed")
    }

    /// Waits until it has been asked for this many subscriptions in all.
    pub async fn subscribed(&self, times: usize) {
        wait_until("a subscription", async || self.state().subscriptions.len() >= times).await;
    }

    /// Every fault has struck, and no request was malformed.
    #[track_caller]
    pub fn assert_all_went_as_planned(&self) {
        let state = self.state();
        assert_eq!(state.faults.len(), 0, "faults that never struck");
        assert!(!state.subscriptions.iter().any(|it| it.is_malformed), "a malformed request");
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// A zstd dictionary for [`steady_posts`].
pub fn train_dictionary(id: u32) -> Vec<u8> {
    let samples = steady_posts(0..500).into_iter().map(|post| as_v2(1, &post).to_string());
    let mut dictionary = zstd::dict::from_samples(&Vec::from_iter(samples), 4_096).unwrap();
    dictionary[4..8].copy_from_slice(&id.to_le_bytes());
    dictionary
}

type Refusal = (StatusCode, &'static str);

impl HostState {
    /// The place of the first event to send, and any notice that goes before it.
    fn admit(&mut self, request: &Subscription) -> Result<(usize, Option<&'static str>), Refusal> {
        let bad = |error| Err((StatusCode::BAD_REQUEST, error));
        let current = self.dictionary.as_deref().map(dictionary_id);
        let tip = self.events.len();
        match request.cursor {
            _ if self.is_down => Err((StatusCode::SERVICE_UNAVAILABLE, "Unavailable")),
            _ if request.is_malformed => bad("InvalidRequest"),
            _ if request.dictionary.is_some_and(|id| Some(id) != current) => {
                bad("UnknownZstdDictionary")
            }
            None => Ok((self.first_tip.take().unwrap_or(tip), None)),
            Some(Cursor::Time(time)) => {
                let place = self.events.iter().position(|it| time_of(it) >= time).unwrap_or(tip);
                Ok((
                    place.max(self.forgotten),
                    (place < self.forgotten).then_some("OutdatedCursor"),
                ))
            }
            Some(Cursor::Seq(seq)) => match usize::try_from(seq - self.first_seq) {
                Ok(place) if place > tip => {
                    Ok((tip, self.notices_future_cursors.then_some("FutureCursor")))
                }
                Ok(place) if place >= self.forgotten => Ok((place, None)),
                _ => bad("CursorTooOld"),
            },
        }
    }

    /// What a connection at this place does next, unless it has to wait.
    fn step(&mut self, request: &Subscription, place: &mut usize) -> Option<Fault> {
        loop {
            if let Some(index) = self.faults.iter().position(|(at, _)| at == place) {
                return Some(self.faults.remove(index).1);
            }
            let frame = request.frame(self.first_seq + *place as i64, self.events.get(*place)?);
            *place += 1;
            if let Some(frame) = frame {
                return Some(Fault::Frame(frame.to_string()));
            }
        }
    }
}

async fn dictionary(State(shared): State<Arc<Shared>>) -> Result<Vec<u8>, StatusCode> {
    shared.state.lock().unwrap().dictionary.clone().ok_or(StatusCode::NOT_FOUND)
}

fn subscribe(
    shared: Arc<Shared>,
    protocol: Protocol,
    uri: &Uri,
    upgrade: WebSocketUpgrade,
) -> Response {
    let request = Subscription::parse(protocol, &Url::parse(&format!("ws://host{uri}")).unwrap());
    let mut state = shared.state.lock().unwrap();
    state.subscriptions.push(request.clone());
    let (place, notice) = match state.admit(&request) {
        Ok(start) => start,
        Err((status, error)) => return (status, Json(json!({"error": error}))).into_response(),
    };
    let dictionary = request.dictionary.and(state.dictionary.as_deref());
    let compressor = dictionary.map(|bytes| Compressor::with_dictionary(1, bytes).unwrap());
    drop(state);
    upgrade.protocols(["xrpc.v1.json"]).on_upgrade(async move |socket| {
        let notice = notice.filter(|_| protocol == Protocol::V2);
        // An error only means that the client has gone.
        Connection { socket, compressor }.stream(&shared, &request, place, notice).await.ok();
    })
}

struct Connection {
    socket: WebSocket,
    compressor: Option<Compressor<'static>>,
}

impl Connection {
    async fn stream(
        mut self,
        shared: &Shared,
        request: &Subscription,
        mut place: usize,
        notice: Option<&str>,
    ) -> Result<(), axum::Error> {
        let mut changed = shared.changed.subscribe();
        if let Some(name) = notice {
            self.send(v2_notice(name).to_string()).await?;
        }
        loop {
            let step = shared.state.lock().unwrap().step(request, &mut place);
            match step {
                Some(Fault::Frame(text)) => self.send(text).await?,
                Some(Fault::Binary(bytes)) => self.socket.send(Message::binary(bytes)).await?,
                Some(Fault::HangUp) => return Ok(()),
                Some(Fault::Close) => return self.socket.send(Message::Close(None)).await,
                Some(Fault::Silence) => return std::future::pending().await,
                Some(Fault::OnlyPings) => return self.only_ping().await,
                Some(Fault::Error(name)) => {
                    let error = json!({"$type": "error", "error": name, "message": "Goodbye"});
                    self.send(error.to_string()).await?;
                    return self.only_ping().await;
                }
                None => tokio::select! {
                    biased;
                    () = self.closed() => return Ok(()),
                    _ = changed.changed() => {}
                },
            }
        }
    }

    async fn send(&mut self, text: String) -> Result<(), axum::Error> {
        let message = match &mut self.compressor {
            Some(compressor) => Message::binary(compressor.compress(text.as_bytes()).unwrap()),
            None => Message::text(text),
        };
        self.socket.send(message).await
    }

    /// Answers pings until the client leaves, or sends data, which a host does not allow.
    async fn closed(&mut self) {
        while let Some(Ok(Message::Ping(_) | Message::Pong(_))) = self.socket.recv().await {}
    }

    async fn only_ping(&mut self) -> Result<(), axum::Error> {
        let mut pace = tokio::time::interval(Duration::from_millis(100));
        loop {
            tokio::select! {
                () = self.closed() => return Ok(()),
                _ = pace.tick() => self.socket.send(Message::Ping(Vec::new().into())).await?,
            }
        }
    }
}
