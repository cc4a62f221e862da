//! Changing the facts, one event at a time and in order. Nothing here touches the database.

mod accounts;
mod chain;
mod handles;
mod labels;
mod links;
mod posts;
mod renown;
mod repositories;

pub use handles::FIRST_LOOK_UP;

use feedloom_entity::Network;

use super::batch::Batch;
use super::policy::Policy;
use crate::event::{Action, Event, Reason};

/// Above any real id, and within what PostgreSQL can index.
const MAX_REFERENCE_BYTES: usize = 1024;
const TOO_LARGE: Reason = "the event is too large for max_event_bytes";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Applied,
    /// The event was applied before, or something newer was.
    Known,
    Rejected(Reason),
}

/// Whether the event can be stored. Names that cannot must not reach the database at all.
pub fn screen(event: &Event, policy: &Policy) -> Result<(), Reason> {
    if event.action.content_bytes() > policy.max_event_bytes {
        return Err(TOO_LARGE);
    }
    let mut longest = match &event.action {
        Action::Post(draft) => draft.mentions.iter().map(String::len).max().unwrap_or(0),
        Action::Link(link) => link.key.len(),
        Action::Label(label) => label.labeler.len() + label.value.len(),
        _ => 0,
    };
    event.for_each_reference(|_, reference| longest = longest.max(reference.len()));
    if longest > MAX_REFERENCE_BYTES {
        Err("an id or label is longer than 1,024 bytes")
    } else {
        Ok(())
    }
}

impl Batch<'_> {
    pub fn apply(&mut self, event: &Event) -> Outcome {
        self.turn += 1;
        if event.network.is_chain()
            && let Err(reason) = self.check_existence(event)
        {
            return Outcome::Rejected(reason);
        }
        if event.network == Network::Bluesky && !self.admit_record(event) {
            return Outcome::Known;
        }
        self.note_activity(event);
        match &event.action {
            Action::Post(draft) => self.write_post(event, draft),
            Action::Delete { post } => self.delete_post(event, self.post_ids[post]),
            Action::Keep { post } => self.keep_post(event, self.post_ids[post]),
            Action::PayOut { post } => self.pay_out(event, self.post_ids[post]),
            Action::DeclinePayout { post } => self.decline_payout(event, self.post_ids[post]),
            Action::Ad(operation) => {
                self.apply_ad_operation(event, operation).unwrap_or_else(Outcome::Rejected)
            }
            Action::Link(link) => self.set_link(event, link),
            Action::Profile { account, update } => {
                self.set_profile(event, self.account_ids[account], update)
            }
            Action::Status { account, active } => {
                self.set_status(event, self.account_ids[account], *active)
            }
            Action::Erase { account } => self.erase(event, self.account_ids[account]),
            Action::Void { account } => {
                self.void_before(event, event.version, self.account_ids[account])
            }
            Action::Backfill { account } => self.mark_backfilled(self.account_ids[account]),
            Action::IdentityChange { account } => self.doubt_handle(self.account_ids[account]),
            Action::LookUp(look_up) => self.record_look_up(event, look_up),
            Action::Label(label) => self.log_label(event, label),
            Action::Reset { actor, kind } => {
                self.reset_links(event, self.account_ids[actor], *kind)
            }
            Action::CreateAccount { account } => {
                self.create_account(event, self.account_ids[account])
            }
            Action::EffectiveVote(vote) => self.apply_effective_vote(event, vote),
            Action::Reputation { account, raw } => {
                self.set_reputation(event, self.account_ids[account], *raw)
            }
            Action::Moderate(moderation) => {
                self.moderate(event, moderation).unwrap_or_else(Outcome::Rejected)
            }
            Action::Community(snapshot) => self.load_snapshot(event, snapshot),
        }
    }
}
