//! What an account's engagement weighs in `TOP`. It is apart from the account, as most likes change it.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "renown")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub account: i64,
    /// When its first event was received.
    pub active_since: Option<i64>,
    /// The likes, reposts and follows that others have given it and not undone.
    pub esteem: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
