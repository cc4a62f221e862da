use std::sync::Arc;

use async_graphql::{Context, Enum, ID, Object};

use super::arguments::{self, FeedFilter, Network};
use super::connection::{AccountConnection, AdConnection, CommunityConnection, FeedConnection};
use super::label::Label;
use super::node::NodeId;
use super::notification::{self, NotificationConnection, NotificationKind};
use super::relationship::{Direction, RelationKind, Relationship};
use crate::event::LinkKind;
use crate::feeds::{self, AccountList, AccountRecord, AdList, Paging, View};
use crate::graphql::error::Result;
use crate::graphql::text_budget::TextBudget;
use crate::reference;
use crate::reference::permalink;
use crate::rules::reputation;
use crate::rules::visibility::active_labels;
use crate::time::DateTime;

pub struct Account {
    view: View,
    record: Arc<AccountRecord>,
}

impl Account {
    pub fn new(view: &View, record: Arc<AccountRecord>) -> Self {
        Self { view: view.clone(), record }
    }

    async fn accounts(&self, list: AccountList<'_>, paging: Paging) -> Result<AccountConnection> {
        Ok(AccountConnection(Box::pin(self.view.accounts(list, &paging)).await?))
    }
}

/// Which of an account's posts to list.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "feeds::AuthorFeed")]
pub enum AuthorFeed {
    /// Top-level posts and reposts: Hivemind's feed cache.
    Blog,
    /// Top-level posts.
    Posts,
    /// Replies that the account wrote.
    Replies,
    /// Replies to the account's posts.
    RepliesReceived,
    /// Its posts and replies that have images or videos.
    Media,
    /// The posts that it likes, by when it liked them.
    Likes,
}

/// Someone who posts, votes or follows.
#[Object]
impl Account {
    /// Opaque.
    pub async fn id(&self) -> ID {
        NodeId::Account(self.record.row.id).into()
    }

    /// Its name on its network, such as `hive:alice` or a DID.
    #[graphql(name = "ref")]
    async fn reference(&self) -> &str {
        &self.record.row.reference
    }

    /// Where it comes from.
    async fn network(&self) -> Network {
        self.record.row.network.into()
    }

    /// The name to write after `@`. On Bluesky it is null until it has been looked up, and `handle.invalid` if it does not point back.
    async fn handle(&self) -> Option<&str> {
        self.record.row.handle.as_deref().or_else(|| reference::handle(&self.record.row.reference))
    }

    /// The name from its profile.
    async fn display_name(&self, ctx: &Context<'_>) -> Option<&str> {
        TextBudget::admitted(ctx, &self.record.row.shown_profile()?.display_name)
    }

    /// What it says of itself.
    async fn bio(&self, ctx: &Context<'_>) -> Option<&str> {
        TextBudget::admitted(ctx, &self.record.row.shown_profile()?.bio)
    }

    /// Its picture.
    async fn avatar_url(&self, ctx: &Context<'_>) -> Option<&str> {
        TextBudget::admitted(ctx, &self.record.row.shown_profile()?.avatar_url)
    }

    /// The wide picture above its page.
    async fn banner_url(&self, ctx: &Context<'_>) -> Option<&str> {
        TextBudget::admitted(ctx, &self.record.row.shown_profile()?.banner_url)
    }

    /// Where it says that it is.
    async fn location(&self, ctx: &Context<'_>) -> Option<&str> {
        TextBudget::admitted(ctx, &self.record.row.shown_profile()?.location)
    }

    /// Its home page.
    async fn website(&self, ctx: &Context<'_>) -> Option<&str> {
        TextBudget::admitted(ctx, &self.record.row.shown_profile()?.website)
    }

    /// Its page on its network's own site.
    async fn url(&self) -> Option<String> {
        permalink::of(&self.record.row.reference)
    }

    /// What its engagement would weigh now in `TOP` and `recommended`: 1 for a fresh account, and at most 8,192.
    async fn renown(&self) -> Result<i64> {
        Ok(Box::pin(self.view.weight(&self.record)).await?)
    }

    /// Hive's reputation, from the votes seen since the store began or the account was backfilled. A new account has 25.
    async fn reputation(&self) -> Option<f64> {
        let AccountRecord { row, tally, .. } = &*self.record;
        let is_kept =
            row.network == feedloom_entity::Network::Hive || tally.reputation_version.is_some();
        is_kept.then(|| reputation::shown(tally.reputation.unwrap_or(0)))
    }

    /// Its posts, newest first.
    async fn posts(
        &self,
        #[graphql(desc = "Which of them.", default_with = "AuthorFeed::Blog")] kind: AuthorFeed,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        let feed =
            self.view.author_feed(self.record.clone(), kind.into(), arguments::filter(filter));
        Ok(FeedConnection(Box::pin(feed.page(&Paging { first, after, last, before })).await?))
    }

    /// How many top-level posts it has.
    async fn post_count(&self) -> i64 {
        self.record.tally.posts
    }

    /// How many accounts follow it.
    async fn follower_count(&self) -> i64 {
        self.record.tally.followers
    }

    /// How many accounts it follows.
    async fn following_count(&self) -> i64 {
        self.record.tally.following
    }

    /// The accounts that follow it, newest first.
    async fn followers(
        &self,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<AccountConnection> {
        self.accounts(
            AccountList::To(LinkKind::Follow, &self.record),
            Paging { first, after, last, before },
        )
        .await
    }

    /// The accounts that it follows, newest first.
    async fn following(
        &self,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<AccountConnection> {
        self.accounts(
            AccountList::From(LinkKind::Follow, &self.record),
            Paging { first, after, last, before },
        )
        .await
    }

    /// How it stands toward another account.
    async fn relationship(
        &self,
        #[graphql(desc = "The other account.")] to: String,
    ) -> Result<Relationship> {
        let to = Box::pin(self.view.find_account(&to)).await?.map(|account| account.row.id);
        Ok(Relationship { view: self.view.clone(), from: self.record.clone(), to })
    }

    /// The accounts on one of its lists, or those that list it, newest first. An app's mutes and blocks are empty to all but their owner.
    async fn related(
        &self,
        #[graphql(desc = "Which list.")] kind: RelationKind,
        #[graphql(desc = "Which end of it.", default_with = "Direction::Outgoing")]
        direction: Direction,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<AccountConnection> {
        let list = match direction {
            Direction::Outgoing => AccountList::From(kind.into(), &self.record),
            Direction::Incoming => AccountList::To(kind.into(), &self.record),
        };
        self.accounts(list, Paging { first, after, last, before }).await
    }

    /// The communities that it subscribes to, newest first.
    async fn communities(
        &self,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<CommunityConnection> {
        let list = AccountList::From(LinkKind::Subscription, &self.record);
        Ok(CommunityConnection(self.accounts(list, Paging { first, after, last, before }).await?.0))
    }

    /// Its ads in every community, newest first.
    async fn ads(
        &self,
        at: Option<DateTime>,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<AdConnection> {
        let (list, paging) = (AdList::Author(&self.record), Paging { first, after, last, before });
        Ok(AdConnection(
            Box::pin(self.view.ads(list, arguments::time(at), arguments::filter(filter), &paging))
                .await?,
        ))
    }

    /// What others have done to it, newest first. An app's account must be the viewer.
    async fn notifications(
        &self,
        kinds: Option<Vec<NotificationKind>>,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<NotificationConnection> {
        let list = Box::pin(self.view.notifications(
            &self.record,
            notification::kinds(kinds),
            arguments::filter(filter),
        ))
        .await?;
        Ok(NotificationConnection(
            Box::pin(list.page(&Paging { first, after, last, before })).await?,
        ))
    }

    /// How many of its notifications are unread, up to 100.
    async fn unread_notification_count(
        &self,
        #[graphql(desc = "The cursor of the newest one that has been read. Without it all count.")]
        since: Option<String>,
        kinds: Option<Vec<NotificationKind>>,
        filter: Option<FeedFilter>,
    ) -> Result<usize> {
        let list = Box::pin(self.view.notifications(
            &self.record,
            notification::kinds(kinds),
            arguments::filter(filter),
        ))
        .await?;
        Ok(Box::pin(list.count_since(since.as_deref())).await?)
    }

    /// The labels on it.
    async fn labels(&self) -> Vec<Label> {
        active_labels(&self.record.row.labels).map(Label::from).collect()
    }
}
