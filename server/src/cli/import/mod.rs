//! `feedloom import`: one thread decodes files while the writer applies what it has decoded.

mod order;
mod reader;
mod seen;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use tokio::sync::mpsc;

use self::reader::{Input, Reader};
use super::input_limits::InputLimitArgs;
use super::settings::DatabaseArgs;
use crate::index::{Receipt, Writer};
use crate::source::Format;
use crate::store::Store;

/// How often progress is printed where there is no terminal to draw a bar on.
const REPORT_INTERVAL: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    database: DatabaseArgs,
    /// What the files hold
    #[arg(long, value_enum, default_value = "events")]
    format: Format,
    /// Plain or gzipped; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    input_limits: InputLimitArgs,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let started = Instant::now();
    let settings = args.database.settings()?.with(&args.input_limits);
    // A mistyped name fails before anything is written.
    let inputs = args.files.into_iter().map(Input::find).collect::<anyhow::Result<Vec<_>>>()?;
    let progress = progress_bar(&inputs);
    let store = Arc::new(Store::open(&settings.database_url).await?);
    let (writer, writer_task) = Writer::start(store.clone(), settings.policy(), None);

    let (submitted, mut receipts) = mpsc::unbounded_channel();
    let reader = Reader::new(args.format, store, writer, submitted, progress.clone()).await?;
    let runtime = tokio::runtime::Handle::current();
    let reading = tokio::task::spawn_blocking(move || {
        runtime.block_on(reader.read_all(inputs, settings.input_limits.line_bytes))
    });

    let (mut total, mut was_out_of_order, mut reported) = (Receipt::default(), false, started);
    while let Some(submission) = receipts.recv().await {
        // A failed writer's own error says more.
        let Ok(receipt) = submission.receipt.await else { break };
        was_out_of_order |= submission.is_out_of_order && receipt.applied > 0;
        total.add(&receipt);
        let so_far = format!("{} events", HumanCount(total.applied + total.known));
        if progress.is_hidden() && reported.elapsed() > REPORT_INTERVAL {
            eprintln!("{so_far} so far");
            reported = Instant::now();
        }
        progress.set_message(so_far);
    }
    progress.finish_and_clear();
    drop(receipts);
    writer_task.await?.context("the import stopped; run it again to continue")?;
    let tally = reading.await??;
    total.add(&tally.receipt);

    let rejected: u64 = total.rejected.values().sum();
    let seconds = started.elapsed().as_secs_f64();
    let (read, unread) =
        if args.format == Format::Car { ("records", "files") } else { ("lines", "lines") };
    println!(
        "Read {} {read} in {seconds:.1} s: {} applied, {} already known, {rejected} rejected.",
        tally.lines, total.applied, total.known
    );
    for (reason, count) in &total.rejected {
        println!("  {count} {reason}");
    }
    if was_out_of_order {
        println!(
            "Some blocks came out of chain order. Nothing newer was overwritten, but patches, roles and reputation are exact only in order."
        );
    }
    if tally.unreadable > 0 {
        println!("{} unreadable {unread} were left out.", tally.unreadable);
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::SUCCESS)
}

fn progress_bar(inputs: &[Input]) -> ProgressBar {
    if !std::io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let (bar, template) = match inputs.iter().map(|input| input.bytes).sum() {
        Some(bytes) => (ProgressBar::new(bytes), "{wide_bar} {percent}%  {msg}  {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {bytes}  {msg}"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("the templates are valid"))
}
