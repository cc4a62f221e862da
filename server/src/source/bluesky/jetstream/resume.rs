//! Where a stream picks up, and whether anything was missed.
//!
//! Events are safe to apply twice, so whenever a `seq` is in doubt the stream resumes by time, early.

use feedloom_entity::source::{self, Gap};

use super::frames::StreamEvent;
use super::host::Protocol;
use crate::time::{self, Micros, SECOND};

/// A host's times can step back a little.
const REWIND: Micros = 5 * SECOND;
/// Each host dates an event by when it heard of it.
const REWIND_ACROSS_HOSTS: Micros = 60 * SECOND;
const MAX_CLOCK_LEAD: Micros = 60 * SECOND;
/// Jetstream reads a smaller cursor as a `seq`.
const LEAST_TIME: Micros = 1_000_000_000_000_000;

/// The state of one connection.
pub struct Resume {
    /// Includes the events that have been read and not yet submitted.
    pub at: source::Model,
    host: String,
    /// The `seq` to ask for.
    seq: Option<i64>,
    /// Of the last event before this connection.
    last_time: Option<Micros>,
    is_first: bool,
    /// Only some accounts are followed, so a stretch with no events is no sign of a gap.
    may_be_quiet: bool,
    /// The host has said that it no longer has what was asked for.
    pub is_outdated: bool,
}

pub enum Arrival {
    New,
    /// It may have been counted before.
    Overlap,
    /// The `seq` that was asked for means something else now.
    Renumbered,
}

impl Resume {
    pub fn new(at: source::Model, host: &str, may_be_quiet: bool) -> Self {
        let seq =
            Some(at.position).filter(|it| at.host.as_deref() == Some(host) && Some(*it) != at.time);
        Self {
            host: host.to_owned(),
            seq,
            last_time: at.time,
            is_first: true,
            may_be_quiet,
            is_outdated: false,
            at,
        }
    }

    fn rewind(&self) -> Micros {
        if self.at.host.as_ref() == Some(&self.host) { REWIND } else { REWIND_ACROSS_HOSTS }
    }

    pub fn cursor(&self, protocol: Protocol) -> Option<i64> {
        let by_time = self.last_time.map(|time| time.saturating_sub(self.rewind()).max(LEAST_TIME));
        self.seq.filter(|_| protocol == Protocol::Second).or(by_time)
    }

    pub fn is_by_seq(&self) -> bool {
        self.seq.is_some() && self.is_first
    }

    /// Makes this connection, or else the next, resume by time.
    pub fn forget_seq(&mut self) {
        self.seq = None;
        self.at.position = self.at.time.unwrap_or_default();
    }

    /// Moves past an event, unless it shows that the host has renumbered.
    pub fn pass(&mut self, event: &StreamEvent) -> Arrival {
        if self.is_first && !self.begin_with(event) {
            self.forget_seq();
            return Arrival::Renumbered;
        }
        let is_new = match (self.seq, event.seq) {
            (Some(resumed), Some(seq)) => seq > resumed,
            // A position with no host is only when we first connected, by our own clock.
            _ if self.at.host.is_none() => {
                (self.at.time, self.last_time) = (None, None);
                true
            }
            _ => Some(event.time) > self.last_time,
        };
        // Through an overlap the old position stands, so that a restart rewinds as far again.
        if !is_new {
            return Arrival::Overlap;
        }
        // Resuming from a time in the future would skip to the live tip.
        let now = time::now();
        let believed = Some(event.time).filter(|time| *time <= now + MAX_CLOCK_LEAD);
        let latest = self.at.time.max(believed).unwrap_or(now);
        (self.at.time, self.at.position) = (Some(latest), event.seq.unwrap_or(latest));
        if self.at.host.as_ref() != Some(&self.host) {
            self.at.host = Some(self.host.clone());
        }
        Arrival::New
    }

    /// Judges a connection by its first event, which should be one that was seen before.
    fn begin_with(&mut self, event: &StreamEvent) -> bool {
        if let Some(last) = self.last_time {
            let skipped = event.time.saturating_sub(last);
            let has_gap = if self.is_outdated {
                skipped > 0
            } else {
                !self.may_be_quiet && skipped > self.rewind()
            };
            match (self.seq, event.seq) {
                (Some(asked), Some(seq))
                    if seq == asked && skipped.unsigned_abs() <= REWIND.unsigned_abs() => {}
                (Some(_), Some(_)) => return false,
                _ if has_gap => {
                    tracing::warn!(
                        "bluesky: {} no longer has {} s of events",
                        self.host,
                        skipped / SECOND
                    );
                    self.at.add_gap(Gap { from: last, until: event.time });
                }
                _ => {}
            }
        }
        self.is_first = false;
        true
    }
}
