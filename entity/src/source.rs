//! How far a stream has been applied, or since when the rules for a labeler have been in force.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Packed;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "source")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: String,
    pub position: i64,
    /// Of the latest event.
    pub time: Option<i64>,
    /// The host that the position came from, where each has its own.
    pub host: Option<String>,
    /// The latest last.
    pub gaps: Packed<Vec<Gap>>,
    /// The id of the block at that position, which the next must name as its previous.
    pub block_id: Option<String>,
    /// Its nodes have shown a producer's reward for every block, so a block without one is incomplete.
    pub expects_rewards: bool,
}

/// A span of time whose events upstream no longer had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    pub from: i64,
    pub until: i64,
}

impl Model {
    pub fn add_gap(&mut self, gap: Gap) {
        const KEPT: usize = 100;
        self.gaps.push(gap);
        let excess = self.gaps.len().saturating_sub(KEPT);
        self.gaps.drain(..excess);
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
