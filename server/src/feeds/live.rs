//! Subscriptions: the change log, as it concerns one feed and one asker.

use std::sync::Arc;

use async_stream::try_stream;
use feedloom_entity::change::{self, Listing};
use foldhash::HashMap;
use futures_util::Stream;

use super::cursor::{Cursor, LiveCursor};
use super::feed::Source;
use super::lookup::only;
use super::{Asker, Error, Feed, FeedItem, Feeds, Filter, PostRecord, Result, Selector, View};
use crate::lists::ListKind;

pub struct LiveUpdate {
    pub view: View,
    /// Resuming from here continues with the next event.
    pub cursor: LiveCursor,
    pub event: LiveEvent,
}

pub enum LiveEvent {
    Added(FeedItem),
    /// Back after being hidden, or after a label that the filter hides.
    Restored(FeedItem),
    Updated(FeedItem),
    Removed {
        post: i64,
        serial: i64,
    },
    /// The history to resume from is gone. The stream goes on from now.
    Gap,
}

impl Feeds {
    /// What happens to a feed after the cursor `after`, or else from now.
    pub async fn subscribe(
        self: Arc<Self>,
        asker: Asker,
        selector: Selector,
        filter: Filter,
        after: Option<String>,
    ) -> Result<impl Stream<Item = Result<LiveUpdate>>> {
        let mut heads = self.change_log.head.subscribe();
        let view = self.view(&asker).await?;
        let mut head = view.head();
        let mut seq = match after.map(|text| self.signer.decode(&text)).transpose()? {
            None => head.last_change,
            Some(Cursor::Live(LiveCursor(seq))) if seq <= head.last_change => seq,
            Some(Cursor::Live(_)) => {
                return Err(Error::bad_input(
                    "the cursor is ahead of this database, which may have been restored",
                ));
            }
            Some(Cursor::Page(_)) => {
                return Err(Error::bad_input(
                    "the cursor is a page's; subscribe with the page's `liveCursor`",
                ));
            }
        };
        // A bad name fails now, and not at the first event.
        view.feed(&selector, filter.clone()).await?;

        Ok(try_stream! {
            loop {
                if seq >= head.last_change {
                    let Ok(next) = heads.wait_for(|head| head.last_change > seq).await.map(|head| *head) else { break };
                    head = next;
                }
                // Names are looked up afresh, as follows change and accounts and tags arrive.
                let feed = self.view_at(head, &asker).await?.feed(&selector, filter.clone()).await?;
                let changes = if seq < head.expired_change { None } else { self.changes(seq, head.last_change).await? };
                let Some(changes) = changes else {
                    head = self.head().await?;
                    seq = head.last_change;
                    yield LiveUpdate { view: feed.view, cursor: LiveCursor(seq), event: LiveEvent::Gap };
                    continue;
                };
                for (seq, event) in feed.events(&changes).await? {
                    yield LiveUpdate { view: feed.view.clone(), cursor: LiveCursor(seq), event };
                }
                seq += changes.len() as i64;
                tokio::task::coop::consume_budget().await;
            }
        })
    }
}

impl Feed {
    /// Judges each change by how the post stands now, so that a replay shows nothing since hidden.
    async fn events(&self, changes: &[Arc<change::Model>]) -> Result<Vec<(i64, LiveEvent)>> {
        let concerns =
            |change: &&Arc<change::Model>| self.reads(&change.before) || self.reads(&change.after);
        let changes: Vec<_> = changes.iter().filter(concerns).collect();
        let ids: Vec<_> = changes.iter().map(|change| change.post).collect();
        let (records, items) = (self.view.post_records(&ids).await?, self.items(&ids).await?);

        let mut events = Vec::new();
        let mut threads = HashMap::default();
        for ((change, record), item) in changes.into_iter().zip(records).zip(items) {
            if let Source::Thread(root) = self.source
                && !self.view.is_below(&record, root, &mut threads).await?
            {
                continue;
            }
            let item = item.map(|(item, _)| item).filter(|_| record.row.serial == change.serial);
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
                    if matches!(self.source, Source::Following(_))
                        && !self.is_shown_through(&item, &change.before) =>
                {
                    continue;
                }
                (true, false, _) if !record.row.author.is_some_and(|author| self.shuns(author)) => {
                    LiveEvent::Removed { post: change.post, serial: change.serial }
                }
                _ => continue,
            };
            events.push((change.seq, event));
        }
        Ok(events)
    }

    /// Whether any list of `listing` is one that this feed reads.
    fn reads(&self, listing: &Listing) -> bool {
        listing.lists.iter().any(|&list| match &self.source {
            Source::Lists(_, lists) => lists.contains(&list),
            Source::Author(kind, owner) => list == kind.of(owner.row.id),
            Source::Following(follows) => {
                ListKind::Blog.owner(list).is_some_and(|it| follows.contains(it) && !self.shuns(it))
            }
            Source::Thread(_) => ListKind::Children.owner(list).is_some(),
        })
    }

    fn is_shown_through(&self, item: &FeedItem, listing: &Listing) -> bool {
        let account = item.reposted_by.as_ref().unwrap_or(&item.post.author);
        !matches!(self.source, Source::Following(_))
            || listing.lists.contains(&ListKind::Blog.of(account.row.id))
    }

    fn shuns(&self, account: i64) -> bool {
        self.mutes(account) || self.view.audience().blocks(account)
    }
}

impl View {
    /// The post whose thread `typed` names. A thread outlives its first post, so that may be hidden.
    pub(super) async fn find_thread(&self, typed: &str) -> Result<Option<i64>> {
        let ids = self.matching_posts(typed).await?;
        if let [id] = ids[..] {
            return Ok(Some(id));
        }
        let visible = self.posts(&ids).await?.into_iter().flatten().collect();
        Ok(only(typed, visible, |post| &post.record.row.reference)?.map(|post| post.record.row.id))
    }

    /// Whether `post` is a reply below `root`. `known` remembers the answer for the posts passed.
    async fn is_below(
        &self,
        post: &PostRecord,
        root: i64,
        known: &mut HashMap<i64, bool>,
    ) -> Result<bool> {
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
