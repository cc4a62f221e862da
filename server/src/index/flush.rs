//! Writing a batch's net changes, each table in key order.

use feedloom_entity::commit_log::{self, Touched};
use feedloom_entity::label::{self, SubjectKind};
use feedloom_entity::link::Link;
use feedloom_entity::{Packed, label_account};

use super::batch::Batch;
use super::derive::Derived;
use crate::event::LinkKind;
use crate::reference;
use crate::rules::lists::ListKind;
use crate::store::{Result, search, tables};

/// A server that falls further behind than this empties its caches instead.
const COMMITS_KEPT: i64 = 1024;

impl Batch<'_> {
    pub async fn flush(&self, derived: &Derived) -> Result<()> {
        let session = self.session;
        let mut touched = Touched::default();

        let (accounts, account_tallies) =
            (self.accounts.changed_or_new(), self.account_tallies.changed());
        tables::ACCOUNTS.put(session, &accounts).await?;
        tables::ACCOUNT_TALLIES.put(session, &account_tallies).await?;
        touched.accounts.extend(
            accounts.iter().map(|it| it.id).chain(account_tallies.iter().map(|it| it.account)),
        );

        let sides = accounts.iter().flat_map(|now| [self.accounts.before(now.id), now]);
        touched.names.extend(sides.filter_map(|account| account.name_key.clone()));
        tables::RENOWNS.put(session, &self.renowns.changed()).await?;
        self.flush_posts(&mut touched).await?;
        self.flush_search().await?;
        self.flush_communities(&mut touched).await?;
        self.flush_contents(&mut touched).await?;
        self.flush_links(&mut touched).await?;
        self.flush_labels().await?;

        let entries = &derived.entries;
        tables::ENTRIES.delete(session, &entries.removed).await?;
        tables::ENTRIES.add(session, &entries.added).await?;
        tables::PAST_ENTRIES.add(session, &entries.superseded).await?;
        touched.blogs.extend(
            entries
                .removed
                .iter()
                .chain(&entries.added)
                .filter_map(|it| ListKind::Blog.owner(it.list)),
        );

        tables::CHANGES.add(session, &derived.changes).await?;
        if self.head.served {
            self.log_commit(touched).await?;
        }
        tables::HEAD.put(session, &[&self.head]).await
    }

    async fn flush_posts(&self, touched: &mut Touched) -> Result<()> {
        let (mut posts, mut tallies) = (self.posts.changed_or_new(), self.tallies.changed());
        posts.retain(|post| !self.forgotten.contains(&post.id));
        tallies.retain(|tally| !self.forgotten.contains(&tally.post));
        self.posts.save(self.session, &posts).await?;
        tables::POST_TALLIES.put(self.session, &tallies).await?;
        touched.posts.extend(posts.iter().map(|it| it.id).chain(tallies.iter().map(|it| it.post)));

        let forgotten: Vec<_> = self.forgotten.iter().copied().collect();
        tables::POSTS.delete_ids(self.session, &forgotten).await?;
        tables::POST_TALLIES.delete_ids(self.session, &forgotten).await?;
        touched.posts.extend(forgotten);
        Ok(())
    }

    async fn flush_search(&self) -> Result<()> {
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        for &id in self.review.keys() {
            let (before, now) = (self.posts.before(id), &self.posts[id]);
            if self.is_replaced(id)
                || self.contents.is_changed(id)
                || before.withheld != now.withheld
            {
                removed.extend(before.is_in_lists().then_some(before));
                added.extend(now.is_in_lists().then(|| (now, &self.contents[id])));
            }
        }
        search::remove(self.session, removed).await?;
        search::add(self.session, added).await
    }

    async fn flush_communities(&self, touched: &mut Touched) -> Result<()> {
        let communities = self.communities.changed();
        let roles: Vec<_> = self.changed_roles.iter().map(|key| &self.roles[key]).collect();
        touched.accounts.extend(communities.iter().map(|community| community.account));
        touched.roles.extend(roles.iter().map(|role| role.community));
        let (ads, dropped): (Vec<_>, Vec<_>) =
            self.ads.changed().into_iter().partition(|ad| ad.is_marked || ad.declines_payout);
        tables::ADS.put(self.session, &ads).await?;
        tables::ADS.delete(self.session, &dropped).await?;
        tables::AD_SETTINGS.put(self.session, &self.ad_settings.changed()).await?;
        tables::COMMUNITIES.put(self.session, &communities).await?;
        tables::ROLES.put(self.session, &roles).await
    }

    async fn flush_contents(&self, touched: &mut Touched) -> Result<()> {
        // New rows too: a post with no text equals the blank that stood in for it.
        let mut written = self.contents.changed_or_new();
        written.retain(|content| self.posts[content.post].is_live());
        self.contents.save(self.session, &written).await?;
        touched.posts.extend(written.iter().map(|content| content.post));

        let is_gone = |id: &i64| self.posts.before(*id).is_live() && !self.posts[*id].is_live();
        let gone: Vec<_> = self.review.keys().copied().filter(is_gone).collect();
        tables::CONTENTS.delete_ids(self.session, &gone).await
    }

    async fn flush_links(&self, touched: &mut Touched) -> Result<()> {
        let mut pairs: Vec<_> = self
            .pairs
            .iter()
            .filter(|(_, pair)| pair.before != pair.now)
            .map(|(key, pair)| (*key, pair))
            .collect();
        pairs.sort_unstable_by_key(|(key, _)| *key);
        for group in pairs.chunk_by(|a, b| a.0.kind == b.0.kind) {
            let [mut new, mut changed, mut gone] = <[Vec<&Link>; 3]>::default();
            for (key, pair) in group {
                for link in &pair.now {
                    match pair.before.iter().find(|old| old.key == link.key) {
                        None => new.push(link),
                        Some(old) => changed.extend((old != link).then_some(link)),
                    }
                }
                gone.extend(
                    pair.before
                        .iter()
                        .filter(|old| pair.now.iter().all(|link| link.key != old.key)),
                );
                match key.kind {
                    LinkKind::Follow | LinkKind::Subscription => touched.follows.push(key.actor),
                    LinkKind::Mute | LinkKind::MuteFollow | LinkKind::Block => {
                        touched.shuns.extend([key.actor, key.target])
                    }
                    LinkKind::Repost => touched.reposted.push(key.target),
                    _ => {}
                }
            }
            let table = tables::links(group[0].0.kind);
            table.delete(self.session, &gone).await?;
            table.put(self.session, &changed).await?;
            table.add(self.session, &new).await?;
        }
        Ok(())
    }

    async fn flush_labels(&self) -> Result<()> {
        // Labels that came before their post are indexed under its author now that it has one.
        let arrived = self.review.keys().filter(|id| {
            let before = self.posts.before(**id);
            !before.labels.is_empty() && before.author != self.posts[**id].author
        });
        let subjects = arrived.flat_map(|id| [(*id).into(), SubjectKind::Post.into()]).collect();
        let early = tables::LABELS
            .find_each(self.session, "subject = $1 AND subject_kind = $2", subjects)
            .await?;

        let by_account = |label: &label::Model| {
            let account = match label.subject_kind {
                SubjectKind::Account => label.subject,
                SubjectKind::Post => {
                    let post = &self.posts[label.subject];
                    post.author.or_else(|| {
                        self.account_ids.get(reference::repository(&post.reference)?.0).copied()
                    })?
                }
            };
            Some(label_account::Model { account, label: label.id })
        };
        let index: Vec<_> = early.iter().chain(&self.new_labels).filter_map(by_account).collect();
        tables::LABELS.add(self.session, &self.new_labels).await?;
        tables::LABEL_ACCOUNTS.put(self.session, &index).await
    }

    async fn log_commit(&self, mut touched: Touched) -> Result<()> {
        let Touched { posts, accounts, blogs, follows, shuns, reposted, roles, names } =
            &mut touched;
        names.sort_unstable();
        names.dedup();
        for ids in [posts, accounts, blogs, follows, shuns, reposted, roles] {
            ids.sort_unstable();
            ids.dedup();
        }
        let id = self.head.last_commit;
        tables::COMMITS
            .put(self.session, &[commit_log::Model { id, touched: Packed(touched) }])
            .await?;
        tables::COMMITS.delete_ids(self.session, &[id - COMMITS_KEPT]).await
    }
}
