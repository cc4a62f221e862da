//! What an app's events should add up to.
//!
//! The model shares no code with the server and maintains nothing: it keeps the last word on
//! each thing, and derives every list and count from scratch when asked.

mod compare;
mod generator;
mod views;

use std::collections::{BTreeMap, BTreeSet};

pub use generator::dense_events;

use crate::harness::{Event, Value, string, unix_micros};

/// Unix microseconds.
type Time = i64;

#[derive(Default)]
pub struct Model {
    arrivals: usize,
    accounts: BTreeSet<String>,
    profiles: BTreeMap<String, (Time, Value)>,
    deactivated: BTreeMap<String, Switch>,
    references: BTreeMap<String, Reference>,
    /// By kind (`like`, `follow`, …) and target, then by acting account.
    relations: BTreeMap<(String, String), BTreeMap<String, Switch>>,
    label_log: Vec<Label>,
}

/// Everything known under one post id. It outlives the posts that use the id.
#[derive(Default)]
struct Reference {
    version: Option<Time>,
    voided_through: Option<Time>,
    /// The parent that it counts under, which a cycle's last post lacks.
    attached_to: Option<String>,
    is_reply: bool,
    post: Option<Post>,
}

struct Post {
    id: String,
    author: String,
    parent: Option<String>,
    created_at: Time,
    edited_at: Option<Time>,
    arrival: usize,
    content: Content,
}

#[derive(PartialEq)]
struct Content {
    title: Option<String>,
    text: String,
    tags: Vec<String>,
    mentions: Vec<String>,
    category: Option<String>,
    language: Option<String>,
    quote: Option<String>,
    extra: Value,
}

/// Something that events turn on and off.
#[derive(Default)]
struct Switch {
    version: Option<Time>,
    on_since: Option<Time>,
}

#[derive(PartialEq)]
enum Subject {
    Post(String),
    Account(String),
}

struct Label {
    labeler: String,
    seq: i64,
    subject: Subject,
    value: String,
    negated: bool,
    expires_at: Option<Time>,
}

/// The one event that is refused, not ignored.
#[derive(Debug)]
pub struct EditByAnotherAuthor;

impl Model {
    pub fn of(events: &[Event]) -> Self {
        let mut model = Self::default();
        for event in events {
            model.apply(event).unwrap();
        }
        model
    }

    /// Applies the events, and returns those that were not refused.
    pub fn keep_accepted(&mut self, events: &[Event]) -> Vec<Event> {
        events.iter().filter(|event| self.apply(event).is_ok()).cloned().collect()
    }

    fn apply(&mut self, event: &Event) -> Result<(), EditByAnotherAuthor> {
        let fields = event.fields();
        let at = unix_micros(&fields["at"]);
        let name = |field: &str| string(&fields[field]);
        self.arrivals += 1;
        match event.kind() {
            "post" => self.write_post(fields, at)?,
            "delete" => self.delete_post(&name("post"), at),
            "label" => self.log_label(fields),
            "profile" => {
                if self.profiles.get(&name("account")).is_none_or(|(version, _)| at >= *version) {
                    self.profiles.insert(name("account"), (at, fields.clone()));
                }
            }
            kind @ ("deactivate" | "reactivate") => {
                self.deactivated.entry(name("account")).or_default().set(kind == "deactivate", at);
            }
            kind => self.relate(kind, fields, at),
        }
        let named = ["author", "account", "target"].map(|field| optional(&fields[field]));
        self.accounts.extend(named.into_iter().flatten());
        Ok(())
    }

    fn write_post(&mut self, fields: &Value, at: Time) -> Result<(), EditByAnotherAuthor> {
        let (id, author) = (string(&fields["id"]), string(&fields["author"]));
        let parent = optional(&fields["parent"]);
        let attached_to = parent.clone().filter(|parent| !self.lineage(parent).any(|up| up == id));
        let content = Content::read(fields);
        let reference = self.references.entry(id.clone()).or_default();
        if Some(at) < reference.version {
            return Ok(());
        }
        let is_undelete = reference.post.is_none() && reference.version.is_some();
        match &mut reference.post {
            Some(post) if post.author != author => return Err(EditByAnotherAuthor),
            Some(post) if post.content == content => {}
            Some(post) => (post.content, post.edited_at) = (content, Some(at)),
            None => {
                reference.attached_to = attached_to;
                reference.is_reply = parent.is_some();
                let (created_at, edited_at, arrival) = (at, None, self.arrivals);
                reference.post = Some(Post {
                    id: id.clone(),
                    author,
                    parent,
                    created_at,
                    edited_at,
                    arrival,
                    content,
                });
            }
        }
        reference.version = Some(at);
        if is_undelete {
            self.void_engagement(&id, at);
        }
        Ok(())
    }

    fn delete_post(&mut self, id: &str, at: Time) {
        let reference = self.references.entry(id.to_owned()).or_default();
        if Some(at) >= reference.version {
            (reference.version, reference.post) = (Some(at), None);
            self.void_engagement(id, at);
        } else if let (Some(post), None) = (&reference.post, reference.voided_through)
            && at < post.created_at
        {
            let undeleted_at = post.created_at;
            self.void_engagement(id, undeleted_at);
        }
    }

    /// Likes and reposts up to a deletion or an undelete were meant for an earlier post.
    fn void_engagement(&mut self, id: &str, through: Time) {
        self.references.get_mut(id).unwrap().voided_through = Some(through);
        for kind in ["like", "repost"] {
            let actors = self.relations.entry((kind.to_owned(), id.to_owned())).or_default();
            actors.retain(|_, switch| switch.version > Some(through));
        }
    }

    fn relate(&mut self, kind: &str, fields: &Value, at: Time) {
        let (kind, on) = kind.strip_prefix("un").map_or((kind, true), |kind| (kind, false));
        let account = string(&fields["account"]);
        let (target, ignored) = match kind {
            "like" | "repost" => {
                let id = string(&fields["post"]);
                let reference = self.references.entry(id.clone()).or_default();
                (id, Some(at) < reference.voided_through)
            }
            "follow" | "mute" | "block" => (string(&fields["target"]), fields["target"] == account),
            _ => panic!("the model does not know {kind} events"),
        };
        if !ignored {
            let actors = self.relations.entry((kind.to_owned(), target)).or_default();
            actors.entry(account).or_default().set(on, at);
        }
    }

    fn log_label(&mut self, fields: &Value) {
        let label = Label {
            labeler: string(&fields["labeler"]),
            seq: fields["seq"].as_i64().unwrap(),
            subject: match optional(&fields["post"]) {
                Some(id) => Subject::Post(id),
                None => Subject::Account(string(&fields["account"])),
            },
            value: string(&fields["value"]),
            negated: fields["negated"] == true,
            expires_at: fields["expiresAt"].is_string().then(|| unix_micros(&fields["expiresAt"])),
        };
        if !self.label_log.iter().any(|old| old.competes_with(&label) && old.seq == label.seq) {
            self.label_log.push(label);
        }
    }

    /// The id, then its parent's, and so on up.
    fn lineage<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(id), |id| self.references.get(*id)?.attached_to.as_deref())
    }
}

impl Switch {
    fn set(&mut self, on: bool, at: Time) {
        if Some(at) >= self.version {
            self.version = Some(at);
            self.on_since = on.then(|| self.on_since.unwrap_or(at));
        }
    }
}

impl Label {
    fn competes_with(&self, other: &Self) -> bool {
        self.labeler == other.labeler && self.subject == other.subject && self.value == other.value
    }
}

impl Content {
    fn read(fields: &Value) -> Self {
        let text = string(&fields["text"]);
        let explicit = fields["tags"].as_array().into_iter().flatten();
        let mut tags = Vec::new();
        for tag in explicit.map(|tag| string(tag).to_lowercase()).chain(marked_words(&text, '#')) {
            if !tags.contains(&tag) {
                tags.push(tag);
            }
        }
        let named_category = optional(&fields["category"]).map(|name| name.to_lowercase());
        Self {
            title: optional(&fields["title"]),
            mentions: marked_words(&text, '@').collect(),
            category: named_category.or_else(|| tags.first().cloned()),
            language: optional(&fields["language"]),
            quote: optional(&fields["quote"]),
            extra: fields["extra"].clone(),
            tags,
            text,
        }
    }
}

/// Enough for generated text, in which a tag or a mention is a word of its own.
fn marked_words(text: &str, mark: char) -> impl Iterator<Item = String> {
    let words = text.split_whitespace().filter_map(move |word| word.strip_prefix(mark));
    words.map(|word| word.trim_end_matches(|c: char| !c.is_alphanumeric()).to_lowercase())
}

fn optional(value: &Value) -> Option<String> {
    (!value.is_null()).then(|| string(value))
}
