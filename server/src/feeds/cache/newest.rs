//! When each account last posted or reposted, so that a following feed opens only the lists that
//! can reach its page. It is read for every follow, so it is a plain array and not a map.

use parking_lot::RwLock;

use crate::time::{Micros, SECOND};

/// With this many, a slot can tell apart all ids below 2^42.
const MIN_SLOTS: usize = 1 << 10;
/// Few accounts write more often than this between the top of a feed and the page being read.
const TIMES_PER_SLOT: usize = 3;

/// A time, coarsely. Rounding can make two times equal, but never swaps them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Second(u32);

impl Second {
    pub fn of(time: Micros) -> Self {
        Self((time / SECOND).clamp(0, u32::MAX.into()) as u32)
    }
}

#[derive(Clone, Copy)]
struct Slot {
    /// The part of the account's id that the slot's place does not give.
    mark: u32,
    /// Latest first.
    times: [Second; TIMES_PER_SLOT],
}

const UNKNOWN: Slot = Slot { mark: 0, times: [Second(u32::MAX); TIMES_PER_SLOT] };

/// Accounts whose ids end alike share a slot, which the last to be noted has.
pub struct Newest {
    slots: RwLock<Box<[Slot]>>,
    place_bits: u32,
}

impl Newest {
    pub fn new(bytes: u64) -> Self {
        let place_bits = (bytes as usize / size_of::<Slot>()).max(MIN_SLOTS).ilog2();
        Self { slots: RwLock::new(vec![UNKNOWN; 1 << place_bits].into()), place_bits }
    }

    fn place_and_mark(&self, account: i64) -> (usize, u32) {
        (account as usize & ((1 << self.place_bits) - 1), (account >> self.place_bits) as u32)
    }

    /// Each account, with the latest that any of its entries up to `upper` can be.
    pub fn bounds(&self, accounts: &[i64], upper: Second) -> Vec<(Second, i64)> {
        let slots = self.slots.read();
        let bound = |account| {
            let (place, mark) = self.place_and_mark(account);
            let Slot { times, .. } = Some(&slots[place]).filter(|slot| slot.mark == mark)?;
            times.iter().copied().find(|time| *time <= upper)
        };
        accounts.iter().map(|account| (bound(*account).unwrap_or(upper), *account)).collect()
    }

    /// `times` are those of the account's entries, latest first.
    pub fn note(&self, account: i64, mut times: impl Iterator<Item = Micros>) {
        let (place, mark) = self.place_and_mark(account);
        let times = std::array::from_fn(|_| Second::of(times.next().unwrap_or(Micros::MIN)));
        self.slots.write()[place] = Slot { mark, times };
    }

    /// Forgets these accounts, or all.
    pub fn forget(&self, accounts: Option<&Vec<i64>>) {
        let mut slots = self.slots.write();
        match accounts {
            Some(ids) => ids.iter().for_each(|id| slots[self.place_and_mark(*id).0] = UNKNOWN),
            None => slots.fill(UNKNOWN),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bound(newest: &Newest, account: i64, upper: u32) -> u32 {
        newest.bounds(&[account], Second(upper))[0].0.0
    }

    #[test]
    fn a_bound_is_the_next_entry_while_that_is_known() {
        let newest = Newest::new(0);
        newest.note(5, [90 * SECOND + 1, 70 * SECOND, 50 * SECOND, 30 * SECOND].into_iter());
        let bounds = [u32::MAX, 90, 89, 69, 49].map(|upper| bound(&newest, 5, upper));
        assert_eq!(bounds, [90, 90, 70, 50, 49]);

        newest.note(5, [Micros::MAX, -SECOND].into_iter());
        assert_eq!([u32::MAX, 89].map(|upper| bound(&newest, 5, upper)), [u32::MAX, 0]);
    }

    #[test]
    fn an_account_that_is_not_held_may_have_written_at_any_time() {
        let (newest, neighbour) = (Newest::new(0), 5 + MIN_SLOTS as i64);
        let bounds = || [5, neighbour, 0].map(|account| bound(&newest, account, 100));
        newest.note(5, [7 * SECOND].into_iter());
        assert_eq!(bounds(), [7, 100, 100]);
        newest.note(neighbour, [].into_iter());
        assert_eq!(bounds(), [100, 0, 100]);
        newest.forget(Some(&vec![neighbour]));
        assert_eq!(bounds(), [100, 100, 100]);
    }
}
