//! Reading a stretch of a list from its index.

use serde::{Deserialize, Serialize};

use super::cursor::Walk;
use crate::feeds::{Error, Result, View, read_head};
use crate::store::Sql;

/// A place in a list. Lists run from the greatest to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub rank: i64,
    pub at: i64,
    /// Breaks ties.
    pub serial: i64,
}

impl Position {
    pub const MIN: Self = Self { rank: i64::MIN, at: i64::MIN, serial: i64::MIN };
    pub const MAX: Self = Self { rank: i64::MAX, at: i64::MAX, serial: i64::MAX };
}

/// Something that a list holds, before the visibility rule has seen it.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub position: Position,
    pub id: i64,
}

impl Candidate {
    pub fn ids(candidates: &[Self]) -> Vec<i64> {
        candidates.iter().map(|candidate| candidate.id).collect()
    }
}

/// The part of a list between two places, both left out, and the end from which to read it.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub upper: Position,
    pub lower: Position,
    pub backward: bool,
}

impl Window {
    pub const ALL: Self = Self { upper: Position::MAX, lower: Position::MIN, backward: false };
}

/// The first `limit` candidates of a window, as of a commit.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub window: Window,
    pub limit: usize,
    pub as_of: Walk,
}

impl Stretch {
    pub fn between(self, upper: Position, lower: Position) -> Self {
        Self { window: Window { upper, lower, ..self.window }, ..self }
    }

    /// What is left after reading through `position`.
    pub fn beyond(self, position: Position) -> Self {
        let Window { upper, lower, backward } = self.window;
        if backward { self.between(upper, position) } else { self.between(position, lower) }
    }

    /// Merges candidates from several lists into the first `limit`, and returns the part of the
    /// stretch in which any other could still displace one.
    pub fn keep_first(self, found: &mut Vec<Candidate>) -> Self {
        let Window { upper, lower, backward } = self.window;
        found.sort_by(|a, b| {
            if backward { a.position.cmp(&b.position) } else { b.position.cmp(&a.position) }
        });
        found.dedup_by_key(|candidate| candidate.position);
        found.truncate(self.limit);
        match found.get(self.limit - 1) {
            None => self,
            Some(last) if backward => self.between(last.position, lower),
            Some(last) => self.between(upper, last.position),
        }
    }
}

/// A range query in both directions. It selects a rank, a time, a serial and an id, and may use:
///
/// - `$1`: the owner of the list
/// - `$2`: the limit
/// - `$3`, `$4`, `$5` and `$6`, `$7`, `$8`: the upper and lower bounds
/// - `$9`: the commit to read as of
/// - `$10`: an era
pub struct Scan {
    pub forward: Sql,
    pub backward: Sql,
}

impl Scan {
    pub fn new(rows: &str, order: &[&str]) -> Self {
        let sql = |direction| {
            Sql::new(&format!(
                "{rows} ORDER BY {}{direction} LIMIT $2",
                order.join(&format!("{direction}, "))
            ))
        };
        Self { forward: sql(" DESC"), backward: sql("") }
    }
}

/// The [`Scan`] of a literal, rendered once.
macro_rules! scan {
    ($rows:literal order by $($column:literal),+) => {{
        use $crate::feeds::paging::scan::Scan;
        static SCAN: std::sync::LazyLock<Scan> = std::sync::LazyLock::new(|| Scan::new($rows, &[$($column),+]));
        &*SCAN
    }};
}
pub(in crate::feeds) use scan;

/// One run of a [`Scan`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Probe {
    pub sql: &'static Sql,
    parameters: [i64; 10],
}

impl Probe {
    pub fn parameters(&self) -> &[i64] {
        &self.parameters[..self.sql.parameters()]
    }
}

impl Scan {
    pub fn probe(&'static self, owner: i64, stretch: Stretch) -> Probe {
        let Stretch { window: Window { upper, lower, backward }, limit, as_of } = stretch;
        Probe {
            sql: if backward { &self.backward } else { &self.forward },
            parameters: [
                owner,
                limit as i64,
                upper.rank,
                upper.at,
                upper.serial,
                lower.rank,
                lower.at,
                lower.serial,
                as_of.commit,
                as_of.era,
            ],
        }
    }
}

impl View {
    /// A stretch as of this view's own commit.
    pub(in crate::feeds) fn stretch(&self, window: Window, limit: usize) -> Stretch {
        Stretch { window, limit, as_of: self.as_of() }
    }

    /// A stretch of these lists merged, leaving out the entries that are newer than its commit.
    pub(in crate::feeds) async fn entries(
        &self,
        lists: &[i64],
        stretch: Stretch,
    ) -> Result<Vec<Candidate>> {
        let scan = scan!(
            "SELECT rank, at, serial, post FROM feed_entry WHERE list = $1 \
             AND (rank, at, serial) < ($3, $4, $5) AND (rank, at, serial) > ($6, $7, $8) AND since <= $9"
            order by "rank", "at", "serial"
        );
        self.merged(scan, lists, stretch).await
    }

    /// The stretch that `scan` finds for all of `owners` together.
    pub(in crate::feeds) async fn merged(
        &self,
        scan: &'static Scan,
        owners: &[i64],
        stretch: Stretch,
    ) -> Result<Vec<Candidate>> {
        let mut found =
            self.probe(owners.iter().map(|owner| scan.probe(*owner, stretch)).collect()).await?;
        stretch.keep_first(&mut found);
        Ok(found)
    }

    /// Like [`View::entries`], with the posts that have moved since the walk began at their old places.
    pub(in crate::feeds) async fn ranked_entries(
        &self,
        lists: &[i64],
        stretch: Stretch,
    ) -> Result<Vec<Candidate>> {
        let scan = scan!(
            "SELECT rank, at, serial, post FROM past_entry WHERE era = $10 AND list = $1 \
             AND (rank, at, serial) < ($3, $4, $5) AND (rank, at, serial) > ($6, $7, $8) AND since <= $9 AND until > $9"
            order by "rank", "at", "serial"
        );
        let walk = stretch.as_of;
        if walk.commit == self.head().commit && lists.len() == 1 {
            // It finds nothing once there has been another commit. Otherwise nothing has moved.
            let unmoved = scan!(
                "SELECT rank, at, serial, post FROM feed_entry WHERE (SELECT last_commit FROM head) = $9 AND list = $1 \
                 AND (rank, at, serial) < ($3, $4, $5) AND (rank, at, serial) > ($6, $7, $8)" order by "rank", "at", "serial"
            );
            let found = self.merged(unmoved, lists, stretch).await?;
            if !found.is_empty() {
                return Ok(found);
            }
        }
        // No transaction is needed: whatever had moved when the entries were read is in the history
        // by the time that is, and one that moved in between is merged with itself.
        let mut found = self.entries(lists, stretch).await?;
        let head = read_head(&self.feeds().store).await?;
        if walk.era < head.oldest_era {
            return Err(Error::CursorExpired(
                "the ranking that this cursor follows is no longer kept; start again from the first page",
            ));
        }
        if head.commit > walk.commit {
            let contested = stretch.keep_first(&mut found);
            let eras = (walk.era..=head.era).map(|era| Walk { era, ..walk });
            let probes = eras.flat_map(|as_of| {
                lists.iter().map(move |list| scan.probe(*list, Stretch { as_of, ..contested }))
            });
            found.extend(self.probe(probes.collect()).await?);
            stretch.keep_first(&mut found);
        }
        Ok(found)
    }
}
