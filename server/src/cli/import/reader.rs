//! Turning files into submissions for the writer.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, ensure};
use futures_util::future::BoxFuture;
use indicatif::ProgressBar;
use tokio::sync::mpsc;

use super::order::ChainOrder;
use super::seen::SeenLines;
use crate::cli::describe;
use crate::index::{Checkpoint, EVENTS_PER_SUBMISSION, Receipt, WriteError, Writer};
use crate::source::bluesky::Repository;
use crate::source::lines::{Lines, decompressed};
use crate::source::{BYTES_PER_SUBMISSION, Decoded, Decoder, Format};
use crate::store::Store;
use crate::text::printable;

pub struct Input {
    path: PathBuf,
    /// Unknown for a pipe.
    pub bytes: Option<u64>,
}

impl Input {
    pub fn find(path: PathBuf) -> anyhow::Result<Self> {
        if path.as_os_str() == "-" {
            return Ok(Self { path, bytes: None });
        }
        let metadata =
            path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(!metadata.is_dir(), "{} is a folder; name the files in it", path.display());
        Ok(Self { bytes: metadata.is_file().then_some(metadata.len()), path })
    }

    fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(if self.path.as_os_str() == "-" {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(&self.path)?)
        })
    }
}

pub struct Submitted {
    pub receipt: BoxFuture<'static, Result<Receipt, WriteError>>,
    pub is_out_of_order: bool,
}

/// What never reached the writer.
#[derive(Default)]
pub struct Tally {
    pub lines: u64,
    pub unreadable: u64,
    pub receipt: Receipt,
}

pub struct Reader {
    format: Format,
    store: Arc<Store>,
    writer: Writer,
    submitted: mpsc::UnboundedSender<Submitted>,
    progress: ProgressBar,
    order: Option<ChainOrder>,
    seen: Option<SeenLines>,
    decoded: Decoded,
    decoded_bytes: usize,
    tally: Tally,
}

impl Reader {
    pub async fn new(
        format: Format,
        store: Arc<Store>,
        writer: Writer,
        submitted: mpsc::UnboundedSender<Submitted>,
        progress: ProgressBar,
    ) -> anyhow::Result<Self> {
        let order = ChainOrder::load(store.reader(), format.network()).await?;
        let (decoded, tally) = Default::default();
        Ok(Self {
            format,
            store,
            writer,
            submitted,
            progress,
            order,
            seen: None,
            decoded,
            decoded_bytes: 0,
            tally,
        })
    }

    pub async fn read_all(
        mut self,
        inputs: Vec<Input>,
        max_line_bytes: usize,
    ) -> anyhow::Result<Tally> {
        for input in inputs {
            // Other formats date every event, so their versions alone make a replay harmless.
            self.seen = (self.format == Format::Events).then(|| SeenLines::of(&input.path));
            let Some(decoder) = self.format.decoder() else {
                self.read_repository(&input).await?;
                continue;
            };
            let lines = input
                .open()
                .and_then(|file| Lines::new(self.progress.wrap_read(file), max_line_bytes));
            match lines {
                Ok(lines) => self.read(&input, lines, decoder).await?,
                Err(error) => self.report(&input, 1, &error.to_string()),
            }
        }
        Ok(self.tally)
    }

    async fn read_repository(&mut self, input: &Input) -> anyhow::Result<()> {
        let read = || Repository::read(decompressed(self.progress.wrap_read(input.open()?))?);
        match read() {
            Ok(repository) => {
                let line = format!("{}: {}", repository.did, repository.contents);
                self.tally.lines += repository.contents.records;
                self.tally.receipt.add(&repository.store(&self.writer).await?);
                self.progress.suspend(|| println!("{line}"));
            }
            Err(error) => self.report_at(input.path.display(), &describe(&error)),
        }
        Ok(())
    }

    async fn read(
        &mut self,
        input: &Input,
        mut lines: Lines,
        mut decoder: Box<dyn Decoder>,
    ) -> anyhow::Result<()> {
        let mut is_first = true;
        loop {
            let fault = match lines.next_line() {
                Ok(None) => break,
                Ok(Some(Ok(""))) => None,
                Ok(Some(Ok(line))) if is_first && self.opens_a_document(line) => {
                    let advice = "expected one JSON object per line, not an array or a pretty-printed file; \
                                  `jq -c '.[]'` or `jq -c .` converts one";
                    self.report(input, lines.number, advice);
                    break;
                }
                Ok(Some(Ok(line))) => {
                    is_first = false;
                    self.tally.lines += 1;
                    self.decoded_bytes += line.len();
                    let held = self.decoded.events.len();
                    let fault = decoder.decode(line, &mut self.decoded).err();
                    self.place(line, held).await?;
                    fault
                }
                Ok(Some(Err(cause))) => Some(cause),
                Err(error) => {
                    self.report(
                        input,
                        lines.number,
                        &format!("{error}; the rest of the file was not read"),
                    );
                    break;
                }
            };
            if let Some(cause) = fault {
                self.report(input, lines.number, &cause);
            }
            let is_full = self.decoded.events.len() >= EVENTS_PER_SUBMISSION
                || self.decoded_bytes >= BYTES_PER_SUBMISSION;
            // What has come down a pipe must not wait for what has not.
            if is_full || (input.bytes.is_none() && lines.is_drained()) {
                self.submit(self.decoded.events.len()).await?;
            }
        }
        let held = self.decoded.events.len();
        decoder.finish(&mut self.decoded);
        self.follow_order(held).await?;
        self.submit(self.decoded.events.len()).await
    }

    /// Reading such a file line by line would apply stray parts of it.
    fn opens_a_document(&self, line: &str) -> bool {
        let takes_arrays = self.format.network().is_chain();
        line.ends_with(['{', '['])
            || (line.starts_with('[') && !(takes_arrays && line.ends_with(']')))
    }

    /// Accounts for the events that `line` added after the first `held`.
    async fn place(&mut self, line: &str, held: usize) -> anyhow::Result<()> {
        let added = self.decoded.events.len() - held;
        if let Some(seen) = self.seen.as_mut().filter(|_| added > 0)
            && seen.was_applied(self.store.reader(), line).await?
        {
            self.decoded.events.truncate(held);
            self.tally.receipt.known += added as u64;
        }
        self.follow_order(held).await
    }

    /// Keeps events that are in chain order and events that are not in separate submissions.
    async fn follow_order(&mut self, held: usize) -> anyhow::Result<()> {
        let Some(version) = self.decoded.events.get(held).map(|event| event.version) else {
            return Ok(());
        };
        if self.order.as_ref().is_some_and(|order| order.turns_at(version)) {
            self.submit(held).await?;
        }
        self.order.iter_mut().for_each(|order| order.reach(version));
        Ok(())
    }

    /// Submits the first `count` decoded events.
    async fn submit(&mut self, count: usize) -> anyhow::Result<()> {
        self.decoded.rejected.drain(..).for_each(|reason| self.tally.receipt.reject(reason));
        self.decoded_bytes = 0;
        if count == 0 {
            return Ok(());
        }
        let lines = self.seen.as_mut().map(SeenLines::end_run).map(Checkpoint::Lines);
        let checkpoint = lines.or(self.order.as_ref().map(ChainOrder::checkpoint));
        let receipt = Box::pin(
            self.writer.ingest(self.decoded.events.drain(..count).collect(), checkpoint).await,
        );
        let is_out_of_order = self.order.as_ref().is_some_and(|order| order.is_behind);
        self.submitted
            .send(Submitted { receipt, is_out_of_order })
            .ok()
            .context("the writer has stopped")
    }

    fn report(&mut self, input: &Input, line: u64, cause: &str) {
        self.report_at(format_args!("{}:{line}", input.path.display()), cause);
    }

    fn report_at(&mut self, place: impl Display, cause: &str) {
        self.tally.unreadable += 1;
        // A cause can quote the line, which must not drive the terminal or flood it.
        self.progress.suspend(|| eprintln!("{place}: {}", printable(cause)));
    }
}
