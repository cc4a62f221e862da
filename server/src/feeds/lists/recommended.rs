//! `recommended` for one account: the top of the shared list, with what its follows engaged with lifted.
//!
//! Likes keep no history, so the first page decides the lifts and every cursor carries them.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;

use crate::feeds::cache::records::{Blog, Follows};
use crate::feeds::paging::cursor::{Cursor, Lift, ListIdentity, MAX_LIFTS};
use crate::feeds::paging::pager::{List, read};
use crate::feeds::paging::scan::{Candidate, Position, Stretch, Window, scan};
use crate::feeds::{
    AccountRecord, Feed, FeedItem, Filter, Page, Paging, Result, Selector, Sort, View,
};
use crate::rules::ranking;

const CANDIDATES: usize = 500;
/// Whose engagement is read, and how many of the latest likes of each.
const FOLLOWS_READ: usize = 200;
const LIKES_READ: usize = 16;

struct Recommended {
    shared: Feed,
    account: i64,
    follows: Arc<Follows>,
    /// In the order of the list.
    candidates: Vec<Candidate>,
}

impl View {
    pub async fn recommended(
        &self,
        account: Option<&str>,
        filter: Filter,
        paging: &Paging,
    ) -> Result<Page<FeedItem>> {
        let selector = Selector::Everything(Sort::Recommended);
        let Some(typed) = account else {
            return self.feed(&selector, filter).await?.page(paging).await;
        };
        let Some(account) = self.find_account(typed).await? else {
            return self.empty_feed(filter).page(paging).await;
        };
        let view = self.on_behalf_of(&account).await?;
        let (shared, follows) =
            (view.feed(&selector, filter).await?, self.feeds().record(account.row.id).await?);

        let cursor = paging.after.as_ref().or(paging.before.as_ref());
        let (walk, lifts) = match cursor.map(|text| self.feeds().signer.decode(text)).transpose()? {
            Some(Cursor::Lifted(cursor, lifts)) => (cursor.walk, Some(lifts)),
            _ => (None, None),
        };
        let visible = read(&shared, Window::ALL, CANDIDATES, walk.unwrap_or(self.as_of())).await?;
        let candidate = |(position, item): (_, FeedItem)| Candidate {
            position,
            id: item.post.record.outline.id,
        };
        let candidates = visible.into_iter().take(CANDIDATES).map(candidate).collect();
        let mut list = Recommended { shared, account: account.row.id, follows, candidates };
        let lifts = match lifts {
            Some(lifts) => lifts,
            None => list.choose_lifts().await?,
        };
        for Candidate { position, .. } in &mut list.candidates {
            let lift = lifts.iter().find(|lift| lift.serial == position.serial);
            position.rank += ranking::lift(lift.map_or(0, |lift| lift.follows));
        }
        list.candidates.sort_unstable_by_key(|candidate| Reverse(candidate.position));
        Ok(view.page(&list, paging).await?.with_lifts(lifts))
    }
}

impl Recommended {
    async fn choose_lifts(&self) -> Result<Vec<Lift>> {
        let counts = self.engagement().await?;
        let engaged: Vec<_> =
            self.candidates.iter().filter(|it| counts.contains_key(&it.id)).copied().collect();
        let admitted =
            engaged.iter().zip(self.admit(&engaged).await?).filter(|(_, item)| item.is_some());
        let mut lifted: Vec<_> =
            admitted.map(|(candidate, _)| (candidate.position, counts[&candidate.id])).collect();
        lifted.sort_unstable_by_key(|(position, follows)| {
            Reverse((position.rank + ranking::lift(*follows), *position))
        });
        Ok(lifted
            .into_iter()
            .take(MAX_LIFTS)
            .map(|(position, follows)| Lift { serial: position.serial, follows })
            .collect())
    }

    /// How many likes and reposts each recent post has from the accounts followed.
    async fn engagement(&self) -> Result<HashMap<i64, u8>> {
        let (view, all) = (&self.shared.view, &self.follows.0);
        let sample: Vec<_> =
            all.iter().copied().step_by(all.len().div_ceil(FOLLOWS_READ).max(1)).collect();
        let oldest =
            self.candidates.iter().map(|candidate| candidate.position.at).min().unwrap_or(i64::MAX);
        let scan = scan!(
            "SELECT CAST(0 AS BIGINT) AS rank, at, target AS serial, target FROM vote \
             WHERE actor = $1 AND at >= $7 AND listed AND counted AND strength > 0" order by "at", "target"
        );
        let since = Window { lower: Position { at: oldest, ..Position::MIN }, ..Window::ALL };
        let likes = view
            .probe(
                sample.iter().map(|it| scan.probe(*it, view.stretch(since, LIKES_READ))).collect(),
            )
            .await?;

        let (blogs, accounts) = (
            view.feeds().records::<Blog>(&sample).await?,
            view.feeds().records::<AccountRecord>(&sample).await?,
        );
        let blogs = blogs.iter().zip(accounts).filter(|(_, account)| view.can_see_acts_of(account));
        let reposts =
            blogs.flat_map(|(blog, _)| blog.candidates().take_while(|it| it.position.at >= oldest));
        let mut counts = HashMap::<i64, u8>::default();
        for engaged in likes.into_iter().chain(reposts) {
            let count = counts.entry(engaged.id).or_default();
            *count = count.saturating_add(1);
        }
        Ok(counts)
    }
}

impl List for Recommended {
    type Item = FeedItem;

    fn identity(&self) -> Option<ListIdentity> {
        Some(ListIdentity::of("recommended", "", self.account))
    }

    fn walks_one_commit(&self) -> bool {
        true
    }

    async fn candidates(&self, stretch: Stretch) -> Result<Vec<Candidate>> {
        let Window { upper, lower, .. } = stretch.window;
        let is_inside = |it: &&Candidate| lower < it.position && it.position < upper;
        let mut inside = self.candidates.iter().filter(is_inside).copied().collect();
        stretch.keep_first(&mut inside);
        Ok(inside)
    }

    async fn admit(&self, candidates: &[Candidate]) -> Result<Vec<Option<FeedItem>>> {
        let is_unfamiliar = |item: &FeedItem| {
            let author = item.post.author.row.id;
            author != self.account && !self.follows.contains(author)
        };
        Ok(self
            .shared
            .admit(candidates)
            .await?
            .into_iter()
            .map(|item| item.filter(is_unfamiliar))
            .collect())
    }
}
