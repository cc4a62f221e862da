//! The first page of `hot`, which all readers share, while 2,000 events a second arrive.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::dataset::{Act, Dataset};
use super::lists::List;
use super::rounds::Comparison;
use super::systems::{Addresses, Page, Panel, System};
use crate::client::{Client, Request};
use crate::live::STREAM;
use crate::pages::{ROUNDS, Workload};

pub struct Moving {
    pub comparison: Comparison,
    /// The events a second that each system took. One that cannot keep up takes fewer than were due.
    pub event_rates: [f64; System::ALL.len()],
}

/// The post at the top of the page. Every call to `publish` likes it, so a stale page shows.
#[derive(Clone)]
struct Leader {
    id: usize,
    /// Those whose likes the system in hand has acknowledged.
    likers: BTreeSet<usize>,
}

impl Leader {
    fn of(page: &Page, dataset: &Dataset) -> Result<Self> {
        let id =
            page.posts.first().and_then(|post| post["id"].as_u64()).context("an empty page")?;
        let mut leader = Self { id: id as usize, likers: BTreeSet::new() };
        dataset.history(|act| {
            leader.note(&act);
            anyhow::Ok(())
        })?;
        Ok(leader)
    }

    fn note(&mut self, act: &Act) {
        if let Act::Like { account, post } = act
            && *post == self.id
        {
            self.likers.insert(*account);
        }
    }
}

/// Only the system being timed gets events, so that the others leave it the cores.
pub async fn compare(
    addresses: &Addresses,
    dataset: &Dataset,
    duration: Duration,
) -> Result<Moving> {
    let first_pages = System::ALL.map(|system| List::hot().shared_first_page(system));
    let pages = Panel::connect(addresses).await?.agreed_pages(&first_pages).await?;
    let leader = Leader::of(&pages[0], dataset)?;
    let mut sequel = dataset.sequel(leader.id);
    let mut leaders = System::ALL.map(|_| leader.clone());

    let mut comparison = Comparison::new("First page of `hot`, under writes");
    let mut writing = System::ALL.map(|_| Duration::ZERO);
    let events_per_round = duration.div_duration_f64(STREAM.1) as usize * STREAM.0;
    for _ in 0..ROUNDS {
        let acts: Vec<_> = sequel.by_ref().take(events_per_round).collect();
        for (index, system) in System::ALL.into_iter().enumerate() {
            let readers = Workload {
                name: system.name(),
                requests: vec![List::hot().shared_first_page(system)],
            };
            let mut client = Client::connect(addresses[index]).await?;
            let writer =
                write(system, &mut client, &acts, &mut leaders[index], &first_pages[index]);
            let (latencies, taken) =
                tokio::try_join!(readers.load_at(addresses[index], duration), writer)?;
            comparison.by_system[index].add(latencies, duration);
            writing[index] += taken.max(duration);
        }
        let mut panel = Panel::connect(addresses).await?;
        panel.agreed_pages(&first_pages).await.context("`hot` after a round of writes")?;
    }
    let event_rates = writing.map(|it| (ROUNDS * events_per_round) as f64 / it.as_secs_f64());
    Ok(Moving { comparison, event_rates })
}

/// Publishes `acts` at the stream's pace, and reads the page after each call. Returns the time taken.
async fn write(
    system: System,
    client: &mut Client,
    acts: &[Act],
    leader: &mut Leader,
    first_page: &Request,
) -> Result<Duration> {
    let (started, mut published) = (Instant::now(), 0);
    while published < acts.len() {
        tokio::time::sleep_until((started + STREAM.1 * (published / STREAM.0) as u32).into()).await;
        // A publisher that has fallen behind sends all that is due, as a real source would.
        let due = (started.elapsed().div_duration_f64(STREAM.1) as usize + 1) * STREAM.0;
        let batch = &acts[published..due.min(acts.len())];
        let events: Vec<_> = batch.iter().flat_map(Act::events).collect();
        client.send(&system.publish(&events)).await?;
        published += batch.len();

        batch.iter().for_each(|act| leader.note(act));
        let page = Page::fetch(client, first_page).await?;
        let shown = page.posts.iter().find(|post| post["id"] == leader.id);
        let shown = &shown.context("the leader left the page")?["likeCount"];
        let (name, likes) = (system.name(), leader.likers.len());
        ensure!(*shown == likes, "{name} is stale: it shows {shown} likes of {likes}");
    }
    Ok(started.elapsed())
}
