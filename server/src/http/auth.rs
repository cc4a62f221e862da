//! Who is asking.

use std::fmt;

use axum::http::HeaderMap;
use subtle::ConstantTimeEq;

use super::Server;
use crate::feeds::{Asker, Identity};

/// Kept out of logs by its `Debug`.
#[derive(Clone)]
pub struct AdminToken(String);

impl AdminToken {
    /// An empty token would let in anyone who sends none.
    pub fn new(token: &str) -> Option<Self> {
        Some(token.trim()).filter(|token| !token.is_empty()).map(|token| Self(token.to_owned()))
    }

    fn is(&self, token: &str) -> bool {
        token.as_bytes().ct_eq(self.0.as_bytes()).into()
    }
}

impl fmt::Debug for AdminToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("AdminToken(…)")
    }
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    // Not `to_str`, which refuses an account's name outside ASCII.
    str::from_utf8(headers.get(name)?.as_bytes()).ok()
}

impl Server {
    /// `field` gives the value of a header, or of the same name in a WebSocket's first message.
    pub(super) fn asker<'a>(&self, field: impl Fn(&str) -> Option<&'a str>) -> Asker {
        let token = field("authorization").and_then(|value| value.split_once(' '));
        let token = token
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| token.trim());
        let is_admin =
            self.admin_token.as_ref().zip(token).is_some_and(|(admin, token)| admin.is(token));
        let identity = match (self.jwt.as_ref().zip(token), field("x-viewer")) {
            (Some((verifier, token)), _) if !is_admin => verifier.identify(token),
            (_, Some(name)) if !name.is_empty() => Identity::Named(name.to_owned()),
            _ => Identity::Anonymous,
        };
        Asker { is_admin, identity }
    }
}
