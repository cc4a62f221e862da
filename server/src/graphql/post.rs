use async_graphql::{Context, Enum, ID, Json, Object, SimpleObject, Union};
use serde_json::Value;

use super::account::Account;
use super::arguments::{self, FeedFilter, Network};
use super::attachment::{Facet, LinkCard, Media};
use super::community::Community;
use super::connection::{AccountConnection, FeedConnection};
use super::error::{Result, or_null};
use super::label::Label;
use super::limits::TextBudget;
use super::node::NodeId;
use crate::event::LinkKind;
use crate::feeds::{AccountList, Paging, PostRecord, View, VisiblePost};
use crate::source::app::DateTime;

pub struct Post {
    view: View,
    post: VisiblePost,
}

impl Post {
    pub fn new(view: &View, post: VisiblePost) -> Self {
        Self { view: view.clone(), post }
    }

    pub fn node_id(&self) -> ID {
        NodeId::Post { id: self.record().row.id, serial: self.record().row.serial }.into()
    }

    pub fn visible(&self) -> &VisiblePost {
        &self.post
    }

    fn record(&self) -> &PostRecord {
        &self.post.record
    }

    async fn linked(&self, ctx: &Context<'_>, id: Option<i64>) -> Option<PostResult> {
        let result = |found| match found {
            Ok(post) => PostResult::Post(Self::new(&self.view, post)),
            Err(hidden) => PostResult::UnavailablePost(UnavailablePost::from(hidden)),
        };
        or_null(ctx, Box::pin(self.view.post(id?)).await.map(result).map(Some))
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
        self.node_id()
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
    async fn title(&self) -> Option<&str> {
        self.record().content.title.as_deref()
    }

    /// The body as its author wrote it. Escape or sanitize it before showing it as HTML.
    async fn text(&self, ctx: &Context<'_>) -> &str {
        let text = &self.record().content.text;
        if TextBudget::admits(ctx, text.len()) { text } else { "" }
    }

    /// The one that it names, else its first tag. A reply has its thread's.
    async fn category(&self) -> Option<&str> {
        self.record().row.category.as_deref()
    }

    /// The community that it is in. A reply is in its thread's.
    async fn community(&self, ctx: &Context<'_>) -> Option<Community> {
        let owner = Box::pin(self.view.account(self.record().row.community?)).await;
        Community::of(&self.view, or_null(ctx, owner))
    }

    /// In lower case, without `#`.
    async fn tags(&self, ctx: &Context<'_>) -> &[String] {
        let tags = &self.record().content.tags;
        if TextBudget::admits(ctx, tags.iter().map(|tag| size_of_val(tag) + tag.len()).sum()) {
            tags
        } else {
            &[]
        }
    }

    /// The languages that its author gave, as BCP 47 tags.
    async fn languages(&self) -> &[String] {
        &self.record().row.languages
    }

    /// Its images and videos.
    async fn media(&self, ctx: &Context<'_>) -> Vec<Media<'_>> {
        let media = self.record().content.media.iter().map(Media::from);
        media.take_while(|it| TextBudget::admits(ctx, it.bytes())).collect()
    }

    /// The mentions, links and tags that its author marked in `text`.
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

    /// The post that it quotes.
    async fn quoted(&self, ctx: &Context<'_>) -> Option<PostResult> {
        self.linked(ctx, self.record().row.quoted).await
    }

    /// Its direct replies, newest first.
    async fn replies(
        &self,
        filter: Option<FeedFilter>,
        first: Option<i32>,
        after: Option<String>,
        last: Option<i32>,
        before: Option<String>,
    ) -> Result<FeedConnection> {
        let replies = self.view.replies(&self.post, arguments::filter(filter));
        Ok(FeedConnection(Box::pin(replies.page(&Paging { first, after, last, before })).await?))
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

    /// The labels on it and on its author.
    async fn labels(&self) -> Vec<Label> {
        self.post.labels().map(Label::from).collect()
    }

    /// What an app gave as `extra`. On a chain, the post's JSON under `metadata`, and on Hive also `rshares`, `pendingPayout` and `paidOut`.
    async fn extra(&self, ctx: &Context<'_>) -> Option<Json<Value>> {
        let PostRecord { row, content, tally } = self.record();
        let stored = content.extra.as_ref().filter(|it| TextBudget::admits(ctx, it.len()));
        let mut extra = stored.and_then(|json| serde_json::from_str::<Value>(json).ok());
        if row.network == feedloom_entity::Network::Hive {
            let is_pending = !row.paid_out && tally.payout_version > row.cleared_version;
            let pending = if is_pending { tally.pending_payout } else { 0 };
            let extra = extra.get_or_insert_default();
            // A string, as rshares outgrow JavaScript's integers.
            extra["rshares"] = tally.rshares.to_string().into();
            extra["pendingPayout"] = format!("{}.{:03} HBD", pending / 1000, pending % 1000).into();
            extra["paidOut"] = row.paid_out.into();
        }
        extra.map(Json)
    }
}

/// A post, or why it cannot be shown.
#[derive(Union)]
pub enum PostResult {
    Post(Post),
    UnavailablePost(UnavailablePost),
}

/// Stands in for a parent or a quoted post that cannot be shown.
#[derive(SimpleObject)]
pub struct UnavailablePost {
    /// The post's reference.
    #[graphql(name = "ref")]
    reference: String,
    /// Why it cannot be shown.
    reason: UnavailableReason,
}

impl From<crate::feeds::Unavailable> for UnavailablePost {
    fn from(hidden: crate::feeds::Unavailable) -> Self {
        Self { reference: hidden.reference().to_owned(), reason: hidden.reason.into() }
    }
}

/// Why a post cannot be shown.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "crate::visibility::Absence")]
pub enum UnavailableReason {
    /// Its author deleted it.
    Deleted,
    /// A label removes it or its author.
    TakenDown,
    /// A block stands between it and the viewer, or its author shows it only to those signed in.
    Blocked,
    /// Its author is deactivated.
    AuthorInactive,
    /// It has not arrived.
    NotIndexed,
}
