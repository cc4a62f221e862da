//! The append-only log of labels.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Network;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "label")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: i64,
    /// The labeler's network.
    pub network: Network,
    pub labeler: String,
    pub seq: i64,
    /// A labeler's `cts`, or zero. One that loses its history gives out its `seq`s again.
    pub signed_at: i64,
    pub subject_kind: SubjectKind,
    /// The id of a post or an account.
    pub subject: i64,
    pub value: String,
    pub negated: bool,
    /// Narrows the label to one version of a record.
    pub cid: Option<String>,
    /// In a community, the reference of who acted, and the reason that they gave.
    pub moderator: Option<String>,
    pub note: Option<String>,
    pub at: i64,
    pub expires_at: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, EnumIter, DeriveActiveEnum)]
#[sea_orm(rs_type = "i16", db_type = "SmallInteger")]
pub enum SubjectKind {
    #[default]
    Account = 0,
    Post = 1,
}

/// The deciding log row for one labeler and value, kept on the subject so that reading needs no join.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub labeler: String,
    pub value: String,
    /// The highest decides. `None` marks a label that an author put on their own record.
    pub precedence: Option<(i64, i64)>,
    /// The id and the time of the row.
    pub row: i64,
    pub at: i64,
    /// Neither negated nor lapsed.
    pub active: bool,
    /// It holds only for posts in this community.
    pub community: Option<i64>,
    /// It holds only for the version of the post that has this [`cid`](crate::post::Model::cid).
    pub cid: Option<i64>,
    /// The post is now at another.
    pub is_for_another_version: bool,
    pub expires_at: Option<i64>,
}

impl Verdict {
    pub fn applies(&self) -> bool {
        self.active && !self.is_for_another_version
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
