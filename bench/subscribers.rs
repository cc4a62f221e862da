//! Many subscribers, each on a socket of its own, while a hundred posts a second are published.

use std::collections::{BTreeSet, HashMap};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tokio::time::{interval, timeout};

use crate::client::{Client, Request};
use crate::process::{self, Server};
use crate::socket::Socket;
use crate::{Bench, SEED, on_own_thread, percentile};

const POSTS_PER_SECOND: u32 = 100;
const AUTHORS: usize = 5000;
const FOLLOWS_EACH: usize = 50;
const CATEGORIES: usize = 100;
const TAGS: usize = 500;
/// The first second's posts must arrive, but are not timed.
const WARM_UP_POSTS: usize = POSTS_PER_SECOND as usize;
/// How long after the last commit a post counts as missed.
const PATIENCE: Duration = Duration::from_secs(10);
/// Well within the server's backlog of connections.
const OPENED_AT_ONCE: usize = 64;

const POST: &str = "{ ref text createdAt likeCount author { handle displayName } }";
/// What comes before a post's number in a delivery.
const MARKER: &str = r#""ref":"app:post"#;

/// Something about a post that a subscriber can be waiting for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Topic {
    Everything,
    Author(usize),
    Category(usize),
    Tag(usize),
    Mention(usize),
}

struct Subscriber {
    /// The subscription's field and arguments, short of the closing bracket.
    field: String,
    follows: BTreeSet<usize>,
    topics: Vec<Topic>,
    is_signed_in: bool,
}

impl Subscriber {
    fn new(number: usize, rng: &mut ChaCha8Rng) -> Self {
        let public = |selector: String, topic| Self {
            field: format!("newPosts({selector}"),
            follows: BTreeSet::new(),
            topics: vec![topic],
            is_signed_in: false,
        };
        let feed = |kind, name: String| format!(r#"feed: {{ {kind}: "{name}" }}"#);
        let [author, category, tag] = [AUTHORS, CATEGORIES, TAGS].map(|it| rng.random_range(0..it));
        let own = format!("app:reader{number}");
        match number % 500 {
            0 => public(String::new(), Topic::Everything),
            1..20 => Self {
                field: "notifications(".into(),
                is_signed_in: true,
                ..public(String::new(), Topic::Mention(number))
            },
            20..60 => public(feed("mentions", own), Topic::Mention(number)),
            60..100 => public(feed("author", format!("app:author{author}")), Topic::Author(author)),
            100..175 => public(feed("tag", format!("tag{tag}")), Topic::Tag(tag)),
            175..250 => {
                public(feed("category", format!("category{category}")), Topic::Category(category))
            }
            _ => {
                let follows: BTreeSet<_> =
                    (0..FOLLOWS_EACH).map(|_| rng.random_range(0..AUTHORS)).collect();
                Self {
                    field: format!("newPosts({}", feed("following", own)),
                    topics: follows.iter().copied().map(Topic::Author).collect(),
                    follows,
                    is_signed_in: true,
                }
            }
        }
    }

    async fn subscribe(&self, server: SocketAddr, number: usize, after: &Value) -> Result<Socket> {
        let viewer = self.is_signed_in.then(|| format!("app:reader{number}"));
        let mut socket = Socket::open(server, number, viewer.as_deref()).await?;
        let selection = if self.field.starts_with("notifications") {
            format!("notification {{ kind post {POST} }}")
        } else {
            format!("node {POST}")
        };
        let query =
            format!("subscription {{ {} after: {after}) {{ cursor {selection} }} }}", self.field);
        socket.subscribe(0, &query).await?;
        socket.synchronize().await?;
        Ok(socket)
    }
}

/// The accounts and follows that exist before anyone subscribes.
fn network(subscribers: &[Subscriber]) -> impl Iterator<Item = Value> {
    let authors = (0..AUTHORS).map(|number| format!("author{number}"));
    let readers = (0..subscribers.len()).map(|number| format!("reader{number}"));
    let profiles =
        authors.chain(readers).map(|it| json!({ "profile": { "account": it, "displayName": it } }));
    profiles.chain(subscribers.iter().enumerate().flat_map(|(number, subscriber)| {
        subscriber.follows.iter().map(move |author| {
            let (account, target) = (format!("reader{number}"), format!("author{author}"));
            json!({ "follow": { "account": account, "target": target } })
        })
    }))
}

fn post(number: usize, readers: usize, rng: &mut ChaCha8Rng) -> (Value, [Topic; 5]) {
    let [author, category, tag, reader] =
        [AUTHORS, CATEGORIES, TAGS, readers].map(|count| rng.random_range(0..count));
    let event = json!({ "post": {
        "id": format!("post{number}"),
        "author": format!("author{author}"),
        "category": format!("category{category}"),
        "text": format!("It took the whole weekend, but it works at last. Thank you, @reader{reader} #tag{tag}"),
    } });
    use Topic::{Author, Category, Everything, Mention, Tag};
    (event, [Everything, Author(author), Category(category), Tag(tag), Mention(reader)])
}

pub async fn run(bench: &Bench) -> Result<()> {
    let (count, mut rng) = ((bench.options.events / 100).max(1), ChaCha8Rng::seed_from_u64(SEED));
    let subscribers: Vec<_> = (0..count).map(|number| Subscriber::new(number, &mut rng)).collect();
    let seconds = 15.0 * bench.options.seconds;
    let timed_posts = (seconds * f64::from(POSTS_PER_SECOND)) as usize;
    let (posts, topics): (Vec<_>, Vec<_>) =
        (0..WARM_UP_POSTS + timed_posts).map(|number| post(number, count, &mut rng)).unzip();
    let expected = expected_posts(&subscribers, &topics);

    let database = bench.database("subscribed").await?;
    process::run(&database, &["import", &bench.events_file(network(&subscribers))?]).await?;
    let server = Server::start(&database, &[]).await?;
    let page = Request::new("{ latest { liveCursor } }", &Value::Null);
    let after =
        Client::connect(server.address).await?.data(&page).await?["latest"]["liveCursor"].take();
    let started = Instant::now();
    let sockets: Vec<_> = stream::iter(subscribers.iter().enumerate())
        .map(|(number, subscriber)| subscriber.subscribe(server.address, number, &after))
        .buffered(OPENED_AT_ONCE)
        .try_collect()
        .await
        .context("cannot subscribe; is `ulimit -n` above the number of subscribers?")?;
    let opened_in = started.elapsed().as_secs_f64();

    let listeners = sockets.into_iter().zip(expected);
    let listeners =
        try_join_all(listeners.map(|(socket, posts)| tokio::spawn(listen(socket, posts))));
    let timings = on_own_thread(publish(server.address, posts)).await?;
    let heard = timeout(PATIENCE, listeners).await.context("a subscriber missed a post")??;
    let (mut from_sending, mut from_commit) = (Vec::new(), Vec::new());
    for listener in heard {
        let (_socket, arrivals) = listener?;
        for (number, arrived) in arrivals.into_iter().filter(|it| it.0 >= WARM_UP_POSTS) {
            let (sent, acknowledged) = timings[number];
            from_sending.push(arrived - sent);
            from_commit.push(arrived.saturating_duration_since(acknowledged));
        }
    }

    println!(
        "\n| {count} subscribers, {POSTS_PER_SECOND} posts/s | Median ms | p99 ms | Worst ms |\n|---|---|---|---|"
    );
    for (name, delays) in [("From commit", &mut from_commit), ("From sending", &mut from_sending)] {
        let [median, p99, worst] = [0.5, 0.99, 1.0].map(|fraction| percentile(delays, fraction));
        println!("| {name} | {median:.1} | {p99:.1} | {worst:.1} |");
    }
    println!(
        "\n{:.0} deliveries a second, and none missed. Subscribing took {opened_in:.1} s, and the server peaked at {} MB.",
        from_commit.len() as f64 / seconds,
        server.peak_megabytes()
    );
    drop(server);
    database.remove().await
}

/// For each subscriber, the numbers of the posts that it must get, in order.
fn expected_posts(subscribers: &[Subscriber], posts: &[[Topic; 5]]) -> Vec<Vec<usize>> {
    let mut by_topic = HashMap::<_, Vec<_>>::new();
    for (number, topics) in posts.iter().enumerate() {
        for topic in topics {
            by_topic.entry(topic).or_default().push(number);
        }
    }
    let expected = |subscriber: &Subscriber| {
        let numbers = subscriber.topics.iter().filter_map(|topic| by_topic.get(topic)).flatten();
        numbers.copied().collect::<BTreeSet<_>>().into_iter().collect()
    };
    subscribers.iter().map(expected).collect()
}

/// When each post was due to be sent, and when it was acknowledged.
async fn publish(server: SocketAddr, posts: Vec<Value>) -> Result<Vec<(Instant, Instant)>> {
    let mut client = Client::connect(server).await?;
    let period = Duration::from_secs(1) / POSTS_PER_SECOND;
    let (mut ticks, mut timings) = (interval(period), Vec::new());
    while timings.len() < posts.len() {
        // A publisher that has fallen behind sends all that is due, so that the rate holds.
        let mut due = vec![ticks.tick().await.into_std()];
        while due[due.len() - 1].elapsed() > period && timings.len() + due.len() < posts.len() {
            due.push(ticks.tick().await.into_std());
        }
        client.send(&Request::publish(&posts[timings.len()..][..due.len()])).await?;
        let acknowledged = Instant::now();
        timings.extend(due.into_iter().map(|due| (due, acknowledged)));
    }
    Ok(timings)
}

/// When each of these posts arrived. The socket is handed back, to stay subscribed until the end.
async fn listen(mut socket: Socket, posts: Vec<usize>) -> Result<(Socket, Vec<(usize, Instant)>)> {
    let mut arrivals = Vec::with_capacity(posts.len());
    for _ in &posts {
        let message = socket.delivery().await?;
        let number = message.split_once(MARKER).and_then(|(_, rest)| rest.split_once('"'));
        arrivals.push((number.context("a delivery has no post")?.0.parse()?, Instant::now()));
    }
    // Posts of one commit may come in any order.
    arrivals.sort_unstable();
    ensure!(arrivals.iter().map(|it| it.0).eq(posts), "a subscriber got the wrong posts");
    Ok((socket, arrivals))
}
