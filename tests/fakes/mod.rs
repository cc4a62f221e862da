//! Loopback servers that imitate the networks and the services that Feedloom calls.

pub mod atproto;
pub mod hive;
