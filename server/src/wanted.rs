//! The accounts that clients were shown without a current handle. They are looked up first.

use std::sync::LazyLock;

use feedloom_entity::account;
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::time;

const MAX_ACCOUNTS: usize = 4096;

/// How often each has been asked for, by id.
#[derive(Default)]
pub struct Wanted(Mutex<HashMap<i64, u32>>);

impl Wanted {
    pub fn note<'a>(&self, accounts: impl Iterator<Item = &'a account::Model>) {
        let now = LazyLock::new(time::now);
        let mut due = accounts.filter(|it| it.look_up_at.is_some_and(|at| at <= *now)).peekable();
        if due.peek().is_none() {
            return;
        }
        let mut asked = self.0.lock();
        for account in due {
            let count = asked.entry(account.id).or_default();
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
