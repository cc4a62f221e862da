//! Hive and Steem as sources: their blocks, following a node, and backfill.

mod backfill;
mod blocks;
mod faults;
mod following;
