//! `/healthz`, `/readyz` and `/metrics`.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;
use tokio::time::timeout;

use crate::feeds::Feeds;
use crate::index::Writer;
use crate::metrics::METRICS;
use crate::source::status::SharedStatus;

/// A database that takes longer than this to answer is as good as gone.
const PATIENCE: Duration = Duration::from_secs(3);
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub struct Monitor {
    pub feeds: Arc<Feeds>,
    pub writer: Writer,
    pub sources: Vec<SharedStatus>,
}

impl Monitor {
    pub fn routes(self) -> Router {
        Router::new()
            .route("/healthz", get("ok\n"))
            .route("/readyz", get(readiness))
            .route("/metrics", get(metrics))
            .with_state(Arc::new(self))
    }
}

/// A source's upstream plays no part: what is stored can be served without it.
async fn readiness(State(monitor): State<Arc<Monitor>>) -> (StatusCode, &'static str) {
    if !matches!(timeout(PATIENCE, monitor.feeds.latest_commit()).await, Ok(Ok(_))) {
        (StatusCode::SERVICE_UNAVAILABLE, "the database cannot be read, or its replica lags\n")
    } else if monitor.writer.is_failing() {
        (StatusCode::SERVICE_UNAVAILABLE, "the database cannot be written; the log has the cause\n")
    } else {
        (StatusCode::OK, "ready\n")
    }
}

async fn metrics(State(monitor): State<Arc<Monitor>>) -> impl IntoResponse {
    let mut registry = Registry::with_prefix("feedloom");
    METRICS.register(&mut registry);
    register_sources(&mut registry, &monitor.sources);
    if let Ok(Ok(count)) = timeout(PATIENCE, monitor.feeds.queued_actions()).await {
        let help = "Actions that are pending, failing or held";
        registry.register("queued_actions", help, ConstGauge::new(count));
    }
    let mut text = String::new();
    encode(&mut text, &registry).expect("a string takes any text");
    ([(CONTENT_TYPE, OPEN_METRICS)], text)
}

fn register_sources(registry: &mut Registry, sources: &[SharedStatus]) {
    let [leading, connected] = [(); 2].map(|()| Family::<_, Gauge>::default());
    let lag = Family::<_, Gauge<f64, AtomicU64>>::default();
    let rejected = Family::<_, Counter>::default();
    for source in sources {
        let status = source.lock();
        let name = [("source", status.name.clone())];
        leading.get_or_create(&name).set((!status.is_standby).into());
        connected.get_or_create(&name).set(status.connected.into());
        if let Some(behind) = status.lag() {
            lag.get_or_create(&name).set(behind.as_secs_f64());
        }
        for (reason, count) in &status.rejected {
            // The encoder escapes nothing.
            let reason = ("reason", reason.replace(['"', '\\'], ""));
            rejected.get_or_create(&[name[0].clone(), reason]).inc_by(*count);
        }
    }
    registry.register("source_leading", "Whether this server runs the source", leading);
    registry.register("source_connected", "Whether its upstream answers", connected);
    registry.register("source_lag_seconds", "The age of its last committed event", lag);
    registry.register("source_rejected", "Its records that were left out", rejected);
}
