//! The change log, as it concerns one feed and one asker.

use std::sync::Arc;

use feedloom_entity::change::{self, Listing};
use foldhash::HashMap;

use super::interest::Interest;
use super::{Events, LiveEvent, Reading, Watch};
use crate::feeds::lists::posts::Origin;
use crate::feeds::paging::cursor::LiveCursor;
use crate::feeds::{Feed, FeedItem, Filter, PostRecord, Result, Selector, View};
use crate::rules::lists::ListKind;

/// A subscription to a feed.
pub struct FeedWatch {
    pub selector: Selector,
    pub filter: Filter,
}

impl Watch for FeedWatch {
    type Item = FeedItem;
    /// A post's id and serial.
    type Id = (i64, i64);

    async fn read(&self, view: View, changes: &[Arc<change::Model>]) -> Result<Reading<Self>> {
        let feed = view.feed(&self.selector, self.filter.clone()).await?;
        let events = feed.events(changes).await?;
        Ok(Reading {
            events,
            interest: feed.interest().by_name(self.selector.account()),
            view: feed.view,
        })
    }
}

impl Feed {
    /// Judges each change by how the post stands now, so that a replay shows nothing since hidden.
    async fn events(&self, changes: &[Arc<change::Model>]) -> Result<Events<FeedWatch>> {
        let concerns =
            |change: &&Arc<change::Model>| self.reads(&change.before) || self.reads(&change.after);
        let changes: Vec<_> = changes.iter().filter(concerns).collect();
        let ids: Vec<_> = changes.iter().map(|change| change.post).collect();
        let (records, items) = (self.view.post_records(&ids).await?, self.items(&ids).await?);

        let mut events = Vec::new();
        let mut threads = HashMap::default();
        for ((change, record), item) in changes.into_iter().zip(records).zip(items) {
            if let Origin::Thread(root) = self.origin
                && !self.view.is_below(&record, root, &mut threads).await?
            {
                continue;
            }
            let item =
                item.map(|(item, _)| item).filter(|_| record.outline.serial == change.serial);
            let holds = |listing: &Listing| {
                self.reads(listing)
                    && self.filter.passes(change.network, &listing.languages, listing.labels.iter())
            };
            let event = match (holds(&change.before), holds(&change.after), item) {
                // The following feed shows a post once, so only news of that one entry is news.
                (_, true, Some(item)) if !self.is_shown_through(&item, &change.after) => continue,
                (false, true, Some(item)) if change.restored || self.reads(&change.before) => {
                    LiveEvent::Restored(item)
                }
                (false, true, Some(item)) => LiveEvent::Added(item),
                (true, true, Some(item)) => LiveEvent::Updated(item),
                (true, false, Some(item))
                    if matches!(self.origin, Origin::Following(_))
                        && !self.is_shown_through(&item, &change.before) =>
                {
                    continue;
                }
                (true, false, _)
                    if !record.outline.author.is_some_and(|author| self.shuns(author)) =>
                {
                    LiveEvent::Removed((change.post, change.serial))
                }
                _ => continue,
            };
            events.push((LiveCursor::after(change.seq), event));
        }
        Ok(events)
    }

    /// Covers all that [`Feed::reads`], and all that could add to it.
    fn interest(&self) -> Interest {
        let rest = Interest {
            new_topics: self.new_topics.clone(),
            follower: self.follower,
            ..Default::default()
        };
        match &self.origin {
            Origin::Lists(_, lists) if self.is_open() => Interest { lists: lists.clone(), ..rest },
            Origin::Author(kind, owner) => Interest { lists: vec![kind.of(owner.row.id)], ..rest },
            Origin::Following(follows) => Interest { blogs: Some(follows.clone()), ..rest },
            Origin::Thread(_) => Interest { is_in_replies: true, ..rest },
            _ => Interest::everything(),
        }
    }

    /// Whether any list of `listing` is one that this feed reads.
    fn reads(&self, listing: &Listing) -> bool {
        listing.lists.iter().any(|&list| match &self.origin {
            Origin::Lists(_, lists) => lists.contains(&list),
            Origin::Author(kind, owner) => list == kind.of(owner.row.id),
            Origin::Following(follows) => {
                ListKind::Blog.owner(list).is_some_and(|it| follows.contains(it) && !self.shuns(it))
            }
            Origin::Thread(_) => ListKind::Children.owner(list).is_some(),
            // No selector names these.
            Origin::Likes(_) | Origin::Search(_) => false,
        })
    }

    fn is_shown_through(&self, item: &FeedItem, listing: &Listing) -> bool {
        let account = item.reposted_by.as_ref().unwrap_or(&item.post.author);
        !matches!(self.origin, Origin::Following(_))
            || listing.lists.contains(&ListKind::Blog.of(account.row.id))
    }
}

impl View {
    /// Whether `post` is a reply below `root`. `known` remembers the answer for the posts passed.
    pub(in crate::feeds) async fn is_below(
        &self,
        post: &PostRecord,
        root: i64,
        known: &mut HashMap<i64, bool>,
    ) -> Result<bool> {
        if post.row.root == Some(root) {
            return Ok(true);
        }
        let mut path = vec![post.row.id];
        let mut next = post.row.hangs_under();
        let is_below = loop {
            let Some(id) = next else { break false };
            if id == root {
                break true;
            }
            // Marking each post on the way also ends the walk if rows of two commits form a loop.
            if let Some(is_below) = known.get(&id) {
                break *is_below;
            }
            known.insert(id, false);
            path.push(id);
            next = self.feeds().record::<PostRecord>(id).await?.row.hangs_under();
        };
        known.extend(path.into_iter().map(|id| (id, is_below)));
        Ok(is_below)
    }
}
