//! Feedloom turns a social network's events into sorted feeds, and serves them over GraphQL.
//!
//! Data flows one way: [`source`] decodes wire formats into [`event`]s, [`index`] applies them to the
//! [`store`], [`feeds`] reads it, and [`graphql`] and [`http`] serve what it reads.
//! [`actions`] carries out what the index has queued for labels.

pub mod actions;
pub mod cli;
pub mod event;
pub mod feeds;
pub mod graphql;
pub mod http;
pub mod index;
pub mod reference;
pub mod rules;
pub mod simulate;
pub mod source;
pub mod store;
pub mod text;
pub mod wanted;

mod metrics;
mod outbound;
mod secret;
mod time;
