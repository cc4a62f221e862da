//! An event stream: numbered frames of two DAG-CBOR values each, over WebSockets.

use std::collections::BTreeMap;
use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use shrike::cbor::json::{Integers, json_to_drisl};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::harness::{Value, json};

pub fn dag_cbor(value: &Value) -> Vec<u8> {
    json_to_drisl(value, Integers::Any).unwrap()
}

/// The JSON form of a byte string.
pub fn bytes(bytes: &[u8]) -> Value {
    json!({"$bytes": BASE64_STANDARD_NO_PAD.encode(bytes)})
}

pub fn frame(kind: &str, body: &Value) -> Vec<u8> {
    [dag_cbor(&json!({"op": 1, "t": kind})), dag_cbor(body)].concat()
}

pub fn error_frame(error: &str) -> Vec<u8> {
    [dag_cbor(&json!({"op": -1})), dag_cbor(&json!({"error": error}))].concat()
}

enum Order {
    Send(Vec<u8>),
    /// Keep the connection, but answer no more pings.
    Freeze,
}

#[derive(Default)]
pub struct EventStream {
    pub history: BTreeMap<i64, Vec<u8>>,
    /// The specification replays the cursor's own frame. Ozone does not.
    pub replays_the_cursor: bool,
    /// A cursor before this is outdated.
    forgotten: i64,
    subscribers: Vec<UnboundedSender<Order>>,
    pings: Arc<AtomicUsize>,
}

impl EventStream {
    pub fn last_seq(&self) -> i64 {
        self.history.keys().next_back().copied().unwrap_or(self.forgotten)
    }

    /// Sends an event under the next `seq`, which it returns.
    pub fn emit(&mut self, kind: &str, mut body: Value) -> i64 {
        let seq = self.last_seq() + 1;
        body["seq"] = json!(seq);
        self.append(seq, frame(kind, &body));
        seq
    }

    pub fn append(&mut self, seq: i64, frame: Vec<u8>) {
        self.interject(&frame);
        self.history.insert(seq, frame);
    }

    /// Sends a frame that no replay will repeat.
    pub fn interject(&mut self, frame: &[u8]) {
        self.subscribers.retain(|subscriber| subscriber.send(Order::Send(frame.into())).is_ok());
    }

    pub fn forget_history(&mut self) {
        self.forgotten = self.last_seq();
        self.history.clear();
    }

    pub fn disconnect(&mut self) {
        self.subscribers.clear();
    }

    pub fn freeze_connections(&mut self) {
        for subscriber in self.subscribers.drain(..) {
            subscriber.send(Order::Freeze).ok();
        }
    }

    pub fn has_subscriber(&self) -> bool {
        self.subscribers.iter().any(|subscriber| !subscriber.is_closed())
    }

    pub fn pings(&self) -> usize {
        self.pings.load(Ordering::SeqCst)
    }

    pub(super) fn subscribe(&mut self, upgrade: WebSocketUpgrade, cursor: Option<i64>) -> Response {
        let (subscriber, orders) = unbounded_channel();
        let send = |frame| subscriber.send(Order::Send(frame)).unwrap();
        if cursor > Some(self.last_seq()) {
            send(error_frame("FutureCursor"));
        } else {
            if let Some(cursor) = cursor {
                if (1..self.forgotten).contains(&cursor) {
                    send(frame("#info", &json!({"name": "OutdatedCursor"})));
                }
                let first = cursor + i64::from(!self.replays_the_cursor);
                self.history.range(first..).for_each(|(_, frame)| send(frame.clone()));
            }
            self.subscribers.push(subscriber);
        }
        let pings = self.pings.clone();
        upgrade.on_upgrade(|socket| relay(socket, orders, pings))
    }
}

async fn relay(
    mut socket: WebSocket,
    mut orders: UnboundedReceiver<Order>,
    pings: Arc<AtomicUsize>,
) {
    loop {
        tokio::select! {
            order = orders.recv() => match order {
                // A failed send shows up in the next read.
                Some(Order::Send(frame)) => drop(socket.send(Message::binary(frame)).await),
                Some(Order::Freeze) => pending().await,
                None => return,
            },
            message = socket.recv() => match message {
                Some(Ok(Message::Ping(_))) => drop(pings.fetch_add(1, Ordering::SeqCst)),
                Some(Ok(_)) => {}
                Some(Err(_)) | None => return,
            },
        }
    }
}
