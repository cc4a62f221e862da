//! The operations of Native Ads. A missing or unknown key voids one.

use feedloom_entity::Network;
use feedloom_entity::ad::Token;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::custom_json::is_account_name;
use super::operations::thousandths;
use super::parse_time;
use crate::event::{Action, AdAct, AdOperation, Bid, Payment, Reason, Setting, Step};
use crate::reference;
use crate::rules::ads::{MAX_AMOUNT, MAX_MINUTES};
use crate::text::json::UserJson;
use crate::time::Micros;

const MALFORMED: Reason = "a malformed ad operation";
const MEMO_PREFIX: &str = "hna:";
const BURNED_TO: &str = "null";
const MAX_NOTES_CHARS: usize = 500;

/// The fields of an object, each of which must be taken.
struct Fields(Map<String, Value>);

impl Fields {
    fn of(object: &Value) -> Result<Self, Reason> {
        object.as_object().cloned().map(Self).ok_or(MALFORMED)
    }

    fn take<T>(&mut self, key: &str, read: impl Fn(&Value) -> Option<T>) -> Result<T, Reason> {
        self.take_optional(key, read)?.ok_or(MALFORMED)
    }

    fn take_optional<T>(
        &mut self,
        key: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>, Reason> {
        optional(&self.0.remove(key).unwrap_or_default(), read).ok_or(MALFORMED)
    }

    fn end<T>(self, read: T) -> Result<T, Reason> {
        if self.0.is_empty() { Ok(read) } else { Err(MALFORMED) }
    }
}

pub fn is_command(command: &str) -> bool {
    ["adSubmit", "adBid", "adApprove", "adReject", "adWithdraw", "updateAdsSettings"]
        .contains(&command)
}

pub fn action(
    network: Network,
    actor: &str,
    command: &str,
    body: &Value,
) -> Result<Action, Reason> {
    let mut body = Fields::of(body)?;
    let community = body.take("community", name)?;
    let parameters =
        body.take_optional("na_params", |it| Fields::of(it).ok())?.unwrap_or(Fields(Map::new()));
    let act = if command == "updateAdsSettings" {
        let settings = parameters.0.iter().map(|(key, value)| setting(key, value));
        AdAct::Configure(
            settings
                .collect::<Option<_>>()
                .filter(|it: &Vec<_>| !it.is_empty())
                .ok_or(MALFORMED)?,
        )
    } else {
        let (account, permlink) = (
            body.take("account", name)?,
            body.take("permlink", |it| it.as_str().map(str::to_owned))?,
        );
        AdAct::Step(
            reference::of_chain_post(network, &account, &permlink),
            step(command, parameters)?,
        )
    };
    body.end(operation(network, &community, actor, act))
}

fn operation(network: Network, community: &str, actor: &str, act: AdAct) -> Action {
    let [community, actor] = [community, actor].map(|name| reference::of(network, name));
    Action::Ad(Box::new(AdOperation { community, actor, act }))
}

fn step(command: &str, mut given: Fields) -> Result<Step, Reason> {
    let notes = |it: &Value| {
        it.as_str().filter(|it| it.chars().count() <= MAX_NOTES_CHARS).map(str::to_owned)
    };
    let step = match command {
        "adSubmit" | "adBid" => {
            let bid = Bid {
                amount: given.take("bid_amount", |it| amount(it).filter(|it| *it > 0))?,
                token: given.take("bid_token", |it| token(it.as_str()?))?,
                minutes: given
                    .take_optional("time_units", |it| minutes(it).filter(|it| *it > 0))?,
                starts_at: given.take_optional("start_time", time)?,
            };
            match command {
                "adBid" => Step::Bid(bid),
                _ => bid.minutes.map(|_| Step::Submit(bid)).ok_or(MALFORMED)?,
            }
        }
        "adApprove" => Step::Approve {
            notes: given.take("mod_notes", notes)?,
            starts_at: given.take_optional("start_time", time)?,
        },
        "adReject" => Step::Reject { notes: given.take("mod_notes", notes)? },
        _ => Step::Withdraw,
    };
    given.end(step)
}

fn setting(key: &str, value: &Value) -> Option<Setting> {
    let span = || optional(value, minutes);
    match key {
        "enabled" => value.as_bool().map(Setting::Enabled),
        "token" => token(value.as_str()?).map(Setting::Token),
        "burn" => value.as_bool().map(Setting::Burn),
        "min_bid" => optional(value, amount).map(Setting::MinBid),
        "min_time_bid" => span().map(Setting::MinTimeBid),
        "max_time_bid" => span().map(Setting::MaxTimeBid),
        "max_time_active" => span().map(Setting::MaxTimeActive),
        "scheduled_delay" => span().map(Setting::ScheduledDelay),
        "scheduled_timeout" => span().map(Setting::ScheduledTimeout),
        _ => None,
    }
}

/// `None` if it is neither null nor readable.
fn optional<T>(value: &Value, read: impl Fn(&Value) -> Option<T>) -> Option<Option<T>> {
    if value.is_null() { Some(None) } else { read(value).map(Some) }
}

fn name(value: &Value) -> Option<String> {
    value.as_str().filter(|name| is_account_name(name)).map(str::to_owned)
}

fn minutes(value: &Value) -> Option<i64> {
    value.as_i64().filter(|minutes| (0..=MAX_MINUTES).contains(minutes))
}

fn time(value: &Value) -> Option<Micros> {
    parse_time(value.as_str()?).ok()
}

/// In thousandths, read from its digits: a number of up to 15 digits prints as it was written.
fn amount(value: &Value) -> Option<i64> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let digits = format!("{whole}{:0<3}", fraction.trim_end_matches('0'));
    let is_exact = !whole.is_empty()
        && digits.len() == whole.len() + 3
        && digits.bytes().all(|it| it.is_ascii_digit());
    digits.parse().ok().filter(|amount| is_exact && *amount <= MAX_AMOUNT)
}

fn token(name: &str) -> Option<Token> {
    match name {
        "@@000000021" | "HIVE" | "STEEM" => Some(Token::Native),
        "@@000000013" | "HBD" | "SBD" => Some(Token::Dollar),
        _ => None,
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Transfer {
    from: String,
    to: String,
    amount: UserJson,
    memo: String,
}

impl Transfer {
    /// `None` for a transfer that funds no ad.
    pub fn action(&self, network: Network) -> Result<Option<Action>, Reason> {
        let Some(named) = self.memo.trim().strip_prefix(MEMO_PREFIX) else { return Ok(None) };
        let (community, permlink) =
            named.split_once('/').filter(|(it, _)| is_account_name(it)).ok_or(MALFORMED)?;
        if self.to != community && self.to != BURNED_TO {
            return Err("a payment for an ad to the wrong account");
        }
        let symbol =
            self.amount.as_str().map_or(self.amount["nai"].as_str(), |it| it.rsplit(' ').next());
        let (amount, token) =
            thousandths(&self.amount).zip(symbol.and_then(token)).ok_or(MALFORMED)?;
        let payment =
            Payment { amount: amount.clamp(0, MAX_AMOUNT), token, is_burned: self.to == BURNED_TO };
        let act = AdAct::Step(
            reference::of_chain_post(network, &self.from, permlink),
            Step::Fund(payment),
        );
        Ok(Some(operation(network, community, &self.from, act)))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CommentOptions {
    author: String,
    permlink: String,
    max_accepted_payout: UserJson,
    extensions: UserJson,
}

impl CommentOptions {
    /// `None` unless they decline all of the payout, or burn it.
    pub fn action(&self, network: Network) -> Option<Action> {
        let burns_all = |extension: &Value| {
            let shares = extension
                .get("value")
                .or(extension.get(1))
                .and_then(|it| it["beneficiaries"].as_array());
            matches!(shares.map(Vec::as_slice), Some([only]) if only["account"] == BURNED_TO && only["weight"] == 10_000)
        };
        let declines = thousandths(&self.max_accepted_payout) == Some(0)
            || self.extensions.as_array().is_some_and(|all| all.iter().any(burns_all));
        declines.then(|| Action::DeclinePayout {
            post: reference::of_chain_post(network, &self.author, &self.permlink),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_exact_or_refused() {
        let read = |json: &str| amount(&serde_json::from_str(json).unwrap());
        let exact = ["1.005", "0.29", "10", "10.0", "\"4.3500\"", "999999999.999"];
        assert_eq!(exact.map(read), [1005, 290, 10_000, 10_000, 4350, 999_999_999_999].map(Some));
        assert_eq!(
            ["0.0005", "-1", "1e30", "\"+1\"", "\".\"", "\"\"", "true"].map(read),
            [None; 7]
        );
    }
}
