//! Whether each post and link counts, by the visibility rule with no viewer.

use feedloom_entity::link::Link;
use feedloom_entity::{account, post};

use crate::event::LinkKind;
use crate::index::batch::Batch;
use crate::ranking::{link_points, share_points};
use crate::reference;
use crate::store::Result;
use crate::visibility::{Audience, is_removed, post_labels};

/// What a post should contribute. Each field is a column of [`post::Model`].
#[derive(Debug, Default, PartialEq)]
pub struct PostStanding {
    pub shown: bool,
    pub shown_labels: Vec<String>,
    pub reply_points: i64,
    pub quote_points: i64,
}

impl PostStanding {
    pub fn is_recorded_on(&self, post: &post::Model) -> bool {
        (self.shown, &self.shown_labels, self.reply_points, self.quote_points)
            == (post.shown, &post.shown_labels, post.reply_points, post.quote_points)
    }
}

pub fn post_standing<'a>(
    post: &post::Model,
    author: Option<&account::Model>,
    other_post: impl Fn(i64) -> &'a post::Model,
) -> PostStanding {
    let Some(author) = author.filter(|_| Audience::default().post_absence(post, author).is_none())
    else {
        return PostStanding::default();
    };
    let mut shown_labels: Vec<_> =
        post_labels(post, author).map(|label| label.value.clone()).collect();
    shown_labels.sort_unstable();
    let points = |target: Option<i64>| {
        target.map_or(0, |target| share_points(other_post(target), post.author))
    };
    PostStanding {
        shown: true,
        shown_labels,
        reply_points: points(post.hangs_under()),
        quote_points: points(post.quoted),
    }
}

/// Which of a pair's links speaks for it: the oldest in force, once its `post`, if any, is there.
pub fn speaker(kind: LinkKind, links: &[Link], post: Option<&post::Model>) -> Option<usize> {
    let in_force = links
        .iter()
        .enumerate()
        .filter(|(_, link)| kind.holds(link) && post.is_none_or(post::Model::is_live));
    in_force.min_by_key(|(_, link)| (link.at, &link.key)).map(|(index, _)| index)
}

/// Whether a listed link from `actor` is counted. `target` is the account that it leads to, if any.
pub fn link_counts(
    kind: LinkKind,
    actor: &account::Model,
    target: Option<&account::Model>,
) -> bool {
    let is_visible = |account| Audience::default().actor_absence(account).is_none();
    (kind.targets_post() || matches!(kind, LinkKind::Follow | LinkKind::Subscription))
        && is_visible(actor)
        && target.is_none_or(is_visible)
}

impl Batch<'_> {
    pub(super) async fn review_posts(&mut self) -> Result<()> {
        self.accounts
            .load(
                self.session,
                self.review.keys().filter_map(|id| self.posts[*id].author).collect::<Vec<_>>(),
            )
            .await?;
        for &id in self.review.keys() {
            let post = &self.posts[id];
            if let Some(owner) = post.author.filter(|_| reference::is_profile(&post.reference)) {
                self.accounts.edit(owner).profile_removed = is_removed(&post.labels);
            }
            let standing =
                post_standing(post, post.author.map(|author| &self.accounts[author]), |id| {
                    &self.posts[id]
                });
            let appears = standing.shown && !(post.shown && post.shown_since.is_some());
            if appears || !standing.is_recorded_on(post) {
                let post = self.posts.edit(id);
                if appears {
                    post.shown_since = Some(self.head.last_commit);
                }
                (post.shown, *post.shown_labels) = (standing.shown, standing.shown_labels);
                (post.reply_points, post.quote_points) =
                    (standing.reply_points, standing.quote_points);
            }
        }
        Ok(())
    }

    pub(super) async fn review_links(&mut self) -> Result<()> {
        let stored = self.review.keys().copied().filter(|id| !self.posts.is_new(*id));
        let (replaced, kept): (Vec<_>, Vec<_>) =
            stored.partition(|id| self.is_replaced(*id) || self.clearings.contains_key(id));
        for kind in LinkKind::ALL.into_iter().filter(|kind| kind.targets_post()) {
            self.load_links_to(kind, &replaced).await?;
        }
        // News of a post also goes to those who follow its reposters.
        let news: Vec<_> =
            kept.into_iter().filter(|id| self.head.served && self.is_news(*id)).collect();
        self.load_links_to(LinkKind::Repost, &news).await?;

        let (mut accounts, mut posts) = (Vec::new(), Vec::new());
        for (key, pair) in self.pairs.iter().filter(|(key, _)| key.has_target()) {
            accounts.extend((!pair.now.is_empty()).then_some(key.actor));
            if key.kind.targets_post() { &mut posts } else { &mut accounts }.push(key.target);
        }
        self.accounts.load(self.session, accounts).await?;
        self.posts.load(self.session, posts).await?;

        for (key, pair) in &mut self.pairs {
            if !key.has_target() || pair.now.is_empty() {
                continue;
            }
            let post = key.kind.targets_post().then(|| &self.posts[key.target]);
            pair.drop_void(*key, &self.clearings, &self.accounts[key.actor]);
            let speaker = speaker(key.kind, &pair.now, post);
            let counts = link_counts(
                key.kind,
                &self.accounts[key.actor],
                post.is_none().then(|| &self.accounts[key.target]),
            );
            for (index, link) in pair.now.iter_mut().enumerate() {
                link.listed = speaker == Some(index);
                link.counted = link.listed && counts;
                link.points = post
                    .filter(|_| link.counted)
                    .map_or(0, |post| link_points(key.kind, link, post));
            }
        }
        Ok(())
    }
}
