//! The rows that Feedloom stores, as SeaORM entities.
//!
//! Times are microseconds since the Unix epoch. The writer assigns every id and never reuses one.
//! There are no foreign keys, because an event may name something that has not arrived yet.

pub mod account;
pub mod account_tally;
pub mod action;
pub mod ad;
pub mod ad_settings;
pub mod change;
pub mod commit_log;
pub mod community;
pub mod community_role;
pub mod era;
pub mod feed_entry;
pub mod head;
pub mod import_run;
pub mod label;
pub mod label_account;
pub mod link;
pub mod past_entry;
pub mod post;
pub mod post_content;
pub mod post_tally;
pub mod renown;
pub mod settlement;
pub mod source;
pub mod topic;

mod network;
mod packed;

pub use network::Network;
pub use packed::Packed;
