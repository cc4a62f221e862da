//! The rules of Hive and Steem that need state.

mod ads;
mod communities;
mod edits;
mod existence;
mod moderation;
mod reputation;

pub use edits::complete;
