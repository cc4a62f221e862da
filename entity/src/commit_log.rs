//! What each recent commit touched, so that every server can evict exactly that from its caches.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Packed;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "commit_log")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: i64,
    pub touched: Packed<Touched>,
}

/// Each list is sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Touched {
    pub posts: Vec<i64>,
    pub accounts: Vec<i64>,
    /// Accounts whose list of posts and reposts changed.
    pub blogs: Vec<i64>,
    /// Accounts whose follows or subscriptions changed.
    pub follows: Vec<i64>,
    /// Accounts on either end of a changed mute, followed mute list or block.
    pub shuns: Vec<i64>,
    /// Posts that gained or lost a repost.
    pub reposted: Vec<i64>,
    /// Communities whose roles or titles changed.
    pub roles: Vec<i64>,
    /// The name keys that a changed account had, or has.
    pub names: Vec<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
