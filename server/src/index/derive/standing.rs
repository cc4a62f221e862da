//! Whether each post and link counts, by the visibility rule with no viewer.

use feedloom_entity::link::Link;
use feedloom_entity::{account, post};

use crate::event::LinkKind;
use crate::index::batch::Batch;
use crate::reference;
use crate::rules::ranking::{link_merit, link_points, share_merit, share_points};
use crate::rules::visibility::{Audience, is_removed, post_labels};
use crate::store::Result;

/// What a post should contribute. Each field is one or two columns of [`post::Model`].
#[derive(Debug, Default, PartialEq)]
pub struct PostStanding {
    shown: bool,
    withheld: bool,
    shown_labels: Vec<String>,
    quoted_author: Option<i64>,
    /// Points and merit.
    to_parent: (i64, i64),
    to_quoted: (i64, i64),
}

impl PostStanding {
    pub fn is_recorded_on(&self, post: &post::Model) -> bool {
        (self.shown, self.withheld, &self.shown_labels, self.quoted_author)
            == (post.shown, post.withheld, &post.shown_labels, post.quoted_author)
            && self.to_parent == (post.reply_points, post.reply_merit)
            && self.to_quoted == (post.quote_points, post.quote_merit)
    }

    fn record_on(self, post: &mut post::Model) {
        (post.shown, post.withheld, *post.shown_labels, post.quoted_author) =
            (self.shown, self.withheld, self.shown_labels, self.quoted_author);
        (post.reply_points, post.reply_merit) = self.to_parent;
        (post.quote_points, post.quote_merit) = self.to_quoted;
    }
}

pub fn post_standing<'a>(
    post: &post::Model,
    author: Option<&account::Model>,
    other_post: impl Fn(i64) -> &'a post::Model,
) -> PostStanding {
    let quoted_author = post.quoted.and_then(|quoted| other_post(quoted).author);
    let outline = post.into();
    let is_seen_by = |audience: Audience| audience.post_absence(&outline, author).is_none();
    let Some(author) = author.filter(|_| is_seen_by(Audience::default())) else {
        let withheld = post.is_live() && !is_seen_by(Audience::WIDEST);
        return PostStanding { withheld, quoted_author, ..Default::default() };
    };
    let mut shown_labels: Vec<_> =
        post_labels(&outline, author).map(|label| label.value.clone()).collect();
    shown_labels.sort_unstable();
    let given = |target: Option<i64>| {
        target.map(&other_post).map_or((0, 0), |it| {
            (share_points(it, post.author), share_merit(it, post.author, post.weight))
        })
    };
    PostStanding {
        shown: true,
        withheld: false,
        shown_labels,
        quoted_author,
        to_parent: given(post.hangs_under()),
        to_quoted: given(post.quoted),
    }
}

/// Sets what a link should contribute, given whether it speaks for its pair and counts if it does.
pub fn set_link_standing(
    link: &mut Link,
    kind: LinkKind,
    post: Option<&post::Model>,
    listed: bool,
    counts: bool,
) {
    (link.listed, link.counted) = (listed, listed && counts);
    let counted_post = post.filter(|_| link.counted);
    (link.points, link.merit) = counted_post
        .map_or((0, 0), |post| (link_points(kind, link, post), link_merit(kind, link, post)));
    let honoured =
        post.map_or(Some(link.target), |post| post.author.filter(|_| post.is_listable()));
    link.notified =
        honoured.filter(|it| listed && kind.honours() && link.strength > 0 && *it != link.actor);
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
                standing.record_on(post);
            }
        }
        // Search takes these back, and needs their words.
        let is_back = |id: &i64| self.posts.before(*id).withheld && self.posts[*id].is_in_lists();
        self.contents.load(self.session, self.review.keys().copied().filter(is_back)).await
    }

    /// Returns whether it left any for later batches.
    pub(super) async fn load_links_under_review(&mut self) -> Result<bool> {
        let stored = self.review.keys().copied().filter(|id| !self.posts.is_new(*id));
        let mut replaced: Vec<_> =
            stored.filter(|id| self.is_replaced(*id) || self.clearings.contains_key(id)).collect();
        let is_settling = self.settle_links_later(&mut replaced).await?;
        for kind in LinkKind::ALL.into_iter().filter(|kind| kind.targets_post()) {
            self.load_links_to(kind, &replaced).await?;
        }
        Ok(is_settling)
    }

    pub(super) async fn review_links(&mut self) -> Result<()> {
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
            pair.drop_void(*key, &self.clearings, &self.accounts[key.actor], &self.posts);
            let speaker = speaker(key.kind, &pair.now, post);
            let counts = link_counts(
                key.kind,
                &self.accounts[key.actor],
                post.is_none().then(|| &self.accounts[key.target]),
            );
            let notified_since =
                pair.before.iter().find(|it| it.notified.is_some()).map(|it| it.notified_since);
            for (index, link) in pair.now.iter_mut().enumerate() {
                set_link_standing(link, key.kind, post, speaker == Some(index), counts);
                link.notified_since =
                    link.notified.map_or(0, |_| notified_since.unwrap_or(self.head.last_commit));
            }
        }
        Ok(())
    }
}
