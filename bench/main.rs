//! Times the release binary through the interfaces that users call, on a simulated network.
//!
//! Run it with `cargo bench`; `cargo bench -- --help` lists the options.

mod bluesky;
mod bystanders;
mod client;
mod excesses;
mod labeler;
mod live;
mod node;
mod pages;
mod peers;
mod process;
mod queries;
mod refusals;
mod shapes;
mod soak;
mod socket;
mod stopwatch;
mod subscribers;
mod takeover;
mod upstream;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use feedloom::simulate::{Simulator, wire};
use serde_json::Value;
use tempfile::TempDir;

use self::process::{Database, Server};

/// The project's aim on two cores, against which each rate of ingestion is given as a ratio.
const IMPORT_AIM: f64 = 40_000.0;
const SEED: u64 = 1;

#[derive(Parser)]
struct Options {
    /// Run only these. The default is all but `soak` and `peers`
    parts: Vec<Part>,
    /// The size of the simulated network
    #[arg(long, default_value_t = 1_000_000)]
    events: usize,
    /// How long each list is under load, in each of three rounds. Longer runs are multiples of it
    #[arg(long, default_value_t = 2.0)]
    seconds: f64,
    /// Use scratch databases on this loopback PostgreSQL server, in place of SQLite
    #[arg(long, value_name = "URL")]
    postgres: Option<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
    #[command(flatten)]
    peers: peers::Options,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Importing blocks, and following a node
    Hive,
    /// Importing Jetstream's events, and following it
    Bluesky,
    /// Replaying a labeler
    Labels,
    /// An app's events: importing, publishing, pages and subscriptions
    App,
    /// Each query of a front end, on ten times the events
    Queries,
    /// Posts reaching a subscriber for every hundred events
    Subscribers,
    /// Requests over each limit, under a memory cap
    Refusals,
    /// Replacing a killed or frozen leader, on PostgreSQL
    Takeover,
    /// Lopsided data, a cold cache, and the commands
    Shapes,
    /// Half an hour of ingestion, pruning, readers and subscribers
    Soak,
    /// Side by side with PostGraphile and the Bluesky AppView. It needs --postgres
    Peers,
}

struct Bench {
    options: Options,
    scratch: TempDir,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let bench = Bench {
        options: Options::parse(),
        scratch: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?,
    };
    let chosen = &bench.options.parts;
    let is_default = |it: &Part| !matches!(it, Part::Soak | Part::Peers);
    let is_chosen = |it: &&Part| chosen.contains(it) || (chosen.is_empty() && is_default(it));
    for part in Part::value_variants().iter().filter(is_chosen) {
        match part {
            Part::Hive => hive(&bench).await?,
            Part::Bluesky => bluesky(&bench).await?,
            Part::Labels => labels(&bench).await?,
            Part::App => app(&bench).await?,
            Part::Queries => queries(&bench).await?,
            Part::Subscribers => subscribers::run(&bench).await?,
            Part::Refusals => refusals::run(&bench).await?,
            Part::Takeover => takeover::run(&bench).await?,
            Part::Shapes => shapes::run(&bench).await?,
            Part::Soak => soak::run(&bench).await?,
            Part::Peers => peers::run(&bench).await?,
        }
    }
    Ok(())
}

impl Bench {
    fn duration(&self) -> Duration {
        Duration::from_secs_f64(self.options.seconds)
    }

    async fn database(&self, name: &str) -> Result<Database> {
        Database::create(self.options.postgres.as_deref(), self.scratch.path(), name).await
    }

    /// Writes an app's events to a file, and returns its path.
    fn events_file(&self, events: impl Iterator<Item = Value>) -> Result<String> {
        let path = self.scratch.path().join("input.jsonl");
        let mut file = BufWriter::new(File::create(&path)?);
        wire::write_lines(&mut file, events)?;
        file.flush()?;
        Ok(path.to_string_lossy().into_owned())
    }

    /// Writes the network in this format, and starts the table of its rates.
    fn simulate(&self, format: &str) -> Result<PathBuf> {
        let (file, events) = (self.scratch.path().join("input.jsonl"), self.options.events);
        process::simulate(format, events, SEED, &file)?;
        println!(
            "\n| Ingesting {events} simulated events | Events/s | Of the aim | Peak MB |\n|---|---|---|---|"
        );
        Ok(file)
    }

    async fn import(
        &self,
        database: &Database,
        format: &str,
        file: &Path,
        remark: &str,
    ) -> Result<()> {
        let run = process::import(database, format, file).await?;
        print_rate(
            &format!("`import --format {format}`{remark}"),
            self.options.events,
            run.seconds,
            run.peak_megabytes,
        );
        Ok(())
    }
}

async fn hive(bench: &Bench) -> Result<()> {
    let (file, imported) = (bench.simulate("hive")?, bench.database("hive").await?);
    bench.import(&imported, "hive", &file, "").await?;
    imported.remove().await?;
    let followed = bench.database("followed").await?;
    let (seconds, megabytes) = node::catch_up(&followed, &file).await?;
    print_rate(
        "`serve --hive`, with a virtual operation for each vote",
        bench.options.events,
        seconds,
        megabytes,
    );
    println!("\nThe database took {} MB.", followed.megabytes().await?);
    followed.remove().await
}

async fn bluesky(bench: &Bench) -> Result<()> {
    let (file, followed) = (bench.simulate("jetstream")?, bench.database("jetstream").await?);
    bluesky::catch_up(&followed, &file).await?;
    println!("\nThe database took {} MB.", followed.megabytes().await?);
    followed.remove().await
}

async fn labels(bench: &Bench) -> Result<()> {
    let (file, database) = (bench.simulate("jetstream")?, bench.database("labelled").await?);
    bench.import(&database, "jetstream", &file, "").await?;
    labeler::replay(&database, bench.scratch.path(), bench.options.events, bench.duration())
        .await?;
    process::run(&database, &["check"]).await?;
    database.remove().await
}

async fn app(bench: &Bench) -> Result<()> {
    let (options, duration) = (&bench.options, bench.duration());
    let (file, served) = (bench.simulate("events")?, bench.database("served").await?);
    let server = Server::start(&served, &[]).await?;
    bench.import(&served, "events", &file, ", beside a server").await?;
    drop(server);
    served.remove().await?;
    let database = bench.database("events").await?;
    bench.import(&database, "events", &file, "").await?;

    let check = process::run(&database, &["check"]).await?;
    let server = Server::start(&database, &[]).await?;
    let network = Simulator::of_size(options.events, SEED);
    let workloads = pages::workloads(&server, &network).await?;
    let bare = Server::start(&database, &["--cache-megabytes", "0"]).await?;
    pages::report(&server, &bare, &workloads, duration).await?;
    drop(bare);
    live::report(&server, network.skip(options.events), &workloads, duration).await?;
    println!("\n`check` took {:.1} s and {} MB.", check.seconds, check.peak_megabytes);
    println!(
        "The server was ready in {:.0} ms, and peaked at {} MB.",
        server.ready_in.as_secs_f64() * 1e3,
        server.peak_megabytes()
    );
    drop(server);
    process::run(&database, &["check"]).await?;
    database.remove().await
}

async fn queries(bench: &Bench) -> Result<()> {
    let (events, database) = (10 * bench.options.events, bench.database("large").await?);
    let file = bench.scratch.path().join("input.jsonl");
    process::simulate("events", events, SEED, &file)?;
    let run = process::run(&database, &["import", &file.to_string_lossy()]).await?;
    println!(
        "\nImporting {events} simulated events: {:.0} a second, in {} MB. The database took {} MB.",
        events as f64 / run.seconds,
        run.peak_megabytes,
        database.megabytes().await?
    );
    let server = Server::start(&database, &[]).await?;
    queries::report(&server, &Simulator::of_size(events, SEED)).await?;
    println!("\nThe server peaked at {} MB.", server.peak_megabytes());
    drop(server);
    database.remove().await
}

fn print_rate(name: &str, events: usize, seconds: f64, megabytes: u64) {
    let rate = events as f64 / seconds;
    println!("| {name} | {rate:.0} | {:.1}x | {megabytes} |", rate / IMPORT_AIM);
}

/// For a client whose timings must not include waiting for the benchmark's other work.
async fn on_own_thread<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let (done, result) = tokio::sync::oneshot::channel();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    std::thread::spawn(move || done.send(runtime.block_on(work)).ok());
    result.await?
}

/// The value below which this fraction of `samples` lies, in milliseconds.
fn percentile(samples: &mut [Duration], fraction: f64) -> f64 {
    samples.sort_unstable();
    samples
        .get((samples.len() as f64 * fraction) as usize)
        .or(samples.last())
        .map_or(f64::NAN, |sample| sample.as_secs_f64() * 1e3)
}
