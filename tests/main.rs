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
mod fakes;
mod model;

mod accounts;
mod ads;
mod api;
mod bluesky;
mod chains;
mod cli;
mod feeds;
mod front_end;
mod hivemind;
mod ingestion;
mod moderation;
mod operations;
mod retention;
mod scale_out;
