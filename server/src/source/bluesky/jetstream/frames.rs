//! Jetstream's messages, from a socket or from a file.

use std::borrow::Cow;

use feedloom_entity::Network;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::event::{Action, Event, revision_at};
use crate::source::bluesky::records::{Collection, INVALID, Write};
use crate::source::bluesky::syntax::{self, is_did};
use crate::source::{Decoded, Decoder};
use crate::text::json;
use crate::text::printable;
use crate::time::{self, Micros};

pub struct JetstreamDecoder;

impl Decoder for JetstreamDecoder {
    fn decode(&mut self, line: &str, into: &mut Decoded) -> Result<(), String> {
        if let Message::Event(event) = Message::parse(&json::mend_keeping_nul(line))? {
            event.decode(into);
        }
        Ok(())
    }
}

pub enum Message<'a> {
    Event(StreamEvent<'a>),
    /// By its name, if it has one.
    Notice(String),
    /// It ends the stream.
    Error(String),
}

/// Something that an account did.
pub struct StreamEvent<'a> {
    pub did: String,
    pub time: Micros,
    /// Only the second protocol can resume from one.
    pub seq: Option<i64>,
    frame: Box<Frame<'a>>,
}

/// The two protocols nest the same fields differently, so this is any level of either.
#[derive(Deserialize)]
#[serde(expecting = "one Jetstream event per line")]
struct Frame<'a> {
    #[serde(rename = "$type", borrow, default)]
    v2_kind: Text<'a>,
    #[serde(borrow, default)]
    kind: Text<'a>,
    #[serde(borrow)]
    payload: Option<Box<Frame<'a>>>,
    #[serde(borrow)]
    commit: Option<Box<Frame<'a>>>,
    #[serde(borrow)]
    sync: Option<Box<Frame<'a>>>,
    account: Option<AccountStatus>,
    did: Option<String>,
    seq: Option<i64>,
    time_us: Option<Micros>,
    #[serde(borrow, default)]
    time: Text<'a>,
    #[serde(borrow, default)]
    rev: Text<'a>,
    #[serde(borrow, default)]
    operation: Text<'a>,
    #[serde(borrow, default)]
    collection: Text<'a>,
    #[serde(borrow, default)]
    rkey: Text<'a>,
    #[serde(borrow, default)]
    cid: Text<'a>,
    record: Option<&'a RawValue>,
    name: Option<String>,
    error: Option<String>,
}

/// An optional string. Serde would copy a bare `Option<Cow<str>>`.
#[derive(Default, Deserialize)]
struct Text<'a>(#[serde(borrow)] Option<Borrowed<'a>>);

#[derive(Deserialize)]
struct Borrowed<'a>(#[serde(borrow)] Cow<'a, str>);

impl Text<'_> {
    fn get(&self) -> &str {
        self.0.as_ref().map_or("", |text| &text.0)
    }
}

#[derive(Deserialize)]
struct AccountStatus {
    active: bool,
    status: Option<String>,
}

impl<'a> Message<'a> {
    /// Reads JSON from [`json::mend_keeping_nul`].
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let mut frame: Box<Frame> = json::parse_line(text)?;
        frame = frame.payload.take().unwrap_or(frame);
        let is_v2 = !frame.v2_kind.get().is_empty();
        let time = frame.time_us.or_else(|| time::parse(frame.time.get()));
        match (frame.did.take(), time) {
            (Some(did), _) if !is_did(&did) => Err("`did` is not a DID".into()),
            (Some(did), Some(time)) => {
                Ok(Self::Event(StreamEvent { did, time, seq: frame.seq.filter(|_| is_v2), frame }))
            }
            (None, _) if let Some(error) = &frame.error => Ok(Self::Error(printable(error))),
            (None, _) if is_v2 => Ok(Self::Notice(frame.name.unwrap_or_default())),
            _ => Err("expected a Jetstream event, with `did` and `time_us` or `time`".into()),
        }
    }
}

impl StreamEvent<'_> {
    pub fn decode(&self, into: &mut Decoded) {
        let (frame, account) = (&self.frame, || self.did.clone());
        let mut push = |version, action| {
            into.events.push(Event::new(Network::Bluesky, self.time, version, action))
        };
        match frame.v2_kind.get().rsplit_once('#').map_or(frame.kind.get(), |(_, kind)| kind) {
            "commit" => self.decode_commit(frame.commit.as_ref().unwrap_or(frame), into),
            "identity" => push(self.time, Action::IdentityChange { account: account() }),
            "account" if let Some(AccountStatus { active, status }) = &frame.account => {
                push(self.time, Action::Status { account: account(), active: *active });
                if !active && status.as_deref() == Some("deleted") {
                    push(self.time, Action::Erase { account: account() });
                }
            }
            "sync" => match frame.sync.as_ref().unwrap_or(frame).rev.get().parse() {
                Ok(rev) => push(syntax::version(rev), Action::Void { account: account() }),
                Err(_) => into.rejected.push("a #sync without a readable rev"),
            },
            _ => {}
        }
    }

    fn decode_commit(&self, commit: &Frame, into: &mut Decoded) {
        let Some(collection) = Collection::named(commit.collection.get()) else { return };
        let record = match (commit.operation.get(), commit.record) {
            ("delete", _) => None,
            ("create" | "update", Some(record)) => Some(record.get()),
            _ => return into.rejected.push(INVALID),
        };
        // One without a readable revision takes its place on that scale by when it was received.
        let version = commit.rev.get().parse().map_or(revision_at(self.time), syntax::version);
        Write {
            did: &self.did,
            collection,
            key: commit.rkey.get(),
            record,
            cid: Some(commit.cid.get()).filter(|cid| !cid.is_empty() && !cid.contains('\0')),
            version,
            received: self.time,
        }
        .decode(into);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode_post(cid: &str, text: &str) -> Decoded {
        let line = serde_json::json!({"did": "did:web:ann.test", "time_us": 1, "kind": "commit", "commit": {
            "operation": "create", "collection": "app.bsky.feed.post", "rkey": "p", "cid": cid,
            "record": {"text": text, "createdAt": "2027-01-02T10:00:00Z"},
        }});
        let mut decoded = Decoded::default();
        JetstreamDecoder.decode(&line.to_string(), &mut decoded).unwrap();
        decoded
    }

    #[test]
    fn a_cid_with_nul_is_not_kept() {
        let Action::Post(draft) = &decode_post("bafy\0", "Hi").events[0].action else { panic!() };
        assert_eq!((draft.cid.as_deref(), draft.text.as_str()), (None, "Hi"));
    }

    #[test]
    fn nul_counts_towards_a_texts_length() {
        assert_eq!(decode_post("bafy", &"\0".repeat(300)).events.len(), 1);
        assert_eq!(decode_post("bafy", &"\0".repeat(301)).rejected, [INVALID]);
    }
}
