use std::sync::Arc;

use async_graphql::{Context, ID, Object, SimpleObject};

use super::account::Account;
use super::action::ActionState;
use super::arguments::{self, FeedFilter, FeedSort};
use super::community::Community;
use super::connection::{
    AccountConnection, ActionConnection, CommunityConnection, FeedConnection, LabelEventConnection,
};
use super::explanation::{ExplainedSort, Explanation};
use super::node::Node;
use super::post::Post;
use super::source::Source;
use super::subscription::{FeedSelector, selector};
use crate::feeds::{
    self, AccountList, Asker, Feeds, LabelQuery, Paging, Search, Selector, Sort, TrendKind, View,
};
use crate::graphql::error::{Result, or_null};
use crate::source::status::SharedStatus;

pub struct Query;

pub(super) async fn view(ctx: &Context<'_>) -> feeds::Result<View> {
    ctx.data_unchecked::<Arc<Feeds>>().view(ctx.data_unchecked::<Asker>()).await
}

async fn page(
    ctx: &Context<'_>,
    selector: Selector,
    filter: Option<FeedFilter>,
    paging: Paging,
) -> Result<FeedConnection> {
    let feed = view(ctx).await?.feed(&selector, arguments::filter(filter)).await?;
    Ok(FeedConnection(feed.page(&paging).await?))
}

/// A tag or a category that is getting attention.
#[derive(SimpleObject)]
pub struct Trend {
    /// What to pass to `tag` or `category`.
    name: String,
    /// Its part of the attention that the first 500 posts of `trending` have, from 0 to 1.
    share: f64,
}

async fn trends(
    ctx: &Context<'_>,
    kind: TrendKind,
    filter: Option<FeedFilter>,
    first: Option<i32>,
) -> Result<Vec<Trend>> {
    let trends = view(ctx).await?.trends(kind, arguments::filter(filter), first).await?;
    Ok(trends.into_iter().map(|feeds::Trend { name, share }| Trend { name, share }).collect())
}

/// Feeds and look-ups. Something that is missing or hidden is null, and its lists are empty.
#[Object]
impl Query {
    /// Top-level posts by the `HOT` sort. Later pages keep the order of the first, for an hour by default.
    async fn hot(
        &self,
        ctx: &Context<'_>,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        page(ctx, Selector::Everything(Sort::Hot), filter, Paging { first, after, last, before })
            .await
    }

    /// Top-level posts by the `TRENDING` sort, paged as `hot` is.
    async fn trending(
        &self,
        ctx: &Context<'_>,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        page(
            ctx,
            Selector::Everything(Sort::Trending),
            filter,
            Paging { first, after, last, before },
        )
        .await
    }

    /// Top-level posts, newest first.
    async fn latest(
        &self,
        ctx: &Context<'_>,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        page(ctx, Selector::Everything(Sort::New), filter, Paging { first, after, last, before })
            .await
    }

    /// Top-level posts and reposts of those whom an account follows. A post appears once, at its earliest entry.
    async fn following(
        &self,
        ctx: &Context<'_>,
        account: String,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        page(ctx, Selector::Following(account), filter, Paging { first, after, last, before }).await
    }

    /// Posts and replies that mention an account, newest first.
    async fn mentions(
        &self,
        ctx: &Context<'_>,
        account: String,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        page(ctx, Selector::Mentions(account), filter, Paging { first, after, last, before }).await
    }

    /// Top-level posts in a category.
    async fn category(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "In any letter case.")] name: String,
        #[graphql(default_with = "FeedSort::New")] sort: FeedSort,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        page(
            ctx,
            Selector::Category(name, sort.into()),
            filter,
            Paging { first, after, last, before },
        )
        .await
    }

    /// Top-level posts with a tag.
    async fn tag(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "In any letter case, with or without `#`.")] name: String,
        #[graphql(default_with = "FeedSort::New")] sort: FeedSort,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        page(ctx, Selector::Tag(name, sort.into()), filter, Paging { first, after, last, before })
            .await
    }

    /// Top-level posts in the communities that an account subscribes to.
    async fn subscribed(
        &self,
        ctx: &Context<'_>,
        account: String,
        #[graphql(default_with = "FeedSort::New")] sort: FeedSort,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        page(
            ctx,
            Selector::Subscribed(account, sort.into()),
            filter,
            Paging { first, after, last, before },
        )
        .await
    }

    /// Top-level posts as in `hot`, with engagement weighted by renown.
    async fn recommended(
        &self,
        ctx: &Context<'_>,
        #[graphql(
            desc = "Re-ranks the first 500 to favour what this account's follows engaged with, and leaves out its own posts and theirs."
        )]
        account: Option<String>,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        let (view, paging) = (view(ctx).await?, Paging { first, after, last, before });
        Ok(FeedConnection(
            view.recommended(account.as_deref(), arguments::filter(filter), &paging).await?,
        ))
    }

    /// Posts and replies that have every word and phrase, newest first.
    async fn search(
        &self,
        ctx: &Context<'_>,
        #[graphql(
            desc = "Words, and phrases in quotation marks. Case, accents and all other punctuation are ignored."
        )]
        query: String,
        #[graphql(desc = "Only this account's posts.")] author: Option<String>,
        #[graphql(desc = "Only posts with this tag.")] tag: Option<String>,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        let feed = view(ctx)
            .await?
            .search(Search { query, author, tag }, arguments::filter(filter))
            .await?;
        Ok(FeedConnection(feed.page(&Paging { first, after, last, before }).await?))
    }

    /// Accounts by the start of their handle, or of any word of their display name, in alphabetical order.
    async fn search_accounts(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "What has been typed so far. Case and accents are ignored.")]
        prefix: String,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<AccountConnection> {
        Ok(AccountConnection(
            view(ctx)
                .await?
                .search_accounts(&prefix, &Paging { first, after, last, before })
                .await?,
        ))
    }

    /// The tags of the posts that lead `trending`, the most prominent first.
    async fn trending_tags(
        &self,
        ctx: &Context<'_>,
        filter: Option<FeedFilter>,
        first: Option<i32>,
    ) -> Result<Vec<Trend>> {
        trends(ctx, TrendKind::Tags, filter, first).await
    }

    /// Their categories, likewise.
    async fn trending_categories(
        &self,
        ctx: &Context<'_>,
        filter: Option<FeedFilter>,
        first: Option<i32>,
    ) -> Result<Vec<Trend>> {
        trends(ctx, TrendKind::Categories, filter, first).await
    }

    /// Why a post is in a feed as this request would see it, or why not.
    async fn explain(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The post's reference.")] post: String,
        #[graphql(desc = "Defaults to the feed of everything.")] feed: Option<FeedSelector>,
        #[graphql(default_with = "ExplainedSort::New")] sort: ExplainedSort,
        filter: Option<FeedFilter>,
    ) -> Result<Explanation> {
        let view = view(ctx).await?;
        let feed = view.feed(&selector(feed, sort.into()), arguments::filter(filter)).await?;
        Ok(Explanation::new(&view, feed.explain(&post).await?))
    }

    /// One community.
    async fn community(
        &self,
        ctx: &Context<'_>,
        #[graphql(name = "ref", desc = "Its reference, or a name such as `hive-123456`.")]
        reference: String,
    ) -> Option<Community> {
        let find = async {
            let view = view(ctx).await?;
            Ok(Community::of(&view, view.find_account(&reference).await?))
        };
        or_null(ctx, find.await)
    }

    /// Every community, the one met most recently first.
    async fn communities(
        &self,
        ctx: &Context<'_>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<CommunityConnection> {
        let paging = Paging { first, after, last, before };
        Ok(CommunityConnection(view(ctx).await?.accounts(AccountList::Communities, &paging).await?))
    }

    /// The networks and labelers that this server follows live.
    async fn sources(&self, ctx: &Context<'_>) -> Vec<Source> {
        ctx.data_unchecked::<Vec<SharedStatus>>()
            .iter()
            .map(|status| Source::from(&*status.lock()))
            .collect()
    }

    /// One post.
    async fn post(
        &self,
        ctx: &Context<'_>,
        #[graphql(
            name = "ref",
            desc = "Its reference, or a form such as `@alice/permlink` that only one post has."
        )]
        reference: String,
    ) -> Option<Post> {
        let find = async {
            let view = view(ctx).await?;
            Ok(view.find_post(&reference).await?.map(|post| Post::new(&view, post)))
        };
        or_null(ctx, find.await)
    }

    /// One account.
    async fn account(
        &self,
        ctx: &Context<'_>,
        #[graphql(
            name = "ref",
            desc = "Its reference, or a name such as `@alice` that only one account has."
        )]
        reference: String,
    ) -> Option<Account> {
        let find = async {
            let view = view(ctx).await?;
            Ok(view.find_account(&reference).await?.map(|account| Account::new(&view, account)))
        };
        or_null(ctx, find.await)
    }

    /// A post, an account or a community, by its id.
    async fn node(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The `id` that it was given with.")] id: ID,
    ) -> Option<Node> {
        or_null(ctx, async { Node::find(&view(ctx).await?, &id).await }.await)
    }

    /// The account that this request reads as.
    async fn viewer(&self, ctx: &Context<'_>) -> Option<Account> {
        or_null(
            ctx,
            view(ctx).await.map(|view| view.viewer().map(|account| Account::new(&view, account))),
        )
    }

    /// The actions that rules have called for, newest first. It needs the admin token.
    async fn actions(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "Only those in this state.")] state: Option<ActionState>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<ActionConnection> {
        let paging = Paging { first, after, last, before };
        Ok(ActionConnection(view(ctx).await?.actions(state.map(Into::into), &paging).await?))
    }

    /// Every label received, newest first. An app's own rows need the admin token.
    async fn label_log(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "Only labels on this post or account.")] subject: Option<String>,
        #[graphql(desc = "Only labels on this account and on its posts.")] account: Option<String>,
        #[graphql(desc = "Only labels from this labeler.")] labeler: Option<String>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<LabelEventConnection> {
        let (query, paging) =
            (LabelQuery { subject, account, labeler }, Paging { first, after, last, before });
        Ok(LabelEventConnection(view(ctx).await?.label_log(&query, &paging).await?))
    }
}
