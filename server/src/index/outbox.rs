//! Queuing the actions that labels call for, in the transaction that logs them.

use feedloom_entity::action::{self, Change};
use feedloom_entity::label::{SubjectKind, Verdict};
use feedloom_entity::{Network, source};
use foldhash::HashMap;

use super::batch::{Batch, next_id};
use super::policy::Trigger;
use crate::reference;
use crate::store::{Result, any_of, tables};
use crate::time::Micros;

/// A label that came into force or ended.
pub struct Transition {
    pub change: Change,
    pub network: Network,
    pub kind: SubjectKind,
    pub subject: i64,
    pub verdict: Verdict,
}

fn start_name(trigger: &Trigger) -> String {
    format!("rules for {} labeler {}", trigger.network.name(), trigger.labeler)
}

impl Batch<'_> {
    /// Runs after deriving, which loads each labelled post's author.
    pub async fn queue_actions(&mut self) -> Result<()> {
        if self.policy.triggers.is_empty() {
            return Ok(());
        }
        let starts = self.rule_starts().await?;
        let mut queued = Vec::<action::Model>::new();
        for transition in std::mem::take(&mut self.transitions) {
            let (Transition { change, network, verdict, .. }, first) = (&transition, queued.len());
            let triggers = self.policy.triggers.iter();
            for trigger in
                triggers.filter(|it| it.is_for(*network, &verdict.labeler, &verdict.value))
            {
                let is_history = verdict.at < starts[&start_name(trigger)];
                // A label from history may be all that keeps another label's takedown in place.
                let may_release = *change == Change::Expired && trigger.kind.is_lasting();
                let is_repeat = queued[first..]
                    .iter()
                    .any(|it| (it.kind, &it.target) == (trigger.kind, &trigger.target));
                if is_repeat || (is_history && !trigger.covers_history && !may_release) {
                    continue;
                }
                queued.push(action::Model {
                    id: next_id(&mut self.head.last_action),
                    label: verdict.row,
                    change: *change,
                    kind: trigger.kind,
                    target: trigger.target.clone(),
                    account: self.account_of(&transition).unwrap_or_default().to_owned(),
                    queued_at: self.now,
                    due_at: self.now,
                    ..Default::default()
                });
            }
        }
        tables::ACTIONS.put(self.session, &queued).await
    }

    /// When the store first saw a rule for each labeler, by [`start_name`]. New ones are recorded.
    async fn rule_starts(&self) -> Result<HashMap<String, Micros>> {
        let names: Vec<_> = self.policy.triggers.iter().map(start_name).collect();
        let stored = tables::SOURCES
            .find(self.session, "name = ANY($1)", vec![any_of(names.clone())])
            .await?;
        let mut starts: HashMap<_, _> =
            stored.into_iter().map(|row| (row.name, row.position)).collect();
        for name in names {
            if !starts.contains_key(&name) {
                let row = source::Model { name, position: self.policy.since, ..Default::default() };
                tables::SOURCES.put(self.session, &[&row]).await?;
                starts.insert(row.name, row.position);
            }
        }
        Ok(starts)
    }

    fn account_of(&self, transition: &Transition) -> Option<&str> {
        let account = match transition.kind {
            SubjectKind::Account => transition.subject,
            SubjectKind::Post => {
                let post = &self.posts[transition.subject];
                let Some(author) = post.author else {
                    return reference::repository(&post.reference).map(|(did, _)| did);
                };
                author
            }
        };
        Some(&self.accounts[account].reference)
    }
}
