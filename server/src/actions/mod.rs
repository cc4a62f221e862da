//! Carrying out the actions that the index has queued for labels.
//!
//! Each runs at least once, so every handler is safe to repeat. A handler has workers of its own,
//! which is why one that is down holds up no other.

mod decision;
mod email;
mod job;
mod pds;
mod rule;
mod runner;
mod service;
mod settings;
mod tag;
mod takedown;
mod webhook;

pub use self::decision::Decision;
pub use self::settings::ActionSettings;
