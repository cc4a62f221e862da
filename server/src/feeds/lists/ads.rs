//! Lists of ads. Whether one is on air follows from its row and a time.

use feedloom_entity::ad::{self, State};
use feedloom_entity::ad_settings;
use sea_orm::Iterable;

use crate::feeds::paging::cursor::ListIdentity;
use crate::feeds::paging::pager::List;
use crate::feeds::paging::scan::{Candidate, Position, Stretch, scan};
use crate::feeds::{AccountRecord, Filter, Page, Paging, Result, View, VisiblePost};
use crate::rules::ads::{LONGEST_RUN, Status};
use crate::rules::visibility::{COMMUNITY_MUTED, has_label};
use crate::store::tables;
use crate::time::Micros;

#[derive(Clone)]
pub struct ListedAd {
    pub row: ad::Model,
    pub post: VisiblePost,
    pub status: Status,
}

#[derive(Clone, Copy)]
pub enum AdList<'a> {
    /// Submitted ones by price, and those with a slot by its start, the highest and the latest first.
    Community(&'a AccountRecord, Status),
    /// Newest first.
    Author(&'a AccountRecord),
}

struct Ads<'a> {
    view: View,
    list: AdList<'a>,
    filter: Filter,
    at: Micros,
}

impl View {
    pub async fn ads(
        &self,
        list: AdList<'_>,
        at: Micros,
        filter: Filter,
        paging: &Paging,
    ) -> Result<Page<ListedAd>> {
        self.page(&Ads { view: self.nested(), list, filter, at }, paging).await
    }

    /// `None` unless the community has ads enabled.
    pub async fn ad_settings(
        &self,
        community: &AccountRecord,
    ) -> Result<Option<ad_settings::Model>> {
        let found =
            tables::AD_SETTINGS.get(self.feeds().store.reader(), &[community.row.id]).await?;
        Ok(found.into_iter().find(|settings| settings.enabled))
    }
}

impl Ads<'_> {
    /// The stored states that can look like `status`, and the ranks that they can then have.
    fn stored(&self, status: Status) -> (&'static [State], Micros, Micros) {
        let (at, running_since) = (self.at, self.at.saturating_sub(LONGEST_RUN));
        match status {
            Status::Draft => (&[State::Draft], i64::MIN, i64::MAX),
            Status::Submitted => (&[State::Submitted], i64::MIN, i64::MAX),
            Status::Approved => (&[State::Approved], at, i64::MAX),
            Status::Expired => (&[State::Approved], i64::MIN, at),
            Status::Scheduled => (&[State::Funded], at, i64::MAX),
            Status::OnAir => (&[State::Funded], running_since, at),
            Status::Finished => (&[State::Funded], i64::MIN, at),
            Status::Edited => (&[State::Approved, State::Funded], running_since, i64::MAX),
        }
    }
}

impl List for Ads<'_> {
    type Item = ListedAd;

    fn identity(&self) -> Option<ListIdentity> {
        Some(match self.list {
            AdList::Community(owner, status) => {
                ListIdentity::of("ads", &format!("{status:?}"), owner.row.id)
            }
            AdList::Author(author) => ListIdentity::of("ads", "", author.row.id),
        })
    }

    async fn candidates(&self, stretch: Stretch) -> Result<Vec<Candidate>> {
        let (community, status) = match self.list {
            AdList::Community(owner, status) => (owner.row.id, status),
            AdList::Author(author) => {
                let scan = scan!(
                    "SELECT CAST(0 AS BIGINT) AS rank, CAST(0 AS BIGINT) AS at, post AS serial, post FROM ad \
                     WHERE author = $1 AND post < $5 AND post > $8 AND is_marked AND declines_payout" order by "post"
                );
                return self.view.merged(scan, &[author.row.id], stretch).await;
            }
        };
        let scan = scan!(
            "SELECT rank, CAST(0 AS BIGINT) AS at, post AS serial, post FROM ad WHERE community = $1 / 4 AND state = $1 % 4 \
             AND (rank, post) < ($3, $5) AND (rank, post) > ($6, $8) AND is_marked AND declines_payout" order by "rank", "post"
        );
        let (states, least, most) = self.stored(status);
        let owners: Vec<_> =
            states.iter().map(|it| community * State::iter().len() as i64 + *it as i64).collect();
        let Stretch { window, limit, .. } = stretch;
        let upper = window.upper.min(Position { rank: most, ..Position::MAX });
        let lower = window.lower.max(Position { rank: least, ..Position::MIN });
        // Slots never overlap, so only the last to have started can be on air.
        let limit = if status == Status::OnAir && !window.backward { 1 } else { limit };
        self.view.merged(scan, &owners, Stretch { limit, ..stretch.between(upper, lower) }).await
    }

    async fn admit(&self, candidates: &[Candidate]) -> Result<Vec<Option<ListedAd>>> {
        let ids = Candidate::ids(candidates);
        // The posts first: a row that is read later has seen any edit that they have.
        let posts = self.view.posts(&ids).await?;
        let rows = tables::ADS.get(self.view.feeds().store.reader(), &ids).await?;
        let admit = |post: VisiblePost| {
            let row = rows.iter().find(|row| row.post == post.record.outline.id)?;
            let status = Status::of(row, self.at);
            let is_wanted = !matches!(self.list, AdList::Community(_, wanted) if wanted != status);
            let is_muted = has_label(&post.record.row.labels, COMMUNITY_MUTED);
            let is_shown = post.record.outline.is_ad
                && !(is_muted && status == Status::OnAir)
                && self.filter.keeps(&post)
                && !self.view.audience().mutes(row.author);
            (is_wanted && is_shown).then(|| ListedAd { row: row.clone(), post, status })
        };
        Ok(posts.into_iter().map(|post| admit(post.ok()?)).collect())
    }
}
