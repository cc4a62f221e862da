//! The accounts that clients were shown without a current handle. They are looked up first.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::AccountRecord;
use crate::time;

const MAX_ACCOUNTS: usize = 4096;

/// How often each has been asked for, by id.
#[derive(Default)]
pub struct Wanted(Mutex<HashMap<i64, u32>>);

impl Wanted {
    pub(super) fn note(&self, accounts: &[Arc<AccountRecord>]) {
        let now = LazyLock::new(time::now);
        let mut due =
            accounts.iter().filter(|it| it.row.look_up_at.is_some_and(|at| at <= *now)).peekable();
        if due.peek().is_none() {
            return;
        }
        let mut asked = self.0.lock();
        for account in due {
            let count = asked.entry(account.row.id).or_default();
            *count = count.saturating_add(1);
        }
        // Halving forgets those asked for once, such as the authors that pass through a live feed.
        while asked.len() > MAX_ACCOUNTS {
            asked.values_mut().for_each(|count| *count /= 2);
            asked.retain(|_, count| *count > 0);
        }
    }

    /// Takes the id that was asked for most.
    pub fn take(&self) -> Option<i64> {
        let mut asked = self.0.lock();
        let (&id, _) = asked.iter().max_by_key(|(_, count)| **count)?;
        asked.remove(&id).and(Some(id))
    }
}
