//! Communities, and only those of their roles that a batch will ask about.

use foldhash::HashMap;
use sea_orm::Value;

use crate::event::{Act, Action, Event};
use crate::index::batch::Batch;
use crate::reference;
use crate::store::{Result, tables};

impl Batch<'_> {
    /// Loads the communities that `events` concern, and the roles that decide what they may do there.
    pub(super) async fn load_communities(&mut self, events: &[&Event]) -> Result<()> {
        let named = self
            .account_ids
            .iter()
            .filter(|(reference, _)| reference::community_kind(reference).is_some());
        let mut communities: Vec<_> = named.map(|(_, id)| *id).collect();
        let (mut members, mut whole) = (Vec::new(), Vec::new());
        // A reply is in its thread's community, and an earlier event may be what starts that thread.
        let mut may_join = HashMap::<i64, Vec<i64>>::default();
        for event in events.iter().filter(|event| event.network.is_chain()) {
            match &event.action {
                Action::Post(draft) => {
                    let mut joined: Vec<_> =
                        draft.community.iter().map(|it| self.account_ids[it]).collect();
                    if let Some(parent) = draft.parent.as_ref().map(|parent| self.post_ids[parent])
                    {
                        joined.extend(
                            self.posts[parent]
                                .community
                                .iter()
                                .chain(may_join.get(&parent).into_iter().flatten()),
                        );
                    }
                    members.extend(
                        joined
                            .iter()
                            .map(|community| [*community, self.account_ids[&draft.author]]),
                    );
                    let known = may_join.entry(self.post_ids[&draft.reference]).or_default();
                    joined.retain(|community| !known.contains(community));
                    known.extend(joined);
                }
                Action::Moderate(moderation) => {
                    let community = self.account_ids[&moderation.community];
                    members.push([community, self.account_ids[&moderation.actor]]);
                    match &moderation.act {
                        Act::SetRole { account, .. } | Act::SetTitle { account, .. } => {
                            members.push([community, self.account_ids[account]])
                        }
                        Act::Mute { post, .. } => {
                            self.load_ancestors(vec![self.post_ids[post]]).await?
                        }
                        Act::Pin { .. } | Act::Update(_) => {}
                    }
                }
                Action::Community(snapshot) => whole.push(self.account_ids[&snapshot.community]),
                _ => {}
            }
        }
        members.sort_unstable();
        members.dedup();
        communities.extend(members.iter().map(|[community, _]| *community));
        self.accounts.load(self.session, communities.iter().copied()).await?;
        self.communities.load(self.session, communities).await?;
        let keys = members.into_flattened().into_iter().map(Value::from).collect();
        let mut roles =
            tables::ROLES.find_each(self.session, "community = $1 AND account = $2", keys).await?;
        let everyone = tables::ROLES.get(self.session, &whole).await?;
        self.accounts.load(self.session, everyone.iter().map(|role| role.account)).await?;
        roles.extend(everyone);
        self.roles.extend(roles.into_iter().map(|role| ((role.community, role.account), role)));
        Ok(())
    }
}
