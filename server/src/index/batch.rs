//! The state of one batch, from its first load to its commit.

use std::collections::BTreeSet;

use feedloom_entity::label::SubjectKind;
use feedloom_entity::link::Link;
use feedloom_entity::{
    account, account_tally, ad, ad_settings, community, community_role, head, label, post,
    post_content, post_tally, renown,
};
use foldhash::{HashMap, HashSet};
use siphasher::sip::SipHasher13;

use super::outbox::Transition;
use super::policy::Policy;
use super::rows::{Clearing, Pair, Rows};
use crate::event::LinkKind;
use crate::store::{Session, tables};
use crate::time::Micros;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PairKey {
    pub kind: LinkKind,
    pub actor: i64,
    pub target: i64,
}

impl PairKey {
    pub fn has_target(&self) -> bool {
        self.target > 0
    }

    pub fn of(kind: LinkKind, link: &Link) -> Self {
        Self { kind, actor: link.actor, target: link.target }
    }
}

/// The target of a keyed record's tombstone. No row has such an id, and they are spread
/// out, as the links of one pair are searched one by one.
pub fn unknown_target(key: &str) -> i64 {
    -i64::from(SipHasher13::new().hash(key.as_bytes()) as u16)
}

/// What makes a row of the label log unique: labeler, seq, subject, value and signing time.
pub type LabelKey = (String, i64, SubjectKind, i64, String, Micros);

pub struct Batch<'a> {
    pub session: &'a Session,
    pub policy: &'a Policy,
    /// With this batch's commit as its last.
    pub head: head::Model,
    /// The wall clock, read once. Only expiry and pruning depend on it.
    pub now: Micros,
    /// The place in the batch of the event being applied.
    pub turn: usize,

    pub account_ids: HashMap<String, i64>,
    pub accounts: Rows<account::Model>,
    pub account_tallies: Rows<account_tally::Model>,
    pub renowns: Rows<renown::Model>,
    /// The highest version among the records of each account that this batch erases.
    pub last_versions: HashMap<i64, i64>,
    /// Who has each handle that this batch verifies.
    pub handle_owners: HashMap<String, i64>,

    pub communities: Rows<community::Model>,
    /// By community and account.
    pub roles: HashMap<(i64, i64), community_role::Model>,
    pub changed_roles: BTreeSet<(i64, i64)>,
    pub ads: Rows<ad::Model>,
    pub ad_settings: Rows<ad_settings::Model>,

    pub post_ids: HashMap<String, i64>,
    pub posts: Rows<post::Model>,
    pub contents: Rows<post_content::Model>,
    pub tallies: Rows<post_tally::Model>,
    /// The posts whose standing must be worked out again, each with the turn to announce it at.
    pub review: HashMap<i64, usize>,
    pub clearings: HashMap<i64, Clearing>,
    /// Posts that arrived long after they were written, of which subscribers are not told.
    pub old_news: HashSet<i64>,
    /// Posts whose rows retention removes.
    pub forgotten: HashSet<i64>,
    /// The parents of the posts that this batch created.
    pub replied_to: HashSet<i64>,
    /// Topics by name, for posts that were written. Their ids are found together afterwards.
    pub topic_names: HashMap<i64, TopicNames>,

    pub pairs: HashMap<PairKey, Pair>,
    /// The target of each keyed link, by kind, actor and key.
    pub link_targets: HashMap<(LinkKind, i64, String), i64>,

    pub logged_labels: HashSet<LabelKey>,
    pub new_labels: Vec<label::Model>,
    /// The labels that came into force or ended, of those that a rule names.
    pub transitions: Vec<Transition>,
}

#[derive(Default)]
pub struct TopicNames {
    pub global: Vec<String>,
    pub named: Vec<String>,
    pub timed: Vec<String>,
}

impl<'a> Batch<'a> {
    pub fn new(
        session: &'a Session,
        policy: &'a Policy,
        mut head: head::Model,
        now: Micros,
    ) -> Self {
        head.last_commit += 1;
        Self {
            session,
            policy,
            head,
            now,
            turn: 0,
            account_ids: HashMap::default(),
            accounts: Rows::new(&tables::ACCOUNTS),
            account_tallies: Rows::new(&tables::ACCOUNT_TALLIES),
            renowns: Rows::new(&tables::RENOWNS),
            last_versions: HashMap::default(),
            handle_owners: HashMap::default(),
            communities: Rows::new(&tables::COMMUNITIES),
            roles: HashMap::default(),
            changed_roles: BTreeSet::new(),
            ads: Rows::new(&tables::ADS),
            ad_settings: Rows::new(&tables::AD_SETTINGS),
            post_ids: HashMap::default(),
            posts: Rows::new(&tables::POSTS),
            contents: Rows::new(&tables::CONTENTS),
            tallies: Rows::new(&tables::POST_TALLIES),
            review: HashMap::default(),
            clearings: HashMap::default(),
            old_news: HashSet::default(),
            forgotten: HashSet::default(),
            replied_to: HashSet::default(),
            topic_names: HashMap::default(),
            pairs: HashMap::default(),
            link_targets: HashMap::default(),
            logged_labels: HashSet::default(),
            new_labels: Vec::new(),
            transitions: Vec::new(),
        }
    }

    pub fn id_of(&self, kind: SubjectKind, reference: &str) -> i64 {
        match kind {
            SubjectKind::Account => self.account_ids[reference],
            SubjectKind::Post => self.post_ids[reference],
        }
    }

    /// A post is announced in the turn that created it, or else the first that touched it.
    pub fn mark_for_review(&mut self, post: i64) {
        self.review.entry(post).or_insert(self.turn);
    }

    /// Whether the reference now holds another post than when the batch began, or none any more.
    /// To lists, a post that becomes an ad has gone.
    pub fn is_replaced(&self, post: i64) -> bool {
        let (before, now) = (self.posts.before(post), &self.posts[post]);
        (before.state, before.serial, before.is_ad) != (now.state, now.serial, now.is_ad)
    }
}

pub fn next_id(last: &mut i64) -> i64 {
    *last += 1;
    *last
}
