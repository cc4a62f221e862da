//! The test node against exchanges recorded from real ones, and Feedloom against their failures.

use super::*;
use crate::harness::*;

/// Above every block that the recordings hold, and below every one that they find missing.
const RECORDED_HEAD: u32 = 100_000_000;

fn corpus_lines(name: &str) -> Vec<Value> {
    let root =
        std::env::var_os("FEEDLOOM_CORPUS").expect("FEEDLOOM_CORPUS names the data directory");
    let text = std::fs::read_to_string(std::path::Path::new(&root).join("hive").join(name));
    text.unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A chain with just what a result shows to exist.
fn chain_behind(result: &Value) -> Chain {
    let block = result.get("block").unwrap_or(result);
    let blocks = Vec::from_iter(block.get("block_id").map(|_| block.clone()));
    let mut ops = result["ops"].as_array().cloned().unwrap_or_default();
    if result.get("next_operation_begin").is_some_and(|id| id != 0) {
        ops.push(json!({
            "block": result["next_block_range_begin"],
            "operation_id": result["next_operation_begin"],
        }));
    }
    Chain::recorded(Network::Hive, RECORDED_HEAD, &blocks, &ops)
}

/// Returns false, having checked nothing, for a call that the test node does not offer.
fn answers_alike(request: &Value, recorded: &Value) -> bool {
    let offered = [BLOCK, BLOCK_RANGE, VIRTUAL_OPS, "block_api.get_block"];
    let is_offered = offered.iter().any(|method| request["method"] == *method);
    let is_unknown = recorded["error"]["code"] == -32002;
    if !(is_offered || is_unknown) || request["params"]["group_by_block"] == true {
        return false;
    }
    let mut request = request.clone();
    request["jsonrpc"] = json!("2.0");
    let reply = NodeState::new(chain_behind(&recorded["result"])).reply(&request);
    assert_eq!(reply.get("result"), recorded.get("result"), "{request}");
    for field in ["code", "message"] {
        assert_eq!(reply["error"][field], recorded["error"][field], "{request}");
    }
    true
}

#[test]
#[ignore = "needs real data: set FEEDLOOM_CORPUS"]
fn the_node_answers_as_hived_does() {
    let exchanges = corpus_lines("rpc_hived.jsonl");
    let alike = exchanges.iter().filter(|exchange| answers_alike(&exchange["request"], exchange));
    assert_eq!(alike.count(), 59);
}

#[test]
#[ignore = "needs real data: set FEEDLOOM_CORPUS"]
fn the_node_answers_as_public_nodes_do() {
    let exchanges = corpus_lines("rpc_recorded.jsonl");
    let alike = exchanges.iter().filter(|line| answers_alike(&line["request"], &line["response"]));
    assert_eq!(alike.count(), 6);

    let batch = exchanges.iter().find(|line| line["request"].is_array()).unwrap();
    let answers = array(&batch["response"]).iter();
    let blocks: Vec<_> = answers.map(|answer| answer["result"]["block"].clone()).collect();
    let chain = Chain::recorded(Network::Steem, RECORDED_HEAD, &blocks, &[]);
    assert_eq!(NodeState::new(chain).reply(&batch["request"]), batch["response"]);
}

/// The replies of Hive's and Steem's nodes to [`PROPERTIES`].
fn recorded_properties() -> Vec<(Network, Value)> {
    let replies =
        corpus_lines("rpc_recorded.jsonl").into_iter().map(|mut line| line["response"].take());
    let network = |reply: Value| {
        let is_hive = reply["result"]["current_supply"].as_str()?.ends_with("HIVE");
        Some((if is_hive { Network::Hive } else { Network::Steem }, reply))
    };
    let properties: Vec<_> = replies.filter_map(network).collect();
    assert_eq!(properties.len(), 3);
    properties
}

#[test]
#[ignore = "needs real data: set FEEDLOOM_CORPUS"]
fn the_node_has_only_properties_that_real_ones_have() {
    for (network, recorded) in recorded_properties() {
        let ours = hived::answer(&Chain::new(network, FIRST), PROPERTIES, &json!([])).unwrap();
        for (name, value) in ours.as_object().unwrap() {
            let kind = std::mem::discriminant;
            assert_eq!(kind(value), kind(&recorded["result"][name]), "{name} on {network:?}");
        }
    }
}

#[tokio::test]
#[ignore = "needs real data: set FEEDLOOM_CORPUS"]
async fn recorded_properties_tell_the_chains_apart() {
    for (network, reply) in recorded_properties() {
        let node = Node::start(Chain::new(network, FIRST)).await;
        node.inject(Call::Method(PROPERTIES), Fault::Page(200, reply.to_string()), ALWAYS);
        let head = reply["result"]["last_irreversible_block_num"].to_string();
        let server = Follower::start(Backend::Sqlite, &node).await;
        server.source_when("the recorded head", |source| source["head"] == head).await;

        let other = if network == Network::Hive { Network::Steem } else { Network::Hive };
        let store = Store::new(Backend::Sqlite).await;
        finish(&mut follow_command(&store, other, &[&node.url])).await.expect_code(1);
    }
}

/// Each kind of failure among the recordings, once.
fn recorded_failures() -> Vec<Fault> {
    let mut failures = std::collections::BTreeMap::new();
    for line in corpus_lines("rpc_recorded.jsonl") {
        let status = line["http_status"].as_u64().unwrap().try_into().unwrap();
        let code = line["response"]["error"]["code"].as_i64();
        match (line["response_text"].as_str(), code) {
            (Some(text), _) => failures.insert((status, code), text.to_owned()),
            (None, Some(_)) => failures.insert((status, code), line["response"].to_string()),
            (None, None) => None,
        };
    }
    assert_eq!(failures.len(), 11);
    failures.into_iter().map(|((status, _), body)| Fault::Page(status, body)).collect()
}

#[tokio::test]
#[ignore = "needs real data: set FEEDLOOM_CORPUS"]
async fn recorded_failures_are_survived() {
    for failure in recorded_failures() {
        for network in Network::BOTH {
            let node = Node::start(Chain::busy(network, FIRST + 5)).await;
            let mut calls = vec![Call::Method(PROPERTIES), Call::Blocks];
            calls.extend((network == Network::Hive).then_some(Call::Method(VIRTUAL_OPS)));
            let inject = |call| node.inject(call, failure.clone(), 1);
            let faults: Vec<_> = calls.into_iter().map(inject).collect();
            Follower::start(Backend::Sqlite, &node).await.holds_busy_chain(FIRST + 5).await;
            faults.iter().for_each(Injection::assert_used_up);
        }
    }
}

#[tokio::test]
#[ignore = "needs real data: set FEEDLOOM_CORPUS"]
async fn following_real_blocks_equals_importing_them() {
    let blocks = corpus_lines("blocks_2016_contiguous.jsonl");
    let (first, last) = (chain::number_of(&blocks[0]), chain::number_of(blocks.last().unwrap()));
    let operations = blocks.iter().flat_map(|block| array(&block["transactions"]));
    let operations = operations.flat_map(|transaction| array(&transaction["operations"]));
    let comments = operations.filter(|operation| operation["type"] == "comment_operation");
    let name = |op: &Value| format!("{}/{}", string(&op["author"]), string(&op["permlink"]));
    let posts: Vec<_> = comments.map(|operation| name(&operation["value"])).collect();
    assert_eq!(posts.len(), 3);

    for network in Network::BOTH {
        let imported = Store::new(Backend::Sqlite).await;
        imported.import_as(network.name(), &blocks).await;
        let imported = imported.serve().await;

        let node = Node::start(Chain::recorded(network, last, &blocks, &[])).await;
        let store = Store::new(Backend::Sqlite).await;
        let mut command = without_proxy(store.serve_command());
        command.args([&node.flag(), "--from-block", &first.to_string()]);
        let followed = Follower::spawn(&store, network, &mut command).await;
        followed.reaches(last).await;

        for post in &posts {
            let post = format!("{}:{post}", network.name());
            for field in ["text", "createdAt", "editedAt"] {
                assert_eq!(followed.field(&post, field).await, imported.field(&post, field).await);
            }
        }
        node.assert_nothing_refused();
    }
}
