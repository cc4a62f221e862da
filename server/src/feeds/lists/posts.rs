//! Lists of posts: which stored lists each feed reads, and which of their posts it keeps.

use std::sync::Arc;

use feedloom_entity::Network;
use foldhash::HashSet;

use crate::feeds::cache::records::Follows;
use crate::feeds::paging::cursor::ListIdentity;
use crate::feeds::paging::pager::List;
use crate::feeds::paging::scan::{Candidate, Stretch};
use crate::feeds::{AccountRecord, Error, Filter, Page, Paging, Result, View, VisiblePost};
use crate::rules::lists::{ListKind, Topic, is_own_blog_post};
use crate::rules::visibility::is_private;
use crate::sql;
use crate::store::any_of;
use crate::text::{tag_name, without_nul};

/// Above the first stretch of any reader: `recommended` and trends want 500 posts.
const LONG_SKIP: usize = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    New,
    Hot,
    Trending,
    /// Only of a category, a tag or a community.
    Top,
    /// Only of everything.
    Recommended,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplySort {
    New,
    Old,
    Top,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AuthorFeed {
    Blog,
    Posts,
    Replies,
    RepliesReceived,
    Media,
    Likes,
}

/// A feed, by the names that people type.
#[derive(Clone, Debug)]
pub enum Selector {
    Everything(Sort),
    Category(String, Sort),
    Tag(String, Sort),
    Community(String, Sort),
    /// The communities that an account subscribes to.
    Subscribed(String, Sort),
    Following(String),
    Mentions(String),
    Author(String),
    /// Replies at any depth. No stored list holds them, so it can only be subscribed to.
    Thread(String),
}

impl Selector {
    /// The account that it names, as typed.
    pub(in crate::feeds) fn account(&self) -> Option<&str> {
        match self {
            Self::Community(typed, _)
            | Self::Subscribed(typed, _)
            | Self::Following(typed)
            | Self::Mentions(typed)
            | Self::Author(typed) => Some(typed),
            Self::Everything(_) | Self::Category(..) | Self::Tag(..) | Self::Thread(_) => None,
        }
    }
}

#[derive(Clone)]
pub struct FeedItem {
    pub post: VisiblePost,
    pub reposted_by: Option<Arc<AccountRecord>>,
}

/// A feed whose names have been looked up.
pub struct Feed {
    pub(in crate::feeds) view: View,
    pub(in crate::feeds) origin: Origin,
    pub(in crate::feeds) filter: Filter,
    identity: Option<ListIdentity>,
    is_ascending: bool,
    /// The topics that it would read, and that no post has had yet.
    pub(in crate::feeds) new_topics: Vec<String>,
    /// The account whose follows or subscriptions chose its lists.
    pub(in crate::feeds) follower: Option<i64>,
}

pub(in crate::feeds) enum Origin {
    /// Stored lists of one kind, merged.
    Lists(ListKind, Vec<i64>),
    Author(ListKind, Arc<AccountRecord>),
    Following(Arc<Follows>),
    Thread(i64),
    /// Of an account, by id.
    Likes(i64),
    /// The posts that hold all of these phrases.
    Search(Vec<Vec<String>>),
}

impl View {
    pub async fn feed(&self, selector: &Selector, filter: Filter) -> Result<Feed> {
        let nothing = |filter| self.empty_feed(filter);
        match selector {
            Selector::Everything(Sort::Top) => {
                Err(Error::bad_input("only a category, a tag or a community has a top order"))
            }
            Selector::Category(_, Sort::Recommended)
            | Selector::Tag(_, Sort::Recommended)
            | Selector::Community(_, Sort::Recommended)
            | Selector::Subscribed(_, Sort::Recommended) => {
                Err(Error::bad_input("only the feed of everything has a recommended order"))
            }
            Selector::Everything(sort) => {
                let language = filter.language.clone();
                let networks = Network::ALL
                    .into_iter()
                    .filter(|it| filter.network.is_none_or(|wanted| wanted == *it));
                let topic = |network| {
                    language
                        .as_deref()
                        .map_or(Topic::Network(network), |it| Topic::Language(network, it))
                };
                self.topic_feed(
                    "everything",
                    &networks.map(topic).collect::<Vec<_>>(),
                    *sort,
                    filter,
                )
                .await
            }
            Selector::Category(name, sort) | Selector::Tag(name, sort) => {
                let name = tag_name(&without_nul(name.clone())).unwrap_or_default();
                let topic = if matches!(selector, Selector::Tag(..)) {
                    Topic::Tag(&name)
                } else {
                    Topic::Category(&name)
                };
                self.topic_feed(&topic.name(), &[topic], *sort, filter).await
            }
            Selector::Community(typed, sort) => match self.find_account(typed).await? {
                Some(owner) => self.community_feed(&owner, *sort, filter).await,
                None => Ok(nothing(filter)),
            },
            Selector::Subscribed(typed, sort) => {
                let Some(account) = self.find_account(typed).await? else {
                    return Ok(nothing(filter));
                };
                let sql = sql!("SELECT target FROM subscription WHERE actor = $1 AND listed");
                let communities =
                    self.feeds().store.reader().integers(sql, vec![account.row.id.into()]).await?;
                let topics: Vec<_> =
                    communities.into_iter().map(|[id]| Topic::Community(id)).collect();
                let name = format!("subscribed:{}", account.row.id);
                let view = self.on_behalf_of(&account).await?;
                Ok(Feed {
                    follower: Some(account.row.id),
                    ..view.topic_feed(&name, &topics, *sort, filter).await?
                })
            }
            Selector::Mentions(typed) => {
                let Some(account) = self.find_account(typed).await? else {
                    return Ok(nothing(filter));
                };
                let topic = Topic::Mention(&account.row.reference);
                self.on_behalf_of(&account)
                    .await?
                    .topic_feed(&topic.name(), &[topic], Sort::New, filter)
                    .await
            }
            Selector::Following(typed) => {
                let Some(account) = self.find_account(typed).await? else {
                    return Ok(nothing(filter));
                };
                let origin = Origin::Following(self.feeds().record(account.row.id).await?);
                let identity = ListIdentity::of("following", "", account.row.id);
                let view = self.on_behalf_of(&account).await?;
                Ok(Feed {
                    follower: Some(account.row.id),
                    ..view.feed_of(origin, identity, filter)
                })
            }
            // Hidden or not: its subscribers must hear that its posts have gone.
            Selector::Author(typed) => Ok(match self.find_any_account(typed).await? {
                Some(account) => self.author_feed(account, AuthorFeed::Blog, filter),
                None => nothing(filter),
            }),
            // A thread outlives its first post, so that may be hidden.
            Selector::Thread(typed) => Ok(match self.find_any_post(typed).await? {
                Some(root) => Feed { origin: Origin::Thread(root), ..nothing(filter) },
                None => nothing(filter),
            }),
        }
    }

    pub(in crate::feeds) fn feed_of(
        &self,
        origin: Origin,
        identity: ListIdentity,
        filter: Filter,
    ) -> Feed {
        Feed { origin, identity: Some(identity), ..self.empty_feed(filter) }
    }

    pub(in crate::feeds) fn empty_feed(&self, filter: Filter) -> Feed {
        let origin = Origin::Lists(ListKind::TopicNew, Vec::new());
        Feed {
            view: self.clone(),
            origin,
            filter,
            identity: None,
            is_ascending: false,
            new_topics: Vec::new(),
            follower: None,
        }
    }

    pub fn author_feed(
        &self,
        account: Arc<AccountRecord>,
        kind: AuthorFeed,
        filter: Filter,
    ) -> Feed {
        let (id, is_open) = (account.row.id, self.can_see_acts_of(&account));
        let own = |kind: ListKind| {
            (Origin::Author(kind, account), ListIdentity::of("list", "", kind.of(id)))
        };
        let (origin, identity) = match kind {
            AuthorFeed::Blog => own(ListKind::Blog),
            AuthorFeed::Posts => own(ListKind::Posts),
            AuthorFeed::Replies => own(ListKind::Replies),
            AuthorFeed::RepliesReceived => own(ListKind::RepliesReceived),
            AuthorFeed::Media => own(ListKind::Media),
            AuthorFeed::Likes => (Origin::Likes(id), ListIdentity::of("likes", "", id)),
        };
        Feed { origin, identity: is_open.then_some(identity), ..self.nested().empty_feed(filter) }
    }

    pub fn replies(&self, post: &VisiblePost, sort: ReplySort, filter: Filter) -> Feed {
        let id = post.record.outline.id;
        match sort {
            ReplySort::New => self.owned_list(ListKind::Children, id, filter),
            ReplySort::Top => self.owned_list(ListKind::ChildrenTop, id, filter),
            ReplySort::Old => {
                let identity = Some(ListIdentity::of("oldest", "", id));
                Feed {
                    identity,
                    is_ascending: true,
                    ..self.owned_list(ListKind::Children, id, filter)
                }
            }
        }
    }

    pub fn quotes(&self, post: &VisiblePost, filter: Filter) -> Feed {
        self.owned_list(ListKind::Quotes, post.record.outline.id, filter)
    }

    pub fn pinned(&self, community: &AccountRecord, filter: Filter) -> Feed {
        self.owned_list(ListKind::Pinned, community.row.id, filter)
    }

    pub async fn community_feed(
        &self,
        community: &AccountRecord,
        sort: Sort,
        filter: Filter,
    ) -> Result<Feed> {
        let topic = Topic::Community(community.row.id);
        self.nested().topic_feed(&topic.name(), &[topic], sort, filter).await
    }

    fn owned_list(&self, kind: ListKind, owner: i64, filter: Filter) -> Feed {
        let list = kind.of(owner);
        self.nested().feed_of(
            Origin::Lists(kind, vec![list]),
            ListIdentity::of("list", "", list),
            filter,
        )
    }

    async fn topic_feed(
        &self,
        name: &str,
        topics: &[Topic<'_>],
        sort: Sort,
        filter: Filter,
    ) -> Result<Feed> {
        let kind = match sort {
            Sort::New => ListKind::TopicNew,
            Sort::Hot => ListKind::TopicHot,
            Sort::Trending => ListKind::TopicTrending,
            Sort::Top => ListKind::TopicTop,
            Sort::Recommended => ListKind::TopicRecommended,
        };
        let (ids, new_topics) = self.topic_ids(topics).await?;
        let origin = Origin::Lists(kind, ids.into_iter().map(|topic| kind.of(topic)).collect());
        Ok(Feed {
            new_topics,
            ..self.feed_of(origin, ListIdentity::of("topic", name, kind as i64), filter)
        })
    }

    /// A public account's own feeds apply its mutes and blocks, unless someone else is the viewer.
    pub(in crate::feeds) async fn on_behalf_of(
        &self,
        account: &Arc<AccountRecord>,
    ) -> Result<Self> {
        if self.has_viewer() || is_private(account.row.network) {
            return Ok(self.clone());
        }
        self.seen_by(account.clone(), true).await
    }
}

impl Feed {
    pub async fn page(&self, paging: &Paging) -> Result<Page<FeedItem>> {
        self.view.page(self, paging).await
    }

    /// For each of these posts, its item if this feed would show it now, given that a list that the
    /// feed reads holds it. The item comes with the time of its entry, where the feed decides that.
    pub(in crate::feeds) async fn items(
        &self,
        ids: &[i64],
    ) -> Result<Vec<Option<(FeedItem, Option<i64>)>>> {
        let posts = self
            .view
            .posts(ids)
            .await?
            .into_iter()
            .map(|post| post.ok().filter(|post| self.keeps(post)));
        let item = |post: VisiblePost| {
            let reposted_by = match &self.origin {
                Origin::Author(ListKind::Blog, owner)
                    if !is_own_blog_post(&post.record.outline, owner.row.id) =>
                {
                    Some(owner.clone())
                }
                _ => None,
            };
            (FeedItem { post, reposted_by }, None)
        };
        match &self.origin {
            Origin::Following(follows) => {
                self.view.earliest_entries(follows, posts.collect()).await
            }
            _ => Ok(posts.map(|post| post.map(item)).collect()),
        }
    }

    pub(in crate::feeds) fn keeps(&self, post: &VisiblePost) -> bool {
        self.is_open()
            && !post.record.outline.is_ad
            && self.filter.keeps(post)
            && !self.mutes(post.author.row.id)
    }

    /// Whoever opens a muted account's own page wants to see it.
    pub(in crate::feeds) fn mutes(&self, author: i64) -> bool {
        self.view.audience().mutes(author)
            && !matches!(&self.origin, Origin::Author(_, owner) if owner.row.id == author)
    }

    pub(in crate::feeds) fn shuns(&self, account: i64) -> bool {
        self.mutes(account) || self.view.audience().blocks(account)
    }

    /// One mute can hide any number of posts. So once the pager is skipping a long way, it rules
    /// these out by their authors alone, which takes a tenth of the time and fills no cache.
    async fn shunned_among(&self, posts: &[i64]) -> Result<HashSet<i64>> {
        if posts.len() < LONG_SKIP || !self.view.audience().shuns_anyone() {
            return Ok(HashSet::default());
        }
        let sql = sql!("SELECT id, author FROM post WHERE id = ANY($1) AND author IS NOT NULL");
        let found = self
            .view
            .feeds()
            .store
            .reader()
            .integers(sql, vec![any_of(posts.iter().copied())])
            .await?;
        Ok(found.into_iter().filter(|[_, author]| self.shuns(*author)).map(|[id, _]| id).collect())
    }

    /// Whether the feed's owner, if it has one, exists and can be seen.
    pub(in crate::feeds) fn is_open(&self) -> bool {
        self.identity.is_some() || matches!(self.origin, Origin::Thread(_))
    }
}

impl List for Feed {
    type Item = FeedItem;

    fn identity(&self) -> Option<ListIdentity> {
        self.identity
    }

    fn walks_one_commit(&self) -> bool {
        matches!(self.origin, Origin::Lists(kind, _) if kind.ranking().is_some())
    }

    fn is_ascending(&self) -> bool {
        self.is_ascending
    }

    async fn candidates(&self, stretch: Stretch) -> Result<Vec<Candidate>> {
        match &self.origin {
            Origin::Lists(kind, lists) if kind.ranking().is_some() => {
                self.view.ranked_entries(lists, stretch).await
            }
            Origin::Lists(_, lists) => self.view.entries(lists, stretch).await,
            Origin::Author(kind, owner) => {
                self.view.entries(&[kind.of(owner.row.id)], stretch).await
            }
            Origin::Following(follows) => self.view.followed_entries(follows, stretch).await,
            Origin::Thread(_) => Ok(Vec::new()),
            Origin::Likes(account) => self.view.liked(*account, stretch).await,
            Origin::Search(phrases) => self.view.matches(phrases, stretch).await,
        }
    }

    async fn admit(&self, candidates: &[Candidate]) -> Result<Vec<Option<FeedItem>>> {
        let mut ids = Candidate::ids(candidates);
        let shunned = self.shunned_among(&ids).await?;
        ids.retain(|id| !shunned.contains(id));
        let mut items = self.items(&ids).await?.into_iter();
        let belongs = |candidate: &Candidate, item: &FeedItem, at: Option<i64>| {
            let is_placed_by_serial = !matches!(self.origin, Origin::Likes(_) | Origin::Search(_));
            (!is_placed_by_serial || item.post.record.outline.serial == candidate.position.serial)
                && !self.view.came_later(&item.post)
                && at.is_none_or(|at| at == candidate.position.at)
        };
        let admit = |candidate: &Candidate| {
            let found = (!shunned.contains(&candidate.id)).then(|| items.next())??;
            found.filter(|(item, at)| belongs(candidate, item, *at)).map(|(item, _)| item)
        };
        Ok(candidates.iter().map(admit).collect())
    }
}
