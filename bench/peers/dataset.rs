//! A seeded network that holds only what every system can treat alike: no edits, undoing or reposts.

use std::collections::BTreeSet;

use chrono::{DateTime, TimeDelta, Utc};
use feedloom::simulate::{Simulator, account_name, category_name, skewed};
use feedloom::source::app::EventInput;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::SEED;

/// How many accounts each viewer of a group follows.
pub const GROUP_FOLLOWS: [usize; 3] = [50, 500, 5000];
/// Feeds leave out the posts that have it.
pub const HIDING_LABEL: &str = "porn";
/// 2025-01-01T00:00:00Z.
const START: DateTime<Utc> = DateTime::from_timestamp_secs(1_735_689_600).unwrap();
const SECONDS_BETWEEN_POSTS: i64 = 2;
/// A Pareto distribution of this shape gives the average post one like, and a few thousands.
const LIKES_SHAPE: f64 = 1.73;
const MOST_LIKES: usize = 5000;

pub struct Post {
    /// From 1, in order of time.
    pub id: usize,
    pub author: usize,
    pub parent: Option<usize>,
    pub category: String,
    pub text: String,
    pub mentioned: Option<usize>,
    pub label: Option<&'static str>,
}

pub enum Act {
    Profile { account: usize },
    Follow { account: usize, target: usize },
    Post(Post),
    Like { account: usize, post: usize },
}

#[derive(Clone, Copy)]
pub struct Dataset {
    pub posts: usize,
    pub accounts: usize,
    pub categories: usize,
    viewers_per_group: usize,
}

impl Dataset {
    pub fn of_size(posts: usize) -> Self {
        Self {
            posts,
            // Even a small network must have enough for the last group to follow.
            accounts: (posts / 20).max(6000),
            categories: (posts / 1000).clamp(8, 1000),
            viewers_per_group: (posts / 10_000).max(2),
        }
    }

    /// The accounts in a group of [`GROUP_FOLLOWS`]. They are the last ones, who post least.
    pub fn viewers(&self, group: usize) -> std::ops::Range<usize> {
        let end = self.accounts - group * self.viewers_per_group;
        end - self.viewers_per_group..end
    }

    /// The accounts outside the groups share what is left of two follows for each post.
    fn follow_count(&self, account: usize) -> usize {
        let others = self.viewers(GROUP_FOLLOWS.len() - 1).start;
        if account >= others {
            return GROUP_FOLLOWS[(self.accounts - 1 - account) / self.viewers_per_group];
        }
        let in_groups = GROUP_FOLLOWS.iter().sum::<usize>() * self.viewers_per_group;
        let left = (2 * self.posts).saturating_sub(in_groups);
        left / others + usize::from(account < left % others)
    }

    /// Gives `take` all that the stores are loaded with, in order.
    pub fn history<E>(&self, mut take: impl FnMut(Act) -> Result<(), E>) -> Result<(), E> {
        let mut dice = Dice::new(*self, SEED);
        for account in 0..self.accounts {
            take(Act::Profile { account })?;
            for target in dice.accounts_besides(account, self.follow_count(account)) {
                take(Act::Follow { account, target })?;
            }
        }
        for id in 1..=self.posts {
            let post = Post { parent: dice.parent(id), label: dice.label(), ..dice.post(id) };
            let like_count = dice.like_count();
            let likers = dice.accounts_besides(post.author, like_count);
            take(Act::Post(post))?;
            for account in likers {
                take(Act::Like { account, post: id })?;
            }
        }
        Ok(())
    }

    /// What happens next: 10% posts, 15% follows and 75% likes, of which one in 15 is of `leader`.
    pub fn sequel(&self, leader: usize) -> impl Iterator<Item = Act> + use<> {
        let (mut dice, mut newest) = (Dice::new(*self, SEED + 1), self.posts);
        let accounts = self.accounts;
        (0..).map(move |step| match step % 20 {
            0 => Act::Like { account: accounts - 1 - step / 20 % accounts, post: leader },
            1..3 => {
                newest += 1;
                Act::Post(dice.post(newest))
            }
            3..6 => {
                let account = dice.account();
                Act::Follow { account, target: dice.account_besides(account) }
            }
            _ => Act::Like { account: dice.account(), post: dice.recent_post(newest) },
        })
    }
}

struct Dice {
    size: Dataset,
    rng: ChaCha8Rng,
    texts: Vec<String>,
}

impl Dice {
    fn new(size: Dataset, seed: u64) -> Self {
        let texts = Simulator::of_size(0, SEED).filter_map(|event| match event.input {
            EventInput::Post(post) if post.parent.is_none() && !post.text.contains('@') => {
                Some(post.text)
            }
            _ => None,
        });
        Self { size, rng: ChaCha8Rng::seed_from_u64(seed), texts: texts.take(1000).collect() }
    }

    fn account(&mut self) -> usize {
        skewed(&mut self.rng, self.size.accounts, 2)
    }

    fn account_besides(&mut self, excluded: usize) -> usize {
        let account = skewed(&mut self.rng, self.size.accounts - 1, 2);
        account + usize::from(account >= excluded)
    }

    fn accounts_besides(&mut self, excluded: usize, count: usize) -> BTreeSet<usize> {
        let mut accounts = BTreeSet::new();
        while accounts.len() < count {
            accounts.insert(self.account_besides(excluded));
        }
        accounts
    }

    fn recent_post(&mut self, newest: usize) -> usize {
        newest - skewed(&mut self.rng, newest.min(50_000), 5)
    }

    fn parent(&mut self, id: usize) -> Option<usize> {
        (id > 1 && self.rng.random_bool(0.1)).then(|| self.recent_post(id - 1))
    }

    fn label(&mut self) -> Option<&'static str> {
        match self.rng.random_range(0..100) {
            0 => Some(HIDING_LABEL),
            1..3 => Some("spoiler"),
            _ => None,
        }
    }

    fn like_count(&mut self) -> usize {
        (self.rng.random::<f64>().powf(-1.0 / LIKES_SHAPE) as usize - 1).min(MOST_LIKES)
    }

    fn post(&mut self, id: usize) -> Post {
        let author = self.account();
        let mentioned =
            self.rng.random_bool(0.2).then(|| skewed(&mut self.rng, self.size.accounts, 3));
        let mentioned = mentioned.filter(|account| *account != author);
        let mut text = self.texts.choose(&mut self.rng).cloned().unwrap_or_default();
        text.extend(mentioned.map(|account| format!(" cc @{}", account_name(account))));
        let category = category_name(self.rng.random_range(0..self.size.categories));
        Post { id, author, parent: None, category, text, mentioned, label: None }
    }
}

pub fn display_name(account: usize) -> String {
    format!("Account {account}")
}

pub fn time_of(post: usize) -> DateTime<Utc> {
    START + TimeDelta::seconds(post as i64 * SECONDS_BETWEEN_POSTS)
}

/// The post that was made at this time. Unlike its id, that is the same in every system.
pub fn post_at(time: DateTime<Utc>) -> usize {
    ((time - START).num_seconds() / SECONDS_BETWEEN_POSTS) as usize
}

impl Act {
    /// As Feedloom's events: one, and a second for a post's label.
    pub fn events(&self) -> impl Iterator<Item = Value> + use<> {
        let event = match self {
            Self::Profile { account } => json!({ "profile": {
                "account": account_name(*account), "displayName": display_name(*account), "at": START,
            } }),
            Self::Follow { account, target } => json!({ "follow": {
                "account": account_name(*account), "target": account_name(*target), "at": START,
            } }),
            Self::Post(post) => json!({ "post": {
                "id": post.id, "author": account_name(post.author), "parent": post.parent,
                "category": post.category, "text": post.text, "at": time_of(post.id),
            } }),
            Self::Like { account, post } => json!({ "like": {
                "account": account_name(*account), "post": post, "at": time_of(*post),
            } }),
        };
        let label = match self {
            Self::Post(Post { id, label: Some(value), .. }) => Some(json!({ "label": {
                "labeler": "moderation", "seq": id, "post": id, "value": value, "at": time_of(*id),
            } })),
            _ => None,
        };
        std::iter::once(event).chain(label)
    }
}
