//! Profiles and deactivation.

use feedloom_entity::account;

use super::labels::set_self_labels;
use super::{FIRST_LOOK_UP, Outcome};
use crate::event::{Event, ProfileUpdate};
use crate::index::batch::Batch;

impl Batch<'_> {
    pub(super) fn set_profile(
        &mut self,
        event: &Event,
        id: i64,
        update: &ProfileUpdate,
    ) -> Outcome {
        if update.is_fallback {
            return self.revise_account(
                event,
                id,
                |it| &mut it.fallback_version,
                |it| it.fallback_profile.0.clone_from(&update.profile),
            );
        }
        let revise = |account: &mut account::Model| {
            account.profile.0.clone_from(&update.profile);
            set_self_labels(&mut account.labels, &account.reference, &update.self_labels);
        };
        self.revise_account(event, id, |it| &mut it.profile_version, revise)
    }

    pub(super) fn set_status(&mut self, event: &Event, id: i64, active: bool) -> Outcome {
        let revise = |account: &mut account::Model| {
            account.inactive = !active;
            if active && account.erased_at.is_some() {
                account.look_up_at.get_or_insert(FIRST_LOOK_UP);
            }
        };
        self.revise_account(event, id, |it| &mut it.status_version, revise)
    }

    pub(super) fn mark_backfilled(&mut self, id: i64) -> Outcome {
        let was_marked = std::mem::replace(&mut self.accounts.edit(id).backfilled, true);
        if was_marked { Outcome::Known } else { Outcome::Applied }
    }

    /// Changes the part of an account that `version` guards, unless the event is too old for it.
    pub(super) fn revise_account(
        &mut self,
        event: &Event,
        id: i64,
        version: fn(&mut account::Model) -> &mut Option<i64>,
        revise: impl FnOnce(&mut account::Model),
    ) -> Outcome {
        let mut account = self.accounts[id].clone();
        if event.supersedes(version(&mut account).replace(event.version)) {
            revise(&mut account);
            if account != self.accounts[id] {
                *self.accounts.edit(id) = account;
                return Outcome::Applied;
            }
        }
        Outcome::Known
    }
}
