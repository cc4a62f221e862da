use async_graphql::{Enum, ID, SimpleObject};

use super::label::LabelEvent;
use crate::feeds::{LoggedAction, View};
use crate::time::DateTime;

/// What an action does.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "feedloom_entity::action::Kind")]
pub enum ActionKind {
    /// Takes the account down on its PDS, or lifts that.
    Takedown,
    /// Adds a tag to the account in Ozone, or removes it.
    Tag,
    /// Sends a mail.
    Email,
    /// Posts to a webhook.
    Webhook,
}

/// What happened to a label.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "feedloom_entity::action::Change")]
pub enum LabelChange {
    /// It came into force.
    Applied,
    /// Its labeler withdrew it.
    Negated,
    /// Its time ran out.
    Expired,
}

/// How far an action has got.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "feedloom_entity::action::State")]
pub enum ActionState {
    /// Not tried yet.
    Pending,
    /// It has failed, and will be tried again.
    Failing,
    /// A takedown over the hourly cap, which waits for `retryActions` or `dismissActions`.
    Held,
    /// Carried out.
    Done,
    /// Not needed.
    Skipped,
    /// Only logged.
    DryRun,
    /// The admin gave up on it.
    Dismissed,
}

/// Something that a rule asked to be done about a label.
#[derive(SimpleObject)]
pub struct Action {
    /// For `retryActions` and `dismissActions`.
    id: ID,
    /// What it does.
    kind: ActionKind,
    /// The tag, the address or the webhook's name.
    target: Option<String>,
    /// The label that called for it.
    label: LabelEvent,
    /// What happened to that label.
    change: LabelChange,
    /// How far it has got.
    state: ActionState,
    /// How often it has been tried.
    attempts: i64,
    /// The last error, or why it waits or was not needed.
    detail: Option<String>,
    /// When it was queued.
    created_at: DateTime,
    /// When it is due, if it is still to run.
    next_attempt_at: Option<DateTime>,
}

impl Action {
    pub fn new(view: &View, LoggedAction { row, label }: &LoggedAction) -> Self {
        Self {
            id: row.id.into(),
            kind: row.kind.into(),
            target: Some(row.target.clone()).filter(|target| !target.is_empty()),
            label: LabelEvent::new(view, label),
            change: row.change.into(),
            state: row.state.into(),
            attempts: row.attempts,
            detail: row.detail.clone(),
            created_at: DateTime(row.queued_at),
            next_attempt_at: row.state.is_open().then_some(DateTime(row.due_at)),
        }
    }
}
