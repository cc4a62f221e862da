//! The network-neutral events that sources produce and the index applies.

mod chain;

use feedloom_entity::account::Profile;
use feedloom_entity::label::SubjectKind;
use feedloom_entity::link::Link;
use feedloom_entity::{Network, post_content::Media};

pub use self::chain::{
    Act, ChainPosition, CommunitySnapshot, EffectiveVote, Moderation, Properties,
};
use crate::time::Micros;

/// The strength of a like, a follow or a 100% vote.
pub const FULL_STRENGTH: i64 = 10_000;

/// Why a record was left out. It is a literal, so that rejections can be counted by it.
pub type Reason = &'static str;

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub network: Network,
    /// When it happened by its own account, and never later than when it was received.
    pub at: Micros,
    /// Orders the events about one thing. Each network has its own scale.
    pub version: i64,
    pub action: Action,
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
    Link(LinkAction),
    Profile {
        account: String,
        update: Box<ProfileUpdate>,
    },
    Status {
        account: String,
        active: bool,
    },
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
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    pub reference: String,
    pub author: String,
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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Label {
    pub labeler: String,
    pub seq: i64,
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

    pub fn targets_post(self) -> bool {
        matches!(self, Self::Vote | Self::Stake | Self::Repost)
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
            Action::Delete { post } | Action::Keep { post } | Action::PayOut { post } => {
                visit(Post, post)
            }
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
            Action::Community(snapshot) => {
                visit(Account, &snapshot.community);
                snapshot.roles.iter().for_each(|(account, ..)| visit(Account, account));
            }
            Action::Profile { account, .. }
            | Action::Status { account, .. }
            | Action::Reset { actor: account, .. }
            | Action::CreateAccount { account }
            | Action::Reputation { account, .. } => visit(Account, account),
            Action::Label(label) => visit(label.subject_kind, &label.subject),
        }
    }
}
