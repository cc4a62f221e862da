//! An operator's setup: a store, a labeler and every service that an action can reach.

use chrono::{TimeDelta, Utc};
use tokio::process::Command;

use super::reading::{caught_up, settled};
use crate::bluesky::events::*;
use crate::fakes::atproto::*;
use crate::harness::*;

pub const LABELER: &str = "did:plc:llllllllllllllllllllllll";
pub const OTHER_LABELER: &str = "did:plc:mmmmmmmmmmmmmmmmmmmmmmmm";
pub const OZONE_AUTHOR: &str = "did:plc:oooooooooooooooooooooooo";
pub const WEBHOOK_SECRET: &str = "webhook-signing-secret";
/// The path of the webhook's URL, which is a secret too.
pub const WEBHOOK_TOKEN: &str = "webhook-path-token";
pub const MODERATORS: &str = "moderators@example.com";

pub const TAKEDOWN: &str = "takedown = true\n";
pub const TAG: &str = "tags = [\"watched\"]\n";
pub const EMAIL: &str = "email = [\"moderators@example.com\"]\n";
pub const WEBHOOK: &str = "webhooks = [\"ops\"]\n";
pub const EVERY_ACTION: &[&str] = &[TAKEDOWN, TAG, EMAIL, WEBHOOK];

pub fn rule_of(labeler: &str, value: &str, keys: &[&str]) -> String {
    let value = json!(value);
    format!("[[actions.rules]]\nlabeler = \"{labeler}\"\nlabel = {value}\n{}\n", keys.concat())
}

pub fn rule(value: &str, keys: &[&str]) -> String {
    rule_of(LABELER, value, keys)
}

pub struct Operator {
    pub network: Network,
    pub labeler: Labeler,
    pub ozone: Mock<Ozone>,
    pub smtp: Smtp,
    pub webhook: Mock<Webhook>,
    pub store: Store,
}

impl Operator {
    /// Ann and Bob are on the PDS, and each has made the post `p`. There are no actions yet.
    pub async fn new(backend: Backend) -> Self {
        let network = Network::start().await;
        let operator = Self {
            labeler: Labeler::start(&network, LABELER).await,
            network,
            ozone: Mock::start().await,
            smtp: Smtp::start().await,
            webhook: Mock::start().await,
            store: Store::new(backend).await,
        };
        operator.network.pds.host(ANN);
        operator.network.pds.host(BOB);
        import_events(&operator.store, &[writes(0, ANN, "p"), writes(1, BOB, "p")]).await;
        operator.store.write("ozone-password", format!("{OZONE_PASSWORD}\n"));
        operator.configure("");
        operator
    }

    /// `settings` continue the `[bluesky]` table.
    pub fn configure(&self, settings: &str) {
        // With no look-ups, each call to the directory or the PDS is for moderation.
        self.network.configure(&self.store, &format!("{LOCAL}resolve_rate = 0\n{settings}"));
        prepend_settings(&self.store, &format!("labelers = [\"{LABELER}\"]"));
    }

    /// The config's tables for the services.
    pub fn services(&self) -> String {
        let (pds, ozone, smtp) = (&self.network.pds.url, &self.ozone.url, self.smtp.port);
        format!(
            r#"
[actions.pds.main]
url = "{pds}"
admin_password = {{ env = "PDS_PASSWORD" }}

[actions.ozone]
url = "{ozone}"
did = "{OZONE_AUTHOR}"
admin_password = {{ file = "ozone-password" }}

[actions.smtp]
host = "127.0.0.1"
port = {smtp}
tls = "none"
from = "Feedloom <feedloom@example.com>"

[actions.webhooks.ops]
url = {{ env = "WEBHOOK_URL" }}
secret = {{ env = "WEBHOOK_SECRET" }}
"#
        )
    }

    /// `actions` continues the `[actions]` table: its own keys, and then rules.
    pub fn configure_actions(&self, actions: &str) {
        self.configure(&format!("[actions]\n{actions}\n{}", self.services()));
    }

    /// The command with the config and its secrets.
    pub fn equip(&self, command: Command) -> Command {
        let mut command = configured(command);
        command.env("PDS_PASSWORD", PDS_PASSWORD).env("WEBHOOK_SECRET", WEBHOOK_SECRET);
        command.env("WEBHOOK_URL", format!("{}/{WEBHOOK_TOKEN}", self.webhook.url));
        command
    }

    pub fn serve_command(&self) -> Command {
        self.equip(self.store.serve_command())
    }

    pub async fn serve(&self) -> Server {
        Server::spawn(&self.store, &mut self.serve_command()).await
    }

    /// Subscribes to [`OTHER_LABELER`] as well.
    pub async fn serve_both_labelers(&self) -> Server {
        let flags = ["--labeler", OTHER_LABELER, "--labeler", LABELER];
        Server::spawn(&self.store, self.serve_command().args(flags)).await
    }

    pub async fn serve_with_actions(&self, actions: &str) -> Server {
        self.configure_actions(actions);
        self.serve().await
    }

    /// Emits the label, and waits until the server has committed it.
    pub async fn deliver(&self, server: &Server, label: Label) {
        self.labeler.emit(label);
        caught_up(server, &self.labeler).await;
    }

    /// Emits the label, waits for the queue to drain, and returns what [`settled`] does.
    pub async fn act_on(&self, server: &Server, label: Label) -> Vec<String> {
        self.deliver(server, label).await;
        settled(server).await
    }
}

/// The label with an expiry that a test can wait for.
pub fn short_lived(label: Label) -> Label {
    label.expiring(Utc::now() + TimeDelta::seconds(2))
}
