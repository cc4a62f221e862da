//! Who may do what in a community.

use feedloom_entity::community_role::Role;
use feedloom_entity::post::State;

use super::communities::label;
use crate::event::{Act, Event, Label, Moderation, Reason};
use crate::index::apply::Outcome;
use crate::index::batch::Batch;
use crate::rules::visibility::{COMMUNITY_MUTED, COMMUNITY_PINNED, has_label};

/// The most accounts that can be mods or above, the owner included.
const MAX_STAFF: i64 = 100;

impl Batch<'_> {
    pub fn moderate(&mut self, event: &Event, moderation: &Moderation) -> Result<Outcome, Reason> {
        let (community, actor) =
            (self.account_ids[&moderation.community], self.account_ids[&moderation.actor]);
        self.meet_community(event, community)?;
        if !event.supersedes(self.communities[community].version) {
            return Ok(Outcome::Known);
        }
        self.communities.edit(community).version = Some(event.version);
        let standing = self.role(community, actor);
        if standing < if matches!(moderation.act, Act::Update(_)) { Role::Admin } else { Role::Mod }
        {
            return Err(
                "a community operation by an account that is not known to have the role for it",
            );
        }

        let is_in_snapshot = !event.supersedes(self.communities[community].snapshot_version);
        match &moderation.act {
            Act::SetRole { .. } | Act::SetTitle { .. } if is_in_snapshot => {
                return Ok(Outcome::Known);
            }
            Act::SetRole { account, role } => {
                let account = self.account_ids[account];
                let current = self.role(community, account);
                if *role >= standing
                    || current == Role::Owner
                    || (account != actor && current >= standing)
                {
                    return Err("a change of role at or above the actor's own");
                }
                if *role >= Role::Mod
                    && self.communities[community].staff - i64::from(current >= Role::Mod)
                        >= MAX_STAFF
                {
                    return Err("a change of role past the limit of 100 mods");
                }
                self.assign_role(event, community, account, *role, Some(&moderation.actor));
            }
            Act::SetTitle { account, title } => {
                self.assign_title(event, community, self.account_ids[account], title);
            }
            Act::Mute { post, note, muted } => {
                let parent = self.posts[self.post_ids[post]].parent;
                if !muted
                    && parent.is_some_and(|parent| {
                        has_label(&self.posts[parent].labels, COMMUNITY_MUTED)
                    })
                {
                    return Err("an unmute under a muted parent");
                }
                let label = Label {
                    note: Some(note.clone()),
                    ..label(event, &moderation.community, COMMUNITY_MUTED, *muted)
                };
                self.mark_post(event, moderation, post, label)?;
            }
            Act::Pin { post, pinned } => {
                self.mark_post(
                    event,
                    moderation,
                    post,
                    label(event, &moderation.community, COMMUNITY_PINNED, *pinned),
                )?;
            }
            Act::Update(properties) => self.update_properties(event, community, properties),
        }
        Ok(Outcome::Applied)
    }

    fn mark_post(
        &mut self,
        event: &Event,
        moderation: &Moderation,
        post: &str,
        label: Label,
    ) -> Result<(), Reason> {
        let (id, community) = (self.post_ids[post], self.account_ids[&moderation.community]);
        let post = &self.posts[id];
        let may_arrive =
            post.state == State::Placeholder && !self.policy.of(event.network).complete_history;
        if !may_arrive {
            let existed = post.is_live() && post.created_version < Some(event.version);
            if !existed || self.community_of_thread(id) != Some(community) {
                return Err("a community operation on a post that is not known to be in it");
            }
            if has_label(&post.labels, &label.value) != label.negated {
                return Err("a mute or pin that changes nothing");
            }
        }
        self.log_label_on(
            event,
            id,
            Some(community),
            &Label { moderator: Some(moderation.actor.clone()), ..label },
        );
        Ok(())
    }
}
