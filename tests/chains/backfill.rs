//! Loading accounts and communities from before the first followed block.

use crate::fakes::hive::Network::{Hive, Steem};
use crate::fakes::hive::backfilling::*;
use crate::fakes::hive::*;
use crate::harness::Backend::Sqlite;
use crate::harness::blocks::*;
use crate::harness::*;

on_both_databases!(
    a_following_feed_is_right_at_once,
    a_community_gets_its_properties_and_roles,
    newer_live_operations_beat_the_snapshot_of_an_account,
    newer_live_operations_beat_the_snapshot_of_a_community,
    catching_up_does_not_undo_a_snapshot,
    a_second_backfill_drops_what_has_ended,
    a_backfill_during_catch_up_loses_no_block,
);

const IRREVERSIBLE: u32 = FIRST + 300;
/// A snapshot is dated 100 blocks before the irreversible one.
const BEFORE_SNAPSHOT: u32 = IRREVERSIBLE - 110;
const AFTER_SNAPSHOT: u32 = IRREVERSIBLE - 90;

fn quiet_chain() -> Chain {
    Chain::new(Hive, IRREVERSIBLE)
}

async fn caught_up(backend: Backend, node: &Node) -> Follower {
    let server = Follower::start(backend, node).await;
    server.reaches(IRREVERSIBLE).await;
    server
}

async fn a_following_feed_is_right_at_once(backend: Backend) {
    let posts = ["bob/b", "cat/c", "dan/d", "eve/e"].map(|post| comment(post, "art", "Hi"));
    let node = node_with(quiet_chain().with(FIRST, &posts), |hivemind| {
        let alice = hivemind.account("alice").profile("Alice 🧵", "Weaves").reputation(57.34);
        alice.follows(&["bob", "cat", "unseen"]).mutes(&["eve"]);
    })
    .await;
    let server = caught_up(backend, &node).await;
    assert_eq!(server.list(&following("hive:alice")).await, NOTHING);

    backfill_beside(&server, &node, &["hive:alice"]).await;
    assert_eq!(server.list(&following("hive:alice")).await, ["hive:cat/c", "hive:bob/b"]);
    assert_eq!(
        server.account("hive:alice", "displayName bio reputation followingCount").await,
        json!({"displayName": "Alice 🧵", "bio": "Weaves", "reputation": 57.34, "followingCount": 3})
    );
    assert_eq!(server.list(&followers("hive:unseen")).await, ["hive:alice"]);
    assert_eq!(attitude(&server, "alice", "eve").await, "mutes");
    server.kill().await.assert_check_passes().await;
}

async fn a_community_gets_its_properties_and_roles(backend: Backend) {
    let later = [
        comment("mem/p", CLUB, "Hi"),
        comment("guest/p", CLUB, "Hi"),
        set_role("moe", "new", "member"),
    ];
    let node = node_with(quiet_chain().with(IRREVERSIBLE + 1, &later), |hivemind| {
        let club = hivemind.community(CLUB).property("title", "Weavers").property("about", "Looms");
        club.property("type_id", 2).property("is_nsfw", true);
        club.role("ada", "admin", "").role("moe", "mod", "Keeper");
        club.role("mem", "member", "").role("troll", "muted", "");
    })
    .await;
    let server = caught_up(backend, &node).await;
    backfill_beside(&server, &node, &["hive:hive-123456"]).await;
    assert_eq!(
        community(&server, "title about type nsfw").await,
        json!({"title": "Weavers", "about": "Looms", "type": "JOURNAL", "nsfw": true})
    );
    assert_eq!(
        roles(&server).await,
        ["ada ADMIN", "hive-123456 OWNER", "mem MEMBER", "moe MOD Keeper", "troll MUTED"]
    );

    // The loaded type and roles govern the blocks that follow.
    node.set_irreversible(IRREVERSIBLE + 1);
    server.reaches(IRREVERSIBLE + 1).await;
    assert_eq!(server.list(&latest()).await, ["hive:mem/p"]);
    assert!(roles(&server).await.contains(&"new MEMBER".to_owned()));
    server.kill().await.assert_check_passes().await;
}

/// Alice as Hivemind knew her between the two blocks.
async fn node_with_a_changing_account() -> Node {
    let older = [
        set_follow("alice", "bob", &[]),
        set_follow("alice", "gus", &["blog"]),
        rename("alice", "Older"),
        rename("zoe", "Older"),
    ];
    let newer = [
        set_follow("alice", "cat", &[]),
        set_follow("alice", "dan", &["ignore"]),
        set_follow("alice", "eve", &["blog"]),
        set_follow("alice", "fay", &["blog"]),
        rename("alice", "Newer"),
    ];
    let chain = quiet_chain().with(BEFORE_SNAPSHOT, &older).with(AFTER_SNAPSHOT, &newer);
    node_with(chain, |hivemind| {
        let alice = hivemind.account("alice").profile("Snapshot", "");
        alice.follows(&["bob", "cat", "dan"]).mutes(&["eve", "gus"]);
        hivemind.account("zoe").profile("Snapshot", "");
    })
    .await
}

async fn assert_the_newest_wins(server: &Client) {
    let mut attitudes = Vec::new();
    for target in ["bob", "cat", "dan", "eve", "fay", "gus"] {
        attitudes.push(attitude(server, "alice", target).await);
    }
    assert_eq!(attitudes, ["follows", "nothing", "mutes", "follows", "follows", "mutes"]);
    assert_eq!(server.account("hive:alice", "displayName").await["displayName"], "Newer");
    assert_eq!(server.account("hive:zoe", "displayName").await["displayName"], "Snapshot");
}

async fn newer_live_operations_beat_the_snapshot_of_an_account(backend: Backend) {
    let node = node_with_a_changing_account().await;
    let server = caught_up(backend, &node).await;
    backfill_beside(&server, &node, &["hive:alice", "hive:zoe"]).await;
    assert_the_newest_wins(&server).await;
}

async fn catching_up_does_not_undo_a_snapshot(backend: Backend) {
    let node = node_with_a_changing_account().await;
    let store = Store::new(backend).await;
    backfill(&store, &node, &["hive:alice", "hive:zoe"]).await;
    let server = Follower::on(&store, &node).await;
    server.reaches(IRREVERSIBLE).await;
    assert_eq!(*node.fetched().start(), FIRST);
    assert_the_newest_wins(&server).await;
    store.assert_check_passes().await;
}

#[tokio::test]
async fn votes_that_a_snapshot_counts_are_not_added_to_reputation_again() {
    let rshares = json!("640000000000000");
    let voted = [
        comment("alice/p", "art", "Hi"),
        vote("bob", "alice/p", 10_000),
        effective_vote("bob", "alice/p", rshares),
    ];
    let node = node_with(quiet_chain().with(BEFORE_SNAPSHOT, &voted), |hivemind| {
        hivemind.account("alice").reputation(61.5);
    })
    .await;
    let store = Store::new(Sqlite).await;
    backfill(&store, &node, &["hive:alice"]).await;
    let server = Follower::on(&store, &node).await;
    server.reaches(IRREVERSIBLE).await;
    assert_eq!(server.account("hive:alice", "reputation").await["reputation"], 61.5);
}

async fn newer_live_operations_beat_the_snapshot_of_a_community(backend: Backend) {
    let newer = [
        set_role(CLUB, "moe", "member"),
        set_role(CLUB, "new", "mod"),
        in_club(CLUB, "updateProps", json!({"props": {"title": "Newer"}})),
    ];
    let chain = quiet_chain()
        .with(BEFORE_SNAPSHOT, &[set_role(CLUB, "ada", "member")])
        .with(AFTER_SNAPSHOT, &newer);
    let node = node_with(chain, |hivemind| {
        let club = hivemind.community(CLUB).property("title", "Snapshot");
        club.property("about", "Looms").role("ada", "admin", "").role("moe", "mod", "Keeper");
    })
    .await;
    let server = caught_up(backend, &node).await;
    backfill_beside(&server, &node, &["hive:hive-123456"]).await;

    // What the newer operations left alone still comes from the snapshot.
    let expected = ["ada ADMIN", "hive-123456 OWNER", "moe MEMBER Keeper", "new MOD"];
    let found = (roles(&server).await, community(&server, "title about").await);
    assert_eq!(json!(found), json!([expected, {"title": "Newer", "about": "Looms"}]));
}

async fn a_second_backfill_drops_what_has_ended(backend: Backend) {
    let node = node_with(quiet_chain(), |hivemind| {
        hivemind
            .account("alice")
            .profile("Alice", "Weaves")
            .follows(&["bob", "cat"])
            .mutes(&["eve"]);
        hivemind.community(CLUB).role("ada", "admin", "").role("moe", "mod", "");
    })
    .await;
    let store = Store::new(backend).await;
    let names = ["hive:alice", "hive:hive-123456"];
    backfill(&store, &node, &names).await;
    backfill(&store, &node, &names).await;

    node.set_irreversible(IRREVERSIBLE + 1_000);
    node.state().hivemind.account("alice").profile("Alice", "").follows(&["cat"]).mutes(&NOTHING);
    node.state().hivemind.community(CLUB).role("moe", "guest", "");
    backfill(&store, &node, &names).await;
    store.assert_check_passes().await;

    let server = store.serve().await;
    assert_eq!(follows_of(&server, "hive:alice").await, ["hive:cat"]);
    assert_eq!(attitude(&server, "alice", "eve").await, "nothing");
    assert_eq!(server.account("hive:alice", "bio").await["bio"], Value::Null);
    assert_eq!(roles(&server).await, ["ada ADMIN", "hive-123456 OWNER"]);
}

async fn a_backfill_during_catch_up_loses_no_block(backend: Backend) {
    let last = FIRST + 999;
    let node = node_with(Chain::busy(Hive, last), |hivemind| {
        hivemind.account("bob").follows(&["ann"]);
        hivemind.account("ann").profile("Ann", "");
    })
    .await;
    let pause = node.inject(Call::Block(FIRST + 250), Fault::Silence, ALWAYS);
    let server = Follower::start(backend, &node).await;
    server.passes(FIRST).await;
    let resume = async {
        let asked = async || !node.requests(Call::Method(FOLLOWING)).is_empty();
        wait_until("the backfill to start", asked).await;
        pause.lift();
    };
    tokio::join!(backfill_beside(&server, &node, &["hive:bob", "hive:ann"]), resume);

    server.holds_busy_chain(last).await;
    assert_eq!(server.account("hive:ann", "displayName").await["displayName"], "Ann");
    assert_eq!(server.list(&following("hive:bob")).await.len(), 1_000);
    server.kill().await.assert_check_passes().await;
}

#[tokio::test]
async fn long_lists_are_read_page_by_page() {
    let names =
        |prefix: &str, count| (0..count).map(|n| format!("{prefix}{n:04}")).collect::<Vec<_>>();
    let node = node_with(quiet_chain(), |hivemind| {
        hivemind.account("alice").follows(&names("pal", 2_000)).mutes(&names("foe", 1_001));
        let club = hivemind.community(CLUB).role("abe", "muted", "");
        for name in names("mem", 1_100) {
            club.role(&name, "member", "");
        }
    })
    .await;
    let store = Store::new(Sqlite).await;
    backfill(&store, &node, &["hive:alice", "hive:hive-123456"]).await;

    let server = store.serve().await;
    assert_eq!(follows_of(&server, "hive:alice").await, names("hive:pal", 2_000));
    for muted in ["foe0000", "foe0999", "foe1000"] {
        assert_eq!(attitude(&server, "alice", muted).await, "mutes");
    }
    let roles = roles(&server).await;
    assert_eq!((roles.len(), roles[0].as_str()), (1_102, "abe MUTED"));
}

#[tokio::test]
async fn with_follows_goes_one_step_further() {
    let node = node_with(quiet_chain(), |hivemind| {
        hivemind.account("alice").follows(&["bob"]).mutes(&["eve"]);
        hivemind.account("bob").profile("Bob", "").follows(&["alice", "cat"]);
        hivemind.account("cat").profile("Cat", "");
        hivemind.account("eve").profile("Eve", "");
    })
    .await;
    let store = Store::new(Sqlite).await;
    let display_names = async |server: &Server| {
        let mut names = Vec::new();
        for account in ["hive:bob", "hive:cat", "hive:eve"] {
            names.push(server.account(account, "displayName").await["displayName"].take());
        }
        Value::from(names)
    };
    backfill(&store, &node, &["hive:alice"]).await;
    assert_eq!(display_names(&store.serve().await).await, json!([null, null, null]));

    backfill(&store, &node, &["--with-follows", "hive:alice"]).await;
    let server = store.serve().await;
    assert_eq!(display_names(&server).await, json!(["Bob", null, null]));
    assert_eq!(follows_of(&server, "hive:bob").await, ["hive:alice", "hive:cat"]);
}

#[tokio::test]
async fn displayed_reputations_and_missing_titles_survive_the_trip() {
    let reputations = [("new", 25.0), ("low", 24.99), ("flagged", -3.17), ("top", 83.06)];
    let node = node_with(quiet_chain(), |hivemind| {
        for (name, reputation) in reputations {
            hivemind.account(name).reputation(reputation);
        }
        hivemind.community(CLUB);
    })
    .await;
    let store = Store::new(Sqlite).await;
    let names = ["hive:new", "hive:low", "hive:flagged", "hive:top", "hive:hive-123456"];
    backfill(&store, &node, &names).await;

    let server = store.serve().await;
    for (name, reputation) in reputations {
        let account = server.account(&format!("hive:{name}"), "reputation displayName").await;
        assert_eq!(account["reputation"].as_f64(), Some(reputation), "{name}");
        assert_eq!(account["displayName"], Value::Null);
    }
    // Hivemind shows a missing title as the name.
    assert_eq!(community(&server, "title type").await, json!({"title": null, "type": "OPEN"}));
}

#[tokio::test]
async fn an_unknown_name_fails_and_creates_nothing() {
    let node = Node::start(quiet_chain()).await;
    let store = Store::new(Sqlite).await;
    for name in ["nobody", CLUB] {
        let backfill = try_backfill(&store, &node, &[&format!("hive:{name}")]).await;
        assert_contains(&backfill.expect_code(1).stderr, name);
    }
    let server = store.serve().await;
    assert_eq!(server.account("hive:nobody", "ref").await, Value::Null);
    assert_eq!(community(&server, "ref").await, Value::Null);
}

#[tokio::test]
async fn passing_faults_are_survived() {
    let node = node_with(quiet_chain(), |hivemind| {
        hivemind.account("alice").follows(&["bob"]);
        hivemind.community(CLUB).role("moe", "mod", "");
    })
    .await;
    let faults = [
        node.inject(Call::Method(PROPERTIES), Fault::html(502), 1),
        node.inject(Call::Method(PROFILE), Fault::Error(-32603, "Internal Error"), 1),
        node.inject(Call::Method(FOLLOWING), Fault::TooManyRequests, 1),
        node.inject(Call::Method(COMMUNITY), Fault::Error(1000, "Request Timeout"), 1),
        node.inject(Call::Method(ROLES), Fault::HangUp, 1),
    ];
    let store = Store::new(Sqlite).await;
    backfill(&store, &node, &["hive:alice", "hive:hive-123456"]).await;
    faults.iter().for_each(Injection::assert_used_up);
    let server = store.serve().await;
    assert_eq!(follows_of(&server, "hive:alice").await, ["hive:bob"]);
    assert_eq!(roles(&server).await, ["hive-123456 OWNER", "moe MOD"]);
}

#[tokio::test]
async fn a_list_that_cannot_be_read_is_not_taken_as_empty() {
    let node = node_with(quiet_chain(), |hivemind| {
        hivemind.account("alice").follows(&["bob"]);
    })
    .await;
    let store = Store::new(Sqlite).await;
    backfill(&store, &node, &["hive:alice"]).await;
    node.set_irreversible(IRREVERSIBLE + 1_000);
    node.inject(Call::Method(FOLLOWING), Fault::html(502), ALWAYS);
    assert_contains(
        &try_backfill(&store, &node, &["hive:alice"]).await.expect_code(1).stderr,
        "502",
    );
    assert_eq!(follows_of(&*store.serve().await, "hive:alice").await, ["hive:bob"]);
}

#[tokio::test]
async fn a_lagging_node_cannot_undo_what_it_has_not_seen() {
    let chain = quiet_chain().with(BEFORE_SNAPSHOT, &[set_follow("alice", "bob", &["blog"])]);
    let ahead = node_with(chain.clone(), |hivemind| {
        hivemind.account("alice").follows(&["bob"]);
    })
    .await;
    let behind = node_with(chain.irreversible_at(FIRST), |hivemind| {
        hivemind.account("alice");
    })
    .await;
    let store = caught_up(Sqlite, &ahead).await.kill().await;

    // The first node dates the snapshot and then fails.
    let failure = ahead.inject(Call::Method(PROFILE), Fault::html(502), 1);
    let urls = format!("--hive={},{}", ahead.url, behind.url);
    let command = store.command(&["backfill", &urls, "hive:alice"]);
    finish(&mut without_proxy(command)).await.expect_code(0);
    failure.assert_used_up();
    assert_eq!(follows_of(&*store.serve().await, "hive:alice").await, ["hive:bob"]);
}

#[tokio::test]
async fn a_node_of_the_wrong_chain_is_refused() {
    let node = node_with(Chain::new(Steem, IRREVERSIBLE), |hivemind| {
        hivemind.account("alice");
    })
    .await;
    let store = Store::new(Sqlite).await;
    let command = store.command(&["backfill", &format!("--hive={}", node.url), "hive:alice"]);
    let backfill = finish(&mut without_proxy(command)).await;
    assert_contains(&backfill.expect_code(1).stderr, "not a Hive node");
}
