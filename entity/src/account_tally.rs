//! An account's counters, apart from its text so that a follow rewrites little.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "account_tally")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub account: i64,
    pub followers: i64,
    pub following: i64,
    /// Top-level ones.
    pub posts: i64,
    /// Of the community that it owns.
    pub subscribers: i64,
    /// Hive's raw reputation. Having none differs from having zero.
    pub reputation: Option<i64>,
    /// Of the last backfill, which already reflects every older vote.
    pub reputation_version: Option<i64>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
