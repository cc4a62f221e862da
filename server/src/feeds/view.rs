//! The store as one asker sees it at one commit.

use std::sync::{Arc, OnceLock};

use feedloom_entity::label::Verdict;

use super::cache::Record;
use super::cache::loaders::{Loaders, RecordLoader};
use super::cache::post::PostRecord;
use super::cache::records::AccountRecord;
use super::lists::roles::Roles;
use super::paging::cursor::{Cursor, LiveCursor, Walk};
use super::paging::scan::{Candidate, Probe};
use super::{Asker, Feeds, Head, Identity, Result};
use crate::rules::visibility::{self, Absence, Audience, Shunned};

#[derive(Clone)]
pub struct View {
    shared: Arc<Shared>,
    /// Below a list, every item may ask for a list of its own, so those reads wait for each other.
    is_nested: bool,
}

struct Shared {
    feeds: Arc<Feeds>,
    head: Head,
    is_admin: bool,
    /// A viewer was named, who may have no account here yet.
    is_named: bool,
    is_verified: bool,
    viewer: Option<Viewer>,
    loaders: OnceLock<Box<Loaders>>,
}

struct Viewer {
    /// It only lends its mutes and blocks to a feed of its own, and did not ask.
    is_borrowed: bool,
    account: Arc<AccountRecord>,
    shunned: Arc<Shunned>,
    followed: Vec<Arc<Shunned>>,
}

/// A post that has passed the visibility rule. Only [`View::posts`] makes one.
#[derive(Clone)]
#[non_exhaustive]
pub struct VisiblePost {
    pub record: Arc<PostRecord>,
    pub author: Arc<AccountRecord>,
}

impl VisiblePost {
    pub fn labels(&self) -> impl Iterator<Item = &Verdict> {
        visibility::post_labels(&self.record.outline, &self.author.row)
    }
}

/// All that may be known of a post that has not.
#[derive(Clone)]
pub struct Unavailable {
    pub(super) record: Arc<PostRecord>,
    pub reason: Absence,
}

impl Unavailable {
    pub fn reference(&self) -> &str {
        &self.record.row.reference
    }
}

impl Feeds {
    /// The store as it stands now.
    pub async fn view(self: &Arc<Self>, asker: &Asker) -> Result<View> {
        self.view_at(self.head().await?, asker).await
    }

    pub(super) async fn view_at(self: &Arc<Self>, head: Head, asker: &Asker) -> Result<View> {
        let (is_admin, is_verified) = (asker.is_admin, asker.is_verified());
        let is_named = !matches!(asker.identity, Identity::Anonymous);
        let view = View::new(Shared {
            feeds: self.clone(),
            head,
            is_admin,
            is_named,
            is_verified,
            viewer: None,
            loaders: OnceLock::new(),
        });
        match asker.viewer(&view).await? {
            Some(account) => view.seen_by(account, false).await,
            None => Ok(view),
        }
    }
}

impl View {
    fn new(shared: Shared) -> Self {
        Self { shared: Arc::new(shared), is_nested: false }
    }

    pub(super) async fn seen_by(
        &self,
        account: Arc<AccountRecord>,
        is_borrowed: bool,
    ) -> Result<Self> {
        let shunned: Arc<Shunned> = self.feeds().record(account.row.id).await?;
        let viewer = Viewer {
            is_borrowed,
            followed: self.feeds().records(&shunned.follows_mutes_of).await?,
            shunned,
            account,
        };
        Ok(Self::new(Shared {
            feeds: self.feeds().clone(),
            viewer: Some(viewer),
            loaders: OnceLock::new(),
            ..*self.shared
        }))
    }

    pub(super) fn nested(&self) -> Self {
        Self { is_nested: true, ..self.clone() }
    }

    pub(super) fn feeds(&self) -> &Arc<Feeds> {
        &self.shared.feeds
    }

    pub(super) fn head(&self) -> Head {
        self.shared.head
    }

    pub(super) fn as_of(&self) -> Walk {
        Walk { commit: self.shared.head.commit, era: self.shared.head.era }
    }

    pub(super) fn is_admin(&self) -> bool {
        self.shared.is_admin
    }

    pub(super) fn is_named(&self) -> bool {
        self.shared.is_named
    }

    /// Whether a post appeared after this view's commit, and so is the live stream's to announce.
    pub(super) fn came_later(&self, post: &VisiblePost) -> bool {
        post.record.outline.shown_since > Some(self.head().commit)
    }

    pub(super) fn has_viewer(&self) -> bool {
        self.shared.viewer.is_some()
    }

    /// The id of the account that is asking.
    pub(super) fn asker(&self) -> Option<i64> {
        self.shared.viewer.as_ref().filter(|it| !it.is_borrowed).map(|it| it.account.row.id)
    }

    pub(super) fn audience(&self) -> Audience<'_> {
        let viewer = self.shared.viewer.as_ref();
        Audience {
            verified: self.shared.is_verified,
            viewer: viewer.map(|it| it.account.row.id),
            followed: viewer.map_or(&[], |it| &it.followed),
            shunned: viewer.map(|it| &*it.shunned),
        }
    }

    pub(super) fn can_look_up(&self, account: &AccountRecord) -> bool {
        self.audience().account_absence(&account.row).is_none()
    }

    pub(super) fn can_see_acts_of(&self, account: &AccountRecord) -> bool {
        self.audience().actor_absence(&account.row).is_none()
    }

    pub fn viewer(&self) -> Option<Arc<AccountRecord>> {
        self.shared
            .viewer
            .as_ref()
            .map(|viewer| viewer.account.clone())
            .filter(|account| self.can_look_up(account))
    }

    pub fn encode_live(&self, cursor: LiveCursor) -> String {
        self.feeds().signer.encode(&Cursor::Live(cursor))
    }

    /// The posts with these ids, each as the visibility rule allows.
    pub(super) async fn posts(&self, ids: &[i64]) -> Result<Vec<Result<VisiblePost, Unavailable>>> {
        let records = self.post_records(ids).await?;
        let authors: Vec<_> = records.iter().filter_map(|record| record.outline.author).collect();
        let mut authors = self.account_records(&authors).await?.into_iter();
        let audience = self.audience();
        let judge = |record: Arc<PostRecord>| {
            let author = record.outline.author.and_then(|_| authors.next());
            match (
                audience.post_absence(&record.outline, author.as_ref().map(|author| &author.row)),
                author,
            ) {
                (None, Some(author)) => Ok(VisiblePost { record, author }),
                (reason, _) => {
                    Err(Unavailable { record, reason: reason.unwrap_or(Absence::NotIndexed) })
                }
            }
        };
        Ok(records.into_iter().map(judge).collect())
    }

    pub async fn post(&self, id: i64) -> Result<Result<VisiblePost, Unavailable>> {
        Ok(self.posts(&[id]).await?.swap_remove(0))
    }

    pub async fn account(&self, id: i64) -> Result<Option<Arc<AccountRecord>>> {
        Ok(self.account_records(&[id]).await?.pop().filter(|account| self.can_look_up(account)))
    }

    pub(super) async fn post_records(&self, ids: &[i64]) -> Result<Vec<Arc<PostRecord>>> {
        self.batched(ids, |loaders| &loaders.posts).await
    }

    pub(super) async fn account_records(&self, ids: &[i64]) -> Result<Vec<Arc<AccountRecord>>> {
        let accounts = self.batched(ids, |loaders| &loaders.accounts).await?;
        self.feeds().wanted.note(accounts.iter().map(|it| &it.row));
        Ok(accounts)
    }

    /// For each id, its account if what that does can be seen.
    pub(super) async fn visible_accounts(
        &self,
        ids: &[i64],
    ) -> Result<Vec<Option<Arc<AccountRecord>>>> {
        Ok(self
            .account_records(ids)
            .await?
            .into_iter()
            .map(|account| Some(account).filter(|it| self.can_see_acts_of(it)))
            .collect())
    }

    pub(super) async fn role_record(&self, community: i64) -> Result<Arc<Roles>> {
        Ok(self.batched(&[community], |loaders| &loaders.roles).await?.swap_remove(0))
    }

    async fn batched<T: Record>(
        &self,
        ids: &[i64],
        loader: fn(&Loaders) -> &RecordLoader<T>,
    ) -> Result<Vec<Arc<T>>> {
        // A page of its own is a batch already, and waiting for siblings has a cost.
        if ids.len() > 1 && !self.is_nested {
            return self.feeds().records(ids).await;
        }
        let load = async |missing| {
            let loaded = loader(self.loaders()).load_many(missing).await;
            loaded.into_iter().map(|(id, record)| Ok((id, record?))).collect()
        };
        self.feeds().records_through(ids, load).await
    }

    /// Runs probes of one scan. The candidates come in no particular order.
    pub(super) async fn probe(&self, probes: Vec<Probe>) -> Result<Vec<Candidate>> {
        if !self.is_nested {
            return Ok(self
                .feeds()
                .run_probes(&probes)
                .await?
                .into_iter()
                .map(|(_, candidate)| candidate)
                .collect());
        }
        let mut found = Vec::new();
        for candidates in self.loaders().probes.load_many(probes).await.into_values() {
            found.extend(candidates?);
        }
        Ok(found)
    }

    fn loaders(&self) -> &Loaders {
        self.shared.loaders.get_or_init(|| Box::new(Loaders::new(self.feeds())))
    }
}
