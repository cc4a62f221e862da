//! How a live source is doing, for operators and for the `sources` query.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::event::Reason;

pub type SharedStatus = Arc<Mutex<Status>>;

/// Anyone can read this, so it holds no URL beyond a host's name.
#[derive(Clone, Debug, Default)]
pub struct Status {
    pub name: &'static str,
    /// The last block committed.
    pub position: Option<u32>,
    /// The last block that upstream can give.
    pub head: Option<u32>,
    pub connected: bool,
    pub blocks_per_second: Option<f64>,
    pub last_error: Option<String>,
    /// Since this process started.
    pub rejected: BTreeMap<Reason, u64>,
}

impl Status {
    pub fn blocks_behind(&self) -> Option<u32> {
        Some(self.head?.saturating_sub(self.position?))
    }

    pub fn seconds_left(&self) -> Option<u32> {
        match self.blocks_behind()? {
            0 => Some(0),
            behind => Some((f64::from(behind) / self.blocks_per_second?).ceil() as u32),
        }
    }
}
