//! Fetching a range of irreversible blocks, joined on Hive with their virtual operations.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use feedloom_entity::Network;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Nodes;
use super::rpc::{Fault, Node};
use crate::source::hive::{Block, decode_block};

/// A tenth of what a node allows. Busy blocks make a larger reply too slow for its proxy.
pub const RANGE_BLOCKS: u32 = 100;
/// The default limit of Steem's proxy.
const STEEM_BATCH: u32 = 50;
/// `comment_payout_update`, `producer_reward`, `effective_comment_vote` and `ineffective_delete_comment`.
/// The reward is asked for only because every block has one.
const VIRTUAL_OPERATIONS: u64 = 0x800 | 0x4000 | 0x40_0000 | 0x80_0000;
/// How many times nodes that keep no rewards must say that a block's votes had no effect.
const CONFIRMATIONS: u32 = 5;

pub struct Fetcher<'a> {
    nodes: &'a Nodes,
    /// How many blocks to ask for at once. It halves on a failure, to find a node's limit.
    span: AtomicU32,
    /// A node has given a reward for every block of a range, so a block without one is incomplete.
    expects_rewards: AtomicBool,
}

/// A block, and what its node's history held.
struct Fetched {
    block: Block,
    has_reward: bool,
    /// The history had an operation in this block or a later one.
    is_within_history: bool,
}

impl<'a> Fetcher<'a> {
    pub fn new(nodes: &'a Nodes, expects_rewards: bool) -> Self {
        Self {
            nodes,
            span: AtomicU32::new(RANGE_BLOCKS),
            expects_rewards: AtomicBool::new(expects_rewards),
        }
    }

    pub fn expects_rewards(&self) -> bool {
        self.expects_rewards.load(Ordering::Relaxed)
    }

    /// Every block of `range`, each linked to the one before, however long that takes.
    pub async fn fetch(&self, range: RangeInclusive<u32>) -> Vec<Block> {
        let (mut blocks, mut attempts, mut doubts) =
            (Vec::<Block>::new(), self.nodes.attempts(), 0);
        while let Some(first) = range.clone().nth(blocks.len()) {
            let span = self.span.load(Ordering::Relaxed);
            let last = (*range.end()).min(first + span - 1);
            let fault = match fetch_from(attempts.node(), first, last, doubts > 0).await {
                // Either could be the wrong one, so neither is kept.
                Ok(more) if blocks.last().is_some_and(|last| last.id != more[0].block.previous) => {
                    blocks.clear();
                    broken_link(first)
                }
                Ok(more) => match self.count_complete(&more, doubts) {
                    0 => {
                        doubts += 1;
                        Fault::bad_reply(format_args!(
                            "it has no virtual operations for block {first}"
                        ))
                    }
                    complete => {
                        doubts = u32::from(complete < more.len());
                        blocks.extend(more.into_iter().take(complete).map(|fetched| fetched.block));
                        attempts.succeeded();
                        self.span.store((span + 1 + span / 8).min(RANGE_BLOCKS), Ordering::Relaxed);
                        continue;
                    }
                },
                Err(fault) => {
                    if fault.may_be_about_size() {
                        self.span.store((span / 2).max(1), Ordering::Relaxed);
                    }
                    fault
                }
            };
            attempts.failed(&fault).await;
        }
        blocks
    }

    /// How many leading blocks surely have their virtual operations.
    ///
    /// A node answers with no operations, and no error, for a block that it has not made irreversible,
    /// and one URL can hide several nodes. Rewards show exactly how far a history goes. Where nodes
    /// keep none, votes are the only sign, and a vote after payout rightly has no operation.
    fn count_complete(&self, fetched: &[Fetched], doubts: u32) -> usize {
        let mut recorded = fetched.iter().take_while(|it| it.is_within_history);
        if fetched[0].has_reward && recorded.all(|it| it.has_reward) {
            self.expects_rewards.store(true, Ordering::Relaxed);
        }
        let expects_rewards = self.expects_rewards();
        let is_complete = |it: &&Fetched| match self.nodes.network {
            Network::Hive if expects_rewards => it.has_reward,
            Network::Hive => {
                it.is_within_history || !it.block.has_votes || doubts + 1 >= CONFIRMATIONS
            }
            _ => true,
        };
        fetched.iter().take_while(is_complete).count()
    }
}

pub fn broken_link(number: u32) -> Fault {
    Fault::bad_reply(format_args!("block {number} does not follow the block before it"))
}

/// At least one block from `first` on, each linked to the one before.
async fn fetch_from(
    node: &Node,
    first: u32,
    last: u32,
    is_in_doubt: bool,
) -> Result<Vec<Fetched>, Fault> {
    if is_in_doubt {
        node.head().await?;
    }
    let last = node.reach(first, last).await?;
    let (raw, mut operations) = match node.network {
        Network::Hive => {
            #[derive(Deserialize)]
            struct Range {
                blocks: Vec<Box<RawValue>>,
            }
            let range = json!({ "starting_block_num": first, "count": last - first + 1 });
            let (range, operations) = tokio::try_join!(
                node.call::<Range>("block_api.get_block_range", range),
                virtual_operations(node, first, last)
            )?;
            (range.blocks, operations)
        }
        _ => {
            let numbers = (first..=last).take(STEEM_BATCH as usize).map(|number| json!([number]));
            (node.call_each("condenser_api.get_block", numbers).await?, BTreeMap::new())
        }
    };
    let last_with_operations = operations.keys().next_back().copied();
    let mut fetched = Vec::<Fetched>::new();
    for (number, raw) in (first..=last).zip(raw) {
        let history = operations.remove(&number).unwrap_or_default();
        let block = decode_block(node.network, raw.get(), &history).map_err(Fault::bad_reply)?;
        if block.number != number
            || fetched.last().is_some_and(|last| last.block.id != block.previous)
        {
            return Err(broken_link(number));
        }
        let has_reward =
            history.iter().rev().any(|entry| entry.get().contains("\"producer_reward_operation\""));
        fetched.push(Fetched {
            block,
            has_reward,
            is_within_history: Some(number) <= last_with_operations,
        });
        // Decoding a whole range at once would hold up the requests that share this thread.
        tokio::task::yield_now().await;
    }
    if fetched.is_empty() { Err(Fault::Lagging(first)) } else { Ok(fetched) }
}

/// History entries by block.
async fn virtual_operations(
    node: &Node,
    first: u32,
    last: u32,
) -> Result<BTreeMap<u32, Vec<Box<RawValue>>>, Fault> {
    #[derive(Deserialize)]
    struct Page {
        ops: Vec<Box<RawValue>>,
        #[serde(default)]
        next_block_range_begin: u32,
        /// A number, or a string once it is large.
        #[serde(default)]
        next_operation_begin: Value,
    }
    #[derive(Deserialize)]
    struct Entry {
        block: u32,
    }
    let mut parameters = json!({ "block_range_begin": first, "block_range_end": last + 1, "filter": VIRTUAL_OPERATIONS });
    let mut by_block = BTreeMap::<_, Vec<_>>::new();
    loop {
        let page: Page =
            node.call("account_history_api.enum_virtual_ops", parameters.clone()).await?;
        for entry in page.ops {
            let Entry { block } = serde_json::from_str(entry.get()).map_err(Fault::bad_reply)?;
            by_block.entry(block).or_default().push(entry);
        }
        if !(first..=last).contains(&page.next_block_range_begin) {
            return Ok(by_block);
        }
        let mut next = parameters.clone();
        (next["block_range_begin"], next["operation_begin"]) =
            (page.next_block_range_begin.into(), page.next_operation_begin);
        if std::mem::replace(&mut parameters, next) == parameters {
            return Err(Fault::bad_reply("its pages of virtual operations do not advance"));
        }
    }
}
