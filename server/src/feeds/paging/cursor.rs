//! Cursors: opaque, signed, and tied to their store and list.

use std::hash::Hasher;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use feedloom_entity::head;
use serde::{Deserialize, Serialize};
use siphasher::sip::{SipHasher13, SipHasher24};

use super::scan::Position;
use crate::feeds::{Error, Result};
use crate::store;

const STORE_BYTES: usize = 4;
const SIGNATURE_BYTES: usize = 8;
pub const MAX_LIFTS: usize = 32;
/// Holds the largest cursor: the store, a tag, six integers, the lifts and the signature.
const MAX_BYTES: usize = 96 + 11 * MAX_LIFTS;

/// Tells one list's cursors from another's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListIdentity([u8; 4]);

impl ListIdentity {
    /// From names and ids that every server spells alike, since cursors travel between them.
    pub fn of(kind: &str, name: &str, id: i64) -> Self {
        let mut hasher = SipHasher13::new();
        [kind.as_bytes(), b"\0", name.as_bytes(), &id.to_le_bytes()]
            .into_iter()
            .for_each(|part| hasher.write(part));
        Self((hasher.finish() as u32).to_le_bytes())
    }
}

/// The commit whose order a walk through a ranked list follows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Walk {
    pub commit: i64,
    pub era: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PageCursor {
    pub list: ListIdentity,
    pub position: Position,
    pub walk: Option<Walk>,
}

/// A post that this many of an account's follows had engaged with when a walk began.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lift {
    pub serial: i64,
    pub follows: u8,
}

/// The last change that a subscriber has been told of, and how many of the next one's notices.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct LiveCursor {
    pub(in crate::feeds) change: i64,
    pub(in crate::feeds) notices: usize,
}

impl LiveCursor {
    pub(in crate::feeds) fn after(change: i64) -> Self {
        Self { change, notices: 0 }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Cursor {
    Page(PageCursor),
    Live(LiveCursor),
    Lifted(PageCursor, Vec<Lift>),
}

pub struct Signer {
    store: [u8; STORE_BYTES],
    key: SipHasher24,
}

impl Signer {
    pub fn new(head: &head::Model) -> store::Result<Self> {
        let secret = head
            .secret
            .as_slice()
            .try_into()
            .map_err(|_| store::Error::corrupt("the cursor secret"))?;
        Ok(Self {
            store: (head.store_id as u32).to_le_bytes(),
            key: SipHasher24::new_with_key(secret),
        })
    }

    pub fn encode(&self, cursor: &Cursor) -> String {
        let mut bytes = [0; MAX_BYTES];
        bytes[..STORE_BYTES].copy_from_slice(&self.store);
        let end = STORE_BYTES
            + postcard::to_slice(cursor, &mut bytes[STORE_BYTES..]).expect("a cursor fits").len();
        let signature = self.key.hash(&bytes[..end]).to_le_bytes();
        bytes[end..][..SIGNATURE_BYTES].copy_from_slice(&signature);
        BASE64.encode(&bytes[..end + SIGNATURE_BYTES])
    }

    pub fn decode(&self, text: &str) -> Result<Cursor> {
        let malformed =
            || Error::bad_input("the cursor is malformed; pass one back exactly as it was given");
        let bytes = BASE64.decode(text).map_err(|_| malformed())?;
        let (signed, signature) =
            bytes.split_last_chunk::<SIGNATURE_BYTES>().ok_or_else(malformed)?;
        let (store, body) = signed.split_first_chunk::<STORE_BYTES>().ok_or_else(malformed)?;
        let cursor = postcard::from_bytes(body).map_err(|_| malformed())?;
        if *store != self.store {
            return Err(Error::bad_input("the cursor comes from another database"));
        }
        if self.key.hash(signed) != u64::from_le_bytes(*signature) {
            return Err(Error::bad_input(
                "the cursor has been altered, or is from before a restore",
            ));
        }
        Ok(cursor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_cursor_comes_back_and_no_altered_one_does() {
        let signer =
            Signer::new(&head::Model { secret: vec![7; 16], ..Default::default() }).unwrap();
        let walk = Some(Walk { commit: i64::MAX, era: i64::MAX });
        let page =
            PageCursor { list: ListIdentity::of("tag", "x", 0), position: Position::MIN, walk };
        let cursor =
            Cursor::Lifted(page, vec![Lift { serial: i64::MAX, follows: u8::MAX }; MAX_LIFTS]);
        let text = signer.encode(&cursor);
        assert_eq!(signer.decode(&text).unwrap(), cursor);

        for index in 0..text.len() {
            let mut altered = text.clone();
            altered
                .replace_range(index..=index, if &text[index..=index] == "B" { "C" } else { "B" });
            assert!(signer.decode(&altered).is_err(), "{altered}");
            assert!(signer.decode(&text[..index]).is_err());
        }
    }
}
