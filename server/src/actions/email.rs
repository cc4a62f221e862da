//! Telling of a label by mail.

use anyhow::{Context, bail};
use feedloom_entity::action::Kind;
use futures_util::future::BoxFuture;
use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use serde::Deserialize;

use super::job::{Failure, Handler, Job, Outcome};
use crate::secret::Secret;
use crate::text::printable;

/// The `[actions.smtp]` section.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SmtpSettings {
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

impl SmtpSettings {
    pub fn handler(&self) -> anyhow::Result<Email> {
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

pub fn mailbox(text: &str) -> anyhow::Result<Mailbox> {
    text.parse().with_context(|| format!("{text:?} is not a mail address"))
}

pub struct Email {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
}

impl Handler for Email {
    fn kind(&self) -> Kind {
        Kind::Email
    }

    fn run<'a>(&'a self, job: &'a mut Job<'_>) -> BoxFuture<'a, Result<Outcome, Failure>> {
        Box::pin(async {
            let mail = self
                .compose(job)
                .map_err(|error| Failure(format!("cannot write the mail: {error}")))?;
            self.transport.send(mail).await.map(|_| Outcome::Done).map_err(|error| {
                // The server's own words may repeat the credentials.
                Failure(error.status().map_or_else(
                    || printable(&error.to_string()),
                    |code| format!("SMTP status {code}"),
                ))
            })
        })
    }
}

impl Email {
    /// A label's text is a stranger's. With no line break it can start neither a header nor a fact.
    fn compose(&self, job: &Job) -> anyhow::Result<Message> {
        let facts = job.facts().into_iter().filter(|(_, value)| !value.is_null());
        let lines = facts.map(|(name, value)| {
            format!("{name}: {}\n", printable(value.as_str().unwrap_or(&value.to_string())))
        });
        let (label, change) = (&job.label, job.action.change.name());
        let subject = format!(
            "Label {change}: {} on {}",
            label.row.value,
            label.account.as_ref().unwrap_or(&label.subject)
        );
        let mail = Message::builder()
            .from(self.from.clone())
            .to(job.action.target.parse()?)
            .message_id(Some(format!("<{}@feedloom.invalid>", job.key())))
            .subject(printable(&subject))
            .header(ContentType::TEXT_PLAIN);
        Ok(mail.body(lines.collect::<String>())?)
    }
}
