//! Timing one step beside a server: how long it takes, its memory, and how long it holds up `publish`.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use crate::bystanders::Bystanders;
use crate::client::{Client, Request};
use crate::pages::PAGE;
use crate::process::{self, Database, Server, select_number};
use crate::{Bench, percentile};

const PUBLISH_PERIOD: Duration = Duration::from_millis(20);
const SETTLEMENT_POLL_PERIOD: Duration = Duration::from_millis(20);
/// A query is repeated this often, or for as long as a round lasts.
const REPEATS: usize = 20;

pub const HEADER: &str =
    "| Step | First ms | Again ms | Peak MB | `publish` waited ms |\n|---|---|---|---|---|";

pub struct Stopwatch<'a> {
    bench: &'a Bench,
    database: &'a Database,
    server: Server,
}

#[derive(Default)]
struct Timing {
    first: Duration,
    repeats: Vec<Duration>,
    /// Of a command's own process. Otherwise the server's is given.
    peak_megabytes: Option<u64>,
}

impl<'a> Stopwatch<'a> {
    /// Starts a server, so that the caches and the peak of memory are this shape's own.
    pub async fn start(bench: &'a Bench, database: &'a Database, shape: &str) -> Result<Self> {
        println!("| **{shape}** | | | | |");
        Ok(Self { bench, database, server: Server::start(database, &[]).await? })
    }

    pub async fn import(&self, events: impl Iterator<Item = Value>) -> Result<()> {
        self.command(&["import", &self.bench.events_file(events)?]).await
    }

    pub async fn command(&self, arguments: &[&str]) -> Result<()> {
        self.row(&format!("`{}`", arguments[0]), async {
            let run = process::run(self.database, arguments).await?;
            let first = Duration::from_secs_f64(run.seconds);
            Ok(Timing { first, peak_megabytes: Some(run.peak_megabytes), ..Timing::default() })
        })
        .await
    }

    /// Until the counts have caught up, which can be many commits after the acknowledgement.
    pub async fn publish(&self, name: &str, event: Value) -> Result<()> {
        let (mut client, store) = (self.client().await?, self.database.connect().await?);
        self.row(name, async {
            let sent = Instant::now();
            client.send(&Request::publish(&[event])).await?;
            while select_number(&store, "SELECT count(*) FROM settlement").await? > 0 {
                tokio::time::sleep(SETTLEMENT_POLL_PERIOD).await;
            }
            Ok(Timing { first: sent.elapsed(), ..Timing::default() })
        })
        .await?;
        Ok(store.close().await?)
    }

    /// `PAGE` in `fields` stands for a page of posts.
    pub async fn query(&self, name: &str, viewer: &str, fields: &str) -> Result<()> {
        let query = format!("{{ {} }}", fields.replace("PAGE", PAGE));
        let (request, mut client) = (Request::as_viewer(&query, viewer), self.client().await?);
        self.row(name, async {
            let (started, mut repeats) = (Instant::now(), Vec::new());
            client.send(&request).await?;
            let first = started.elapsed();
            while repeats.len() < REPEATS && started.elapsed() < first + self.bench.duration() {
                let sent = Instant::now();
                client.send(&request).await?;
                repeats.push(sent.elapsed());
            }
            Ok(Timing { first, repeats, peak_megabytes: None })
        })
        .await
    }

    async fn client(&self) -> Result<Client> {
        Client::connect(self.server.address).await
    }

    /// A step that fails, as by running past the time limit, is a result too.
    async fn row(&self, name: &str, step: impl Future<Output = Result<Timing>>) -> Result<()> {
        let edit =
            |bio| Request::publish(&[json!({ "profile": { "account": "bystander", "bio": bio } })]);
        let edits = vec![vec![edit("Here"), edit("There")]];
        let publisher = Bystanders::start(self.server.address, PUBLISH_PERIOD, edits);
        let timing = step.await;
        let waited = cell(&mut publisher.stop().await?, 1.0);
        match timing {
            Ok(Timing { first, mut repeats, peak_megabytes }) => println!(
                "| {name} | {} | {} | {} | {waited} |",
                cell(&mut [first], 1.0),
                cell(&mut repeats, 0.5),
                peak_megabytes.unwrap_or_else(|| self.server.peak_megabytes()),
            ),
            Err(error) => {
                println!("| {name} | **failed**: {:.300} | | | {waited} |", error.to_string())
            }
        }
        Ok(())
    }
}

fn cell(samples: &mut [Duration], fraction: f64) -> String {
    if samples.is_empty() { String::new() } else { format!("{:.1}", percentile(samples, fraction)) }
}
