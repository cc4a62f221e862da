//! Profiles and deactivation.

use feedloom_entity::account;

use super::Outcome;
use super::labels::set_self_labels;
use crate::event::{Event, Profile};
use crate::index::batch::Batch;

impl Batch<'_> {
    pub(super) fn set_profile(&mut self, event: &Event, id: i64, profile: &Profile) -> Outcome {
        let held = &self.accounts[id];
        if profile.is_fallback && held.profile_version.is_some() && !held.profile_is_fallback {
            return Outcome::Known;
        }
        self.revise_account(
            event,
            id,
            |it| &mut it.profile_version,
            |account| {
                account.display_name.clone_from(&profile.display_name);
                account.bio.clone_from(&profile.bio);
                account.banner_url.clone_from(&profile.banner_url);
                account.location.clone_from(&profile.location);
                account.website.clone_from(&profile.website);
                account.profile_is_fallback = profile.is_fallback;
                account.avatar_url.clone_from(&profile.avatar_url);
                set_self_labels(&mut account.labels, &account.reference, &profile.self_labels);
            },
        )
    }

    pub(super) fn set_status(&mut self, event: &Event, id: i64, active: bool) -> Outcome {
        self.revise_account(
            event,
            id,
            |it| &mut it.status_version,
            |account| account.inactive = !active,
        )
    }

    /// Changes the part of an account that `version` guards, unless the event is too old for it.
    fn revise_account(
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
