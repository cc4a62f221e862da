//! GraphQL over HTTP. async-graphql's own extractor reads bodies of any size and runs mutations sent by GET.

use std::sync::Arc;

use async_graphql::parser::types::OperationType;
use axum::body::{Body, Bytes};
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::{FromRequestParts, Query, Request, State};
use axum::http::header::ALLOW;
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::time::timeout;

use super::auth::header;
use super::connections::Peer;
use super::limits::Caller;
use super::parameters::Parameters;
use super::reply::{self, Reply};
use super::{Server, sse, websocket};
use crate::graphql::{Code, coded};

const NO_QUERY: &str = "give one `query` parameter, or explore the API at /playground";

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
    Exchange { server: &server, caller, parts: &parts }.run(target.as_bytes(), parameters).await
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
    Exchange { server: &server, caller, parts: &parts }.run(&body, parameters).await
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

struct Exchange<'a> {
    server: &'a Server,
    caller: Caller,
    parts: &'a Parts,
}

impl Exchange<'_> {
    /// `read` gives the parameters that `request` holds.
    async fn run(
        self,
        request: &[u8],
        read: impl FnOnce() -> Result<Parameters, String>,
    ) -> Response {
        let (Self { server, caller, parts }, headers) = (&self, &self.parts.headers);
        let (reply, is_get) = (Reply(headers), parts.method != Method::POST);
        let accepted = header(headers, "accept").unwrap_or_default();
        // Some clients accept a stream for every operation, and for a query JSON is the better answer.
        let takes_stream = accepted.contains("text/event-stream");
        let takes_only_stream = takes_stream && !accepted.contains("json");
        let is_anonymous =
            ["authorization", "x-viewer"].iter().all(|name| !headers.contains_key(*name));
        let succeed = |json| match is_get && is_anonymous {
            true => reply.public(json),
            false => reply.private(StatusCode::OK, json),
        };
        let fail = |error, as_stream| {
            let response = async_graphql::Response::from_errors(vec![error]);
            if as_stream {
                sse::respond(server, stream::iter([response]))
            } else {
                reply.with_errors(&response)
            }
        };
        let may_share = is_anonymous && !takes_only_stream;
        if may_share && let Some(json) = server.responses.get(is_get, request, &server.feeds).await
        {
            return succeed(json);
        }

        let parameters = match read() {
            Ok(parameters) if !parameters.is_empty() => parameters,
            unusable => {
                return reply
                    .bad_input(StatusCode::BAD_REQUEST, unusable.err().unwrap_or(NO_QUERY.into()));
            }
        };
        let prepared =
            match server.check_sizes(caller, &parameters).map(|()| parameters.into_request()) {
                Ok(Ok(request)) => server.api.prepare(request, caller.asker.clone()),
                Ok(Err(cause)) => return reply.bad_input(StatusCode::BAD_REQUEST, cause),
                Err(error) => Err(error),
            };
        let prepared = match prepared {
            Ok(prepared) => prepared,
            Err(error) => return fail(error, takes_only_stream),
        };
        match prepared.kind() {
            OperationType::Mutation if is_get => {
                let refusal =
                    reply.bad_input(StatusCode::METHOD_NOT_ALLOWED, "send a mutation by POST");
                ([(ALLOW, "POST")], refusal).into_response()
            }
            kind if takes_only_stream || (takes_stream && kind == OperationType::Subscription) => {
                match server.stream(caller, prepared) {
                    Ok(responses) => sse::respond(server, responses),
                    Err(error) => fail(error, true),
                }
            }
            OperationType::Subscription => {
                let advice = "subscribe with `Accept: text/event-stream`, or over a WebSocket with the graphql-transport-ws protocol";
                reply.bad_input(StatusCode::BAD_REQUEST, advice)
            }
            OperationType::Query | OperationType::Mutation => {
                let shared_at = (may_share && prepared.depends_only_on_commit())
                    .then(|| server.feeds.known_commit());
                let response = server.api.execute(prepared).await;
                if response.is_err() {
                    return reply.with_errors(&response);
                }
                let json = reply::body(Some(&response.data), &[]);
                shared_at.inspect(|commit| server.responses.keep(is_get, request, *commit, &json));
                succeed(json)
            }
        }
    }
}
