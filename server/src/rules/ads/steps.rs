//! The steps that move an ad from state to state. An invalid one changes nothing.

use feedloom_entity::ad::{self, State};
use feedloom_entity::ad_settings;
use feedloom_entity::community_role::Role;

use super::{MINUTE, Status, delay, run_minutes, slot};
use crate::event::{Bid, Payment, Reason, Setting, Step};
use crate::time::Micros;

/// Prices are compared in billionths of a token a minute.
const PRICE_SCALE: i64 = 1_000_000;
const WRONG_STATE: Reason = "an ad step that the ad's state does not allow";

impl Setting {
    pub fn apply(self, settings: &mut ad_settings::Model) {
        match self {
            Self::Enabled(it) => settings.enabled = it,
            Self::Token(it) => settings.token = it,
            Self::Burn(it) => settings.burn = it,
            Self::MinBid(it) => settings.min_bid = it,
            Self::MinTimeBid(it) => settings.min_time_bid = it,
            Self::MaxTimeBid(it) => settings.max_time_bid = it,
            Self::MaxTimeActive(it) => settings.max_time_active = it,
            Self::ScheduledDelay(it) => settings.scheduled_delay = it,
            Self::ScheduledTimeout(it) => settings.scheduled_timeout = it,
        }
    }
}

/// A community as one step finds it.
pub struct Market<'a> {
    pub settings: &'a ad_settings::Model,
    /// Its ads other than the step's own.
    pub others: Vec<&'a ad::Model>,
    /// The block's time.
    pub now: Micros,
}

fn require(holds: bool, otherwise: Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl Market<'_> {
    /// The ad as `step` by this account leaves it.
    pub fn take(
        &self,
        step: &Step,
        mut ad: ad::Model,
        actor: i64,
        role: Role,
    ) -> Result<ad::Model, Reason> {
        let may = match step {
            Step::Submit(_) | Step::Bid(_) => actor == ad.author && role != Role::Muted,
            Step::Withdraw | Step::Fund(_) => actor == ad.author,
            Step::Approve { .. } | Step::Reject { .. } => role >= Role::Mod,
        };
        require(may, "an ad step by an account that may not take it")?;
        let is_overruling = ad.decided_at.take() == Some(self.now);
        match (step, ad.state) {
            (Step::Submit(bid), State::Draft) => self.bid(&mut ad, bid, None)?,
            (Step::Bid(bid), State::Submitted) => {
                let asked_start = ad.asked_start;
                self.bid(&mut ad, bid, asked_start)?
            }
            (Step::Approve { starts_at, .. }, State::Submitted) => {
                self.approve(&mut ad, *starts_at)?
            }
            (Step::Approve { starts_at, .. }, _) if Status::of(&ad, self.now) == Status::Edited => {
                require(
                    starts_at.is_none_or(|it| it == ad.starts_at),
                    "an approval that moves an ad's fixed start",
                )?;
                ad.needs_review = false;
            }
            (Step::Reject { .. }, State::Submitted)
            | (Step::Withdraw, State::Submitted | State::Approved) => ad.state = State::Draft,
            (Step::Reject { .. }, _) if Status::of(&ad, self.now) == Status::Edited => {
                ad.decided_at = (ad.state == State::Approved).then_some(self.now);
                ad.state = State::Draft;
            }
            (Step::Reject { .. }, State::Approved | State::Funded)
                if ad.state == State::Approved || is_overruling =>
            {
                require(
                    self.is_overdue(&ad),
                    "a rejection of an approved ad that can still be funded",
                )?;
                (ad.state, ad.decided_at) = (State::Draft, Some(self.now));
            }
            (Step::Fund(payment), State::Approved | State::Draft)
                if ad.state == State::Approved || is_overruling =>
            {
                self.fund(&mut ad, payment)?
            }
            _ => return Err(WRONG_STATE),
        }
        if let Step::Approve { notes, .. } | Step::Reject { notes } = step {
            ad.notes = Some(notes.clone());
        }
        ad.rank = match ad.state {
            State::Draft => 0,
            State::Submitted => ad.bid * PRICE_SCALE / ad.minutes,
            State::Approved | State::Funded => ad.starts_at,
        };
        Ok(ad)
    }

    fn bid(
        &self,
        ad: &mut ad::Model,
        bid: &Bid,
        asked_before: Option<Micros>,
    ) -> Result<(), Reason> {
        (ad.state, ad.bid, ad.token, ad.paid) = (State::Submitted, bid.amount, bid.token, 0);
        (ad.minutes, ad.asked_start) =
            (bid.minutes.unwrap_or(ad.minutes), bid.starts_at.or(asked_before));
        bid.starts_at.map_or(Ok(()), |start| self.check_start(start))?;
        self.check_limits(ad)
    }

    fn approve(&self, ad: &mut ad::Model, given: Option<Micros>) -> Result<(), Reason> {
        let start = ad.asked_start.or(given).ok_or("an approval of an ad that has no start")?;
        require(
            given.is_none_or(|given| given == start),
            "an approval that moves an ad's fixed start",
        )?;
        (ad.state, ad.starts_at, ad.approved_at, ad.needs_review) =
            (State::Approved, start, self.now, false);
        self.check_start(start).and(self.check_limits(ad)).and(self.check_slot(ad))
    }

    fn fund(&self, ad: &mut ad::Model, payment: &Payment) -> Result<(), Reason> {
        // The rejection that this overrules may have let other ads have its minutes, or its slot.
        if ad.state == State::Draft {
            self.check_limits(ad)?;
        }
        require(self.now <= ad.starts_at, "a payment for an ad after its start")?;
        require(payment.token == ad.token, "a payment for an ad in the wrong token")?;
        require(
            payment.is_burned == self.settings.burn,
            "a payment for an ad to the wrong account",
        )?;
        (ad.state, ad.paid, ad.decided_at) = (State::Funded, payment.amount, Some(self.now));
        require(run_minutes(ad) > 0, "a payment for less than a minute of an ad")?;
        self.check_slot(ad)
    }

    fn is_overdue(&self, ad: &ad::Model) -> bool {
        let has_timed_out = |minutes| self.now - ad.approved_at >= minutes * MINUTE;
        self.now >= ad.starts_at || self.settings.scheduled_timeout.is_some_and(has_timed_out)
    }

    fn active(&self) -> impl Iterator<Item = &ad::Model> {
        self.others.iter().copied().filter(|other| Status::of(other, self.now).is_active())
    }

    fn check_start(&self, start: Micros) -> Result<(), Reason> {
        require(start > self.now + delay(self.settings) * MINUTE, "an ad that would start too soon")
    }

    fn check_limits(&self, ad: &ad::Model) -> Result<(), Reason> {
        let settings = self.settings;
        let held: i64 =
            self.active().filter(|other| other.author == ad.author).map(run_minutes).sum();
        require(ad.token == settings.token, "a bid in another token than the community's")?;
        require(Some(ad.bid) >= settings.min_bid, "a bid below the community's least")?;
        require(Some(ad.minutes) >= settings.min_time_bid, "a bid for too few minutes")?;
        require(
            settings.max_time_bid.is_none_or(|most| ad.minutes <= most),
            "a bid for too many minutes",
        )?;
        require(
            settings.max_time_active.is_none_or(|most| held + ad.minutes <= most),
            "a bid past an account's limit of active minutes",
        )
    }

    /// Both ends of a slot are its own.
    fn check_slot(&self, ad: &ad::Model) -> Result<(), Reason> {
        let mut pairs = self.active().filter_map(|other| slot(other).zip(slot(ad)));
        require(
            pairs.all(|((start, end), (from, until))| until < start || end < from),
            "an ad whose slot overlaps another's",
        )
    }
}
