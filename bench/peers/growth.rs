//! What ten times the data costs: the same work on Feedloom's stores, and on ones a tenth their size.

use std::fs::File;
use std::io::BufWriter;

use anyhow::Result;
use feedloom::simulate::wire;

use super::Peers;
use super::dataset::Dataset;
use super::lists::{List, Pages};
use super::rounds::Rounds;
use super::stores::{self, Stores};
use super::systems::Panel;
use crate::pages::ROUNDS;
use crate::process::{self, Database, Server};

/// `hot`, `category`, `mentions` and the first `following`.
const LISTS: usize = 4;

/// The large store's cost over the small one's, on SQLite and on PostgreSQL.
pub struct Growth {
    /// Of the list that grows most.
    pub page: [f64; 2],
    pub page_without_caches: [f64; 2],
    pub event: [f64; 2],
}

struct Size<'a> {
    dataset: Dataset,
    stores: [&'a Database; 2],
}

pub async fn compare(peers: &Peers<'_>, stores: &Stores, dataset: Dataset) -> Result<Growth> {
    let [sqlite, postgres] = [peers.sqlite("tenth").await?, peers.postgres("tenth").await?];
    let sizes = [
        Size { dataset: Dataset::of_size(dataset.posts / 10), stores: [&sqlite, &postgres] },
        Size { dataset, stores: [&stores.sqlite, &stores.postgres] },
    ];
    let growth = async {
        stores::import(&sqlite, &sizes[0].dataset, &peers.scratch.join("tenth.jsonl")).await?;
        stores::copy(&sqlite, &postgres).await?;
        stores::vacuum(&postgres).await?;
        Ok(Growth {
            page: page_costs(peers, &sizes, &[]).await?,
            page_without_caches: page_costs(peers, &sizes, &["--cache-megabytes", "0"]).await?,
            event: event_costs(peers, &sizes).await?,
        })
    };
    let growth = growth.await;
    postgres.remove().await?;
    sqlite.remove().await?;
    growth
}

impl Size<'_> {
    async fn serve(&self, flags: &[&str]) -> Result<([Server; 2], Vec<Pages>)> {
        let [sqlite, postgres] = self.stores;
        let servers = [Server::start(sqlite, flags).await?, Server::start(postgres, flags).await?];
        let mut panel = Panel::connect(&servers.each_ref().map(|it| it.address)).await?;
        let mut lists = Vec::new();
        for list in &List::all(&self.dataset)[..LISTS] {
            lists.push(list.walk(&mut panel).await?);
        }
        Ok((servers, lists))
    }
}

async fn page_costs(peers: &Peers<'_>, sizes: &[Size<'_>; 2], flags: &[&str]) -> Result<[f64; 2]> {
    let served = [sizes[0].serve(flags).await?, sizes[1].serve(flags).await?];
    let (duration, mut worst) = (peers.duration / 4, [0.0_f64; 2]);
    for (database, worst) in worst.iter_mut().enumerate() {
        for list in 0..LISTS {
            let mut rounds = <[Rounds; 2]>::default();
            for _ in 0..ROUNDS {
                for ((servers, lists), rounds) in served.iter().zip(&mut rounds) {
                    let pages = &lists[list].by_system[database];
                    rounds.add(pages.load(&servers[database], duration).await?, duration);
                }
            }
            *worst = worst.max(rounds[0].ratio_to(&rounds[1]).median);
        }
    }
    Ok(worst)
}

/// Imports what happens next. The first run is not timed, as the large stores have had part of it.
async fn event_costs(peers: &Peers<'_>, sizes: &[Size<'_>; 2]) -> Result<[f64; 2]> {
    let (file, count) = (peers.scratch.join("sequel.jsonl"), peers.events / 20);
    let mut seconds = [[0.0; 2]; 2];
    for run in 0..=ROUNDS {
        for (size, seconds) in sizes.iter().zip(&mut seconds) {
            let acts = size.dataset.sequel(size.dataset.posts).skip(run * count).take(count);
            let mut lines = BufWriter::new(File::create(&file)?);
            wire::write_lines(&mut lines, acts.flat_map(|act| act.events()))?;
            lines.into_inner()?;
            for (store, seconds) in size.stores.iter().zip(seconds) {
                let taken = process::import(store, "events", &file).await?.seconds;
                *seconds += if run > 0 { taken } else { 0.0 };
            }
        }
    }
    let [small, large] = seconds;
    Ok([0, 1].map(|database| large[database] / small[database]))
}
