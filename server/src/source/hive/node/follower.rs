//! Following a chain up to its last irreversible block, so that no block is ever undone.

use std::pin::pin;
use std::time::{Duration, Instant};

use feedloom_entity::source;
use futures_util::future::LocalBoxFuture;
use futures_util::{StreamExt, stream};
use indicatif::{HumanCount, HumanDuration};

use super::Nodes;
use super::blocks::{Fetcher, RANGE_BLOCKS, broken_link};
use crate::index::{EVENTS_PER_SUBMISSION, Writer};
use crate::source::Decoded;
use crate::source::hive::Block;
use crate::source::live::LiveSource;
use crate::source::status::{SharedStatus, Status};
use crate::source::submitter::Submitter;
use crate::store::Store;

/// Seven days, the span in which posts rank.
const DEFAULT_BLOCKS_BACK: u32 = 7 * 24 * 60 * 20;
const RANGES_IN_FLIGHT: usize = 4;
const POLL: Duration = Duration::from_secs(1);
/// A block comes every three seconds, so a node with none for this many polls may have stalled.
const IDLE_POLLS: u32 = 5;
/// The head is asked for again after this many, so that the time left stays true.
const BLOCKS_PER_PASS: u32 = 10_000;
const REPORT_INTERVAL: Duration = Duration::from_secs(10);

pub struct Follower {
    pub nodes: Nodes,
    /// Where a new store starts.
    pub from_block: Option<u32>,
}

impl LiveSource for Follower {
    fn status(&self) -> &SharedStatus {
        &self.nodes.status
    }

    /// Runs until the writer stops, or no node is of the right chain.
    fn run<'a>(&'a self, writer: Writer, _: &'a Store) -> LocalBoxFuture<'a, anyhow::Result<()>> {
        Box::pin(async move {
            let mut pace = Pace::default();
            let status = &self.nodes.status;
            Submitter::run(
                writer,
                status,
                |status| pace.report(status),
                async |it| self.submit_blocks(it).await,
            )
            .await
        })
    }
}

impl Follower {
    async fn submit_blocks(&self, submitter: &Submitter) -> anyhow::Result<()> {
        let (nodes, name) = (&self.nodes, self.nodes.network.name());
        let mut at = nodes.status.lock().stored.clone();
        if at.is_some() && self.from_block.is_some() {
            tracing::info!(
                "{name}: resuming from the stored position; the starting block applies only to a new store"
            );
        }
        let fetcher = Fetcher::new(nodes, at.as_ref().is_some_and(|at| at.expects_rewards));
        let mut links = nodes.attempts();
        let mut idle_polls = 0;
        loop {
            let head = nodes.head().await?;
            let at = at.get_or_insert_with(|| {
                let first = self
                    .from_block
                    .unwrap_or(head.irreversible.saturating_sub(DEFAULT_BLOCKS_BACK))
                    .max(1);
                tracing::info!("{name}: starting at block {}", HumanCount(first.into()));
                source::Model {
                    name: name.into(),
                    position: (first - 1).into(),
                    ..Default::default()
                }
            });
            {
                let mut status = nodes.status.lock();
                status.head = status.head.max(Some(head.irreversible));
            }
            let first = at.position as u32 + 1;
            if first > head.irreversible {
                idle_polls += 1;
                if idle_polls % IDLE_POLLS == 0 {
                    nodes.rotate();
                }
                tokio::time::sleep(POLL).await;
                continue;
            }

            idle_polls = 0;
            let last = head.irreversible.min(first + BLOCKS_PER_PASS - 1);
            let starts = (first..=last).step_by(RANGE_BLOCKS as usize);
            let ranges =
                starts.map(|start| fetcher.fetch(start..=last.min(start + RANGE_BLOCKS - 1)));
            let mut ranges = pin!(stream::iter(ranges).buffered(RANGES_IN_FLIGHT));
            while let Some(blocks) = ranges.next().await {
                if at.block_id.as_ref().is_some_and(|id| *id != blocks[0].previous) {
                    links.node();
                    links.failed(&broken_link(blocks[0].number)).await;
                    break;
                }
                links.succeeded();
                at.expects_rewards = fetcher.expects_rewards();
                submit(blocks, at, submitter).await;
            }
        }
    }
}

/// Cuts a range into submissions of whole blocks.
async fn submit(blocks: Vec<Block>, at: &mut source::Model, submitter: &Submitter) {
    let (mut blocks, mut held) = (blocks.into_iter().peekable(), Decoded::default());
    while let Some(block) = blocks.next() {
        at.time = block.decoded.events.last().map(|event| event.at).or(at.time);
        held.events.extend(block.decoded.events);
        held.rejected.extend(block.decoded.rejected);
        if held.events.len() >= EVENTS_PER_SUBMISSION || blocks.peek().is_none() {
            (at.position, at.block_id) = (block.number.into(), Some(block.id));
            submitter.submit(&mut held, at).await;
        }
    }
}

/// Measures and logs how catching up goes.
#[derive(Default)]
struct Pace {
    measured_from: Option<(Instant, u32)>,
    was_behind: bool,
}

impl Pace {
    fn report(&mut self, status: &mut Status) {
        let through = status.block().unwrap_or(0);
        let (since, from) = *self.measured_from.get_or_insert((Instant::now(), through));
        let is_report_due = since.elapsed() >= REPORT_INTERVAL;
        if through > from && (is_report_due || !self.was_behind) {
            status.blocks_per_second =
                Some(f64::from(through - from) / since.elapsed().as_secs_f64());
        }
        let (name, block, behind) =
            (&status.name, HumanCount(through.into()), status.blocks_behind().unwrap_or(0));
        if is_report_due && behind > RANGE_BLOCKS {
            let left =
                HumanDuration(Duration::from_secs(status.seconds_left().unwrap_or(0).into()));
            tracing::info!(
                "{name}: at block {block}, {} behind, about {left} left",
                HumanCount(behind.into())
            );
            self.was_behind = true;
        } else if behind == 0 && std::mem::take(&mut self.was_behind) {
            tracing::info!("{name}: caught up at block {block}");
        }
        self.measured_from.take_if(|_| is_report_due);
    }
}
