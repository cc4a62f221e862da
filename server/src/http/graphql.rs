//! GraphQL over HTTP. async-graphql's own extractor reads bodies of any size and runs mutations sent by GET.

use std::sync::Arc;

use async_graphql::parser::types::OperationType;
use async_graphql::{ServerError, Value, Variables};
use axum::body::Bytes;
use axum::extract::rejection::{BytesRejection, QueryRejection};
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::{Query, State};
use axum::http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};

use super::auth::header;
use super::{Server, websocket};
use crate::graphql::{Code, coded};

const JSON: &str = "application/json; charset=utf-8";
const GRAPHQL_RESPONSE: &str = "application/graphql-response+json; charset=utf-8";
/// Most pages fit, so the buffer is not grown and copied.
const TYPICAL_RESPONSE_BYTES: usize = 16 << 10;

/// `V` is an object in a body, and JSON text in a URL.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with `query`")]
pub struct Parameters<V = Variables> {
    query: String,
    operation_name: Option<String>,
    variables: Option<V>,
}

impl From<Parameters> for async_graphql::Request {
    fn from(parameters: Parameters) -> Self {
        let mut request =
            Self::new(parameters.query).variables(parameters.variables.unwrap_or_default());
        request.operation_name = parameters.operation_name.filter(|name| !name.is_empty());
        request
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

pub async fn get(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
    parameters: Result<Query<Parameters<String>>, QueryRejection>,
) -> Response {
    if let Ok(upgrade) = upgrade {
        return websocket::accept(server, upgrade, headers);
    }
    let Ok(Query(Parameters { query, operation_name, variables })) = parameters else {
        return refuse(
            &headers,
            StatusCode::BAD_REQUEST,
            "give one `query` parameter, or explore the API at /playground",
        );
    };
    match variables
        .filter(|text| !text.is_empty())
        .map(|text| serde_json::from_str(&text))
        .transpose()
    {
        Ok(variables) => {
            run(&server, &headers, Method::GET, Parameters { query, operation_name, variables })
                .await
        }
        Err(error) => refuse(
            &headers,
            StatusCode::BAD_REQUEST,
            format!("`variables` is not a JSON object: {error}"),
        ),
    }
}

pub async fn post(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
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
        Ok(parameters) => run(&server, &headers, Method::POST, parameters).await,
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
    headers: &HeaderMap,
    method: Method,
    parameters: Parameters,
) -> Response {
    let response =
        match server.api.prepare(parameters.into(), server.asker(|name| header(headers, name))) {
            Ok(prepared) => match prepared.kind() {
                OperationType::Mutation if method == Method::GET => {
                    return (
                        [(ALLOW, "POST")],
                        refuse(headers, StatusCode::METHOD_NOT_ALLOWED, "send a mutation by POST"),
                    )
                        .into_response();
                }
                OperationType::Subscription => {
                    return refuse(
                        headers,
                        StatusCode::BAD_REQUEST,
                        "subscribe over a WebSocket, with the graphql-transport-ws protocol",
                    );
                }
                _ => server.api.execute(prepared).await,
            },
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
    reply(
        headers,
        status,
        Body { data: has_run.then_some(&response.data), errors: &response.errors },
    )
}

fn media_type(headers: &HeaderMap) -> &'static str {
    let accepted = header(headers, "accept").unwrap_or_default();
    if accepted.contains("application/graphql-response+json") { GRAPHQL_RESPONSE } else { JSON }
}

fn refuse(headers: &HeaderMap, status: StatusCode, message: impl Into<String>) -> Response {
    reply(headers, status, Body { data: None, errors: &[coded(Code::BadUserInput, message)] })
}

fn reply(headers: &HeaderMap, status: StatusCode, body: Body) -> Response {
    let mut json = Vec::with_capacity(TYPICAL_RESPONSE_BYTES);
    serde_json::to_writer(&mut json, &body).expect("GraphQL values always serialize");
    // A response depends on who asked and changes with the next event, so no cache may keep it.
    let fields = [(CONTENT_TYPE, media_type(headers)), (CACHE_CONTROL, "no-store")];
    (status, fields.map(|(name, value)| (name, HeaderValue::from_static(value))), json)
        .into_response()
}
