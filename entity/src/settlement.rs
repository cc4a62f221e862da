//! An account that was hidden, restored or labelled, or a deleted post with many links, and how
//! far its rows have caught up.

use sea_orm::entity::prelude::*;

use crate::label::SubjectKind;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "settlement")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub subject_kind: SubjectKind,
    #[sea_orm(primary_key, auto_increment = false)]
    pub subject: i64,
    /// Which of the subject's kinds of rows is being visited.
    pub stage: i64,
    /// The last row visited, in that stage's order.
    pub after_at: i64,
    pub after_id: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
