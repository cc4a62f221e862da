//! When each account last posted or reposted, so that a following feed opens only the lists that
//! can reach its page. It is read for every follow, so it is a plain array and not a map.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::time::{Micros, SECOND};

/// Holds seconds until the year 4147. The rest of a slot says whose it is.
const TIME_BITS: u32 = 36;
const UNKNOWN: u64 = (1 << TIME_BITS) - 1;
/// With this many, a slot can tell apart all ids below 2^38.
const MIN_SLOTS: u64 = 1 << 10;

/// Accounts whose ids end alike share a slot, which the last to be noted has.
pub struct Newest(Box<[AtomicU64]>);

impl Newest {
    pub fn new(bytes: u64) -> Self {
        let slots = 1_u64 << (bytes / 8).max(MIN_SLOTS).ilog2();
        Self((0..slots).map(|_| AtomicU64::new(UNKNOWN)).collect())
    }

    /// The account's slot, and the mark that shows it to be its own.
    fn slot(&self, account: i64) -> (&AtomicU64, u64) {
        (&self.0[account as usize & (self.0.len() - 1)], account as u64 >> self.0.len().ilog2())
    }

    /// A time that none of the account's entries is later than.
    pub fn bound(&self, account: i64) -> Micros {
        let (slot, mark) = self.slot(account);
        let held = slot.load(Ordering::Relaxed);
        let is_known = held >> TIME_BITS == mark && held & UNKNOWN != UNKNOWN;
        if is_known { (held & UNKNOWN) as Micros * SECOND } else { Micros::MAX }
    }

    pub fn note(&self, account: i64, newest: Micros) {
        let (slot, mark) = self.slot(account);
        let seconds = (newest / SECOND + 1).clamp(0, UNKNOWN as Micros);
        slot.store(mark << TIME_BITS | seconds as u64, Ordering::Relaxed);
    }

    /// Forgets these accounts, or all.
    pub fn forget(&self, accounts: Option<&Vec<i64>>) {
        let forget = |slot: &AtomicU64| slot.store(UNKNOWN, Ordering::Relaxed);
        match accounts {
            Some(accounts) => accounts.iter().for_each(|account| forget(self.slot(*account).0)),
            None => self.0.iter().for_each(forget),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_is_never_too_early() {
        let (newest, neighbour) = (Newest::new(0), 5 + MIN_SLOTS as i64);
        newest.note(5, 7 * SECOND + 1);
        assert_eq!(
            [5, neighbour, 0].map(|it| newest.bound(it)),
            [8 * SECOND, Micros::MAX, Micros::MAX]
        );
        newest.note(neighbour, Micros::MIN);
        assert_eq!([5, neighbour].map(|it| newest.bound(it)), [Micros::MAX, 0]);
        newest.note(5, Micros::MAX);
        assert_eq!(newest.bound(5), Micros::MAX);
    }
}
