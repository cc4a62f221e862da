//! New posts, edits, deletes and undeletes.

use std::iter::successors;

use feedloom_entity::label::SubjectKind;
use feedloom_entity::post::{State, Topics};
use feedloom_entity::{Packed, post, post_content};
use foldhash::HashSet;

use super::labels::{cid_digest, match_versions, set_self_labels};
use super::{Outcome, TOO_LARGE, chain};
use crate::event::{ChainPosition, Draft, Event};
use crate::index::batch::{Batch, TopicNames, next_id};
use crate::index::retention::is_pruned;
use crate::index::rows::Clearing;
use crate::rules::lists::{MAX_LISTED_TAGS, Topic};

impl Batch<'_> {
    pub(super) fn write_post(&mut self, event: &Event, draft: &Draft) -> Outcome {
        let id = self.post_ids[&draft.reference];
        let author = self.account_ids[&draft.author];
        let post = &self.posts[id];
        if !event.supersedes(post.version) {
            return Outcome::Known;
        }
        let is_edit = post.is_live();
        // Settlement may or may not have withdrawn it yet, and that must make no difference.
        let is_sent_again = post.version < self.accounts[author].void_before;
        if is_edit && post.author != Some(author) {
            return Outcome::Rejected("only its author can edit a post");
        }
        let completed;
        let (draft, last_patch) = if event.network.is_chain() {
            completed = match chain::complete(
                event,
                draft,
                self.policy.of(event.network).complete_history,
                is_edit.then(|| (post, &self.contents[id])),
            ) {
                // Patches add up.
                Ok(completed) if completed.draft.bytes() > self.policy.max_event_bytes => {
                    return Outcome::Rejected(TOO_LARGE);
                }
                Ok(completed) => completed,
                Err(outcome) => return outcome,
            };
            (&completed.draft, completed.patch)
        } else {
            (draft, None)
        };

        if self.posts[id].is_withdrawn() {
            self.posts.edit(id).state = State::Live;
        } else if !is_edit {
            self.create_post(event, id, author, draft);
        }
        self.mark_for_review(id);
        let quoted = draft.quoted.as_ref().map(|quoted| self.post_ids[quoted]);
        let post = self.posts.edit(id);
        let is_top_level = post.parent.is_none();
        // A reply's category is its thread's, which is worked out once the thread is known.
        let category = if is_top_level {
            draft.category.as_ref().or(draft.tags.first()).cloned()
        } else {
            post.category.clone()
        };
        let mut differs =
            (quoted, &category, &draft.languages) != (post.quoted, &post.category, &post.languages);
        (post.version, post.quoted, post.category) = (Some(event.version), quoted, category);
        (post.languages, post.has_media) =
            (Packed(draft.languages.clone()), !draft.media.is_empty());
        post.cid = draft.cid.as_deref().map(cid_digest);
        match_versions(&mut post.labels, post.cid);
        set_self_labels(&mut post.labels, &draft.author, &draft.self_labels);
        let names = self.topics_of(event, &self.posts[id], draft);
        self.topic_names.insert(id, names);

        let content = self.contents.edit(id);
        let written = post_content::Model {
            post: id,
            title: draft.title.clone(),
            text: draft.text.clone(),
            tags: Packed(draft.tags.clone()),
            media: Packed(draft.media.clone()),
            facets: Packed(draft.facets.clone()),
            link_card: Packed(draft.link_card.clone()),
            url: draft.url.clone(),
            extra: draft.extra.clone(),
            edited_at: content.edited_at,
            last_patch: content.last_patch,
        };
        differs |= written != *content;
        let edited_at = if differs { Some(event.at) } else { content.edited_at };
        *content = post_content::Model {
            edited_at: edited_at.filter(|_| is_edit && !is_sent_again),
            last_patch,
            ..written
        };
        if event.network.is_chain() {
            self.mark_ad(id, is_edit && differs);
        }
        if is_edit && !differs { Outcome::Known } else { Outcome::Applied }
    }

    fn create_post(&mut self, event: &Event, id: i64, author: i64, draft: &Draft) {
        let parent = draft.parent.as_ref().map(|parent| self.post_ids[parent]);
        let closes_cycle = self.may_have_replies(id)
            && successors(parent, |ancestor| self.posts[*ancestor].hangs_under())
                .any(|ancestor| ancestor == id);
        // What was aimed at the reference while it was deleted is not this post's.
        if self.posts[id].state == State::Deleted {
            self.clear_links(event.version, id);
        }
        self.replied_to.extend(parent);
        if self.is_old_news(event, author) {
            self.old_news.insert(id);
        }
        self.review.insert(id, self.turn);
        let weight = self.weight_of(event, author);
        let post = self.posts.edit(id);
        (post.state, post.weight) = (State::Live, weight);
        post.serial = next_id(&mut self.head.last_serial);
        (post.created_at, post.created_version) = (event.at, Some(event.version));
        post.aging_since = is_pruned(post.network).then_some(event.at);
        post.author = Some(author);
        post.parent = parent;
        post.closes_cycle = closes_cycle || parent == Some(id);
        post.parent_author = draft.parent_author.as_ref().map(|account| self.account_ids[account]);
        post.shown_since = None;
        if event.network.is_chain() {
            self.join_community(event, id, author, draft);
        }
    }

    /// Spares an ordinary new reply the walk up its thread.
    fn may_have_replies(&self, id: i64) -> bool {
        !self.posts.is_new(id) || self.replied_to.contains(&id)
    }

    fn clear_links(&mut self, version: i64, id: i64) {
        self.clearings.insert(id, Clearing { version, turn: self.turn });
        self.posts.edit(id).cleared_version = Some(version);
        self.mark_for_review(id);
    }

    pub(super) fn delete_post(&mut self, event: &Event, id: i64) -> Outcome {
        let post = &self.posts[id];
        if !event.supersedes(post.version) {
            // A deletion from before the post was made shows, late, that the post was an undelete.
            let creation =
                post.created_version.filter(|_| post.is_live() && post.cleared_version.is_none());
            let Some(version) = creation.filter(|creation| event.version < *creation) else {
                return Outcome::Known;
            };
            self.clear_links(version, id);
            return Outcome::Applied;
        }
        self.clear_links(event.version, id);
        self.review.insert(id, self.turn);
        if event.network.is_chain() {
            self.leave_community(event, id);
            self.drop_ad(id);
        }
        let was_deleted = self.posts[id].state == State::Deleted;
        // The tombstone keeps its place in the thread, so that replies below it still count above it.
        let post = self.empty_post(id, State::Deleted);
        post.version = Some(event.version);
        post.aging_since = post.aging_since.map(|since| since.max(event.at));
        if was_deleted { Outcome::Known } else { Outcome::Applied }
    }

    /// Takes away what a post says, and so its place in lists.
    pub fn empty_post(&mut self, id: i64, state: State) -> &mut post::Model {
        self.mark_for_review(id);
        self.topic_names.remove(&id);
        let post = self.posts.edit(id);
        (post.state, post.quoted, post.paid_out, post.is_ad) = (state, None, false, false);
        *post.topics = Topics::default();
        set_self_labels(&mut post.labels, "", &[]);
        post
    }

    pub(super) fn keep_post(&mut self, event: &Event, id: i64) -> Outcome {
        let post = &self.posts[id];
        if post.state == State::Deleted
            && post.version.is_some_and(|it| ChainPosition::same_transaction(it, event.version))
        {
            return Outcome::Rejected(
                "word that a delete had no effect, after the delete; import history before blocks",
            );
        }
        if !post.is_live() || !event.supersedes(post.version) {
            return Outcome::Known;
        }
        self.posts.edit(id).version = Some(event.version);
        Outcome::Applied
    }

    pub(super) fn pay_out(&mut self, event: &Event, id: i64) -> Outcome {
        let post = &self.posts[id];
        if post.paid_out || post.state == State::Deleted || !event.supersedes(post.cleared_version)
        {
            return Outcome::Known;
        }
        self.mark_for_review(id);
        self.posts.edit(id).paid_out = true;
        Outcome::Applied
    }

    fn topics_of(&self, event: &Event, post: &post::Model, draft: &Draft) -> TopicNames {
        let mut names = TopicNames::default();
        if post.parent.is_none() {
            let languages = draft.languages.iter().map(|tag| Topic::Language(post.network, tag));
            names.global = [Topic::Network(post.network)]
                .into_iter()
                .chain(languages)
                .map(Topic::name)
                .collect();
            let mut topics = Vec::from_iter(post.category.as_deref().map(Topic::Category));
            topics.extend(post.community.map(Topic::Community));
            topics.extend(draft.tags.iter().take(MAX_LISTED_TAGS).map(|tag| Topic::Tag(tag)));
            names.named = topics.into_iter().map(Topic::name).collect();
        }
        if !draft.mentions.is_empty() {
            let own = Topic::Mention(&draft.author).name();
            // What a patch leaves in place was judged when it was written.
            let mut missing = HashSet::default();
            event.for_each_reference(|kind, name| {
                missing.extend(
                    (kind == SubjectKind::Account && !self.account_exists(event, name))
                        .then_some(name),
                )
            });
            let mentioned =
                draft.mentions.iter().filter(|account| !missing.contains(account.as_str()));
            names.timed = mentioned
                .map(|account| Topic::Mention(account).name())
                .filter(|name| *name != own)
                .collect();
        }
        names
    }
}
