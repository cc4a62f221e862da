//! The terms on which a community sells slots for ads.

use sea_orm::entity::prelude::*;

use crate::ad::Token;

/// Amounts are thousandths of a token, and spans are minutes.
#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "ad_settings")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub community: i64,
    pub enabled: bool,
    pub token: Token,
    pub burn: bool,
    pub min_bid: Option<i64>,
    pub min_time_bid: Option<i64>,
    pub max_time_bid: Option<i64>,
    pub max_time_active: Option<i64>,
    pub scheduled_delay: Option<i64>,
    pub scheduled_timeout: Option<i64>,
    /// Of the last step here. What one may do depends on those before it, so none is judged twice.
    pub version: Option<i64>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
