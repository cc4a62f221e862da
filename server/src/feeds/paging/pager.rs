//! The one pager: Relay arguments in, a full page out, for every kind of list.

use super::cursor::{Cursor, Lift, ListIdentity, LiveCursor, PageCursor, Walk};
use super::scan::{Candidate, Position, Stretch, Window};
use crate::feeds::{Error, Result, View};

pub const DEFAULT_PAGE_SIZE: usize = 20;
pub const MAX_PAGE_SIZE: usize = 100;
/// The most candidates read at once while skipping hidden ones.
const MAX_STRIDE: usize = 2048;

/// Relay's connection arguments.
#[derive(Debug, Default)]
pub struct Paging {
    pub first: Option<i32>,
    pub after: Option<String>,
    pub last: Option<i32>,
    pub before: Option<String>,
}

/// A list that the pager can walk.
pub(in crate::feeds) trait List: Sync {
    type Item: Send;

    /// `None` for the empty list of something missing or hidden, which takes any list's cursor.
    fn identity(&self) -> Option<ListIdentity>;

    /// Whether its cursors carry the commit of the first page.
    fn walks_one_commit(&self) -> bool {
        false
    }

    /// Whether it runs from the least place to the greatest.
    fn is_ascending(&self) -> bool {
        false
    }

    /// Fewer than the limit means that there are no more.
    fn candidates(&self, stretch: Stretch) -> impl Future<Output = Result<Vec<Candidate>>> + Send;

    /// For each candidate, its item if the asker may see it there.
    fn admit(
        &self,
        candidates: &[Candidate],
    ) -> impl Future<Output = Result<Vec<Option<Self::Item>>>> + Send;
}

pub struct Page<T> {
    pub view: View,
    pub items: Vec<T>,
    pub has_next: bool,
    pub has_previous: bool,
    cursors: Vec<PageCursor>,
    lifts: Option<Vec<Lift>>,
}

impl<T> Page<T> {
    /// The cursor of the item at `index`.
    pub fn cursor(&self, index: usize) -> Option<String> {
        let page = *self.cursors.get(index)?;
        let cursor =
            self.lifts.clone().map_or(Cursor::Page(page), |lifts| Cursor::Lifted(page, lifts));
        Some(self.view.feeds().signer.encode(&cursor))
    }

    pub(in crate::feeds) fn with_lifts(self, lifts: Vec<Lift>) -> Self {
        Self { lifts: Some(lifts), ..self }
    }

    /// Where a subscription takes over from this page.
    pub fn live_cursor(&self) -> String {
        self.view.encode_live(LiveCursor::after(self.view.head().last_change))
    }
}

impl Paging {
    /// The page size, and whether the page is taken from the end.
    pub(in crate::feeds) fn size(&self) -> Result<(usize, bool)> {
        let (name, size) = match (self.first, self.last) {
            (Some(_), Some(_)) => return Err(Error::bad_input("give `first` or `last`, not both")),
            (Some(first), None) => ("first", first),
            (None, Some(last)) => ("last", last),
            (None, None) => {
                return Ok((DEFAULT_PAGE_SIZE, self.before.is_some() && self.after.is_none()));
            }
        };
        match usize::try_from(size) {
            Ok(size @ ..=MAX_PAGE_SIZE) => Ok((size, self.last.is_some())),
            _ => Err(Error::bad_input(format!(
                "`{name}` is {size}, but a page holds from 0 to {MAX_PAGE_SIZE} items"
            ))),
        }
    }
}

impl View {
    pub(in crate::feeds) async fn page<L: List>(
        &self,
        list: &L,
        paging: &Paging,
    ) -> Result<Page<L::Item>> {
        let (size, backward) = paging.size()?;
        let identity = list.identity();
        let [after, before] = [&paging.after, &paging.before]
            .map(|text| text.as_ref().map(|text| self.decode_page(text, identity)));
        let (after, before) = (after.transpose()?, before.transpose()?);
        let Some(identity) = identity else {
            return Ok(Page {
                view: self.clone(),
                items: Vec::new(),
                has_next: false,
                has_previous: false,
                cursors: Vec::new(),
                lifts: None,
            });
        };
        let as_of = after.or(before).and_then(|cursor| cursor.walk).unwrap_or(self.as_of());
        let (upper, lower) = if list.is_ascending() { (before, after) } else { (after, before) };
        let window = Window {
            upper: upper.map_or(Position::MAX, |cursor| cursor.position),
            lower: lower.map_or(Position::MIN, |cursor| cursor.position),
            backward: backward != list.is_ascending(),
        };
        // One more than the page shows whether another follows.
        let mut found = read(list, window, size + 1, as_of).await?;

        let has_more = found.len() > size;
        found.truncate(size);
        if backward {
            found.reverse();
        }
        let walk = list.walks_one_commit().then_some(as_of);
        let (cursors, items) = found
            .into_iter()
            .map(|(position, item)| (PageCursor { list: identity, position, walk }, item))
            .unzip();
        Ok(Page {
            view: self.clone(),
            items,
            has_next: if backward { before.is_some() } else { has_more },
            has_previous: if backward { has_more } else { after.is_some() },
            cursors,
            lifts: None,
        })
    }

    pub(in crate::feeds) fn decode_page(
        &self,
        text: &str,
        list: Option<ListIdentity>,
    ) -> Result<PageCursor> {
        match self.feeds().signer.decode(text)? {
            Cursor::Page(cursor) | Cursor::Lifted(cursor, _)
                if list.is_none_or(|list| list == cursor.list) =>
            {
                Ok(cursor)
            }
            Cursor::Page(_) | Cursor::Lifted(..) => {
                Err(Error::bad_input("the cursor belongs to another list or another sort"))
            }
            Cursor::Live(_) => Err(Error::bad_input(
                "the cursor is a subscription's; page with an edge's `cursor` or with `pageInfo`",
            )),
        }
    }
}

/// At least the first `count` items of the window that the asker may see, or all of them.
pub(in crate::feeds) async fn read<L: List>(
    list: &L,
    window: Window,
    count: usize,
    as_of: Walk,
) -> Result<Vec<(Position, L::Item)>> {
    // Some more, for the hidden.
    let mut stretch = Stretch { window, limit: count + count / 16 + 1, as_of };
    let mut found = Vec::new();
    loop {
        let candidates = list.candidates(stretch).await?;
        let items = candidates.iter().zip(list.admit(&candidates).await?);
        found.extend(items.filter_map(|(candidate, item)| Some((candidate.position, item?))));
        let Some(last) = candidates.get(stretch.limit - 1).filter(|_| found.len() < count) else {
            return Ok(found);
        };
        stretch =
            Stretch { limit: (stretch.limit * 2).min(MAX_STRIDE), ..stretch.beyond(last.position) };
        // SQLite never yields, and a long hidden stretch must not hold up other requests.
        tokio::task::yield_now().await;
    }
}
