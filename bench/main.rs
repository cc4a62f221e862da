//! Times the release binary through the interfaces that users call, on a simulated network.
//!
//! Run it with `cargo bench`; `cargo bench -- --help` lists the options.

mod client;
mod live;
mod node;
mod pages;
mod process;

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Parser;
use feedloom::simulate::Simulator;

use self::process::{Database, Server};

/// The project's aims on two cores, against which each figure is given as a ratio.
const IMPORT_AIM: f64 = 30_000.0;
const PAGE_AIM: f64 = 7000.0;
const SEED: u64 = 1;

#[derive(Parser)]
struct Options {
    /// The size of the simulated network
    #[arg(long, default_value_t = 1_000_000)]
    events: usize,
    /// How long each list is under load, in each of three rounds
    #[arg(long, default_value_t = 2)]
    seconds: u64,
    /// Use scratch databases on this loopback PostgreSQL server, in place of SQLite
    #[arg(long, value_name = "URL")]
    postgres: Option<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let options = Options::parse();
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let duration = Duration::from_secs(options.seconds);
    let database =
        async |name| Database::create(options.postgres.as_deref(), scratch.path(), name).await;

    println!(
        "| Ingesting {} simulated events | Events/s | Of the aim | Peak MB |\n|---|---|---|---|",
        options.events
    );
    let file = scratch.path().join("input.jsonl");
    for format in ["jetstream", "hive"] {
        process::simulate(format, options.events, SEED, &file)?;
        let database = database(format).await?;
        import(&format!("`import --format {format}`"), &database, format, &file, options.events)
            .await?;
        database.remove().await?;
    }
    let followed = database("followed").await?;
    let (seconds, megabytes) = node::catch_up(&followed, &file).await?;
    print_rate(
        "`serve --hive`, with a virtual operation for each vote",
        options.events,
        seconds,
        megabytes,
    );
    followed.remove().await?;

    process::simulate("events", options.events, SEED, &file)?;
    let served = database("served").await?;
    let server = Server::start(&served, &[]).await?;
    import("`import --format events`, beside a server", &served, "events", &file, options.events)
        .await?;
    drop(server);
    served.remove().await?;
    let database = database("events").await?;
    import("`import --format events`", &database, "events", &file, options.events).await?;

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

async fn import(
    name: &str,
    database: &Database,
    format: &str,
    file: &Path,
    events: usize,
) -> Result<()> {
    let run =
        process::run(database, &["import", "--format", format, &file.to_string_lossy()]).await?;
    ensure!(run.output.contains(" 0 rejected"), "the import left events out: {}", run.output);
    print_rate(name, events, run.seconds, run.peak_megabytes);
    Ok(())
}

fn print_rate(name: &str, events: usize, seconds: f64, megabytes: u64) {
    let rate = events as f64 / seconds;
    println!("| {name} | {rate:.0} | {:.1}x | {megabytes} |", rate / IMPORT_AIM);
}

/// The value below which this fraction of `samples` lies, in milliseconds.
fn percentile(samples: &mut [Duration], fraction: f64) -> f64 {
    samples.sort_unstable();
    samples
        .get((samples.len() as f64 * fraction) as usize)
        .map_or(f64::NAN, |sample| sample.as_secs_f64() * 1e3)
}
