//! Responses to GraphQL requests over HTTP: their bodies, statuses and headers.

use async_graphql::{ServerError, Value};
use axum::body::Bytes;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, ETAG, RETRY_AFTER, VARY};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use siphasher::sip::SipHasher13;

use super::auth::header;
use crate::graphql::{Code, coded, write_json};

const JSON: &str = "application/json; charset=utf-8";
const GRAPHQL_RESPONSE: &str = "application/graphql-response+json; charset=utf-8";
/// Most pages fit, so the buffer is not grown and copied.
const TYPICAL_RESPONSE_BYTES: usize = 16 << 10;

#[derive(Serialize)]
struct Body<'a> {
    /// Absent if the request failed before it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<&'a Value>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    errors: &'a [ServerError],
}

pub fn body(data: Option<&Value>, errors: &[ServerError]) -> Bytes {
    write_json(&Body { data, errors }, TYPICAL_RESPONSE_BYTES).into()
}

/// The reply to a request with these headers.
#[derive(Clone, Copy)]
pub struct Reply<'a>(pub &'a HeaderMap);

impl Reply<'_> {
    fn media_type(self) -> &'static str {
        let accepted = header(self.0, "accept").unwrap_or_default();
        if accepted.contains("application/graphql-response+json") { GRAPHQL_RESPONSE } else { JSON }
    }

    pub fn private(self, status: StatusCode, json: Bytes) -> Response {
        let fields = [(CONTENT_TYPE, self.media_type()), (CACHE_CONTROL, "no-store")];
        (status, fields.map(|(name, value)| (name, HeaderValue::from_static(value))), json)
            .into_response()
    }

    /// Any cache may keep it, but must ask again each time: a takedown has to show at once.
    pub fn public(self, json: Bytes) -> Response {
        let tag = format!("\"{:x}\"", SipHasher13::new().hash(&json));
        let is_unchanged = header(self.0, "if-none-match").is_some_and(|held| held.contains(&tag));
        // Weak, as the same answer may be compressed or not.
        let fields = [
            (ETAG, format!("W/{tag}")),
            (CACHE_CONTROL, "public, no-cache".into()),
            (VARY, "accept, authorization, x-viewer".into()),
        ];
        if is_unchanged {
            return (StatusCode::NOT_MODIFIED, fields).into_response();
        }
        (fields, [(CONTENT_TYPE, self.media_type())], json).into_response()
    }

    pub fn with_errors(self, response: &async_graphql::Response) -> Response {
        // Only an error from a field has a path.
        let has_run = response.errors.iter().any(|error| !error.path.is_empty());
        // Clients of the older media type read errors only from a 200.
        let is_ok = has_run || self.media_type() == JSON;
        let status = if is_ok { StatusCode::OK } else { StatusCode::BAD_REQUEST };
        self.private(status, body(has_run.then_some(&response.data), &response.errors))
    }

    pub fn refusal(self, status: StatusCode, error: ServerError) -> Response {
        self.private(status, body(None, &[error]))
    }

    pub fn bad_input(self, status: StatusCode, message: impl Into<String>) -> Response {
        self.refusal(status, coded(Code::BadUserInput, message))
    }

    pub fn too_many(self, error: ServerError) -> Response {
        ([(RETRY_AFTER, "1")], self.refusal(StatusCode::TOO_MANY_REQUESTS, error)).into_response()
    }
}
