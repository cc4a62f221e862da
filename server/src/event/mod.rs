//! The network-neutral events that sources produce and the index applies.

mod ads;
mod chain;
mod size;

use feedloom_entity::Network;
use feedloom_entity::account::Profile;
use feedloom_entity::change::NotificationKind;
use feedloom_entity::label::SubjectKind;
use feedloom_entity::link::Link;
use feedloom_entity::post_content::{Facet, LinkCard, Media};

pub use self::ads::{AdAct, AdOperation, Bid, Payment, Setting, Step};
pub use self::chain::{
    Act, ChainPosition, CommunitySnapshot, EffectiveVote, Moderation, Properties,
};
use crate::reference;
use crate::time::Micros;

/// The strength of a like, a follow or a 100% vote.
pub const FULL_STRENGTH: i64 = 10_000;

/// Why a record was left out. It is a literal, so that rejections can be counted by it.
pub type Reason = &'static str;

/// The version of a Bluesky revision made at this time: microseconds, and ten bits of clock id.
pub fn revision_at(time: Micros) -> i64 {
    time.saturating_mul(1 << 10)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub network: Network,
    /// When it happened by its own account, and never later than when it was received.
    pub at: Micros,
    /// When it happened by a clock that its account cannot set, where there is one.
    pub received: Micros,
    /// Orders the events about one thing. Each network has its own scale.
    pub version: i64,
    pub action: Action,
    /// It was fetched long after it happened, so it is not news.
    pub is_backfill: bool,
}

/// Accounts and posts are named by reference.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// A new post, an edit or an undelete, depending on what the reference holds now.
    Post(Box<Draft>),
    Delete {
        post: String,
    },
    /// The chain ignored a delete, which must then stay without effect if it is seen on its own.
    Keep {
        post: String,
    },
    PayOut {
        post: String,
    },
    DeclinePayout {
        post: String,
    },
    Link(LinkAction),
    Profile {
        account: String,
        update: Box<ProfileUpdate>,
    },
    Status {
        account: String,
        active: bool,
    },
    /// The account was deleted, with all that it had made.
    Erase {
        account: String,
    },
    /// The account's records of an older version than this event's no longer exist.
    Void {
        account: String,
    },
    /// Someone asked for the account's past, so retention must leave its posts alone.
    Backfill {
        account: String,
    },
    /// What a DID's document says may have changed.
    IdentityChange {
        account: String,
    },
    LookUp(Box<LookUp>),
    Label(Box<Label>),
    /// Empties one of an account's lists.
    Reset {
        actor: String,
        kind: LinkKind,
    },
    CreateAccount {
        account: String,
    },
    EffectiveVote(Box<EffectiveVote>),
    /// An account's raw reputation, as a node has it.
    Reputation {
        account: String,
        raw: i64,
    },
    Moderate(Box<Moderation>),
    Community(Box<CommunitySnapshot>),
    Ad(Box<AdOperation>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    pub reference: String,
    pub author: String,
    /// Names this version of a Bluesky post.
    pub cid: Option<String>,
    pub parent: Option<String>,
    /// Where the parent's reference tells, even before the parent arrives.
    pub parent_author: Option<String>,
    /// The account of the community that a top-level post asks to join.
    pub community: Option<String>,
    pub quoted: Option<String>,
    pub title: Option<String>,
    /// On a chain, an edit may carry a patch here.
    pub text: String,
    pub category: Option<String>,
    pub tags: Vec<String>,
    pub languages: Vec<String>,
    pub mentions: Vec<String>,
    pub media: Vec<Media>,
    pub facets: Vec<Facet>,
    pub link_card: Option<Box<LinkCard>>,
    pub url: Option<String>,
    pub self_labels: Vec<String>,
    /// JSON text.
    pub extra: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LinkAction {
    pub kind: LinkKind,
    pub actor: String,
    /// Absent where a deletion carries only the record's key.
    pub target: Option<String>,
    /// See [`Link::key`].
    pub key: String,
    /// Zero withdraws.
    pub strength: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LinkKind {
    Vote,
    Stake,
    Repost,
    Follow,
    Mute,
    Block,
    Blacklist,
    MuteFollow,
    BlacklistFollow,
    Subscription,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProfileUpdate {
    /// `None` removes the profile.
    pub profile: Option<Profile>,
    /// It is the one shown only while the account has none of the usual kind.
    pub is_fallback: bool,
    pub self_labels: Vec<String>,
}

/// What came of looking a DID up.
#[derive(Clone, Debug, PartialEq)]
pub struct LookUp {
    pub account: String,
    pub handle: HandleCheck,
    /// Every host answered, so there is no need to ask again soon.
    pub is_complete: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum HandleCheck {
    Verified(String),
    Invalid,
    /// The document claims this handle, whose own hosts did not answer.
    Unconfirmed(String),
    /// The document could not be fetched.
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Label {
    pub labeler: String,
    pub seq: i64,
    /// See [`label::Model::signed_at`](feedloom_entity::label::Model::signed_at).
    pub signed_at: Micros,
    /// For one labeler, subject and value, the highest decides.
    pub precedence: (i64, i64),
    pub subject_kind: SubjectKind,
    pub subject: String,
    pub value: String,
    pub negated: bool,
    pub cid: Option<String>,
    pub expires_at: Option<Micros>,
    pub moderator: Option<String>,
    pub note: Option<String>,
}

impl LinkKind {
    pub const ALL: [Self; 10] = [
        Self::Vote,
        Self::Stake,
        Self::Repost,
        Self::Follow,
        Self::Mute,
        Self::Block,
        Self::Blacklist,
        Self::MuteFollow,
        Self::BlacklistFollow,
        Self::Subscription,
    ];

    /// The kinds that are records in a Bluesky repository.
    pub const RECORDS: [Self; 4] = [Self::Vote, Self::Repost, Self::Follow, Self::Block];

    pub fn targets_post(self) -> bool {
        matches!(self, Self::Vote | Self::Stake | Self::Repost)
    }

    /// What the account at its far end is told of it.
    pub fn notifies_as(self) -> Option<NotificationKind> {
        match self {
            Self::Vote => Some(NotificationKind::Like),
            Self::Repost => Some(NotificationKind::Repost),
            Self::Follow => Some(NotificationKind::Follow),
            _ => None,
        }
    }

    /// Whether it adds to that account's renown.
    pub fn honours(self) -> bool {
        self.notifies_as().is_some()
    }

    /// Whether `link` is in force. Zero rshares are a fact about a vote, not a withdrawal.
    pub fn holds(self, link: &Link) -> bool {
        link.strength != 0 || self == Self::Stake
    }
}

impl LinkAction {
    /// A link on a network that keeps one per pair.
    pub fn new(kind: LinkKind, actor: String, target: String, strength: i64) -> Self {
        Self { kind, actor, target: Some(target), key: String::new(), strength }
    }

    fn references(&self) -> impl Iterator<Item = (SubjectKind, &str)> {
        let target_kind =
            if self.kind.targets_post() { SubjectKind::Post } else { SubjectKind::Account };
        [(SubjectKind::Account, self.actor.as_str())]
            .into_iter()
            .chain(self.target.as_deref().map(|target| (target_kind, target)))
    }
}

impl Action {
    pub fn profile(account: String, profile: Profile) -> Self {
        Self::Profile {
            account,
            update: Box::new(ProfileUpdate { profile: Some(profile), ..Default::default() }),
        }
    }

    pub fn link(kind: LinkKind, actor: String, target: String, strength: i64) -> Self {
        Self::Link(LinkAction::new(kind, actor, target, strength))
    }
}

impl Event {
    pub fn new(network: Network, at: Micros, version: i64, action: Action) -> Self {
        Self { network, at, received: at, version, action, is_backfill: false }
    }

    /// The account whose record the event writes.
    pub fn writer(&self) -> Option<&str> {
        match &self.action {
            Action::Post(draft) => Some(&draft.author),
            Action::Link(link) => Some(&link.actor),
            Action::Profile { account, .. } => Some(account),
            _ => None,
        }
    }

    /// Whether this event may overwrite what an event of version `stored` wrote.
    ///
    /// On a tie the later arrival wins, except on a chain: there a version names one operation.
    pub fn supersedes(&self, stored: Option<i64>) -> bool {
        stored.is_none_or(|stored| {
            self.version > stored || (self.version == stored && !self.network.is_chain())
        })
    }

    /// Visits the references that the event names.
    pub fn for_each_reference<'a>(&'a self, mut visit: impl FnMut(SubjectKind, &'a str)) {
        use SubjectKind::{Account, Post};
        match &self.action {
            Action::Post(draft) => {
                visit(Account, &draft.author);
                [&draft.parent_author, &draft.community]
                    .into_iter()
                    .flatten()
                    .for_each(|account| visit(Account, account));
                [&draft.parent, &draft.quoted]
                    .into_iter()
                    .flatten()
                    .for_each(|post| visit(Post, post));
                visit(Post, &draft.reference);
                // A public network's accounts exist before we meet them. An app's arrive by its own events.
                if self.network != Network::App {
                    draft.mentions.iter().for_each(|account| visit(Account, account));
                }
            }
            Action::Delete { post }
            | Action::Keep { post }
            | Action::PayOut { post }
            | Action::DeclinePayout { post } => visit(Post, post),
            Action::Link(link) => {
                link.references().for_each(|(kind, reference)| visit(kind, reference))
            }
            Action::EffectiveVote(vote) => {
                vote.stake.references().for_each(|(kind, reference)| visit(kind, reference));
                visit(Account, &vote.author);
            }
            Action::Moderate(moderation) => {
                [&moderation.community, &moderation.actor]
                    .into_iter()
                    .for_each(|account| visit(Account, account));
                match &moderation.act {
                    Act::SetRole { account, .. } | Act::SetTitle { account, .. } => {
                        visit(Account, account)
                    }
                    Act::Mute { post, .. } | Act::Pin { post, .. } => visit(Post, post),
                    Act::Update(_) => {}
                }
            }
            Action::Ad(operation) => {
                [&operation.community, &operation.actor]
                    .into_iter()
                    .for_each(|account| visit(Account, account));
                if let AdAct::Step(post, _) = &operation.act {
                    visit(Post, post);
                }
            }
            Action::Community(snapshot) => {
                visit(Account, &snapshot.community);
                snapshot.roles.iter().for_each(|(account, ..)| visit(Account, account));
            }
            Action::Profile { account, .. }
            | Action::Status { account, .. }
            | Action::Erase { account }
            | Action::Void { account }
            | Action::Backfill { account }
            | Action::IdentityChange { account }
            | Action::Reset { actor: account, .. }
            | Action::CreateAccount { account }
            | Action::Reputation { account, .. } => visit(Account, account),
            Action::LookUp(look_up) => visit(Account, &look_up.account),
            Action::Label(label) => {
                visit(label.subject_kind, &label.subject);
                reference::repository(&label.subject)
                    .inspect(|(account, _)| visit(Account, account));
            }
        }
    }
}
