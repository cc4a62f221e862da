//! The types of the schema. Resolvers translate between them and [`feeds`](crate::feeds), and hold no SQL.

// A paged field's arguments are the schema's, and cannot be grouped.
#![allow(clippy::too_many_arguments)]

pub mod account;
pub mod action;
pub mod ad;
pub mod arguments;
pub mod attachment;
pub mod community;
pub mod connection;
pub mod explanation;
pub mod label;
pub mod mutation;
pub mod node;
pub mod notification;
pub mod post;
pub mod post_result;
pub mod query;
pub mod relationship;
pub mod source;
pub mod subscription;
