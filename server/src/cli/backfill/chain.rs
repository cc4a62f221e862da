//! Backfilling a chain's accounts and communities from a node.

use std::collections::BTreeSet;

use anyhow::Context;
use feedloom_entity::Network;
use futures_util::{StreamExt, stream};

use super::ACCOUNTS_IN_FLIGHT;
use crate::cli::describe;
use crate::index::Writer;
use crate::reference;
use crate::source::hive::node::{Backfill, Nodes};

/// Returns how many accounts failed.
pub async fn run(
    nodes: &Nodes,
    writer: &Writer,
    named: &BTreeSet<String>,
    with_follows: bool,
) -> anyhow::Result<usize> {
    let (backfill, mut failures) =
        (Backfill::begin(nodes).await.context("cannot reach a node")?, 0);
    let followed = load(nodes.network, &backfill, writer, named, &mut failures).await?;
    if with_follows {
        load(nodes.network, &backfill, writer, &(&followed - named), &mut failures).await?;
    }
    Ok(failures)
}

/// Stores each account as it arrives, and returns all whom they follow.
async fn load(
    network: Network,
    backfill: &Backfill<'_>,
    writer: &Writer,
    names: &BTreeSet<String>,
    failures: &mut usize,
) -> anyhow::Result<BTreeSet<String>> {
    let mut followed = BTreeSet::new();
    let mut results = stream::iter(names)
        .map(async |name| (name, backfill.account(name).await))
        .buffered(ACCOUNTS_IN_FLIGHT)
        .enumerate();
    while let Some((index, (name, result))) = results.next().await {
        let step = format!("[{}/{}] {}", index + 1, names.len(), reference::of(network, name));
        let fetched = match result {
            Ok(fetched) => fetched,
            Err(error) => {
                *failures += 1;
                eprintln!("{step}: not loaded: {}", describe(&error));
                continue;
            }
        };
        writer.ingest(fetched.events, None).await.await?;
        let roles = fetched
            .roles
            .map_or(String::new(), |roles| format!(", and a community with {roles} roles"));
        let cut = if fetched.is_partial { "; the node lists no more than 10,000" } else { "" };
        println!("{step}: {} follows, {} mutes{roles}{cut}", fetched.follows.len(), fetched.mutes);
        followed.extend(fetched.follows);
    }
    Ok(followed)
}
