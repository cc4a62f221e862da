//! The `[actions]` section: rules, and the services that they call.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use feedloom_entity::Network;
use feedloom_entity::action::Kind;
use lettre::message::Mailbox;
use lettre::{AsyncSmtpTransport, Tokio1Executor};
use reqwest::{Client, Url};
use serde::Deserialize;

use super::secret::Secret;
use crate::actions::{AdminService, Email, Handler, Pds, Runner, Tag, Takedown, Webhook};
use crate::index::Trigger;
use crate::source::bluesky::{Did, Labeler};
use crate::{reference, web};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ActionSettings {
    dry_run: bool,
    takedowns_per_hour: Option<u32>,
    #[serde(with = "humantime_serde")]
    timeout: Option<Duration>,
    pds: BTreeMap<String, PdsSettings>,
    ozone: Option<OzoneSettings>,
    smtp: Option<SmtpSettings>,
    webhooks: BTreeMap<String, WebhookSettings>,
    rules: Vec<Rule>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct PdsSettings {
    url: String,
    admin_password: Secret,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct OzoneSettings {
    url: String,
    did: Did,
    admin_password: Secret,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct SmtpSettings {
    host: String,
    port: Option<u16>,
    #[serde(default)]
    tls: Encryption,
    username: Option<String>,
    password: Option<Secret>,
    from: String,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Encryption {
    #[default]
    Starttls,
    Tls,
    None,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct WebhookSettings {
    url: WebhookUrl,
    secret: Secret,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a URL, or { env = \"NAME\" } or { file = \"PATH\" }")]
enum WebhookUrl {
    Plain(String),
    Secret(Secret),
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    labeler: String,
    label: String,
    #[serde(default)]
    takedown: bool,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    email: Vec<String>,
    #[serde(default)]
    webhooks: Vec<String>,
    #[serde(default)]
    history: bool,
}

impl Rule {
    /// As the label log has it, where an app's labeler has no prefix.
    fn labeler(&self) -> (Network, &str) {
        match reference::split(&self.labeler) {
            Some((Network::App, id)) => (Network::App, id),
            split => (split.map_or(Network::App, |(network, _)| network), &self.labeler),
        }
    }

    fn triggers(&self) -> impl Iterator<Item = Trigger> {
        let lists =
            [(Kind::Tag, &self.tags), (Kind::Email, &self.email), (Kind::Webhook, &self.webhooks)];
        let listed = lists
            .into_iter()
            .flat_map(|(kind, targets)| targets.iter().map(move |it| (kind, it.as_str())));
        let (network, labeler) = self.labeler();
        self.takedown.then_some((Kind::Takedown, "")).into_iter().chain(listed).map(
            move |(kind, target)| Trigger {
                network,
                labeler: labeler.to_owned(),
                value: self.label.clone(),
                kind,
                target: target.to_owned(),
                covers_history: self.history,
            },
        )
    }
}

impl ActionSettings {
    pub fn triggers(&self) -> Arc<[Trigger]> {
        self.rules.iter().flat_map(Rule::triggers).collect()
    }

    /// Reads the secrets and builds every handler, so that a mistake shows at start-up.
    pub fn runner(&self, labelers: &[Labeler], max_frame_bytes: usize) -> anyhow::Result<Runner> {
        for (index, rule) in self.rules.iter().enumerate() {
            self.check(rule, labelers)
                .with_context(|| format!("rule {} of [[actions.rules]]", index + 1))?;
        }
        let timeout = self.timeout.unwrap_or(Duration::from_secs(30));
        ensure!(!timeout.is_zero(), "the [actions] timeout cannot be zero");
        let (mut handlers, mut watched) = (Vec::<Box<dyn Handler>>::new(), Vec::new());
        // Loading the system's certificates takes longer than all the rest of a start.
        let client = std::cell::LazyCell::new(|| web::client().build().map_err(web::root_cause));
        let client = || client.clone().map_err(anyhow::Error::msg);

        for (name, pds) in &self.pds {
            let service = admin_service(client()?, &pds.url, &pds.admin_password);
            watched.push(Arc::new(Pds::new(
                name.clone(),
                service.context(format!("[actions.pds.{name}]"))?,
                timeout,
                max_frame_bytes,
            )));
        }
        if !watched.is_empty() {
            handlers.push(Box::new(Takedown::new(self.takedowns_per_hour.unwrap_or(10))));
        }
        if let Some(OzoneSettings { url, did, admin_password }) = &self.ozone {
            let ozone = admin_service(client()?, url, admin_password).context("[actions.ozone]")?;
            handlers.push(Box::new(Tag { ozone, created_by: did.clone() }));
        }
        if let Some(smtp) = &self.smtp {
            handlers.push(Box::new(smtp.handler().context("[actions.smtp]")?));
        }
        for (name, webhook) in &self.webhooks {
            let handler = webhook.handler(name, client()?);
            handlers.push(Box::new(handler.context(format!("[actions.webhooks.{name}]"))?));
        }
        Ok(Runner {
            handlers,
            watched,
            triggers: self.triggers(),
            is_dry_run: self.dry_run,
            timeout,
        })
    }

    fn check(&self, rule: &Rule, labelers: &[Labeler]) -> anyhow::Result<()> {
        let (network, labeler) = rule.labeler();
        ensure!(rule.triggers().next().is_some(), "it has no takedown, tags, email or webhooks");
        if network == Network::Bluesky {
            ensure!(
                labelers.iter().any(|it| *it.did == *labeler),
                "{labeler} is not subscribed to; add it to `labelers`"
            );
            ensure!(
                !self.pds.is_empty(),
                "it acts only on the accounts of a watched PDS; add an [actions.pds.NAME]"
            );
        }
        for Trigger { kind, target, .. } in rule.triggers() {
            match kind {
                _ if kind.is_lasting() && network != Network::Bluesky => {
                    bail!("takedown and tags work only with an AT Protocol labeler")
                }
                Kind::Takedown => {}
                _ if target.is_empty() => bail!("a tag, an address or a webhook's name is empty"),
                Kind::Tag => ensure!(self.ozone.is_some(), "tags need an [actions.ozone]"),
                Kind::Email => {
                    ensure!(self.smtp.is_some(), "email needs an [actions.smtp]");
                    mailbox(&target)?;
                }
                Kind::Webhook => ensure!(
                    self.webhooks.contains_key(&target),
                    "there is no [actions.webhooks.{target}]"
                ),
            }
        }
        Ok(())
    }
}

impl SmtpSettings {
    fn handler(&self) -> anyhow::Result<Email> {
        type Transport = AsyncSmtpTransport<Tokio1Executor>;
        let mut builder = match self.tls {
            Encryption::Starttls => Transport::starttls_relay(&self.host)?,
            Encryption::Tls => Transport::relay(&self.host)?,
            Encryption::None => Transport::builder_dangerous(&self.host),
        };
        if let Some(port) = self.port {
            builder = builder.port(port);
        }
        match (&self.username, &self.password) {
            (Some(username), Some(password)) => {
                builder = builder.credentials((username.clone(), password.reveal()?).into())
            }
            (None, None) => {}
            _ => bail!("give both `username` and `password`, or neither"),
        }
        Ok(Email { transport: builder.build(), from: mailbox(&self.from)? })
    }
}

impl WebhookSettings {
    fn handler(&self, name: &str, client: Client) -> anyhow::Result<Webhook> {
        let url = match &self.url {
            WebhookUrl::Plain(text) => url(text)?,
            WebhookUrl::Secret(secret) => url(&secret.reveal()?)?,
        };
        Ok(Webhook { name: name.to_owned(), client, url, secret: self.secret.reveal()? })
    }
}

fn admin_service(client: Client, address: &str, password: &Secret) -> anyhow::Result<AdminService> {
    Ok(AdminService { client, url: url(address)?, password: password.reveal()? })
}

fn url(text: &str) -> anyhow::Result<Url> {
    web::http_url(text).context("the url must start with https:// or http://")
}

fn mailbox(text: &str) -> anyhow::Result<Mailbox> {
    text.parse().with_context(|| format!("{text:?} is not a mail address"))
}
