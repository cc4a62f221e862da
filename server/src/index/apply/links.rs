//! Votes, reposts, follows and every other link.

use feedloom_entity::link::Link;
use feedloom_entity::post::State;

use super::Outcome;
use crate::event::{Event, LinkAction, LinkKind};
use crate::index::batch::{Batch, PairKey, unknown_target};
use crate::index::retention::is_pruned;
use crate::index::rows::{Pair, last_reset};
use crate::store::tables;

/// Real repositories have two or three. Each event of a pair reads all of them.
const MAX_COPIES: usize = 32;

impl Batch<'_> {
    pub fn target_of(&self, link: &LinkAction) -> Option<i64> {
        let ids = if link.kind.targets_post() { &self.post_ids } else { &self.account_ids };
        link.target.as_ref().map(|target| ids[target])
    }

    pub(super) fn set_link(&mut self, event: &Event, action: &LinkAction) -> Outcome {
        let (kind, actor) = (action.kind, self.account_ids[&action.actor]);
        let named = self.target_of(action);
        let is_void = |target| {
            if !kind.targets_post() {
                let is_own = target == actor && kind != LinkKind::Subscription;
                return is_own || !event.supersedes(last_reset(&self.accounts[actor], kind));
            }
            !event.supersedes(self.posts[target].cleared_version)
        };
        if named.is_some_and(is_void) {
            return Outcome::Known;
        }

        let record = (!action.key.is_empty()).then(|| (kind, actor, action.key.clone()));
        let held_at = record.as_ref().and_then(|record| self.link_targets.get(record).copied());
        // A tombstone leaves its pair, which liking and unliking would otherwise grow without end.
        let target = named.unwrap_or_else(|| unknown_target(&action.key));
        if named.is_some() && held_at != named && !self.has_room(PairKey { kind, actor, target }) {
            return Outcome::Rejected("more than 32 copies of one like, repost, follow or block");
        }

        let turn = self.turn;
        let old_pair = self.open_pair(PairKey { kind, actor, target: held_at.unwrap_or(target) });
        let old = old_pair.now.iter().position(|link| link.key == action.key);
        let held = old.map(|index| &old_pair.now[index]);
        let is_repeat = held.is_some_and(|it| {
            (it.version, it.target, it.strength) == (event.version, target, action.strength)
        });
        if is_repeat || !event.supersedes(held.map(|it| it.version)) {
            return Outcome::Known;
        }
        old_pair.turn = Some(turn);
        let old = old.map(|index| old_pair.now.swap_remove(index));
        let key = PairKey { kind, actor, target };
        let (at, weight, credited) = match old {
            // Saying the same thing again keeps when it was first said, and what it gave then.
            Some(old)
                if old.target == target && old.strength.signum() == action.strength.signum() =>
            {
                (old.at, old.weight, old.credited)
            }
            old => {
                old.inspect(|old| self.discredit(kind, old));
                let weight = if kind.honours() { self.weight_of(event, actor) } else { 0 };
                (event.at, weight, (action.strength > 0).then(|| self.credit(key)).flatten())
            }
        };

        let is_old_news = self.is_old_news(event, actor);
        let pair = self.open_pair(key);
        (pair.turn, pair.is_old_news) = (Some(turn), is_old_news);
        let (key, strength, version) = (action.key.clone(), action.strength, event.version);
        pair.add(Link {
            actor,
            target,
            key,
            strength,
            at,
            version,
            weight,
            credited,
            ..Default::default()
        });
        self.link_targets.extend(record.map(|record| (record, target)));
        if named.is_some() && kind.targets_post() {
            self.resume_aging(event, target);
        }
        Outcome::Applied
    }

    fn has_room(&mut self, key: PairKey) -> bool {
        self.open_pair(key).now.len() < MAX_COPIES
    }

    /// A placeholder that is kept only for its labels must still have its new links pruned.
    fn resume_aging(&mut self, event: &Event, id: i64) {
        let post = &self.posts[id];
        if post.state == State::Placeholder && post.aging_since.is_none() && is_pruned(post.network)
        {
            self.posts.edit(id).aging_since = Some(event.at);
        }
    }

    /// Voids all of `actor`'s older links of one kind. They are dropped when they are next looked at.
    pub(super) fn reset_links(&mut self, event: &Event, actor: i64, kind: LinkKind) -> Outcome {
        if !event.supersedes(last_reset(&self.accounts[actor], kind)) {
            return Outcome::Known;
        }
        let (resets, list) = (&mut self.accounts.edit(actor).resets, tables::links(kind).name());
        resets.retain(|(held, _)| held != list);
        resets.push((list.to_owned(), event.version));
        Outcome::Applied
    }

    pub(super) fn open_pair(&mut self, key: PairKey) -> &mut Pair {
        let pair = self.pairs.entry(key).or_default();
        pair.drop_void(key, &self.clearings, &self.accounts[key.actor], &self.posts);
        pair
    }
}
