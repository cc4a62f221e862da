//! Depth, root, category and community, which flow down a thread whichever end of it arrives first.

use feedloom_entity::post;
use foldhash::HashSet;

use crate::index::batch::Batch;
use crate::store::{Result, any_of, tables};

impl Batch<'_> {
    pub(super) async fn place_in_threads(&mut self) -> Result<()> {
        self.review_dependants().await?;

        let reviewed: Vec<_> = self.review.keys().copied().collect();
        let linked = reviewed.iter().flat_map(|id| [&self.posts[*id], self.posts.before(*id)]);
        let (parents, quoted): (Vec<_>, Vec<_>) =
            linked.map(|post| (post.parent, post.quoted)).unzip();
        self.load_ancestors(parents.into_iter().flatten().collect()).await?;
        self.posts.load(self.session, quoted.into_iter().flatten()).await?;

        let mut placed = HashSet::default();
        let mut path = Vec::new();
        for id in reviewed {
            let mut next = Some(id);
            while let Some(id) = next.filter(|id| placed.insert(*id)) {
                path.push(id);
                next = self.posts[id].hangs_under();
            }
            while let Some(id) = path.pop() {
                self.place(id);
            }
        }
        Ok(())
    }

    /// Brings under review what was waiting for a post that has arrived, or inherits from an edited one.
    async fn review_dependants(&mut self) -> Result<()> {
        const DESCENDANTS: &str = "id IN (WITH RECURSIVE down (id) AS (SELECT id FROM post WHERE parent = ANY($1) \
            UNION SELECT post.id FROM down JOIN post ON post.parent = down.id) SELECT id FROM down)";
        let stored = self.review.keys().copied().filter(|id| !self.posts.is_new(*id));
        let sources: Vec<_> = stored
            .filter(|id| {
                let (before, now) = (self.posts.before(*id), &self.posts[*id]);
                before.serial != now.serial || before.category != now.category
            })
            .collect();
        if sources.is_empty() {
            return Ok(());
        }
        for condition in [DESCENDANTS, "quoted = ANY($1)"] {
            let found = tables::POSTS
                .find(self.session, condition, vec![any_of(sources.iter().copied())])
                .await?;
            found.iter().for_each(|post| self.mark_for_review(post.id));
            self.posts.hold(found);
        }
        Ok(())
    }

    fn place(&mut self, id: i64) {
        let post = &self.posts[id];
        let place = Place::of(post, post.hangs_under().map(|parent| &self.posts[parent]));
        if !place.is_recorded_on(post) {
            let Place { depth, root, category, community, parent_author } = place;
            let category = category.cloned();
            let post = self.posts.edit(id);
            (post.depth, post.root, post.category, post.community, post.parent_author) =
                (depth, root, category, community, parent_author);
        }
    }
}

/// What a post takes from the one that it hangs under.
#[derive(PartialEq)]
pub struct Place<'a> {
    depth: i64,
    root: Option<i64>,
    category: Option<&'a String>,
    community: Option<i64>,
    parent_author: Option<i64>,
}

impl<'a> Place<'a> {
    pub fn of(post: &'a post::Model, parent: Option<&'a post::Model>) -> Self {
        match parent {
            Some(parent) => Self {
                depth: parent.depth + 1,
                root: parent.root.or(Some(parent.id)),
                parent_author: parent.author.or(post.parent_author),
                ..Self::on(parent)
            },
            // A pruned post has left its thread, but its replies keep their places.
            None if post.state == post::State::Placeholder => Self::on(post),
            None if post.closes_cycle => {
                Self { depth: 1, root: None, category: None, community: None, parent_author: None }
            }
            None => Self { depth: 0, root: None, parent_author: None, ..Self::on(post) },
        }
    }

    fn on(post: &'a post::Model) -> Self {
        Self {
            depth: post.depth,
            root: post.root,
            category: post.category.as_ref(),
            community: post.community,
            parent_author: post.parent_author,
        }
    }

    pub fn is_recorded_on(&self, post: &post::Model) -> bool {
        *self == Place::on(post)
    }
}
