use async_graphql::SimpleObject;
use feedloom_entity::label::Verdict;

use crate::event::ChainPosition;
use crate::feeds::LoggedLabel;
use crate::source::app::DateTime;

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
pub struct LabelEvent {
    /// The reference of the post or account.
    subject: String,
    /// The reference of the subject, or of its author once the post has arrived.
    account: Option<String>,
    /// Who applied it.
    labeler: String,
    /// The labeler's own number for it. A community's is the block that it was applied in.
    seq: i64,
    /// What it says.
    value: String,
    /// Whether it withdraws the label.
    negated: bool,
    /// In a community, the reference of the account that acted. Null where a rule did.
    moderator: Option<String>,
    /// In a community, the reason given.
    note: Option<String>,
    /// When it was applied.
    created_at: DateTime,
    /// When it lapses.
    expires_at: Option<DateTime>,
}

impl From<&LoggedLabel> for LabelEvent {
    fn from(LoggedLabel { row, subject, account }: &LoggedLabel) -> Self {
        Self {
            subject: subject.clone(),
            account: account.clone(),
            labeler: row.labeler.clone(),
            seq: if row.network.is_chain() { ChainPosition::block_of(row.seq) } else { row.seq },
            value: row.value.clone(),
            negated: row.negated,
            moderator: row.moderator.clone(),
            note: row.note.clone(),
            created_at: DateTime(row.at),
            expires_at: row.expires_at.map(DateTime),
        }
    }
}
