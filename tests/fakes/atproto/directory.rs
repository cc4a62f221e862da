//! A PLC directory, which also serves the `did:web` document of its own address.

use std::collections::HashMap;

use axum::response::Response;

use super::http::{Call, Mock, Service, refusal, success};
use crate::harness::{Value, json};

#[derive(Default)]
pub struct Directory {
    documents: HashMap<String, Value>,
}

impl Service for Directory {
    fn answer(&mut self, call: &Call) -> Response {
        let did = match call.path.as_str() {
            "/.well-known/did.json" => web_did(call.header("host")),
            path => path[1..].to_owned(),
        };
        match self.documents.get(&did) {
            Some(document) => success(document.clone()),
            None => refusal(404, "NotRegistered"),
        }
    }
}

pub fn web_did(host: &str) -> String {
    format!("did:web:{}", host.replace(':', "%3A"))
}

pub(super) fn pds_service(url: &str) -> Value {
    json!({"id": "#atproto_pds", "type": "AtprotoPersonalDataServer", "serviceEndpoint": url})
}

impl Mock<Directory> {
    /// Sets one field of a DID's document, which is created if need be.
    pub fn set(&self, did: &str, field: &str, value: Value) {
        let mut directory = self.state();
        let document = directory.documents.entry(did.to_owned());
        document.or_insert_with(|| json!({"id": did}))[field] = value;
    }

    pub fn claim_handle(&self, did: &str, handle: &str) {
        self.set(did, "alsoKnownAs", json!([format!("at://{handle}")]));
    }

    pub fn name_pds(&self, did: &str, url: &str) {
        self.set(did, "service", json!([pds_service(url)]));
    }

    /// The DIDs that were asked for, in order.
    pub fn lookups(&self) -> Vec<String> {
        self.calls("").iter().map(|call| call.path[1..].to_owned()).collect()
    }
}
