//! The flags and config sections that name a chain's nodes and rules.

use std::time::Duration;

use anyhow::ensure;
use clap::Args;
use feedloom_entity::Network;
use serde::Deserialize;

use crate::index::ChainPolicy;
use crate::source::hive::node::{Follower, Nodes, default_urls};
use crate::source::live::LiveSource;

#[derive(Default, Args)]
pub struct NodeArgs {
    /// Use these Hive nodes, separated by commas, or with no URL public ones
    #[arg(long, value_name = "URL", env = "FEEDLOOM_HIVE", hide_env_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    hive: Option<Vec<String>>,
    /// The same for Steem
    #[arg(long, value_name = "URL", env = "FEEDLOOM_STEEM", hide_env_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    steem: Option<Vec<String>>,
}

/// The `[hive]` or `[steem]` section.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChainSettings {
    nodes: Vec<String>,
    from_block: Option<u32>,
    #[serde(with = "humantime_serde")]
    request_timeout: Option<Duration>,
    complete_history: bool,
    communities_from_block: Option<u32>,
}

impl ChainSettings {
    pub fn policy(&self) -> ChainPolicy {
        let from_block =
            self.communities_from_block.unwrap_or(ChainPolicy::default().communities_from_block);
        ChainPolicy { complete_history: self.complete_history, communities_from_block: from_block }
    }
}

impl NodeArgs {
    fn given(&self, network: Network) -> Option<&Vec<String>> {
        // A variable that is set but empty turns nothing on.
        let given = if network == Network::Hive { &self.hive } else { &self.steem };
        given.as_ref().filter(|urls| **urls != [""])
    }

    /// A follower for each chain that a flag or the config turns on.
    pub fn sources(
        &self,
        chains: &[(Network, ChainSettings)],
        from_block: Option<u32>,
    ) -> anyhow::Result<Vec<Box<dyn LiveSource>>> {
        let mut followers = Vec::<Box<dyn LiveSource>>::new();
        for (network, chain) in chains {
            if self.given(*network).is_some() || !chain.nodes.is_empty() {
                let nodes = self.nodes(*network, chain)?;
                followers.push(Box::new(Follower {
                    nodes,
                    from_block: from_block.or(chain.from_block),
                }));
            }
        }
        ensure!(
            from_block.is_none() || followers.len() == 1,
            "--from-block needs either --hive or --steem; to follow both, set from_block in the config"
        );
        Ok(followers)
    }

    pub fn nodes(&self, network: Network, settings: &ChainSettings) -> anyhow::Result<Nodes> {
        let public: Vec<_> = default_urls(network).iter().map(|url| (*url).to_owned()).collect();
        let urls = self
            .given(network)
            .into_iter()
            .chain([&settings.nodes])
            .find(|urls| !urls.is_empty())
            .unwrap_or(&public);
        if *urls == public {
            tracing::info!("{}: using public nodes: {}", network.name(), public.join(", "));
        }
        Nodes::new(network, urls, settings.request_timeout.unwrap_or(Duration::from_secs(30)))
    }
}
