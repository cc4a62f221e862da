//! The state of a sponsored post. What it says stays in the post.
//!
//! A community's post has a row once it is marked as an ad or declines payout.

use sea_orm::entity::prelude::*;

/// Amounts are thousandths of a token.
#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "ad")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub post: i64,
    pub community: i64,
    pub author: i64,
    pub is_marked: bool,
    pub declines_payout: bool,
    pub state: State,
    /// Its place among the ads in that state.
    pub rank: i64,
    pub minutes: i64,
    pub bid: i64,
    pub token: Token,
    pub paid: i64,
    /// The start that its author asked for, which a moderator cannot change.
    pub asked_start: Option<i64>,
    pub approved_at: i64,
    pub starts_at: i64,
    /// Its post has been edited since it was approved.
    pub needs_review: bool,
    pub notes: Option<String>,
    /// The time of the block that funded it, or rejected it once approved. Within that block the other can overrule.
    pub decided_at: Option<i64>,
}

/// Indexes and queries rely on the states that hold a slot being those from 2 on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumIter, DeriveActiveEnum)]
#[sea_orm(rs_type = "i16", db_type = "SmallInteger")]
pub enum State {
    #[default]
    Draft = 0,
    Submitted = 1,
    Approved = 2,
    Funded = 3,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumIter, DeriveActiveEnum)]
#[sea_orm(rs_type = "i16", db_type = "SmallInteger")]
pub enum Token {
    /// HIVE or STEEM.
    #[default]
    Native = 0,
    /// HBD or SBD.
    Dollar = 1,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
