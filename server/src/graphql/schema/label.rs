use async_graphql::{ComplexObject, Context, SimpleObject};
use feedloom_entity::label::Verdict;

use super::action::Action;
use crate::feeds::{LoggedLabel, View};
use crate::graphql::error::or_null;
use crate::time::DateTime;

/// A moderation label that is in force.
#[derive(SimpleObject)]
pub struct Label {
    /// Who applied it. For a label that authors put on their own record, their reference.
    labeler: String,
    /// What it says, such as `porn`.
    value: String,
    /// When it lapses.
    expires_at: Option<DateTime>,
}

impl From<&Verdict> for Label {
    fn from(verdict: &Verdict) -> Self {
        Self {
            labeler: verdict.labeler.clone(),
            value: verdict.value.clone(),
            expires_at: verdict.expires_at.map(DateTime),
        }
    }
}

/// A row of the label log. Rows are never changed: a negation or a re-application is a new one.
#[derive(SimpleObject)]
#[graphql(complex)]
pub struct LabelEvent {
    #[graphql(skip)]
    view: View,
    #[graphql(skip)]
    row: i64,
    /// The reference of the account, or of the post or other record.
    subject: String,
    /// The reference of the subject, or of its author once that is known.
    account: Option<String>,
    /// Who applied it.
    labeler: String,
    /// The labeler's own number for it. A community's is the block that it was applied in.
    seq: i64,
    /// What it says.
    value: String,
    /// Whether it withdraws the label.
    negated: bool,
    /// The one version of the record that it is about.
    cid: Option<String>,
    /// In a community, the reference of the account that acted. Null where a rule did.
    moderator: Option<String>,
    /// In a community, the reason given.
    note: Option<String>,
    /// When it was applied.
    created_at: DateTime,
    /// When it lapses.
    expires_at: Option<DateTime>,
}

#[ComplexObject]
impl LabelEvent {
    /// The actions that it and its expiry have called for, newest first. Null without the admin token.
    async fn actions(&self, ctx: &Context<'_>) -> Option<Vec<Action>> {
        let actions = or_null(ctx, Box::pin(self.view.actions_of(self.row)).await)?;
        Some(actions.iter().map(|action| Action::new(&self.view, action)).collect())
    }
}

impl LabelEvent {
    pub fn new(view: &View, label: &LoggedLabel) -> Self {
        let LoggedLabel { row, subject, account } = label;
        Self {
            view: view.clone(),
            row: row.id,
            cid: row.cid.clone(),
            subject: subject.clone(),
            account: account.clone(),
            labeler: row.labeler.clone(),
            seq: label.seq(),
            value: row.value.clone(),
            negated: row.negated,
            moderator: row.moderator.clone(),
            note: row.note.clone(),
            created_at: DateTime(row.at),
            expires_at: row.expires_at.map(DateTime),
        }
    }
}
