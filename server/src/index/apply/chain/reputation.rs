//! What an effective vote does besides ranking: its author's reputation, and its post's payout.

use crate::event::{EffectiveVote, Event, LinkKind};
use crate::index::apply::Outcome;
use crate::index::batch::{Batch, PairKey};

/// A vote moves reputation by a sixty-fourth of its rshares, rounded down.
const RSHARES_SHIFT: u32 = 6;

impl Batch<'_> {
    pub fn apply_effective_vote(&mut self, event: &Event, vote: &EffectiveVote) -> Outcome {
        let (voter, author) = (self.account_ids[&vote.stake.actor], self.account_ids[&vote.author]);
        let post = self.target_of(&vote.stake).expect("a vote names its post");
        let pair = self.open_pair(PairKey { kind: LinkKind::Stake, actor: voter, target: post });
        let replaced = pair.now.first().map(|stake| stake.strength);
        let outcome = self.set_link(event, &vote.stake);
        if outcome != Outcome::Applied {
            return outcome;
        }

        if let Some(amount) =
            vote.pending_payout.filter(|_| event.supersedes(self.tallies[post].payout_version))
        {
            let tally = self.tallies.edit(post);
            (tally.pending_payout, tally.payout_version) = (amount, Some(event.version));
        }
        self.head.last_stake_at = self.head.last_stake_at.max(event.at);
        let counted_through = self.account_tallies[author].reputation_version;
        if event.supersedes(counted_through.max(self.head.pruned_stake_version)) {
            let mut revise = |rule: fn(Option<i64>, Option<i64>, i64) -> Option<i64>, rshares| {
                let [voter, current] =
                    [voter, author].map(|account| self.account_tallies[account].reputation);
                self.account_tallies.edit(author).reputation = rule(voter, current, rshares);
            };
            replaced.into_iter().for_each(|rshares| revise(without_vote, rshares));
            revise(with_vote, vote.stake.strength);
        }
        outcome
    }

    pub fn set_reputation(&mut self, event: &Event, account: i64, raw: i64) -> Outcome {
        if !event.supersedes(self.account_tallies[account].reputation_version) {
            return Outcome::Known;
        }
        let tally = self.account_tallies.edit(account);
        (tally.reputation, tally.reputation_version) =
            (Some(raw).filter(|raw| *raw != 0), Some(event.version));
        Outcome::Applied
    }
}

/// A disreputable voter has no say, and only one who stands higher can pull another down.
fn has_effect(voter: Option<i64>, author: i64, rshares: i64) -> bool {
    voter.is_none_or(|voter| voter >= 0) && (rshares >= 0 || voter > Some(author))
}

fn with_vote(voter: Option<i64>, author: Option<i64>, rshares: i64) -> Option<i64> {
    let current = author.unwrap_or(0);
    if has_effect(voter, current, rshares) {
        Some(current.saturating_add(rshares >> RSHARES_SHIFT))
    } else {
        author
    }
}

fn without_vote(voter: Option<i64>, author: Option<i64>, rshares: i64) -> Option<i64> {
    let earlier = author?.saturating_sub(rshares >> RSHARES_SHIFT);
    if has_effect(voter, earlier, rshares) {
        Some(earlier).filter(|earlier| *earlier != 0)
    } else {
        author
    }
}
