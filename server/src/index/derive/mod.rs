//! Working out what follows from the facts: standing, counts, ranks, entries and changes.
//!
//! Each row records what it currently contributes. A step compares that with what it should
//! contribute and applies the difference, so reviewing a row twice is harmless.

mod changes;
mod counts;
mod entries;
mod notices;
mod settlement;
mod standing;
mod threads;
mod topics;

use feedloom_entity::change;

use super::batch::Batch;
use crate::store::Result;
pub use counts::{
    count_link, count_link_from, count_link_to, count_quote, count_reply, counting_author,
};
pub use entries::EntryChanges;
pub use standing::{link_counts, post_standing, set_link_standing, speaker};
pub use threads::Place;

pub struct Derived {
    pub entries: EntryChanges,
    pub changes: Vec<change::Model>,
    /// Some counts have not caught up yet.
    pub is_settling: bool,
}

impl Batch<'_> {
    pub async fn derive(&mut self) -> Result<Derived> {
        // What no event caused is announced after everything that one did.
        self.turn += 1;
        let mut is_settling = self.settle().await?;
        self.withdraw_void_posts().await?;
        self.intern_topics().await?;
        self.place_in_threads().await?;
        self.review_posts().await?;
        is_settling |= self.load_links_under_review().await?;
        self.review_links().await?;
        self.count_links().await?;
        self.count_replies().await?;
        self.rank_posts();
        let entries = self.entry_changes();
        let changes = if self.head.served { self.changes().await? } else { Vec::new() };
        Ok(Derived { entries, changes, is_settling })
    }
}
