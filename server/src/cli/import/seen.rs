//! Recognising the leading lines that the last import of the same file applied.
//!
//! An app's event without `at` is dated when it is read, so reading it again would apply it again.
//! A line is known by a digest of the file up to it. That needs no rewinding, so it also resumes a
//! pipe, a log that has grown, or an import that was killed.

use std::path::Path;

use feedloom_entity::import_run;
use siphasher::sip::SipHasher13;

use crate::store::{Result, Session, tables};

pub struct SeenLines {
    digest: u64,
    /// The lines since the last run was stored or matched whole.
    run: import_run::Model,
    /// The digests that the last import stored for this run.
    stored: Vec<u8>,
    /// After one new line, all are new.
    has_diverged: bool,
}

impl SeenLines {
    pub fn of(path: &Path) -> Self {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let input = SipHasher13::new().hash(path.as_os_str().as_encoded_bytes()).cast_signed();
        Self {
            digest: 0,
            run: import_run::Model { input, ..Default::default() },
            stored: Vec::new(),
            has_diverged: false,
        }
    }

    pub async fn was_applied(&mut self, session: &Session, line: &str) -> Result<bool> {
        if !self.has_diverged && self.run.digests.len() == self.stored.len() {
            self.end_run();
            let key = vec![self.run.input.into(), self.run.first.into()];
            let stored =
                tables::IMPORT_RUNS.find(session, "input = $1 AND first = $2", key).await?.pop();
            self.stored = stored.map(|run| run.digests).unwrap_or_default();
        }
        self.digest = SipHasher13::new_with_keys(self.digest, 0).hash(line.as_bytes());
        let digest = self.digest.to_le_bytes();
        self.has_diverged =
            self.has_diverged || !self.stored[self.run.digests.len()..].starts_with(&digest);
        self.run.digests.extend(digest);
        Ok(!self.has_diverged)
    }

    /// The run to store with the events read since the last call. It replaces the one that it left.
    pub fn end_run(&mut self) -> import_run::Model {
        let first = self.run.first + (self.run.digests.len() / size_of::<u64>()) as i64;
        let next = import_run::Model { input: self.run.input, first, digests: Vec::new() };
        std::mem::replace(&mut self.run, next)
    }
}
