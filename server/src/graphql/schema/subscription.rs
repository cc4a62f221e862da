use std::future::ready;
use std::sync::Arc;

use async_graphql::{Context, Enum, ID, OneofObject, SimpleObject, Subscription};
use futures_util::{Stream, TryStreamExt};

use super::arguments::{self, FeedFilter};
use super::node::NodeId;
use super::notification::{self, NotificationEvent, NotificationKind};
use crate::feeds::{
    Asker, FeedWatch, Feeds, LiveEvent, LiveUpdate, NotificationWatch, Selector, Sort, Watch,
};
use crate::graphql::error::{Code, FieldError, Result};
use crate::graphql::rendered::LiveEdge;

pub struct Subscription;

/// A feed to subscribe to, or to explain. Give exactly one field.
#[derive(OneofObject)]
pub enum FeedSelector {
    /// This account's `following` feed.
    Following(String),
    /// Mentions of this account.
    Mentions(String),
    /// This category.
    Category(String),
    /// This tag.
    Tag(String),
    /// This community.
    Community(String),
    /// The communities that this account subscribes to.
    Subscribed(String),
    /// This account's posts and reposts.
    Author(String),
    /// Replies to this post, at any depth.
    Thread(String),
}

/// What happened to a feed.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
pub enum FeedEventKind {
    /// A post entered it, or is back after being hidden.
    Added,
    /// A post in it was edited, or its labels changed. Counts change without an event.
    Updated,
    /// A post left it.
    Removed,
    /// The cursor is older than the history kept, or too much changed at once. Fetch the list again; the stream goes on.
    Gap,
}

/// One change to a feed.
#[derive(SimpleObject)]
pub struct FeedEvent {
    /// What happened.
    kind: FeedEventKind,
    /// The value to resume from.
    cursor: String,
    /// The post's `id`, unless this is a gap.
    post_id: Option<ID>,
    /// The post as it is now, if it was added or updated.
    edge: Option<LiveEdge>,
}

/// What happened, to which item, or to which that has gone.
pub fn describe<Item, Id>(event: LiveEvent<Item, Id>) -> (FeedEventKind, Option<Item>, Option<Id>) {
    match event {
        LiveEvent::Added(item) | LiveEvent::Restored(item) => {
            (FeedEventKind::Added, Some(item), None)
        }
        LiveEvent::Updated(item) => (FeedEventKind::Updated, Some(item), None),
        LiveEvent::Removed(id) => (FeedEventKind::Removed, None, Some(id)),
        LiveEvent::Gap => (FeedEventKind::Gap, None, None),
    }
}

impl From<LiveUpdate<FeedWatch>> for FeedEvent {
    fn from(LiveUpdate { view, cursor, event }: LiveUpdate<FeedWatch>) -> Self {
        let (cursor, (kind, item, removed)) = (view.encode_live(cursor), describe(event));
        let post = item.as_ref().map(|item| &item.post.record.row).map(|row| (row.id, row.serial));
        let post_id = post.or(removed).map(|(id, serial)| NodeId::Post { id, serial }.into());
        let edge = item.map(|item| LiveEdge { view, item, cursor: cursor.clone() });
        Self { kind, cursor, post_id, edge }
    }
}

/// A feed that has only one order ignores `sort`.
pub fn selector(feed: Option<FeedSelector>, sort: Sort) -> Selector {
    match feed {
        None => Selector::Everything(sort),
        Some(FeedSelector::Following(account)) => Selector::Following(account),
        Some(FeedSelector::Mentions(account)) => Selector::Mentions(account),
        Some(FeedSelector::Category(name)) => Selector::Category(name, sort),
        Some(FeedSelector::Tag(name)) => Selector::Tag(name, sort),
        Some(FeedSelector::Community(name)) => Selector::Community(name, sort),
        Some(FeedSelector::Subscribed(account)) => Selector::Subscribed(account, sort),
        Some(FeedSelector::Author(account)) => Selector::Author(account),
        Some(FeedSelector::Thread(post)) => Selector::Thread(post),
    }
}

fn watch(feed: Option<FeedSelector>, filter: Option<FeedFilter>) -> FeedWatch {
    FeedWatch { selector: selector(feed, Sort::New), filter: arguments::filter(filter) }
}

async fn updates<W: Watch>(
    ctx: &Context<'_>,
    watch: W,
    after: Option<String>,
) -> Result<impl Stream<Item = Result<LiveUpdate<W>>> + use<W>> {
    let (feeds, asker) =
        (ctx.data_unchecked::<Arc<Feeds>>().clone(), ctx.data_unchecked::<Asker>().clone());
    Ok(feeds.subscribe(asker, watch, after).await?.err_into())
}

/// Live feeds, over a WebSocket or server-sent events. Events come in order, and none comes twice.
#[Subscription]
impl Subscription {
    /// Each post that enters a feed. It fails with `CURSOR_EXPIRED` if `after` is older than the history kept.
    async fn new_posts(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "Defaults to what `latest` would list.")] feed: Option<FeedSelector>,
        filter: Option<FeedFilter>,
        #[graphql(desc = "A page's `liveCursor`, or the last `cursor` received. Defaults to now.")]
        after: Option<String>,
    ) -> Result<impl Stream<Item = Result<LiveEdge>> + use<>> {
        Ok(updates(ctx, watch(feed, filter), after).await?.try_filter_map(|LiveUpdate { view, cursor, event }| {
            ready(match event {
                LiveEvent::Added(item) => Ok(Some(LiveEdge { cursor: view.encode_live(cursor), view, item })),
                LiveEvent::Gap => {
                    let message = "the cursor is older than the history kept; fetch the feed again and use its `liveCursor`";
                    Err(FieldError(Code::CursorExpired, message.into()))
                }
                _ => Ok(None),
            })
        }))
    }

    /// Each addition to a feed, each edit and each removal.
    async fn feed_events(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "Defaults to what `latest` would list.")] feed: Option<FeedSelector>,
        filter: Option<FeedFilter>,
        #[graphql(desc = "A page's `liveCursor`, or the last `cursor` received. Defaults to now.")]
        after: Option<String>,
    ) -> Result<impl Stream<Item = Result<FeedEvent>> + use<>> {
        Ok(updates(ctx, watch(feed, filter), after).await?.map_ok(FeedEvent::from))
    }

    /// Each notification that an account gains or loses. An app's account must be the viewer.
    async fn notifications(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "Defaults to the viewer.")] account: Option<String>,
        kinds: Option<Vec<NotificationKind>>,
        filter: Option<FeedFilter>,
        #[graphql(desc = "A page's `liveCursor`, or the last `cursor` received. Defaults to now.")]
        after: Option<String>,
    ) -> Result<impl Stream<Item = Result<NotificationEvent>> + use<>> {
        let watch = NotificationWatch {
            account,
            kinds: notification::kinds(kinds),
            filter: arguments::filter(filter),
        };
        Ok(updates(ctx, watch, after).await?.map_ok(NotificationEvent::from))
    }
}
