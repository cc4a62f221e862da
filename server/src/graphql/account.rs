use std::sync::Arc;

use async_graphql::{Enum, ID, Object};

use super::arguments::{self, FeedFilter, Network};
use super::connection::{AccountConnection, FeedConnection};
use super::error::Result;
use super::label::Label;
use super::node::NodeId;
use crate::feeds::{self, AccountList, AccountRecord, Paging, View};
use crate::reference;
use crate::visibility::active_labels;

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

    /// The name to write after `@`. Null on Bluesky, where the stream carries no verified handle.
    async fn handle(&self) -> Option<&str> {
        reference::handle(&self.record.row.reference)
    }

    /// The name from its profile.
    async fn display_name(&self) -> Option<&str> {
        self.record.row.display_name.as_deref()
    }

    /// What it says of itself.
    async fn bio(&self) -> Option<&str> {
        self.record.row.bio.as_deref()
    }

    /// Its picture.
    async fn avatar_url(&self) -> Option<&str> {
        self.record.row.avatar_url.as_deref()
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
        self.accounts(AccountList::Followers(&self.record), Paging { first, after, last, before })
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
        self.accounts(AccountList::Following(&self.record), Paging { first, after, last, before })
            .await
    }

    /// The labels on it.
    async fn labels(&self) -> Vec<Label> {
        active_labels(&self.record.row.labels).map(Label::from).collect()
    }
}
