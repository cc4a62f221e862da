//! The change log that subscribers read: how a post's place in time-ordered lists changed.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Network, Packed};

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "change")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub seq: i64,
    /// What happened to notifications since the row before, and ahead of the rest of this one.
    pub notices: Packed<Vec<Notice>>,
    /// Zero on a row that has only notices.
    pub post: i64,
    pub serial: i64,
    pub network: Network,
    pub before: Packed<Listing>,
    pub after: Packed<Listing>,
    /// The post is back after being hidden, so it is not news.
    pub restored: bool,
}

/// Where a post could be seen, with what a filter needs to know about it then.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    pub lists: Vec<i64>,
    pub labels: Vec<String>,
    pub languages: Vec<String>,
}

/// A like, a repost or a follow that was made or undone. There are too many for a row each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Notice {
    pub account: i64,
    pub kind: NotificationKind,
    pub actor: i64,
    pub target: i64,
    pub at: i64,
    pub is_made: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum NotificationKind {
    Mention,
    Quote,
    Reply,
    Like,
    Repost,
    Follow,
}

impl NotificationKind {
    pub const ALL: [Self; 6] =
        [Self::Mention, Self::Quote, Self::Reply, Self::Like, Self::Repost, Self::Follow];
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
