//! Which accounts and posts exist. Only a complete history can say that one does not.
//!
//! Each question is asked as of the event's own version, so a replay gets the first answer again.

use feedloom_entity::account;

use crate::event::{Act, Action, Event, LinkKind, Reason};
use crate::index::apply::Outcome;
use crate::index::batch::Batch;

impl Batch<'_> {
    pub fn create_account(&mut self, event: &Event, id: i64) -> Outcome {
        if self.accounts[id].created_version.is_some() {
            return Outcome::Known;
        }
        let account = self.accounts.edit(id);
        (account.created_version, account.unborn) = (Some(event.version), false);
        self.found_community(event, id);
        Outcome::Applied
    }

    /// Refuses an event that names what Hivemind would not know.
    pub fn check_existence(&mut self, event: &Event) -> Result<(), Reason> {
        let (actor, account, post) = match &event.action {
            Action::Post(draft) => {
                let is_edit = self.posts[self.post_ids[&draft.reference]].is_live();
                (&draft.author, None, draft.parent.as_ref().filter(|_| !is_edit))
            }
            Action::Link(link) if link.kind.targets_post() => {
                (&link.actor, None, link.target.as_ref())
            }
            Action::Link(link) => {
                (&link.actor, link.target.as_ref().filter(|_| link.strength != 0), None)
            }
            Action::EffectiveVote(vote) => (&vote.stake.actor, None, vote.stake.target.as_ref()),
            Action::Moderate(moderation) => match &moderation.act {
                Act::SetRole { account, .. } | Act::SetTitle { account, .. } => {
                    (&moderation.actor, Some(account), None)
                }
                _ => (&moderation.actor, None, None),
            },
            Action::Profile { account, .. } | Action::Reset { actor: account, .. } => {
                (account, None, None)
            }
            _ => return Ok(()),
        };
        // Whoever signed an operation exists, even the few that no operation created.
        let actor = self.account_ids[actor];
        if self.accounts[actor].unborn {
            let account = self.accounts.edit(actor);
            (account.created_version, account.unborn) = (Some(event.version), false);
        }

        if account.is_some_and(|account| !self.account_exists(event, account)) {
            return Err("an operation that names an account that does not exist");
        }
        let is_missing = |post: &String| {
            let post = &self.posts[self.post_ids[post]];
            !post.is_live() || post.created_version > Some(event.version)
        };
        if self.policy.of(event.network).complete_history && post.is_some_and(is_missing) {
            return Err("an operation that names a post that does not exist");
        }
        match &event.action {
            Action::Link(link) if link.kind == LinkKind::Subscription => self
                .target_of(link)
                .map_or(Ok(()), |community| self.meet_community(event, community)),
            _ => Ok(()),
        }
    }

    /// `reference` must be one that the event names.
    pub fn account_exists(&self, event: &Event, reference: &str) -> bool {
        let exists = |account: &account::Model| {
            !account.unborn && account.created_version <= Some(event.version)
        };
        !self.policy.of(event.network).complete_history
            || exists(&self.accounts[self.account_ids[reference]])
    }
}
