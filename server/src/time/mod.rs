//! Time as the store keeps it.

mod date_time;

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use chrono::Utc;

pub use self::date_time::DateTime;

/// Microseconds since the Unix epoch.
pub type Micros = i64;

pub const SECOND: Micros = 1_000_000;

/// The wall clock, held still while it is set back: an undated event must not look older than the last.
pub fn now() -> Micros {
    static LATEST: AtomicI64 = AtomicI64::new(0);
    let now = Utc::now().timestamp_micros();
    LATEST.fetch_max(now, Ordering::Relaxed).max(now)
}

pub fn micros(duration: Duration) -> Micros {
    duration.as_micros().try_into().unwrap_or(Micros::MAX)
}

pub fn to_datetime(at: Micros) -> chrono::DateTime<Utc> {
    chrono::DateTime::from_timestamp_micros(at).unwrap_or_default()
}

pub fn parse(rfc3339: &str) -> Option<Micros> {
    Some(chrono::DateTime::parse_from_rfc3339(rfc3339).ok()?.timestamp_micros())
}
