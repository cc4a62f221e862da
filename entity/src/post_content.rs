//! What a live post says. Deleting the post removes the row.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Packed;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, DeriveEntityModel)]
#[sea_orm(table_name = "post_content")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub post: i64,
    pub title: Option<String>,
    pub text: String,
    pub tags: Packed<Vec<String>>,
    pub media: Packed<Vec<Media>>,
    pub facets: Packed<Vec<Facet>>,
    pub link_card: Packed<Option<Box<LinkCard>>>,
    /// Where an app says that it is.
    pub url: Option<String>,
    /// JSON text.
    pub extra: Option<String>,
    pub edited_at: Option<i64>,
    /// A digest of the last chain patch applied.
    pub last_patch: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Media {
    pub kind: MediaKind,
    pub url: String,
    pub thumbnail_url: Option<String>,
    pub alt: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MediaKind {
    Image,
    Video,
}

/// A stretch of the text that stands for something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Facet {
    pub kind: FacetKind,
    /// In bytes of UTF-8, on character boundaries.
    pub range: std::ops::Range<usize>,
    /// An account's reference, a URL or a tag.
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FacetKind {
    Mention,
    Link,
    Tag,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkCard {
    pub url: String,
    pub title: String,
    pub description: String,
    pub image_url: Option<String>,
}

impl Media {
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        self.alt.iter().chain(&self.thumbnail_url).chain([&self.url])
    }
}

impl LinkCard {
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        self.image_url.iter().chain([&self.url, &self.title, &self.description])
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
