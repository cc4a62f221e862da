//! Feedloom side by side with PostGraphile and the reference Bluesky AppView, on the same data.

mod appview;
mod chart;
mod dataset;
mod growth;
mod ingestion;
mod javascript;
mod lists;
mod moving;
mod postgraphile;
mod report;
mod rounds;
mod serving;
mod stores;
mod systems;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use crate::Bench;
use crate::process::Database;

/// The number of posts, and of events to ingest, that the manual's figures are for.
const FULL_SCALE: usize = 1_000_000;

#[derive(Args)]
#[group(id = "peer_options")]
#[command(next_help_heading = "Options of `peers`")]
pub struct Options {
    /// Run only this half
    #[arg(long)]
    only: Option<Half>,
    /// Keep the loaded stores, in this folder and on the PostgreSQL server, and reuse them
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Load Feedloom's kept stores again, as after a change to its tables
    #[arg(long, requires = "keep")]
    reload: bool,
    /// Write the tables and the chart into docs/ at any scale, as a whole run at full scale does
    #[arg(long, conflicts_with = "only")]
    write_docs: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Half {
    /// Against PostGraphile
    Pages,
    /// Against the AppView
    Ingestion,
}

struct Peers<'a> {
    options: &'a Options,
    events: usize,
    duration: Duration,
    scratch: &'a Path,
    postgres_url: &'a str,
}

impl Peers<'_> {
    async fn sqlite(&self, name: &str) -> Result<Database> {
        Database::create(None, self.scratch, name).await
    }

    async fn postgres(&self, name: &str) -> Result<Database> {
        Database::create(Some(self.postgres_url), self.scratch, name).await
    }
}

pub async fn run(bench: &Bench) -> Result<()> {
    let options = &bench.options.peers;
    let peers = Peers {
        options,
        events: bench.options.events,
        duration: bench.duration(),
        scratch: bench.scratch.path(),
        postgres_url: bench.options.postgres.as_deref().context("`peers` needs --postgres")?,
    };
    options.keep.iter().try_for_each(std::fs::create_dir_all)?;
    javascript::install_missing_packages().await?;

    let (mut serving, mut ingestion) = (None, None);
    if options.only != Some(Half::Ingestion) {
        println!("\n{}", report::serving(serving.insert(serving::compare(&peers).await?)));
    }
    if options.only != Some(Half::Pages) {
        println!("\n{}", report::ingestion(ingestion.insert(ingestion::compare(&peers).await?)));
    }
    if let Some((serving, ingestion)) = serving.zip(ingestion)
        && (options.write_docs || peers.events == FULL_SCALE)
    {
        let docs = repository().join("docs");
        std::fs::write(docs.join("peers.svg"), chart::svg(&serving, &ingestion))?;
        let tables = format!("{}\n{}", report::serving(&serving), report::ingestion(&ingestion));
        report::write_into(&docs.join("performance.md"), &tables)?;
    }
    Ok(())
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}
