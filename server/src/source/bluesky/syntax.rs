//! The protocol's identifiers. A value of one of these types is well formed.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use chrono::Datelike;
use serde::Deserialize;
use shrike::syntax::{self, DatetimeRef, Handle, Nsid, RecordKey, Tid};

use crate::reference::BLUESKY_POSTS;
use crate::time::{self, Micros};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Did(String);

pub fn is_did(text: &str) -> bool {
    // The library refuses the `%` with which did:web writes a port.
    if text.contains('%') {
        return !text.ends_with('%') && is_did(&text.replace('%', "_"));
    }
    syntax::Did::try_from(text).is_ok()
}

impl TryFrom<String> for Did {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if is_did(&text) { Ok(Self(text)) } else { Err("expected a DID, such as did:plc:…") }
    }
}

impl FromStr for Did {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        typed.trim().to_owned().try_into()
    }
}

impl From<Did> for String {
    fn from(did: Did) -> Self {
        did.0
    }
}

impl Deref for Did {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Did {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

/// An account as a person names it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub enum AccountName {
    Did(Did),
    Handle(Handle),
}

impl TryFrom<String> for AccountName {
    type Error = &'static str;

    fn try_from(typed: String) -> Result<Self, Self::Error> {
        let name = typed.trim().trim_start_matches("at://").trim_start_matches('@');
        let handle = || name.parse().map(Self::Handle);
        name.parse().map(Self::Did).or_else(|_| handle()).map_err(|_| "expected a handle or a DID")
    }
}

impl fmt::Display for AccountName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Did(did) => did.fmt(f),
            Self::Handle(handle) => handle.fmt(f),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct AtUri {
    pub text: String,
    /// It names a post by its author's DID, which is how posts are joined.
    pub is_post: bool,
}

impl TryFrom<String> for AtUri {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        const MALFORMED: &str = "expected an AT URI";
        let mut parts = text.strip_prefix("at://").ok_or(MALFORMED)?.splitn(3, '/');
        let (authority, collection, key) =
            (parts.next().ok_or(MALFORMED)?, parts.next(), parts.next());
        let (has_did, is_in_posts) = (is_did(authority), collection == Some(BLUESKY_POSTS));
        let is_valid = (has_did || Handle::try_from(authority).is_ok())
            && (is_in_posts || collection.is_none_or(|it| Nsid::try_from(it).is_ok()))
            && key.is_none_or(is_record_key);
        let is_post = has_did && is_in_posts && key.is_some();
        if is_valid { Ok(Self { text, is_post }) } else { Err(MALFORMED) }
    }
}

/// Of any version and base, so it is checked only by its shape. Nothing is joined on it.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Cid;

impl TryFrom<String> for Cid {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_valid = (8..=256).contains(&text.len())
            && !text.starts_with("Qm")
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+=".contains(&byte));
        if is_valid { Ok(Self) } else { Err("expected a CID") }
    }
}

pub fn is_record_key(text: &str) -> bool {
    RecordKey::try_from(text).is_ok()
}

pub fn datetime(text: &str) -> Option<Micros> {
    // An offset can push a date of the year 0 into the one before.
    time::parse(DatetimeRef::try_from(text).ok()?.as_str())
        .filter(|at| time::to_datetime(*at).year() >= 0)
}

/// A repository's `rev`, as the version of what it wrote.
pub fn version(rev: Tid) -> i64 {
    rev.as_u64().try_into().unwrap_or(i64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_lists(name: &str, accepts: impl Fn(&str) -> bool) {
        let corpus = std::env::var("FEEDLOOM_CORPUS").expect("FEEDLOOM_CORPUS is set");
        for (list, expected) in [("valid", true), ("invalid", false)] {
            let path = format!("{corpus}/atproto/interop/{name}_syntax_{list}.txt");
            let text = std::fs::read_to_string(path).unwrap();
            let cases: Vec<_> =
                text.lines().filter(|it| !it.is_empty() && !it.starts_with('#')).collect();
            assert!(!cases.is_empty());
            let wrong: Vec<_> =
                cases.into_iter().filter(|case| accepts(case) != expected).collect();
            assert_eq!(wrong, [""; 0], "these are {list} as a {name}");
        }
    }

    /// The other lists reach the binary as parts of records, and are tested through it.
    #[test]
    #[ignore = "needs the interop lists: set FEEDLOOM_CORPUS"]
    fn the_interop_lists_of_revisions_handles_and_collections_pass() {
        assert_lists("tid", |case| Tid::try_from(case).is_ok());
        assert_lists("handle", |case| {
            AtUri::try_from(format!("at://{case}/a.b.c/d")).is_ok() && !is_did(case)
        });
        assert_lists("nsid", |case| AtUri::try_from(format!("at://a.com/{case}/d")).is_ok());
    }

    #[test]
    fn a_revision_is_read_as_its_time() {
        assert_eq!(version("2222222222322".parse().unwrap()), crate::event::revision_at(1));
    }
}
