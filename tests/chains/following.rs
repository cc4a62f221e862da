//! Following a healthy Hive or Steem node.

use crate::fakes::hive::Network::{Hive, Steem};
use crate::fakes::hive::*;
use crate::harness::blocks::*;
use crate::harness::*;

on_both_databases!(
    hive_is_followed_by_ranges_with_their_virtual_operations,
    steem_is_followed_by_batches,
    rshares_and_payouts_come_from_virtual_operations,
    an_ineffective_delete_leaves_the_post,
    reversible_blocks_wait_until_they_are_final,
    queries_are_answered_while_catching_up,
    a_killed_server_resumes_to_the_same_result,
    both_chains_are_followed_at_once,
    followed_blocks_reach_subscribers,
    rejected_operations_are_counted_and_stop_nothing,
);

const LAST: u32 = FIRST + 449;
const WEEK: u32 = 201_600;

fn widest(node: &Node, method: &'static str) -> Option<usize> {
    let requests = node.requests(Call::Method(method)).into_iter();
    requests.filter_map(|request| Some(request.blocks?.count())).max()
}

async fn hive_is_followed_by_ranges_with_their_virtual_operations(backend: Backend) {
    let node = Node::start(Chain::busy(Hive, LAST)).await;
    let server = Follower::start(backend, &node).await;
    server.holds_busy_chain(LAST).await;

    assert!(matches!(widest(&node, BLOCK_RANGE), Some(2..=100)));
    assert_eq!(node.fetched(), FIRST..=LAST);
    node.assert_nothing_refused();
    let source = server.source().await;
    assert_eq!(source["head"], LAST.to_string());
    assert_eq!((&source["connected"], &source["blocksBehind"]), (&json!(true), &json!(0)));
    assert_eq!((&source["lastError"], &source["rejected"]), (&Value::Null, &json!([])));
    server.kill().await.assert_check_passes().await;
}

async fn steem_is_followed_by_batches(backend: Backend) {
    let node = Node::start(Chain::busy(Steem, LAST)).await;
    let server = Follower::start(backend, &node).await;
    server.holds_busy_chain(LAST).await;

    assert!(matches!(widest(&node, BLOCK), Some(2..=50)));
    assert_eq!(node.fetched(), FIRST..=LAST);
    node.assert_nothing_refused();
    server.kill().await.assert_check_passes().await;
}

/// A vote and its virtual operation. `pending` is in thousandths of an HBD.
fn voted(voter: &str, post: &str, rshares: Value, pending: u32) -> [Value; 2] {
    let mut effect = effective_vote(voter, post, rshares);
    effect["value"]["total_vote_weight"] = json!("18000000000000000000");
    effect["value"]["pending_payout"] =
        json!({"amount": pending.to_string(), "precision": 3, "nai": "@@000000013"});
    [vote(voter, post, 10_000), effect]
}

async fn rshares_and_payouts_come_from_virtual_operations(backend: Backend) {
    let created = ["ann/whale", "ann/revoted", "ann/paid"].map(|post| comment(post, "art", "Hi"));
    let votes = [
        voted("bob", "ann/whale", json!("7000000000000"), 2_000),
        voted("cat", "ann/whale", json!(-5_000_000_000_i64), 1_234),
        voted("bob", "ann/revoted", json!("9000000000000"), 9_000),
        voted("bob", "ann/revoted", json!(100_000_000), 5),
        voted("bob", "ann/paid", json!("8000000000000"), 8_000),
    ];
    let chain = Chain::new(Hive, FIRST + 300)
        .with(FIRST, &created)
        .with(FIRST + 150, &votes.concat())
        .with(FIRST + 300, &[payout("ann/paid")]);
    let node = Node::start(chain).await;
    let server = Follower::start(backend, &node).await;
    server.reaches(FIRST + 300).await;

    for (post, rshares, pending) in [
        ("hive:ann/whale", "6995000000000", "1.234 HBD"),
        ("hive:ann/revoted", "100000000", "0.005 HBD"),
    ] {
        let extra = server.field(post, "extra").await;
        let found = json!([extra["rshares"], extra["pendingPayout"], extra["paidOut"]]);
        assert_eq!(found, json!([rshares, pending, false]), "{post}");
    }
    assert_eq!(server.field("hive:ann/paid", "extra").await["paidOut"], true);
    assert_eq!(server.list(&trending()).await, ["hive:ann/whale", "hive:ann/revoted"]);
}

#[tokio::test]
async fn virtual_operations_are_read_page_by_page() {
    let crowd = (0..20).flat_map(|n| voted(&format!("fan{n}"), "ann/top", json!(1 << n), 1));
    let mut chain = Chain::new(Hive, FIRST + 9)
        .with(FIRST, &[comment("ann/top", "art", "Hi")])
        .with(FIRST + 2, &crowd.collect::<Vec<_>>())
        .with(FIRST + 5, &voted("bob", "ann/top", json!(1 << 20), 1))
        .with(FIRST + 9, &[payout("ann/top")]);
    // Pages end inside a block, and at its end.
    for page_size in [1, 3, 20] {
        chain.page_size = page_size;
        let node = Node::start(chain.clone()).await;
        let server = Follower::start(Backend::Sqlite, &node).await;
        server.reaches(FIRST + 9).await;

        let extra = server.field("hive:ann/top", "extra").await;
        assert_eq!(extra["rshares"], ((1 << 21) - 1).to_string(), "pages of {page_size}");
        assert_eq!(extra["paidOut"], true, "pages of {page_size}");
        let resumed = node.requests(Call::NextPage);
        assert!(!resumed.is_empty());
        for request in resumed {
            assert_ne!(request.params["block_range_begin"], FIRST, "{request:?}");
        }
        node.assert_nothing_refused();
    }
}

fn ineffective_delete(post: &str) -> [Value; 2] {
    let mut notice = delete_comment(post);
    notice["type"] = json!("ineffective_delete_comment_operation");
    [delete_comment(post), notice]
}

async fn an_ineffective_delete_leaves_the_post(backend: Backend) {
    let created = ["ann/kept", "ann/gone", "ann/twice"].map(|post| comment(post, "art", "Hi"));
    let deletes = [
        &ineffective_delete("ann/kept")[..],
        &[delete_comment("ann/gone")],
        // With its vote withdrawn, the post can be deleted later in the same block.
        &ineffective_delete("ann/twice"),
        &voted("bob", "ann/twice", json!(0), 0),
        &[delete_comment("ann/twice")],
    ];
    let votes = ["ann/kept", "ann/twice"].map(|post| voted("bob", post, json!(500), 1));
    let chain = Chain::new(Hive, FIRST + 2)
        .with(FIRST, &created)
        .with(FIRST + 1, &votes.concat())
        .with(FIRST + 2, &deletes.concat());
    let node = Node::start(chain).await;
    let server = Follower::start(backend, &node).await;
    server.reaches(FIRST + 2).await;
    assert_eq!(
        server.posts("ref likeCount").await,
        [json!({"ref": "hive:ann/kept", "likeCount": 1})]
    );
}

#[tokio::test]
async fn virtual_operations_take_their_place_inside_the_block() {
    let operations = [
        &[comment("ann/again", "art", "First life")][..],
        &voted("bob", "ann/again", json!(-700), 0),
        &[delete_comment("ann/again"), comment("ann/again", "art", "Second life")],
        &voted("cat", "ann/again", json!(40), 0),
    ];
    let node = Node::start(Chain::new(Hive, FIRST).with(FIRST, &operations.concat())).await;
    let server = Follower::start(Backend::Sqlite, &node).await;
    server.reaches(FIRST).await;
    assert_eq!(server.field("hive:ann/again", "extra").await["rshares"], "40");
}

async fn reversible_blocks_wait_until_they_are_final(backend: Backend) {
    for network in Network::BOTH {
        let last = FIRST + 12;
        let doomed = [comment("eve/forked-away", "art", "Hi")];
        let chain = Chain::busy(network, last).irreversible_at(FIRST + 3).with(FIRST + 4, &doomed);
        let node = Node::start(chain).await;
        let server = Follower::start(backend, &node).await;
        server.reaches(FIRST + 3).await;
        node.polled(1).await;
        server.holds_busy_chain(FIRST + 3).await;

        node.state().chain = Chain::busy(network, last).irreversible_at(FIRST + 4);
        server.holds_busy_chain(FIRST + 4).await;
        node.set_irreversible(last);
        server.holds_busy_chain(last).await;
        assert_eq!(server.source().await["head"], last.to_string());
    }
}

#[tokio::test]
async fn a_new_store_starts_a_week_before_the_head() {
    for network in Network::BOTH {
        let irreversible = FIRST + WEEK;
        let week_old = FIRST + REVERSIBLE_BLOCKS;
        let chain = Chain::new(network, irreversible)
            .with(FIRST - 1, &[comment("ann/too-old", "art", "Hi")])
            .with(week_old, &[comment("ann/week-old", "art", "Hi")]);
        let node = Node::start(chain).await;
        node.inject(Call::Block(FIRST + 1_000), Fault::Silence, ALWAYS);
        let store = Store::new(Backend::Sqlite).await;
        let mut command = without_proxy(store.serve_command());
        let server = Follower::spawn(&store, network, command.arg(node.flag())).await;
        server.passes(week_old).await;
        let expected = format!("{}:ann/week-old", network.name());
        assert_eq!(server.posts("ref").await, [json!({"ref": expected})]);
    }
}

#[tokio::test]
async fn a_chain_younger_than_a_week_is_read_from_its_first_block() {
    let node = Node::start(Chain::new(Hive, 30).with(1, &[comment("ann/p", "art", "Hi")])).await;
    let store = Store::new(Backend::Sqlite).await;
    let mut command = without_proxy(store.serve_command());
    let server = Follower::spawn(&store, Hive, command.arg(node.flag())).await;
    server.reaches(30).await;
    assert!(server.has_post("hive:ann/p").await);
    node.assert_nothing_refused();
}

#[tokio::test]
async fn a_first_block_in_the_future_is_waited_for() {
    let chain = Chain::busy(Hive, FIRST + 2).with(FIRST - 1, &[comment("ann/early", "art", "Hi")]);
    let node = Node::start(chain.irreversible_at(FIRST - 5)).await;
    let server = Follower::start(Backend::Sqlite, &node).await;
    node.polled(2).await;
    assert!(node.requests(Call::Blocks).is_empty());
    node.set_irreversible(FIRST + 2);
    server.holds_busy_chain(FIRST + 2).await;
}

#[tokio::test]
async fn the_config_file_turns_a_source_on_and_flags_beat_it() {
    for network in Network::BOTH {
        let configured = Node::start(Chain::new(network, FIRST + 9)).await;
        let flagged = Node::start(Chain::new(network, FIRST + 9)).await;
        let settings = format!("nodes = [\"{}\"]\nfrom_block = {}", configured.url, FIRST + 5);

        let server = Follower::with(Backend::Sqlite, network, &[&flagged.url], &settings).await;
        server.reaches(FIRST + 9).await;
        assert_eq!(flagged.fetched(), FIRST..=FIRST + 9);
        assert!(configured.requests(Call::Any).is_empty());

        let store = Store::new(Backend::Sqlite).await;
        let mut command = without_proxy(store.serve_command());
        configure(&store, &mut command, network, &settings);
        Follower::spawn(&store, network, &mut command).await.reaches(FIRST + 9).await;
        assert_eq!(configured.fetched(), FIRST + 5..=FIRST + 9);
    }
}

#[tokio::test]
async fn a_stored_position_beats_from_block() {
    let node = Node::start(Chain::busy(Hive, FIRST + 30).irreversible_at(FIRST + 10)).await;
    let mut server = Follower::start(Backend::Sqlite, &node).await;
    server.reaches(FIRST + 10).await;

    for (stored, from_block) in [(FIRST + 10, FIRST + 15), (FIRST + 20, FIRST - 500)] {
        let store = server.kill().await;
        let node = Node::start(Chain::busy(Hive, stored + 10)).await;
        let mut command = without_proxy(store.serve_command());
        command.args([&node.flag(), "--from-block", &from_block.to_string()]);
        server = Follower::spawn(&store, Hive, &mut command).await;
        server.holds_busy_chain(stored + 10).await;
        assert_eq!(node.fetched(), stored + 1..=stored + 10);
    }
}

async fn queries_are_answered_while_catching_up(backend: Backend) {
    let node = Node::start(Chain::busy(Hive, LAST)).await;
    let at_the_start = node.inject(Call::Block(FIRST), Fault::Silence, ALWAYS);
    let halfway = node.inject(Call::Block(FIRST + 250), Fault::Silence, ALWAYS);
    let server = Follower::with(backend, Hive, &[&node.url], PATIENT).await;
    at_the_start.fired(1).await;
    assert_eq!(server.list(&latest()).await, NOTHING);

    at_the_start.lift();
    let source = server.passes(FIRST + 150).await;
    let position: u32 = string(&source["position"]).parse().unwrap();
    assert!(position < FIRST + 250, "{source}");
    assert_eq!(source["head"], LAST.to_string());
    assert_eq!(
        (&source["connected"], &source["blocksBehind"]),
        (&json!(true), &json!(LAST - position))
    );
    assert!(server.has_post(&format!("hive:ann/p{position}")).await);
    server.source_when("an estimate", |source| source["secondsLeft"].is_number()).await;
    server.publish(&[post("own", "ann")]).await;
    assert!(server.has_post("own").await);

    halfway.lift();
    server.holds_busy_chain(LAST).await;
}

#[tokio::test]
async fn four_ranges_are_fetched_ahead_and_applied_in_order() {
    for network in Network::BOTH {
        let node = Node::start(Chain::busy(network, LAST + 200)).await;
        let first = node.inject(Call::Block(FIRST), Fault::Silence, ALWAYS);
        let later = node.inject(Call::Blocks, Fault::Silence, ALWAYS);
        let server = Follower::with(Backend::Sqlite, network, &[&node.url], PATIENT).await;
        first.fired(1).await;
        later.fired(3).await;
        assert_eq!(server.list(&latest()).await, NOTHING);
        assert_eq!(node.requests(Call::Blocks).len(), 4);

        later.lift();
        assert_eq!(server.list(&latest()).await, NOTHING);
        first.lift();
        server.holds_busy_chain(LAST + 200).await;
    }
}

async fn a_killed_server_resumes_to_the_same_result(backend: Backend) {
    const FIELDS: &str = "ref text createdAt editedAt likeCount extra author { reputation }";
    let last = FIRST + 1_199;
    let chain = Chain::busy(Hive, last);
    let node = Node::start(chain.clone()).await;
    let clean = Follower::start(backend, &node).await;
    clean.reaches(last).await;

    let mut store = Store::new(backend).await;
    for stop in [FIRST + 1, FIRST + 250, FIRST + 500, FIRST + 750] {
        // The kill lands among the commits after `stop`, and always before the end.
        let node = Node::start(chain.clone()).await;
        node.inject(Call::Block(stop + 350), Fault::Silence, ALWAYS);
        let server = Follower::on(&store, &node).await;
        server.passes(stop).await;
        store = server.kill().await;
    }
    let resumed = Follower::on(&store, &node).await;
    resumed.holds_busy_chain(last).await;
    assert_eq!(resumed.posts(FIELDS).await, clean.posts(FIELDS).await);
    for list in [hot(), trending()] {
        assert_eq!(resumed.list(&list).await, clean.list(&list).await);
    }
    store.assert_check_passes().await;
}

async fn both_chains_are_followed_at_once(backend: Backend) {
    let hive = Node::start(Chain::busy(Hive, FIRST + 120)).await;
    let steem = Node::start(Chain::busy(Steem, FIRST + 70)).await;
    let outage = hive.inject(Call::Blocks, Fault::html(502), ALWAYS);
    let store = Store::new(backend).await;
    let from = format!("from_block = {FIRST}");
    store.write("feedloom.toml", format!("[hive]\n{from}\n[steem]\n{from}\n"));
    let mut command = without_proxy(store.serve_command());
    command.args([&hive.flag(), &steem.flag(), "--config", "feedloom.toml"]);

    let server = Follower::spawn(&store, Steem, &mut command).await;
    server.holds_busy_chain(FIRST + 70).await;
    outage.fired(1).await;
    outage.lift();
    Follower { network: Hive, ..server }.holds_busy_chain(FIRST + 120).await;
}

async fn followed_blocks_reach_subscribers(backend: Backend) {
    let node = Node::start(Chain::busy(Hive, FIRST + 3).irreversible_at(FIRST)).await;
    let server = Follower::start(backend, &node).await;
    server.reaches(FIRST).await;
    let mut live = server.new_posts("", &server.live_cursor().await).await;
    node.set_irreversible(FIRST + 3);
    let name = |offset| format!("hive:ann/p{}", FIRST + offset);
    assert_eq!(live.posts_before(&name(3)).await, [name(1), name(2)]);
}

async fn rejected_operations_are_counted_and_stop_nothing(backend: Backend) {
    let patch = |post| comment(post, "art", "@@ -1,3 +1,3 @@\n-Old\n+New\n");
    let operations = [
        patch("ann/unseen"),
        patch("bob/unseen"),
        custom_json("bob", "follow", json!(["follow", "ann"])),
        json!({"type": "not_invented_yet_operation", "value": {}}),
        comment("ann/last", "art", "With a \0 in it"),
    ];
    let node = Node::start(Chain::new(Hive, FIRST).with(FIRST, &operations)).await;
    let server = Follower::start(backend, &node).await;
    server.reaches(FIRST).await;
    assert_eq!(server.list(&latest()).await, ["hive:ann/last"]);

    let total = |source: &Value| -> u64 {
        array(&source["rejected"]).iter().map(|row| row["count"].as_u64().unwrap()).sum()
    };
    let source = server.source_when("the rejections", |source| total(source) >= 3).await;
    assert_eq!(total(&source), 3, "{source}");
    let patches = array(&source["rejected"]).iter().find(|row| row["count"] == 2).unwrap();
    assert_contains(&string(&patches["reason"]), "patch");
}
