//! `feedloom backfill`.

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, bail};
use feedloom_entity::Network;
use futures_util::{StreamExt, stream};

use super::chains::NodeArgs;
use super::describe;
use super::settings::{DatabaseArgs, ServerSettings, Settings};
use crate::index::Writer;
use crate::reference::{self, TypedAccount};
use crate::source::hive::node::Backfill;
use crate::store::Store;

const ACCOUNTS_IN_FLIGHT: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    database: DatabaseArgs,
    #[command(flatten)]
    nodes: NodeArgs,
    /// Also load each account that they follow
    #[arg(long)]
    with_follows: bool,
    /// Accounts or communities, such as hive:alice or hive:hive-123456
    #[arg(value_name = "ACCOUNT", required = true)]
    accounts: Vec<String>,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let settings = Settings::load(args.database, ServerSettings::default())?;
    let mut wanted = Vec::new();
    for typed in &args.accounts {
        let TypedAccount {
            network: Some(network @ (Network::Hive | Network::Steem)),
            name_key,
            ..
        } = TypedAccount::parse(typed)
        else {
            bail!("cannot tell which chain {typed:?} is on; write it as hive:alice or steem:alice");
        };
        wanted.push((network, name_key));
    }
    let (writer, task) =
        Writer::start(Arc::new(Store::open(&settings.database_url).await?), settings.rules(), None);

    let mut failures = 0;
    for (network, chain) in &settings.chains {
        let named: BTreeSet<_> =
            wanted.iter().filter(|(on, _)| on == network).map(|(_, name)| name.clone()).collect();
        if named.is_empty() {
            continue;
        }
        let nodes = args.nodes.nodes(*network, chain)?;
        let backfill = Backfill::begin(&nodes).await.context("cannot reach a node")?;
        let followed = load(*network, &backfill, &writer, &named, &mut failures).await?;
        if args.with_follows {
            load(*network, &backfill, &writer, &(&followed - &named), &mut failures).await?;
        }
    }
    drop(writer);
    task.await??;
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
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
