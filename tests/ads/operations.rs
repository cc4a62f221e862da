//! Builders for the operations of Native Ads.

use chrono::DateTime;

use crate::harness::EPOCH;
use crate::hivemind::prelude::*;

pub const BLOCK: i64 = 3;
pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const HIVE: &str = "@@000000021";
pub const HBD: &str = "@@000000013";

/// As the chain writes it: in UTC, without saying so.
pub fn chain_time(time: i64) -> String {
    DateTime::from_timestamp(EPOCH + time, 0).unwrap().format("%Y-%m-%dT%H:%M:%S").to_string()
}

pub fn api_time(time: i64) -> String {
    chain_time(time) + "Z"
}

pub fn author(post: &str) -> &str {
    post.split_once('/').unwrap().0
}

fn permlink(post: &str) -> &str {
    post.split_once('/').unwrap().1
}

pub fn with_marking(comment: Value, marking: Value) -> Value {
    with_field(comment, "json_metadata", &json!({"native_ad": marking}).to_string())
}

/// Writes or edits a marked post.
pub fn marked(post: &str, parent: &str, body: &str) -> Value {
    let marking = json!({"type": "native_post", "properties": {"devices": "all"}});
    with_marking(comment(post, parent, body), marking)
}

pub fn payout_options(post: &str, most: i64, beneficiaries: &[(&str, i64)]) -> Value {
    let share = |(account, weight): &(&str, i64)| json!({"account": account, "weight": weight});
    let shares = json!({"beneficiaries": Value::from_iter(beneficiaries.iter().map(share))});
    let options = json!({
        "author": author(post),
        "permlink": permlink(post),
        "max_accepted_payout": hbd(most),
        "extensions": [{"type": "comment_payout_beneficiaries", "value": shares}],
    });
    typed("comment_options", options)
}

pub fn decline_payout(post: &str) -> Value {
    payout_options(post, 0, &[])
}

pub fn draft(post: &str, community: &str) -> [Value; 2] {
    [marked(post, community, "Buy socks"), decline_payout(post)]
}

pub fn transfer(from: &str, to: &str, thousandths: i64, token: &str, memo: &str) -> Value {
    let amount = json!({"amount": thousandths.to_string(), "precision": 3, "nai": token});
    typed("transfer", json!({"from": from, "to": to, "amount": amount, "memo": memo}))
}

pub fn memo(post: &str) -> String {
    format!("hna:{OPEN}/{}", permlink(post))
}

pub fn terms(minutes: i64, amount: impl Into<Value>) -> Value {
    json!({"time_units": minutes, "bid_amount": amount.into(), "bid_token": HIVE})
}

pub fn starting(mut parameters: Value, start: i64) -> Value {
    parameters["start_time"] = json!(chain_time(start));
    parameters
}

pub fn notes(text: &str) -> Value {
    json!({"mod_notes": text})
}

impl Actor<'_> {
    pub fn configure_ads(self, settings: Value) -> Value {
        self.action("updateAdsSettings", json!({"na_params": settings}))
    }

    /// Null stands for no parameters.
    pub fn ad_step(self, step: &str, post: &str, parameters: Value) -> Value {
        let mut keys = json!({"account": author(post), "permlink": permlink(post)});
        if !parameters.is_null() {
            keys["na_params"] = parameters;
        }
        self.action(step, keys)
    }
}

// The rest act in `OPEN`, as an account that may.

pub fn configure(settings: Value) -> Value {
    by("admin", OPEN).configure_ads(settings)
}

pub fn submit(post: &str, terms: Value) -> Value {
    by(author(post), OPEN).ad_step("adSubmit", post, terms)
}

pub fn bid(post: &str, terms: Value) -> Value {
    by(author(post), OPEN).ad_step("adBid", post, terms)
}

pub fn withdraw(post: &str) -> Value {
    by(author(post), OPEN).ad_step("adWithdraw", post, Value::Null)
}

pub fn approve(post: &str) -> Value {
    by("mod", OPEN).ad_step("adApprove", post, notes("Fine"))
}

pub fn approve_for(post: &str, start: i64) -> Value {
    by("mod", OPEN).ad_step("adApprove", post, starting(notes("Fine"), start))
}

pub fn reject(post: &str) -> Value {
    by("mod", OPEN).ad_step("adReject", post, notes("Too loud"))
}

pub fn pay(post: &str, thousandths: i64) -> Value {
    transfer(author(post), OPEN, thousandths, HIVE, &memo(post))
}

/// A new ad that bids 6 HIVE for an hour.
pub fn submitted(post: &str) -> Vec<Value> {
    [&draft(post, OPEN)[..], &[submit(post, terms(60, 6))]].concat()
}

pub fn approved(post: &str, start: i64) -> Vec<Value> {
    [submitted(post), vec![approve_for(post, start)]].concat()
}

pub fn scheduled(post: &str, start: i64) -> Vec<Value> {
    [approved(post, start), vec![pay(post, 6000)]].concat()
}
