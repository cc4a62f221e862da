//! Telling of a label by a signed POST.

use feedloom_entity::action::Kind;
use futures_util::future::BoxFuture;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Url};
use serde::Deserialize;
use serde_json::Value;
use sha2::Sha256;

use super::job::{Failure, Handler, Job, Outcome};
use super::service::service_url;
use crate::outbound::Fault;
use crate::secret::Secret;
use crate::time::{self, SECOND};

/// An `[actions.webhooks.NAME]` section.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WebhookSettings {
    url: WebhookUrl,
    secret: Secret,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a URL, or { env = \"NAME\" } or { file = \"PATH\" }")]
enum WebhookUrl {
    Plain(String),
    Secret(Secret),
}

impl WebhookSettings {
    pub fn handler(&self, name: &str, client: Client) -> anyhow::Result<Webhook> {
        let url = match &self.url {
            WebhookUrl::Plain(text) => service_url(text)?,
            WebhookUrl::Secret(secret) => service_url(&secret.reveal()?)?,
        };
        Ok(Webhook { name: name.to_owned(), client, url, secret: self.secret.reveal()? })
    }
}

pub struct Webhook {
    name: String,
    client: Client,
    url: Url,
    secret: String,
}

impl Handler for Webhook {
    fn kind(&self) -> Kind {
        Kind::Webhook
    }

    fn target(&self) -> &str {
        &self.name
    }

    fn run<'a>(&'a self, job: &'a mut Job<'_>) -> BoxFuture<'a, Result<Outcome, Failure>> {
        Box::pin(async {
            let body = Value::from_iter(job.facts()).to_string();
            let request =
                self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
            let request = request
                .header("idempotency-key", job.key())
                .header("feedloom-signature", self.sign(&body));
            let status = request.body(body).send().await.map_err(Fault::from)?.status();
            if status.is_success() {
                Ok(Outcome::Done)
            } else {
                Err(Fault::Status(status.as_u16(), String::new()).into())
            }
        })
    }
}

impl Webhook {
    /// The time is signed too, so that a receiver can refuse an old request played again.
    fn sign(&self, body: &str) -> String {
        let seconds = time::now() / SECOND;
        let mac =
            Hmac::<Sha256>::new_from_slice(self.secret.as_bytes()).expect("HMAC takes any key");
        let digest = mac.chain_update(format!("{seconds}.{body}")).finalize().into_bytes();
        format!("t={seconds},v1={}", hex::encode(digest))
    }
}
