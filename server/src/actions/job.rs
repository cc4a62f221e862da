//! One try at an action: what a handler is told, and what it can ask.

use std::sync::Arc;

use feedloom_entity::action::{self, Change, Kind};
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::pds::Pds;
use crate::feeds::{self, LoggedLabel, View};
use crate::index::{Checkpoint, Trigger, WriteError, Writer};
use crate::outbound::Fault;
use crate::store::actions::Update;
use crate::store::{self, Session};
use crate::time::{self, DateTime};

/// One kind of action. It is built once, at start-up.
pub trait Handler: Send + Sync {
    fn kind(&self) -> Kind;

    /// The one target that it serves. Empty for all of its kind.
    fn target(&self) -> &str {
        ""
    }

    fn run<'a>(&'a self, job: &'a mut Job<'_>) -> BoxFuture<'a, Result<Outcome, Failure>>;
}

pub enum Outcome {
    Done,
    Skipped(&'static str),
    Held(String),
}

/// Why a try failed, in words that the admin may read.
pub struct Failure(pub String);

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self(fault.to_string())
    }
}

/// The database's own words can hold SQL and paths, so they go to the log alone.
macro_rules! database_failures {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                tracing::error!(%error, "the database failed an action");
                Self("the database failed".into())
            }
        }
    )*};
}

database_failures!(store::Error, feeds::Error, WriteError);

pub struct Job<'a> {
    pub action: &'a mut action::Model,
    pub label: LoggedLabel,
    /// The watched PDSs that list the account. There are two after a move between them.
    pub hosts: Vec<Arc<Pds>>,
    pub session: &'a Session,
    pub view: View,
    pub writer: &'a Writer,
    pub triggers: &'a [Trigger],
}

impl Job<'_> {
    /// Whether the label has come into force, and not ended.
    pub fn applies(&self) -> bool {
        self.action.change == Change::Applied
    }

    /// Names the event, the same way on every try and on every server.
    pub fn key(&self) -> String {
        let LoggedLabel { row, subject, .. } = &self.label;
        let event = json!([
            row.labeler,
            row.seq,
            row.signed_at,
            subject,
            row.value,
            self.action.change.name()
        ]);
        hex::encode(&Sha256::digest(event.to_string())[..16])
    }

    /// What a mail or a webhook tells, in the order to tell it.
    pub fn facts(&self) -> [(&'static str, Value); 12] {
        let LoggedLabel { row, subject, account } = &self.label;
        [
            ("change", json!(self.action.change.name())),
            ("value", json!(row.value)),
            ("subject", json!(subject)),
            ("account", json!(account)),
            ("pds", json!(self.hosts.first().map(|pds| &pds.name))),
            ("labeler", json!(row.labeler)),
            ("seq", json!(self.label.seq())),
            ("moderator", json!(row.moderator)),
            ("note", json!(row.note)),
            ("createdAt", json!(DateTime(row.at))),
            ("expiresAt", json!(row.expires_at.map(DateTime))),
            ("key", json!(self.key())),
        ]
    }

    /// Whether a rule asks for this action on account of this label.
    pub fn is_asked_by(&self, labeler: &str, value: &str) -> bool {
        let (action, network) = (&self.action, self.label.row.network);
        let asks = |it: &Trigger| (it.kind, &it.target) == (action.kind, &action.target);
        self.triggers.iter().any(|it| asks(it) && it.is_for(network, labeler, value))
    }

    /// Whether any label in force on the account or its records asks for this action.
    pub async fn is_demanded(&self) -> Result<bool, Failure> {
        let labels = self.view.labels_in_force(&self.action.account).await?;
        Ok(labels.iter().any(|label| self.is_asked_by(&label.labeler, &label.value)))
    }

    /// Records that the call is about to be made, so that a crash cannot hide that it was.
    pub async fn record_issue(&mut self) -> Result<(), Failure> {
        self.action.issued_at = Some(time::now());
        let update = Update::Replace(self.action.state, self.action.clone());
        self.writer.ingest(Vec::new(), Some(Checkpoint::Actions(vec![update]))).await.await?;
        Ok(())
    }
}
