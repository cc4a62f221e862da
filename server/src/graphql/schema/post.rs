use async_graphql::{Context, ID, Json, Object, SimpleObject};
use feedloom_entity::ad::Token;
use feedloom_entity::post_content::FacetKind;
use serde_json::Value;

use super::account::Account;
use super::ad::money;
use super::arguments::{self, FeedFilter, Network, ReplySort};
use super::attachment::{Facet, LinkCard, Media};
use super::community::Community;
use super::connection::{AccountConnection, FeedConnection, ThreadConnection};
use super::label::Label;
use super::node::NodeId;
use super::post_result::PostResult;
use crate::event::{FULL_STRENGTH, LinkKind};
use crate::feeds::{AccountList, Paging, PostRows, View, VisiblePost};
use crate::graphql::error::{Result, or_null};
use crate::graphql::text_budget::TextBudget;
use crate::reference::permalink;
use crate::rules::chain_body;
use crate::text::excerpt;
use crate::time::DateTime;

pub struct Post {
    view: View,
    post: VisiblePost,
}

impl Post {
    pub fn new(view: &View, post: VisiblePost) -> Self {
        Self { view: view.clone(), post }
    }

    fn record(&self) -> &PostRows {
        &self.post.record
    }

    async fn linked(&self, ctx: &Context<'_>, id: Option<i64>) -> Option<PostResult> {
        let found = or_null(ctx, Box::pin(self.view.post(id?)).await.map(Some))?;
        // Retention can remove a thread's first post before the last of its replies.
        let is_forgotten = found.as_ref().is_err_and(|hidden| hidden.reference().is_empty());
        (!is_forgotten).then(|| PostResult::new(&self.view, found))
    }

    async fn accounts(&self, list: AccountList<'_>, paging: Paging) -> Result<AccountConnection> {
        Ok(AccountConnection(Box::pin(self.view.accounts(list, &paging)).await?))
    }
}

/// A post or a reply.
#[Object]
impl Post {
    /// Opaque. A post made again after its deletion has the same `ref` and a new `id`.
    pub async fn id(&self) -> ID {
        NodeId::Post { id: self.record().row.id, serial: self.record().row.serial }.into()
    }

    /// Its name on its network, such as `hive:alice/permlink`.
    #[graphql(name = "ref")]
    async fn reference(&self) -> &str {
        &self.record().row.reference
    }

    /// Where it comes from.
    async fn network(&self) -> Network {
        self.record().row.network.into()
    }

    /// Who wrote it.
    async fn author(&self) -> Account {
        Account::new(&self.view, self.post.author.clone())
    }

    /// Its heading.
    async fn title(&self, ctx: &Context<'_>) -> Option<&str> {
        TextBudget::admitted(ctx, &self.record().content.title)
    }

    /// The body as its author wrote it. Escape or sanitize it before showing it as HTML.
    async fn text(&self, ctx: &Context<'_>) -> &str {
        let text = &self.record().content.text;
        if TextBudget::admits(ctx, text.len()) { text } else { "" }
    }

    /// Its start as one line of at most 280 characters, without a chain's Markdown and HTML.
    async fn excerpt(&self, ctx: &Context<'_>) -> String {
        let PostRows { row, content, .. } = self.record();
        if TextBudget::admits(ctx, excerpt::cost(row.network, &content.text)) {
            excerpt::of(row.network, &content.text)
        } else {
            String::new()
        }
    }

    /// Its page on its network's own site, or the `url` that an app gave.
    async fn url(&self, ctx: &Context<'_>) -> Option<String> {
        TextBudget::admitted(ctx, &self.record().content.url)
            .map(str::to_owned)
            .or_else(|| permalink::of(&self.record().row.reference))
    }

    /// The references of the accounts that it mentions, whether or not they exist.
    async fn mentions(&self, ctx: &Context<'_>) -> Vec<String> {
        let PostRows { row, content, .. } = self.record();
        let marked = content.facets.iter().filter(|facet| facet.kind == FacetKind::Mention);
        let mut mentions = match row.network.is_chain() {
            _ if !TextBudget::admits(ctx, content.text.len()) => Vec::new(),
            true => chain_body::mentions(row.network, &content.text),
            false => marked.map(|facet| facet.value.clone()).collect(),
        };
        mentions.sort_unstable();
        mentions.dedup();
        mentions
    }

    /// The one that it names, else its first tag. A reply has its thread's.
    async fn category(&self, ctx: &Context<'_>) -> Option<&str> {
        TextBudget::admitted(ctx, &self.record().row.category)
    }

    /// The community that it is in. A reply is in its thread's.
    async fn community(&self, ctx: &Context<'_>) -> Option<Community> {
        let owner = Box::pin(self.view.account(self.record().row.community?)).await;
        Community::of(&self.view, or_null(ctx, owner))
    }

    /// In lower case, without `#`.
    async fn tags(&self, ctx: &Context<'_>) -> &[String] {
        TextBudget::admitted_list(ctx, &self.record().content.tags)
    }

    /// The languages that its author gave, as BCP 47 tags.
    async fn languages(&self, ctx: &Context<'_>) -> &[String] {
        TextBudget::admitted_list(ctx, &self.record().row.languages)
    }

    /// Its images and videos.
    async fn media(&self, ctx: &Context<'_>) -> Vec<Media<'_>> {
        let media = self.record().content.media.iter().map(Media::from);
        media.take_while(|it| TextBudget::admits(ctx, it.bytes())).collect()
    }

    /// The mentions, links and tags in `text`. Empty on a chain, where `text` is Markdown.
    async fn facets(&self, ctx: &Context<'_>) -> Vec<Facet<'_>> {
        let content = &self.record().content;
        let facets = content.facets.iter().map(|facet| Facet::new(facet, &content.text));
        facets.take_while(|it| TextBudget::admits(ctx, it.bytes())).collect()
    }

    /// A preview of the page that it links to.
    async fn link_card(&self, ctx: &Context<'_>) -> Option<LinkCard<'_>> {
        let card = self.record().content.link_card.as_deref().map(LinkCard::from);
        card.filter(|it| TextBudget::admits(ctx, it.bytes()))
    }

    /// The time that it claims, or the time that it was received if that is earlier.
    async fn created_at(&self) -> DateTime {
        DateTime(self.record().row.created_at)
    }

    /// When it was last edited.
    async fn edited_at(&self) -> Option<DateTime> {
        self.record().content.edited_at.map(DateTime)
    }

    /// Zero for a top-level post. A parent that has not arrived counts as top-level.
    async fn depth(&self) -> i64 {
        self.record().row.depth
    }

    /// The post that it replies to.
    async fn parent(&self, ctx: &Context<'_>) -> Option<PostResult> {
        self.linked(ctx, self.record().row.parent).await
    }

    /// The first post of its thread, as far as that is known. Null for a top-level post.
    async fn root(&self, ctx: &Context<'_>) -> Option<PostResult> {
        self.linked(ctx, self.record().row.root).await
    }

    /// The posts above it, ending with its parent. Of more than 100, the nearest.
    async fn ancestors(&self) -> Result<Vec<PostResult>> {
        let found = Box::pin(self.view.ancestors(&self.post)).await?;
        Ok(found.into_iter().map(|post| PostResult::new(&self.view, post)).collect())
    }

    /// The post that it quotes.
    async fn quoted(&self, ctx: &Context<'_>) -> Option<PostResult> {
        self.linked(ctx, self.record().row.quoted).await
    }

    /// Its direct replies.
    async fn replies(
        &self,
        #[graphql(default_with = "ReplySort::New")] sort: ReplySort,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        let replies = self.view.replies(&self.post, sort.into(), arguments::filter(filter));
        Ok(FeedConnection(Box::pin(replies.page(&Paging { first, after, last, before })).await?))
    }

    /// Its replies at any depth, each followed by its own, and oldest first.
    async fn descendants(
        &self,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<ThreadConnection> {
        let paging = Paging { first, after, ..Default::default() };
        Ok(ThreadConnection(
            Box::pin(self.view.descendants(&self.post, arguments::filter(filter), &paging)).await?,
        ))
    }

    /// The posts that quote it, newest first.
    async fn quotes(
        &self,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        let quotes = self.view.quotes(&self.post, arguments::filter(filter));
        Ok(FeedConnection(Box::pin(quotes.page(&Paging { first, after, last, before })).await?))
    }

    /// How many posts quote it.
    async fn quote_count(&self) -> i64 {
        self.record().tally.quotes
    }

    /// A chain's downvotes.
    async fn downvote_count(&self) -> i64 {
        self.record().tally.downvotes
    }

    /// Likes and upvotes, the author's own included.
    async fn like_count(&self) -> i64 {
        self.record().tally.likes
    }

    /// Reposts and reblogs.
    async fn repost_count(&self) -> i64 {
        self.record().tally.reposts
    }

    /// Direct replies.
    async fn reply_count(&self) -> i64 {
        self.record().tally.replies
    }

    /// Replies at any depth: Hivemind's `children`.
    async fn descendant_count(&self) -> i64 {
        self.record().tally.descendants
    }

    /// Who likes it, newest first.
    async fn liked_by(
        &self,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<AccountConnection> {
        self.accounts(
            AccountList::ToPost(LinkKind::Vote, &self.post),
            Paging { first, after, last, before },
        )
        .await
    }

    /// Who has voted it down, newest first.
    async fn downvoted_by(
        &self,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<AccountConnection> {
        self.accounts(AccountList::Against(&self.post), Paging { first, after, last, before }).await
    }

    /// Who reposted it, newest first.
    async fn reposted_by(
        &self,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<AccountConnection> {
        self.accounts(
            AccountList::ToPost(LinkKind::Repost, &self.post),
            Paging { first, after, last, before },
        )
        .await
    }

    /// What the viewer has done to it. Null with no viewer.
    async fn viewer(&self, ctx: &Context<'_>) -> Option<PostViewerState> {
        let link = |kind| self.view.viewer_link(kind, &self.post);
        let links =
            Box::pin(async { tokio::try_join!(link(LinkKind::Vote), link(LinkKind::Repost)) })
                .await;
        let (vote, repost) = or_null(ctx, links.map(|(vote, repost)| vote.zip(repost)))?;
        Some(PostViewerState {
            liked: vote > 0,
            reposted: repost > 0,
            vote: 100.0 * vote as f64 / FULL_STRENGTH as f64,
        })
    }

    /// Whether it is an ad. Show it as sponsored.
    async fn sponsored(&self) -> bool {
        self.record().row.is_ad
    }

    /// The labels on it and on its author.
    async fn labels(&self) -> Vec<Label> {
        self.post.labels().map(Label::from).collect()
    }

    /// What an app gave as `extra`. On a chain, the post's JSON under `metadata`, and on Hive also `rshares`, `pendingPayout` and `paidOut`.
    async fn extra(&self, ctx: &Context<'_>) -> Option<Json<Value>> {
        let PostRows { row, content, tally, .. } = self.record();
        let stored = content.extra.as_ref().filter(|it| TextBudget::admits(ctx, it.len()));
        let mut extra = stored.and_then(|json| serde_json::from_str::<Value>(json).ok());
        if row.network == feedloom_entity::Network::Hive {
            let is_pending = !row.paid_out && tally.payout_version > row.cleared_version;
            let pending = if is_pending { tally.pending_payout } else { 0 };
            let extra = extra.get_or_insert_default();
            // A string, as rshares outgrow JavaScript's integers.
            extra["rshares"] = tally.rshares.to_string().into();
            extra["pendingPayout"] = money(pending, row.network, Token::Dollar).into();
            extra["paidOut"] = row.paid_out.into();
        }
        extra.map(Json)
    }
}

/// What the viewer has done to a post.
#[derive(SimpleObject)]
pub struct PostViewerState {
    /// They like it, or have voted it up.
    liked: bool,
    /// They have reposted it.
    reposted: bool,
    /// Their vote, in percent: 100 for a like, 0 for none, and down to -100 on a chain.
    vote: f64,
}
