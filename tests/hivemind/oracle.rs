//! Expected values from Hivemind's own tests.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::PathBuf;

use chrono::NaiveDateTime;

use super::prelude::*;

macro_rules! on_the_oracle {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            use crate::harness::Backend;

            #[tokio::test]
            #[ignore = "needs real data: set FEEDLOOM_CORPUS"]
            async fn corpus_sqlite() {
                super::$name(Backend::Sqlite).await;
            }

            #[tokio::test]
            #[ignore = "needs real data and PostgreSQL: set FEEDLOOM_CORPUS and FEEDLOOM_TEST_POSTGRES"]
            async fn corpus_postgres() {
                super::$name(Backend::Postgres).await;
            }
        }
    )+};
}

on_the_oracle!(
    every_expected_reply_holds,
    every_expected_reply_holds_block_by_block_and_after_a_replay,
    hot_and_trending_keep_hiveminds_order,
);

const CONFIG: &str = "[hive]\ncomplete_history = true\ncommunities_from_block = 4998000\n";

fn read(name: &str) -> Vec<Value> {
    let root =
        std::env::var_os("FEEDLOOM_CORPUS").expect("FEEDLOOM_CORPUS names the data directory");
    let text = std::fs::read_to_string(PathBuf::from(root).join("hive/oracle").join(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// One check asks about `dan`, a real account that no mock names, so no block creates it.
fn mock_blocks() -> Vec<Value> {
    let first = line(999_998 - FIRST_BLOCK, &[create_account("dan")]);
    [vec![first], read("mock_blocks.jsonl")].concat()
}

async fn every_expected_reply_holds(backend: Backend) {
    let store = configured_store(backend, CONFIG).await;
    import_lines(&store, "hive", &mock_blocks()).await;
    assert_expected_replies(&store).await;
}

async fn every_expected_reply_holds_block_by_block_and_after_a_replay(backend: Backend) {
    let store = configured_store(backend, CONFIG).await;
    let blocks = mock_blocks();
    for block in blocks.chunks(1) {
        import_lines(&store, "hive", block).await;
    }
    assert_expected_replies(&store).await;
    import_lines(&store, "hive", &blocks).await;
    assert_expected_replies(&store).await;
}

async fn assert_expected_replies(store: &Store) {
    store.assert_check_passes().await;
    let server = serve(store).await;
    // In the second file Hivemind's own value is an effect of its batches.
    for (file, key, count) in
        [("mock_expected.jsonl", "expect", 410), ("mock_batch_artifacts.jsonl", "in_op_order", 6)]
    {
        let (mut held, mut failures) = (0, String::new());
        for check in read(file) {
            let found = answer(&server, &check).await;
            if found == check[key] {
                held += 1;
            } else {
                failures += &format!("{check}\n  found {found}\n");
            }
        }
        assert_eq!((held, failures.is_empty()), (count, true), "{file}:\n{failures}");
    }
}

/// Our answer to a check, in the shape of Hivemind's.
async fn answer(client: &Client, check: &Value) -> Value {
    let text = |key: &str| check[key].as_str().unwrap();
    let limited = |mut posts: Vec<String>| {
        posts.truncate(check["limit"].as_u64().unwrap() as usize);
        json!(posts)
    };
    match text("check") {
        "relationship" => {
            let flags = client.flags(text("account"), text("target")).await;
            let names = ["follows", "ignores", "blacklists", "follows_muted", "follows_blacklists"];
            names.into_iter().zip(FLAGS.map(|flag| flags.contains(&flag))).collect()
        }
        "following" => json!(client.related(text("account"), kind(text("list")), "OUTGOING").await),
        "followers" => json!(client.related(text("account"), kind(text("list")), "INCOMING").await),
        "post" => post(client, text("post")).await,
        "community" => community(client, text("community")).await,
        "subscribers" => {
            json!(sorted(client.hive_community(text("community")).names("subscribers", "").await))
        }
        "membership" => {
            let it = client.membership(text("community"), text("account")).await;
            json!({
                "role": role(&it), "title": or(&it["title"], ""), "subscribed": it["subscribed"],
            })
        }
        "roles" => roles(client, text("community")).await,
        "community_created" => limited(pins_first(client, text("community")).await),
        "blog" => json!(client.hive_account(text("account")).names("posts", SHOW_MUTED).await),
        "account_posts" => limited(account_posts(client, text("account"), text("sort")).await),
        other => panic!("unknown check {other}"),
    }
}

fn kind(list: &str) -> &'static str {
    match list {
        "blog" => "FOLLOWS",
        "ignore" => "MUTES",
        "blacklist" => "BLACKLISTS",
        "follow_muted" => "FOLLOWS_MUTES",
        "follow_blacklist" => "FOLLOWS_BLACKLIST",
        other => panic!("unknown list {other}"),
    }
}

/// Hivemind gives a default where we give null.
fn or(value: &Value, default: &str) -> String {
    value.as_str().unwrap_or(default).to_owned()
}

fn role(row: &Value) -> String {
    string(&row["role"]).to_lowercase()
}

async fn post(client: &Client, name: &str) -> Value {
    let fields = "depth category children: descendantCount reblogs: repostCount body: text";
    let mut post = client.hive_post(name).select(fields).await;
    if !post.is_null() {
        post["category"] = json!(or(&post["category"], ""));
        post["muted"] = json!(client.is_muted(name).await);
    }
    post
}

async fn community(client: &Client, name: &str) -> Value {
    let fields = "type title about language nsfw description rules subscriberCount";
    let it = client.hive_community(name).select(fields).await;
    let type_index = ["OPEN", "JOURNAL", "COUNCIL"].iter().position(|kind| it["type"] == *kind);
    json!({
        "type_id": type_index.map(|index| index + 1),
        "title": or(&it["title"], &format!("@{name}")),
        "about": or(&it["about"], ""),
        "lang": or(&it["language"], "en"),
        "is_nsfw": it["nsfw"],
        "description": or(&it["description"], ""),
        "flag_text": or(&it["rules"], ""),
        "subscribers": it["subscriberCount"],
    })
}

/// Hivemind leaves out titled guests, and orders the holders of one role by name.
async fn roles(client: &Client, community: &str) -> Value {
    let mut rows =
        client.hive_community(community).nodes("roles", "", "account { ref } role title").await;
    rows.retain(|row| row["role"] != "GUEST");
    for equals in rows.chunk_by_mut(|a, b| a["role"] == b["role"]) {
        equals.sort_by_key(|row| name_of(&row["account"]));
    }
    rows.iter()
        .map(|row| json!([name_of(&row["account"]), role(row), or(&row["title"], "")]))
        .collect()
}

/// The bridge moves a community's pinned top-level posts to the front of its feed.
async fn pins_first(client: &Client, community: &str) -> Vec<String> {
    let mut rest = client.hive_community(community).names("posts", SHOW_MUTED).await;
    let mut pins = client.pinned(community).await;
    pins.retain(|pin| rest.contains(pin));
    rest.retain(|post| !pins.contains(post));
    [pins, rest].concat()
}

async fn account_posts(client: &Client, account: &str, sort: &str) -> Vec<String> {
    let kind = match sort {
        "blog" => return bridge_blog(client, account).await,
        "feed" => {
            let arguments = format!("account: {} {SHOW_MUTED}", quoted(account));
            return client.root().names("following", &arguments).await;
        }
        "posts" => "POSTS",
        "comments" => "REPLIES",
        "replies" => "REPLIES_RECEIVED",
        other => panic!("unknown sort {other}"),
    };
    client.hive_account(account).names("posts", &format!("kind: {kind} {SHOW_MUTED}")).await
}

/// The bridge's blog has a community's post only if the account reblogged it.
async fn bridge_blog(client: &Client, account: &str) -> Vec<String> {
    let fields = "ref community { ref } repostedBy(first: 100) { nodes { ref } }";
    let posts = client.hive_account(account).nodes("posts", SHOW_MUTED, fields).await;
    let is_listed = |post: &&Value| {
        post["community"].is_null()
            || array(&post["repostedBy"]["nodes"]).iter().any(|it| name_of(it) == account)
    };
    posts.iter().filter(is_listed).map(name_of).collect()
}

/// Each list is written to a category of its own, oldest post first, and must come back in
/// Hivemind's order. Only equal scores may differ: Hivemind settles them by an id that the data
/// lacks, and we by the later post.
async fn hot_and_trending_keep_hiveminds_order(backend: Backend) {
    let lists = read("ranking.jsonl");
    let (mut lines, mut expectations) = (Vec::new(), Vec::new());
    let (mut pairs, mut ties) = (0, 0);
    for (number, list) in lists.iter().enumerate() {
        let (rows, sort) = (array(&list["posts"]), string(&list["sort"]));
        let category = format!("list{number}");
        let name = |row: &Value| string(&row["post"]).replacen('/', &format!("/{category}-"), 1);

        let mut oldest_first: Vec<_> = rows.iter().rev().collect();
        oldest_first.sort_by_key(|row| created(row));
        for row in oldest_first {
            let [vote, effect] = weighed_vote("voter", &name(row), rshares(row));
            let mut entries =
                line(lines.len() as i64, &[write(&name(row), &category), vote, effect]);
            for entry in entries.as_array_mut().unwrap() {
                entry["timestamp"] = row["created"].clone();
            }
            lines.push(entries);
        }

        let mut expected = rows.to_vec();
        for equals in expected.chunk_by_mut(|a, b| score(a, &sort) == score(b, &sort)) {
            equals.sort_by_key(|row| Reverse(created(row)));
            ties += equals.len() - 1;
        }
        pairs += rows.len() - 1;
        let expected: Vec<_> = expected.iter().map(name).collect();
        expectations.push((category, sort, expected));
    }
    assert_eq!((lists.len(), pairs, ties), (44, 411, 139));

    let store = configured_store(backend, "").await;
    import_lines(&store, "hive", &lines).await;
    let server = serve(&store).await;
    let root = server.root();
    let (hot, trending) = (root.names("hot", "").await, root.names("trending", "").await);
    for (category, sort, expected) in expectations {
        let arguments = format!("name: \"{category}\", sort: {}", sort.to_uppercase());
        assert_eq!(root.names("category", &arguments).await, expected, "{arguments}");

        let members: BTreeSet<_> = expected.iter().collect();
        let mut global = if sort == "hot" { hot.clone() } else { trending.clone() };
        global.retain(|post| members.contains(post));
        assert_eq!(global, expected, "{category} within {sort}");
    }
}

fn rshares(row: &Value) -> i64 {
    row["net_rshares"].as_i64().unwrap()
}

fn created(row: &Value) -> i64 {
    string(&row["created"]).parse::<NaiveDateTime>().unwrap().and_utc().timestamp()
}

/// Hivemind's score, which here only finds the ties. No row has negative rshares.
fn score(row: &Value, sort: &str) -> f32 {
    let period = if sort == "hot" { 10_000.0 } else { 240_000.0 };
    ((rshares(row) as f64 / 1e7).max(1.0).log10() + created(row) as f64 / period) as f32
}
