//! What Native Ads' operations say.

use feedloom_entity::ad::Token;

use crate::time::Micros;

/// Something done about a community's ads.
#[derive(Clone, Debug, PartialEq)]
pub struct AdOperation {
    pub community: String,
    pub actor: String,
    pub act: AdAct,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AdAct {
    /// On the post with this reference.
    Step(String, Step),
    Configure(Vec<Setting>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Submit(Bid),
    Bid(Bid),
    Approve { notes: String, starts_at: Option<Micros> },
    Reject { notes: String },
    Withdraw,
    Fund(Payment),
}

/// What is left out of a later bid stays as it was.
#[derive(Clone, Debug, PartialEq)]
pub struct Bid {
    pub amount: i64,
    pub token: Token,
    pub minutes: Option<i64>,
    pub starts_at: Option<Micros>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Payment {
    pub amount: i64,
    pub token: Token,
    /// It went to `null`, and not to the community.
    pub is_burned: bool,
}

/// `None` removes a limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting {
    Enabled(bool),
    Token(Token),
    Burn(bool),
    MinBid(Option<i64>),
    MinTimeBid(Option<i64>),
    MaxTimeBid(Option<i64>),
    MaxTimeActive(Option<i64>),
    ScheduledDelay(Option<i64>),
    ScheduledTimeout(Option<i64>),
}
