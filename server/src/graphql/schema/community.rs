use std::sync::{Arc, LazyLock};

use async_graphql::{Context, Enum, ID, Json, Object};
use feedloom_entity::community;

use super::account::Account;
use super::ad::{Ad, AdSettings, AdState};
use super::arguments::{self, FeedFilter, FeedSort};
use super::connection::{AccountConnection, AdConnection, FeedConnection, MembershipConnection};
use super::node::NodeId;
use super::post::Post;
use crate::event::LinkKind;
use crate::feeds::{AccountList, AccountRecord, AdList, MAX_PAGE_SIZE, Paging, Standing, View};
use crate::graphql::error::{Result, or_null};
use crate::graphql::text_budget::TextBudget;
use crate::time::DateTime;

pub struct Community {
    view: View,
    owner: Arc<AccountRecord>,
}

impl Community {
    pub fn new(view: &View, owner: Arc<AccountRecord>) -> Self {
        Self { view: view.clone(), owner }
    }

    /// The community that `account` owns, if it owns one.
    pub fn of(view: &View, account: Option<Arc<AccountRecord>>) -> Option<Self> {
        account.filter(|account| account.community.is_some()).map(|owner| Self::new(view, owner))
    }

    fn row(&self) -> &community::Model {
        static BLANK: LazyLock<community::Model> = LazyLock::new(Default::default);
        self.owner.community.as_deref().unwrap_or(&BLANK)
    }
}

/// Who may write in a community.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "community::Kind")]
pub enum CommunityType {
    /// Anyone posts and replies.
    Open,
    /// Members post, and anyone replies.
    Journal,
    /// Only members post or reply.
    Council,
}

/// What an account may do in a community.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "feedloom_entity::community_role::Role")]
pub enum Role {
    /// Its posts there carry the label `community-muted-author`.
    Muted,
    /// The default.
    Guest,
    /// May write in a journal or a council.
    Member,
    /// May also mute, pin, give titles and set lower roles.
    Mod,
    /// May also change the community's properties.
    Admin,
    /// The community's own account.
    Owner,
}

/// A Hive or Steem community.
#[Object]
impl Community {
    /// Opaque.
    pub async fn id(&self) -> ID {
        NodeId::Community(self.owner.row.id).into()
    }

    /// Its account's reference, such as `hive:hive-123456`.
    #[graphql(name = "ref")]
    async fn reference(&self) -> &str {
        &self.owner.row.reference
    }

    /// The account that owns it, which has its pictures.
    async fn account(&self) -> Account {
        Account::new(&self.view, self.owner.clone())
    }

    /// Who may write in it.
    #[graphql(name = "type")]
    async fn kind(&self) -> CommunityType {
        self.row().kind.unwrap_or(community::Kind::Open).into()
    }

    /// Its name for people.
    async fn title(&self) -> Option<&str> {
        self.row().title.as_deref()
    }

    /// A line about it.
    async fn about(&self) -> Option<&str> {
        self.row().about.as_deref()
    }

    /// More about it.
    async fn description(&self, ctx: &Context<'_>) -> Option<&str> {
        TextBudget::admitted(ctx, &self.row().description)
    }

    /// Its rules: Hivemind's `flag_text`.
    async fn rules(&self, ctx: &Context<'_>) -> Option<&str> {
        TextBudget::admitted(ctx, &self.row().rules)
    }

    /// Its language, as an ISO 639-1 code.
    async fn language(&self) -> Option<&str> {
        self.row().language.as_deref()
    }

    /// Whether it says that it is not safe for work.
    async fn nsfw(&self) -> bool {
        self.row().nsfw
    }

    /// Its settings for front ends.
    async fn settings(&self, ctx: &Context<'_>) -> Option<Json<serde_json::Value>> {
        serde_json::from_str(
            self.row().settings.as_ref().filter(|it| TextBudget::admits(ctx, it.len()))?,
        )
        .ok()
    }

    /// Its top-level posts. Pinned ones keep their ordinary place.
    async fn posts(
        &self,
        #[graphql(default_with = "FeedSort::New")] sort: FeedSort,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        let feed =
            self.view.community_feed(&self.owner, sort.into(), arguments::filter(filter)).await?;
        Ok(FeedConnection(Box::pin(feed.page(&Paging { first, after, last, before })).await?))
    }

    /// Its pinned posts, newest first, and at most 100.
    async fn pinned(&self, filter: Option<FeedFilter>) -> Result<Vec<Post>> {
        let paging = Paging { first: Some(MAX_PAGE_SIZE as i32), ..Default::default() };
        let page = Box::pin(self.view.pinned(&self.owner, arguments::filter(filter)).page(&paging))
            .await?;
        Ok(page.items.into_iter().map(|item| Post::new(&self.view, item.post)).collect())
    }

    /// The terms on which it sells slots for ads. Null unless it has enabled them.
    async fn ad_settings(&self, ctx: &Context<'_>) -> Option<AdSettings> {
        let row = or_null(ctx, Box::pin(self.view.ad_settings(&self.owner)).await)?;
        Some(AdSettings::new(self.owner.row.network, &row))
    }

    /// Its ads in one state: submitted ones by price per minute, and those with a slot by its start, the highest and the latest first.
    async fn ads(
        &self,
        #[graphql(desc = "Which of them.", default_with = "AdState::Submitted")] state: AdState,
        at: Option<DateTime>,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<AdConnection> {
        let (list, paging) =
            (AdList::Community(&self.owner, state.into()), Paging { first, after, last, before });
        Ok(AdConnection(
            Box::pin(self.view.ads(list, arguments::time(at), arguments::filter(filter), &paging))
                .await?,
        ))
    }

    /// The ad that is running.
    async fn ad_on_air(
        &self,
        ctx: &Context<'_>,
        at: Option<DateTime>,
        filter: Option<FeedFilter>,
    ) -> Option<Ad> {
        let (list, paging) =
            (AdList::Community(&self.owner, AdState::OnAir.into()), Paging::default());
        let page =
            Box::pin(self.view.ads(list, arguments::time(at), arguments::filter(filter), &paging))
                .await;
        Some(Ad::new(&self.view, &or_null(ctx, page.map(|mut page| page.items.pop()))?))
    }

    /// How many accounts subscribe to it.
    async fn subscriber_count(&self) -> i64 {
        self.owner.tally.subscribers
    }

    /// The accounts that subscribe to it, newest first.
    async fn subscribers(
        &self,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<AccountConnection> {
        let list = AccountList::To(LinkKind::Subscription, &self.owner);
        Ok(AccountConnection(
            Box::pin(self.view.accounts(list, &Paging { first, after, last, before })).await?,
        ))
    }

    /// The accounts with a role or a title, highest role first.
    async fn roles(
        &self,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<MembershipConnection> {
        Ok(MembershipConnection(
            Box::pin(self.view.roles(&self.owner, &Paging { first, after, last, before })).await?,
        ))
    }

    /// One account's standing in it.
    async fn membership(&self, ctx: &Context<'_>, account: String) -> Option<Membership> {
        let find = async {
            let Some(account) = self.view.find_account(&account).await? else { return Ok(None) };
            Ok(Some(Membership::new(&self.view, &self.view.standing(&self.owner, account).await?)))
        };
        or_null(ctx, Box::pin(find).await)
    }
}

pub struct Membership {
    view: View,
    standing: Standing,
}

impl Membership {
    pub fn new(view: &View, standing: &Standing) -> Self {
        Self { view: view.clone(), standing: standing.clone() }
    }
}

/// An account's standing in a community.
#[Object]
impl Membership {
    /// Whose it is.
    async fn account(&self) -> Account {
        Account::new(&self.view, self.standing.account.clone())
    }

    /// Its role.
    async fn role(&self) -> Role {
        self.standing.role.into()
    }

    /// The title that a moderator gave it.
    async fn title(&self) -> Option<&str> {
        self.standing.title.as_deref()
    }

    /// Whether it subscribes.
    async fn subscribed(&self) -> Result<bool> {
        let Standing { account, community, .. } = &self.standing;
        Ok(self.view.has_link(LinkKind::Subscription, account, Some(*community)).await?
            == Some(true))
    }
}
