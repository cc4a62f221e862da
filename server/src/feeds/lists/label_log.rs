//! The label log, newest first.

use feedloom_entity::Network;
use feedloom_entity::label::{self, SubjectKind, Verdict};
use foldhash::HashMap;

use crate::event::ChainPosition;
use crate::feeds::lookup::only;
use crate::feeds::paging::cursor::ListIdentity;
use crate::feeds::paging::pager::List;
use crate::feeds::paging::scan::{Candidate, Position, Stretch, scan};
use crate::feeds::{Error, Page, Paging, Result, View};
use crate::reference;
use crate::rules::visibility::is_private;
use crate::sql;
use crate::store::tables;
use crate::text::without_nul;

/// Each part that is given narrows the log. Names are as typed.
#[derive(Debug, Default)]
pub struct LabelQuery {
    pub subject: Option<String>,
    /// Labels on this account and on its posts.
    pub account: Option<String>,
    pub labeler: Option<String>,
}

#[derive(Clone)]
pub struct LoggedLabel {
    pub row: label::Model,
    /// References. The log is a record of moderation, so it names hidden subjects too.
    pub subject: String,
    pub account: Option<String>,
}

impl LoggedLabel {
    /// The labeler's own number for it. A community's is the block that it was applied in.
    pub fn seq(&self) -> i64 {
        if self.row.network.is_chain() {
            ChainPosition::block_of(self.row.seq)
        } else {
            self.row.seq
        }
    }
}

struct Log<'a> {
    view: &'a View,
    /// An app may give an account and a post the same id.
    subjects: Option<Vec<(SubjectKind, i64)>>,
    account: Option<(i64, String)>,
    labeler: Option<String>,
    identity: Option<ListIdentity>,
}

impl View {
    pub async fn label_log(
        &self,
        query: &LabelQuery,
        paging: &Paging,
    ) -> Result<Page<LoggedLabel>> {
        let mut named = [&query.subject, &query.account, &query.labeler].into_iter().flatten();
        if !self.is_admin()
            && named.any(|name| {
                reference::split(name.trim()).is_some_and(|(network, _)| is_private(network))
            })
        {
            return Err(Error::Unauthenticated(
                "an app's labels are listed only with the admin token",
            ));
        }
        let labeler = query
            .labeler
            .as_deref()
            .map(|typed| without_nul(typed.strip_prefix("app:").unwrap_or(typed).to_owned()));
        let mut log = Log { view: self, subjects: None, account: None, labeler, identity: None };
        if let Some(typed) = &query.subject {
            log.subjects = Some(
                self.label_subjects(typed, true)
                    .await?
                    .into_iter()
                    .map(|(kind, id, _)| (kind, id))
                    .collect(),
            );
        }
        if let Some(typed) = &query.account {
            log.account = self
                .label_subjects(typed, false)
                .await?
                .pop()
                .map(|(_, id, reference)| (id, reference));
        }
        if log.subjects.as_ref().is_none_or(|it| !it.is_empty())
            && log.account.is_some() == query.account.is_some()
        {
            // Every narrowing of the log is in the same order, so they can share cursors.
            log.identity = Some(ListIdentity::of("labels", "", 0));
        }
        self.page(&log, paging).await
    }

    async fn label_subjects(
        &self,
        typed: &str,
        with_posts: bool,
    ) -> Result<Vec<(SubjectKind, i64, String)>> {
        let accounts = self.matching_accounts(typed).await?;
        let mut found: Vec<_> = accounts
            .iter()
            .map(|it| (SubjectKind::Account, it.row.id, it.row.reference.clone()))
            .collect();
        if with_posts {
            let posts = self.post_records(&self.matching_posts(typed).await?).await?;
            found.extend(
                posts.iter().map(|it| (SubjectKind::Post, it.row.id, it.row.reference.clone())),
            );
        }
        found.retain(|(.., reference)| self.may_list(reference::network(reference)));
        let mut references: Vec<_> = found.iter().map(|(.., reference)| reference).collect();
        references.dedup();
        only(typed, references, |reference| reference)?;
        Ok(found)
    }

    /// Rows of the log by id, whoever asks.
    pub async fn logged_labels(&self, ids: &[i64]) -> Result<HashMap<i64, LoggedLabel>> {
        let rows = tables::LABELS.get(self.feeds().store.reader(), ids).await?;
        let subjects =
            |kind| rows.iter().filter(move |row| row.subject_kind == kind).map(|row| row.subject);
        let posts = self.post_records(&subjects(SubjectKind::Post).collect::<Vec<_>>()).await?;
        let accounts: Vec<_> = subjects(SubjectKind::Account)
            .chain(posts.iter().filter_map(|post| post.row.author))
            .collect();
        let accounts = self.account_records(&accounts).await?;
        let posts: HashMap<_, _> = posts.iter().map(|post| (post.row.id, &post.row)).collect();
        let accounts: HashMap<_, _> =
            accounts.iter().map(|account| (account.row.id, &account.row.reference)).collect();

        let logged = |row: label::Model| {
            let (subject, account) = match row.subject_kind {
                SubjectKind::Account => (*accounts.get(&row.subject)?, Some(row.subject)),
                SubjectKind::Post => {
                    posts.get(&row.subject).map(|post| (&post.reference, post.author))?
                }
            };
            let account = account.and_then(|id| accounts.get(&id)).map(|it| it.as_str());
            let account =
                account.or(reference::repository(subject).map(|(did, _)| did)).map(str::to_owned);
            Some((row.id, LoggedLabel { row, subject: subject.clone(), account }))
        };
        Ok(rows.into_iter().filter_map(logged).collect())
    }

    /// The labelers' labels on an account and on its records that have been neither negated nor lapsed.
    pub async fn labels_in_force(&self, account: &str) -> Result<Vec<Verdict>> {
        let Some(account) = self.matching_accounts(account).await?.pop() else {
            return Ok(Vec::new());
        };
        let sql = sql!(
            "SELECT DISTINCT subject FROM label_account JOIN label ON label.id = label_account.label \
             WHERE account = $1 AND subject_kind = $2"
        );
        let parameters = vec![account.row.id.into(), SubjectKind::Post.into()];
        let records = self.feeds().store.reader().integers::<1>(sql, parameters).await?;
        let records = self.post_records(records.as_flattened()).await?;
        let verdicts = records.iter().flat_map(|it| &*it.row.labels).chain(&*account.row.labels);
        Ok(verdicts.filter(|it| it.active && it.precedence.is_some()).cloned().collect())
    }

    fn may_list(&self, network: Network) -> bool {
        self.is_admin() || !is_private(network)
    }
}

impl Log<'_> {
    /// A labeler is named by text, which a [`Scan`](crate::feeds::paging::scan::Scan) cannot take.
    async fn by_labeler(
        &self,
        labeler: &str,
        Stretch { window, limit, .. }: Stretch,
    ) -> Result<Vec<Candidate>> {
        let sql = if window.backward {
            sql!(
                "SELECT id FROM label WHERE labeler = $1 AND id < $2 AND id > $3 ORDER BY id LIMIT $4"
            )
        } else {
            sql!(
                "SELECT id FROM label WHERE labeler = $1 AND id < $2 AND id > $3 ORDER BY id DESC LIMIT $4"
            )
        };
        let parameters = vec![
            labeler.into(),
            window.upper.serial.into(),
            window.lower.serial.into(),
            (limit as i64).into(),
        ];
        let ids = self.view.feeds().store.reader().integers(sql, parameters).await?;
        Ok(ids
            .into_iter()
            .map(|[id]| Candidate { position: Position { rank: 0, at: 0, serial: id }, id })
            .collect())
    }

    fn matches(&self, label: &LoggedLabel) -> bool {
        let row = &label.row;
        self.view.may_list(row.network)
            && self
                .subjects
                .as_ref()
                .is_none_or(|subjects| subjects.contains(&(row.subject_kind, row.subject)))
            && self
                .account
                .as_ref()
                .is_none_or(|(_, reference)| label.account.as_ref() == Some(reference))
            && self.labeler.as_ref().is_none_or(|labeler| *labeler == row.labeler)
    }
}

impl List for Log<'_> {
    type Item = LoggedLabel;

    fn identity(&self) -> Option<ListIdentity> {
        self.identity
    }

    async fn candidates(&self, stretch: Stretch) -> Result<Vec<Candidate>> {
        let (scan, owners) = match (&self.subjects, &self.account, &self.labeler) {
            (Some(subjects), ..) => {
                let scan = scan!(
                    "SELECT CAST(0 AS BIGINT) AS rank, CAST(0 AS BIGINT) AS at, id AS serial, id FROM label \
                     WHERE subject = $1 AND id < $5 AND id > $8" order by "id"
                );
                (scan, subjects.iter().map(|(_, id)| *id).collect())
            }
            (_, Some((account, _)), _) => {
                let scan = scan!(
                    "SELECT CAST(0 AS BIGINT) AS rank, CAST(0 AS BIGINT) AS at, label AS serial, label FROM label_account \
                     WHERE account = $1 AND label < $5 AND label > $8" order by "label"
                );
                (scan, vec![*account])
            }
            (.., Some(labeler)) => return self.by_labeler(labeler, stretch).await,
            (None, None, None) => {
                let scan = scan!(
                    "SELECT CAST(0 AS BIGINT) AS rank, CAST(0 AS BIGINT) AS at, id AS serial, id FROM label \
                     WHERE network = $1 AND id < $5 AND id > $8" order by "id"
                );
                (
                    scan,
                    Network::ALL
                        .into_iter()
                        .filter(|it| self.view.may_list(*it))
                        .map(|it| it as i64)
                        .collect::<Vec<_>>(),
                )
            }
        };
        self.view.merged(scan, &owners, stretch).await
    }

    async fn admit(&self, candidates: &[Candidate]) -> Result<Vec<Option<LoggedLabel>>> {
        let mut labels = self.view.logged_labels(&Candidate::ids(candidates)).await?;
        Ok(candidates
            .iter()
            .map(|it| labels.remove(&it.id).filter(|label| self.matches(label)))
            .collect())
    }
}
