//! What the operator can say about how events are judged.

use std::sync::Arc;

use feedloom_entity::{Network, action};

use crate::reference;
use crate::time::Micros;

/// The chain began with these.
const GENESIS_ACCOUNTS: [&str; 4] = ["initminer", "miners", "null", "temp"];

#[derive(Clone, Debug)]
pub struct Policy {
    pub hive: ChainPolicy,
    pub steem: ChainPolicy,
    pub triggers: Arc<[Trigger]>,
    /// When they were read. A labeler's earlier labels are history, unless the store knew its rules before.
    pub since: Micros,
    /// Of what users wrote in one post or profile.
    pub max_event_bytes: usize,
}

impl Default for Policy {
    fn default() -> Self {
        let (hive, steem, triggers, since) = Default::default();
        Self { hive, steem, triggers, since, max_event_bytes: 1 << 20 }
    }
}

/// One action that a label calls for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trigger {
    pub network: Network,
    pub labeler: String,
    pub value: String,
    pub kind: action::Kind,
    pub target: String,
    pub covers_history: bool,
}

impl Trigger {
    /// An app can give its own labeler any id, even a DID, so the network is part of the name.
    pub fn is_for(&self, network: Network, labeler: &str, value: &str) -> bool {
        (self.network, self.labeler.as_str(), self.value.as_str()) == (network, labeler, value)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ChainPolicy {
    /// Every block has been seen, so what is unknown does not exist.
    pub complete_history: bool,
    /// Only an account created after this block can be a community.
    pub communities_from_block: u32,
}

impl Default for ChainPolicy {
    fn default() -> Self {
        Self { complete_history: false, communities_from_block: 37_500_000 }
    }
}

impl Policy {
    /// Whether the account exists only once an operation has created it.
    pub(super) fn needs_creating(&self, account: &str) -> bool {
        reference::split(account).is_some_and(|(network, name)| {
            self.of(network).complete_history && !GENESIS_ACCOUNTS.contains(&name)
        })
    }

    /// The defaults for a network that is not a chain, whose history is never known to be complete.
    pub(super) fn of(&self, network: Network) -> ChainPolicy {
        match network {
            Network::Hive => self.hive,
            Network::Steem => self.steem,
            Network::App | Network::Bluesky => ChainPolicy::default(),
        }
    }
}
