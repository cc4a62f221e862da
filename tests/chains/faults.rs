//! Following nodes that fail, lag, lie or belong to another chain.

use crate::fakes::hive::Network::{Hive, Steem};
use crate::fakes::hive::*;
use crate::harness::Backend::Sqlite;
use crate::harness::blocks::*;
use crate::harness::*;

on_both_databases!(
    many_faults_in_one_run_lose_no_block,
    a_broken_link_is_noticed_after_a_restart,
    an_outage_is_shown_and_queries_go_on,
);

const MIDDLE: u32 = FIRST + 130;
const LAST: u32 = FIRST + 249;

/// Follows each network through the fault, which strikes each of the calls once.
async fn survives(calls: &[Call], fault: Fault) {
    for network in Network::BOTH {
        let node = Node::start(Chain::busy(network, LAST)).await;
        let is_made = |call: &&Call| network == Hive || !matches!(call, Call::VirtualOpsOf(_));
        let inject = |call: &Call| node.inject(*call, fault.clone(), 1);
        let faults: Vec<_> = calls.iter().filter(is_made).map(inject).collect();
        let server = Follower::with(Sqlite, network, &[&node.url], IMPATIENT).await;
        server.holds_busy_chain(LAST).await;
        faults.iter().for_each(Injection::assert_used_up);
        node.assert_nothing_refused();
    }
}

const EVERY_CALL: &[Call] =
    &[Call::Method(PROPERTIES), Call::Block(MIDDLE), Call::VirtualOpsOf(LAST)];
const BLOCKS: &[Call] = &[Call::Block(MIDDLE)];

macro_rules! survived {
    ($($name:ident: $calls:expr, $fault:expr;)+) => {
        mod survives {
            use super::*;
            $(
                #[tokio::test]
                async fn $name() {
                    survives($calls, $fault).await;
                }
            )+
        }
    };
}

survived! {
    a_failed_assertion: EVERY_CALL, Fault::Error(-32003, "Unable to acquire database lock");
    an_error_of_the_proxy: EVERY_CALL, Fault::Error(1000, "Request Timeout");
    a_null_result: EVERY_CALL, Fault::NullResult;
    a_bad_gateway_page: EVERY_CALL, Fault::html(502);
    a_forbidden_page: EVERY_CALL, Fault::html(403);
    a_page_under_status_200: EVERY_CALL, Fault::html(200);
    an_empty_body: EVERY_CALL, Fault::Page(200, String::new());
    an_empty_result: EVERY_CALL, Fault::Page(200, json!({"result": {}, "id": 1}).to_string());
    too_many_requests: EVERY_CALL, Fault::TooManyRequests;
    a_request_that_times_out: EVERY_CALL, Fault::Silence;
    a_body_that_times_out: EVERY_CALL, Fault::StallInBody;
    a_closed_connection: EVERY_CALL, Fault::HangUp;
    half_a_json_reply: EVERY_CALL, Fault::CutJson;
    a_short_reply: BLOCKS, Fault::EndBefore(MIDDLE);
    a_reply_with_no_blocks: BLOCKS, Fault::EndBefore(FIRST);
    a_reply_with_a_gap: BLOCKS, Fault::Omit(MIDDLE);
    a_reply_without_its_first_block: &[Call::Block(FIRST)], Fault::Omit(FIRST);
    a_reply_in_reverse: BLOCKS, Fault::Reversed;
    a_reply_from_a_lagging_backend: BLOCKS, Fault::HeadAt(MIDDLE - 1);
    a_broken_link_inside_a_reply: BLOCKS, Fault::ForkAt(MIDDLE);
    a_broken_link_between_replies: BLOCKS, Fault::ForkAt(FIRST);
}

async fn many_faults_in_one_run_lose_no_block(backend: Backend) {
    let last = FIRST + 799;
    let mut chain = Chain::busy(Hive, last);
    chain.page_size = 40;
    let node = Node::start(chain).await;
    let faults = [
        node.inject(Call::Block(FIRST + 50), Fault::html(502), 2),
        node.inject(Call::NextPage, Fault::Error(-32603, "Internal Error"), 2),
        node.inject(Call::Block(FIRST + 250), Fault::EndBefore(FIRST + 250), 1),
        node.inject(Call::VirtualOpsOf(FIRST + 350), Fault::HistoryEndsAt(0), 2),
        node.inject(Call::Block(FIRST + 450), Fault::ForkAt(FIRST + 450), 1),
        node.inject(Call::Block(FIRST + 550), Fault::Silence, 1),
        node.inject(Call::VirtualOpsOf(FIRST + 650), Fault::HangUp, 1),
        node.inject(Call::Block(last), Fault::TooManyRequests, 1),
    ];
    let server = Follower::with(backend, Hive, &[&node.url], IMPATIENT).await;
    server.holds_busy_chain(last).await;
    faults.iter().for_each(Injection::assert_used_up);
    server.kill().await.assert_check_passes().await;
}

async fn a_broken_link_is_noticed_after_a_restart(backend: Backend) {
    for network in Network::BOTH {
        let node = Node::start(Chain::busy(network, FIRST + 20).irreversible_at(FIRST + 9)).await;
        let server = Follower::start(backend, &node).await;
        server.reaches(FIRST + 9).await;
        let store = server.kill().await;

        let fork = node.inject(Call::Blocks, Fault::ForkAt(FIRST + 10), ALWAYS);
        node.set_irreversible(FIRST + 20);
        let server = Follower::on(&store, &node).await;
        fork.fired(2).await;
        assert_contains(&server.last_error().await, &(FIRST + 10).to_string());
        server.holds_busy_chain(FIRST + 9).await;
        fork.lift();
        server.holds_busy_chain(FIRST + 20).await;
    }
}

async fn an_outage_is_shown_and_queries_go_on(backend: Backend) {
    let node = Node::start(Chain::busy(Hive, FIRST + 20).irreversible_at(FIRST + 9)).await;
    let server = Follower::start(backend, &node).await;
    server.reaches(FIRST + 9).await;

    let outage = node.inject(Call::Any, Fault::html(502), ALWAYS);
    server.source_when("a lost connection", |source| source["connected"] == false).await;
    let error = server.last_error().await;
    assert!(error.contains("502") && !error.contains("<html>"), "{error}");
    server.holds_busy_chain(FIRST + 9).await;

    node.set_irreversible(FIRST + 20);
    outage.lift();
    server.holds_busy_chain(FIRST + 20).await;
    server.source_when("a restored connection", |source| source["connected"] == true).await;
}

#[tokio::test]
async fn a_node_that_is_down_at_the_start_is_waited_for() {
    let port = ClosedPort::reserve();
    let server = Follower::with(Sqlite, Hive, &[&port.url()], "").await;
    server.last_error().await;
    assert_eq!(server.source().await["connected"], false);
    let _node = port.open(Chain::busy(Hive, FIRST + 9));
    server.holds_busy_chain(FIRST + 9).await;
}

#[tokio::test]
async fn empty_virtual_operations_are_asked_for_again() {
    let node = Node::start(Chain::busy(Hive, LAST)).await;
    let empty = node.inject(Call::VirtualOpsOf(MIDDLE), Fault::HistoryEndsAt(0), 4);
    Follower::start(Sqlite, &node).await.holds_busy_chain(LAST).await;
    empty.assert_used_up();
}

#[tokio::test]
async fn votes_wait_for_a_history_that_trails_the_blocks() {
    let node = Node::start(Chain::busy(Hive, LAST)).await;
    let trailing = node.inject(Call::VirtualOpsOf(MIDDLE), Fault::HistoryEndsAt(MIDDLE - 1), 3);
    Follower::start(Sqlite, &node).await.holds_busy_chain(LAST).await;
    trailing.assert_used_up();
}

#[tokio::test]
async fn a_payout_in_a_block_without_votes_waits_for_the_history() {
    let chain = Chain::new(Hive, FIRST + 1)
        .with(FIRST, &[comment("ann/paid", "art", "Hi")])
        .with(FIRST + 1, &[payout("ann/paid")]);
    let node = Node::start(chain).await;
    let trailing = node.inject(Call::VirtualOpsOf(FIRST + 1), Fault::HistoryEndsAt(FIRST), 6);
    let server = Follower::start(Sqlite, &node).await;
    server.reaches(FIRST + 1).await;
    assert_eq!(server.field("hive:ann/paid", "extra").await["paidOut"], true);
    trailing.assert_used_up();
}

#[tokio::test]
async fn a_vote_after_payout_has_no_virtual_operation_and_stops_nothing() {
    let chain = Chain::new(Hive, FIRST + 2)
        .with(FIRST, &[comment("ann/paid", "art", "Hi")])
        .with(FIRST + 1, &[payout("ann/paid")])
        .with(FIRST + 2, &[vote("bob", "ann/paid", 10_000)]);
    let node = Node::start(chain).await;
    let server = Follower::start(Sqlite, &node).await;
    server.reaches(FIRST + 2).await;
    let post = server.post("hive:ann/paid", "likeCount extra").await;
    assert_eq!((&post["likeCount"], &post["extra"]["rshares"]), (&json!(1), &json!("0")));
}

/// The first node calls blocks final and then fails. The second has them only as reversible,
/// and so has nothing to say of their virtual operations.
async fn fail_over_to_a_node_that_lags(chain: Chain) -> Follower {
    let last = chain.irreversible;
    let ahead = Node::start(chain.clone()).await;
    let behind = Node::start(chain.irreversible_at(FIRST)).await;
    let failure = ahead.inject(Call::Method(VIRTUAL_OPS), Fault::html(502), ALWAYS);
    let server = Follower::with(Sqlite, Hive, &[&ahead.url, &behind.url], "").await;
    // More tries than it takes to believe an empty reply for irreversible blocks.
    let tries = async || failure.count() + behind.requests(Call::Method(PROPERTIES)).len() > 7;
    wait_until("several tries", async || tries().await || server.position().await > Some(FIRST))
        .await;
    assert!(server.position().await <= Some(FIRST));

    behind.set_irreversible(last);
    server.reaches(last).await;
    server
}

#[tokio::test]
async fn votes_are_not_taken_from_a_node_that_holds_them_reversible() {
    let server = fail_over_to_a_node_that_lags(Chain::busy(Hive, FIRST + 9)).await;
    server.holds_busy_chain(FIRST + 9).await;
}

#[tokio::test]
async fn payouts_are_not_lost_on_a_node_that_holds_them_reversible() {
    let chain = Chain::new(Hive, FIRST + 9)
        .with(FIRST, &[comment("ann/paid", "art", "Hi")])
        .with(FIRST + 9, &[payout("ann/paid")]);
    let server = fail_over_to_a_node_that_lags(chain).await;
    assert_eq!(server.field("hive:ann/paid", "extra").await["paidOut"], true);
}

#[tokio::test]
async fn a_node_behind_the_stored_position_is_waited_for() {
    let node = Node::start(Chain::busy(Hive, FIRST + 60).irreversible_at(FIRST + 50)).await;
    let server = Follower::start(Sqlite, &node).await;
    server.reaches(FIRST + 50).await;
    node.set_irreversible(FIRST + 5);
    node.polled(2).await;
    server.holds_busy_chain(FIRST + 50).await;
    assert_eq!(server.source().await["blocksBehind"], 0);
    node.set_irreversible(FIRST + 60);
    server.holds_busy_chain(FIRST + 60).await;
}

#[tokio::test]
async fn a_node_that_stops_advancing_is_left_for_another() {
    let stuck = Node::start(Chain::busy(Hive, LAST).irreversible_at(FIRST + 9)).await;
    let healthy = Node::start(Chain::busy(Hive, LAST)).await;
    let server = Follower::with(Sqlite, Hive, &[&stuck.url, &healthy.url], IMPATIENT).await;
    server.holds_busy_chain(LAST).await;
}

#[tokio::test]
async fn a_node_whose_head_is_fresh_but_never_final_is_left_for_another() {
    let mut chain = Chain::busy(Hive, LAST);
    chain.head_is_fresh = true;
    let healthy = Node::start(chain.clone()).await;
    chain.irreversible = FIRST + 9;
    let stuck = Node::start(chain).await;
    let server = Follower::with(Sqlite, Hive, &[&stuck.url, &healthy.url], IMPATIENT).await;
    server.holds_busy_chain(LAST).await;
}

#[tokio::test]
async fn each_failing_url_gives_way_to_the_next() {
    for network in Network::BOTH {
        let chain = Chain::busy(network, LAST);
        let closed = ClosedPort::reserve();
        let silent = Node::start(chain.clone()).await;
        let forked = Node::start(chain.clone()).await;
        let healthy = Node::start(chain).await;
        let faults = [
            silent.inject(Call::Any, Fault::Silence, ALWAYS),
            forked.inject(Call::Blocks, Fault::ForkAt(MIDDLE), ALWAYS),
        ];
        let urls: [&str; 4] = [&closed.url(), &silent.url, &forked.url, &healthy.url];
        Follower::with(Sqlite, network, &urls, IMPATIENT).await.holds_busy_chain(LAST).await;
        assert!(faults.iter().all(|fault| fault.count() > 0), "{faults:?}");
    }
}

#[tokio::test]
async fn a_node_that_recovers_is_used_again() {
    let chain = Chain::busy(Hive, FIRST + 20).irreversible_at(FIRST + 9);
    let (first, second) = (Node::start(chain.clone()).await, Node::start(chain).await);
    let outage = first.inject(Call::Any, Fault::TooManyRequests, ALWAYS);
    let server = Follower::with(Sqlite, Hive, &[&first.url, &second.url], "").await;
    server.reaches(FIRST + 9).await;
    outage.fired(1).await;

    second.inject(Call::Any, Fault::html(503), ALWAYS);
    outage.lift();
    first.set_irreversible(FIRST + 20);
    server.holds_busy_chain(FIRST + 20).await;
}

#[tokio::test]
async fn a_node_without_account_history_gives_way_to_one_with_it() {
    let chain = Chain::busy(Hive, LAST);
    let (bare, full) = (Node::start(chain.clone()).await, Node::start(chain).await);
    let missing = Fault::Error(-32003, "Could not find API account_history_api");
    let missing = bare.inject(Call::Method(VIRTUAL_OPS), missing, ALWAYS);
    Follower::with(Sqlite, Hive, &[&bare.url, &full.url], "").await.holds_busy_chain(LAST).await;
    missing.fired(1).await;
}

#[tokio::test]
async fn nodes_of_the_wrong_chain_end_the_server() {
    for (wanted, found, message) in
        [(Hive, Steem, "not a Hive node"), (Steem, Hive, "not a Steem node")]
    {
        let chain = Chain::busy(found, FIRST + 9);
        let nodes = [Node::start(chain.clone()).await, Node::start(chain).await];
        let store = Store::new(Sqlite).await;
        let serve =
            finish(&mut follow_command(&store, wanted, &[&nodes[0].url, &nodes[1].url])).await;
        assert_contains(&serve.expect_code(1).stderr, message);
        assert!(nodes.iter().all(|node| node.requests(Call::Blocks).is_empty()));
    }
}

#[tokio::test]
async fn a_node_of_a_third_chain_is_passed_over() {
    let properties = json!({"jsonrpc": "2.0", "id": 0, "result": {
        "head_block_number": FIRST + 29,
        "last_irreversible_block_num": FIRST + 9,
        "time": "2024-01-01T00:00:00",
        "current_supply": "1000.000 OTHER",
    }});
    for network in Network::BOTH {
        let other = Node::start(Chain::new(network, FIRST + 9)).await;
        other.inject(Call::Method(PROPERTIES), Fault::Page(200, properties.to_string()), ALWAYS);
        let right = Node::start(Chain::busy(network, FIRST + 9)).await;
        let server = Follower::with(Sqlite, network, &[&other.url, &right.url], "").await;
        server.reaches(FIRST + 9).await;
        assert!(other.requests(Call::Blocks).is_empty(), "it was taken for {network:?}");
    }
}

#[tokio::test]
async fn a_node_of_the_wrong_chain_is_passed_over() {
    // Hive's nodes answer every call that is made of Steem's, so only the check stands between.
    let wrong = Node::start(Chain::new(Hive, LAST)).await;
    let right = Node::start(Chain::busy(Steem, LAST)).await;
    let faults = [
        right.inject(Call::Method(PROPERTIES), Fault::html(502), 2),
        right.inject(Call::Block(MIDDLE), Fault::html(502), 2),
    ];
    let server = Follower::with(Sqlite, Steem, &[&wrong.url, &right.url], "").await;
    server.holds_busy_chain(LAST).await;
    faults.iter().for_each(Injection::assert_used_up);
    assert!(wrong.requests(Call::Blocks).is_empty());
}
