//! The rules that writing and reading share, as pure functions of rows.

pub mod account_names;
pub mod ads;
pub mod lists;
pub mod ranking;
pub mod reputation;
pub mod visibility;
