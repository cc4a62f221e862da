//! An SMTP server that keeps what it is sent.

use std::future::pending;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::task::AbortOnDropHandle;

use super::faults::{Fault, Faults, Injection};

#[derive(Clone, Debug, Default)]
pub struct Mail {
    pub recipients: Vec<String>,
    lines: Vec<String>,
}

impl Mail {
    /// The unfolded values of every header with this name.
    pub fn headers(&self, name: &str) -> Vec<String> {
        let head: Vec<_> = self.lines.iter().take_while(|line| !line.is_empty()).cloned().collect();
        let head = head.join("\n").replace("\n ", " ").replace("\n\t", " ");
        let headers = head.split(['\r', '\n']).filter_map(|line| line.split_once(':'));
        let named = headers.filter(|(other, _)| other.eq_ignore_ascii_case(name));
        named.map(|(_, value)| value.trim().to_owned()).collect()
    }

    /// The body, without the soft line breaks of quoted-printable.
    pub fn body(&self) -> String {
        let body: Vec<_> = self.lines.iter().skip_while(|line| !line.is_empty()).cloned().collect();
        body.join("\n").replace("=\n", "")
    }
}

pub struct Smtp {
    pub port: u16,
    shared: Arc<Shared>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Shared {
    mails: Mutex<Vec<Mail>>,
    faults: Faults,
}

impl Smtp {
    /// What to inject a fault at: the greeting, or the end of a message.
    pub const GREETING: &str = "greeting";
    pub const MESSAGE: &str = "message";

    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let shared = Arc::<Shared>::default();
        let served = shared.clone();
        let task = tokio::spawn(async move {
            while let Ok((connection, _)) = listener.accept().await {
                tokio::spawn(converse(connection, served.clone()));
            }
        });
        Self { port, shared, _task: AbortOnDropHandle::new(task) }
    }

    pub fn inject(&self, step: &str, fault: Fault) -> Injection {
        self.shared.faults.inject(step, fault)
    }

    pub fn mails(&self) -> Vec<Mail> {
        self.shared.mails.lock().clone()
    }
}

impl Shared {
    /// Takes a step as far as the faults allow, and returns the status to answer with.
    async fn take_step(&self, step: &str, status: u16, apply: impl FnOnce()) -> u16 {
        if let Some(injection) = self.faults.strike(step) {
            match injection.fault {
                Fault::Status(refusal) => return refusal,
                Fault::Redirect(_) => panic!("SMTP has no redirects"),
                Fault::Delay => injection.lifted.cancelled().await,
                Fault::Swallow => pending().await,
                Fault::LoseAnswer => {
                    apply();
                    return pending().await;
                }
            }
        }
        apply();
        status
    }
}

async fn converse(connection: TcpStream, shared: Arc<Shared>) -> io::Result<()> {
    let (reader, mut writer) = connection.into_split();
    let mut lines = BufReader::new(reader).lines();
    let mut reply = async |status| writer.write_all(format!("{status} mock\r\n").as_bytes()).await;
    reply(shared.take_step(Smtp::GREETING, 220, || {}).await).await?;

    let mut mail = Mail::default();
    while let Some(line) = lines.next_line().await? {
        let status = match line.as_str() {
            "QUIT" => return reply(221).await,
            "DATA" => {
                reply(354).await?;
                loop {
                    match lines.next_line().await? {
                        Some(line) if line == "." => break,
                        Some(line) => mail.lines.push(line),
                        None => return Ok(()),
                    }
                }
                let mail = std::mem::take(&mut mail);
                shared.take_step(Smtp::MESSAGE, 250, || shared.mails.lock().push(mail)).await
            }
            command => {
                let recipient = command.strip_prefix("RCPT TO:");
                mail.recipients.extend(recipient.map(|to| to.trim_matches(['<', '>']).to_owned()));
                250
            }
        };
        reply(status).await?;
    }
    Ok(())
}
