//! Catching up with a simulated Hive node on loopback: blocks, their virtual operations and all.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::process::{Database, Server};
use crate::upstream::{Upstream, wait_for_position};

/// Replies are joined from text made beforehand, as the node shares the cores with the server.
struct Chain {
    first: u64,
    blocks: Vec<String>,
    /// The effective votes and the reward of each block, as history entries.
    history: Vec<Vec<String>>,
}

impl Chain {
    fn read(blocks: &Path) -> Result<Self> {
        let blocks: Vec<_> =
            BufReader::new(std::fs::File::open(blocks)?).lines().collect::<Result<_, _>>()?;
        let (mut first, mut history) = (None, Vec::new());
        for block in &blocks {
            let block: Value = serde_json::from_str(block)?;
            let number =
                u64::from_str_radix(&block["block_id"].as_str().context("no id")?[..8], 16)?;
            first.get_or_insert(number);
            let operations = block["transactions"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|it| &it["operations"][0]);
            let entry = |(transaction, vote): (usize, &Value)| {
                let mut value = vote["value"].clone();
                // Each voter has a stake of their own, and stakes span four orders of magnitude.
                let digits = value["voter"].to_string().bytes().map(u32::from).sum::<u32>() % 5;
                value["rshares"] =
                    json!(value["weight"].as_i64().unwrap_or(0) * 10_i64.pow(4 + digits));
                value["pending_payout"] = json!({ "amount": "1234", "precision": 3 });
                let op = json!({ "type": "effective_comment_vote_operation", "value": value });
                json!({ "block": number, "trx_in_block": transaction, "op_in_trx": 1, "timestamp": block["timestamp"], "op": op })
            };
            let votes =
                operations.enumerate().filter(|(_, op)| op["type"] == "vote_operation").map(entry);
            let op = json!({ "type": "producer_reward_operation", "value": {} });
            let reward = json!({ "block": number, "trx_in_block": u32::MAX, "timestamp": block["timestamp"], "op": op });
            history.push(votes.chain([reward]).map(|entry| entry.to_string()).collect());
        }
        Ok(Self { first: first.context("no blocks")?, blocks, history })
    }

    fn last(&self) -> u64 {
        self.first + self.blocks.len() as u64 - 1
    }
}

async fn answer(State(chain): State<Arc<Chain>>, Json(request): Json<Value>) -> String {
    let number = |name: &str| request["params"][name].as_u64().unwrap_or(0);
    let index = |name| (number(name) - chain.first) as usize;
    let result = match request["method"].as_str() {
        Some("block_api.get_block_range") => {
            format!("{{\"blocks\":[{}]}}", chain.blocks[index("starting_block_num")..][..number("count") as usize].join(","))
        }
        Some("account_history_api.enum_virtual_ops") => {
            format!("{{\"ops\":[{}]}}", chain.history[index("block_range_begin")..index("block_range_end")].concat().join(","))
        }
        _ => json!({ "last_irreversible_block_num": chain.last(), "time": "2026-01-01T00:00:00", "current_hbd_supply": "1.000 HBD" }).to_string(),
    };
    format!("{{\"id\":{},\"result\":{result}}}", request["id"])
}

/// Follows the blocks in this file to their end. Returns the seconds and the peak megabytes that took.
pub async fn catch_up(database: &Database, blocks: &Path) -> Result<(f64, u64)> {
    let chain = Arc::new(Chain::read(blocks)?);
    let (first, last) = (chain.first.to_string(), chain.last());
    let node = Upstream::serve(Router::new().route("/", post(answer)).with_state(chain)).await?;
    let started = Instant::now();
    let server =
        Server::start(database, &[&format!("--hive={}", node.url), "--from-block", &first]).await?;
    wait_for_position(&server, last).await?;
    Ok((started.elapsed().as_secs_f64(), server.peak_megabytes()))
}
