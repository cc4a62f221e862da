//! The change log that subscribers read: how a post's place in time-ordered lists changed.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Network, Packed};

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "change")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub seq: i64,
    pub post: i64,
    pub serial: i64,
    pub network: Network,
    pub before: Packed<Listing>,
    pub after: Packed<Listing>,
    /// The post is back after being hidden, so it is not news.
    pub restored: bool,
}

/// Where a post could be seen, with what a filter needs to know about it then.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    pub lists: Vec<i64>,
    pub labels: Vec<String>,
    pub languages: Vec<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
