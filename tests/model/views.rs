//! Lists and counts, derived from the model's state.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{Label, Model, Post, Subject, Time};
use crate::harness::MICROS;

const REMOVING_LABELS: [&str; 3] = ["!takedown", "!suspend", "!hide"];

/// For each position of a list, the items that may stand there: several where a tie is open.
pub type Expected = Vec<Vec<String>>;

#[derive(Clone, Copy)]
pub enum Sort {
    New,
    Hot,
    Trending,
}

/// What is visible now.
pub struct View<'a> {
    pub model: &'a Model,
    pub labels: Vec<&'a Label>,
    pub accounts: BTreeSet<&'a str>,
    pub posts: BTreeMap<&'a str, &'a Post>,
}

/// Who reads a feed, and through which filter.
#[derive(Clone, Copy, Default)]
pub struct Reader<'a> {
    pub viewer: Option<&'a str>,
    pub hide_labels: &'a [&'a str],
    pub language: Option<&'a str>,
}

struct Entry<'a> {
    time: Time,
    reposter: Option<&'a str>,
}

impl<'a> View<'a> {
    pub fn of(model: &'a Model) -> Self {
        let now = chrono::Utc::now().timestamp_micros();
        let log = &model.label_log;
        let labels: Vec<_> = log
            .iter()
            .filter(|label| !log.iter().any(|new| new.competes_with(label) && new.seq > label.seq))
            .filter(|label| !label.negated && label.expires_at.is_none_or(|end| end > now))
            .collect();
        let is_removed = |subject: Subject| {
            labels.iter().any(|l| l.subject == subject && REMOVING_LABELS.contains(&&*l.value))
        };
        let accounts: BTreeSet<_> = model
            .accounts
            .iter()
            .filter(|name| model.deactivated.get(*name).is_none_or(|off| off.on_since.is_none()))
            .filter(|name| !is_removed(Subject::Account(name.to_string())))
            .map(String::as_str)
            .collect();
        let posts = model
            .references
            .values()
            .filter_map(|reference| reference.post.as_ref())
            .filter(|post| accounts.contains(&*post.author))
            .filter(|post| !is_removed(Subject::Post(post.id.clone())))
            .map(|post| (&*post.id, post))
            .collect();
        Self { model, labels, accounts, posts }
    }

    /// The visible accounts that like, repost, follow, mute or block the target, and since when.
    pub fn actors(&self, kind: &str, target: &str) -> BTreeMap<&'a str, Time> {
        let actors = self.model.relations.get(&(kind.to_owned(), target.to_owned()));
        let actors = actors.into_iter().flatten();
        actors
            .filter(|(name, _)| self.accounts.contains(name.as_str()))
            .filter_map(|(name, switch)| Some((name.as_str(), switch.on_since?)))
            .collect()
    }

    pub fn followed_by(&self, account: &str) -> BTreeMap<&'a str, Time> {
        let since =
            |target: &&'a str| Some((*target, *self.actors("follow", target).get(account)?));
        self.accounts.iter().filter_map(since).collect()
    }

    pub fn labels_of(&self, post: &Post) -> Vec<&'a Label> {
        let covers = |label: &&Label| match &label.subject {
            Subject::Post(id) => *id == post.id,
            Subject::Account(name) => *name == post.author,
        };
        self.labels.iter().copied().filter(covers).collect()
    }

    pub fn is_reply_to(&self, post: &Post, parent: &str) -> bool {
        self.model.lineage(&post.id).nth(1) == Some(parent)
    }

    pub fn descendant_count(&self, id: &str) -> usize {
        self.posts.keys().filter(|post| self.model.lineage(post).skip(1).any(|up| up == id)).count()
    }

    pub fn depth(&self, id: &str) -> usize {
        let is_reply = |id: &&str| self.model.references.get(*id).is_some_and(|up| up.is_reply);
        self.model.lineage(id).filter(is_reply).count()
    }

    /// The top-level post that gives this one its category, if it exists.
    pub fn root(&self, id: &str) -> Option<&'a Post> {
        let top = self.model.references.get(self.model.lineage(id).last()?)?;
        top.post.as_ref().filter(|post| post.parent.is_none())
    }

    fn points(&self, post: &Post) -> usize {
        let by_others =
            |kind| self.actors(kind, &post.id).keys().filter(|name| **name != post.author).count();
        let others = || self.posts.values().filter(|other| other.author != post.author);
        let quotes = others().filter(|other| other.content.quote.as_ref() == Some(&post.id));
        let replies = others().filter(|other| self.is_reply_to(other, &post.id));
        by_others("like") + 2 * (by_others("repost") + quotes.count() + replies.count())
    }

    /// In units of 1/65536.
    fn score(&self, post: &Post, sort: Sort) -> i64 {
        let timescale = match sort {
            Sort::New => return 0,
            Sort::Hot => 10_000.0,
            Sort::Trending => 240_000.0,
        };
        let magnitude = ((1.0 + self.points(post) as f64).log10() * 64.0).round() / 64.0;
        let seconds = (post.created_at / MICROS) as f64;
        ((magnitude + seconds / timescale) * 65536.0).round() as i64
    }

    fn avoids(&self, reader: Reader, account: &str) -> bool {
        reader.viewer.is_some_and(|viewer| {
            ["mute", "block"].iter().any(|kind| self.actors(kind, account).contains_key(viewer))
        })
    }

    fn readable(&self, reader: Reader) -> Vec<&'a Post> {
        let is_labelled = |post| {
            self.labels_of(post).iter().any(|label| reader.hide_labels.contains(&&*label.value))
        };
        let posts = self.posts.values().copied();
        posts
            .filter(|post| {
                reader.language.is_none_or(|l| post.content.language.as_deref() == Some(l))
            })
            .filter(|post| !self.avoids(reader, &post.author) && !is_labelled(post))
            .collect()
    }

    pub fn feed(&self, reader: Reader, sort: Sort, holds: impl Fn(&Post) -> bool) -> Expected {
        let mut posts = self.readable(reader);
        posts.retain(|post| holds(post));
        posts.sort_by_cached_key(|post| {
            Reverse((self.score(post, sort), post.created_at, post.arrival))
        });
        posts.iter().map(|post| vec![post.id.clone()]).collect()
    }

    /// The top-level posts and reposts of `sources`, each post once, at its earliest entry.
    pub fn timeline(&self, reader: Reader, sources: &[&str]) -> Expected {
        let mut rows = Vec::new();
        for post in self.readable(reader) {
            let mut entries = self.entries(post);
            entries.retain(|entry| {
                let source = entry.reposter.unwrap_or(&post.author);
                sources.contains(&source) && !self.avoids(reader, source)
            });
            let rank = |entry: &Entry| (entry.time, entry.reposter.is_some());
            if let Some(earliest) = entries.iter().map(rank).min() {
                entries.retain(|entry| rank(entry) == earliest);
                let items = entries.iter().map(|entry| match entry.reposter {
                    Some(reposter) => format!("{} via {reposter}", post.id),
                    None => post.id.clone(),
                });
                rows.push((Reverse((earliest.0, post.arrival)), items.collect()));
            }
        }
        rows.sort();
        rows.into_iter().map(|(_, items)| items).collect()
    }

    fn entries(&self, post: &Post) -> Vec<Entry<'a>> {
        let is_top_level = post.parent.is_none();
        let reposts = self.actors("repost", &post.id).into_iter();
        reposts
            .filter(|(name, _)| !(is_top_level && *name == post.author))
            .map(|(name, time)| Entry { time: time.max(post.created_at), reposter: Some(name) })
            .chain(is_top_level.then_some(Entry { time: post.created_at, reposter: None }))
            .collect()
    }
}

/// Accounts with the same time may come in any order.
pub fn newest_first(accounts: &BTreeMap<&str, Time>) -> Expected {
    let mut times: Vec<_> = accounts.values().collect();
    times.sort_by_key(|time| Reverse(**time));
    let at = |time| accounts.iter().filter(move |(_, since)| *since == time);
    times.into_iter().map(|time| at(time).map(|(name, _)| name.to_string()).collect()).collect()
}
