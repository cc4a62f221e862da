//! The calls of `hived` and `steemd`, with their limits and error messages.

use super::chain::{made_up_block, with_pairs};
use super::{BLOCK, BLOCK_RANGE, Chain, Network, PROPERTIES, RpcError, VIRTUAL_OPS};
use crate::harness::{Value, json};

const MOST_BLOCKS: u32 = 1000;
const WIDEST_SPAN: u32 = 2000;
const MOST_OPERATIONS: i64 = 150_000;

pub(super) fn answer(chain: &Chain, method: &str, params: &Value) -> Result<Value, RpcError> {
    match (method, chain.network) {
        (PROPERTIES, _) => Ok(properties(chain)),
        (BLOCK, _) => {
            let count = params.as_array().map_or(0, Vec::len);
            let failure = format!("args.size() == 1: Expected #s argument(s), was {count}");
            require(count == 1, &failure)?;
            Ok(json!(chain.block(block_number(&params[0])?).map(with_pairs)))
        }
        ("block_api.get_block", _) => Ok(chain
            .block(block_number(&params["block_num"])?)
            .map_or(json!({}), |block| json!({"block": block}))),
        (BLOCK_RANGE, Network::Hive) => block_range(chain, params),
        (VIRTUAL_OPS, Network::Hive) => virtual_ops(chain, params),
        _ => {
            let name = method.rsplit('.').next().unwrap_or(method);
            let failure = "Assert Exception:method_itr != api_itr->second.end()";
            Err(RpcError::new(-32002, format!("{failure}: Could not find method {name}")))
        }
    }
}

fn properties(chain: &Chain) -> Value {
    let (supply, amount) = match chain.network {
        Network::Hive => ("current_hbd_supply", "1000.000 HBD"),
        Network::Steem => ("current_sbd_supply", "1000.000 SBD"),
    };
    let head = chain.block(chain.head).unwrap_or_else(|| made_up_block(chain.head, &[]));
    let now = json!(chrono::Utc::now().format("%Y-%m-%dT%H:%M:%S").to_string());
    json!({
        "head_block_number": chain.head,
        "head_block_id": head["block_id"],
        "time": if chain.head_is_fresh { &now } else { &head["timestamp"] },
        "last_irreversible_block_num": chain.irreversible,
        supply: amount,
    })
}

fn block_range(chain: &Chain, params: &Value) -> Result<Value, RpcError> {
    let start = block_number(&params["starting_block_num"])?;
    let count = block_number(&params["count"])?;
    require(
        start > 0,
        "starting_block_num > 0 && \"fetch_block_range\": Invalid starting block numberrethrow",
    )?;
    require(
        count <= MOST_BLOCKS,
        "count <= 1000 && \"fetch_block_range\": You can only ask for 1000 blocks at a timerethrow",
    )?;
    let blocks = (start..start.saturating_add(count)).map_while(|number| chain.block(number));
    Ok(json!({"blocks": blocks.collect::<Value>()}))
}

fn virtual_ops(chain: &Chain, params: &Value) -> Result<Value, RpcError> {
    let begin = block_number(&params["block_range_begin"])?;
    let end = block_number(&params["block_range_end"])?;
    let filter = optional(&params["filter"], unsigned)?.unwrap_or(u64::MAX);
    let limit = optional(&params["limit"], signed)?.unwrap_or(MOST_OPERATIONS);
    let first_id = optional(&params["operation_begin"], unsigned)?.unwrap_or(0);
    let reversible = optional(&params["include_reversible"], boolean)?.unwrap_or(false);
    let grouped = optional(&params["group_by_block"], boolean)?.unwrap_or(false);
    require(limit > 0, &format!("limit > 0: limit of {limit} is lesser or equal 0"))?;
    require(limit <= MOST_OPERATIONS, "limit is greater than the maximum")?;
    require(end > begin, "blockRangeEnd > blockRangeBegin: Block range must be upward")?;
    require(
        end - begin <= WIDEST_SPAN,
        "blockRangeEnd - blockRangeBegin <= block_range_limit: \
         Block range distance must be less than or equal to 2000",
    )?;
    require(!grouped, "this test node does not group by block")?;

    let last = if reversible { chain.head } else { chain.irreversible };
    let page_size = chain.page_size.min(limit as usize);
    let mut ops = Vec::new();
    let mut next = (json!(if end <= last { end } else { 0 }), json!(0));
    for entry in (begin..end.min(last + 1)).flat_map(|block| chain.virtual_ops(block)) {
        if unsigned(&entry["operation_id"])? < first_id {
            continue;
        }
        // As in hived, a full page points at the next operation even if the filter drops it.
        if ops.len() == page_size {
            next = (entry["block"].clone(), entry["operation_id"].clone());
            break;
        }
        if filter & filter_bits(&entry["op"]) != 0 {
            ops.push(entry);
        }
    }
    Ok(json!({
        "ops": ops,
        "ops_by_block": [],
        "next_block_range_begin": next.0,
        "next_operation_begin": next.1,
    }))
}

/// Kinds that made-up chains never hold pass any filter.
fn filter_bits(operation: &Value) -> u64 {
    match operation["type"].as_str() {
        Some("comment_payout_update_operation") => 0x800,
        Some("producer_reward_operation") => 0x4000,
        Some("effective_comment_vote_operation") => 0x40_0000,
        Some("ineffective_delete_comment_operation") => 0x80_0000,
        _ => u64::MAX,
    }
}

fn require(condition: bool, failure: &str) -> Result<(), RpcError> {
    if condition {
        Ok(())
    } else {
        Err(RpcError::new(-32003, format!("Assert Exception:{failure}")))
    }
}

fn optional<T>(
    value: &Value,
    parse: fn(&Value) -> Result<T, RpcError>,
) -> Result<Option<T>, RpcError> {
    (!value.is_null()).then(|| parse(value)).transpose()
}

/// Negative and oversized numbers wrap, as they do in hived.
pub(super) fn block_number(value: &Value) -> Result<u32, RpcError> {
    Ok(unsigned(value)? as u32)
}

fn unsigned(value: &Value) -> Result<u64, RpcError> {
    Ok(integer(value, "uint64")? as u64)
}

fn signed(value: &Value) -> Result<i64, RpcError> {
    Ok(integer(value, "int64")? as i64)
}

fn integer(value: &Value, kind: &str) -> Result<i128, RpcError> {
    let bad_cast = |from| format!("Bad Cast:Invalid cast from {from}_type to {kind}");
    let unparsed = |_| format!("Parse Error:Couldn't parse {kind}_t");
    let parsed = match value {
        Value::Number(number) => number.to_string().parse().map_err(unparsed),
        Value::String(text) => text.parse().map_err(unparsed),
        Value::Array(_) => Err(bad_cast("array")),
        _ => Err(bad_cast("object")),
    };
    parsed.map_err(|message| RpcError::new(-32000, message))
}

fn boolean(value: &Value) -> Result<bool, RpcError> {
    let message =
        r#"Bad Cast:Cannot convert string to bool (only "true" or "false" can be converted)"#;
    let parsed = value.as_bool().or_else(|| value.as_str()?.parse().ok());
    parsed.ok_or_else(|| RpcError::new(-32000, message))
}
