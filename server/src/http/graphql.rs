//! Reading a GraphQL request over HTTP. async-graphql's own extractor reads bodies of any size and runs mutations sent by GET.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::{FromRequestParts, Query, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::time::timeout;

use super::auth::header;
use super::connections::Peer;
use super::exchange::{Exchange, NO_QUERY};
use super::limits::Caller;
use super::parameters::Parameters;
use super::reply::Reply;
use super::{Server, websocket};
use crate::graphql::{Code, coded};

/// Only a request within its client's rate has one. Any other is refused before its body is read.
impl FromRequestParts<Arc<Server>> for Caller {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Server>) -> Result<Self, Response> {
        let (headers, Peer(peer)) =
            (&parts.headers, parts.extensions.get().expect("every connection has one"));
        let asker = server.asker(|name| header(headers, name));
        let caller = Self { asker, client: server.clients.client(peer.ip(), headers) };
        server.charge(&caller).map(|()| caller).map_err(|error| Reply(headers).too_many(error))
    }
}

pub async fn get(State(server): State<Arc<Server>>, caller: Caller, request: Request) -> Response {
    let (mut parts, _) = request.into_parts();
    if let Ok(upgrade) = WebSocketUpgrade::from_request_parts(&mut parts, &()).await {
        return websocket::accept(server, upgrade, parts.headers, caller);
    }
    let parameters =
        || Query::try_from_uri(&parts.uri).map(|Query(it)| it).map_err(|_| NO_QUERY.into());
    let target = parts.uri.query().unwrap_or_default();
    Exchange::new(&server, caller, &parts, target.as_bytes()).run(parameters).await
}

pub async fn post(State(server): State<Arc<Server>>, caller: Caller, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let body = match read_body(&server, &caller, &parts.headers, body).await {
        Ok(body) => body,
        Err(refusal) => return *refusal,
    };
    let parameters = || {
        let json = str::from_utf8(&body).map_err(|error| error.to_string());
        json.and_then(Parameters::from_json)
            .map_err(|error| format!("the body is not a GraphQL request: {error}"))
    };
    Exchange::new(&server, caller, &parts, &body).run(parameters).await
}

async fn read_body(
    server: &Server,
    caller: &Caller,
    headers: &HeaderMap,
    body: Body,
) -> Result<Bytes, Box<Response>> {
    let (reply, limit) = (Reply(headers), server.max_request_bytes(caller));
    // A browser sends other types across origins without asking first.
    let media_type = header(headers, "content-type").and_then(|value| value.split(';').next());
    if !media_type.is_some_and(|it| it.trim().eq_ignore_ascii_case("application/json")) {
        let advice = "send the request with `Content-Type: application/json`";
        return Err(reply.bad_input(StatusCode::UNSUPPORTED_MEDIA_TYPE, advice).into());
    }
    let refusal = match timeout(server.limits.patience, Limited::new(body, limit).collect()).await {
        Ok(Ok(body)) => return Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            let message = format!("the request is larger than the limit of {limit} bytes");
            reply.refusal(StatusCode::PAYLOAD_TOO_LARGE, coded(Code::TooCostly, message))
        }
        Ok(Err(_)) => {
            reply.bad_input(StatusCode::BAD_REQUEST, "the request's body could not be read")
        }
        Err(_) => {
            reply.bad_input(StatusCode::REQUEST_TIMEOUT, "the request's body came too slowly")
        }
    };
    Err(refusal.into())
}
