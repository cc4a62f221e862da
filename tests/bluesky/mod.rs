//! Bluesky: its records and accounts, following Jetstream, and the feed generator.

mod accounts;
mod connections;
mod content;
mod corpus_captures;
mod corpus_syntax;
pub mod events;
mod faults;
mod feed_generator;
mod follower;
mod host;
mod lexicons;
mod protocols;
mod records;
mod resuming;
mod scope;
mod wire;

pub mod prelude {
    pub use super::events::*;
    pub use super::follower::*;
    pub use super::host::*;
    pub use super::wire::Protocol::{self, Legacy, V2};
    pub use crate::harness::Backend::Sqlite;
    pub use crate::harness::*;
}
