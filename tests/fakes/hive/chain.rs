//! What a node knows: blocks, virtual operations and how far they are final.

use std::collections::BTreeMap;

use crate::harness::blocks::{chain_block, comment, effective_vote, vote};
use crate::harness::{Value, array, json, string};

/// The number of `chain_block(0, …)`.
pub const FIRST: u32 = 80_000_000;
/// How far the head runs ahead of the last irreversible block.
pub const REVERSIBLE_BLOCKS: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Network {
    Hive,
    Steem,
}

impl Network {
    pub const BOTH: [Self; 2] = [Self::Hive, Self::Steem];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hive => "hive",
            Self::Steem => "steem",
        }
    }
}

#[derive(Clone)]
pub struct Chain {
    pub network: Network,
    pub irreversible: u32,
    pub head: u32,
    /// The most virtual operations in one reply, whatever the request allows.
    pub page_size: usize,
    /// Whether the head is dated now, and not by its number.
    pub head_is_fresh: bool,
    /// Whether blocks that were not added exist, with only a producer's reward.
    made_up: bool,
    blocks: BTreeMap<u32, Value>,
    virtual_ops: BTreeMap<u32, Vec<Value>>,
}

impl Chain {
    /// Empty blocks, from the first to a little past `irreversible`.
    pub fn new(network: Network, irreversible: u32) -> Self {
        Self {
            network,
            irreversible,
            head: irreversible + REVERSIBLE_BLOCKS,
            page_size: usize::MAX,
            head_is_fresh: false,
            made_up: true,
            blocks: BTreeMap::new(),
            virtual_ops: BTreeMap::new(),
        }
    }

    /// Only these blocks and history entries.
    pub fn recorded(network: Network, irreversible: u32, blocks: &[Value], ops: &[Value]) -> Self {
        let mut chain = Self { made_up: false, ..Self::new(network, irreversible) };
        chain.blocks.extend(blocks.iter().map(|block| (number_of(block), block.clone())));
        for entry in ops {
            let block = entry["block"].as_u64().unwrap().try_into().unwrap();
            chain.virtual_ops.entry(block).or_default().push(entry.clone());
        }
        chain
    }

    /// Blocks from [`FIRST`] to `last`, of which none can be lost, repeated or moved unnoticed:
    /// each has a post, a vote for it, and a patch that adds a word to the post before.
    pub fn busy(network: Network, last: u32) -> Self {
        (FIRST..=last).fold(Self::new(network, last), |chain, block| {
            let post = format!("ann/p{block}");
            let mut operations = vec![
                comment(&post, "art", "One two"),
                vote("bob", &post, 10_000),
                effective_vote("bob", &post, json!(block)),
            ];
            if block > FIRST {
                let patch = "@@ -1,7 +1,13 @@\n One two\n+ three\n";
                operations.push(comment(&format!("ann/p{}", block - 1), "art", patch));
            }
            chain.with(block, &operations)
        })
    }

    pub fn irreversible_at(mut self, block: u32) -> Self {
        self.set_irreversible(block);
        self
    }

    pub fn set_irreversible(&mut self, block: u32) {
        (self.irreversible, self.head) = (block, block + REVERSIBLE_BLOCKS);
    }

    pub fn with(mut self, block: u32, operations: &[Value]) -> Self {
        self.set(block, operations);
        self
    }

    /// Replaces a block. A virtual operation belongs to the operation before it, except for a
    /// payout, which belongs to the block and so must come last.
    pub fn set(&mut self, block: u32, operations: &[Value]) {
        let (mut real, mut entries) = (Vec::new(), Vec::new());
        for operation in operations {
            let transaction = match operation["type"].as_str().unwrap() {
                "effective_comment_vote_operation" | "ineffective_delete_comment_operation" => {
                    Some(real.len() - 1)
                }
                "comment_payout_update_operation" => None,
                _ => {
                    real.push(operation.clone());
                    continue;
                }
            };
            entries.push(history_entry(block, entries.len(), transaction, operation));
        }
        entries.push(producer_reward(block, entries.len()));
        self.blocks.insert(block, made_up_block(block, &real));
        self.virtual_ops.insert(block, entries);
    }

    /// A block with typed operations, unless it was recorded otherwise.
    pub(super) fn block(&self, number: u32) -> Option<Value> {
        if !(1..=self.head).contains(&number) {
            return None;
        }
        let empty = || self.made_up.then(|| made_up_block(number, &[]));
        self.blocks.get(&number).cloned().or_else(empty)
    }

    pub(super) fn virtual_ops(&self, block: u32) -> Vec<Value> {
        match self.virtual_ops.get(&block) {
            Some(entries) => entries.clone(),
            None if self.made_up => vec![producer_reward(block, 0)],
            None => Vec::new(),
        }
    }
}

pub(super) fn number_of(block: &Value) -> u32 {
    u32::from_str_radix(&string(&block["block_id"])[..8], 16).unwrap()
}

pub(super) fn made_up_block(number: u32, operations: &[Value]) -> Value {
    let mut block = chain_block(i64::from(number) - i64::from(FIRST), operations);
    block["transaction_ids"] = (0..operations.len()).map(|n| transaction_id(number, n)).collect();
    block
}

/// The block as `condenser_api` gives it, with operations as pairs.
pub(super) fn with_pairs(mut block: Value) -> Value {
    for transaction in block["transactions"].as_array_mut().unwrap() {
        let pair = |operation: &Value| match operation["type"].as_str() {
            Some(name) => json!([name.trim_end_matches("_operation"), operation["value"]]),
            None => operation.clone(),
        };
        transaction["operations"] = array(&transaction["operations"]).iter().map(pair).collect();
    }
    block
}

fn transaction_id(block: u32, position: usize) -> String {
    format!("{block:020x}{position:020x}")
}

fn history_entry(block: u32, position: usize, transaction: Option<usize>, op: &Value) -> Value {
    json!({
        "block": block,
        "trx_in_block": transaction.unwrap_or(u32::MAX as usize),
        "trx_id": transaction.map_or("0".repeat(40), |n| transaction_id(block, n)),
        "op_in_trx": if transaction.is_some() { 1 } else { position + 1 },
        "operation_id": ((u64::from(block) << 32) + position as u64).to_string(),
        "timestamp": made_up_block(block, &[])["timestamp"],
        "virtual_op": true,
        "op": op,
    })
}

fn producer_reward(block: u32, position: usize) -> Value {
    let reward = json!({"type": "producer_reward_operation", "value": {"producer": "witness"}});
    history_entry(block, position, None, &reward)
}
