//! The operations that concern feeds, and the events that a transaction of them amounts to.

use std::borrow::Cow;

use feedloom_entity::Network;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::ads::{CommentOptions, Transfer};
use super::custom_json::CustomJson;
use super::metadata;
use crate::event::{
    Action, ChainPosition, Draft, EffectiveVote, Event, FULL_STRENGTH, LinkAction, LinkKind,
    ProfileUpdate, Reason,
};
use crate::reference;
use crate::rules::chain_body;
use crate::source::Decoded;
use crate::text::json::UserJson;
use crate::text::tag_name;
use crate::time::Micros;

/// Before this block, rshares were a millionth of what they have been since.
const RSHARES_RESCALED_AT_BLOCK: u32 = 905_693;

pub enum Operation {
    Comment(Box<Comment>),
    Options(Box<CommentOptions>),
    Transfer(Box<Transfer>),
    Delete(PostName),
    IneffectiveDelete(PostName),
    PayoutUpdate(PostName),
    Vote(Vote),
    EffectiveVote(Vote),
    CustomJson(CustomJson),
    Account(AccountUpdate),
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
pub struct PostName {
    pub author: String,
    pub permlink: String,
}

#[derive(Deserialize)]
pub struct Comment {
    author: String,
    permlink: String,
    parent_author: Option<String>,
    parent_permlink: Option<String>,
    title: Option<String>,
    body: String,
    json_metadata: Option<String>,
}

#[derive(Deserialize)]
pub struct Vote {
    voter: String,
    author: String,
    permlink: String,
    /// In an effective vote this is curation weight, which can overflow, and is not read.
    weight: Option<Box<RawValue>>,
    rshares: Option<Box<RawValue>>,
    #[serde(default)]
    pending_payout: Value,
}

#[derive(Deserialize)]
pub struct AccountUpdate {
    account: Option<String>,
    new_account_name: Option<String>,
    /// Mining created the miner's account, if it was new.
    worker_account: Option<String>,
    #[serde(default)]
    work: UserJson,
    json_metadata: Option<String>,
    posting_json_metadata: Option<String>,
}

impl Operation {
    /// `None` for the many operations that do not concern feeds.
    pub fn parse(operation: &RawValue) -> serde_json::Result<Option<Self>> {
        /// Reads `["vote", {…}]` as well as `{"type": "vote_operation", "value": {…}}`.
        #[derive(Deserialize)]
        struct Envelope<'a> {
            #[serde(borrow)]
            r#type: Cow<'a, str>,
            value: &'a RawValue,
        }
        let envelope: Envelope = serde_json::from_str(operation.get())?;
        let value = envelope.value.get();
        Ok(Some(match envelope.r#type.trim_end_matches("_operation") {
            "comment" => Self::Comment(serde_json::from_str(value)?),
            "comment_options" => Self::Options(serde_json::from_str(value)?),
            "transfer" => Self::Transfer(serde_json::from_str(value)?),
            "delete_comment" => Self::Delete(serde_json::from_str(value)?),
            "ineffective_delete_comment" => Self::IneffectiveDelete(serde_json::from_str(value)?),
            "comment_payout_update" => Self::PayoutUpdate(serde_json::from_str(value)?),
            "vote" => Self::Vote(serde_json::from_str(value)?),
            "effective_comment_vote" => Self::EffectiveVote(serde_json::from_str(value)?),
            "custom_json" => Self::CustomJson(serde_json::from_str(value)?),
            "account_create"
            | "account_create_with_delegation"
            | "create_claimed_account"
            | "account_update"
            | "account_update2"
            | "account_created"
            | "pow"
            | "pow2" => Self::Account(serde_json::from_str(value)?),
            _ => return Ok(None),
        }))
    }
}

/// The operations of one transaction, held until it is known to be whole.
pub struct Transaction {
    network: Network,
    operations: Vec<(ChainPosition, Micros, Operation)>,
}

impl Transaction {
    pub fn new(network: Network) -> Self {
        Self { network, operations: Vec::new() }
    }

    pub fn push(
        &mut self,
        mut position: ChainPosition,
        at: Micros,
        operation: Operation,
        into: &mut Decoded,
    ) {
        if self.operations.last().is_some_and(|(last, ..)| {
            !ChainPosition::same_transaction(last.version(), position.version())
        }) {
            self.close(into);
        }
        // Old nodes give all of a transaction's operations the same number.
        if let Some((last, ..)) = self.operations.last() {
            position.operation = position.operation.max(last.operation.saturating_add(1));
        }
        self.operations.push((position, at, operation));
    }

    pub fn close(&mut self, into: &mut Decoded) {
        let mut neighbours = Neighbours::default();
        for (.., operation) in &self.operations {
            match operation {
                Operation::Vote(vote) => neighbours.votes.extend([vote.key()]),
                Operation::IneffectiveDelete(post) => neighbours.ineffective_deletes.extend([post]),
                _ => {}
            }
        }
        let network = self.network;
        for (position, at, operation) in &self.operations {
            let event = |position: ChainPosition, action| {
                Event::new(network, *at, position.version(), action)
            };
            if let Operation::EffectiveVote(vote) = operation
                && let (false, Ok(rshares)) =
                    (neighbours.votes.contains(&vote.key()), integer(&vote.rshares))
            {
                // Seen without its vote, it still shows which way that went. The vote outranks it.
                let implied = vote.link(network, LinkKind::Vote, rshares.signum() * FULL_STRENGTH);
                let first =
                    event(ChainPosition { operation: 0, ..*position }, Action::Link(implied));
                into.events.push(Event { version: first.version - 1, ..first });
            }
            match operation.actions(network, position.block, &neighbours) {
                Ok(actions) => {
                    into.events.extend(actions.into_iter().map(|action| event(*position, action)))
                }
                Err(reason) => into.rejected.push(reason),
            }
        }
        drop(neighbours);
        self.operations.clear();
    }
}

/// What else is in an operation's transaction.
#[derive(Default)]
struct Neighbours<'a> {
    votes: foldhash::HashSet<[&'a str; 3]>,
    ineffective_deletes: foldhash::HashSet<&'a PostName>,
}

impl Operation {
    fn actions(
        &self,
        network: Network,
        block: u32,
        neighbours: &Neighbours,
    ) -> Result<Vec<Action>, Reason> {
        Ok(vec![match self {
            Self::Comment(comment) => Action::Post(Box::new(comment.draft(network))),
            Self::Delete(post) if neighbours.ineffective_deletes.contains(post) => {
                return Ok(Vec::new());
            }
            Self::Delete(post) => Action::Delete { post: post.reference(network) },
            Self::IneffectiveDelete(post) => Action::Keep { post: post.reference(network) },
            Self::PayoutUpdate(post) => Action::PayOut { post: post.reference(network) },
            Self::Vote(vote) => {
                let strength = integer(&vote.weight)?.clamp(-FULL_STRENGTH, FULL_STRENGTH);
                Action::Link(vote.link(network, LinkKind::Vote, strength))
            }
            Self::EffectiveVote(vote) => {
                let scale = if block < RSHARES_RESCALED_AT_BLOCK { 1_000_000 } else { 1 };
                Action::EffectiveVote(Box::new(EffectiveVote {
                    stake: vote.link(
                        network,
                        LinkKind::Stake,
                        integer(&vote.rshares)?.saturating_mul(scale),
                    ),
                    author: reference::of(network, &vote.author),
                    pending_payout: thousandths(&vote.pending_payout),
                }))
            }
            Self::Options(options) => return Ok(Vec::from_iter(options.action(network))),
            Self::Transfer(transfer) => return transfer.action(network).map(Vec::from_iter),
            Self::CustomJson(custom) => return custom.actions(network, block),
            Self::Account(update) => return Ok(update.actions(network)),
        }])
    }
}

/// Nodes quote large integers and leave small ones bare.
fn integer(value: &Option<Box<RawValue>>) -> Result<i64, Reason> {
    value
        .as_ref()
        .and_then(|value| value.get().trim_matches('"').parse().ok())
        .ok_or("a malformed operation")
}

fn present(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

impl PostName {
    pub fn reference(&self, network: Network) -> String {
        reference::of_chain_post(network, &self.author, &self.permlink)
    }
}

impl Comment {
    fn draft(&self, network: Network) -> Draft {
        let parent_permlink = self.parent_permlink.as_deref().unwrap_or_default();
        let parent = present(&self.parent_author)
            .map(|author| reference::of_chain_post(network, author, parent_permlink));
        Draft {
            reference: reference::of_chain_post(network, &self.author, &self.permlink),
            author: reference::of(network, &self.author),
            category: tag_name(parent_permlink).filter(|_| parent.is_none()),
            community: Some(reference::of(network, parent_permlink))
                .filter(|it| parent.is_none() && reference::community_kind(it).is_some()),
            parent_author: present(&self.parent_author)
                .map(|author| reference::of(network, author)),
            parent,
            title: present(&self.title).map(str::to_owned),
            text: self.body.clone(),
            mentions: chain_body::mentions(network, &chain_body::added_text(&self.body)),
            ..present(&self.json_metadata).map(metadata::of_post).unwrap_or_default()
        }
    }
}

impl Vote {
    fn key(&self) -> [&str; 3] {
        [&self.voter, &self.author, &self.permlink]
    }

    fn link(&self, network: Network, kind: LinkKind, strength: i64) -> LinkAction {
        let post = reference::of_chain_post(network, &self.author, &self.permlink);
        LinkAction::new(kind, reference::of(network, &self.voter), post, strength)
    }
}

impl AccountUpdate {
    fn actions(&self, network: Network) -> Vec<Action> {
        let work = &self.work;
        let miners = [&work["value"]["input"], &work[1]["input"]]
            .map(|input| input["worker_account"].as_str());
        let created = [self.new_account_name.as_deref(), self.worker_account.as_deref()]
            .into_iter()
            .chain(miners)
            .flatten()
            .next();
        let Some(account) =
            created.or(self.account.as_deref()).map(|name| reference::of(network, name))
        else {
            return Vec::new();
        };
        let creation = created.map(|_| Action::CreateAccount { account: account.clone() });
        // Empty metadata leaves a profile as it was.
        let updates = [(&self.json_metadata, true), (&self.posting_json_metadata, false)].map(
            |(text, is_fallback)| {
                let update = ProfileUpdate {
                    profile: metadata::profile(present(text)?),
                    is_fallback,
                    ..Default::default()
                };
                Some(Action::Profile { account: account.clone(), update: Box::new(update) })
            },
        );
        creation.into_iter().chain(updates.into_iter().flatten()).collect()
    }
}

/// An asset in thousandths, from `"1.234 HBD"` or from `{"amount": "1234", "precision": 3}`.
pub fn thousandths(asset: &Value) -> Option<i64> {
    match asset {
        Value::String(text) => text.split(' ').next()?.replace('.', "").parse().ok(),
        _ => {
            asset["amount"].as_str().map_or(asset["amount"].as_i64(), |amount| amount.parse().ok())
        }
    }
}
