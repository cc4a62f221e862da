//! Subscriptions: following the change log from a cursor, for whatever is being watched.

pub mod change_log;
pub mod feed_events;
pub mod interest;
pub mod notification_events;

use std::sync::Arc;

use async_stream::try_stream;
use feedloom_entity::change;
use futures_util::Stream;

use super::live::interest::Interest;
use super::paging::cursor::{Cursor, LiveCursor};
use super::{Asker, Error, Feeds, Head, Result, View};
use crate::store::wait_out;

/// Something that can be subscribed to.
pub trait Watch: Send + Sync + 'static {
    type Item: Send;
    /// Names an item that has gone.
    type Id: Send;

    /// What these changes mean to the asker.
    ///
    /// Names are looked up afresh each time, as follows change and accounts and tags arrive.
    fn read(
        &self,
        view: View,
        changes: &[Arc<change::Model>],
    ) -> impl Future<Output = Result<Reading<Self>>> + Send;
}

pub struct Reading<W: Watch + ?Sized> {
    /// The one in which to show the events.
    pub view: View,
    pub events: Events<W>,
    /// What to wait for next.
    pub interest: Interest,
}

pub type Events<W> = Vec<(LiveCursor, LiveEvent<<W as Watch>::Item, <W as Watch>::Id>)>;

pub struct LiveUpdate<W: Watch> {
    pub view: View,
    /// Resuming from here continues with the next event.
    pub cursor: LiveCursor,
    pub event: LiveEvent<W::Item, W::Id>,
}

pub enum LiveEvent<Item, Id> {
    Added(Item),
    /// Back after being hidden, or after a label that the filter hides.
    Restored(Item),
    Updated(Item),
    Removed(Id),
    /// The history to resume from is gone. The stream goes on from now.
    Gap,
}

impl Feeds {
    /// What happens after the cursor `after`, or else from now.
    pub async fn subscribe<W: Watch>(
        self: Arc<Self>,
        asker: Asker,
        watch: W,
        after: Option<String>,
    ) -> Result<impl Stream<Item = Result<LiveUpdate<W>>>> {
        let watching = self.change_log.watched.clone();
        let view = self.view(&asker).await?;
        let mut head = view.head();
        let start = match after.map(|text| self.signer.decode(&text)).transpose()? {
            None => LiveCursor::after(head.last_change),
            Some(Cursor::Live(cursor)) if cursor.change <= head.last_change => cursor,
            Some(Cursor::Live(_)) => {
                return Err(Error::bad_input(
                    "the cursor is ahead of this database, which may have been restored",
                ));
            }
            Some(Cursor::Page(_) | Cursor::Lifted(..)) => {
                return Err(Error::bad_input(
                    "the cursor is a page's; subscribe with the page's `liveCursor`",
                ));
            }
        };
        // A bad name fails now, and not at the first event.
        watch.read(view, &[]).await?;

        let mut seq = start.change;
        Ok(try_stream! {
            let _watching = watching;
            loop {
                // A client takes an error as final, and nothing is lost by waiting.
                let may_pass = |error: &Error| matches!(error, Error::Store(it) if it.transient && !it.timed_out);
                let (reading, reached) = wait_out(may_pass, || self.step(&asker, &watch, head, seq)).await?;
                let Reading { view, events, interest } = reading;
                for (cursor, event) in events.into_iter().filter(|(cursor, _)| *cursor > start) {
                    yield LiveUpdate { view: view.clone(), cursor, event };
                }
                drop(view);
                seq = reached;
                if seq >= head.last_change {
                    let interest = Interest { until: asker.expires_at(), ..interest };
                    let wake = self.change_log.wait(head.commit, interest).await;
                    (head, seq) = (wake.head, seq.max(wake.quiet_through));
                }
                tokio::task::coop::consume_budget().await;
            }
        })
    }

    /// Reads some changes that follow `seq`, and returns the last of them.
    async fn step<W: Watch>(
        self: &Arc<Self>,
        asker: &Asker,
        watch: &W,
        head: Head,
        seq: i64,
    ) -> Result<(Reading<W>, i64)> {
        let view = self.view_at(head, asker).await?;
        let changes = match seq {
            _ if seq >= head.last_change => Some(Vec::new()),
            _ if seq < head.expired_change => None,
            _ => self.changes(seq, head.last_change).await?,
        };
        let Some(changes) = changes else {
            let now = self.head().await?.last_change;
            let events = vec![(LiveCursor::after(now), LiveEvent::Gap)];
            return Ok((Reading { view, events, interest: Interest::everything() }, now));
        };
        Ok((watch.read(view, &changes).await?, seq + changes.len() as i64))
    }
}
