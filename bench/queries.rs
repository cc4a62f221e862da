//! The time of each query that a front end makes, one at a time, on a store of ten times the usual size.

use std::time::Instant;

use anyhow::{Context, Result};
use feedloom::simulate::{Simulator, account_name, category_name};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::client::{Client, Request};
use crate::process::Server;
use crate::{SEED, percentile};

const SAMPLES: usize = 1000;
const AIM_MILLISECONDS: f64 = 10.0;
const SEARCH_AIM_MILLISECONDS: f64 = 50.0;

const FRAGMENTS: [(&str, &str); 4] = [
    ("ROWS", "{ nodes { subject labeler value negated createdAt } }"),
    ("PAGE", "{ edges { cursor node CARD } pageInfo { hasNextPage } }"),
    (
        "CARD",
        "{ id excerpt url createdAt likeCount replyCount quoteCount facets { kind } author WHO }",
    ),
    ("WHO", "{ id handle displayName avatarUrl }"),
];

/// The capitals in quotation marks stand for arguments that are drawn afresh for each request.
const QUERIES: &[(&str, &str)] = &[
    ("`trending`", "trending PAGE"),
    ("`hot` in one language", r#"hot(filter: { language: "pt" }) PAGE"#),
    ("`latest` from its end", "latest(last: 20) PAGE"),
    ("`following` for its own viewer", r#"following(account: "VIEWER") PAGE"#),
    ("`mentions` for its own viewer", r#"mentions(account: "VIEWER") PAGE"#),
    ("`category` by `TRENDING`", r#"category(name: "CATEGORY", sort: TRENDING) PAGE"#),
    ("`tag` by `NEW`", r#"tag(name: "TAG") PAGE"#),
    ("`category` by `TOP`", r#"category(name: "CATEGORY", sort: TOP) PAGE"#),
    ("`tag` by `TOP`", r#"tag(name: "TAG", sort: TOP) PAGE"#),
    ("`recommended`", "recommended PAGE"),
    ("`recommended` for an account", r#"recommended(account: "ACCOUNT") PAGE"#),
    ("`trendingTags`", "trendingTags { name share }"),
    ("`trendingCategories`", "trendingCategories { name share }"),
    (
        "A page with viewer state",
        r#"category(name: "CATEGORY") { nodes { text viewer { liked reposted } } }"#,
    ),
    (
        "`ancestors`, `root` and `quoted`",
        r#"post(ref: "REF") { ancestors { ... on Post CARD } root { __typename } quoted { __typename } }"#,
    ),
    ("`node`", r#"node(id: "NODE") { ... on Post CARD }"#),
    ("`replies` by `OLD`", r#"post(ref: "REF") { replies(sort: OLD) PAGE }"#),
    ("`replies` by `TOP`", r#"post(ref: "REF") { replies(sort: TOP) PAGE }"#),
    (
        "`descendants`",
        r#"post(ref: "REF") { descendants { nodes { depth post { ... on Post CARD } } } }"#,
    ),
    (
        "`likedBy` and `repostedBy`",
        r#"post(ref: "REF") { likedBy { nodes WHO } repostedBy { nodes WHO } }"#,
    ),
    ("`quotes`", r#"post(ref: "REF") { quotes PAGE }"#),
    (
        "A profile",
        r#"account(ref: "ACCOUNT") { bio renown postCount followerCount relationship(to: "app:alice") { follows } }"#,
    ),
    (
        "`followers` and `following`",
        r#"account(ref: "ACCOUNT") { followers { nodes WHO } following { nodes WHO } }"#,
    ),
    (
        "`related`: mutes, and who blocks",
        "viewer { mutes: related(kind: MUTES) { nodes WHO } related(kind: BLOCKS, direction: INCOMING) { nodes WHO } }",
    ),
    ("An account's top-level posts", r#"account(ref: "ACCOUNT") { posts(kind: POSTS) PAGE }"#),
    (
        "An account's media, of which it has none",
        r#"account(ref: "ACCOUNT") { posts(kind: MEDIA) PAGE }"#,
    ),
    ("An account's replies", r#"account(ref: "ACCOUNT") { posts(kind: REPLIES) PAGE }"#),
    ("Replies to an account", r#"account(ref: "ACCOUNT") { posts(kind: REPLIES_RECEIVED) PAGE }"#),
    ("An account's likes", r#"account(ref: "ACCOUNT") { posts(kind: LIKES) PAGE }"#),
    (
        "`notifications`",
        "viewer { notifications { nodes { id kind createdAt actor WHO post CARD } } }",
    ),
    (
        "`notifications` of one kind",
        "viewer { notifications(kinds: [QUOTE]) { nodes { id actor WHO } } }",
    ),
    ("`unreadNotificationCount`, none read", "viewer { unreadNotificationCount }"),
    ("`explain` in `hot`", r#"explain(post: "REF", sort: HOT) { reason score { total } }"#),
    (
        "`explain` in `following`",
        r#"explain(post: "REF", feed: { following: "ACCOUNT" }) { reason repostedBy WHO }"#,
    ),
    ("`labelLog`", "labelLog ROWS"),
    ("`labelLog` of a post", r#"labelLog(subject: "REF") ROWS"#),
    ("`labelLog` of an account", r#"labelLog(account: "ACCOUNT") ROWS"#),
    ("`labelLog` of a labeler", r#"labelLog(labeler: "app:moderation") ROWS"#),
    ("`searchAccounts`", r#"searchAccounts(prefix: "PREFIX") { nodes WHO }"#),
    ("`search`, a common word", r#"search(query: "WORD") PAGE"#),
    ("`search`, a rare word", r#"search(query: "NAME") PAGE"#),
    ("`search`, a phrase and a word", r#"search(query: "\"PHRASE\" WORD") PAGE"#),
    ("`search` by author and tag", r#"search(query: "WORD", author: "ACCOUNT", tag: "TAG") PAGE"#),
];

pub const TAGS: [&str; 6] = ["rust", "baking", "trains", "jazz", "space", "bees"];
pub const WORDS: [&str; 6] = ["the", "weekend", "telescope", "amanha", "progress", "完成"];
const PHRASES: [&str; 4] = ["query planner", "the whole weekend", "pear tree", "better than"];

struct Arguments<'a> {
    rng: ChaCha8Rng,
    network: &'a Simulator,
    /// Each one's reference and id.
    posts: Vec<(String, String)>,
}

impl Arguments<'_> {
    /// One in four is among the hundred busiest, whose lists are the longest.
    fn name(&mut self) -> String {
        let among = if self.rng.random_bool(0.25) { 100 } else { usize::MAX };
        account_name(self.rng.random_range(0..self.network.accounts.min(among)))
    }

    fn fill(&mut self, query: &str, viewer: &str) -> Result<String> {
        let (account, name, prefix) = (self.name(), self.name(), self.name());
        let rng = &mut self.rng;
        let (reference, id) = self.posts.choose(rng).context("the store has no posts")?;
        let values = [
            ("VIEWER", viewer),
            ("ACCOUNT", &format!("app:{account}")[..]),
            ("NAME", &name),
            ("PREFIX", &prefix[..rng.random_range(1..=prefix.len())]),
            ("CATEGORY", &category_name(rng.random_range(0..self.network.categories))),
            ("REF", reference),
            ("NODE", id),
            ("TAG", TAGS[rng.random_range(0..TAGS.len())]),
            ("WORD", WORDS[rng.random_range(0..WORDS.len())]),
            ("PHRASE", PHRASES[rng.random_range(0..PHRASES.len())]),
        ];
        let parts = FRAGMENTS.iter().chain(&values);
        Ok(parts.fold(format!("{{ {query} }}"), |query, (name, value)| query.replace(name, value)))
    }
}

/// The most liked post of each category, and a reply to it.
async fn busy_posts(client: &mut Client, network: &Simulator) -> Result<Vec<(String, String)>> {
    let query = "query($name: String!) { category(name: $name, sort: TOP, first: 1) \
        { nodes { ref id replies(first: 1) { nodes { ref id } } } } }";
    let mut posts = Vec::new();
    for name in (0..network.categories).map(category_name) {
        let data = client.data(&Request::new(query, &json!({ "name": name }))).await?;
        let post = &data["category"]["nodes"][0];
        let names =
            |post: &Value| Some((post["ref"].as_str()?.into(), post["id"].as_str()?.into()));
        posts.extend([post, &post["replies"]["nodes"][0]].into_iter().filter_map(names));
    }
    Ok(posts)
}

pub async fn report(server: &Server, network: &Simulator) -> Result<()> {
    let mut client = Client::connect(server.address).await?;
    let posts = busy_posts(&mut client, network).await?;
    let mut arguments = Arguments { rng: ChaCha8Rng::seed_from_u64(SEED), network, posts };
    println!("\n| Query | Median ms | p99 ms | Of the limit |\n|---|---|---|---|");
    for (name, query) in QUERIES.iter().copied() {
        let mut latencies = Vec::new();
        for _ in 0..SAMPLES {
            let viewer = format!("app:{}", arguments.name());
            let request = Request::as_viewer(&arguments.fill(query, &viewer)?, &viewer);
            let sent = Instant::now();
            client.send(&request).await?;
            latencies.push(sent.elapsed());
        }
        let aim =
            if query.starts_with("search(") { SEARCH_AIM_MILLISECONDS } else { AIM_MILLISECONDS };
        let [median, p99] = [0.5, 0.99].map(|fraction| percentile(&mut latencies, fraction));
        println!("| {name} | {median:.2} | {p99:.1} | {:.2}x |", p99 / aim);
    }
    Ok(())
}
