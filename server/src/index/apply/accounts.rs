//! Profiles and deactivation.

use super::Outcome;
use super::labels::set_self_labels;
use crate::event::{Event, Profile};
use crate::index::batch::Batch;

impl Batch<'_> {
    pub(super) fn set_profile(&mut self, event: &Event, id: i64, profile: &Profile) -> Outcome {
        if !event.supersedes(self.accounts[id].profile_version) {
            return Outcome::Known;
        }
        let account = self.accounts.edit(id);
        account.profile_version = Some(event.version);
        account.display_name.clone_from(&profile.display_name);
        account.bio.clone_from(&profile.bio);
        account.avatar_url.clone_from(&profile.avatar_url);
        set_self_labels(&mut account.labels, &account.reference, &profile.self_labels);
        Outcome::Applied
    }

    pub(super) fn set_status(&mut self, event: &Event, id: i64, active: bool) -> Outcome {
        if !event.supersedes(self.accounts[id].status_version) {
            return Outcome::Known;
        }
        let account = self.accounts.edit(id);
        account.status_version = Some(event.version);
        account.inactive = !active;
        Outcome::Applied
    }
}
