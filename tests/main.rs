//! End-to-end tests. They reach Feedloom only through its binary.
//!
//! | Variable | Effect |
//! |---|---|
//! | `FEEDLOOM_TEST_POSTGRES` | A superuser URL, for the ignored `::postgres` tests. |
//! | `FEEDLOOM_CORPUS` | The directory of real data, for the ignored `corpus` tests. |
//! | `FEEDLOOM_TEST_SEEDS` | How many seeds each property test tries (default 2). |
//! | `FEEDLOOM_TEST_KILLS` | How often `kills` kills a server on each database (default 20). |

#[macro_use]
mod harness;
mod atproto;
mod model;
mod node;

mod accounts;
mod ads;
mod api_errors;
mod backfill;
mod bluesky;
mod chain_faults;
mod chain_source;
mod chains;
mod commands;
mod corpus;
mod counts;
mod durability;
mod event_order;
mod feeds;
mod front_end;
mod hivemind;
mod import;
mod input_limits;
mod kills;
mod labels;
mod limits;
mod live;
mod live_recovery;
mod migrations;
mod moderation;
mod operations;
mod paging;
mod posts;
mod properties;
mod ranking;
mod references;
mod retention;
mod scale_out;
mod selections;
mod settings;
mod threads;
mod transport;
mod viewers;
mod visibility;
mod websocket;
