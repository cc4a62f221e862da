use std::future::ready;
use std::sync::Arc;

use async_graphql::{Context, Enum, ID, OneofObject, SimpleObject, Subscription};
use futures_util::{Stream, TryStreamExt};

use super::arguments::{self, FeedFilter};
use super::connection::FeedEdge;
use super::error::{Code, FieldError, Result};
use super::node::NodeId;
use crate::feeds::{Asker, Feeds, LiveEvent, LiveUpdate, Selector, Sort};

pub struct Subscription;

/// A feed to subscribe to. Give exactly one field.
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
    /// The cursor is older than the history kept. Fetch the feed again; the stream goes on from now.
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
    edge: Option<FeedEdge>,
}

impl From<LiveUpdate> for FeedEvent {
    fn from(LiveUpdate { view, cursor, event }: LiveUpdate) -> Self {
        let cursor = view.encode_live(cursor);
        let shown = |kind, item| {
            let edge = FeedEdge::new(&view, item, cursor.clone());
            (kind, Some(edge.post().node_id()), Some(edge))
        };
        let (kind, post_id, edge) = match event {
            LiveEvent::Added(item) | LiveEvent::Restored(item) => shown(FeedEventKind::Added, item),
            LiveEvent::Updated(item) => shown(FeedEventKind::Updated, item),
            LiveEvent::Removed { post, serial } => {
                (FeedEventKind::Removed, Some(NodeId::Post { id: post, serial }.into()), None)
            }
            LiveEvent::Gap => (FeedEventKind::Gap, None, None),
        };
        Self { kind, cursor, post_id, edge }
    }
}

async fn updates(
    ctx: &Context<'_>,
    feed: Option<FeedSelector>,
    filter: Option<FeedFilter>,
    after: Option<String>,
) -> Result<impl Stream<Item = Result<LiveUpdate>> + use<>> {
    let selector = match feed {
        None => Selector::Everything(Sort::New),
        Some(FeedSelector::Following(account)) => Selector::Following(account),
        Some(FeedSelector::Mentions(account)) => Selector::Mentions(account),
        Some(FeedSelector::Category(name)) => Selector::Category(name, Sort::New),
        Some(FeedSelector::Tag(name)) => Selector::Tag(name, Sort::New),
        Some(FeedSelector::Community(name)) => Selector::Community(name),
        Some(FeedSelector::Subscribed(account)) => Selector::Subscribed(account, Sort::New),
        Some(FeedSelector::Author(account)) => Selector::Author(account),
        Some(FeedSelector::Thread(post)) => Selector::Thread(post),
    };
    let (feeds, asker) =
        (ctx.data_unchecked::<Arc<Feeds>>().clone(), ctx.data_unchecked::<Asker>().clone());
    Ok(feeds.subscribe(asker, selector, arguments::filter(filter), after).await?.err_into())
}

/// Live feeds, over the `graphql-transport-ws` protocol. Events come in order, and none comes twice.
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
    ) -> Result<impl Stream<Item = Result<FeedEdge>> + use<>> {
        Ok(updates(ctx, feed, filter, after).await?.try_filter_map(|LiveUpdate { view, cursor, event }| {
            ready(match event {
                LiveEvent::Added(item) => Ok(Some(FeedEdge::new(&view, item, view.encode_live(cursor)))),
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
        Ok(updates(ctx, feed, filter, after).await?.map_ok(FeedEvent::from))
    }
}
