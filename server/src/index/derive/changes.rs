//! The rows of the change log, in the order of the events that caused them.

use feedloom_entity::change::{self, Listing};
use feedloom_entity::{Packed, post};
use foldhash::{HashMap, HashSet};

use crate::event::LinkKind;
use crate::index::batch::{Batch, PairKey, next_id};
use crate::index::rows::Pair;
use crate::rules::lists::{repost_entry, timed_lists};
use crate::store::Result;

/// A change in the making: of a post, by id and serial, or of one account's repost of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Subject {
    post: i64,
    serial: i64,
    reposter: Option<i64>,
}

#[derive(Default)]
struct Note {
    turn: usize,
    restored: bool,
    /// Before and after.
    listings: [Listing; 2],
}

impl Note {
    fn list(&mut self, side: usize, post: &post::Model, lists: impl IntoIterator<Item = i64>) {
        let listing = &mut self.listings[side];
        if listing.lists.is_empty() {
            listing.labels.clone_from(&post.shown_labels);
            listing.languages.clone_from(&post.languages);
        }
        listing.lists.extend(lists);
    }
}

impl Batch<'_> {
    /// Whether subscribers would want to hear what happened to this post.
    fn is_news(&self, id: i64) -> bool {
        let [before, now] = [self.posts.before(id), &self.posts[id]];
        (before.shown || (now.shown && !self.old_news.contains(&id)))
            && (self.contents.is_changed(id)
                || (&before.topics, before.is_ad) != (&now.topics, now.is_ad)
                || (before.parent_author, before.quoted_author)
                    != (now.parent_author, now.quoted_author)
                || (before.shown, before.serial, &before.shown_labels)
                    != (now.shown, now.serial, &now.shown_labels))
    }

    /// Whether a link is newly listed only because it, or its post, was backfilled.
    pub(super) fn came_late(&self, key: &PairKey, pair: &Pair) -> bool {
        let has_old_post = key.kind.targets_post() && self.old_news.contains(&key.target);
        pair.listed()[0].is_none() && (pair.is_old_news || (pair.turn.is_none() && has_old_post))
    }

    pub(super) async fn changes(&mut self) -> Result<Vec<change::Model>> {
        let news: HashSet<_> = self.review.keys().copied().filter(|id| self.is_news(*id)).collect();
        // News of a post also goes to those who follow its reposters.
        let stored: Vec<_> = news.iter().copied().filter(|id| !self.posts.is_new(*id)).collect();
        self.load_links_to(LinkKind::Repost, &stored).await?;
        Ok(self.rows_for(&news))
    }

    fn rows_for(&mut self, news: &HashSet<i64>) -> Vec<change::Model> {
        let mut notes = HashMap::<Subject, Note>::default();
        let sides = |id| {
            [self.posts.before(id), &self.posts[id]]
                .into_iter()
                .enumerate()
                .filter(|(_, post)| post.shown)
        };

        for &id in news {
            let before = self.posts.before(id);
            for (side, post) in sides(id) {
                let note = notes
                    .entry(Subject { post: id, serial: post.serial, reposter: None })
                    .or_default();
                note.turn = self.review[&id];
                note.restored =
                    !before.shown && before.shown_since.is_some() && before.serial == post.serial;
                note.list(side, post, timed_lists(post));
            }
        }

        for (key, pair) in &self.pairs {
            let listed = pair.listed();
            let counted = listed.map(|repost| repost.filter(|repost| repost.counted));
            if key.kind != LinkKind::Repost || counted == [None, None] {
                continue;
            }
            let id = key.target;
            if self.came_late(key, pair) {
                continue;
            }
            let came_or_went = counted[0].is_some() != counted[1].is_some() || self.is_replaced(id);
            for (side, post) in sides(id) {
                let Some(entry) = counted[side].and_then(|repost| repost_entry(post, repost))
                else {
                    continue;
                };
                let is_post_gone = !self.posts[id].shown || self.posts[id].serial != post.serial;
                // A repost that an event made or undid is told in its own turn, and any other with its post.
                let is_told_alone = came_or_went
                    && !is_post_gone
                    && (pair.turn > self.review.get(&id).copied() || !news.contains(&id));
                if !is_told_alone && !news.contains(&id) {
                    continue;
                }
                let reposter = is_told_alone.then_some(key.actor);
                let note =
                    notes.entry(Subject { post: id, serial: post.serial, reposter }).or_default();
                if is_told_alone {
                    note.turn = pair.turn.unwrap_or(self.turn);
                    note.restored = listed[0].is_some() && pair.turn.is_none();
                }
                note.list(side, post, [entry.list]);
            }
        }

        let mut notes: Vec<_> = notes.into_iter().collect();
        notes.sort_unstable_by_key(|(subject, note)| (note.turn, subject.serial, *subject));
        let (mut notices, mut rows) = (self.notices(), Vec::new());
        for (Subject { post, serial, .. }, Note { turn, restored, listings }) in notes {
            let ([before, after], network) = (listings.map(Packed), self.posts[post].network);
            let notices = notices.through(turn, &mut rows);
            rows.push(change::Model {
                seq: 0,
                notices,
                post,
                serial,
                network,
                before,
                after,
                restored,
            });
        }
        let last = notices.through(usize::MAX, &mut rows);
        rows.extend(
            (!last.is_empty()).then(|| change::Model { notices: last, ..Default::default() }),
        );
        rows.iter_mut().for_each(|row| row.seq = next_id(&mut self.head.last_change));
        rows
    }
}
