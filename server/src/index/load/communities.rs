//! Communities, and only those of their roles that a batch will ask about.

use foldhash::{HashMap, HashSet};
use sea_orm::Value;

use crate::event::{Act, Action, Event};
use crate::index::batch::Batch;
use crate::reference;
use crate::store::{Result, tables};

/// The parents and communities that a batch's events so far give each post, if they apply.
#[derive(Default)]
struct Threads(HashMap<i64, HashSet<Claim>>);

type Claim = (Option<i64>, Option<i64>);

impl Threads {
    /// Every community that the post's thread could turn out to be in.
    fn communities(&self, batch: &Batch, post: i64) -> HashSet<i64> {
        let (mut found, mut seen, mut next) = (HashSet::default(), HashSet::default(), vec![post]);
        while let Some(id) = next.pop() {
            let stored = batch.posts.get(id).map(|post| (post.parent, post.community));
            for (parent, community) in stored.iter().chain(self.0.get(&id).into_iter().flatten()) {
                next.extend(parent.filter(|parent| seen.insert(*parent)));
                found.extend(community);
            }
        }
        found
    }
}

impl Batch<'_> {
    /// Loads the communities that `events` concern, and the roles that decide what they may do there.
    pub(super) async fn load_communities(&mut self, events: &[&Event]) -> Result<()> {
        let named = self
            .account_ids
            .iter()
            .filter(|(reference, _)| reference::community_kind(reference).is_some());
        let mut communities: Vec<_> = named.map(|(_, id)| *id).collect();
        let (mut members, mut whole, mut marked) = (Vec::new(), Vec::new(), Vec::new());
        let mut threads = Threads::default();
        for event in events.iter().filter(|event| event.network.is_chain()) {
            match &event.action {
                Action::Post(draft) => {
                    let (post, author) =
                        (self.post_ids[&draft.reference], self.account_ids[&draft.author]);
                    let parent = draft.parent.as_ref().map(|parent| self.post_ids[parent]);
                    let community = draft.community.as_ref().map(|it| self.account_ids[it]);
                    threads.0.entry(post).or_default().insert((parent, community));
                    members
                        .extend(threads.communities(self, post).into_iter().map(|it| [it, author]));
                }
                Action::Moderate(moderation) => {
                    let community = self.account_ids[&moderation.community];
                    members.push([community, self.account_ids[&moderation.actor]]);
                    match &moderation.act {
                        Act::SetRole { account, .. } | Act::SetTitle { account, .. } => {
                            members.push([community, self.account_ids[account]])
                        }
                        Act::Mute { post, .. } | Act::Pin { post, .. } => {
                            marked.push(self.post_ids[post])
                        }
                        Act::Update(_) => {}
                    }
                }
                Action::Ad(it) => {
                    members.push([&it.community, &it.actor].map(|name| self.account_ids[name]))
                }
                Action::Community(snapshot) => whole.push(self.account_ids[&snapshot.community]),
                _ => {}
            }
        }
        self.load_ancestors(marked).await?;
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
