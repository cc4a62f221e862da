//! Relay connections.

use std::sync::Arc;

use async_graphql::{Object, SimpleObject};

use super::account::Account;
use super::action::Action;
use super::ad::Ad;
use super::community::{Community, Membership};
use super::label::LabelEvent;
use super::post::Post;
use super::post_result::ThreadItem;
use crate::feeds::{
    self, AccountRecord, FeedItem, ListedAd, LoggedAction, LoggedLabel, Page, Standing, View,
};
use crate::graphql::rendered::Items;

/// Where a page stands in its list.
#[derive(SimpleObject)]
pub struct PageInfo {
    /// Whether items follow this page. When paging backward, whether `before` was given.
    has_next_page: bool,
    /// Whether items precede this page. When paging forward, whether `after` was given.
    has_previous_page: bool,
    /// The first item's cursor, to pass as `before`.
    start_cursor: Option<String>,
    /// The last item's cursor, to pass as `after`.
    end_cursor: Option<String>,
}

impl PageInfo {
    pub fn of<T>(page: &Page<T>) -> Self {
        Self {
            has_next_page: page.has_next,
            has_previous_page: page.has_previous,
            start_cursor: page.cursor(0),
            end_cursor: page.items.len().checked_sub(1).and_then(|last| page.cursor(last)),
        }
    }
}

pub fn edges<'a, T, Edge>(
    page: &'a Page<T>,
    edge: impl Fn(&View, &'a T, String) -> Edge,
) -> Vec<Edge> {
    page.items
        .iter()
        .enumerate()
        .filter_map(|(index, item)| Some(edge(&page.view, item, page.cursor(index)?)))
        .collect()
}

pub struct FeedConnection(pub Page<FeedItem>);

/// A page of posts.
#[Object]
impl FeedConnection {
    /// The posts, each with its cursor and its reposter.
    async fn edges(&self) -> Items<'_, FeedEdge> {
        Items::of(&self.0)
    }

    /// The posts alone.
    async fn nodes(&self) -> Items<'_, Post> {
        Items::of(&self.0)
    }

    /// Where the page stands in the feed.
    async fn page_info(&self) -> PageInfo {
        PageInfo::of(&self.0)
    }

    /// Give this to a subscription's `after`, to hear of everything since this page and nothing twice.
    async fn live_cursor(&self) -> String {
        self.0.live_cursor()
    }
}

/// A post's place in a feed.
#[derive(SimpleObject)]
pub struct FeedEdge {
    /// In a page, the value to page on from. In a subscription, the value to resume from.
    cursor: String,
    /// The post.
    node: Post,
    /// The account whose repost put the post here, if one did.
    reposted_by: Option<Account>,
}

impl FeedEdge {
    pub fn new(view: &View, item: FeedItem, cursor: String) -> Self {
        Self {
            cursor,
            node: Post::new(view, item.post),
            reposted_by: item.reposted_by.map(|account| Account::new(view, account)),
        }
    }
}

/// A connection whose edges hold nothing but a cursor and a node.
macro_rules! connection {
    ($(#[$doc:meta])* $connection:ident, $edge:ident: $item:ty => $node:ty, $make:expr) => {
        pub struct $connection(pub Page<$item>);

        $(#[$doc])*
        #[Object]
        impl $connection {
            /// The items, each with its cursor.
            async fn edges(&self) -> Vec<$edge> {
                edges(&self.0, |view, item, cursor| $edge { cursor, node: ($make)(view, item) })
            }

            /// The items alone.
            async fn nodes(&self) -> Vec<$node> {
                self.0.items.iter().map(|item| ($make)(&self.0.view, item)).collect()
            }

            /// Where the page stands in the list.
            async fn page_info(&self) -> PageInfo {
                PageInfo::of(&self.0)
            }
        }

        /// An item's place in a list.
        #[derive(SimpleObject)]
        pub struct $edge {
            /// The value to page on from.
            cursor: String,
            /// The item.
            node: $node,
        }
    };
}

connection!(
    /// A page of accounts.
    AccountConnection, AccountEdge: Arc<AccountRecord> => Account, |view, it| Account::new(view, Arc::clone(it))
);
connection!(
    /// A page of communities.
    CommunityConnection, CommunityEdge: Arc<AccountRecord> => Community, |view, it| Community::new(view, Arc::clone(it))
);
connection!(
    /// A page of those who have a role or a title in a community.
    MembershipConnection, MembershipEdge: Standing => Membership, Membership::new
);
connection!(
    /// A page of the label log.
    LabelEventConnection, LabelEventEdge: LoggedLabel => LabelEvent, LabelEvent::new
);
connection!(
    /// A page of actions.
    ActionConnection, ActionEdge: LoggedAction => Action, Action::new
);
connection!(
    /// A page of a thread.
    ThreadConnection, ThreadEdge: feeds::ThreadItem => ThreadItem, ThreadItem::new
);
connection!(
    /// A page of ads.
    AdConnection, AdEdge: ListedAd => Ad, Ad::new
);
