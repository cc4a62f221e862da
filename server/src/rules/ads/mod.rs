//! The rules of Native Ads: what marks a post, what each step does, and when an ad runs.
//!
//! They touch no table and read no clock, so a replay gives the same result.

mod steps;

use feedloom_entity::ad::{self, State};
use feedloom_entity::ad_settings;
use serde_json::Value;

pub use self::steps::Market;
use crate::time::{Micros, SECOND};

const MINUTE: Micros = 60 * SECOND;
const MAX_TYPE_CHARS: usize = 16;
const DEFAULT_DELAY_MINUTES: i64 = 1440;
/// A year, and a billion tokens. They keep every product of the two within an integer.
pub const MAX_MINUTES: i64 = 366 * 1440;
pub const MAX_AMOUNT: i64 = 1_000_000_000_000;
pub const LONGEST_RUN: Micros = MAX_MINUTES * MINUTE;

/// The type and properties with which a post's `extra` marks it as an ad, if it does.
pub fn marking(extra: Option<&str>) -> Option<(String, Value)> {
    let mut extra: Value =
        serde_json::from_str(extra.filter(|it| it.contains("\"native_ad\""))?).ok()?;
    let marking = extra.pointer_mut("/metadata/native_ad")?;
    let kind =
        marking["type"].as_str().filter(|it| (1..=MAX_TYPE_CHARS).contains(&it.chars().count()))?;
    Some((kind.to_owned(), marking.get_mut("properties").filter(|it| it.is_object())?.take()))
}

/// How many minutes ahead a slot must be.
pub fn delay(settings: &ad_settings::Model) -> i64 {
    settings.scheduled_delay.unwrap_or(DEFAULT_DELAY_MINUTES)
}

/// Paying less than the bid shortens the run in proportion.
pub fn run_minutes(ad: &ad::Model) -> i64 {
    if ad.state == State::Funded && ad.paid < ad.bid {
        ad.minutes * ad.paid / ad.bid
    } else {
        ad.minutes
    }
}

/// When it starts and ends, once it has been given a slot.
pub fn slot(ad: &ad::Model) -> Option<(Micros, Micros)> {
    matches!(ad.state, State::Approved | State::Funded)
        .then(|| (ad.starts_at, ad.starts_at + run_minutes(ad) * MINUTE))
}

/// A stored state, as it looks at some time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Draft,
    Submitted,
    Approved,
    Expired,
    Scheduled,
    OnAir,
    Finished,
    Edited,
}

impl Status {
    pub fn of(ad: &ad::Model, at: Micros) -> Self {
        match (ad.state, slot(ad)) {
            (State::Submitted, _) => Self::Submitted,
            (_, None) => Self::Draft,
            (State::Approved, Some((start, _))) if at > start => Self::Expired,
            (_, Some((_, end))) if at >= end => Self::Finished,
            _ if ad.needs_review => Self::Edited,
            (State::Approved, _) => Self::Approved,
            (_, Some((start, _))) if at < start => Self::Scheduled,
            _ => Self::OnAir,
        }
    }

    /// Whether the ad has a slot that it can still use.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Approved | Self::Scheduled | Self::OnAir | Self::Edited)
    }
}
