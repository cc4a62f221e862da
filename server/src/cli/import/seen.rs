//! Recognising the leading lines of a file that an earlier import applied.
//!
//! An app's event without `at` is dated when it is read, so reading it again would apply it again.
//! A line is known by a digest of the file up to it. That needs no file name and no rewinding, so it
//! also resumes a pipe, a log that has grown, or an import that was killed.

use std::collections::VecDeque;

use feedloom_entity::import_run;
use siphasher::sip::SipHasher13;

use crate::store::{Result, Session, tables};

#[derive(Default)]
pub struct SeenLines {
    digest: u64,
    /// The digests that follow in the stored run that the file is matching.
    expected: VecDeque<u64>,
    /// After one new line, all are new.
    has_diverged: bool,
    /// The digests of new lines that have not been submitted.
    run: Vec<u8>,
}

impl SeenLines {
    pub async fn was_applied(&mut self, session: &Session, line: &str) -> Result<bool> {
        self.digest = SipHasher13::new_with_keys(self.digest, 0).hash(line.as_bytes());
        if !self.has_diverged && self.expected.front() != Some(&self.digest) {
            let stored = tables::IMPORT_RUNS.get(session, &[self.digest.cast_signed()]).await?;
            self.expected = stored
                .iter()
                .flat_map(|run| run.digests.as_chunks().0)
                .copied()
                .map(u64::from_le_bytes)
                .collect();
        }
        self.has_diverged = self.expected.pop_front().is_none();
        if self.has_diverged {
            self.run.extend(self.digest.to_le_bytes());
        }
        Ok(!self.has_diverged)
    }

    /// The new lines since the last call, to be stored with their events.
    pub fn take_run(&mut self) -> Option<import_run::Model> {
        let first = i64::from_le_bytes(*self.run.first_chunk()?);
        Some(import_run::Model { first, digests: std::mem::take(&mut self.run) })
    }
}
