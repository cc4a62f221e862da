//! A seeded, simulated social network, for the demo, the tests and the benchmark.
//!
//! A few accounts get most of the follows, a few posts get most of the likes, and attention moves on
//! as posts age. About 10% of events are posts, 65% likes, 15% follows and 8% reposts.

mod prose;
pub mod wire;

use std::collections::VecDeque;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::source::app::{
    DeleteInput, EngagementInput, EventInput, Id, LabelInput, PostInput, ProfileInput,
    RelationInput, StatusInput,
};
use crate::time::{Micros, SECOND};
pub use prose::{account_name, category_name};

/// The simulated time between events.
pub const STEP: Micros = SECOND / 5;
/// 2026-01-01T00:00:00Z.
const START: Micros = 1_767_225_600 * SECOND;
/// Posts older than this many get no more attention.
const REMEMBERED_POSTS: usize = 50_000;
/// How many recent acts can still be undone.
const REMEMBERED_ACTS: usize = 1000;

/// An event, and when it happened. Its own `at` is left empty.
pub struct Simulated {
    pub at: Micros,
    pub input: EventInput,
}

#[derive(Clone)]
struct KnownPost {
    id: Id,
    author: usize,
    category: usize,
    parent: Option<Id>,
    /// From 0 to 1: how likely whoever sees it is to respond.
    appeal: f64,
}

/// An index below `count`. The higher the `skew`, the more the low ones are favoured.
pub fn skewed(rng: &mut ChaCha8Rng, count: usize, skew: i32) -> usize {
    (rng.random::<f64>().powi(skew) * count as f64) as usize
}

pub struct Simulator {
    rng: ChaCha8Rng,
    now: Micros,
    pub accounts: usize,
    pub categories: usize,
    /// How many accounts have written their profile.
    introduced: usize,
    posts: VecDeque<KnownPost>,
    last_post: u64,
    last_label: i64,
    /// The undoing of recent likes, reposts, follows, mutes and blocks.
    undoable: VecDeque<EventInput>,
    /// Deactivations, takedowns and deletions that will be reversed.
    reversals: VecDeque<EventInput>,
}

impl Simulator {
    /// A network with as many accounts and categories as suit a run of this many events.
    pub fn of_size(events: usize, seed: u64) -> Self {
        Self {
            rng: ChaCha8Rng::seed_from_u64(seed),
            now: START,
            accounts: (events / 100).clamp(12, 50_000),
            categories: (events / 1000).clamp(prose::SUBJECTS.len(), 1000),
            introduced: 0,
            posts: VecDeque::new(),
            last_post: 0,
            last_label: 0,
            undoable: VecDeque::new(),
            reversals: VecDeque::new(),
        }
    }

    pub fn starting_at(self, now: Micros) -> Self {
        Self { now, ..self }
    }

    fn anyone(&mut self) -> usize {
        skewed(&mut self.rng, self.accounts, 2)
    }

    /// Anyone but the two accounts that the examples use.
    fn stranger(&mut self) -> Id {
        account_id(self.rng.random_range(2..self.accounts))
    }

    /// A recent post, favouring the newest and the most appealing.
    fn noticed_post(&mut self) -> KnownPost {
        loop {
            let age = skewed(&mut self.rng, self.posts.len(), 5);
            let post = &self.posts[age];
            if self.rng.random_bool(post.appeal) {
                return post.clone();
            }
        }
    }

    fn write(&mut self, post: &KnownPost) -> EventInput {
        let mentioned = self
            .rng
            .random_bool(0.2)
            .then(|| account_name(skewed(&mut self.rng, self.accounts, 3)));
        let quotes = post.parent.is_none() && !self.posts.is_empty() && self.rng.random_bool(0.05);
        let quote = quotes.then(|| self.noticed_post().id);
        let words = prose::compose(
            &mut self.rng,
            post.category,
            post.parent.is_some(),
            mentioned.as_deref(),
        );
        EventInput::Post(Box::new(PostInput {
            id: post.id.clone(),
            author: account_id(post.author),
            text: words.text,
            language: Some(words.language.to_owned()),
            category: post.parent.is_none().then(|| category_name(post.category)),
            parent: post.parent.clone(),
            quote,
            ..Default::default()
        }))
    }

    fn new_post(&mut self) -> EventInput {
        let parent =
            (!self.posts.is_empty() && self.rng.random_bool(0.3)).then(|| self.noticed_post());
        self.last_post += 1;
        let author = self.anyone();
        let post = KnownPost {
            id: Id(format!("{}-{}", account_name(author), self.last_post)),
            author,
            category: parent
                .as_ref()
                .map_or(skewed(&mut self.rng, self.categories, 2), |parent| parent.category),
            appeal: (0.01 + self.rng.random::<f64>().powi(8)).min(1.0)
                / if parent.is_some() { 4.0 } else { 1.0 },
            parent: parent.map(|parent| parent.id),
        };
        let event = self.write(&post);
        self.posts.push_front(post);
        self.posts.truncate(REMEMBERED_POSTS);
        event
    }

    fn delete(&mut self) -> EventInput {
        let index = skewed(&mut self.rng, self.posts.len(), 5);
        let post = self.posts.remove(index).expect("the index is below the length");
        if self.rng.random_bool(0.2) {
            let undelete = self.write(&post);
            self.reversals.push_back(undelete);
        }
        EventInput::Delete(DeleteInput { post: post.id, at: None })
    }

    fn engage(
        &mut self,
        act: fn(EngagementInput) -> EventInput,
        undo: fn(EngagementInput) -> EventInput,
    ) -> EventInput {
        let (account, post) = (self.anyone(), self.noticed_post().id);
        let input =
            || EngagementInput { account: account_id(account), post: post.clone(), at: None };
        self.remember(undo(input()));
        act(input())
    }

    fn relate(
        &mut self,
        act: fn(RelationInput) -> EventInput,
        undo: fn(RelationInput) -> EventInput,
        skew: i32,
    ) -> EventInput {
        let account = self.anyone();
        let target = skewed(&mut self.rng, self.accounts - 1, skew);
        let target = target + usize::from(target >= account);
        let input =
            || RelationInput { account: account_id(account), target: account_id(target), at: None };
        self.remember(undo(input()));
        act(input())
    }

    fn remember(&mut self, undo: EventInput) {
        self.undoable.push_front(undo);
        self.undoable.truncate(REMEMBERED_ACTS);
    }

    fn label(&mut self) -> EventInput {
        let value = *["spoiler", "spoiler", "spam", "porn", "!takedown"]
            .choose(&mut self.rng)
            .expect("there are values");
        let account = self.rng.random_bool(0.03).then(|| self.stranger());
        let post = account.is_none().then(|| self.noticed_post().id);
        let is_lifted = account.is_some() || self.rng.random_bool(0.3);
        let mut label = |negated| {
            self.last_label += 1;
            let (labeler, post, account) = (Id("moderation".into()), post.clone(), account.clone());
            let label = LabelInput {
                labeler,
                seq: self.last_label,
                post,
                account,
                value: value.into(),
                negated,
                ..Default::default()
            };
            EventInput::Label(Box::new(label))
        };
        let (applied, lifted) = (label(None), is_lifted.then(|| label(Some(true))));
        self.reversals.extend(lifted);
        applied
    }

    fn deactivate(&mut self) -> EventInput {
        let account = self.stranger();
        self.reversals
            .push_back(EventInput::Reactivate(StatusInput { account: account.clone(), at: None }));
        EventInput::Deactivate(StatusInput { account, at: None })
    }

    fn profile(&mut self, account: usize) -> EventInput {
        let (display_name, bio) = prose::profile(&mut self.rng, account);
        let (account, display_name, bio) = (account_id(account), Some(display_name), Some(bio));
        EventInput::Profile(ProfileInput { account, display_name, bio, avatar_url: None, at: None })
    }

    fn next_input(&mut self) -> EventInput {
        use EventInput::{
            Block, Follow, Like, Mute, Repost, Unblock, Unfollow, Unlike, Unmute, Unrepost,
        };
        if self.introduced < self.accounts && (self.introduced < 2 || self.rng.random_bool(0.5)) {
            self.introduced += 1;
            return self.profile(self.introduced - 1);
        }
        if self.posts.len() < 2 {
            return self.new_post();
        }
        let next = match self.rng.random_range(0..10_000) {
            0..1000 => None,
            1000..7400 => Some(self.engage(Like, Unlike)),
            7400..8200 => Some(self.engage(Repost, Unrepost)),
            8200..9680 => Some(self.relate(Follow, Unfollow, 3)),
            9680..9690 => Some(self.relate(Mute, Unmute, 1)),
            9690..9695 => Some(self.relate(Block, Unblock, 1)),
            9695..9880 => self.undoable.pop_back(),
            9880..9930 => Some(self.noticed_post()).map(|post| self.write(&post)),
            9930..9955 => Some(self.delete()),
            9955..9975 => Some(self.label()),
            9975..9976 => Some(self.deactivate()),
            9976..9980 => Some(self.anyone()).map(|account| self.profile(account)),
            _ => self.reversals.pop_front(),
        };
        next.unwrap_or_else(|| self.new_post())
    }
}

impl Iterator for Simulator {
    type Item = Simulated;

    fn next(&mut self) -> Option<Simulated> {
        self.now += STEP;
        Some(Simulated { at: self.now, input: self.next_input() })
    }
}

fn account_id(index: usize) -> Id {
    Id(account_name(index))
}
