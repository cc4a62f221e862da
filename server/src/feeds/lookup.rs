//! Finding what a name stands for.

use std::sync::Arc;

use feedloom_entity::Network;

use super::cache::TopicId;
use super::{AccountRecord, Error, Result, View, VisiblePost};
use crate::reference::{self, TypedAccount};
use crate::rules::lists::Topic;
use crate::sql;
use crate::store::{any_of, tables};
use crate::text::without_nul;

/// An error lists no more matches than this.
const MAX_MATCHES: usize = 20;

impl View {
    /// The one visible account that `typed` can mean.
    pub async fn find_account(&self, typed: &str) -> Result<Option<Arc<AccountRecord>>> {
        let mut matches = self.matching_accounts(typed).await?;
        matches.retain(|account| self.can_look_up(account));
        only(typed, matches, |account| &account.row.reference)
    }

    /// Like [`View::find_account`], but a hidden account will do if no visible one matches.
    pub(super) async fn find_any_account(&self, typed: &str) -> Result<Option<Arc<AccountRecord>>> {
        let (visible, hidden): (Vec<_>, Vec<_>) =
            self.matching_accounts(typed).await?.into_iter().partition(|it| self.can_look_up(it));
        Ok(only(typed, visible, |account| &account.row.reference)?.or(hidden.into_iter().next()))
    }

    /// Hidden or not.
    pub(super) async fn exact_account(
        &self,
        reference: String,
    ) -> Result<Option<Arc<AccountRecord>>> {
        let known = &self.feeds().caches.account_ids;
        let mut id = known.get(&reference);
        if id.is_none() {
            let sql = sql!("SELECT id FROM account WHERE reference = $1");
            let found =
                self.feeds().store.reader().integers(sql, vec![reference.as_str().into()]).await?;
            id = found.first().map(|[id]| *id).inspect(|id| known.insert(reference, *id));
        }
        Ok(self.account_records(id.as_slice()).await?.pop())
    }

    pub(super) async fn matching_accounts(&self, typed: &str) -> Result<Vec<Arc<AccountRecord>>> {
        if let Some(exact) = reference::padded(typed)
            && let Some(account) = self.exact_account(exact).await?
        {
            return Ok(vec![account]);
        }
        let (session, typed) = (self.feeds().store.reader(), TypedAccount::parse(typed));
        if let Some(network) = typed.network
            && let Some(account) = self.exact_account(reference::of(network, &typed.id)).await?
        {
            return Ok(vec![account]);
        }
        let ids = self.feeds().caches.accounts_named(session, typed.name_key).await?;
        let mut matches = self.account_records(&ids).await?;
        matches
            .retain(|account| typed.network.is_none_or(|network| network == account.row.network));

        // An app's ids are exact, so the one spelled as typed rules out those that differ in case.
        let spellings = [&*typed.id, typed.id.trim_start_matches('@')]
            .map(|id| reference::of(Network::App, id));
        if let Some(exact) =
            spellings.iter().find(|it| matches.iter().any(|account| account.row.reference == **it))
        {
            matches.retain(|account| {
                account.row.network != Network::App || account.row.reference == *exact
            });
        }
        Ok(matches)
    }

    /// The one visible post that `typed` can mean.
    pub async fn find_post(&self, typed: &str) -> Result<Option<VisiblePost>> {
        let matches = self.posts(&self.matching_posts(typed).await?).await?;
        only(typed, matches.into_iter().flatten().collect(), |post| &post.record.row.reference)
    }

    /// Like [`View::find_post`], but a hidden post will do if it is the only match.
    pub(super) async fn find_any_post(&self, typed: &str) -> Result<Option<i64>> {
        let ids = self.matching_posts(typed).await?;
        if let [id] = ids[..] {
            return Ok(Some(id));
        }
        let visible = self.posts(&ids).await?.into_iter().flatten().collect();
        Ok(only(typed, visible, |post| &post.record.row.reference)?
            .map(|post| post.record.outline.id))
    }

    pub(super) async fn matching_posts(&self, typed: &str) -> Result<Vec<i64>> {
        if let Some(exact) = reference::padded(typed)
            && let found @ [_] = &self.post_ids(vec![exact]).await?[..]
        {
            return Ok(found.into());
        }
        let mut references = reference::typed_post(typed);
        if let Some((handle, path)) = references.first().and_then(|it| reference::repository(it))
            && !handle.starts_with("did:")
        {
            let accounts = self.matching_accounts(handle).await?;
            references =
                accounts.iter().map(|it| format!("at://{}/{path}", it.row.reference)).collect();
        }
        self.post_ids(references).await
    }

    async fn post_ids(&self, references: Vec<String>) -> Result<Vec<i64>> {
        let sql = sql!("SELECT id FROM post WHERE reference = ANY($1)");
        let found =
            self.feeds().store.reader().integers::<1>(sql, vec![any_of(references)]).await?;
        Ok(found.into_flattened())
    }

    /// The ids of those of `topics` that any post has had, and the names of the rest.
    pub(super) async fn topic_ids(&self, topics: &[Topic<'_>]) -> Result<(Vec<i64>, Vec<String>)> {
        let (known, last_topic) = (&self.feeds().caches.topic_ids, self.head().last_topic);
        let (mut ids, mut absent, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
        for name in topics.iter().map(|topic| without_nul(topic.name())) {
            match known.get(&name) {
                Some(TopicId::Known(id)) => ids.push(id),
                Some(TopicId::AbsentAt(last)) if last >= last_topic => absent.push(name),
                _ => unknown.push(name),
            }
        }
        if !unknown.is_empty() {
            let found = tables::TOPICS
                .find(self.feeds().store.reader(), "name = ANY($1)", vec![any_of(unknown.clone())])
                .await?;
            for name in unknown {
                let id = found.iter().find(|topic| topic.name == name).map(|topic| topic.id);
                ids.extend(id);
                absent.extend(id.is_none().then(|| name.clone()));
                known.insert(name, id.map_or(TopicId::AbsentAt(last_topic), TopicId::Known));
            }
        }
        Ok((ids, absent))
    }
}

pub(super) fn only<T>(
    typed: &str,
    mut matches: Vec<T>,
    reference: impl Fn(&T) -> &String,
) -> Result<Option<T>> {
    if matches.len() <= 1 {
        return Ok(matches.pop());
    }
    let mut references: Vec<_> = matches.iter().map(|it| reference(it).as_str()).collect();
    references.sort_unstable();
    references.truncate(MAX_MATCHES);
    Err(Error::bad_input(format!("\"{typed}\" is ambiguous; use one of {}", references.join(", "))))
}
