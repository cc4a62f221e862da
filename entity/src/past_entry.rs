//! A place that a post has left in a ranked list, kept for walks that began before it moved.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "past_entry")]
pub struct Model {
    /// The era of the move. It leads the key so that writing and pruning each touch one range.
    #[sea_orm(primary_key, auto_increment = false)]
    pub era: i64,
    #[sea_orm(primary_key, auto_increment = false)]
    pub list: i64,
    #[sea_orm(primary_key, auto_increment = false)]
    pub rank: i64,
    #[sea_orm(primary_key, auto_increment = false)]
    pub at: i64,
    #[sea_orm(primary_key, auto_increment = false)]
    pub serial: i64,
    /// The commit that moved the post away.
    #[sea_orm(primary_key, auto_increment = false)]
    pub until: i64,
    pub post: i64,
    pub since: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
