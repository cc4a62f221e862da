use std::sync::Arc;

use async_graphql::{Context, Enum, Object};

use crate::event::LinkKind;
use crate::feeds::{AccountRecord, View};
use crate::graphql::error::{Result, or_null};

/// A list that an account keeps of others.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
pub enum RelationKind {
    /// Those whom it follows.
    Follows,
    /// Those whom it mutes.
    Mutes,
    /// Those whom it blocks.
    Blocks,
    /// Those whom it blacklists. That hides nothing; front ends show a warning.
    Blacklists,
    /// Those whose mutes it takes on.
    FollowsMutes,
    /// Those whose blacklists it takes on.
    FollowsBlacklist,
}

impl From<RelationKind> for LinkKind {
    fn from(kind: RelationKind) -> Self {
        match kind {
            RelationKind::Follows => Self::Follow,
            RelationKind::Mutes => Self::Mute,
            RelationKind::Blocks => Self::Block,
            RelationKind::Blacklists => Self::Blacklist,
            RelationKind::FollowsMutes => Self::MuteFollow,
            RelationKind::FollowsBlacklist => Self::BlacklistFollow,
        }
    }
}

/// Which end of a relation an account is.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
pub enum Direction {
    /// The accounts on its own list.
    Outgoing,
    /// The accounts that have it on theirs.
    Incoming,
}

pub struct Relationship {
    pub view: View,
    pub from: Arc<AccountRecord>,
    /// `None` for an account that is missing or hidden.
    pub to: Option<i64>,
}

impl Relationship {
    async fn has(&self, ctx: &Context<'_>, kind: LinkKind) -> Option<bool> {
        or_null(ctx, self.view.has_link(kind, &self.from, self.to).await)
    }
}

/// How one account stands toward another. `follows` is public; the rest are null where the asker may not know.
#[Object]
impl Relationship {
    /// It follows the other.
    async fn follows(&self) -> Result<bool> {
        Ok(self.view.has_link(LinkKind::Follow, &self.from, self.to).await? == Some(true))
    }

    /// It mutes the other.
    async fn mutes(&self, ctx: &Context<'_>) -> Option<bool> {
        self.has(ctx, LinkKind::Mute).await
    }

    /// It blocks the other.
    async fn blocks(&self, ctx: &Context<'_>) -> Option<bool> {
        self.has(ctx, LinkKind::Block).await
    }

    /// It blacklists the other.
    async fn blacklists(&self, ctx: &Context<'_>) -> Option<bool> {
        self.has(ctx, LinkKind::Blacklist).await
    }

    /// It takes on the other's mutes.
    async fn follows_mutes(&self, ctx: &Context<'_>) -> Option<bool> {
        self.has(ctx, LinkKind::MuteFollow).await
    }

    /// It takes on the other's blacklist.
    async fn follows_blacklist(&self, ctx: &Context<'_>) -> Option<bool> {
        self.has(ctx, LinkKind::BlacklistFollow).await
    }
}
