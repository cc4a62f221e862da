//! The handles of DIDs, and when each is looked up next.

use std::time::Duration;

use feedloom_entity::account;

use super::Outcome;
use crate::event::{Event, HandleCheck, LookUp};
use crate::index::batch::Batch;
use crate::reference::INVALID_HANDLE;
use crate::time::{Micros, micros};

/// Times long past, which order the accounts that are due: a doubtful handle goes before none.
const LOOK_UP_AGAIN: Micros = 0;
pub const FIRST_LOOK_UP: Micros = 1;

const RESULT_HOLDS: Duration = Duration::from_hours(7 * 24);
/// They take more than a day. A domain that has lapsed fails for good.
const FAILURES_BORNE: i64 = 8;
const FIRST_RETRY: Duration = Duration::from_secs(5);
const LONGEST_RETRY: Duration = Duration::from_hours(24);

impl Batch<'_> {
    pub(super) fn doubt_handle(&mut self, id: i64) -> Outcome {
        let account = self.accounts.edit(id);
        // The version voids a look-up that is under way, which may have read the old document.
        (account.handle_version, account.failed_look_ups) = (Some(self.now), 0);
        let due_at = account.look_up_at.replace(LOOK_UP_AGAIN);
        if due_at == Some(LOOK_UP_AGAIN) { Outcome::Known } else { Outcome::Applied }
    }

    pub(super) fn record_look_up(&mut self, event: &Event, look_up: &LookUp) -> Outcome {
        let id = self.account_ids[&look_up.account];
        let now = self.now;
        let revise = |account: &mut account::Model| {
            match &look_up.handle {
                HandleCheck::Verified(handle) => set_handle(account, Some(handle)),
                HandleCheck::Unconfirmed(claimed)
                    if account.handle.as_ref() == Some(claimed)
                        && account.failed_look_ups < FAILURES_BORNE => {}
                HandleCheck::Unconfirmed(_) | HandleCheck::Invalid => set_handle(account, None),
                HandleCheck::Unknown => {}
            }
            let failures = u32::try_from(account.failed_look_ups).unwrap_or(u32::MAX);
            let retry =
                FIRST_RETRY.saturating_mul(4_u32.saturating_pow(failures)).min(LONGEST_RETRY);
            let (wait, failures) = if look_up.is_complete {
                (RESULT_HOLDS, 0)
            } else {
                (retry, account.failed_look_ups + 1)
            };
            (account.look_up_at, account.failed_look_ups) = (Some(now + micros(wait)), failures);
        };
        let outcome = self.revise_account(event, id, |it| &mut it.handle_version, revise);

        if let (Outcome::Applied, HandleCheck::Verified(handle)) = (outcome, &look_up.handle)
            && let Some(former) = self.handle_owners.insert(handle.clone(), id)
            && former != id
            && self.accounts[former].handle.as_ref() == Some(handle)
        {
            set_handle(self.accounts.edit(former), None);
        }
        outcome
    }
}

fn set_handle(account: &mut account::Model, verified: Option<&String>) {
    account.name_key = verified.cloned();
    account.handle = Some(verified.map_or(INVALID_HANDLE, String::as_str).to_owned());
}
