//! An account that was hidden, restored or labelled, and how far its counts have caught up.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "settlement")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub account: i64,
    /// Which of the account's kinds of rows is being visited.
    pub stage: i64,
    /// The last row visited, in that stage's order.
    pub after_at: i64,
    pub after_id: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
