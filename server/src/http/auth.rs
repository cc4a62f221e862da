//! Who is asking.

use std::fmt;

use axum::http::HeaderMap;
use subtle::ConstantTimeEq;

use super::Server;
use crate::feeds::Asker;

/// Kept out of logs by its `Debug`.
#[derive(Clone)]
pub struct AdminToken(String);

impl AdminToken {
    /// An empty token would let in anyone who sends none.
    pub fn new(token: &str) -> Option<Self> {
        Some(token.trim()).filter(|token| !token.is_empty()).map(|token| Self(token.to_owned()))
    }

    fn is_in(&self, authorization: &str) -> bool {
        authorization.split_once(' ').is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer")
                && token.trim().as_bytes().ct_eq(self.0.as_bytes()).into()
        })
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
        let is_admin = self
            .admin_token
            .as_ref()
            .zip(field("authorization"))
            .is_some_and(|(token, given)| token.is_in(given));
        Asker {
            is_admin,
            viewer: field("x-viewer").filter(|name| !name.is_empty()).map(str::to_owned),
        }
    }
}
