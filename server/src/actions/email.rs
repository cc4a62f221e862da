//! Telling of a label by mail.

use feedloom_entity::action::Kind;
use futures_util::future::BoxFuture;
use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};

use super::job::{Failure, Handler, Job, Outcome};
use crate::text::printable;

pub struct Email {
    pub transport: AsyncSmtpTransport<Tokio1Executor>,
    pub from: Mailbox,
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
