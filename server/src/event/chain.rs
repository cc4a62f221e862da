//! What only Hive and Steem can say.

use feedloom_entity::community::Kind;
use feedloom_entity::community_role::Role;

use super::LinkAction;

/// The rshares behind a vote, and what else the chain reports with them.
#[derive(Clone, Debug, PartialEq)]
pub struct EffectiveVote {
    pub stake: LinkAction,
    pub author: String,
    /// In thousandths of an HBD.
    pub pending_payout: Option<i64>,
}

/// Something done in a community that needs a role.
#[derive(Clone, Debug, PartialEq)]
pub struct Moderation {
    pub community: String,
    pub actor: String,
    pub act: Act,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    SetRole { account: String, role: Role },
    SetTitle { account: String, title: String },
    Mute { post: String, note: String, muted: bool },
    Pin { post: String, pinned: bool },
    Update(Properties),
}

/// Each that is given replaces the community's own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Properties {
    pub kind: Option<Kind>,
    pub title: Option<String>,
    pub about: Option<String>,
    pub description: Option<String>,
    pub rules: Option<String>,
    pub language: Option<String>,
    pub nsfw: Option<bool>,
    /// JSON text.
    pub settings: Option<String>,
}

/// A community as a node describes it.
#[derive(Clone, Debug, PartialEq)]
pub struct CommunitySnapshot {
    pub community: String,
    pub properties: Properties,
    /// Accounts with their roles and titles. All others are guests.
    pub roles: Vec<(String, Role, String)>,
}

/// The place of an operation in a chain, as a version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChainPosition {
    pub block: u32,
    /// `u16::MAX` for the block's own operations, which follow its transactions.
    pub transaction: u16,
    pub operation: u16,
}

impl ChainPosition {
    const OPERATION_BITS: u32 = 15;

    pub fn version(self) -> i64 {
        let transaction = i64::from(self.block) << u16::BITS | i64::from(self.transaction);
        transaction << Self::OPERATION_BITS
            | i64::from(self.operation).min((1 << Self::OPERATION_BITS) - 1)
    }

    pub fn block_of(version: i64) -> i64 {
        version >> (u16::BITS + Self::OPERATION_BITS)
    }

    pub fn same_transaction(version: i64, other: i64) -> bool {
        version >> Self::OPERATION_BITS == other >> Self::OPERATION_BITS
    }
}
