//! The entries to add and remove, so that lists hold what the facts now say.

use feedloom_entity::{feed_entry, past_entry};

use crate::event::LinkKind;
use crate::index::batch::Batch;
use crate::rules::account_names;
use crate::rules::lists::{ranked_entries, repost_entry, timed_entries};

/// Each in key order.
#[derive(Default)]
pub struct EntryChanges {
    pub removed: Vec<feed_entry::Model>,
    pub added: Vec<feed_entry::Model>,
    /// Places that walks in progress may still need.
    pub superseded: Vec<past_entry::Model>,
}

fn key(entry: &feed_entry::Model) -> (i64, i64, i64, i64) {
    (entry.list, entry.rank, entry.at, entry.serial)
}

impl Batch<'_> {
    pub(super) fn entry_changes(&self) -> EntryChanges {
        let mut changes = EntryChanges::default();
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for id in self.changed_posts() {
            let (old, new) = (self.posts.before(id), &self.posts[id]);
            before.extend(ranked_entries(old, self.tallies.before(id)));
            after.extend(ranked_entries(new, &self.tallies[id]));
            // It may be back before a walk that is under way gets to it.
            if new.withheld && old.serial == new.serial {
                changes.superseded.extend(before.iter().filter_map(|entry| self.past_entry(entry)));
            }
            if self.posts.is_changed(id) {
                before.extend(timed_entries(old));
                after.extend(timed_entries(new));
            }
            self.compare(&mut before, &mut after, &mut changes);
        }
        for (_, pair) in self.pairs.iter().filter(|(key, _)| key.kind == LinkKind::Repost) {
            let [old, new] = pair.listed();
            before.extend(
                old.and_then(|repost| repost_entry(self.posts.before(repost.target), repost)),
            );
            after.extend(new.and_then(|repost| repost_entry(&self.posts[repost.target], repost)));
            self.compare(&mut before, &mut after, &mut changes);
        }
        self.compare_names(&mut changes);
        changes.removed.sort_unstable_by_key(key);
        changes.added.sort_unstable_by_key(key);
        changes
            .superseded
            .sort_unstable_by_key(|entry| (entry.list, entry.rank, entry.at, entry.serial));
        changes
    }

    /// `None` until a server has opened the store, as no walk can need it.
    fn past_entry(&self, left: &feed_entry::Model) -> Option<past_entry::Model> {
        let (&feed_entry::Model { list, rank, at, serial, post, since }, head) = (left, &self.head);
        let (era, until) = (head.era, head.last_commit);
        head.served.then_some(past_entry::Model { era, list, rank, at, serial, until, post, since })
    }

    fn compare_names(&self, changes: &mut EntryChanges) {
        for account in self.accounts.changed_or_new() {
            let stored =
                (!self.accounts.is_new(account.id)).then(|| self.accounts.before(account.id));
            let (before, after) = (
                stored.map(account_names::entries).unwrap_or_default(),
                account_names::entries(account),
            );
            changes.added.extend(after.iter().filter(|entry| !before.contains(entry)).cloned());
            changes.removed.extend(before.into_iter().filter(|entry| !after.contains(entry)));
        }
    }

    /// Compares one post's entries, at most one per list on each side, and empties both sides.
    fn compare(
        &self,
        before: &mut Vec<feed_entry::Model>,
        after: &mut Vec<feed_entry::Model>,
        changes: &mut EntryChanges,
    ) {
        let commit = self.head.last_commit;
        before.sort_unstable_by_key(key);
        after.sort_unstable_by_key(key);
        let mut old_entries = before.drain(..).peekable();
        for new in after.drain(..) {
            changes
                .removed
                .extend(std::iter::from_fn(|| old_entries.next_if(|old| old.list < new.list)));
            if let Some(old) = old_entries.next_if(|old| old.list == new.list) {
                if key(&old) == key(&new) {
                    continue;
                }
                if old.serial == new.serial && old.rank != new.rank {
                    changes.superseded.extend(self.past_entry(&old));
                }
                changes.removed.push(old);
            }
            changes.added.push(feed_entry::Model { since: commit, ..new });
        }
        changes.removed.extend(old_entries);
    }
}
