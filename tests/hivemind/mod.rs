//! Hivemind's rules, through `import` and GraphQL. Names go without their `hive:` prefix.

mod chain;
mod operations;
mod reading;

mod accounts;
mod communities;
mod community_feeds;
mod follows;
mod history;
mod moderation;
mod oracle;
mod reblogs;
mod replay;
mod roles;
mod votes;

pub mod prelude {
    pub use super::chain::*;
    pub use super::operations::*;
    pub use super::reading::*;
    pub use crate::harness::blocks::*;
    pub use crate::harness::{
        Backend, Client, NOTHING, Store, Value, array, json, numbered, string,
    };
}
