//! The simulated network's events in each wire format.

use std::io::{self, Write};

use serde_json::{Value, json};
use siphasher::sip::SipHasher13;

use super::Simulated;
use crate::reference::BLUESKY_PROFILE_KEY;
use crate::source::app::{EngagementInput, EventInput, Id, PostInput, RelationInput};
use crate::time::{self, DateTime, Micros, SECOND};

pub fn write_lines(out: &mut impl Write, lines: impl Iterator<Item = Value>) -> io::Result<()> {
    for line in lines {
        serde_json::to_writer(&mut *out, &line)?;
        out.write_all(b"\n")?;
    }
    Ok(())
}

pub fn app(Simulated { at, input }: Simulated) -> Value {
    let mut line = json!(input);
    for fields in line
        .as_object_mut()
        .into_iter()
        .flat_map(|event| event.values_mut())
        .filter_map(Value::as_object_mut)
    {
        fields.insert("at".into(), json!(DateTime(at)));
        fields.retain(|_, value| !value.is_null());
    }
    line
}

/// The simulator's ids carry the author, as a chain's and a repository's do.
fn author_and_name(post: &Id) -> (&str, &str) {
    (post.0.split_once('-').map_or("", |(author, _)| author), &post.0)
}

/// The words of `text` that start with `sign`, each with its offset.
fn marked(text: &str, sign: char) -> impl Iterator<Item = (usize, &str)> {
    text.match_indices(sign)
        .filter_map(|(start, _)| Some((start, text[start + 1..].split(' ').next()?)))
}

const BLOCK_INTERVAL: Micros = 3 * SECOND;
const FIRST_BLOCK: u32 = 100_000_000;

/// Linked blocks of one operation per transaction.
pub fn hive_blocks(events: impl Iterator<Item = Simulated>) -> impl Iterator<Item = Value> {
    let mut events = events.peekable();
    let block_id = |number: u32| format!("{number:08x}{number:032x}");
    (FIRST_BLOCK..).map_while(move |number| {
        let end = (events.peek()?.at / BLOCK_INTERVAL + 1) * BLOCK_INTERVAL;
        let operations = std::iter::from_fn(|| events.next_if(|event| event.at < end)).filter_map(|it| hive_operation(it.input));
        let transactions: Vec<_> = operations.map(|(kind, value)| json!({ "operations": [{ "type": format!("{kind}_operation"), "value": value }] })).collect();
        let timestamp = time::to_datetime(end).format("%Y-%m-%dT%H:%M:%S").to_string();
        Some(json!({ "block_id": block_id(number), "previous": block_id(number - 1), "timestamp": timestamp, "transactions": transactions }))
    })
}

/// Most of Hive's posts are in communities, so all but the few named categories become one.
fn category_or_community(category: &str) -> String {
    if !category.ends_with(|c: char| c.is_ascii_digit()) {
        return category.to_owned();
    }
    format!("hive-1{:05}", SipHasher13::new().hash(category.as_bytes()) % 100_000)
}

fn hive_operation(input: EventInput) -> Option<(&'static str, Value)> {
    let custom = |actor: &Id, payload: Value| {
        (
            "custom_json",
            json!({ "required_auths": [], "required_posting_auths": [actor], "id": "follow", "json": payload.to_string() }),
        )
    };
    let vote = |EngagementInput { account, post, .. }, weight: i32| {
        let (author, permlink) = author_and_name(&post);
        (
            "vote",
            json!({ "voter": account, "author": author, "permlink": permlink, "weight": weight }),
        )
    };
    let reblog = |EngagementInput { account, post, .. }, delete: &str| {
        let (author, permlink) = author_and_name(&post);
        custom(
            &account,
            json!(["reblog", { "account": account, "author": author, "permlink": permlink, "delete": delete }]),
        )
    };
    let follow = |RelationInput { account, target, .. }, what: &[&str]| {
        custom(
            &account,
            json!(["follow", { "follower": account, "following": target, "what": what }]),
        )
    };
    Some(match input {
        EventInput::Post(post) => {
            let category = post.category.as_deref().map(category_or_community).unwrap_or_default();
            let category = ("", category.as_str());
            let (parent_author, parent_permlink) =
                post.parent.as_ref().map_or(category, author_and_name);
            let metadata =
                json!({ "tags": marked(&post.text, '#').map(|(_, tag)| tag).collect::<Vec<_>>() });
            let title = if post.parent.is_some() { "" } else { post.text.split('.').next()? };
            let comment = json!({
                "parent_author": parent_author, "parent_permlink": parent_permlink, "author": post.author,
                "permlink": post.id, "title": title, "body": post.text, "json_metadata": metadata.to_string(),
            });
            ("comment", comment)
        }
        EventInput::Delete(delete) => {
            let (author, permlink) = author_and_name(&delete.post);
            ("delete_comment", json!({ "author": author, "permlink": permlink }))
        }
        EventInput::Like(input) => vote(input, 10_000),
        EventInput::Unlike(input) => vote(input, 0),
        EventInput::Repost(input) => reblog(input, ""),
        EventInput::Unrepost(input) => reblog(input, "delete"),
        EventInput::Follow(input) => follow(input, &["blog"]),
        EventInput::Mute(input) => follow(input, &["ignore"]),
        EventInput::Unfollow(input) | EventInput::Unmute(input) => follow(input, &[]),
        EventInput::Profile(profile) => {
            let metadata =
                json!({ "profile": { "name": profile.display_name, "about": profile.bio } });
            (
                "account_update2",
                json!({ "account": profile.account, "json_metadata": "", "posting_json_metadata": metadata.to_string() }),
            )
        }
        _ => return None,
    })
}

/// Stands in for a digest or a key, at the length of a real one, so that stores have real sizes.
fn scrambled(name: &str, length: u64) -> String {
    let letter = |place| {
        char::from(b'a' + (SipHasher13::new_with_keys(place, 0).hash(name.as_bytes()) % 26) as u8)
    };
    (0..length).map(letter).collect()
}

fn did(account: &str) -> String {
    format!("did:plc:{}", scrambled(account, 24))
}

fn record_key(name: &str) -> String {
    if name == BLUESKY_PROFILE_KEY { name.to_owned() } else { format!("3{}", scrambled(name, 12)) }
}

fn cid(name: &str) -> String {
    format!("bafyrei{}", scrambled(name, 13).repeat(4))
}

pub fn post_uri(post: &Id) -> String {
    let (author, name) = author_and_name(post);
    format!("at://{}/app.bsky.feed.post/{}", did(author), record_key(name))
}

fn strong_ref(post: &Id) -> Value {
    json!({ "uri": post_uri(post), "cid": cid(&post.0) })
}

/// A legacy frame. A link's record key is made from its subject's id, so that undoing it needs no memory.
pub fn jetstream(Simulated { at, input }: Simulated) -> Option<Value> {
    let commit = |account: &str, collection: &str, rkey: &str, record: Option<Value>| {
        let collection = format!("app.bsky.{collection}");
        let mut commit = json!({ "rev": tid(at), "operation": "delete", "collection": collection, "rkey": record_key(rkey) });
        if let Some(mut record) = record {
            (record["$type"], record["createdAt"]) = (json!(collection), json!(DateTime(at)));
            (commit["operation"], commit["record"]) = (json!("create"), record);
            commit["cid"] = json!(cid(rkey));
        }
        json!({ "did": did(account), "time_us": at, "kind": "commit", "commit": commit })
    };
    let engage = |collection, EngagementInput { account, post, .. }, is_made: bool| {
        commit(
            &account.0,
            collection,
            &post.0,
            is_made.then(|| json!({ "subject": strong_ref(&post) })),
        )
    };
    let relate = |collection, RelationInput { account, target, .. }, is_made: bool| {
        commit(
            &account.0,
            collection,
            &target.0,
            is_made.then(|| json!({ "subject": did(&target.0) })),
        )
    };
    let status = |account: Id, active| json!({ "did": did(&account.0), "time_us": at, "kind": "account", "account": { "did": did(&account.0), "active": active } });
    Some(match input {
        EventInput::Post(post) => {
            commit(&post.author.0, "feed.post", &post.id.0, Some(post_record(&post)))
        }
        EventInput::Delete(delete) => {
            commit(author_and_name(&delete.post).0, "feed.post", &delete.post.0, None)
        }
        EventInput::Like(input) => engage("feed.like", input, true),
        EventInput::Unlike(input) => engage("feed.like", input, false),
        EventInput::Repost(input) => engage("feed.repost", input, true),
        EventInput::Unrepost(input) => engage("feed.repost", input, false),
        EventInput::Follow(input) => relate("graph.follow", input, true),
        EventInput::Unfollow(input) => relate("graph.follow", input, false),
        EventInput::Block(input) => relate("graph.block", input, true),
        EventInput::Unblock(input) => relate("graph.block", input, false),
        EventInput::Profile(profile) => {
            let record = json!({ "displayName": profile.display_name, "description": profile.bio });
            commit(&profile.account.0, "actor.profile", "self", Some(record))
        }
        EventInput::Deactivate(input) => status(input.account, false),
        EventInput::Reactivate(input) => status(input.account, true),
        EventInput::Mute(_) | EventInput::Unmute(_) | EventInput::Label(_) => return None,
    })
}

fn post_record(post: &PostInput) -> Value {
    let facet = |start: usize, word: &str, feature| json!({ "index": { "byteStart": start, "byteEnd": start + 1 + word.len() }, "features": [feature] });
    let mentions = marked(&post.text, '@').map(|(start, name)| {
        facet(start, name, json!({ "$type": "app.bsky.richtext.facet#mention", "did": did(name) }))
    });
    let tags = marked(&post.text, '#').map(|(start, tag)| {
        facet(start, tag, json!({ "$type": "app.bsky.richtext.facet#tag", "tag": tag }))
    });
    let mut record = json!({ "text": post.text, "langs": [post.language], "facets": mentions.chain(tags).collect::<Vec<_>>() });
    if let Some(parent) = &post.parent {
        record["reply"] = json!({ "parent": strong_ref(parent), "root": strong_ref(parent) });
    }
    if let Some(quoted) = &post.quote {
        record["embed"] = json!({ "$type": "app.bsky.embed.record", "record": strong_ref(quoted) });
    }
    record
}

fn tid(at: Micros) -> String {
    let digit =
        |place: i64| b"234567abcdefghijklmnopqrstuvwxyz"[((at << 10) >> (5 * place)) as usize % 32];
    (0..13).rev().map(|place| char::from(digit(place))).collect()
}
