//! What search finds a post by, and in which order.

use feedloom_entity::{Network, post, post_content};
use siphasher::sip::SipHasher13;

use super::lists::MAX_LISTED_TAGS;
use crate::text::words::words;
use crate::text::{fold, primary_language};

/// PostgreSQL numbers no more positions in one text, and takes no text over a megabyte.
const MAX_WORDS: usize = 16_000;
const MAX_INDEXED_BYTES: usize = 256 << 10;
/// Never part of a word, so no text can match a [`Marker`].
const MARKER: char = '§';

/// A fact about a post, indexed as a word so that a filter skips nothing.
pub enum Marker<'a> {
    Author(i64),
    Network(Network),
    Language(&'a str),
    Tag(&'a str),
}

impl Marker<'_> {
    pub fn word(self) -> String {
        let digest = |name: String| SipHasher13::new().hash(name.as_bytes());
        match self {
            Self::Author(id) => format!("{MARKER}a{id}"),
            Self::Network(network) => format!("{MARKER}n{}", network.name()),
            Self::Language(tag) => format!("{MARKER}l{:x}", digest(primary_language(tag))),
            Self::Tag(name) => format!("{MARKER}t{:x}", digest(fold(name))),
        }
    }
}

/// All that a post is found by. The markers lie between title and text, so no phrase spans the two.
pub fn words_of(post: &post::Model, content: &post_content::Model) -> Vec<String> {
    let of = |text: &str| words(&text[..text.floor_char_boundary(MAX_INDEXED_BYTES / 2)]);
    let markers =
        post.author.map(Marker::Author).into_iter().chain([Marker::Network(post.network)]);
    let markers = markers
        .chain(post.languages.iter().map(|tag| Marker::Language(tag)))
        .chain(content.tags.iter().take(MAX_LISTED_TAGS).map(|tag| Marker::Tag(tag)));
    let title = of(content.title.as_deref().unwrap_or_default()).into_iter().take(MAX_WORDS / 2);
    title.chain(markers.map(Marker::word)).chain(of(&content.text)).take(MAX_WORDS).collect()
}

/// Orders posts by time in one integer, which is all that SQLite's index can order by.
pub fn search_key(post: &post::Model) -> i64 {
    const SERIAL_BITS: u32 = 21;
    let milliseconds = (post.created_at / 1000).clamp(0, (i64::MAX >> SERIAL_BITS) - 1);
    milliseconds << SERIAL_BITS | (post.serial % (1 << SERIAL_BITS))
}
