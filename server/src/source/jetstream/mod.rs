//! Bluesky's Jetstream, in its legacy and its second protocol.

mod records;

use std::borrow::Cow;

use feedloom_entity::Network;
use serde::Deserialize;
use serde_json::value::RawValue;

use self::records::Commit;
use super::{Decoded, Decoder, json};
use crate::event::{Action, Event};
use crate::time::{self, Micros};

pub struct JetstreamDecoder;

/// A legacy frame, or the wrapper of a v2 one.
#[derive(Deserialize)]
#[serde(expecting = "one Jetstream event per line")]
struct Frame<'a> {
    #[serde(rename = "$type", borrow)]
    kind: Option<Cow<'a, str>>,
    payload: Option<&'a RawValue>,
    did: Option<Cow<'a, str>>,
    time_us: Option<Micros>,
    time: Option<Cow<'a, str>>,
    commit: Option<Commit<'a>>,
    account: Option<AccountStatus>,
}

#[derive(Deserialize)]
struct AccountStatus {
    active: bool,
}

impl Decoder for JetstreamDecoder {
    fn decode(&mut self, line: &str, into: &mut Decoded) -> Result<(), String> {
        let line = json::mend(line);
        let mut frame: Frame = json::parse_line(&line)?;
        if let Some(payload) = frame.payload {
            frame = json::parse_line(payload.get())?;
            if frame.kind.as_ref().is_some_and(|kind| kind.ends_with("#commit")) {
                frame.commit = Some(json::parse_line(payload.get())?);
            }
        }
        let received = frame.time_us.or_else(|| time::parse(frame.time.as_ref()?));
        let (Some(did), Some(received)) = (&frame.did, received) else {
            // v2 also sends notices and errors, which are about the stream and not about an account.
            let is_notice = frame.kind.is_some() && frame.did.is_none();
            return if is_notice {
                Ok(())
            } else {
                Err("expected a Jetstream event, with `did` and `time_us` or `time`".into())
            };
        };
        if !did.starts_with("did:") {
            return Err("`did` is not a DID".into());
        }
        let network = Network::Bluesky;
        if let Some(AccountStatus { active }) = frame.account {
            let action = Action::Status { account: did.to_string(), active };
            into.events.push(Event { network, at: received, version: received, action });
        } else if let Some(commit) = frame.commit {
            match commit.action(did) {
                Ok(Some((claimed, action))) => {
                    let at = claimed.unwrap_or(received).min(received);
                    into.events.push(Event {
                        network,
                        at,
                        version: version(commit.rev.as_deref(), received),
                        action,
                    });
                }
                Ok(None) => {}
                Err(reason) => into.rejected.push(reason),
            }
        }
        Ok(())
    }
}

/// A repository's `rev` is a TID: microseconds and ten bits of clock id, in sortable base 32.
/// An event without a readable one takes its place on that scale by the time that it was received.
fn version(rev: Option<&str>, received: Micros) -> i64 {
    const ALPHABET: &[u8] = b"234567abcdefghijklmnopqrstuvwxyz";
    let digit = |byte| ALPHABET.iter().position(|digit| *digit == byte);
    let tid = rev.filter(|rev| rev.len() == 13).and_then(|rev| {
        rev.bytes()
            .try_fold(0_i64, |value, byte| value.checked_mul(32)?.checked_add(digit(byte)? as i64))
    });
    tid.unwrap_or(received.saturating_mul(1 << 10))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rev_is_read_as_its_time() {
        assert_eq!(version(Some("2222222222322"), 0), 1 << 10);
        assert!(version(Some("3mptbypluud2z"), 0) > version(Some("3mptbypluud27"), 0));
        assert_eq!(version(Some("not a tid"), 5), 5 << 10);
    }
}
