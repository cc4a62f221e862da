//! What one system did in each of the interleaved rounds.

use std::time::Duration;

use super::systems::System;
use crate::percentile;

#[derive(Clone, Default)]
pub struct Rounds {
    rates: Vec<f64>,
    latencies: Vec<Duration>,
}

impl Rounds {
    pub fn add(&mut self, latencies: Vec<Duration>, duration: Duration) {
        self.rates.push(latencies.len() as f64 / duration.as_secs_f64());
        self.latencies.extend(latencies);
    }

    pub fn rate(&self) -> f64 {
        Spread::of(self.rates.clone()).median
    }

    pub fn p99_milliseconds(&self) -> f64 {
        percentile(&mut self.latencies.clone(), 0.99)
    }

    /// Each round is set against the peer's same round, which met about the same noise.
    pub fn ratio_to(&self, peer: &Self) -> Spread {
        Spread::of(self.rates.iter().zip(&peer.rates).map(|(own, peer)| own / peer).collect())
    }
}

pub struct Spread {
    pub low: f64,
    pub median: f64,
    pub high: f64,
}

impl Spread {
    fn of(mut values: Vec<f64>) -> Self {
        values.sort_by(f64::total_cmp);
        Self { low: values[0], median: values[values.len() / 2], high: values[values.len() - 1] }
    }
}

/// One workload on every system.
pub struct Comparison {
    pub name: String,
    pub by_system: [Rounds; System::ALL.len()],
}

impl Comparison {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), by_system: Default::default() }
    }

    /// Feedloom's to PostGraphile, on SQLite and on PostgreSQL.
    pub fn ratios(&self) -> [Spread; 2] {
        let [sqlite, postgres, peer] = &self.by_system;
        [sqlite.ratio_to(peer), postgres.ratio_to(peer)]
    }
}
