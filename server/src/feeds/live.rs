//! Subscriptions: following the change log from a cursor, for whatever is being watched.

use std::sync::Arc;
use std::time::Duration;

use async_stream::try_stream;
use feedloom_entity::change;
use futures_util::Stream;
use tokio::time::sleep;

use super::cursor::{Cursor, LiveCursor};
use super::{Asker, Error, Feeds, Head, Result, View};

const RETRY_DELAY: Duration = Duration::from_millis(500);

/// Something that can be subscribed to.
pub trait Watch: Send + Sync + 'static {
    type Item: Send;
    /// Names an item that has gone.
    type Id: Send;

    /// What these changes mean to the asker, and the view in which to show that.
    ///
    /// Names are looked up afresh each time, as follows change and accounts and tags arrive.
    fn events(
        &self,
        view: View,
        changes: &[Arc<change::Model>],
    ) -> impl Future<Output = Result<(View, Events<Self>)>> + Send;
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
        let mut heads = self.change_log.head.subscribe();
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
        watch.events(view, &[]).await?;

        let mut seq = start.change;
        Ok(try_stream! {
            loop {
                if seq >= head.last_change {
                    let Ok(next) = heads.wait_for(|head| head.last_change > seq).await.map(|head| *head) else { break };
                    head = next;
                }
                let (view, events, reached) = match self.step(&asker, &watch, head, seq).await {
                    // A client takes an error as final, and nothing is lost by waiting.
                    Err(Error::Store(error)) if error.transient && !error.timed_out => {
                        sleep(RETRY_DELAY).await;
                        continue;
                    }
                    step => step?,
                };
                for (cursor, event) in events.into_iter().filter(|(cursor, _)| *cursor > start) {
                    yield LiveUpdate { view: view.clone(), cursor, event };
                }
                seq = reached;
                tokio::task::coop::consume_budget().await;
            }
        })
    }

    /// The events of some changes that follow `seq`, and the last of those changes.
    async fn step<W: Watch>(
        self: &Arc<Self>,
        asker: &Asker,
        watch: &W,
        head: Head,
        seq: i64,
    ) -> Result<(View, Events<W>, i64)> {
        let view = self.view_at(head, asker).await?;
        let changes = if seq < head.expired_change {
            None
        } else {
            self.changes(seq, head.last_change).await?
        };
        let Some(changes) = changes else {
            let now = self.head().await?.last_change;
            return Ok((view, vec![(LiveCursor::after(now), LiveEvent::Gap)], now));
        };
        let (view, events) = watch.events(view, &changes).await?;
        Ok((view, events, seq + changes.len() as i64))
    }
}
