//! An account's role and title in a community.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "community_role")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub community: i64,
    #[sea_orm(primary_key, auto_increment = false)]
    pub account: i64,
    pub role: Role,
    pub title: Option<String>,
    pub role_version: Option<i64>,
    pub title_version: Option<i64>,
}

/// In rising order, with Hivemind's numbers.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, EnumIter, DeriveActiveEnum,
)]
#[sea_orm(rs_type = "i16", db_type = "SmallInteger")]
pub enum Role {
    Muted = -2,
    #[default]
    Guest = 0,
    Member = 2,
    Mod = 4,
    Admin = 6,
    Owner = 8,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
