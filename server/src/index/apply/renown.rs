//! Renown: what an account has earned, and so what its engagement weighs.
//!
//! It depends on the order of events, so it is a fact kept as they apply, and is never derived again.

use feedloom_entity::link::Link;

use crate::event::{Action, Event, LinkKind};
use crate::index::batch::{Batch, PairKey};
use crate::rules::ranking;

impl Batch<'_> {
    pub(super) fn note_activity(&mut self, event: &Event) {
        // Anyone can read renown, so a private mute or block must not show in it.
        let is_public = !matches!(&event.action, Action::Link(link) if !link.kind.honours());
        if let Some(id) =
            event.writer().filter(|_| is_public).map(|account| self.account_ids[account])
            && self.renowns[id].active_since.is_none_or(|since| since > event.received)
        {
            self.renowns.edit(id).active_since = Some(event.received);
        }
    }

    pub(super) fn weight_of(&self, event: &Event, account: i64) -> i64 {
        ranking::weight(&self.renowns[account], event.received)
    }

    /// The account that a link to `target` honours, as far as is known now.
    pub fn honoured_by(&self, kind: LinkKind, target: i64) -> Option<i64> {
        let is_known = |id| if kind.targets_post() { self.posts.get(id)?.author } else { Some(id) };
        is_known(target).filter(|_| kind.honours())
    }

    /// Gives esteem for a new link, once for its pair. Returns to whom.
    pub(super) fn credit(&mut self, key: PairKey) -> Option<i64> {
        let is_first = self.open_pair(key).now.iter().all(|link| link.credited.is_none());
        let is_gone = key.kind.targets_post()
            && self
                .posts
                .get(key.target)
                .is_some_and(|post| !post.is_live() && !post.is_withdrawn());
        let account = self
            .honoured_by(key.kind, key.target)
            .filter(|it| is_first && !is_gone && *it != key.actor)?;
        self.renowns.edit(account).esteem += 1;
        Some(account)
    }

    /// Takes back what a link gave, unless another of its pair stands in for it.
    pub(super) fn discredit(&mut self, kind: LinkKind, undone: &Link) {
        let Some(account) = undone.credited else { return };
        let others = self.open_pair(PairKey::of(kind, undone)).now.iter_mut();
        match others.filter(|link| link.strength > 0).min_by(|a, b| a.key.cmp(&b.key)) {
            Some(other) => other.credited = Some(account),
            None => self.renowns.edit(account).esteem -= 1,
        }
    }
}
