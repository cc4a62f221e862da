//! Rows that a batch holds in memory, each remembering how the database has it.

use std::ops::Index;

use feedloom_entity::link::Link;
use feedloom_entity::post::State;
use feedloom_entity::{
    account, account_tally, ad, ad_settings, community, post, post_content, post_tally, renown,
};
use foldhash::HashMap;
use sea_orm::ModelTrait;

use super::batch::PairKey;
use crate::event::LinkKind;
use crate::store::{Result, Session, Table, tables};

pub trait Keyed: ModelTrait + Clone + Default + PartialEq {
    fn id(&self) -> i64;
    fn blank(id: i64) -> Self;
}

macro_rules! keyed {
    ($($entity:ident.$key:ident),*) => {$(
        impl Keyed for $entity::Model {
            fn id(&self) -> i64 {
                self.$key
            }

            fn blank(id: i64) -> Self {
                Self { $key: id, ..Self::default() }
            }
        }
    )*};
}

keyed!(
    account.id,
    account_tally.account,
    ad.post,
    ad_settings.community,
    community.account,
    post.id,
    post_content.post,
    post_tally.post,
    renown.account
);

struct Tracked<M> {
    now: M,
    /// Copied at the first edit, as most rows are only read.
    original: Option<Box<M>>,
    stored: bool,
}

/// Indexing panics on a row that was not loaded: every step loads what it needs first.
pub struct Rows<M: Keyed + 'static> {
    table: &'static Table<M>,
    rows: HashMap<i64, Tracked<M>>,
}

impl<M: Keyed> Rows<M> {
    pub fn new(table: &'static Table<M>) -> Self {
        Self { table, rows: HashMap::default() }
    }

    /// Holds rows read from the database. One that is held already keeps its edits.
    pub fn hold(&mut self, stored: impl IntoIterator<Item = M>) {
        for now in stored {
            self.rows.entry(now.id()).or_insert(Tracked { now, original: None, stored: true });
        }
    }

    pub fn create(&mut self, now: M) {
        self.rows.insert(now.id(), Tracked { now, original: None, stored: false });
    }

    /// Holds the rows with these ids. Where the database has none, a blank stands in.
    pub async fn load(
        &mut self,
        session: &Session,
        ids: impl IntoIterator<Item = i64>,
    ) -> Result<()> {
        let mut missing: Vec<_> =
            ids.into_iter().filter(|id| !self.rows.contains_key(id)).collect();
        missing.sort_unstable();
        missing.dedup();
        self.rows.reserve(missing.len());
        self.hold(self.table.get(session, &missing).await?);
        for id in missing {
            self.rows.entry(id).or_insert_with(|| Tracked {
                now: M::blank(id),
                original: None,
                stored: false,
            });
        }
        Ok(())
    }

    pub fn edit(&mut self, id: i64) -> &mut M {
        let row = self.rows.get_mut(&id).expect("the row was loaded");
        row.original.get_or_insert_with(|| Box::new(row.now.clone()));
        &mut row.now
    }

    /// The row as it was when the batch began.
    pub fn before(&self, id: i64) -> &M {
        let row = &self.rows[&id];
        row.original.as_deref().unwrap_or(&row.now)
    }

    pub fn get(&self, id: i64) -> Option<&M> {
        self.rows.get(&id).map(|row| &row.now)
    }

    pub fn iter(&self) -> impl Iterator<Item = &M> {
        self.rows.values().map(|row| &row.now)
    }

    /// Whether this batch made the row, so that nothing in the database can refer to it.
    pub fn is_new(&self, id: i64) -> bool {
        self.rows.get(&id).is_some_and(|row| !row.stored)
    }

    pub fn is_changed(&self, id: i64) -> bool {
        self.rows.get(&id).is_some_and(Tracked::is_changed)
    }

    /// The rows that differ from how they began, in key order.
    pub fn changed(&self) -> Vec<&M> {
        self.sorted(Tracked::is_changed)
    }

    /// Like [`Rows::changed`], with the new rows that nothing edited.
    pub fn changed_or_new(&self) -> Vec<&M> {
        self.sorted(|row| !row.stored || row.is_changed())
    }

    /// Writes these rows, which are some of its own.
    pub async fn save(&self, session: &Session, rows: &[&M]) -> Result<()> {
        let (new, stored): (Vec<&M>, Vec<_>) = rows.iter().partition(|row| self.is_new(row.id()));
        self.table.put(session, &stored).await?;
        self.table.add(session, &new).await
    }

    fn sorted(&self, include: impl Fn(&Tracked<M>) -> bool) -> Vec<&M> {
        let mut rows: Vec<_> = self
            .rows
            .iter()
            .filter(|(_, row)| include(row))
            .map(|(id, row)| (*id, &row.now))
            .collect();
        rows.sort_unstable_by_key(|(id, _)| *id);
        rows.into_iter().map(|(_, row)| row).collect()
    }
}

impl<M: Keyed> Tracked<M> {
    fn is_changed(&self) -> bool {
        self.original.as_deref().is_some_and(|original| *original != self.now)
    }
}

impl<M: Keyed> Index<i64> for Rows<M> {
    type Output = M;

    fn index(&self, id: i64) -> &M {
        &self.rows[&id].now
    }
}

/// A deletion or an undelete, after which a post's earlier votes and reposts are void.
pub struct Clearing {
    pub version: i64,
    /// Decides between events of the same version.
    pub turn: usize,
}

/// The version at which the account last emptied its list of this kind.
pub fn last_reset(account: &account::Model, kind: LinkKind) -> Option<i64> {
    account
        .resets
        .iter()
        .find(|(list, _)| list == tables::links(kind).name())
        .map(|(_, version)| *version)
}

/// The links of one kind from one actor to one target. Only Bluesky has more than one.
#[derive(Default)]
pub struct Pair {
    pub before: Vec<Link>,
    pub now: Vec<Link>,
    /// The turn of the last event that changed it.
    pub turn: Option<usize>,
    /// That event came long after it happened.
    pub is_old_news: bool,
}

impl Pair {
    pub fn hold(&mut self, stored: Link) {
        if !self.before.iter().any(|held| held.key == stored.key) {
            self.before.reserve_exact(1);
            self.before.push(stored.clone());
            self.add(stored);
        }
    }

    pub fn add(&mut self, link: Link) {
        // Nearly every pair has one, and `push` alone would make room for four.
        self.now.reserve_exact(1);
        self.now.push(link);
    }

    /// Drops the links that were aimed at an earlier post under the same reference, or that the
    /// actor has since reset or voided. What dropped them guards against older events in their place.
    pub fn drop_void(
        &mut self,
        key: PairKey,
        clearings: &HashMap<i64, Clearing>,
        actor: &account::Model,
        posts: &Rows<post::Model>,
    ) {
        let post = posts.get(key.target).filter(|_| key.kind.targets_post());
        let stored = post.map(|post| posts.before(post.id));
        if let Some(tombstone) =
            stored.filter(|it| it.state == State::Deleted && !it.is_withdrawn())
        {
            // One that is still listed came before the deletion, even if it has the same version.
            self.now.retain(|link| !link.listed || Some(link.version) > tombstone.cleared_version);
        }
        if let Some(clearing) = clearings.get(&key.target).filter(|_| key.kind.targets_post()) {
            self.now
                .retain(|link| (link.version, self.turn) > (clearing.version, Some(clearing.turn)));
        }
        if let Some(reset) = last_reset(actor, key.kind) {
            self.now.retain(|link| link.version > reset);
        }
        let void_before = actor.void_before.max(post.and_then(|post| post.cleared_version));
        self.now.retain(|link| Some(link.version) >= void_before);
    }

    /// The link that spoke for the pair when the batch began, and the one that does now.
    pub fn listed(&self) -> [Option<&Link>; 2] {
        [&self.before, &self.now].map(|links| links.iter().find(|link| link.listed))
    }
}
