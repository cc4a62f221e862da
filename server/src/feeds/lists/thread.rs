//! Going up a thread, and paging down all of it.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::feeds::paging::cursor::ListIdentity;
use crate::feeds::paging::pager::List;
use crate::feeds::paging::scan::{Candidate, Position, Stretch, Window, scan};
use crate::feeds::{
    Error, Feed, Filter, Page, Paging, PostRecord, ReplySort, Result, Unavailable, View,
    VisiblePost,
};
use crate::rules::visibility::Absence;

pub const MAX_ANCESTORS: usize = 100;
const LEFT_THREAD: Error =
    Error::CursorExpired("the cursor's post has left this thread; start again from the first page");

/// A reply at any depth, or a stub that holds the place of one whose own replies the public can see.
#[derive(Clone)]
pub struct ThreadItem {
    /// One for a direct reply.
    pub depth: i64,
    pub post: Result<VisiblePost, Unavailable>,
}

/// Each reply, oldest first, followed by its own.
struct Tree {
    root: Arc<PostRecord>,
    /// The root's direct replies, for the view and the filter that it has.
    replies: Feed,
}

/// The replies to one post that a walk has still to visit.
struct Level {
    parent: i64,
    after: Position,
    fetched: VecDeque<Arc<PostRecord>>,
    has_more: bool,
}

fn place(post: &PostRecord) -> Position {
    Position { rank: 0, at: post.row.created_at, serial: post.row.id }
}

impl View {
    /// The nearest of the posts above `post`, the highest first.
    pub async fn ancestors(
        &self,
        post: &VisiblePost,
    ) -> Result<Vec<Result<VisiblePost, Unavailable>>> {
        let (mut above, mut next) = (Vec::new(), post.record.row.hangs_under());
        while let Some(id) = next.filter(|_| above.len() < MAX_ANCESTORS) {
            next = self.post_records(&[id]).await?[0].row.hangs_under();
            above.push(id);
        }
        above.reverse();
        self.posts(&above).await
    }

    pub async fn descendants(
        &self,
        post: &VisiblePost,
        filter: Filter,
        paging: &Paging,
    ) -> Result<Page<ThreadItem>> {
        let replies = self.replies(post, ReplySort::Old, filter);
        self.page(&Tree { root: post.record.clone(), replies }, paging).await
    }
}

impl Tree {
    /// Counts leave out accounts that only a verified viewer may see, so for one they rule nothing out.
    fn may_hold_more(&self, post: &PostRecord, than: i64) -> bool {
        post.tally.descendants > than
            || self.replies.view.audience().sees_more_than_counted(post.row.network)
    }

    fn below(&self, post: &PostRecord) -> Level {
        Level {
            parent: post.row.id,
            after: Position::MIN,
            fetched: VecDeque::new(),
            has_more: self.may_hold_more(post, 0),
        }
    }

    /// The post at a cursor, which may have been made again elsewhere since.
    async fn post_at(&self, id: i64) -> Result<Arc<PostRecord>> {
        let (post, root) =
            (self.replies.view.post_records(&[id]).await?.swap_remove(0), &self.root.row);
        let is_inside = post.row.depth > root.depth && post.row.root == root.root.or(Some(root.id));
        if is_inside { Ok(post) } else { Err(LEFT_THREAD) }
    }

    /// The parent of `child`, and its replies after that one.
    async fn climb(&self, child: &PostRecord) -> Result<(Arc<PostRecord>, Level)> {
        let parent = child.row.hangs_under().filter(|_| child.row.depth > self.root.row.depth);
        let parent: Arc<PostRecord> =
            self.replies.view.feeds().record(parent.ok_or(LEFT_THREAD)?).await?;
        let has_more =
            self.may_hold_more(&parent, child.tally.descendants + i64::from(child.row.shown));
        let level = Level { after: place(child), has_more, ..self.below(&parent) };
        Ok((parent, level))
    }

    async fn fetch(&self, level: &mut Level, limit: usize) -> Result<()> {
        // Not the stored list of replies, which lacks the deleted ones that others hang under.
        let scan = scan!(
            "SELECT CAST(0 AS BIGINT) AS rank, created_at, id AS serial, id FROM post WHERE parent = $1 \
             AND (created_at, id) > ($7, $8) AND NOT closes_cycle" order by "created_at", "id"
        );
        let (view, window) = (
            &self.replies.view,
            Window { upper: Position::MAX, lower: level.after, backward: true },
        );
        let found = view.merged(scan, &[level.parent], view.stretch(window, limit)).await?;
        level.has_more = found.len() == limit;
        level.after = found.last().map_or(level.after, |last| last.position);
        level.fetched = view.post_records(&Candidate::ids(&found)).await?.into();
        Ok(())
    }
}

impl List for Tree {
    type Item = ThreadItem;

    fn identity(&self) -> Option<ListIdentity> {
        Some(ListIdentity::of("tree", "", self.root.row.id))
    }

    /// A place here only names a post, whose own place in the thread says what follows it.
    async fn candidates(&self, Stretch { window, limit, .. }: Stretch) -> Result<Vec<Candidate>> {
        let mut top = match window.upper {
            Position::MAX => self.root.clone(),
            after => self.post_at(after.serial).await?,
        };
        let (mut levels, mut found) = (vec![self.below(&top)], Vec::new());
        while found.len() < limit {
            // The way back up is found only as it is needed, as a thread can be thousands deep.
            let Some(level) = levels.last_mut() else {
                if top.row.id == self.root.row.id {
                    break;
                }
                let (parent, level) = self.climb(&top).await?;
                (top, levels) = (parent, vec![level]);
                continue;
            };
            match level.fetched.pop_front() {
                Some(post) => {
                    found.push(Candidate { position: place(&post), id: post.row.id });
                    levels.push(self.below(&post));
                }
                None if level.has_more => self.fetch(level, limit - found.len()).await?,
                None => drop(levels.pop()),
            }
        }
        Ok(found)
    }

    async fn admit(&self, candidates: &[Candidate]) -> Result<Vec<Option<ThreadItem>>> {
        let item = |post: Result<VisiblePost, Unavailable>| {
            let post = post.and_then(|post| {
                if self.replies.keeps(&post) {
                    Ok(post)
                } else {
                    Err(Unavailable { record: post.record, reason: Absence::Filtered })
                }
            });
            let (record, is_listed) = match &post {
                Ok(post) => (&post.record, !self.replies.view.came_later(post)),
                Err(stub) => (&stub.record, stub.record.tally.descendants > 0),
            };
            let depth = record.row.depth - self.root.row.depth;
            is_listed.then_some(ThreadItem { depth, post })
        };
        Ok(self
            .replies
            .view
            .posts(&Candidate::ids(candidates))
            .await?
            .into_iter()
            .map(item)
            .collect())
    }
}
