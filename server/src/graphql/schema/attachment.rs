//! What a post carries besides its text.

use async_graphql::{Enum, SimpleObject};
use feedloom_entity::post_content;

use crate::source::app::MediaKind;

/// An image or a video.
#[derive(SimpleObject)]
pub struct Media<'a> {
    /// Which it is.
    kind: MediaKind,
    /// Where it is. A Bluesky video is an HLS playlist.
    url: &'a str,
    /// A small picture of it, where the network makes one.
    thumbnail_url: Option<&'a str>,
    /// A description for those who cannot see it.
    alt: Option<&'a str>,
}

impl<'a> From<&'a post_content::Media> for Media<'a> {
    fn from(media: &'a post_content::Media) -> Self {
        let post_content::Media { kind, url, thumbnail_url, alt } = media;
        Self {
            kind: (*kind).into(),
            url,
            thumbnail_url: thumbnail_url.as_deref(),
            alt: alt.as_deref(),
        }
    }
}

impl Media<'_> {
    pub fn bytes(&self) -> usize {
        size_of_val(self) + self.url.len() + self.alt.map_or(0, str::len)
    }
}

/// What a stretch of a post's text stands for.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "post_content::FacetKind")]
pub enum FacetKind {
    /// An account.
    Mention,
    /// A web page.
    Link,
    /// A tag.
    Tag,
}

/// A stretch of a post's text that stands for something.
#[derive(SimpleObject)]
pub struct Facet<'a> {
    /// What it stands for.
    kind: FacetKind,
    /// Where it starts, in bytes of UTF-8.
    byte_start: usize,
    /// The first byte after it.
    byte_end: usize,
    /// The stretch itself.
    text: &'a str,
    /// The account's reference, the `http` or `https` URL, or the tag.
    value: &'a str,
}

impl<'a> Facet<'a> {
    pub fn new(facet: &'a post_content::Facet, text: &'a str) -> Self {
        let post_content::Facet { kind, range, value } = facet;
        let text = text.get(range.clone()).unwrap_or_default();
        Self { kind: (*kind).into(), byte_start: range.start, byte_end: range.end, text, value }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self) + self.text.len() + self.value.len()
    }
}

/// A preview of a web page, as the post's author gave it.
#[derive(SimpleObject)]
pub struct LinkCard<'a> {
    /// The page's `http` or `https` URL.
    url: &'a str,
    /// Its heading.
    title: &'a str,
    /// A line about it.
    description: &'a str,
    /// A picture of it.
    image_url: Option<&'a str>,
}

impl<'a> From<&'a post_content::LinkCard> for LinkCard<'a> {
    fn from(card: &'a post_content::LinkCard) -> Self {
        let post_content::LinkCard { url, title, description, image_url } = card;
        Self { url, title, description, image_url: image_url.as_deref() }
    }
}

impl LinkCard<'_> {
    pub fn bytes(&self) -> usize {
        self.url.len() + self.title.len() + self.description.len()
    }
}
