//! Votes, reposts, follows and every other link.

use feedloom_entity::link::Link;

use super::Outcome;
use crate::event::{Event, LinkAction, LinkKind};
use crate::index::batch::{Batch, PairKey, UNKNOWN_TARGET};
use crate::index::rows::{Pair, last_reset};
use crate::store::tables;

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
        let target = named.or(held_at).unwrap_or(UNKNOWN_TARGET);

        let old_pair = self.open_pair(PairKey { kind, actor, target: held_at.unwrap_or(target) });
        let old = old_pair.now.iter().position(|link| link.key == action.key);
        let held = old.map(|index| &old_pair.now[index]);
        let is_repeat = held.is_some_and(|it| {
            (it.version, it.target, it.strength) == (event.version, target, action.strength)
        });
        if is_repeat || !event.supersedes(held.map(|it| it.version)) {
            return Outcome::Known;
        }
        // Saying the same thing again keeps the time that it was first said.
        let at = old
            .map(|index| old_pair.now.swap_remove(index))
            .filter(|old| old.target == target && old.strength.signum() == action.strength.signum())
            .map_or(event.at, |old| old.at);

        let turn = self.turn;
        let pair = self.open_pair(PairKey { kind, actor, target });
        pair.turn = Some(turn);
        pair.now.push(Link {
            actor,
            target,
            key: action.key.clone(),
            strength: action.strength,
            at,
            version: event.version,
            ..Default::default()
        });
        self.link_targets.extend(record.map(|record| (record, target)));
        Outcome::Applied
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
        pair.drop_void(key, &self.clearings, &self.accounts[key.actor]);
        pair
    }
}
