//! `feedloom check`.

use std::process::ExitCode;

use indicatif::HumanCount;

use super::settings::Settings;
use crate::index::{self, Findings};
use crate::store::Store;

pub async fn run(settings: &Settings) -> anyhow::Result<ExitCode> {
    let store = Store::open_existing(&settings.database_url).await?;
    let Findings { accounts, posts, entries, settling, fault_count, faults } =
        index::check(&store).await?;
    for fault in faults {
        println!("{fault}");
    }
    let [accounts, posts, entries] =
        [accounts, posts, entries].map(|count| HumanCount(count.unsigned_abs()));
    println!(
        "Checked {accounts} accounts, {posts} post references and {entries} list entries: {fault_count} faults."
    );
    if settling > 0 {
        println!(
            "The counts of {settling} changed accounts or posts are still settling, which `serve` or `import` will finish."
        );
    }
    Ok(if fault_count == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
