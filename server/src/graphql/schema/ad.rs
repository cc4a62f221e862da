//! Native Ads: sponsored posts in a community.

use std::sync::Arc;

use async_graphql::{ComplexObject, Context, Enum, Json, SimpleObject};
use feedloom_entity::ad::{State, Token};
use feedloom_entity::{Network, ad_settings};
use serde_json::Value;

use super::post::Post;
use crate::feeds::{ListedAd, PostRecord, View};
use crate::graphql::text_budget::TextBudget;
use crate::rules::ads;
use crate::time::DateTime;

/// Where an ad stands at some time.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "ads::Status")]
pub enum AdState {
    /// Never submitted, or rejected or withdrawn.
    Draft,
    /// Waiting for a moderator.
    Submitted,
    /// It has a slot, and waits for its payment.
    Approved,
    /// Its start has passed with no payment.
    Expired,
    /// Paid for, and still to run.
    Scheduled,
    /// Running.
    OnAir,
    /// It was paid for, and its slot is over.
    Finished,
    /// Its post was edited after approval. It keeps its slot, and runs only once it is approved again.
    Edited,
}

/// A sponsored post. It is in no ordinary feed. Amounts are exact text, such as `1.500 HIVE`.
#[derive(SimpleObject)]
#[graphql(complex)]
pub struct Ad {
    #[graphql(skip)]
    record: Arc<PostRecord>,
    /// What it says, and its community.
    post: Post,
    /// Where it stands at the time that was asked about.
    state: AdState,
    /// How long it asks to run, or once paid for how long it does.
    minutes: Option<i64>,
    /// Its whole bid.
    bid: Option<String>,
    /// Its bid for each minute, rounded down.
    price_per_minute: Option<String>,
    /// What was paid.
    paid: Option<String>,
    /// The start of its slot, or before approval the one that it asks for.
    starts_at: Option<DateTime>,
    /// The end of its slot.
    ends_at: Option<DateTime>,
    /// What the moderator said on its last approval or rejection.
    moderator_notes: Option<String>,
}

fn symbol(network: Network, token: Token) -> &'static str {
    match (network, token) {
        (Network::Steem, Token::Native) => "STEEM",
        (Network::Steem, Token::Dollar) => "SBD",
        (_, Token::Native) => "HIVE",
        (_, Token::Dollar) => "HBD",
    }
}

pub fn money(thousandths: i64, network: Network, token: Token) -> String {
    format!("{}.{:03} {}", thousandths / 1000, thousandths % 1000, symbol(network, token))
}

#[ComplexObject]
impl Ad {
    /// From its marking, such as `native_post`.
    #[graphql(name = "type")]
    async fn kind(&self, ctx: &Context<'_>) -> String {
        self.marking(ctx).0
    }

    /// From its marking.
    async fn properties(&self, ctx: &Context<'_>) -> Json<Value> {
        Json(self.marking(ctx).1)
    }
}

impl Ad {
    fn marking(&self, ctx: &Context<'_>) -> (String, Value) {
        let extra = self.record.content.extra.as_deref();
        ads::marking(extra.filter(|it| TextBudget::admits(ctx, it.len()))).unwrap_or_default()
    }

    pub fn new(view: &View, ListedAd { row, post, status }: &ListedAd) -> Self {
        let (has_bid, slot) = (row.state != State::Draft, ads::slot(row));
        let money = |thousandths| money(thousandths, post.record.row.network, row.token);
        Self {
            post: Post::new(view, post.clone()),
            state: (*status).into(),
            record: post.record.clone(),
            minutes: has_bid.then(|| ads::run_minutes(row)),
            bid: has_bid.then(|| money(row.bid)),
            price_per_minute: has_bid.then(|| money(row.bid / row.minutes)),
            paid: (row.state == State::Funded).then(|| money(row.paid)),
            starts_at: slot
                .map(|(start, _)| start)
                .or(row.asked_start.filter(|_| has_bid))
                .map(DateTime),
            ends_at: slot.map(|(_, end)| DateTime(end)),
            moderator_notes: row.notes.clone(),
        }
    }
}

/// The terms on which a community sells slots. Spans are minutes.
#[derive(SimpleObject)]
pub struct AdSettings {
    /// What bids are made in, such as `HIVE`.
    token: &'static str,
    /// Payments go to `null`, and not to the community.
    burn: bool,
    /// The least bid.
    min_bid: Option<String>,
    /// The shortest slot.
    min_time_bid: Option<i64>,
    /// The longest slot.
    max_time_bid: Option<i64>,
    /// The most that one account may hold in slots that have not ended.
    max_time_active: Option<i64>,
    /// How far ahead a slot must be.
    scheduled_delay: i64,
    /// How long after approval an unpaid ad can be rejected. Otherwise that waits for its start.
    scheduled_timeout: Option<i64>,
}

impl AdSettings {
    pub fn new(network: Network, row: &ad_settings::Model) -> Self {
        Self {
            token: symbol(network, row.token),
            burn: row.burn,
            min_bid: row.min_bid.map(|least| money(least, network, row.token)),
            min_time_bid: row.min_time_bid,
            max_time_bid: row.max_time_bid,
            max_time_active: row.max_time_active,
            scheduled_delay: ads::delay(row),
            scheduled_timeout: row.scheduled_timeout,
        }
    }
}
