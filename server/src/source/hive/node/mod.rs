//! Talking to Hive and Steem nodes: following the chain, and fetching what came before.

mod backfill;
mod blocks;
mod follower;
mod pool;
mod rpc;

pub use backfill::Backfill;
pub use follower::Follower;
pub use pool::Nodes;

use feedloom_entity::Network;

/// Public nodes, used only when a source is turned on without naming its own.
pub fn default_urls(network: Network) -> &'static [&'static str] {
    match network {
        Network::Steem => &["https://api.steemit.com"],
        _ => &["https://api.hive.blog", "https://api.openhive.network", "https://api.deathwing.me"],
    }
}
