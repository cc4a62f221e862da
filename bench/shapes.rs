//! Lopsided data that the simulated network lacks, added to it one shape at a time.

use anyhow::{Result, ensure};
use feedloom::simulate::{Simulator, account_name, wire};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::process::Database;
use crate::stopwatch::{HEADER, Stopwatch};
use crate::{Bench, SEED};

/// Before anything in the simulated network.
const LONG_AGO: &str = "2020-01-01T00:00:00Z";
const LONG_POST_BYTES: usize = 60_000;
const MUTES: usize = 500;
/// An ordinary viewer.
const ALICE: &str = "app:alice";
const NOTIFICATIONS: &str =
    "viewer { notifications { nodes { kind actor { handle } } } unreadNotificationCount }";

struct Shapes<'a> {
    bench: &'a Bench,
    database: &'a Database,
    size: usize,
}

pub async fn run(bench: &Bench) -> Result<()> {
    let database = bench.database("shapes").await?;
    let shapes = Shapes { bench, database: &database, size: bench.options.events };
    println!("\n{HEADER}");
    shapes.needles().await?;
    shapes.cold_cache().await?;
    shapes.many_follows().await?;
    shapes.many_likes().await?;
    shapes.many_reposts().await?;
    shapes.many_followers().await?;
    shapes.many_posts().await?;
    shapes.mostly_hidden().await?;
    shapes.long_bodies().await?;
    shapes.commands().await?;
    database.remove().await
}

fn post(id: &str, author: &str, text: &str) -> Value {
    json!({ "post": { "id": id, "author": author, "text": text } })
}

fn old_post(id: &str, author: &str, text: &str, language: &str) -> Value {
    json!({ "post": { "id": id, "author": author, "text": text, "language": language, "at": LONG_AGO } })
}

fn like(account: &str, post: &str) -> Value {
    json!({ "like": { "account": account, "post": post } })
}

fn relation(kind: &str, account: &str, target: &str) -> Value {
    json!({ kind: { "account": account, "target": target } })
}

fn fan(number: usize) -> String {
    format!("fan{number}")
}

/// Posts under `#long`, with a vocabulary of some thousands of words.
pub fn long_posts(count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(|number| {
        let mut text = String::from("#long");
        for place in 1.. {
            if text.len() >= LONG_POST_BYTES {
                break;
            }
            text.push(' ');
            text += &account_name((number + place * place) % 10_007);
        }
        post(&format!("long{number}"), "essayist", &text)
    })
}

impl Shapes<'_> {
    async fn start(&self, shape: &str) -> Result<Stopwatch<'_>> {
        Stopwatch::start(self.bench, self.database, shape).await
    }

    /// A few posts that a scan from the newest would find last.
    async fn needles(&self) -> Result<()> {
        let watch = self.start(&format!("Rare things among {} events", self.size)).await?;
        let needles = (0..30).map(|number| {
            let author = ["hermit", "recluse"][number % 2];
            old_post(&format!("old{number}"), author, "The old days #rust", "is")
        });
        let others = [
            old_post("lonely", "hermit", "All alone #lonely", "en"),
            relation("follow", "nostalgic", "hermit"),
            relation("follow", "nostalgic", "recluse"),
        ];
        let network = Simulator::of_size(self.size, SEED).take(self.size).map(wire::app);
        watch.import(needles.chain(others).chain(network)).await?;
        for (name, fields) in [
            ("`hot` in a rare language", r#"hot(filter: { language: "is" }) PAGE"#),
            ("A busy tag in it", r#"tag(name: "rust", filter: { language: "is" }) PAGE"#),
            (
                "`following` in it",
                r#"following(account: "app:alice", filter: { language: "is" }) PAGE"#,
            ),
            ("`search` in it", r#"search(query: "the", filter: { language: "is" }) PAGE"#),
            (
                "A busy tag on an empty network",
                r#"tag(name: "rust", filter: { network: HIVE }) PAGE"#,
            ),
            ("A tag with one post", r#"tag(name: "lonely", sort: HOT) PAGE"#),
            (
                "`search` for a common word in that tag",
                r#"search(query: "the", tag: "lonely") PAGE"#,
            ),
            (
                "Two follows who wrote only the oldest posts",
                r#"following(account: "app:nostalgic") PAGE"#,
            ),
        ] {
            watch.query(name, ALICE, fields).await?;
        }
        Ok(())
    }

    /// PostgreSQL keeps its buffers, so there only the server's own caches are cold.
    async fn cold_cache(&self) -> Result<()> {
        if let Database::Sqlite(file) = self.database {
            let input = format!("if={}", file.display());
            let mut evict = Command::new("dd");
            evict.args([&input, "iflag=nocache", "count=0", "status=none"]);
            ensure!(
                evict.status().await?.success(),
                "cannot drop the file from the system's cache"
            );
        }
        let watch = self.start("A cold cache").await?;
        for (name, fields) in [
            ("`hot`", "hot PAGE"),
            ("`following`", r#"following(account: "app:alice") PAGE"#),
            ("`recommended`", r#"recommended(account: "app:alice") PAGE"#),
            ("`search`", r#"search(query: "telescope") PAGE"#),
            ("Notifications", NOTIFICATIONS),
        ] {
            watch.query(name, ALICE, fields).await?;
        }
        Ok(())
    }

    async fn many_follows(&self) -> Result<()> {
        let follows = self.size / 25;
        let watch =
            self.start(&format!("A viewer with {follows} follows and {MUTES} mutes")).await?;
        let posts = (0..follows).map(|it| post(&format!("hello{it}"), &account_name(it), "Hello"));
        let relations =
            [("follow", follows), ("mute", MUTES)].into_iter().flat_map(|(kind, count)| {
                (0..count).map(move |number| relation(kind, "collector", &account_name(number)))
            });
        watch.import(posts.chain(relations)).await?;
        for (name, fields) in [
            ("`following`", r#"following(account: "app:collector") PAGE"#),
            ("`following` from its end", r#"following(account: "app:collector", last: 20) PAGE"#),
            ("`recommended`", r#"recommended(account: "app:collector") PAGE"#),
            ("`hot`", "hot PAGE"),
        ] {
            watch.query(name, "app:collector", fields).await?;
        }
        watch.publish("One more follow", relation("follow", "collector", "hermit")).await
    }

    async fn many_likes(&self) -> Result<()> {
        let watch = self.start(&format!("A post with {} likes", self.size)).await?;
        let likes = (0..self.size).map(|number| like(&fan(number), "viral"));
        watch.import([post("viral", "star", "Look at this")].into_iter().chain(likes)).await?;
        watch.publish("One more like", like("alice", "viral")).await?;
        for (name, fields) in [
            ("`likedBy`", r#"post(ref: "app:viral") { likedBy { nodes { handle } } }"#),
            (
                "`likedBy` from its end",
                r#"post(ref: "app:viral") { likedBy(last: 20) { nodes { handle } } }"#,
            ),
            ("Its author's notifications", NOTIFICATIONS),
            ("Those of another kind", "viewer { notifications(kinds: [REPOST]) { nodes { id } } }"),
            ("`recommended`", r#"recommended(account: "app:collector") PAGE"#),
        ] {
            watch.query(name, "app:star", fields).await?;
        }
        watch.publish("Editing it", post("viral", "star", "Look at that")).await?;
        watch.publish("Deleting it", json!({ "delete": { "post": "viral" } })).await?;
        watch.query("Its author's notifications then", "app:star", NOTIFICATIONS).await
    }

    async fn many_reposts(&self) -> Result<()> {
        let count = self.size / 10;
        let watch = self.start(&format!("A post with {count} reposts")).await?;
        let reposts =
            (0..count).map(|it| json!({ "repost": { "account": fan(it), "post": "meme" } }));
        watch.import([post("meme", "star", "Pass it on")].into_iter().chain(reposts)).await?;
        watch.publish("Editing it", post("meme", "star", "Pass this on")).await?;
        watch.publish("Deleting it", json!({ "delete": { "post": "meme" } })).await
    }

    async fn many_followers(&self) -> Result<()> {
        let watch = self.start(&format!("An account with {} followers", self.size)).await?;
        watch.import((0..self.size).map(|it| relation("follow", &fan(it), "idol"))).await?;
        watch.publish("It posts", post("greeting", "idol", "Thank you all")).await?;
        let followers = "viewer { followerCount followers { nodes { handle } } }";
        watch.query("`followers`", "app:idol", followers).await?;
        watch.publish("It deactivates", json!({ "deactivate": { "account": "idol" } })).await?;
        watch.publish("It returns", json!({ "reactivate": { "account": "idol" } })).await
    }

    async fn many_posts(&self) -> Result<()> {
        let count = self.size / 5;
        let watch = self.start(&format!("An account with the newest {count} posts")).await?;
        let posts = (0..count).map(|it| post(&format!("flood{it}"), "bot", "The news, @bob #rust"));
        let others = [relation("follow", "alice", "bot"), relation("mute", "nostalgic", "bot")];
        watch.import(posts.chain(others)).await?;
        watch.query("`latest` for one who mutes it", "app:nostalgic", "latest PAGE").await?;
        watch.publish("It deactivates", json!({ "deactivate": { "account": "bot" } })).await?;
        for (name, fields) in [
            ("`latest` then", "latest PAGE"),
            ("`hot` then", "hot PAGE"),
            ("`trendingTags` then", "trendingTags { name }"),
            ("`search` then", r#"search(query: "the") PAGE"#),
            ("A follower's feed then", r#"following(account: "app:alice") PAGE"#),
        ] {
            watch.query(name, ALICE, fields).await?;
        }
        watch.query("Notifications of one that it mentioned", "app:bob", NOTIFICATIONS).await?;
        watch.publish("It returns", json!({ "reactivate": { "account": "bot" } })).await
    }

    async fn mostly_hidden(&self) -> Result<()> {
        let count = self.size / 10;
        let watch = self.start(&format!("A tag of {count} posts, one in 1,000 visible")).await?;
        let posts = (0..count).map(|it| post(&format!("murky{it}"), &fan(it), "Click here #murky"));
        let labels = (0..count).filter(|number| number % 1000 != 0).map(|number| {
            let (post, value) = (format!("murky{number}"), ["!takedown", "porn"][number % 2]);
            json!({ "label": { "labeler": "janitor", "seq": number, "post": post, "value": value } })
        });
        watch.import(posts.chain(labels)).await?;
        watch.query("By `NEW`", ALICE, r#"tag(name: "murky") PAGE"#).await?;
        watch.query("By `HOT`", ALICE, r#"tag(name: "murky", sort: HOT) PAGE"#).await
    }

    async fn long_bodies(&self) -> Result<()> {
        let count = self.size / 500;
        let watch = self.start(&format!("{count} posts of 60 KB")).await?;
        watch.import(long_posts(count)).await?;
        for (name, fields) in [
            ("A page with their text", r#"tag(name: "long") PAGE"#),
            (
                "A page of excerpts",
                r#"tag(name: "long", last: 20) { nodes { excerpt facets { kind } } }"#,
            ),
            ("`search` for a phrase", r#"search(query: "\"bob alice\"") { nodes { excerpt } }"#),
        ] {
            watch.query(name, ALICE, fields).await?;
        }
        watch.publish("Liking one", like("alice", "long0")).await
    }

    async fn commands(&self) -> Result<()> {
        let megabytes = self.database.megabytes().await?;
        let watch = self.start(&format!("Commands on all of that, {megabytes} MB")).await?;
        watch.command(&["check"]).await?;
        let backup = self.bench.scratch.path().join("backup.db");
        watch.command(&["backup", &backup.to_string_lossy()]).await?;
        std::fs::remove_file(backup)?;
        let copy = self.bench.database("copied").await?;
        watch.command(&["copy", "--to", &copy.url()]).await?;
        copy.remove().await
    }
}
