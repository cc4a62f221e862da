//! GraphiQL at `/playground`. `build.rs` prepares the page and its third-party files.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{Html, IntoResponse, Redirect};
use axum::routing::get;
use axum::{Json, Router};

const PAGE: &str = include_str!(concat!(env!("OUT_DIR"), "/playground.html"));
const SCRIPT: &str = include_str!("../../playground/playground.js");

/// Versioned paths and their contents. Empty when the page loads them from a CDN.
static ASSETS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/playground_assets.rs"));

/// One tab each, in this order.
const EXAMPLES: &[&str] = &[
    include_str!("../../playground/examples/hot.graphql"),
    include_str!("../../playground/examples/following.graphql"),
    include_str!("../../playground/examples/mentions.graphql"),
    include_str!("../../playground/examples/category.graphql"),
    include_str!("../../playground/examples/paging.graphql"),
    include_str!("../../playground/examples/new-posts.graphql"),
];

const JAVASCRIPT: &str = "text/javascript; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
/// Safe because an asset's path holds its version.
const CACHE_FOREVER: &str = "public, max-age=31536000, immutable";

/// The playground page and everything it loads. It expects the API beside it, at `/graphql`.
pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    Router::new()
        .route("/playground", get(Html(PAGE)))
        // The page's relative URLs resolve only without the trailing slash.
        .route("/playground/", get(Redirect::permanent("../playground")))
        .route("/playground/playground.js", get(([(CONTENT_TYPE, JAVASCRIPT)], SCRIPT)))
        .route("/playground/examples.json", get(Json(EXAMPLES)))
        .route("/playground/assets/{*path}", get(asset))
}

async fn asset(Path(path): Path<String>) -> Result<impl IntoResponse, StatusCode> {
    let &(_, contents) =
        ASSETS.iter().find(|(known_path, _)| *known_path == path).ok_or(StatusCode::NOT_FOUND)?;
    let content_type = if path.ends_with(".css") { CSS } else { JAVASCRIPT };
    let headers = [(CONTENT_TYPE, content_type), (CACHE_CONTROL, CACHE_FOREVER)];
    Ok((headers, contents))
}
