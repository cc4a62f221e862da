//! The `[actions]` section: rules, and the services that they call.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use feedloom_entity::Network;
use feedloom_entity::action::Kind;
use serde::Deserialize;

use super::email::{SmtpSettings, mailbox};
use super::job::Handler;
use super::pds::PdsSettings;
use super::rule::Rule;
use super::runner::Runner;
use super::tag::OzoneSettings;
use super::takedown::Takedown;
use super::webhook::WebhookSettings;
use crate::index::Trigger;
use crate::outbound;
use crate::source::bluesky::Did;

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

impl ActionSettings {
    pub fn triggers(&self) -> Arc<[Trigger]> {
        self.rules.iter().flat_map(Rule::triggers).collect()
    }

    /// Reads the secrets and builds every handler, so that a mistake shows at start-up.
    pub fn runner(
        &self,
        labelers: &BTreeSet<Did>,
        max_frame_bytes: usize,
    ) -> anyhow::Result<Runner> {
        for (index, rule) in self.rules.iter().enumerate() {
            self.check(rule, labelers)
                .with_context(|| format!("rule {} of [[actions.rules]]", index + 1))?;
        }
        let timeout = self.timeout.unwrap_or(Duration::from_secs(30));
        ensure!(!timeout.is_zero(), "the [actions] timeout cannot be zero");
        let (mut handlers, mut watched) = (Vec::<Box<dyn Handler>>::new(), Vec::new());
        // Loading the system's certificates takes longer than all the rest of a start.
        let client =
            std::cell::LazyCell::new(|| outbound::client().build().map_err(outbound::root_cause));
        let client = || client.clone().map_err(anyhow::Error::msg);

        for (name, pds) in &self.pds {
            let pds = pds.pds(name, client()?, timeout, max_frame_bytes);
            watched.push(Arc::new(pds.context(format!("[actions.pds.{name}]"))?));
        }
        if !watched.is_empty() {
            handlers.push(Box::new(Takedown::new(self.takedowns_per_hour.unwrap_or(10))));
        }
        if let Some(ozone) = &self.ozone {
            handlers.push(Box::new(ozone.handler(client()?).context("[actions.ozone]")?));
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

    fn check(&self, rule: &Rule, labelers: &BTreeSet<Did>) -> anyhow::Result<()> {
        let (network, labeler) = rule.labeler();
        ensure!(rule.triggers().next().is_some(), "it has no takedown, tags, email or webhooks");
        if network == Network::Bluesky {
            ensure!(
                labelers.iter().any(|it| **it == *labeler),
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
