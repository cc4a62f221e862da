//! `--retain`: what is pruned by the wall clock, and what is kept.

mod bluesky;
mod chains;

use chrono::Utc;

use crate::harness::*;

const DAY: i64 = 24 * 60 * 60;
const RETAIN: [&str; 2] = ["--retain", "3d"];

/// In test seconds.
fn days_ago(days: i64) -> i64 {
    Utc::now().timestamp() - EPOCH - days * DAY
}

/// Pruning goes on in the background, so this waits until `table WHERE …` has so many rows.
async fn shrinks_to(store: &Store, table: &str, rows: usize) {
    let what = format!("{table} to have {rows} rows");
    wait_until(&what, async || store.count_rows(table).await == rows).await;
}
