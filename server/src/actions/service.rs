//! The HTTP services that actions call.

use anyhow::Context;
use reqwest::{Client, Method, RequestBuilder, Url};
use serde_json::{Value, json};

use crate::outbound;
use crate::secret::Secret;

pub fn service_url(text: &str) -> anyhow::Result<Url> {
    outbound::http_url(text).context("the url must start with https:// or http://")
}

/// A PDS or an Ozone, with the password of its admin API.
pub struct AdminService {
    client: Client,
    url: Url,
    password: String,
}

impl AdminService {
    pub fn new(client: Client, url: &str, password: &Secret) -> anyhow::Result<Self> {
        Ok(Self { client, url: service_url(url)?, password: password.reveal()? })
    }

    pub fn request(&self, verb: Method, method: &str) -> RequestBuilder {
        self.client.request(verb, outbound::below(&self.url, &format!("xrpc/{method}")))
    }

    pub fn as_admin(&self, verb: Method, method: &str) -> RequestBuilder {
        self.request(verb, method).basic_auth("admin", Some(&self.password))
    }
}

/// How admin calls name an account.
pub fn account_subject(did: &str) -> Value {
    json!({ "$type": "com.atproto.admin.defs#repoRef", "did": did })
}
