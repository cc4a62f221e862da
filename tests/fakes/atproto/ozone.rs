//! The part of Ozone that tags accounts.

use axum::response::Response;

use super::http::{Call, Mock, Service, refusal, success};
use super::pds::repo_ref;
use crate::harness::{Value, array, json, string};

pub const OZONE_PASSWORD: &str = "ozone-admin-secret";

#[derive(Default)]
pub struct Ozone {
    /// The body of each accepted `emitEvent`.
    pub events: Vec<Value>,
}

impl Service for Ozone {
    fn answer(&mut self, call: &Call) -> Response {
        let body = call.json();
        let (event, subject) = (&body["event"], &body["subject"]);
        let is_valid = event["$type"] == "tools.ozone.moderation.defs#modEventTag"
            && event["add"].is_array()
            && event["remove"].is_array()
            && subject["did"].as_str().is_some_and(|did| *subject == repo_ref(did))
            && body["createdBy"].is_string();
        let is_repeated = |earlier: &Value| {
            earlier["subject"] == *subject && earlier.get("externalId") == Some(&body["externalId"])
        };
        if call.path != "/xrpc/tools.ozone.moderation.emitEvent" {
            refusal(501, "MethodNotImplemented")
        } else if !call.is_from_admin(OZONE_PASSWORD) {
            refusal(401, "AuthenticationRequired")
        } else if !is_valid {
            refusal(400, "InvalidRequest")
        } else if self.events.iter().any(is_repeated) {
            refusal(400, "DuplicateExternalId")
        } else {
            self.events.push(body.clone());
            success(json!({"id": self.events.len(), "event": event, "subject": subject}))
        }
    }
}

impl Mock<Ozone> {
    /// What happened to the account's tags, in order, as `+added` and `-removed`.
    pub fn tag_changes(&self, did: &str) -> Vec<String> {
        let mut changes = Vec::new();
        for body in self.state().events.iter().filter(|body| body["subject"]["did"] == did) {
            for (sign, field) in [('+', "add"), ('-', "remove")] {
                let tags = array(&body["event"][field]).iter();
                changes.extend(tags.map(|tag| format!("{sign}{}", string(tag))));
            }
        }
        changes
    }
}
