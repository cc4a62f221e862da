//! What the last few commits touched.
//!
//! A read that a commit overtakes may be out of date, but only if that commit touched its rows.
//! Dropping every such read would leave the caches empty under frequent commits.

use std::collections::VecDeque;
use std::sync::Arc;

use feedloom_entity::commit_log::Touched;

const MAX_COMMITS: usize = 256;
/// Of the posts and accounts that they touched.
const MAX_ROWS: usize = 200_000;

pub struct Evictions {
    /// Nothing cached is older than this commit.
    pub commit: i64,
    /// Of the commits up to that one, the latest last.
    recent: VecDeque<Arc<Touched>>,
    rows: usize,
}

fn rows(touched: &Touched) -> usize {
    touched.posts.len() + touched.accounts.len()
}

impl Evictions {
    pub fn starting_at(commit: i64) -> Self {
        Self { commit, recent: VecDeque::new(), rows: 0 }
    }

    pub fn add_next(&mut self, touched: Touched) {
        self.commit += 1;
        self.rows += rows(&touched);
        self.recent.push_back(touched.into());
        while self.recent.len() > MAX_COMMITS || self.rows > MAX_ROWS {
            self.rows -= self.recent.pop_front().map_or(0, |oldest| rows(&oldest));
        }
    }

    /// Those of the commits after this one, unless some are no longer kept.
    pub fn since(&self, commit: i64) -> Option<impl Iterator<Item = &Arc<Touched>>> {
        let count = usize::try_from(self.commit - commit).ok()?;
        Some(self.recent.range(self.recent.len().checked_sub(count)?..))
    }

    /// Whether what was read after `commit` is still current.
    pub fn is_still_current(&self, commit: i64, is_touched: impl Fn(&Touched) -> bool) -> bool {
        self.since(commit).is_some_and(|mut later| !later.any(|touched| is_touched(touched)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_is_spared_only_if_no_later_commit_can_have_touched_it() {
        let mut evictions = Evictions::starting_at(10);
        let touching = |post| Touched { posts: vec![post], ..Default::default() };
        let spares = |it: &Evictions, commit, post| {
            it.is_still_current(commit, |it| it.posts.contains(&post))
        };
        evictions.add_next(touching(1));
        evictions.add_next(touching(2));
        assert_eq!([1, 2, 3].map(|post| spares(&evictions, 10, post)), [false, false, true]);
        assert_eq!(
            [9, 10, 11, 12].map(|commit| spares(&evictions, commit, 1)),
            [false, false, true, true]
        );

        evictions.add_next(Touched { posts: vec![0; MAX_ROWS + 1], ..Default::default() });
        assert_eq!([12, 13].map(|commit| spares(&evictions, commit, 3)), [false, true]);
    }
}
