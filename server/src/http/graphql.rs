//! GraphQL over HTTP. async-graphql's own extractor reads bodies of any size and runs mutations sent by GET.

use std::sync::Arc;

use async_graphql::parser::types::OperationType;
use async_graphql::{ServerError, Value, Variables};
use axum::body::Bytes;
use axum::extract::rejection::QueryRejection;
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::{FromRequest, FromRequestParts, Query, Request, State};
use axum::http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE, ETAG, RETRY_AFTER, VARY};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;
use tokio::time::timeout;

use super::auth::header;
use super::connections::Peer;
use super::rate::Client;
use super::{Server, sse, websocket};
use crate::feeds::Asker;
use crate::graphql::{Code, coded};

const JSON: &str = "application/json; charset=utf-8";
const GRAPHQL_RESPONSE: &str = "application/graphql-response+json; charset=utf-8";
const NO_QUERY: &str = "give one `query` parameter, or explore the API at /playground";
/// Most pages fit, so the buffer is not grown and copied.
const TYPICAL_RESPONSE_BYTES: usize = 16 << 10;

/// `V` is an object in a body, and JSON text in a URL.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with `query`")]
pub struct Parameters<V = Variables> {
    /// A persisted query has only its hash, in `extensions`.
    query: Option<String>,
    operation_name: Option<String>,
    variables: Option<V>,
    extensions: Option<V>,
}

impl From<Parameters> for async_graphql::Request {
    fn from(parameters: Parameters) -> Self {
        let Parameters { query, operation_name, variables, extensions } = parameters;
        let mut request =
            Self::new(query.unwrap_or_default()).variables(variables.unwrap_or_default());
        request.operation_name = operation_name.filter(|name| !name.is_empty());
        let extensions = extensions.iter().flat_map(|it| it.iter());
        request
            .extensions
            .extend(extensions.map(|(name, value)| (name.to_string(), value.clone())));
        request
    }
}

impl TryFrom<Parameters<String>> for Parameters {
    type Error = String;

    fn try_from(in_url: Parameters<String>) -> Result<Self, String> {
        let object = |name: &str, text: Option<String>| {
            let parsed = text.filter(|text| !text.is_empty()).map(|text| parse(&text)).transpose();
            parsed.map_err(|error| format!("`{name}` is not a JSON object: {error}"))
        };
        let Parameters { query, operation_name, variables, extensions } = in_url;
        Ok(Self {
            query,
            operation_name,
            variables: object("variables", variables)?,
            extensions: object("extensions", extensions)?,
        })
    }
}

#[derive(Serialize)]
struct Body<'a> {
    /// Absent if the request failed before it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<&'a Value>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    errors: &'a [ServerError],
}

impl Body<'_> {
    fn json(&self) -> Vec<u8> {
        let mut json = Vec::with_capacity(TYPICAL_RESPONSE_BYTES);
        serde_json::to_writer(&mut json, self).expect("GraphQL values always serialize");
        json
    }
}

/// A request within its client's rate. Any other is refused before its body is read.
pub struct Admitted {
    asker: Asker,
    client: Client,
}

impl FromRequestParts<Arc<Server>> for Admitted {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Server>) -> Result<Self, Response> {
        let (headers, Peer(peer)) =
            (&parts.headers, parts.extensions.get().expect("every connection has one"));
        let (asker, client) =
            (server.asker(|name| header(headers, name)), server.rate.client(peer.ip(), headers));
        server.charge(&asker, client).map(|()| Self { asker, client }).map_err(|error| {
            let refusal = reply(
                headers,
                StatusCode::TOO_MANY_REQUESTS,
                Body { data: None, errors: &[error] },
            );
            ([(RETRY_AFTER, "1")], refusal).into_response()
        })
    }
}

pub async fn get(
    State(server): State<Arc<Server>>,
    Admitted { asker, client }: Admitted,
    headers: HeaderMap,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
    parameters: Result<Query<Parameters<String>>, QueryRejection>,
) -> Response {
    if let Ok(upgrade) = upgrade {
        return websocket::accept(server, upgrade, headers, client);
    }
    let parameters =
        parameters.map_err(|_| NO_QUERY.to_owned()).and_then(|Query(it)| it.try_into());
    match parameters {
        Ok(parameters) => run(&server, asker, &headers, Method::GET, parameters).await,
        Err(cause) => refuse(&headers, StatusCode::BAD_REQUEST, cause),
    }
}

pub async fn post(
    State(server): State<Arc<Server>>,
    Admitted { asker, .. }: Admitted,
    headers: HeaderMap,
    request: Request,
) -> Response {
    // A browser sends other types across origins without asking first.
    let media_type = header(&headers, "content-type").and_then(|value| value.split(';').next());
    if !media_type
        .is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case("application/json"))
    {
        return refuse(
            &headers,
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "send the request with `Content-Type: application/json`",
        );
    }
    let Ok(body) = timeout(server.patience, Bytes::from_request(request, &())).await else {
        return refuse(&headers, StatusCode::REQUEST_TIMEOUT, "the request's body came too slowly");
    };
    let body = match body {
        Ok(body) => body,
        Err(rejection) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            let error = coded(
                Code::TooCostly,
                format!(
                    "the request is larger than the limit of {} bytes",
                    server.max_request_bytes
                ),
            );
            return reply(&headers, rejection.status(), Body { data: None, errors: &[error] });
        }
        Err(rejection) => {
            return refuse(&headers, rejection.status(), "the request's body could not be read");
        }
    };
    match str::from_utf8(&body).map_err(|error| error.to_string()).and_then(parse) {
        Ok(parameters) => run(&server, asker, &headers, Method::POST, parameters).await,
        Err(error) => refuse(
            &headers,
            StatusCode::BAD_REQUEST,
            format!("the body is not a GraphQL request: {error}"),
        ),
    }
}

/// Text is mended as it is in files, so that `publish` and `import` take the same events.
pub(super) fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T, String> {
    serde_json::from_str(&crate::source::json::mend(json)).map_err(|error| error.to_string())
}

async fn run(
    server: &Server,
    asker: Asker,
    headers: &HeaderMap,
    method: Method,
    parameters: Parameters,
) -> Response {
    if parameters.query.is_none() && parameters.extensions.is_none() {
        return refuse(headers, StatusCode::BAD_REQUEST, NO_QUERY);
    }
    let accepted = header(headers, "accept").unwrap_or_default();
    // Some clients accept a stream for every operation, and for a query JSON is the better answer.
    let (takes_stream, takes_json) =
        (accepted.contains("text/event-stream"), accepted.contains("json"));
    let response = match server.api.prepare(parameters.into(), asker) {
        Ok(prepared) => match prepared.kind() {
            OperationType::Mutation if method == Method::GET => {
                let refusal =
                    refuse(headers, StatusCode::METHOD_NOT_ALLOWED, "send a mutation by POST");
                return ([(ALLOW, "POST")], refusal).into_response();
            }
            kind if takes_stream && (kind == OperationType::Subscription || !takes_json) => {
                return sse::respond(server, server.api.execute_stream(prepared));
            }
            OperationType::Subscription => {
                let advice = "subscribe with `Accept: text/event-stream`, or over a WebSocket with the graphql-transport-ws protocol";
                return refuse(headers, StatusCode::BAD_REQUEST, advice);
            }
            _ => server.api.execute(prepared).await,
        },
        Err(error) if takes_stream && !takes_json => {
            return sse::respond(
                server,
                stream::iter([async_graphql::Response::from_errors(vec![error])]),
            );
        }
        Err(error) => async_graphql::Response::from_errors(vec![error]),
    };
    // Only an error from a field has a path.
    let has_run =
        response.errors.is_empty() || response.errors.iter().any(|error| !error.path.is_empty());
    // Clients of the older media type read errors only from a 200.
    let status = if has_run || media_type(headers) == JSON {
        StatusCode::OK
    } else {
        StatusCode::BAD_REQUEST
    };
    let body = Body { data: has_run.then_some(&response.data), errors: &response.errors };
    let is_anonymous =
        ["authorization", "x-viewer"].iter().all(|name| !headers.contains_key(*name));
    if method == Method::GET && is_anonymous && body.errors.is_empty() {
        return reply_for_anyone(headers, body.json());
    }
    reply(headers, status, body)
}

fn media_type(headers: &HeaderMap) -> &'static str {
    let accepted = header(headers, "accept").unwrap_or_default();
    if accepted.contains("application/graphql-response+json") { GRAPHQL_RESPONSE } else { JSON }
}

fn refuse(headers: &HeaderMap, status: StatusCode, message: impl Into<String>) -> Response {
    reply(headers, status, Body { data: None, errors: &[coded(Code::BadUserInput, message)] })
}

fn reply(headers: &HeaderMap, status: StatusCode, body: Body) -> Response {
    let fields = [(CONTENT_TYPE, media_type(headers)), (CACHE_CONTROL, "no-store")];
    (status, fields.map(|(name, value)| (name, HeaderValue::from_static(value))), body.json())
        .into_response()
}

/// Any cache may keep it, but must ask again each time: a takedown has to show at once.
fn reply_for_anyone(headers: &HeaderMap, json: Vec<u8>) -> Response {
    let tag = format!("\"{:x}\"", SipHasher13::new().hash(&json));
    let is_unchanged = header(headers, "if-none-match").is_some_and(|held| held.contains(&tag));
    // Weak, as the same answer may be compressed or not.
    let fields = [
        (ETAG, format!("W/{tag}")),
        (CACHE_CONTROL, "public, no-cache".into()),
        (VARY, "accept, authorization, x-viewer".into()),
    ];
    if is_unchanged {
        return (StatusCode::NOT_MODIFIED, fields).into_response();
    }
    (fields, [(CONTENT_TYPE, media_type(headers))], json).into_response()
}
