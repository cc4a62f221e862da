//! Voiding a Bluesky account's records wholesale: on its deletion, a resync or a backfill.
//!
//! The account only records the version before which they are void. Readers hide its posts by
//! that at once, and settlement removes the rows a bounded number at a time.

use super::Outcome;
use super::labels::set_self_labels;
use crate::event::{Event, revision_at};
use crate::index::batch::Batch;

impl Batch<'_> {
    /// Whether the record that the event writes, if it writes one, can still exist.
    pub(super) fn admit_record(&mut self, event: &Event) -> bool {
        let Some(id) = event.writer().map(|account| self.account_ids[account]) else {
            return true;
        };
        let account = &self.accounts[id];
        // Either clock alone can be wrong: a post may be backdated, and a PDS may run slow.
        let was_erased = |at| event.at < at && event.version < revision_at(at);
        if Some(event.version) < account.void_before || account.erased_at.is_some_and(was_erased) {
            return false;
        }
        self.note_version(id, event.version);
        true
    }

    pub fn note_version(&mut self, account: i64, version: i64) {
        self.last_versions.entry(account).and_modify(|last| *last = version.max(*last));
    }

    /// A backfill and a resync both bring records that were written long before.
    pub(super) fn is_old_news(&self, event: &Event, account: i64) -> bool {
        let account = &self.accounts[account];
        event.is_backfill
            || account.void_before == Some(event.version)
            || account.voided_at == Some(event.received)
    }

    /// A deletion has no revision, so it voids all that the account has, unless that has since returned.
    pub(super) fn erase(&mut self, event: &Event, id: i64) -> Outcome {
        let account = self.accounts.edit(id);
        if Some(event.at) <= account.erased_at {
            return Outcome::Known;
        }
        account.erased_at = Some(event.at);
        let mut version = self.last_versions[&id].saturating_add(1);
        if event.supersedes(account.status_version) {
            (account.handle, account.name_key, account.look_up_at) = (None, None, None);
            account.handle_version = Some(self.now);
        } else {
            version = version.min(revision_at(event.at));
        }
        self.void_before(event, version, id);
        Outcome::Applied
    }

    pub(super) fn void_before(&mut self, event: &Event, version: i64, id: i64) -> Outcome {
        if Some(version) <= self.accounts[id].void_before {
            return Outcome::Known;
        }
        let account = self.accounts.edit(id);
        (account.void_before, account.voided_at) = (Some(version), Some(event.received));
        if account.profile_version < Some(version) {
            (*account.profile, account.profile_version) = (None, Some(version - 1));
            set_self_labels(&mut account.labels, "", &[]);
        }
        Outcome::Applied
    }
}
