//! The HTTP server: GraphQL over GET, POST, WebSocket and SSE, the reader, the playground and health checks.

mod auth;
mod clients;
mod connections;
mod exchange;
mod feed_generator;
mod graphql;
mod jwt;
mod limits;
mod monitor;
mod parameters;
mod playground;
mod reader;
mod reply;
mod shared_responses;
mod sse;
mod websocket;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use axum::http::header::RETRY_AFTER;
use axum::http::{HeaderValue, Method};
use axum::routing::get;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower_http::compression::predicate::{DefaultPredicate, Predicate, SizeAbove};
use tower_http::compression::{CompressionLayer, CompressionLevel};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

pub use auth::AdminToken;
pub use clients::Clients;
pub use feed_generator::FeedGenerator;
pub use jwt::{JwtSettings, JwtVerifier};
pub use limits::ClientLimits;
pub use monitor::Monitor;
pub use shared_responses::SharedResponses;

use crate::feeds::Feeds;
use crate::graphql::Api;

pub struct Server {
    pub api: Api,
    pub feeds: Arc<Feeds>,
    pub responses: SharedResponses,
    pub admin_token: Option<AdminToken>,
    pub jwt: Option<JwtVerifier>,
    pub limits: ClientLimits,
    pub clients: Clients,
    /// Empty allows any.
    pub cors_origins: Vec<HeaderValue>,
    pub stopping: CancellationToken,
    /// Open connections, and the WebSockets that outlive them.
    pub sockets: TaskTracker,
}

impl Server {
    pub fn router(self: &Arc<Self>) -> Router {
        // Any origin is safe by default: credentials travel in headers, never in cookies.
        let origins = if self.cors_origins.is_empty() {
            AllowOrigin::any()
        } else {
            self.cors_origins.clone().into()
        };
        let cors = CorsLayer::new()
            .allow_origin(origins)
            .allow_methods([Method::GET, Method::POST])
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers([RETRY_AFTER])
            .max_age(Duration::from_hours(2));
        // Less fits one packet anyway.
        let worth_compressing = DefaultPredicate::new().and(SizeAbove::new(1024));
        let endpoint = get(graphql::get).post(graphql::post).layer(cors);
        Router::new()
            .route("/graphql", endpoint)
            .merge(reader::routes())
            .merge(playground::routes())
            .layer(
                CompressionLayer::new()
                    .quality(CompressionLevel::Fastest)
                    .compress_when(worth_compressing),
            )
            .with_state(self.clone())
    }
}

/// Reads origins as people type them. `*` among them allows any.
pub fn cors_origins(typed: &[String]) -> anyhow::Result<Vec<HeaderValue>> {
    if typed.iter().any(|origin| origin.trim() == "*") {
        return Ok(Vec::new());
    }
    let parse = |typed: &String| {
        let origin = typed.trim().trim_end_matches('/').to_ascii_lowercase();
        let is_origin = origin
            .split_once("://")
            .is_some_and(|(_, host)| !host.is_empty() && !host.contains('/'));
        let origin = origin.parse().ok().filter(|_| is_origin);
        origin.with_context(|| {
            format!("the CORS origin {typed:?} should look like https://example.com")
        })
    };
    typed.iter().map(parse).collect()
}
