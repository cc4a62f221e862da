//! Bringing into a batch the rows that it needs, a few queries for any number of events.

mod ads;
mod communities;
mod repositories;

use feedloom_entity::label::SubjectKind;
use feedloom_entity::link::Link;
use feedloom_entity::{Network, account, post};
use foldhash::HashSet;
use sea_orm::Value;

use super::apply::FIRST_LOOK_UP;
use super::batch::{Batch, PairKey, next_id};
use super::retention::is_pruned;
use crate::event::{Action, Event, LinkKind};
use crate::reference;
use crate::store::{Result, any_of, tables};
use crate::time::Micros;

impl Batch<'_> {
    /// Loads everything that applying `events` will look at.
    pub async fn load_for(&mut self, events: &[&Event]) -> Result<()> {
        let (mut accounts, mut posts) = (Vec::new(), Vec::new());
        for event in events {
            // Its post may be about to be backfilled too, so a backfill's placeholder starts young.
            let named_at = if event.is_backfill { self.now } else { event.at };
            event.for_each_reference(|kind, reference| match kind {
                SubjectKind::Account => accounts.push(reference),
                SubjectKind::Post => posts.push((reference, named_at)),
            });
        }
        self.intern_accounts(accounts).await?;
        self.intern_posts(posts).await?;

        let (mut written, mut parents, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        let (mut links, mut keyed, mut labels) = (Vec::new(), Vec::new(), Vec::new());
        let (mut reputed, mut paid, mut resets) = (Vec::new(), Vec::new(), Vec::new());
        for event in events {
            match &event.action {
                Action::Post(draft) => {
                    written.push(self.post_ids[&draft.reference]);
                    parents.extend(draft.parent.as_ref().map(|parent| self.post_ids[parent]));
                }
                Action::Link(link) => links.push(link),
                Action::EffectiveVote(vote) => {
                    links.push(&vote.stake);
                    reputed.extend(
                        [&vote.author, &vote.stake.actor].map(|account| self.account_ids[account]),
                    );
                    paid.extend(self.target_of(&vote.stake));
                }
                Action::Reputation { account, .. } => reputed.push(self.account_ids[account]),
                Action::Reset { actor, kind } => resets.push((*kind, self.account_ids[actor])),
                Action::Label(label) => labels.extend::<[Value; 5]>([
                    label.labeler.as_str().into(),
                    label.seq.into(),
                    self.id_of(label.subject_kind, &label.subject).into(),
                    label.subject_kind.into(),
                    label.value.as_str().into(),
                ]),
                _ => {}
            }
        }
        for link in links {
            let actor = self.account_ids[&link.actor];
            pairs.extend(self.target_of(link).map(|target| PairKey {
                kind: link.kind,
                actor,
                target,
            }));
            if !link.key.is_empty() && !self.accounts.is_new(actor) {
                keyed.push((link.kind, actor, link.key.as_str()));
            }
        }
        self.contents.load(self.session, written).await?;
        self.account_tallies.load(self.session, reputed).await?;
        self.tallies.load(self.session, paid).await?;
        self.load_ancestors(parents).await?;
        self.load_communities(events).await?;
        self.load_ads(events).await?;
        self.load_repositories(events).await?;
        let by_key = self.find_keyed_links(keyed).await?;
        let engaged = by_key.iter().filter(|pair| pair.kind.targets_post()).map(|pair| pair.target);
        self.posts.load(self.session, engaged).await?;
        pairs.extend(by_key);
        self.load_pairs(pairs).await?;
        resets.sort_unstable();
        resets.dedup();
        for group in resets.chunk_by(|a, b| a.0 == b.0) {
            let actors: Vec<_> = group.iter().map(|(_, actor)| *actor).collect();
            self.load_links(group[0].0, "actor = $1", &actors).await?;
        }
        self.load_renowns(events).await?;
        self.find_logged_labels(labels).await
    }

    /// Of those who act, those whom they honour, and those whom the links that they may undo did.
    async fn load_renowns(&mut self, events: &[&Event]) -> Result<()> {
        let writers = events.iter().filter_map(|event| Some(self.account_ids[event.writer()?]));
        let honoured = events.iter().filter_map(|event| match &event.action {
            Action::Link(link) => self.honoured_by(link.kind, self.target_of(link)?),
            _ => None,
        });
        let credited =
            self.pairs.values().flat_map(|pair| &pair.before).filter_map(|link| link.credited);
        let accounts: Vec<_> = writers.chain(honoured).chain(credited).collect();
        self.renowns.load(self.session, accounts).await
    }

    /// Finds or creates accounts. New ids follow the order of `references`.
    async fn intern_accounts(&mut self, references: Vec<&str>) -> Result<()> {
        let wanted = distinct(references);
        let found =
            tables::ACCOUNTS.find_each(self.session, "reference = $1", sorted(&wanted)).await?;
        self.account_ids
            .extend(found.iter().map(|account| (account.reference.clone(), account.id)));
        self.accounts.hold(found);
        for reference in wanted {
            if !self.account_ids.contains_key(reference) {
                let id = next_id(&mut self.head.last_account);
                self.account_ids.insert(reference.to_owned(), id);
                let network = reference::network(reference);
                self.accounts.create(account::Model {
                    id,
                    reference: reference.to_owned(),
                    network,
                    look_up_at: (network == Network::Bluesky).then_some(FIRST_LOOK_UP),
                    unborn: self.policy.needs_creating(reference),
                    name_key: reference::handle(reference).map(reference::name_key),
                    ..Default::default()
                });
            }
        }
        Ok(())
    }

    /// Likewise, given each reference with when it was named.
    async fn intern_posts(&mut self, named: Vec<(&str, Micros)>) -> Result<()> {
        let wanted = distinct(named.iter().map(|(reference, _)| *reference));
        let found =
            tables::POSTS.find_each(self.session, "reference = $1", sorted(&wanted)).await?;
        self.post_ids.extend(found.iter().map(|post| (post.reference.clone(), post.id)));
        self.posts.hold(found);
        for (reference, at) in named {
            if !self.post_ids.contains_key(reference) {
                let id = next_id(&mut self.head.last_post);
                self.post_ids.insert(reference.to_owned(), id);
                let network = reference::network(reference);
                self.posts.create(post::Model {
                    id,
                    reference: reference.to_owned(),
                    network,
                    aging_since: is_pruned(network).then_some(at),
                    ..Default::default()
                });
            }
        }
        Ok(())
    }

    /// Finds out which pairs these keys belong to.
    async fn find_keyed_links(
        &mut self,
        mut keyed: Vec<(LinkKind, i64, &str)>,
    ) -> Result<Vec<PairKey>> {
        keyed.sort_unstable();
        let mut pairs = Vec::new();
        for group in keyed.chunk_by(|a, b| a.0 == b.0) {
            let kind = group[0].0;
            let keys = group
                .iter()
                .flat_map(|(_, actor, key)| [Value::from(*actor), Value::from(*key)])
                .collect();
            for link in tables::links(kind)
                .find_each(self.session, "actor = $1 AND key = $2 AND key <> ''", keys)
                .await?
            {
                let pair = PairKey::of(kind, &link);
                self.link_targets.insert((kind, link.actor, link.key.clone()), link.target);
                // Unrelated tombstones can share a target, so only the one is held.
                if !pair.has_target() {
                    self.hold_link(kind, link);
                } else {
                    pairs.push(pair);
                }
            }
        }
        Ok(pairs)
    }

    pub async fn load_pairs(&mut self, mut pairs: Vec<PairKey>) -> Result<()> {
        pairs.retain(|pair| pair.has_target() && !self.pairs.contains_key(pair));
        pairs.sort_unstable();
        pairs.dedup();
        self.pairs.reserve(pairs.len());
        for group in pairs.chunk_by(|a, b| a.kind == b.kind) {
            let kind = group[0].kind;
            let may_exist =
                |pair: &&PairKey| !kind.targets_post() || !self.posts.is_new(pair.target);
            let keys = group
                .iter()
                .filter(may_exist)
                .flat_map(|pair| [pair.actor.into(), pair.target.into()])
                .collect();
            for link in tables::links(kind)
                .find_each(self.session, "actor = $1 AND target = $2", keys)
                .await?
            {
                self.hold_link(kind, link);
            }
        }
        Ok(())
    }

    /// Loads every link of one kind to these posts.
    pub async fn load_links_to(&mut self, kind: LinkKind, posts: &[i64]) -> Result<()> {
        self.load_links(kind, "target = $1", posts).await
    }

    async fn load_links(&mut self, kind: LinkKind, end: &'static str, ids: &[i64]) -> Result<()> {
        let ids = ids.iter().map(|id| (*id).into()).collect();
        for link in tables::links(kind).find_each(self.session, end, ids).await? {
            self.hold_link(kind, link);
        }
        Ok(())
    }

    pub fn hold_link(&mut self, kind: LinkKind, link: Link) {
        self.pairs.entry(PairKey::of(kind, &link)).or_default().hold(link);
    }

    /// Loads these posts and everything above them in their threads.
    pub async fn load_ancestors(&mut self, posts: Vec<i64>) -> Result<()> {
        const ANCESTORS: &str = "id IN (WITH RECURSIVE up (id) AS (SELECT id FROM post WHERE id = ANY($1) \
            UNION SELECT parent FROM post JOIN up USING (id) WHERE parent IS NOT NULL) SELECT id FROM up)";
        let mut seen = HashSet::default();
        let mut missing = Vec::new();
        for mut next in posts.into_iter().map(Some) {
            while let Some(id) = next.filter(|id| seen.insert(*id)) {
                let held = self.posts.get(id);
                missing.extend(held.is_none().then_some(id));
                next = held.and_then(|post| post.parent);
            }
        }
        if !missing.is_empty() {
            self.posts
                .hold(tables::POSTS.find(self.session, ANCESTORS, vec![any_of(missing)]).await?);
        }
        Ok(())
    }

    async fn find_logged_labels(&mut self, keys: Vec<Value>) -> Result<()> {
        const SAME_KEY: &str =
            "labeler = $1 AND seq = $2 AND subject = $3 AND subject_kind = $4 AND value = $5";
        let found = tables::LABELS.find_each(self.session, SAME_KEY, keys).await?;
        self.logged_labels.extend(found.into_iter().map(|row| {
            (row.labeler, row.seq, row.subject_kind, row.subject, row.value, row.signed_at)
        }));
        Ok(())
    }
}

pub fn distinct<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = HashSet::default();
    names.into_iter().filter(|name| seen.insert(*name)).collect()
}

/// Looking keys up in order visits each index page once.
pub fn sorted(names: &[&str]) -> Vec<Value> {
    let mut names = names.to_vec();
    names.sort_unstable();
    names.into_iter().map(Value::from).collect()
}
