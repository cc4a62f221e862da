//! What the caches hold, and how each kind is read.

use std::sync::atomic::{AtomicU64, Ordering};

use feedloom_entity::account::Profile;
use feedloom_entity::commit_log::Touched;
use feedloom_entity::label::Verdict;
use feedloom_entity::{account, account_tally, community};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Cache, Caches, Record};
use crate::feeds::paging::scan::{Candidate, Position, Stretch};
use crate::rules::lists::ListKind;
use crate::rules::visibility::{Shunned, blocks_are_mutual};
use crate::store::tables::{self, ACCOUNT_TALLIES, ACCOUNTS};
use crate::store::{Result, Row, Session, Sql, any_of};
use crate::{reference, sql};

/// How many of an account's newest entries are kept. Older ones are read when a page reaches them.
const BLOG_ENTRIES: usize = 128;

/// Unique to one reading of a record. A change is read again, so the same stamp means the same content.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(u64);

impl Default for Stamp {
    fn default() -> Self {
        static READINGS: AtomicU64 = AtomicU64::new(0);
        Self(READINGS.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Default)]
pub struct AccountRecord {
    pub row: account::Model,
    pub tally: account_tally::Model,
    /// The community that it owns.
    pub community: Option<Box<community::Model>>,
    pub stamp: Stamp,
}

impl Record for AccountRecord {
    fn cache(caches: &Caches) -> &Cache<Self> {
        &caches.accounts
    }

    fn touched(by: &Touched) -> &[i64] {
        &by.accounts
    }

    async fn load(session: &Session, ids: &[i64]) -> Result<Vec<Self>> {
        let sql = sql!(&format!(
            "SELECT {}, {} FROM account LEFT JOIN account_tally ON account = id WHERE id = ANY($1)",
            ACCOUNTS.columns(),
            ACCOUNT_TALLIES.columns()
        ));
        let read = |found: &Row| {
            let mut next = 0;
            let (row, tally) = (
                ACCOUNTS.read_joined(found, &mut next)?,
                ACCOUNT_TALLIES.read_joined(found, &mut next)?,
            );
            Ok((row.id, Self { row, tally, ..Default::default() }))
        };
        let found = session.query(sql, vec![any_of(ids.iter().copied())], read).await?;
        // An id that names nothing is hidden like any inactive account.
        let unknown = || Self {
            row: account::Model { inactive: true, ..Default::default() },
            ..Default::default()
        };
        let mut records = aligned(ids, found.into_iter(), unknown);
        let owners =
            records.iter().filter(|it| reference::community_kind(&it.row.reference).is_some());
        let owners: Vec<_> = owners.map(|it| it.row.id).collect();
        for community in tables::COMMUNITIES.get(session, &owners).await? {
            let owner = ids.partition_point(|id| *id < community.account);
            records[owner].community = Some(Box::new(community));
        }
        Ok(records)
    }

    fn heap_bytes(&self) -> usize {
        let row = &self.row;
        let profiles = row.profile.iter().chain(&*row.fallback_profile);
        let community = self
            .community
            .iter()
            .flat_map(|it| [&it.about, &it.description, &it.rules, &it.settings]);
        let optional = community.chain([&row.name_key, &row.handle]).flatten();
        text_bytes(profiles.flat_map(Profile::texts).chain(optional).chain([&row.reference]))
            + label_bytes(&row.labels)
            + self.community.as_deref().map_or(0, size_of_val)
    }
}

/// The newest of an account's posts and reposts, newest first.
pub struct Blog(Box<[BlogEntry]>);

struct BlogEntry {
    at: i64,
    serial: i64,
    post: i64,
    since: i64,
}

impl BlogEntry {
    fn candidate(&self) -> Candidate {
        Candidate {
            position: Position { rank: 0, at: self.at, serial: self.serial },
            id: self.post,
        }
    }
}

impl Blog {
    pub fn candidates(&self) -> impl Iterator<Item = Candidate> {
        self.0.iter().map(BlogEntry::candidate)
    }

    /// Adds its part of a stretch.
    pub fn read(&self, Stretch { window, limit, as_of }: Stretch, into: &mut Vec<Candidate>) {
        // A page is nearly always among the first few, so halving would touch more memory.
        let count_while = |entries: &[BlogEntry], holds: &dyn Fn(Position) -> bool| {
            entries.iter().take_while(|entry| holds(entry.candidate().position)).count()
        };
        let older = &self.0[count_while(&self.0, &|it| it >= window.upper)..];
        let inside = &older[..count_while(older, &|it| it > window.lower)];
        let inside =
            inside.iter().filter(|entry| entry.since <= as_of.commit).map(BlogEntry::candidate);
        if window.backward {
            into.extend(inside.rev().take(limit))
        } else {
            into.extend(inside.take(limit))
        }
    }

    /// The oldest entry held, if the database may have older ones.
    pub fn cut_off_at(&self) -> Option<Position> {
        self.0.get(BLOG_ENTRIES - 1).map(|entry| entry.candidate().position)
    }
}

impl Record for Blog {
    fn cache(caches: &Caches) -> &Cache<Self> {
        &caches.blogs
    }

    fn touched(by: &Touched) -> &[i64] {
        &by.blogs
    }

    async fn load(session: &Session, ids: &[i64]) -> Result<Vec<Self>> {
        let sql = sql!(&format!(
            "SELECT at, serial, post, since FROM feed_entry WHERE list = $1 \
             ORDER BY rank DESC, at DESC, serial DESC LIMIT {BLOG_ENTRIES}"
        ));
        let lists = grouped(session, sql, ids.iter().map(|id| ListKind::Blog.of(*id))).await?;
        let blog = |rows: Vec<[i64; 4]>| {
            Self(
                rows.into_iter()
                    .rev()
                    .map(|[at, serial, post, since]| BlogEntry { at, serial, post, since })
                    .collect(),
            )
        };
        Ok(lists.into_iter().map(blog).collect())
    }

    fn on_cached(&self, account: i64, caches: &Caches) {
        caches.newest.note(account, self.0.iter().map(|entry| entry.at));
    }

    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

/// The accounts that one follows, in id order.
pub struct Follows(pub Box<[i64]>);

impl Follows {
    pub fn contains(&self, account: i64) -> bool {
        self.0.binary_search(&account).is_ok()
    }
}

impl Record for Follows {
    fn cache(caches: &Caches) -> &Cache<Self> {
        &caches.follows
    }

    fn touched(by: &Touched) -> &[i64] {
        &by.follows
    }

    async fn load(session: &Session, ids: &[i64]) -> Result<Vec<Self>> {
        let sql = sql!("SELECT target FROM follow WHERE actor = $1 AND listed");
        Ok(grouped::<1>(session, sql, ids.iter().copied())
            .await?
            .into_iter()
            .map(|rows| Self(rows.into_flattened().into()))
            .collect())
    }

    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

/// Who reposted a post and when, in account order.
pub struct Reposters(pub Box<[[i64; 2]]>);

impl Record for Reposters {
    fn cache(caches: &Caches) -> &Cache<Self> {
        &caches.reposters
    }

    fn touched(by: &Touched) -> &[i64] {
        &by.reposted
    }

    async fn load(session: &Session, ids: &[i64]) -> Result<Vec<Self>> {
        let sql = sql!("SELECT actor, at FROM repost WHERE target = $1 AND listed");
        Ok(grouped(session, sql, ids.iter().copied())
            .await?
            .into_iter()
            .map(|rows| Self(rows.into()))
            .collect())
    }

    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

impl Record for Shunned {
    fn cache(caches: &Caches) -> &Cache<Self> {
        &caches.shuns
    }

    fn touched(by: &Touched) -> &[i64] {
        &by.shuns
    }

    async fn load(session: &Session, ids: &[i64]) -> Result<Vec<Self>> {
        let of_each = |sql| grouped::<1>(session, sql, ids.iter().copied());
        let muted = of_each(sql!("SELECT target FROM mute WHERE actor = $1 AND listed")).await?;
        let blocked = of_each(sql!("SELECT target FROM block WHERE actor = $1 AND listed")).await?;
        let followed =
            of_each(sql!("SELECT target FROM mute_follow WHERE actor = $1 AND listed")).await?;
        let set = |rows: Vec<[i64; 1]>| rows.into_flattened().into_iter().collect();
        let mut all: Vec<_> = muted
            .into_iter()
            .zip(blocked)
            .zip(followed)
            .map(|((muted, blocked), followed)| Self {
                muted: set(muted),
                blocked: set(blocked),
                follows_mutes_of: followed.into_flattened(),
            })
            .collect();

        let accounts = ACCOUNTS.get(session, ids).await?;
        let mutual = accounts
            .iter()
            .filter(|account| blocks_are_mutual(account.network))
            .map(|account| account.id);
        let blockers = sql!("SELECT target, actor FROM block WHERE target = ANY($1) AND listed");
        for [account, blocker] in session.integers(blockers, vec![any_of(mutual)]).await? {
            all[ids.partition_point(|id| *id < account)].blocked.insert(blocker);
        }
        Ok(all)
    }

    fn heap_bytes(&self) -> usize {
        size_of::<i64>()
            * (self.muted.capacity() + self.blocked.capacity() + self.follows_mutes_of.len())
    }
}

/// The rows that `sql` finds for each key, sorted.
async fn grouped<const N: usize>(
    session: &Session,
    sql: &'static Sql,
    keys: impl Iterator<Item = i64>,
) -> Result<Vec<Vec<[i64; N]>>> {
    let keys: Vec<_> = keys.map(Into::into).collect();
    let mut groups = vec![Vec::new(); keys.len()];
    for (index, row) in
        session.query_each(sql, keys, |index, row| Ok((index, row.integers()?))).await?
    {
        groups[index].push(row);
    }
    groups.iter_mut().for_each(|rows| rows.sort());
    Ok(groups)
}

pub(super) fn aligned<T>(
    ids: &[i64],
    found: impl Iterator<Item = (i64, T)>,
    blank: impl Fn() -> T,
) -> Vec<T> {
    let mut found: HashMap<_, _> = found.collect();
    ids.iter().map(|id| found.remove(id).unwrap_or_else(&blank)).collect()
}

pub(super) fn text_bytes<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    texts.map(|text| size_of::<String>() + text.len()).sum()
}

pub(super) fn label_bytes(labels: &[Verdict]) -> usize {
    size_of_val(labels) + text_bytes(labels.iter().flat_map(|label| [&label.labeler, &label.value]))
}
