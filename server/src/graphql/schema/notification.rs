use async_graphql::{Enum, ID, Object, SimpleObject};

use super::account::Account;
use super::connection::{PageInfo, edges};
use super::node::opaque_id;
use super::post::Post;
use super::subscription::{FeedEventKind, describe};
use crate::feeds::{self, LiveUpdate, NotificationWatch, Page, View};
use crate::time::DateTime;

/// What someone did. A post that does several of the first three is of the first kind that fits.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "feedloom_entity::change::NotificationKind")]
pub enum NotificationKind {
    /// Mentioned the account.
    Mention,
    /// Quoted its post.
    Quote,
    /// Replied to its post.
    Reply,
    /// Liked or upvoted its post.
    Like,
    /// Reposted its post.
    Repost,
    /// Followed it.
    Follow,
}

pub fn kinds(
    given: Option<Vec<NotificationKind>>,
) -> Option<Vec<feedloom_entity::change::NotificationKind>> {
    given.map(|kinds| kinds.into_iter().map(Into::into).collect())
}

/// Something that another account did to one. It goes when the act is undone.
#[derive(SimpleObject)]
pub struct Notification {
    /// Opaque.
    id: ID,
    /// What they did.
    kind: NotificationKind,
    /// Who did it.
    actor: Account,
    /// Their mention, quote or reply, or the post that they liked or reposted.
    post: Option<Post>,
    /// When they did it.
    created_at: DateTime,
}

impl Notification {
    fn new(view: &View, notification: feeds::Notification) -> Self {
        let feeds::Notification { id, kind, actor, post, at } = notification;
        let (actor, post) = (Account::new(view, actor), post.map(|post| Post::new(view, post)));
        Self { id: opaque_id(&id), kind: kind.into(), actor, post, created_at: DateTime(at) }
    }
}

pub struct NotificationConnection(pub Page<feeds::Notification>);

/// A page of notifications.
#[Object]
impl NotificationConnection {
    /// The notifications, each with its cursor.
    async fn edges(&self) -> Vec<NotificationEdge> {
        edges(&self.0, |view, item, cursor| NotificationEdge {
            cursor,
            node: Notification::new(view, item.clone()),
        })
    }

    /// The notifications alone.
    async fn nodes(&self) -> Vec<Notification> {
        self.0.items.iter().map(|item| Notification::new(&self.0.view, item.clone())).collect()
    }

    /// Where the page stands in the list.
    async fn page_info(&self) -> PageInfo {
        PageInfo::of(&self.0)
    }

    /// Give this to the `notifications` subscription's `after`.
    async fn live_cursor(&self) -> String {
        self.0.live_cursor()
    }
}

/// A notification's place in its list.
#[derive(SimpleObject)]
pub struct NotificationEdge {
    /// The value to page on from, or to count unread ones since.
    cursor: String,
    /// The notification.
    node: Notification,
}

/// One change to an account's notifications.
#[derive(SimpleObject)]
pub struct NotificationEvent {
    /// What happened. `UPDATED` means that an edit has changed its kind.
    kind: FeedEventKind,
    /// The value to resume from.
    cursor: String,
    /// The notification's `id`, unless this is a gap.
    notification_id: Option<ID>,
    /// The notification, if it was added or updated.
    notification: Option<Notification>,
}

impl From<LiveUpdate<NotificationWatch>> for NotificationEvent {
    fn from(LiveUpdate { view, cursor, event }: LiveUpdate<NotificationWatch>) -> Self {
        let (kind, item, removed) = describe(event);
        let notification_id =
            item.as_ref().map(|item| item.id).or(removed).map(|id| opaque_id(&id));
        let notification = item.map(|item| Notification::new(&view, item));
        Self { kind, cursor: view.encode_live(cursor), notification_id, notification }
    }
}
