//! The following feed, merged at read time from the followed accounts' own lists.
//!
//! Writing each post to every follower would cost a thousand rows. No one SQL plan suits both two
//! dormant follows and five thousand busy ones, but a merge in memory does.

use itertools::Itertools;

use crate::feeds::cache::newest::Second;
use crate::feeds::cache::records::{Blog, Follows, Reposters};
use crate::feeds::paging::scan::{Candidate, Stretch};
use crate::feeds::{FeedItem, Result, View, VisiblePost};
use crate::rules::lists::{ListKind, is_own_blog_post, repost_time};
use crate::sql;
use crate::store::any_of;

/// A post with more reposts than this gains them too fast for a cached list of reposters to pay.
const MAX_CACHED_REPOSTS: i64 = 2000;
const MAX_FIRST_STRIDE: usize = 1000;

impl View {
    pub(in crate::feeds) async fn followed_entries(
        &self,
        follows: &Follows,
        stretch: Stretch,
    ) -> Result<Vec<Candidate>> {
        let (upper, limit) = (Second::of(stretch.window.upper.at), stretch.limit);
        let mut unopened = self.feeds().caches.newest.bounds(&follows.0, upper);
        let (mut found, mut cut_off) = (Vec::with_capacity(3 * limit), Vec::new());
        // Nothing is known of these, so they may have nothing for the page.
        let unbounded = unopened.iter().filter(|it| it.0 == upper).count();
        let (mut contested, mut stride) = (stretch, unbounded.min(MAX_FIRST_STRIDE) + limit);
        // Those who wrote last go first. They fill the page, which rules out nearly all the others.
        while !unopened.is_empty() {
            let latest: Vec<_> = unopened.iter().copied().k_largest_relaxed(stride).collect();
            let accounts: Vec<_> = latest.iter().map(|(_, account)| *account).collect();
            for (account, blog) in
                accounts.iter().zip(self.feeds().records::<Blog>(&accounts).await?)
            {
                blog.read(contested, &mut found);
                cut_off.extend(blog.cut_off_at().map(|oldest| (oldest, *account)));
                if found.len() >= 2 * limit {
                    contested = stretch.keep_first(&mut found);
                }
            }
            contested = stretch.keep_first(&mut found);
            let lower = Second::of(contested.window.lower.at);
            unopened.retain(|it| it.0 >= lower && Some(it) < latest.last());
            stride *= 4;
        }
        let deeper = cut_off.into_iter().filter(|(oldest, _)| *oldest > contested.window.lower);
        let deeper: Vec<_> = deeper.map(|(_, account)| ListKind::Blog.of(account)).collect();
        if !deeper.is_empty() {
            found.extend(self.entries(&deeper, contested).await?);
            stretch.keep_first(&mut found);
        }
        Ok(found)
    }

    /// For each post, the first entry that a followed account gave it, and that entry's time.
    pub(in crate::feeds) async fn earliest_entries(
        &self,
        follows: &Follows,
        posts: Vec<Option<VisiblePost>>,
    ) -> Result<Vec<Option<(FeedItem, Option<i64>)>>> {
        let mut entries = vec![None; posts.len()];
        let mut reposted = Vec::new();
        for (index, post) in
            posts.into_iter().enumerate().filter_map(|(index, post)| Some((index, post?)))
        {
            let (outline, author) = (&post.record.outline, post.author.row.id);
            if follows.contains(author) && is_own_blog_post(outline, author) {
                let at = outline.created_at;
                entries[index] = Some((FeedItem { post, reposted_by: None }, Some(at)));
            } else {
                reposted.push((index, post));
            }
        }

        let reposts =
            self.followed_reposts(follows, reposted.iter().map(|(_, post)| post).collect()).await?;
        let mut undecided: Vec<_> = reposted.into_iter().zip(reposts).collect();
        // Nearly always one round: another follows only where the earliest reposter is hidden.
        loop {
            undecided.retain(|(_, reposts)| !reposts.is_empty());
            if undecided.is_empty() {
                return Ok(entries);
            }
            let earliest: Vec<_> =
                undecided.iter_mut().filter_map(|(_, reposts)| reposts.pop()).collect();
            let accounts = self
                .account_records(&earliest.iter().map(|(_, account)| *account).collect::<Vec<_>>())
                .await?;
            for ((((index, post), reposts), (at, _)), account) in
                undecided.iter_mut().zip(earliest).zip(accounts)
            {
                if self.can_see_acts_of(&account) && !self.audience().mutes(account.row.id) {
                    entries[*index] = Some((
                        FeedItem { post: post.clone(), reposted_by: Some(account) },
                        Some(at),
                    ));
                    reposts.clear();
                }
            }
        }
    }

    /// For each post, the times and accounts of its reposts among `follows`, latest first.
    pub(in crate::feeds) async fn followed_reposts(
        &self,
        follows: &Follows,
        posts: Vec<&VisiblePost>,
    ) -> Result<Vec<Vec<(i64, i64)>>> {
        let (viral, ordinary): (Vec<_>, Vec<_>) =
            posts.iter().copied().partition(|post| is_viral(post));
        let ids = |posts: Vec<&VisiblePost>| {
            posts.iter().map(|post| post.record.outline.id).collect::<Vec<_>>()
        };
        let mut cached = self.feeds().records::<Reposters>(&ids(ordinary)).await?.into_iter();
        let mut probed = Vec::<[i64; 3]>::new();
        if !viral.is_empty() {
            let sql = sql!(
                "SELECT target, actor, at FROM repost WHERE actor = ANY($1) AND target = ANY($2) AND listed"
            );
            let parameters = vec![any_of(follows.0.iter().copied()), any_of(ids(viral))];
            probed = self.feeds().store.reader().integers(sql, parameters).await?;
        }

        let reposts_of = |post: &VisiblePost| {
            let row = &post.record.row;
            let found = match (!is_viral(post)).then(|| cached.next()).flatten() {
                Some(reposters) => among(&reposters, follows),
                None => probed
                    .iter()
                    .filter(|[target, ..]| *target == row.id)
                    .map(|&[_, actor, at]| [actor, at])
                    .collect(),
            };
            let mut reposts: Vec<_> =
                found.into_iter().map(|[actor, at]| (repost_time(row, at), actor)).collect();
            reposts.sort_unstable_by(|a, b| b.cmp(a));
            reposts
        };
        Ok(posts.into_iter().map(reposts_of).collect())
    }
}

fn is_viral(post: &VisiblePost) -> bool {
    post.record.tally.reposts > MAX_CACHED_REPOSTS
}

/// Walks the shorter of the two sorted lists and searches the longer.
fn among(reposters: &Reposters, follows: &Follows) -> Vec<[i64; 2]> {
    if reposters.0.len() <= follows.0.len() {
        return reposters.0.iter().copied().filter(|[actor, _]| follows.contains(*actor)).collect();
    }
    let find = |account: &i64| reposters.0.binary_search_by_key(account, |[actor, _]| *actor).ok();
    follows.0.iter().filter_map(find).map(|index| reposters.0[index]).collect()
}
