//! What the process counts and times, for Prometheus.

use std::sync::LazyLock;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    // From a quarter of a millisecond to 16 s.
    let seconds = || Histogram::new(exponential_buckets(0.00025, 2.0, 17));
    Metrics {
        events: Counter::default(),
        commit_seconds: seconds(),
        failed_commits: Counter::default(),
        query_seconds: seconds(),
        shared_responses: Counter::default(),
        subscriptions: Gauge::default(),
    }
});

pub struct Metrics {
    pub events: Counter,
    pub commit_seconds: Histogram,
    pub failed_commits: Counter,
    pub query_seconds: Histogram,
    pub shared_responses: Counter,
    pub subscriptions: Gauge,
}

impl Metrics {
    pub fn register(&self, registry: &mut Registry) {
        let Self {
            events,
            commit_seconds,
            failed_commits,
            query_seconds,
            shared_responses,
            subscriptions,
        } = self;
        registry.register("events", "Events applied or already known", events.clone());
        registry.register("commit_seconds", "The time of a batch", commit_seconds.clone());
        registry.register("failed_commits", "Tries of a batch that failed", failed_commits.clone());
        registry.register("query_seconds", "The time of a query", query_seconds.clone());
        registry.register(
            "shared_responses",
            "Queries answered without running",
            shared_responses.clone(),
        );
        registry.register("subscriptions", "Open subscriptions", subscriptions.clone());
    }
}
