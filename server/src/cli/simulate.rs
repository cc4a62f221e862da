//! `feedloom simulate`.

use std::io::{self, BufWriter, Write};

use crate::simulate::{Simulator, wire};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// An app's own events
    Events,
    /// Hive blocks
    Hive,
    /// Bluesky's Jetstream, in its legacy protocol
    Jetstream,
}

#[derive(clap::Args)]
pub struct Args {
    /// The format to print. Hive and Jetstream leave out what their networks cannot say, such as labels
    #[arg(long, value_enum, default_value = "events")]
    format: Format,
    /// How many events to simulate
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    events: usize,
    /// The same seed gives the same output
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
}

pub fn run(args: &Args) -> io::Result<()> {
    let events = Simulator::of_size(args.events, args.seed).take(args.events);
    let mut out = BufWriter::with_capacity(256 << 10, io::stdout().lock());
    match args.format {
        Format::Events => wire::write_lines(&mut out, events.map(wire::app)),
        Format::Hive => wire::write_lines(&mut out, wire::hive_blocks(events)),
        Format::Jetstream => wire::write_lines(&mut out, events.filter_map(wire::jetstream)),
    }?;
    out.flush()
}
