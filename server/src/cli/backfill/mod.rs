//! `feedloom backfill`.

mod bluesky;
mod chain;

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::bail;
use feedloom_entity::Network;

use super::chains::NodeArgs;
use super::input_limits::InputLimitArgs;
use super::settings::DatabaseArgs;
use crate::index::Writer;
use crate::reference::TypedAccount;
use crate::source::bluesky::{AccountName, Backfill};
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
    /// Bluesky handles or DIDs, or a chain's accounts and communities, such as hive:alice
    #[arg(value_name = "ACCOUNT", required = true)]
    accounts: Vec<String>,
    #[command(flatten)]
    input_limits: InputLimitArgs,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let settings = args.database.settings()?.with(&args.input_limits);
    let (mut on_chains, mut on_bluesky) = (Vec::new(), BTreeSet::new());
    for typed in args.accounts {
        match (TypedAccount::parse(&typed), AccountName::try_from(typed.clone())) {
            (_, Ok(name)) => drop(on_bluesky.insert(name)),
            (
                TypedAccount {
                    network: Some(network @ (Network::Hive | Network::Steem)),
                    name_key,
                    ..
                },
                _,
            ) => on_chains.push((network, name_key)),
            _ => bail!(
                "cannot tell which network {typed:?} is on; write it as hive:alice, steem:alice, a Bluesky handle or a DID"
            ),
        }
    }
    let store = Arc::new(Store::open(&settings.database_url).await?);
    let (writer, task) = Writer::start(store.clone(), settings.policy(), None);

    let mut failures = 0;
    for (network, chain) in &settings.chains {
        let named: BTreeSet<_> = on_chains
            .iter()
            .filter(|(on, _)| on == network)
            .map(|(_, name)| name.clone())
            .collect();
        if !named.is_empty() {
            failures +=
                chain::run(&args.nodes.nodes(*network, chain)?, &writer, &named, args.with_follows)
                    .await?;
        }
    }
    if !on_bluesky.is_empty() {
        let backfill =
            Backfill { directory: &settings.bluesky.directory()?, store: &store, writer: &writer };
        failures += bluesky::run(&backfill, &on_bluesky, args.with_follows).await?;
    }
    drop(writer);
    task.await??;
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
