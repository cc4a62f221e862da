//! Feedloom's `import` against the reference AppView's indexer, on simulated Jetstream events.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter};
use std::path::Path;

use anyhow::Result;
use feedloom::simulate::wire;
use serde_json::Value;

use super::{Peers, appview};
use crate::SEED;
use crate::process::{self, Database};

/// The AppView would take half an hour over a million, so it gets the first 25,000.
const PREFIX_SHARE: usize = 40;
const PREFIX_BOUNDS: (usize, usize) = (2000, 25_000);

/// Pairs are Feedloom's, on SQLite and on PostgreSQL.
pub struct Ingestion {
    pub appview_rate: f64,
    pub prefix: [Import; 2],
    pub whole: [Import; 2],
}

pub struct Import {
    pub events: usize,
    pub rate: f64,
    pub peak_megabytes: u64,
}

pub async fn compare(peers: &Peers<'_>) -> Result<Ingestion> {
    let [whole, prefix] = ["whole.jsonl", "prefix.jsonl"].map(|it| peers.scratch.join(it));
    process::simulate("jetstream", peers.events, SEED, &whole)?;
    let wanted = (peers.events / PREFIX_SHARE).clamp(PREFIX_BOUNDS.0, PREFIX_BOUNDS.1);
    let commits = first_commits(&whole, wanted)?;
    let (records, deleted) = (commits.len(), commits.iter().filter_map(deleted_uri).collect());
    wire::write_lines(&mut BufWriter::new(File::create(&prefix)?), commits.into_iter())?;

    eprintln!("Timing the AppView.");
    let indexed = peers.postgres("appview").await?;
    let ingestion = async {
        let appview_rate = records as f64 / appview::index(&indexed, &prefix).await?;
        eprintln!("Timing imports.");
        let prefix = import_to_both(peers, &prefix, Some((&indexed, &deleted))).await?;
        Ok(Ingestion { appview_rate, prefix, whole: import_to_both(peers, &whole, None).await? })
    };
    let ingestion = ingestion.await;
    indexed.remove().await?;
    ingestion
}

/// Changes of status are left out: the two systems count a deactivated account's acts differently.
fn first_commits(file: &Path, count: usize) -> Result<Vec<Value>> {
    let mut commits = Vec::new();
    for line in BufReader::new(File::open(file)?).lines() {
        let event: Value = serde_json::from_str(&line?)?;
        commits.extend(Some(event).filter(|it| it["kind"] == "commit"));
        if commits.len() == count {
            break;
        }
    }
    Ok(commits)
}

fn deleted_uri(event: &Value) -> Option<String> {
    let commit = Some(&event["commit"]).filter(|it| it["operation"] == "delete")?;
    let (collection, key) = (commit["collection"].as_str()?, commit["rkey"].as_str()?);
    Some(format!("at://{}/{collection}/{key}", event["did"].as_str()?))
}

/// `reference` is the AppView's database of the same file, and what the file deletes.
async fn import_to_both(
    peers: &Peers<'_>,
    file: &Path,
    reference: Option<(&Database, &HashSet<String>)>,
) -> Result<[Import; 2]> {
    let events = BufReader::new(File::open(file)?).lines().count();
    let import = async |database: Database| {
        let imported = async {
            let run = process::import(&database, "jetstream", file).await?;
            if let Some((appview, deleted)) = reference {
                appview::check_counts(appview, &database, deleted).await?;
            }
            let rate = events as f64 / run.seconds;
            anyhow::Ok(Import { events, rate, peak_megabytes: run.peak_megabytes })
        };
        let imported = imported.await;
        database.remove().await?;
        imported
    };
    let name = format!("imported_{events}");
    Ok([import(peers.sqlite(&name).await?).await?, import(peers.postgres(&name).await?).await?])
}
