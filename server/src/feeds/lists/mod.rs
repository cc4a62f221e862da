//! Each kind of list: where its candidates come from, and which of them the asker may see.

pub mod accounts;
pub mod action_log;
pub mod ads;
pub mod following;
pub mod label_log;
pub mod notifications;
pub mod posts;
pub mod recommended;
pub mod roles;
pub mod search;
pub mod thread;
pub mod trends;
