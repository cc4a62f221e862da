//! The `graphql-sse` protocol, with one operation to a connection.

use std::convert::Infallible;
use std::time::Duration;

use async_stream::stream;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures_util::{Stream, StreamExt};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::Server;
use crate::graphql::json_text;

/// Keeps proxies from dropping a quiet stream, and finds peers that have gone.
const KEEP_ALIVE: Duration = Duration::from_secs(12);
const QUEUED_EVENTS: usize = 32;

/// If the server stops or the client stalls, the stream ends without `complete`, after which clients reconnect.
pub fn respond(
    server: &Server,
    responses: impl Stream<Item = async_graphql::Response> + Send + 'static,
) -> Response {
    let (outbox, mut queued) = mpsc::channel(QUEUED_EVENTS);
    let patience = server.limits.patience;
    // A task of its own, so that a blocked connection never holds it in the middle of a read.
    let task = AbortOnDropHandle::new(tokio::spawn(async move {
        let mut responses = std::pin::pin!(responses);
        while let Some(response) = responses.next().await {
            let next = Event::default().event("next").data(json_text(&response));
            if outbox.send_timeout(next, patience).await.is_err() {
                return;
            }
        }
        // A browser drops an event that has no data field.
        outbox.send(Event::default().event("complete").data("null")).await.ok();
    }));
    let events = stream! {
        let _task = task;
        // Some proxies and clients wait for the first bytes of a body.
        yield Event::default().comment("");
        while let Some(event) = queued.recv().await {
            yield event;
        }
    };
    let events =
        events.take_until(server.stopping.clone().cancelled_owned()).map(Ok::<_, Infallible>);
    let headers = [("cache-control", "no-store"), ("x-accel-buffering", "no")];
    (headers, Sse::new(events).keep_alive(KeepAlive::new().interval(KEEP_ALIVE))).into_response()
}
