//! How far a stream has been applied.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "source")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: String,
    pub position: i64,
    /// The id of the block at that position, which the next must name as its previous.
    pub block_id: Option<String>,
    /// Its nodes have shown a producer's reward for every block, so a block without one is incomplete.
    pub expects_rewards: bool,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
