//! The store's one row of state. Locking it is the right to write.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "head")]
pub struct Model {
    /// Random. Cursors carry it, so that another store refuses them.
    #[sea_orm(primary_key, auto_increment = false)]
    pub store_id: i64,
    /// Signs cursors.
    pub secret: Vec<u8>,
    pub last_commit: i64,
    pub last_change: i64,
    /// Changes up to this one are no longer served.
    pub expired_change: i64,
    pub era: i64,
    pub era_started_at: i64,
    /// Walks that began before this era have expired.
    pub oldest_era: i64,
    /// A server has opened the store, so cursors may exist and history must be kept.
    pub served: bool,
    pub last_account: i64,
    pub last_post: i64,
    pub last_serial: i64,
    pub last_topic: i64,
    pub last_label: i64,
    pub last_action: i64,
    /// How far Hive's votes have got, by their time.
    pub last_stake_at: i64,
    /// The last vote whose rshares retention has removed. Reputation has counted all up to it.
    pub pruned_stake_version: Option<i64>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
