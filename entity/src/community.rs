//! A Hive or Steem community. It is also an account, which owns it.

use sea_orm::entity::prelude::*;

use crate::Packed;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "community")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub account: i64,
    /// `None` only on the blank that stands in for an account that is no community.
    pub kind: Option<Kind>,
    /// Its creation was seen or it was backfilled, so an account with no role here really is a guest.
    pub roles_are_known: bool,
    pub title: Option<String>,
    pub about: Option<String>,
    pub description: Option<String>,
    pub rules: Option<String>,
    pub language: Option<String>,
    pub nsfw: bool,
    /// JSON text.
    pub settings: Option<String>,
    /// How many accounts are mods or above.
    pub staff: i64,
    /// Of the last operation that needed a role. What one may do depends on those before it, so none
    /// is judged twice.
    pub version: Option<i64>,
    /// Of the type, `nsfw` and each text in turn, as an operation can set any one alone.
    pub property_versions: Packed<[Option<i64>; 8]>,
    /// Of the last backfill, which already reflects every older change of roles.
    pub snapshot_version: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, DeriveActiveEnum)]
#[sea_orm(rs_type = "i16", db_type = "SmallInteger")]
pub enum Kind {
    Open = 1,
    /// Only members post, and anyone replies.
    Journal = 2,
    /// Only members post or reply.
    Council = 3,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
