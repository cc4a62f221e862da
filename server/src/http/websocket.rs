//! The `graphql-transport-ws` protocol.
//!
//! async-graphql's own handler closes with codes after which clients never reconnect, sends no
//! pings, and bounds neither subscriptions nor a blocked send.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use async_graphql::{ServerError, Value};
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade};
use axum::http::HeaderMap;
use axum::response::Response;
use foldhash::HashMap;
use futures_util::{SinkExt, StreamExt};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::mpsc;
use tokio::time::{Instant, interval_at, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::Server;
use super::auth::header;
use super::limits::{Caller, Unprepared};
use super::parameters::{Parameters, parse};
use super::reply::Reply;
use crate::graphql::{Code, coded, json_text};

const PROTOCOL: &str = "graphql-transport-ws";
const INIT_TIMEOUT: Duration = Duration::from_secs(10);
/// Keeps proxies from dropping a quiet socket, and finds peers that have gone.
const PING_INTERVAL: Duration = Duration::from_secs(20);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
/// An id is kept, and repeated in each message.
const MAX_ID_BYTES: usize = 256;
/// When these are waiting, a slow reader's subscriptions pause. They lose nothing, as they read a log.
const QUEUED_MESSAGES: usize = 32;

/// A close code and its reason. Clients reconnect after 1012 and 1013, and not after most of 44xx.
struct Close(u16, &'static str);

const RESTARTING: Close = Close(1012, "The server is restarting");
const TOO_SLOW: Close = Close(1013, "The client stopped reading");
const GONE: Close = Close(1000, "");
const TOO_LARGE: Close = Close(4400, "The message is too large or malformed");
const INVALID: Close = Close(4400, "Invalid message");

/// The payload stays text until its size is known.
#[derive(Deserialize)]
struct Incoming {
    #[serde(rename = "type")]
    kind: Kind,
    id: Option<Arc<str>>,
    payload: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    ConnectionInit,
    Subscribe,
    Complete,
    Ping,
    Pong,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Outgoing<'a> {
    ConnectionAck,
    Next { id: &'a str, payload: &'a async_graphql::Response },
    Error { id: &'a str, payload: &'a [ServerError] },
    Complete { id: &'a str },
    Pong,
}

impl From<Outgoing<'_>> for Message {
    fn from(message: Outgoing) -> Self {
        Self::text(json_text(&message))
    }
}

/// A message from a running operation.
struct Queued {
    id: Arc<str>,
    /// Tells this operation from an earlier one that the client completed under the same id.
    run: u64,
    is_last: bool,
    message: Message,
}

pub fn accept(
    server: Arc<Server>,
    upgrade: WebSocketUpgrade,
    headers: HeaderMap,
    caller: Caller,
) -> Response {
    let held = match server.hold(&caller) {
        Ok(held) => held,
        Err(error) => return Reply(&headers).too_many(error),
    };
    let limit = server.max_request_bytes(&caller);
    let upgrade = upgrade
        .protocols([PROTOCOL])
        .max_message_size(limit)
        .max_frame_size(limit)
        .read_buffer_size(4 << 10);
    let tracked = server.sockets.token();
    upgrade.on_upgrade(async move |socket| {
        let (outbox, queued) = mpsc::channel(QUEUED_MESSAGES);
        let mut session = Session {
            server,
            socket,
            headers,
            caller,
            is_initialized: false,
            operations: HashMap::default(),
            runs: 0,
            outbox,
        };
        let Err(Close(code, reason)) = session.serve(queued).await;
        session.operations.clear();
        let close = Message::Close(Some(CloseFrame { code, reason: reason.into() }));
        let closing = async {
            // Sending fails if the peer closed first, and then the reply to it still needs a flush.
            session.socket.send(close).await.ok();
            session.socket.flush().await
        };
        timeout(CLOSE_TIMEOUT, closing).await.ok();
        drop((held, tracked));
    })
}

struct Session {
    server: Arc<Server>,
    socket: WebSocket,
    headers: HeaderMap,
    /// `connection_init` can say again who is asking.
    caller: Caller,
    is_initialized: bool,
    operations: HashMap<Arc<str>, (u64, AbortOnDropHandle<()>)>,
    runs: u64,
    outbox: mpsc::Sender<Queued>,
}

impl Session {
    async fn serve(
        &mut self,
        mut queued: mpsc::Receiver<Queued>,
    ) -> Result<std::convert::Infallible, Close> {
        if self.socket.protocol().is_none() {
            return Err(Close(4406, "Subprotocol not acceptable: use graphql-transport-ws"));
        }
        let stopping = self.server.stopping.clone();
        let (mut init_deadline, mut stopped) =
            (pin!(sleep(INIT_TIMEOUT)), pin!(stopping.cancelled()));
        let mut pings = interval_at(Instant::now() + PING_INTERVAL, PING_INTERVAL);
        let mut ready = Vec::new();
        loop {
            let outgoing = tokio::select! {
                () = &mut stopped => return Err(RESTARTING),
                () = &mut init_deadline, if !self.is_initialized => return Err(Close(4408, "Connection initialisation timeout")),
                _ = pings.tick() => vec![Message::Ping(Default::default())],
                _ = queued.recv_many(&mut ready, QUEUED_MESSAGES) => ready.drain(..).filter_map(|it| self.release(it)).collect(),
                incoming = self.socket.recv() => match incoming {
                    Some(Ok(Message::Text(text))) => self.handle(&text)?.into_iter().collect(),
                    Some(Ok(Message::Ping(_) | Message::Pong(_))) => continue,
                    Some(Ok(Message::Binary(_))) => return Err(Close(4400, "Messages must be text")),
                    Some(Err(_)) => return Err(TOO_LARGE),
                    Some(Ok(Message::Close(_))) | None => return Err(GONE),
                },
            };
            let mut outgoing = futures_util::stream::iter(outgoing).map(Ok);
            timeout(self.server.limits.patience, self.socket.send_all(&mut outgoing))
                .await
                .map_err(|_| TOO_SLOW)?
                .map_err(|_| GONE)?;
        }
    }

    /// The message to send, unless the client has completed its operation meanwhile.
    fn release(&mut self, queued: Queued) -> Option<Message> {
        self.operations.get(&queued.id).filter(|(run, _)| *run == queued.run)?;
        if queued.is_last {
            self.operations.remove(&queued.id);
        }
        Some(queued.message)
    }

    fn handle(&mut self, text: &str) -> Result<Option<Message>, Close> {
        let Incoming { kind, id, payload } = parse(text).map_err(|_| INVALID)?;
        if id.as_ref().is_some_and(|id| id.len() > MAX_ID_BYTES) {
            return Err(TOO_LARGE);
        }
        let payload = payload.as_deref().map(RawValue::get);
        Ok(match kind {
            Kind::ConnectionInit => Some(self.initialize(payload.unwrap_or("null"))?),
            Kind::Subscribe => {
                let parameters = payload.and_then(|json| Parameters::from_json(json).ok());
                self.start(id.ok_or(INVALID)?, parameters.ok_or(INVALID)?)?
            }
            Kind::Complete => self.operations.remove(&id.ok_or(INVALID)?).and(None),
            Kind::Ping => Some(Outgoing::Pong.into()),
            Kind::Pong => None,
        })
    }

    fn initialize(&mut self, payload: &str) -> Result<Message, Close> {
        if std::mem::replace(&mut self.is_initialized, true) {
            return Err(Close(4429, "Too many initialisation requests"));
        }
        if payload.len() > self.server.limits.variables_bytes {
            return Err(TOO_LARGE);
        }
        let payload: serde_json::Value = parse(payload).map_err(|_| INVALID)?;
        let given = |name: &str| {
            payload.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.as_str()
        };
        self.caller.asker =
            self.server.asker(|name| given(name).or_else(|| header(&self.headers, name)));
        Ok(Outgoing::ConnectionAck.into())
    }

    /// Each operation is a task, so that a blocked socket never holds one in the middle of a read.
    fn start(&mut self, id: Arc<str>, parameters: Parameters) -> Result<Option<Message>, Close> {
        if !self.is_initialized {
            return Err(Close(4401, "Unauthorized"));
        }
        if self.operations.contains_key(&id) {
            return Err(Close(4409, "Subscriber for this id already exists"));
        }
        let (server, caller, limit) =
            (&self.server, &self.caller, self.server.limits.socket_operations);
        let admit = || {
            if self.operations.len() >= limit {
                let message = format!("a socket carries at most {limit} operations at once");
                return Err(coded(Code::TooCostly, message).into());
            }
            server.charge(caller)?;
            Ok(server.stream(caller, server.prepare(caller, parameters)?)?)
        };
        let mut responses = match admit() {
            Ok(responses) => responses,
            Err(Unprepared::Malformed(_)) => return Err(INVALID),
            Err(Unprepared::Refused(error)) => {
                return Ok(Some(Outgoing::Error { id: &id, payload: &[*error] }.into()));
            }
        };
        self.runs += 1;
        let (key, run, outbox) = (id.clone(), self.runs, self.outbox.clone());
        let task = tokio::spawn(async move {
            loop {
                let (message, is_last) = match responses.next().await {
                    Some(failed) if failed.data == Value::Null => {
                        (Outgoing::Error { id: &id, payload: &failed.errors }.into(), true)
                    }
                    Some(response) => {
                        (Outgoing::Next { id: &id, payload: &response }.into(), false)
                    }
                    None => (Outgoing::Complete { id: &id }.into(), true),
                };
                if outbox.send(Queued { id: id.clone(), run, is_last, message }).await.is_err()
                    || is_last
                {
                    return;
                }
            }
        });
        self.operations.insert(key, (run, AbortOnDropHandle::new(task)));
        Ok(None)
    }
}
