//! How a live source is doing, for operators and for the `sources` query.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use feedloom_entity::source;
use parking_lot::Mutex;

use crate::event::Reason;
use crate::time::{self, SECOND};

const RATE_SECONDS: i64 = 60;

pub type SharedStatus = Arc<Mutex<Status>>;

/// Anyone can read this, so it holds no URL beyond a host's name.
#[derive(Clone, Debug, Default)]
pub struct Status {
    pub name: String,
    /// How far it has been committed.
    pub stored: Option<source::Model>,
    /// The last block that upstream can give.
    pub head: Option<u32>,
    /// Another server runs it, or none does yet.
    pub is_standby: bool,
    pub connected: bool,
    pub blocks_per_second: Option<f64>,
    pub last_error: Option<String>,
    /// Since this process started.
    pub rejected: BTreeMap<Reason, u64>,
    /// Events committed, by the second.
    recent: BTreeMap<i64, u64>,
}

impl Status {
    pub fn shared(name: String) -> SharedStatus {
        Arc::new(Mutex::new(Self { name, ..Default::default() }))
    }

    /// Notes a fault upstream, and logs it unless it only goes on.
    pub fn fail(&mut self, message: String) {
        if self.connected || self.last_error.as_ref() != Some(&message) {
            tracing::warn!("{}: {message}", self.name);
        }
        (self.connected, self.last_error) = (false, Some(message));
    }

    /// The stored position, or a blank one for a new store.
    pub fn start(&self) -> source::Model {
        self.stored
            .clone()
            .unwrap_or(source::Model { name: self.name.clone(), ..Default::default() })
    }

    pub fn count_events(&mut self, count: u64) {
        let second = time::now() / SECOND;
        *self.recent.entry(second).or_default() += count;
        self.recent.retain(|at, _| *at >= second - RATE_SECONDS);
    }

    /// Without the second that is under way.
    pub fn recent_rates(&self) -> Vec<u64> {
        let now = time::now() / SECOND;
        (now - RATE_SECONDS..now)
            .map(|second| self.recent.get(&second).copied().unwrap_or(0))
            .collect()
    }

    pub fn lag(&self) -> Option<Duration> {
        let lag = time::now().saturating_sub(self.stored.as_ref()?.time?);
        Some(Duration::from_micros(lag.try_into().unwrap_or(0)))
    }

    pub fn block(&self) -> Option<u32> {
        self.stored.as_ref()?.position.try_into().ok()
    }

    pub fn blocks_behind(&self) -> Option<u32> {
        Some(self.head?.saturating_sub(self.block()?))
    }

    pub fn seconds_left(&self) -> Option<u32> {
        match self.blocks_behind()? {
            0 => Some(0),
            behind => Some((f64::from(behind) / self.blocks_per_second?).ceil() as u32),
        }
    }
}
