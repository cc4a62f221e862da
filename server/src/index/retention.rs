//! Pruning old posts with their votes and reposts, a bounded step per batch.
//!
//! A pruned post becomes a placeholder, as if it had never been seen, and deriving takes it out of
//! every list and count. The row itself goes once nothing refers to it.

use feedloom_entity::Network;
use feedloom_entity::link::Link;
use feedloom_entity::post::State;
use foldhash::HashMap;

use super::batch::{Batch, PairKey};
use crate::event::LinkKind;
use crate::rules::visibility::{COMMUNITY_PINNED, has_label};
use crate::sql;
use crate::store::{Result, Session, any_of, tables};
use crate::time::{Micros, SECOND};

/// Rows per step, and more for each event of the batch, so that pruning outruns ingestion.
const POSTS_PER_STEP: (usize, usize) = (1000, 1);
const LINKS_PER_STEP: (usize, usize) = (5000, 2);
/// A Hive vote can change until its post pays out, and reputation then needs the old rshares.
const VOTING_PERIOD: Micros = 7 * 24 * 3600 * SECOND;

const DUE_POSTS: &str = "aging_since < $1 ORDER BY aging_since LIMIT $2";
/// Only keyed links leave a tombstone for each record. The others leave one for each pair at most.
const DUE_TOMBSTONES: &str = "strength = 0 AND key <> '' AND at < $1 ORDER BY at LIMIT $2";

/// Whether a network's posts age out. An app's own are all kept.
pub fn is_pruned(network: Network) -> bool {
    network != Network::App
}

fn limit((base, per_event): (usize, usize), events: usize) -> usize {
    base + per_event * events
}

pub async fn is_due(session: &Session, horizon: Micros) -> Result<bool> {
    let first = || vec![horizon.into(), 1_i64.into()];
    for kind in LinkKind::RECORDS {
        if !tables::links(kind).find(session, DUE_TOMBSTONES, first()).await?.is_empty() {
            return Ok(true);
        }
    }
    Ok(!tables::POSTS.find(session, DUE_POSTS, first()).await?.is_empty())
}

impl Batch<'_> {
    /// Nothing is derived from these, so they go before the batch loads any. Returns whether more remain.
    pub async fn prune_link_tombstones(&self, horizon: Micros, events: usize) -> Result<bool> {
        let (limit, mut has_more) = (limit(LINKS_PER_STEP, events), false);
        for table in LinkKind::RECORDS.map(tables::links) {
            let parameters = vec![horizon.into(), (limit as i64).into()];
            let due = table.find(self.session, DUE_TOMBSTONES, parameters).await?;
            table.delete(self.session, &due).await?;
            has_more |= due.len() == limit;
        }
        Ok(has_more)
    }

    /// Returns whether more may remain.
    pub async fn prune_posts(&mut self, horizon: Micros, events: usize) -> Result<bool> {
        let parameters = vec![horizon.into(), (limit(POSTS_PER_STEP, events) as i64).into()];
        let found = tables::POSTS.find(self.session, DUE_POSTS, parameters).await?;
        if found.is_empty() {
            return Ok(false);
        }
        let mut due: Vec<_> = found.iter().map(|post| post.id).collect();
        self.posts.hold(found);
        let authors: Vec<_> = due.iter().filter_map(|id| self.posts[*id].author).collect();
        self.accounts.load(self.session, authors).await?;
        due.retain(|id| self.is_prunable(*id, horizon));
        due.sort_unstable();

        let mut needed_since =
            self.prune_links(&mut due, horizon, limit(LINKS_PER_STEP, events)).await?;
        self.ads
            .load(
                self.session,
                due.iter().copied().filter(|id| self.posts[*id].community.is_some()),
            )
            .await?;
        self.find_referrers(&due, &mut needed_since).await?;
        for id in due {
            if self.posts[id].state != State::Placeholder {
                self.drop_ad(id);
                let post = self.empty_post(id, State::Placeholder);
                (post.parent, post.parent_author, post.closes_cycle) = (None, None, false);
            }
            let is_named_now = self.post_ids.contains_key(&self.posts[id].reference);
            let post = self.posts.edit(id);
            post.aging_since = needed_since.get(&id).copied().or(is_named_now.then_some(self.now));
            // The label log names its subjects by id.
            if post.aging_since.is_none() && post.labels.is_empty() {
                self.forgotten.insert(id);
            }
        }
        Ok(true)
    }

    /// Whether a post that was due when the batch began is to go. If not, it is due no longer.
    fn is_prunable(&mut self, id: i64, horizon: Micros) -> bool {
        let post = &self.posts[id];
        let is_kept = post.author.is_some_and(|author| self.accounts[author].backfilled);
        let aging_since = match post.state {
            State::Live | State::Deleted if is_kept => None,
            State::Live if post.is_ad || has_label(&post.labels, COMMUNITY_PINNED) => {
                Some(self.now)
            }
            _ => return post.aging_since.is_some_and(|since| since < horizon),
        };
        self.posts.edit(id).aging_since = aging_since;
        false
    }

    /// Drops up to about `limit` links of each kind to these posts, and leaves in `due` the posts that
    /// it has finished with. Returns, for those that keep some, the time to age from.
    async fn prune_links(
        &mut self,
        due: &mut Vec<i64>,
        horizon: Micros,
        limit: usize,
    ) -> Result<HashMap<i64, Micros>> {
        const LINKS: &str = "target = ANY($1) ORDER BY target, at, actor LIMIT $2";
        let visited = due.clone();
        for kind in LinkKind::ALL.into_iter().filter(|kind| kind.targets_post()) {
            let parameters = vec![any_of(due.iter().copied()), (limit as i64).into()];
            let links = tables::links(kind).find(self.session, LINKS, parameters).await?;
            if let Some(last) = links.get(limit - 1) {
                if self.kept_since(kind, last, horizon).is_some() {
                    self.load_links_to(kind, &[last.target]).await?;
                    due.retain(|id| *id <= last.target);
                } else {
                    // The limit may have cut a pair in two.
                    let cut = links.iter().filter(|link| link.target == last.target);
                    self.load_pairs(cut.map(|link| PairKey::of(kind, link)).collect()).await?;
                    due.retain(|id| *id < last.target);
                }
            }
            links.into_iter().for_each(|link| self.hold_link(kind, link));
        }

        let mut pairs = std::mem::take(&mut self.pairs);
        let mut needed_since = HashMap::default();
        let is_visited =
            |key: &PairKey| key.kind.targets_post() && visited.binary_search(&key.target).is_ok();
        for (key, pair) in pairs.iter_mut().filter(|(key, _)| is_visited(key)) {
            pair.now.retain(|link| {
                let kept_since = self.kept_since(key.kind, link, horizon);
                match kept_since {
                    Some(since) => raise(&mut needed_since, key.target, since),
                    None if key.kind == LinkKind::Stake => {
                        let pruned = &mut self.head.pruned_stake_version;
                        *pruned = Some(link.version).max(*pruned);
                    }
                    None => {}
                }
                kept_since.is_some()
            });
        }
        self.pairs = pairs;
        Ok(needed_since)
    }

    /// If a link to a post that is due must stay, the time from which it ages.
    fn kept_since(&self, kind: LinkKind, link: &Link, horizon: Micros) -> Option<Micros> {
        if kind == LinkKind::Stake && link.at > self.head.last_stake_at - VOTING_PERIOD {
            return Some(self.now);
        }
        // A post that was never seen may yet arrive, and its recent votes must then attach.
        (self.posts[link.target].state == State::Placeholder && link.at >= horizon)
            .then_some(link.at)
    }

    /// A row is needed until the replies to it and the quotes of it have been pruned.
    async fn find_referrers(
        &self,
        due: &[i64],
        needed_since: &mut HashMap<i64, Micros>,
    ) -> Result<()> {
        for sql in [
            sql!(
                "SELECT parent, MAX(COALESCE(aging_since, $2)) FROM post WHERE parent = ANY($1) AND parent IS NOT NULL GROUP BY parent"
            ),
            sql!(
                "SELECT quoted, MAX(COALESCE(aging_since, $2)) FROM post WHERE quoted = ANY($1) AND quoted IS NOT NULL GROUP BY quoted"
            ),
        ] {
            let parameters = vec![any_of(due.iter().copied()), self.now.into()];
            for [id, since] in self.session.integers(sql, parameters).await? {
                raise(needed_since, id, since + 1);
            }
        }
        Ok(())
    }
}

fn raise(times: &mut HashMap<i64, Micros>, id: i64, to: Micros) {
    times.entry(id).and_modify(|time| *time = to.max(*time)).or_insert(to);
}
