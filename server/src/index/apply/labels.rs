//! The label log, and the active set that follows from it.

use feedloom_entity::action::Change;
use feedloom_entity::label::{self, SubjectKind, Verdict};
use siphasher::sip::SipHasher13;

use super::Outcome;
use crate::event::{Event, Label};
use crate::index::batch::{Batch, next_id};
use crate::index::outbox::Transition;
use crate::reference;
use crate::store::{Result, tables};

/// The most subjects of each kind whose labels lapse in one batch.
const EXPIRIES_PER_BATCH: i64 = 10_000;

impl Batch<'_> {
    pub(super) fn log_label(&mut self, event: &Event, label: &Label) -> Outcome {
        let subject = self.id_of(label.subject_kind, &label.subject);
        // A label on a profile can hide it, so its row must lead to its account.
        if let Some((owner, _)) =
            reference::repository(&label.subject).filter(|_| reference::is_profile(&label.subject))
        {
            self.posts.edit(subject).author = Some(self.account_ids[owner]);
        }
        self.log_label_on(event, subject, None, label)
    }

    /// `community` narrows the label to posts there.
    pub(super) fn log_label_on(
        &mut self,
        event: &Event,
        subject: i64,
        community: Option<i64>,
        label: &Label,
    ) -> Outcome {
        let key = (
            label.labeler.clone(),
            label.seq,
            label.subject_kind,
            subject,
            label.value.clone(),
            label.signed_at,
        );
        if !self.logged_labels.insert(key) {
            return Outcome::Known;
        }
        self.new_labels.push(label::Model {
            id: next_id(&mut self.head.last_label),
            network: event.network,
            labeler: label.labeler.clone(),
            seq: label.seq,
            signed_at: label.signed_at,
            subject_kind: label.subject_kind,
            subject,
            value: label.value.clone(),
            negated: label.negated,
            cid: label.cid.clone(),
            moderator: label.moderator.clone(),
            note: label.note.clone(),
            at: event.at,
            expires_at: label.expires_at,
        });
        let verdict = Verdict {
            labeler: label.labeler.clone(),
            value: label.value.clone(),
            precedence: Some(label.precedence),
            row: self.head.last_label,
            at: event.at,
            active: !label.negated,
            community,
            cid: label.cid.as_deref().map(cid_digest),
            is_for_another_version: false,
            expires_at: label.expires_at,
        };
        self.revise_labels(label.subject_kind, subject, |verdicts| {
            let is_rival = |held: &&mut Verdict| {
                held.precedence.is_some()
                    && held.labeler == verdict.labeler
                    && held.value == verdict.value
            };
            match verdicts.iter_mut().find(is_rival) {
                Some(held) if held.precedence < verdict.precedence => *held = verdict,
                Some(_) => {}
                None => verdicts.push(verdict),
            }
        });
        Outcome::Applied
    }

    /// Lapses the labels whose time has come. No event says so.
    pub async fn expire_labels(&mut self) -> Result<()> {
        const DUE: &str = "labels_expire_at <= $1 ORDER BY labels_expire_at LIMIT $2";
        let parameters = vec![self.now.into(), EXPIRIES_PER_BATCH.into()];
        let posts = tables::POSTS.find(self.session, DUE, parameters.clone()).await?;
        let accounts = tables::ACCOUNTS.find(self.session, DUE, parameters).await?;
        let mut due: Vec<_> = posts.iter().map(|post| (SubjectKind::Post, post.id)).collect();
        due.extend(accounts.iter().map(|account| (SubjectKind::Account, account.id)));
        self.posts.hold(posts);
        self.accounts.hold(accounts);
        for (kind, subject) in due {
            self.revise_labels(kind, subject, |_| ());
        }
        Ok(())
    }

    fn revise_labels(
        &mut self,
        kind: SubjectKind,
        subject: i64,
        revise: impl FnOnce(&mut Vec<Verdict>),
    ) {
        let now = self.now;
        let (verdicts, next_expiry, network, cid) = match kind {
            SubjectKind::Account => {
                let account = self.accounts.edit(subject);
                (&mut account.labels, &mut account.labels_expire_at, account.network, None)
            }
            SubjectKind::Post => {
                self.mark_for_review(subject);
                let post = self.posts.edit(subject);
                (&mut post.labels, &mut post.labels_expire_at, post.network, post.cid)
            }
        };
        // A verdict keeps its place when another replaces it.
        let were_active: Vec<_> = verdicts.iter().map(|verdict| verdict.active).collect();
        revise(verdicts);
        for (place, verdict) in verdicts.iter_mut().enumerate() {
            let has_lapsed =
                verdict.active && verdict.expires_at.is_some_and(|expiry| expiry <= now);
            verdict.active &= !has_lapsed;
            let change = match (were_active.get(place) == Some(&true), verdict.active) {
                (false, true) => Change::Applied,
                (true, false) if has_lapsed => Change::Expired,
                (true, false) => Change::Negated,
                _ => continue,
            };
            if self
                .policy
                .triggers
                .iter()
                .any(|it| it.is_for(network, &verdict.labeler, &verdict.value))
            {
                self.transitions.push(Transition {
                    change,
                    network,
                    kind,
                    subject,
                    verdict: verdict.clone(),
                });
            }
        }
        match_versions(verdicts, cid);
        *next_expiry = verdicts.iter().filter(|it| it.active).filter_map(|it| it.expires_at).min();
    }
}

pub(super) fn cid_digest(cid: &str) -> i64 {
    SipHasher13::new().hash(cid.as_bytes()).cast_signed()
}

/// Sets aside the labels that name another version than `cid`, if that is known.
pub(super) fn match_versions(verdicts: &mut [Verdict], cid: Option<i64>) {
    for verdict in verdicts {
        verdict.is_for_another_version =
            verdict.cid.zip(cid).is_some_and(|(named, held)| named != held);
    }
}

/// Replaces the labels that `author` put on their own record. They are part of it, and not logged.
pub(super) fn set_self_labels(verdicts: &mut Vec<Verdict>, author: &str, values: &[String]) {
    verdicts.retain(|verdict| verdict.precedence.is_some());
    let own = values.iter().map(|value| Verdict {
        labeler: author.to_owned(),
        value: value.clone(),
        active: true,
        ..Default::default()
    });
    // At the front, so that writing the same record again leaves the row as it was.
    verdicts.splice(..0, own);
}
