//! The rules that writing and reading share, as pure functions of rows.

pub mod account_names;
pub mod ads;
pub mod chain_body;
pub mod lists;
pub mod outline;
pub mod ranking;
pub mod reputation;
pub mod search;
pub mod visibility;
