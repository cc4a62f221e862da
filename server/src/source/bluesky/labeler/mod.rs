//! Subscribing to a labeler, and believing only what it has signed.

mod signed;

use std::cell::RefCell;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use feedloom_entity::source::{self, Gap};
use futures_util::StreamExt;
use futures_util::future::LocalBoxFuture;
use reqwest_websocket::Bytes;
use shrike::crypto::VerifyingKey;
use tokio::time::{Instant, sleep, sleep_until};

use self::signed::BAD_SIGNATURE;
pub use self::signed::Message;
use super::identity::Document;
use super::{Did, Directory, event_stream};
use crate::index::Writer;
use crate::outbound::{self, Fault, RECONNECTING};
use crate::source::Decoded;
use crate::source::live::LiveSource;
use crate::source::status::{SharedStatus, Status};
use crate::source::submitter::Submitter;
use crate::store::Store;
use crate::time;

/// Each group is verified on one thread, and committed together.
const MESSAGES_PER_GROUP: usize = 512;
/// A labeler that keeps sending bad signatures must not make us flood its directory.
const KEY_FETCH_INTERVAL: Duration = Duration::from_secs(1);

pub struct Labeler {
    did: Did,
    pub status: SharedStatus,
    directory: Arc<Directory>,
    max_frame_bytes: usize,
}

#[derive(Clone)]
struct Key {
    key: Arc<dyn VerifyingKey>,
    /// When it was asked for.
    as_of: Instant,
}

/// Messages that arrived together.
struct Group {
    messages: Vec<Result<Message, Fault>>,
    received: Instant,
}

impl Group {
    /// Runs on a thread of its own, as signatures are nearly all of a labeler's cost.
    async fn verified(make: impl FnOnce() -> Self + Send + 'static, key: Key) -> (Self, bool) {
        let verify = move || {
            let mut group = make();
            let failed = group
                .messages
                .iter_mut()
                .flatten()
                .map(|it| it.verify(&*key.key))
                .filter(|is_verified| !is_verified)
                .count();
            (group, failed == 0)
        };
        tokio::task::spawn_blocking(verify).await.expect("verifying does not panic")
    }
}

impl LiveSource for Labeler {
    fn status(&self) -> &SharedStatus {
        &self.status
    }

    /// Runs until the writer stops.
    fn run<'a>(&'a self, writer: Writer, _: &'a Store) -> LocalBoxFuture<'a, anyhow::Result<()>> {
        Box::pin(Submitter::run(
            writer,
            &self.status,
            |_| (),
            async |submitter| {
                let (mut at, mut failures) = (self.status.lock().start(), 0);
                loop {
                    let (reached, opened) = (at.position, Instant::now());
                    let Err(fault) = self.subscribe(&mut at, submitter).await;
                    if at.position > reached || opened.elapsed() > RECONNECTING.longest {
                        failures = 0;
                    }
                    if fault.is_named("FutureCursor") {
                        self.status.lock().fail(
                            "it answered FutureCursor, so its labels are replayed from the start"
                                .into(),
                        );
                        at.position = 0;
                    } else {
                        self.status.lock().fail(fault.to_string());
                    }
                    sleep(RECONNECTING.after(failures)).await;
                    failures += 1;
                }
            },
        ))
    }
}

impl Labeler {
    pub fn new(did: Did, directory: Arc<Directory>, max_frame_bytes: usize) -> Self {
        Self { status: Status::shared(format!("labeler {did}")), did, directory, max_frame_bytes }
    }

    async fn fetch_key(&self) -> Result<(Key, Document), Fault> {
        let (as_of, document) = (Instant::now(), self.directory.document(&self.did).await);
        let document = document
            .map_err(|fault| Fault::Transport(format!("cannot get its DID document: {fault}")))?;
        Ok((Key { key: document.key("#atproto_label")?.into(), as_of }, document))
    }

    async fn subscribe(
        &self,
        at: &mut source::Model,
        submitter: &Submitter,
    ) -> Result<Infallible, Fault> {
        let (key, document) = self.fetch_key().await?;
        let (key, timeout) = (RefCell::new(key), self.directory.settings.timeout);
        let request = self.directory.ask(
            &document,
            "#atproto_labeler",
            "com.atproto.label.subscribeLabels",
        )?;
        let socket = outbound::socket(
            request.query(&[("cursor", at.position)]),
            timeout,
            self.max_frame_bytes,
        )
        .await?;
        self.status.lock().connected = true;
        let resumed = at.position;

        let verify = |messages: Vec<Result<Bytes, Fault>>| {
            let (did, now, received) = (self.did.clone(), time::now(), Instant::now());
            let decode = move |bytes: Result<Bytes, _>| Message::decode(&bytes?, &did, now);
            Group::verified(
                move || Group { messages: messages.into_iter().map(decode).collect(), received },
                key.borrow().clone(),
            )
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let messages = event_stream::messages(socket, 3 * timeout).ready_chunks(MESSAGES_PER_GROUP);
        let (mut groups, mut is_outdated) = (pin!(messages.map(verify).buffered(cores + 1)), false);
        while let Some((mut group, is_verified)) = groups.next().await {
            if !is_verified {
                // Only a key fetched after a label came can condemn it: the labeler may have rotated.
                let mut newest = key.borrow().clone();
                if newest.as_of <= group.received {
                    sleep_until(newest.as_of + KEY_FETCH_INTERVAL).await;
                    (newest, _) = self.fetch_key().await?;
                    key.replace(newest.clone());
                }
                (group, _) = Group::verified(move || group, newest).await;
            }
            let (reached, mut decoded) = (at.position, Decoded::default());
            let read = group.messages.into_iter().try_for_each(|it| {
                it.map(|it| take(it, resumed, at, &mut is_outdated, &mut decoded))
            });
            if at.position != reached || !decoded.events.is_empty() {
                submitter.submit(&mut decoded, at).await;
            }
            read?;
        }
        Err(Fault::closed())
    }
}

fn take(
    message: Message,
    resumed: i64,
    at: &mut source::Model,
    is_outdated: &mut bool,
    into: &mut Decoded,
) {
    match message {
        // Some labelers repeat the cursor's own message. Past that, one wild `seq` must not silence the rest.
        Message::Labels { seq, labels } if seq > resumed => {
            at.position = seq;
            for label in labels {
                match label
                    .and_then(|it| if it.is_verified { Ok(it.event) } else { Err(BAD_SIGNATURE) })
                {
                    Ok(event) => {
                        if let Some(from) = at.time.filter(|_| *is_outdated) {
                            at.add_gap(Gap { from, until: event.at.max(from) });
                        }
                        (at.time, *is_outdated) = (at.time.max(Some(event.at)), false);
                        into.events.push(event);
                    }
                    Err(reason) => into.rejected.push(reason),
                }
            }
        }
        Message::OutdatedCursor => *is_outdated = true,
        Message::Labels { .. } | Message::Other => {}
    }
}
