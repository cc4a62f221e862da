//! Labelers and the actions that their labels trigger, against a loopback network.

mod operator;
mod reading;

mod action_settings;
mod connections;
mod crashes;
mod labels;
mod notices;
mod queue;
mod real_labels;
mod rules;
mod signatures;
mod takedowns;
mod watched_accounts;

mod prelude {
    pub use chrono::{TimeDelta, Utc};

    pub use super::operator::*;
    pub use super::reading::*;
    pub use crate::bluesky::events::*;
    pub use crate::fakes::atproto::*;
    pub use crate::harness::Backend::Sqlite;
    pub use crate::harness::*;
}
