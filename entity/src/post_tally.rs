//! A post's counters and ranks, apart from its text so that a vote rewrites little.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, DeriveEntityModel)]
#[sea_orm(table_name = "post_tally")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub post: i64,
    pub likes: i64,
    pub downvotes: i64,
    pub reposts: i64,
    pub quotes: i64,
    pub replies: i64,
    pub descendants: i64,
    /// Engagement, where one like is 10,000.
    pub points: i64,
    /// The same, weighted by the renown of whoever gave it.
    pub merit: i64,
    /// How many voters' rshares are known. With none, `points` ranks the post.
    pub stakes: i64,
    pub rshares: i64,
    /// In thousandths of an HBD, as of the vote with this version.
    pub pending_payout: i64,
    pub payout_version: Option<i64>,
    /// The rank of the post's entries in hot lists, and the commit that set it.
    pub hot: i64,
    pub hot_since: i64,
    pub trending: i64,
    pub trending_since: i64,
    pub top: i64,
    pub top_since: i64,
    pub recommended: i64,
    pub recommended_since: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
