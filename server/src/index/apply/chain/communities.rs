//! How communities come to be, what they are, and which posts they mute unasked.

use std::collections::BTreeMap;
use std::iter::successors;

use feedloom_entity::Network;
use feedloom_entity::community::Kind;
use feedloom_entity::community_role::{self, Role};
use feedloom_entity::label::{SubjectKind, Verdict};

use crate::event::{ChainPosition, CommunitySnapshot, Draft, Event, Label, Properties, Reason};
use crate::index::apply::Outcome;
use crate::index::batch::Batch;
use crate::reference;
use crate::rules::visibility::{
    COMMUNITY_MUTED, COMMUNITY_MUTED_AUTHOR, COMMUNITY_PINNED, active_labels, has_label,
};

impl Batch<'_> {
    /// Makes a newly created account a community, if its name and block allow.
    pub(super) fn found_community(&mut self, event: &Event, id: i64) {
        if self.meet_community(event, id).is_ok() {
            self.communities.edit(id).roles_are_known = true;
        }
    }

    /// Checks that the account is a community. One met before its creation is seen gets a placeholder.
    pub(super) fn meet_community(&mut self, event: &Event, id: i64) -> Result<(), Reason> {
        let (account, rules) = (&self.accounts[id], self.policy.of(event.network));
        let is_late_enough =
            |version| ChainPosition::block_of(version) > rules.communities_from_block.into();
        let is_community = match account.created_version {
            Some(created) => created <= event.version && is_late_enough(created),
            None => !rules.complete_history && is_late_enough(event.version),
        };
        let kind = reference::community_kind(&account.reference).filter(|_| is_community);
        self.open_community(
            event,
            id,
            kind.ok_or("an operation in a community that does not exist")?,
        );
        Ok(())
    }

    fn open_community(&mut self, event: &Event, id: i64, kind: Kind) {
        if self.communities[id].kind.is_none() {
            self.communities.edit(id).kind = Some(kind);
            self.assign_role(event, id, id, Role::Owner, None);
        }
    }

    pub(super) fn role(&self, community: i64, account: i64) -> Role {
        self.roles.get(&(community, account)).map(|row| row.role).unwrap_or_default()
    }

    fn edit_role(&mut self, community: i64, account: i64) -> &mut community_role::Model {
        self.changed_roles.insert((community, account));
        self.roles.entry((community, account)).or_insert(community_role::Model {
            community,
            account,
            ..Default::default()
        })
    }

    pub(super) fn assign_title(
        &mut self,
        event: &Event,
        community: i64,
        account: i64,
        title: &str,
    ) {
        let row = self.edit_role(community, account);
        if event.supersedes(row.title_version) {
            (row.title, row.title_version) = (unless_empty(title), Some(event.version));
        }
    }

    pub(super) fn assign_role(
        &mut self,
        event: &Event,
        community: i64,
        account: i64,
        role: Role,
        moderator: Option<&str>,
    ) {
        let row = self.edit_role(community, account);
        if !event.supersedes(row.role_version) {
            return;
        }
        row.role_version = Some(event.version);
        let old = std::mem::replace(&mut row.role, role);
        self.communities.edit(community).staff +=
            i64::from(role >= Role::Mod) - i64::from(old >= Role::Mod);
        if (old == Role::Muted) != (role == Role::Muted) {
            let label = Label {
                subject_kind: SubjectKind::Account,
                moderator: moderator.map(str::to_owned),
                ..label(
                    event,
                    &self.accounts[community].reference,
                    COMMUNITY_MUTED_AUTHOR,
                    role == Role::Muted,
                )
            };
            self.log_label_on(event, account, Some(community), &label);
        }
    }

    pub(super) fn update_properties(&mut self, event: &Event, id: i64, given: &Properties) {
        fn set<T>(event: &Event, held: &mut T, version: &mut Option<i64>, given: Option<T>) {
            if let Some(given) = given.filter(|_| event.supersedes(*version)) {
                (*held, *version) = (given, Some(event.version));
            }
        }
        let community = self.communities.edit(id);
        let [kind, nsfw, text_versions @ ..] = &mut *community.property_versions;
        set(event, &mut community.kind, kind, given.kind.map(Some));
        set(event, &mut community.nsfw, nsfw, given.nsfw);
        let texts = [
            (&mut community.title, &given.title),
            (&mut community.about, &given.about),
            (&mut community.description, &given.description),
            (&mut community.rules, &given.rules),
            (&mut community.language, &given.language),
            (&mut community.settings, &given.settings),
        ];
        for ((held, given), version) in texts.into_iter().zip(text_versions) {
            set(event, held, version, given.as_deref().map(unless_empty));
        }
    }

    /// Takes a node's word for a community, except where a newer operation has spoken.
    pub fn load_snapshot(&mut self, event: &Event, snapshot: &CommunitySnapshot) -> Outcome {
        let id = self.account_ids[&snapshot.community];
        let Some(kind) = reference::community_kind(&snapshot.community) else {
            return Outcome::Rejected("an operation in a community that does not exist");
        };
        if !event.supersedes(self.communities[id].snapshot_version) {
            return Outcome::Known;
        }
        let listed = snapshot
            .roles
            .iter()
            .map(|(account, role, title)| (self.account_ids[account], (*role, Some(title))));
        let held = self
            .roles
            .keys()
            .filter(|(community, _)| *community == id)
            .map(|(_, account)| (*account, (Role::Guest, None)));
        let roles: BTreeMap<_, _> = held.chain(listed).collect();
        self.open_community(event, id, kind);
        for (account, (role, title)) in roles {
            if account != id {
                self.assign_role(event, id, account, role, None);
            }
            // A node lists no guests, so it says nothing of their titles.
            if let Some(title) = title {
                self.assign_title(event, id, account, title);
            }
        }
        self.update_properties(event, id, &snapshot.properties);
        let community = self.communities.edit(id);
        (community.roles_are_known, community.snapshot_version) = (true, Some(event.version));
        Outcome::Applied
    }

    /// Asks the thread's first post, as those between may not have caught up with it in this batch.
    pub(super) fn community_of_thread(&self, post: i64) -> Option<i64> {
        let root =
            &self.posts[successors(Some(post), |id| self.posts[*id].hangs_under()).last()?];
        root.community.filter(|_| !root.closes_cycle)
    }

    /// Puts a new post in its community, muted if its author may not write it there.
    pub fn join_community(&mut self, event: &Event, id: i64, author: i64, draft: &Draft) {
        let parent = self.posts[id].parent.map(|parent| &self.posts[parent]);
        let (is_reply, is_under_muted) = (
            parent.is_some(),
            parent.is_some_and(|it| it.is_live() && has_label(&it.labels, COMMUNITY_MUTED)),
        );
        let community = match parent {
            Some(_) => self.community_of_thread(id),
            None => draft
                .community
                .as_ref()
                .map(|it| self.account_ids[it])
                .filter(|it| self.meet_community(event, *it).is_ok()),
        };
        let post = self.posts.edit(id);
        post.community = community;
        // Any community can name a post that has not arrived, but only its own has a say.
        post.labels.retain(|label| label.community.is_none() || label.community == community);
        let Some(community) = community.filter(|_| !has_label(&post.labels, COMMUNITY_MUTED))
        else {
            return;
        };

        let (row, role) = (&self.communities[community], self.role(community, author));
        let needs_member =
            row.kind == Some(Kind::Council) || (row.kind == Some(Kind::Journal) && !is_reply);
        let note = if is_under_muted {
            "its parent is muted"
        } else if needs_member && role < Role::Member && row.roles_are_known {
            "only members may write this here"
        } else if role == Role::Muted && event.network == Network::Steem {
            "its author is muted here"
        } else {
            return;
        };
        let label = Label {
            note: Some(note.into()),
            ..label(event, &self.accounts[community].reference, COMMUNITY_MUTED, true)
        };
        self.log_label_on(event, id, None, &label);
    }

    /// Labels outlive a post, but a post made again starts neither muted nor pinned.
    pub fn leave_community(&mut self, event: &Event, id: i64) {
        let is_communitys =
            |label: &&Verdict| [COMMUNITY_MUTED, COMMUNITY_PINNED].contains(&label.value.as_str());
        let held: Vec<_> =
            active_labels(&self.posts[id].labels).filter(is_communitys).cloned().collect();
        for Verdict { labeler, value, .. } in held {
            let label = Label {
                note: Some("the post was deleted".into()),
                ..label(event, &labeler, &value, false)
            };
            self.log_label_on(event, id, None, &label);
        }
    }
}

fn unless_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// A community's label on a post. The operation's place in the chain numbers it.
pub(super) fn label(event: &Event, community: &str, value: &str, applies: bool) -> Label {
    Label {
        labeler: community.to_owned(),
        seq: event.version,
        precedence: (0, event.version),
        subject_kind: SubjectKind::Post,
        value: value.to_owned(),
        negated: !applies,
        ..Default::default()
    }
}
