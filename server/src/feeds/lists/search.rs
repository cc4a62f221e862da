//! Finding posts by their words, and accounts by the start of a name.

use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use super::posts::Origin;
use crate::feeds::paging::cursor::ListIdentity;
use crate::feeds::paging::pager::List;
use crate::feeds::paging::scan::{Candidate, Position, Stretch};
use crate::feeds::{AccountRecord, Error, Feed, Filter, Page, Paging, Result, View};
use crate::rules::account_names;
use crate::rules::search::Marker;
use crate::store::search::{self, Keys};
use crate::text::{tag_name, without_nul, words};

const MAX_QUERY_BYTES: usize = 1024;
/// Each is a pass over its part of the index. A Japanese sentence has one for each character.
const MAX_QUERY_WORDS: usize = 100;
/// The searches that run at once. The rest of the database's connections stay free for pages.
static SEARCHES: Semaphore = Semaphore::const_new(4);

/// As typed. Each part that is given narrows the search.
pub struct Search {
    pub query: String,
    pub author: Option<String>,
    pub tag: Option<String>,
}

impl View {
    pub async fn search(
        &self,
        Search { query, author, tag }: Search,
        filter: Filter,
    ) -> Result<Feed> {
        if query.len() > MAX_QUERY_BYTES {
            return Err(Error::bad_input(format!(
                "a search may be {MAX_QUERY_BYTES} bytes at most"
            )));
        }
        let is_blank = query.trim().is_empty();
        let mut phrases = words::phrases(&without_nul(query));
        if phrases.iter().map(Vec::len).sum::<usize>() > MAX_QUERY_WORDS {
            return Err(Error::bad_input(format!(
                "a search may have {MAX_QUERY_WORDS} words at most"
            )));
        }
        if phrases.is_empty() && !is_blank {
            return Ok(self.empty_feed(filter));
        }
        if let Some(typed) = author {
            let Some(author) = self.find_account(&typed).await? else {
                return Ok(self.empty_feed(filter));
            };
            phrases.push(vec![Marker::Author(author.row.id).word()]);
        }
        let tag = tag.map(|typed| tag_name(&without_nul(typed)).unwrap_or_default());
        phrases.extend(tag.map(|tag| vec![Marker::Tag(&tag).word()]));
        if phrases.is_empty() {
            return Ok(self.empty_feed(filter));
        }
        let identity = ListIdentity::of("search", &phrases.concat().join(" "), 0);
        let narrowing = filter
            .network
            .map(Marker::Network)
            .into_iter()
            .chain(filter.language.as_deref().map(Marker::Language));
        phrases.extend(narrowing.map(|marker| vec![marker.word()]));
        Ok(self.feed_of(Origin::Search(phrases), identity, filter))
    }

    pub(in crate::feeds) async fn matches(
        &self,
        phrases: &[Vec<String>],
        Stretch { window, limit, .. }: Stretch,
    ) -> Result<Vec<Candidate>> {
        let keys =
            Keys { upper: window.upper.at, lower: window.lower.at, backward: window.backward };
        let (store, phrases, turn) =
            (self.feeds().store.clone(), phrases.to_vec(), SEARCHES.acquire().await);
        // A thread of its own, as SQLite blocks and common words that never meet take long to rule out.
        let search = spawn_blocking(move || {
            let _turn = turn;
            Handle::current().block_on(search::find(store.reader(), &phrases, keys, limit))
        });
        let found = search.await.expect("a search does not panic")?;
        Ok(found
            .into_iter()
            .map(|[at, id]| Candidate { position: Position { rank: 0, at, serial: 0 }, id })
            .collect())
    }

    /// In the alphabetical order of the names that match.
    pub async fn search_accounts(
        &self,
        typed: &str,
        paging: &Paging,
    ) -> Result<Page<Arc<AccountRecord>>> {
        self.page(
            &Named { view: self, start: account_names::plain(&without_nul(typed.to_owned())) },
            paging,
        )
        .await
    }
}

struct Named<'a> {
    view: &'a View,
    start: String,
}

impl List for Named<'_> {
    type Item = Arc<AccountRecord>;

    fn identity(&self) -> Option<ListIdentity> {
        (!self.start.is_empty()).then(|| ListIdentity::of("names", &self.start, 0))
    }

    async fn candidates(&self, stretch: Stretch) -> Result<Vec<Candidate>> {
        let bound = |fill, serial| {
            let (rank, at) = account_names::place(&self.start, fill);
            Position { rank, at, serial }
        };
        let (upper, lower) = (
            stretch.window.upper.min(bound(0, i64::MAX)),
            stretch.window.lower.max(bound(u8::MAX, i64::MIN)),
        );
        self.view.entries(&[account_names::list()], stretch.between(upper, lower)).await
    }

    async fn admit(&self, candidates: &[Candidate]) -> Result<Vec<Option<Self::Item>>> {
        let accounts = self.view.visible_accounts(&Candidate::ids(candidates)).await?;
        // An account with several names that match is listed at the first.
        let is_first = |account: &Arc<AccountRecord>, position: Position| {
            let first = account_names::names(&account.row)
                .into_iter()
                .filter(|it| it.starts_with(&self.start))
                .min();
            first.is_some_and(|name| account_names::place(&name, 0) == (position.rank, position.at))
        };
        let admit = |(account, candidate): (Option<_>, &Candidate)| {
            account.filter(|it| is_first(it, candidate.position))
        };
        Ok(accounts.into_iter().zip(candidates).map(admit).collect())
    }
}
