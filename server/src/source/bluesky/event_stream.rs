//! The protocol's own streams, on which each message is two DAG-CBOR values: a header and a body.

use std::time::Duration;

use async_stream::try_stream;
use futures_util::{SinkExt, Stream, TryStreamExt};
use reqwest_websocket::{Bytes, Message, WebSocket};
use shrike::cbor::{Decoder, Value};
use tokio::time::timeout;

use crate::outbound::Fault;
use crate::text::printable;

/// The messages of a stream that may be quiet for days. It fails if a ping gets no answer.
pub fn messages(
    mut socket: WebSocket,
    ping_after: Duration,
) -> impl Stream<Item = Result<Bytes, Fault>> {
    try_stream! {
        let mut awaits_pong = false;
        loop {
            let Ok(message) = timeout(ping_after, socket.try_next()).await else {
                if std::mem::replace(&mut awaits_pong, true) {
                    Err(Fault::Transport("it does not answer pings".into()))?;
                }
                socket.send(Message::Ping(Bytes::new())).await?;
                continue;
            };
            awaits_pong = false;
            match message? {
                Some(Message::Binary(bytes)) => yield bytes,
                Some(Message::Close { .. }) | None => Err(Fault::closed())?,
                Some(_) => {}
            }
        }
    }
}

/// The kind and the body of a message, if it is of one of these `kinds`.
pub fn decode<'a>(
    message: &'a [u8],
    kinds: &[&str],
) -> Result<Option<(&'a str, Value<'a>)>, Fault> {
    let mut decoder = Decoder::new(message);
    let mut next = || decoder.decode().map_err(|_| Fault::unusable("it sent malformed CBOR"));
    let header = next()?;
    match (field(&header, "op"), text(&header, "t")) {
        (Some(Value::Unsigned(1)), Some(kind)) if kinds.contains(&kind) => {
            Ok(Some((kind, next()?)))
        }
        (Some(Value::Signed(-1)), _) => {
            Err(Fault::Ended(printable(text(&next()?, "error").unwrap_or("an error"))))
        }
        _ => Ok(None),
    }
}

/// Null counts as absent.
pub fn field<'v, 'a>(map: &'v Value<'a>, name: &str) -> Option<&'v Value<'a>> {
    let Value::Map(fields) = map else { return None };
    fields.iter().find(|(key, value)| *key == name && *value != Value::Null).map(|(_, value)| value)
}

pub fn text<'a>(map: &Value<'a>, name: &str) -> Option<&'a str> {
    if let Value::Text(text) = field(map, name)? { Some(text) } else { None }
}
