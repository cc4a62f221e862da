//! Events apply exactly once, however they arrive and whatever interrupts them.

mod corpus;
mod durability;
mod event_order;
mod import;
mod input_limits;
mod kills;
mod large_deletions;
mod properties;
