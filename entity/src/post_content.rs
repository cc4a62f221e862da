//! What a live post says. Deleting the post removes the row.

use sea_orm::entity::prelude::*;

use crate::Packed;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "post_content")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub post: i64,
    pub title: Option<String>,
    pub text: String,
    pub tags: Packed<Vec<String>>,
    pub media: Packed<Vec<Media>>,
    /// JSON text.
    pub extra: Option<String>,
    pub edited_at: Option<i64>,
    /// A digest of the last chain patch applied.
    pub last_patch: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Media {
    pub kind: MediaKind,
    pub url: String,
    pub alt: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum MediaKind {
    Image,
    Video,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
