//! What the operator can say about how events are judged.

use feedloom_entity::Network;

use crate::reference;

/// The chain began with these.
const GENESIS_ACCOUNTS: [&str; 4] = ["initminer", "miners", "null", "temp"];

#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    pub hive: ChainRules,
    pub steem: ChainRules,
}

#[derive(Clone, Copy, Debug)]
pub struct ChainRules {
    /// Every block has been seen, so what is unknown does not exist.
    pub complete_history: bool,
    /// Only an account created after this block can be a community.
    pub communities_from_block: u32,
}

impl Default for ChainRules {
    fn default() -> Self {
        Self { complete_history: false, communities_from_block: 37_500_000 }
    }
}

impl Rules {
    /// Whether the account exists only once an operation has created it.
    pub(super) fn needs_creating(&self, account: &str) -> bool {
        reference::split(account).is_some_and(|(network, name)| {
            self.of(network).complete_history && !GENESIS_ACCOUNTS.contains(&name)
        })
    }

    /// The defaults for a network that is not a chain, whose history is never known to be complete.
    pub(super) fn of(&self, network: Network) -> ChainRules {
        match network {
            Network::Hive => self.hive,
            Network::Steem => self.steem,
            Network::App | Network::Bluesky => ChainRules::default(),
        }
    }
}
