//! Verifying every count and list against the rows that it is derived from.

use std::collections::BTreeMap;

use feedloom_entity::label::SubjectKind;
use feedloom_entity::link::Link;
use feedloom_entity::{account, account_tally, feed_entry, post, post_tally};
use foldhash::{HashMap, HashSet};
use sea_orm::ModelTrait;

use super::derive::{
    Place, count_link, count_link_from, count_link_to, count_quote, count_reply, counting_author,
    link_counts, post_standing, set_link_standing, speaker,
};
use crate::event::LinkKind;
use crate::rules::ranking::{self, Ranking};
use crate::rules::{account_names, lists};
use crate::sql;
use crate::store::{Result, Session, Store, Table, any_of, tables};

const ROWS_PER_READ: i64 = 20_000;
const MAX_FAULTS_LISTED: usize = 100;

#[derive(Debug, Default)]
pub struct Findings {
    pub accounts: i64,
    pub posts: i64,
    pub entries: i64,
    /// Accounts and posts whose counts are still catching up with a change. That is no fault.
    pub settling: usize,
    pub fault_count: u64,
    /// The first of them.
    pub faults: Vec<String>,
}

/// Checks one snapshot, so it can run beside a writer. Memory grows with the number of posts and
/// accounts, by about a hundred bytes each.
pub async fn check(store: &Store) -> Result<Findings> {
    let session = store.snapshot().await?;
    let head = tables::head(&session).await?;
    let settling = tables::SETTLEMENTS.find(&session, "TRUE", Vec::new()).await?;
    let mut check = Check {
        session: &session,
        findings: Findings {
            accounts: head.last_account,
            settling: settling.len(),
            ..Default::default()
        },
        settling: settling.into_iter().map(|it| (it.subject_kind, it.subject)).collect(),
        indexed_posts: 0,
        post_tallies: HashMap::default(),
        account_tallies: (0..=head.last_account)
            .map(|account| account_tally::Model { account, ..Default::default() })
            .collect(),
    };
    check.posts().await?;
    for kind in LinkKind::ALL {
        check.links(kind).await?;
    }
    check.tallies().await?;
    let counts = sql!("SELECT (SELECT COUNT(*) FROM feed_entry), (SELECT COUNT(*) FROM search)");
    let [entries, searchable] =
        session.integers(counts, Vec::new()).await?.pop().unwrap_or_default();
    if searchable != check.indexed_posts {
        check.fault(format!(
            "the search index holds {searchable} posts, but there are {}",
            check.indexed_posts
        ));
    }
    let extra = entries - check.findings.entries;
    if extra > 0 {
        check.fault(format!("lists hold {extra} entries that no post or repost accounts for"));
    }
    Ok(check.findings)
}

struct Check<'a> {
    session: &'a Session,
    findings: Findings,
    settling: HashSet<(SubjectKind, i64)>,
    indexed_posts: i64,
    /// What the tallies should be, by id.
    post_tallies: HashMap<i64, post_tally::Model>,
    account_tallies: Vec<account_tally::Model>,
}

impl Check<'_> {
    fn fault(&mut self, fault: String) {
        self.findings.fault_count += 1;
        if self.findings.faults.len() < MAX_FAULTS_LISTED {
            self.findings.faults.push(fault);
        }
    }

    fn tally(&mut self, post: i64) -> &mut post_tally::Model {
        self.post_tallies.entry(post).or_default()
    }

    /// The next posts in id order. Retention leaves most ids without a row.
    async fn posts_after(&self, last: &mut i64) -> Result<Option<Vec<post::Model>>> {
        let parameters = vec![(*last).into(), ROWS_PER_READ.into()];
        let posts =
            tables::POSTS.find(self.session, "id > $1 ORDER BY id LIMIT $2", parameters).await?;
        let Some(post) = posts.last() else { return Ok(None) };
        *last = post.id;
        Ok(Some(posts))
    }

    async fn posts(&mut self) -> Result<()> {
        // Each post that hangs under another, by depth: its id, its parent and whether it is shown.
        let mut replies = BTreeMap::<i64, Vec<(i64, i64, bool)>>::new();
        let mut last = 0;
        while let Some(posts) = self.posts_after(&mut last).await? {
            self.findings.posts += posts.len() as i64;
            self.indexed_posts += posts.iter().filter(|post| post.is_in_lists()).count() as i64;
            let linked = posts.iter().flat_map(|post| [post.parent, post.quoted]).flatten();
            let others = self.by_id(&tables::POSTS, linked, |post| post.id).await?;
            let authors = self.accounts(posts.iter().filter_map(|post| post.author)).await?;
            let with_content = self
                .session
                .integers::<1>(
                    sql!("SELECT post FROM post_content WHERE post = ANY($1)"),
                    vec![any_of(posts.iter().map(|post| post.id))],
                )
                .await?;
            let with_content: HashSet<_> = with_content.into_flattened().into_iter().collect();

            for post in &posts {
                let name = &post.reference;
                let is_dangling =
                    [post.parent, post.quoted].iter().flatten().any(|id| !others.contains_key(id));
                if is_dangling || post.is_live() != with_content.contains(&post.id) {
                    self.fault(format!(
                        "post {name} lacks a row that it needs, or has text that it should not"
                    ));
                    continue;
                }
                let standing =
                    post_standing(post, post.author.and_then(|id| authors.get(&id)), |id| {
                        &others[&id]
                    });
                if !standing.is_recorded_on(post)
                    && !post
                        .author
                        .is_some_and(|id| self.settling.contains(&(SubjectKind::Account, id)))
                {
                    self.fault(format!("post {name} should stand as {standing:?}"));
                }
                if let Some(parent) = post.hangs_under().map(|id| &others[&id]) {
                    if !Place::of(post, Some(parent)).is_recorded_on(post) {
                        self.fault(format!(
                            "post {name} does not take its place in its thread from its parent"
                        ));
                    }
                    replies.entry(post.depth).or_default().push((post.id, parent.id, post.shown));
                    count_reply(self.tally(parent.id), post, 1);
                }
                if let Some(quoted) = post.quoted {
                    count_quote(self.tally(quoted), post, 1);
                }
                if let Some(author) = counting_author(post) {
                    self.account_tallies[author as usize].posts += 1;
                }
            }
            self.expect_entries(posts.iter().flat_map(lists::timed_entries).collect()).await?;
        }
        for (post, parent, shown) in replies.into_values().rev().flatten() {
            let below = self.tally(post).descendants;
            self.tally(parent).descendants += i64::from(shown) + below;
        }
        Ok(())
    }

    async fn links(&mut self, kind: LinkKind) -> Result<()> {
        let table = tables::links(kind);
        let mut after = vec![0_i64.into(), 0_i64.into(), ROWS_PER_READ.into()];
        loop {
            const NEXT: &str =
                "(actor, target) > ($1, $2) AND target > 0 ORDER BY actor, target LIMIT $3";
            let mut links = table.find(self.session, NEXT, after.clone()).await?;
            let Some(&Link { actor, target, .. }) = links.last() else { return Ok(()) };
            // The limit may have cut the last pair in two.
            (after[0], after[1]) = (actor.into(), target.into());
            links.retain(|link| (link.actor, link.target) != (actor, target));
            links.extend(
                table.find(self.session, "actor = $1 AND target = $2", after[..2].to_vec()).await?,
            );

            let targets = |of_posts| {
                links
                    .iter()
                    .filter(move |_| kind.targets_post() == of_posts)
                    .map(|link| link.target)
            };
            let posts = self.by_id(&tables::POSTS, targets(true), |post| post.id).await?;
            let accounts =
                self.accounts(links.iter().map(|link| link.actor).chain(targets(false))).await?;
            let mut entries = Vec::new();
            for pair in links.chunk_by(|a, b| (a.actor, a.target) == (b.actor, b.target)) {
                let post = posts.get(&pair[0].target);
                self.pair(kind, pair, post, &accounts);
                let reposts = pair.iter().filter(|link| kind == LinkKind::Repost && link.listed);
                entries.extend(reposts.filter_map(|repost| lists::repost_entry(post?, repost)));
            }
            self.expect_entries(entries).await?;
        }
    }

    fn pair(
        &mut self,
        kind: LinkKind,
        pair: &[Link],
        post: Option<&post::Model>,
        accounts: &HashMap<i64, account::Model>,
    ) {
        let (actor, target) = (pair[0].actor, pair[0].target);
        let target_account = accounts.get(&target).filter(|_| !kind.targets_post());
        let Some(actor_account) =
            accounts.get(&actor).filter(|_| post.is_some() || target_account.is_some())
        else {
            return self.fault(format!(
                "a {kind:?} from {actor} to {target} names a row that does not exist"
            ));
        };
        let speaker = speaker(kind, pair, post);
        let is_settling = self.settling.contains(&(SubjectKind::Account, actor))
            || (target_account.is_some()
                && self.settling.contains(&(SubjectKind::Account, target)));
        for (index, link) in pair.iter().enumerate() {
            let counts = if is_settling {
                link.counted
            } else {
                link_counts(kind, actor_account, target_account)
            };
            let mut expected = link.clone();
            if post.is_none() || !self.settling.contains(&(SubjectKind::Post, target)) {
                set_link_standing(&mut expected, kind, post, speaker == Some(index), counts);
            }
            let counted = expected.counted;
            if *link != expected {
                self.fault(format!(
                    "a {kind:?} by {} is not listed or counted as it should be",
                    actor_account.reference
                ));
            }
            if counted && post.is_some() {
                count_link(self.tally(target), kind, link, 1);
            } else if counted {
                count_link_from(&mut self.account_tallies[actor as usize], kind, 1);
                count_link_to(&mut self.account_tallies[target as usize], kind, 1);
            }
        }
    }

    async fn tallies(&mut self) -> Result<()> {
        let mut last = 0;
        while let Some(posts) = self.posts_after(&mut last).await? {
            let ids = posts.iter().map(|post| post.id);
            let mut stored = self.by_id(&tables::POST_TALLIES, ids, |tally| tally.post).await?;
            let mut entries = Vec::new();
            for post in posts {
                let stored = stored
                    .remove(&post.id)
                    .unwrap_or(post_tally::Model { post: post.id, ..Default::default() });
                let counts = self.post_tallies.remove(&post.id).unwrap_or_default();
                let (pending_payout, payout_version) =
                    (stored.pending_payout, stored.payout_version);
                let mut expected =
                    post_tally::Model { post: post.id, pending_payout, payout_version, ..counts };
                for ranking in Ranking::ALL {
                    let (rank, since) = ranking.recorded(&stored);
                    let rank = if post.is_live() {
                        ranking::score(ranking, &post, &expected).rank()
                    } else {
                        rank
                    };
                    ranking.record(&mut expected, (rank, since));
                }
                if stored != expected {
                    self.fault(format!(
                        "post {} has {stored:?}, but its rows give {expected:?}",
                        post.reference
                    ));
                }
                entries.extend(lists::ranked_entries(&post, &stored));
            }
            self.expect_entries(entries).await?;
        }
        for ids in id_ranges(self.findings.accounts) {
            let mut stored = self
                .by_id(&tables::ACCOUNT_TALLIES, ids.iter().copied(), |tally| tally.account)
                .await?;
            let accounts = tables::ACCOUNTS.get(self.session, &ids).await?;
            self.expect_entries(accounts.iter().flat_map(account_names::entries).collect()).await?;
            for account in accounts {
                let stored = stored
                    .remove(&account.id)
                    .unwrap_or(account_tally::Model { account: account.id, ..Default::default() });
                // Reputation depends on the order of votes, which the rows do not keep.
                let expected = account_tally::Model {
                    reputation: stored.reputation,
                    reputation_version: stored.reputation_version,
                    ..self.account_tallies[account.id as usize].clone()
                };
                if stored != expected {
                    self.fault(format!(
                        "account {} has {stored:?}, but its rows give {expected:?}",
                        account.reference
                    ));
                }
            }
        }
        Ok(())
    }

    async fn expect_entries(&mut self, mut expected: Vec<feed_entry::Model>) -> Result<()> {
        let key = |entry: &feed_entry::Model| {
            [entry.list, entry.rank, entry.at, entry.serial, entry.post]
        };
        expected.sort_unstable_by_key(key);
        let sql = sql!(
            "SELECT post FROM feed_entry WHERE list = $1 AND rank = $2 AND at = $3 AND serial = $4 AND post = $5"
        );
        let parameters = expected.iter().flat_map(key).map(Into::into).collect();
        let found: HashSet<_> = self
            .session
            .query_each(sql, parameters, |index, _| Ok(index))
            .await?
            .into_iter()
            .collect();
        self.findings.entries += found.len() as i64;
        for (_, entry) in expected.iter().enumerate().filter(|(index, _)| !found.contains(index)) {
            self.fault(format!("list {} lacks its entry for the id {}", entry.list, entry.post));
        }
        Ok(())
    }

    async fn accounts(
        &self,
        ids: impl Iterator<Item = i64>,
    ) -> Result<HashMap<i64, account::Model>> {
        self.by_id(&tables::ACCOUNTS, ids, |account| account.id).await
    }

    async fn by_id<M: ModelTrait + Default>(
        &self,
        table: &'static Table<M>,
        ids: impl Iterator<Item = i64>,
        id: fn(&M) -> i64,
    ) -> Result<HashMap<i64, M>> {
        Ok(table
            .get(self.session, &ids.collect::<Vec<_>>())
            .await?
            .into_iter()
            .map(|row| (id(&row), row))
            .collect())
    }
}

/// The ids from 1 to `last`, a read at a time.
fn id_ranges(last: i64) -> impl Iterator<Item = Vec<i64>> {
    (1..=last)
        .step_by(ROWS_PER_READ as usize)
        .map(move |first| (first..=last.min(first + ROWS_PER_READ - 1)).collect())
}
