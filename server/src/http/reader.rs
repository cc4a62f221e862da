//! The reader at `/`: a small front end that uses only the public API.

use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use rust_embed::Embed;

/// It shows strangers' text and URLs, so no script or style but its own may run.
const POLICY: &str =
    "default-src 'self'; img-src 'self' https: data:; base-uri 'none'; form-action 'self'";

#[derive(Embed)]
#[folder = "reader"]
struct Files;

/// It expects the API beside it, at `/graphql`.
pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    Router::new()
        .route("/", get(async || file("index.html")))
        .route("/reader/{name}", get(async |Path(name): Path<String>| file(&name)))
}

fn file(name: &str) -> Response {
    let Some(file) = Files::get(name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "no-referrer"),
        (CACHE_CONTROL, "no-cache"),
    ];
    (headers, [(CONTENT_TYPE, format!("{}; charset=utf-8", file.metadata.mimetype()))], file.data)
        .into_response()
}
