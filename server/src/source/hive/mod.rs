//! Blocks and history entries of Hive and Steem, in both of their encodings.

mod ads;
mod community;
mod custom_json;
mod metadata;
pub mod node;
mod operations;

use chrono::NaiveDateTime;
use feedloom_entity::Network;
use serde::Deserialize;
use serde_json::value::RawValue;

use self::operations::{Operation, Transaction};
use super::{Decoded, Decoder};
use crate::event::{Action, ChainPosition, LinkKind};
use crate::text::json;
use crate::time::{self, Micros};

pub struct ChainDecoder {
    /// History has an operation on each line, and one can change the meaning of its neighbour.
    open: Transaction,
}

/// A block or a history entry. One struct takes both, so that a line is parsed once.
#[derive(Deserialize)]
#[serde(expecting = "a block or a history entry")]
struct Line<'a> {
    timestamp: Option<String>,
    block_id: Option<String>,
    previous: Option<String>,
    #[serde(borrow)]
    transactions: Option<Vec<BlockTransaction<'a>>>,
    block: Option<u32>,
    trx_in_block: Option<u32>,
    op_in_trx: Option<u32>,
    op: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct BlockTransaction<'a> {
    #[serde(borrow)]
    operations: Vec<&'a RawValue>,
}

/// An operation with its place and time.
type Placed<'a> = (ChainPosition, Micros, &'a RawValue);

impl ChainDecoder {
    pub fn new(network: Network) -> Self {
        Self { open: Transaction::new(network) }
    }

    fn push(&mut self, placed: Vec<Placed>, into: &mut Decoded) {
        for (position, at, operation) in placed {
            match Operation::parse(operation) {
                Ok(Some(operation)) => self.open.push(position, at, operation, into),
                Ok(None) => {}
                Err(_) => into.rejected.push("a malformed operation"),
            }
        }
    }
}

/// A block from a node.
struct Block {
    number: u32,
    id: String,
    previous: String,
    has_votes: bool,
    decoded: Decoded,
}

/// Decodes a block, with each of its virtual operations after the transaction that caused it.
fn decode_block(network: Network, block: &str, history: &[Box<RawValue>]) -> Result<Block, String> {
    let block: Line = json::parse_line(block)?;
    let (Some(number), Some(id), Some(previous)) =
        (block.block_number(), block.block_id.clone(), block.previous.clone())
    else {
        return Err("a block has no `block_id` or no `previous`".into());
    };
    let (mut placed, at) = (Vec::new(), block.time()?);
    block.place(&mut placed)?;
    for entry in history {
        json::parse_line::<Line>(entry.get())?.place(&mut placed)?;
    }
    placed.sort_by_key(|(position, ..)| position.transaction);
    // Nodes differ in how they date history entries.
    placed.iter_mut().for_each(|placed| placed.1 = at);

    let (mut decoder, mut decoded) = (ChainDecoder::new(network), Decoded::default());
    decoder.push(placed, &mut decoded);
    decoder.finish(&mut decoded);
    let has_votes = decoded
        .events
        .iter()
        .any(|event| matches!(&event.action, Action::Link(link) if link.kind == LinkKind::Vote));
    Ok(Block { number, id, previous, has_votes, decoded })
}

impl Decoder for ChainDecoder {
    fn decode(&mut self, line: &str, into: &mut Decoded) -> Result<(), String> {
        let line = json::mend(line);
        let items: Vec<Line> = if line.starts_with('[') {
            json::parse_line(&line)?
        } else {
            vec![json::parse_line(&line)?]
        };
        let is_whole_block = items.iter().any(|item| item.op.is_none());
        let mut placed = Vec::new();
        for item in items {
            item.place(&mut placed)?;
        }
        self.push(placed, into);
        if is_whole_block {
            self.finish(into);
        }
        Ok(())
    }

    fn finish(&mut self, into: &mut Decoded) {
        self.open.close(into);
    }
}

impl<'a> Line<'a> {
    fn place(self, placed: &mut Vec<Placed<'a>>) -> Result<(), String> {
        let position = |block, transaction: u64, operation: u64| ChainPosition {
            block,
            transaction: transaction.try_into().unwrap_or(u16::MAX),
            operation: operation.try_into().unwrap_or(u16::MAX),
        };
        match self {
            Line { op: Some(operation), block: Some(block), trx_in_block: Some(transaction), .. } => {
                let position = position(block, transaction.into(), self.op_in_trx.unwrap_or(0).into());
                placed.push((position, self.time()?, operation));
            }
            Line { transactions: Some(ref transactions), .. } => {
                let (block, at) = (self.block_number().ok_or("the block has no readable `block_id` or `previous`")?, self.time()?);
                for (index, transaction) in (0..).zip(transactions) {
                    placed.extend((0..).zip(&transaction.operations).map(|(op, it)| (position(block, index, op), at, *it)));
                }
            }
            _ => return Err("expected a block with `transactions`, or a history entry with `block`, `trx_in_block` and `op`".into()),
        }
        Ok(())
    }

    /// An id starts with its block's number. Blocks from old nodes have only the previous one's.
    fn block_number(&self) -> Option<u32> {
        let number = |id: &Option<String>| u32::from_str_radix(id.as_deref()?.get(..8)?, 16).ok();
        number(&self.block_id).or_else(|| number(&self.previous)?.checked_add(1))
    }

    fn time(&self) -> Result<Micros, String> {
        parse_time(self.timestamp.as_deref().ok_or("`timestamp` is missing")?)
    }
}

/// The chain writes UTC with no suffix.
fn parse_time(text: &str) -> Result<Micros, String> {
    let bare = text.parse::<NaiveDateTime>().ok().map(|time| time.and_utc().timestamp_micros());
    bare.or_else(|| time::parse(text)).ok_or_else(|| format!("`timestamp` is not a time: {text:?}"))
}
