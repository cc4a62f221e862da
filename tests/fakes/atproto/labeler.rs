//! A labeler, and builders for its labels.

use axum::response::Response;
use chrono::{DateTime, SecondsFormat, Utc};
use parking_lot::{MappedMutexGuard, MutexGuard};
use serde::Serialize;

use super::Network;
use super::directory::pds_service;
use super::http::{Call, Mock, Service, refusal};
use super::keys::{Curve, Key, KeyForm};
use super::stream::{EventStream, bytes, dag_cbor};
use crate::harness::{Value, json};

#[derive(Clone, Debug)]
pub struct Label(Value);

/// A label that is dated now.
pub fn label(subject: &str, value: &str) -> Label {
    Label(json!({"ver": 1, "uri": subject, "val": value})).dated(Utc::now())
}

impl Label {
    pub fn with(mut self, field: &str, value: impl Serialize) -> Self {
        self.0[field] = json!(value);
        self
    }

    pub fn dated(self, time: DateTime<Utc>) -> Self {
        self.with("cts", time.to_rfc3339_opts(SecondsFormat::Micros, true))
    }

    pub fn expiring(self, time: DateTime<Utc>) -> Self {
        self.with("exp", time.to_rfc3339_opts(SecondsFormat::Micros, true))
    }

    pub fn negated(self) -> Self {
        self.with("neg", true)
    }

    /// The label as it is sent, from `source` unless it names another.
    pub fn signed(&self, source: &str, sign: impl FnOnce(&[u8]) -> Vec<u8>) -> Value {
        let mut label = self.0.clone();
        label.as_object_mut().unwrap().entry("src").or_insert(json!(source));
        label["sig"] = bytes(&sign(&dag_cbor(&label)));
        label
    }
}

#[derive(Default)]
pub struct LabelService(EventStream);

impl Service for LabelService {
    fn answer(&mut self, _: &Call) -> Response {
        refusal(501, "MethodNotImplemented")
    }

    fn stream(&mut self, path: &str) -> Option<&mut EventStream> {
        (path == "/xrpc/com.atproto.label.subscribeLabels").then_some(&mut self.0)
    }
}

pub struct Labeler {
    pub did: String,
    pub key: Key,
    pub host: Mock<LabelService>,
}

impl Labeler {
    /// Starts a labeler, and enters its host and key in the directory.
    pub async fn start(network: &Network, did: &str) -> Self {
        let (key, host) = (Key::generate(Curve::Secp256k1), Mock::start().await);
        let labeler = Self { did: did.to_owned(), key, host };
        labeler.publish_host(network, &labeler.host.url);
        labeler.publish_key(network, KeyForm::Multikey);
        labeler
    }

    pub fn publish_host(&self, network: &Network, url: &str) {
        let services = json!([
            pds_service(&network.pds.url),
            {"id": "#atproto_labeler", "type": "AtprotoLabeler", "serviceEndpoint": url},
        ]);
        network.directory.set(&self.did, "service", services);
    }

    /// The repository's key comes first, as in real documents, and must not be taken for it.
    pub fn publish_key(&self, network: &Network, form: KeyForm) {
        let prefix = if matches!(form, KeyForm::Multikey) { &self.did } else { "" };
        let methods = json!([
            Key::generate(Curve::P256).verification_method(&format!("{prefix}#atproto"), form),
            self.key.verification_method(&format!("{prefix}#atproto_label"), form),
        ]);
        network.directory.set(&self.did, "verificationMethod", methods);
    }

    pub fn stream(&self) -> MappedMutexGuard<'_, EventStream> {
        MutexGuard::map(self.host.state(), |service| &mut service.0)
    }

    pub fn sign(&self, label: &Label) -> Value {
        label.signed(&self.did, |content| self.key.sign(content))
    }

    /// Sends the label under a `seq` of its own, which it returns.
    pub fn emit(&self, label: Label) -> i64 {
        self.emit_signed(&[self.sign(&label)])
    }

    /// Sends the labels under one `seq`.
    pub fn emit_signed(&self, labels: &[Value]) -> i64 {
        self.stream().emit("#labels", json!({"labels": labels}))
    }

    /// The cursor of each subscription so far.
    pub fn cursors(&self) -> Vec<String> {
        self.host.calls("").iter().map(|call| call.parameter("cursor").to_owned()).collect()
    }
}
