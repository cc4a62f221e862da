//! Following Jetstream: one connection after another, each resuming where the last ended.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use tokio::time::{Instant, sleep, timeout_at};

use super::frames::Message;
use super::host::{Host, Stream};
use super::resume::{Arrival, Resume};
use super::scope::Scope;
use crate::event::{Action, LinkKind};
use crate::index::{EVENTS_PER_SUBMISSION, Writer};
use crate::outbound::{Fault, RECONNECTING};
use crate::source::bluesky::{AccountName, Directory};
use crate::source::live::LiveSource;
use crate::source::status::SharedStatus;
use crate::source::submitter::Submitter;
use crate::source::{BYTES_PER_SUBMISSION, Decoded};
use crate::store::Store;
use crate::text::json;
use crate::time;

/// How long an event waits for others to share its commit.
const LINGER: Duration = Duration::from_millis(10);
/// How soon follows that another process has written, such as a backfill, widen the scope.
const SCOPE_POLL: Duration = Duration::from_secs(2);
const GOOD_SERVICE: Duration = Duration::from_mins(5);
const UNREADABLE: &str = "a frame that cannot be read";

pub struct Follower {
    pub hosts: Vec<Host>,
    /// Empty for everyone.
    pub accounts: Vec<AccountName>,
    pub stall_timeout: Duration,
    pub directory: Arc<Directory>,
    pub status: SharedStatus,
}

impl LiveSource for Follower {
    fn status(&self) -> &SharedStatus {
        &self.status
    }

    /// Runs until the writer stops.
    fn run<'a>(
        &'a self,
        writer: Writer,
        store: &'a Store,
    ) -> LocalBoxFuture<'a, anyhow::Result<()>> {
        Box::pin(Submitter::run(
            writer,
            &self.status,
            |_| (),
            async |it| self.follow(it, store).await,
        ))
    }
}

impl Follower {
    async fn follow(&self, submitter: &Submitter, store: &Store) -> anyhow::Result<()> {
        let mut at = self.status.lock().start();
        let mut scope = None;
        if !self.accounts.is_empty() {
            let resolved = Scope::resolve(&self.accounts, &self.directory, &self.status).await;
            scope.insert(resolved).refresh(store).await?;
        }
        let mut turn =
            self.hosts.iter().position(|host| at.host.as_ref() == Some(&host.name)).unwrap_or(0);
        let mut failures = 0;
        loop {
            let (host, reached) = (&self.hosts[turn % self.hosts.len()], at.time);
            let mut connection = Connection {
                follower: self,
                submitter,
                store,
                scope: scope.as_mut(),
                resume: Resume::new(at, &host.name, !self.accounts.is_empty()),
                held: Decoded::default(),
                held_bytes: 0,
                submit_at: None,
            };
            let opened = Instant::now();
            let ending = connection.run(host).await;
            connection.submit().await;
            at = connection.resume.at;
            let has_advanced = at.time > reached;
            if has_advanced {
                failures = 0;
            }
            if let Err(fault) = ending {
                self.status.lock().fail(format!("{}: {fault}", host.name));
                sleep(RECONNECTING.after(failures / self.hosts.len())).await;
                failures += 1;
                turn = match fault {
                    // The hosts are in order of preference.
                    _ if turn % self.hosts.len() > 0 && opened.elapsed() > GOOD_SERVICE => 0,
                    // Any connection drops now and then, and only its own host knows its `seq`.
                    Fault::Transport(_) if has_advanced => turn,
                    _ => turn + 1,
                };
            }
        }
    }
}

struct Connection<'a> {
    follower: &'a Follower,
    submitter: &'a Submitter,
    store: &'a Store,
    scope: Option<&'a mut Scope>,
    resume: Resume,
    held: Decoded,
    held_bytes: usize,
    /// Set while something is held.
    submit_at: Option<Instant>,
}

/// What a message calls for.
enum Next {
    Read,
    ReviewScope,
    Reopen,
}

impl Connection<'_> {
    /// Reads until the host fails, or the stream must be asked for in another way.
    async fn run(&mut self, host: &Host) -> Result<(), Fault> {
        let opened_at = time::now();
        let stream =
            host.open(&mut self.resume, self.scope.as_ref().map(|it| &it.accounts)).await?;
        self.follower.status.lock().connected = true;
        self.read(stream).await?;
        // A quiet circle has given no position, and what it does next must not be missed.
        if self.resume.at.time.is_none() {
            (self.resume.at.time, self.resume.at.position) = (Some(opened_at), opened_at);
            self.submit_at = Some(Instant::now());
        }
        Ok(())
    }

    async fn read(&mut self, mut stream: Stream) -> Result<(), Fault> {
        let patience = self.follower.stall_timeout;
        let (mut stalls_at, mut review_at) =
            (Instant::now() + patience, Instant::now() + SCOPE_POLL);
        loop {
            let wake_at = self.submit_at.unwrap_or(stalls_at).min(review_at);
            let message = timeout_at(wake_at, stream.next()).await.ok().transpose()?;
            let now = Instant::now();
            let next = match &message {
                Some(text) => self.take(text.as_deref(), now)?,
                None if now < stalls_at => Next::Read,
                None if self.scope.is_some() => Next::Reopen,
                None => {
                    return Err(Fault::unusable(format_args!("it sent nothing for {patience:?}")));
                }
            };
            match next {
                Next::Reopen => return Ok(()),
                Next::Read if now < review_at => {}
                Next::Read | Next::ReviewScope
                    if self.has_scope_grown(matches!(next, Next::ReviewScope)).await =>
                {
                    return Ok(());
                }
                Next::Read | Next::ReviewScope => review_at = now + SCOPE_POLL,
            }
            let is_full = self.held.events.len() >= EVENTS_PER_SUBMISSION
                || self.held_bytes >= BYTES_PER_SUBMISSION;
            if is_full || self.submit_at.is_some_and(|at| at <= now) {
                self.submit().await;
                // Time spent waiting for the writer is not the host's silence.
                stalls_at += now.elapsed();
            }
            if message.is_some() {
                stalls_at = stalls_at.max(now + patience);
            }
        }
    }

    fn take(&mut self, text: Option<&str>, now: Instant) -> Result<Next, Fault> {
        let text = text.map(json::mend_keeping_nul);
        let event = match text.as_deref().map(Message::parse) {
            Some(Ok(Message::Event(event))) => event,
            Some(Ok(Message::Notice(name) | Message::Error(name)))
                if name == "FutureCursor" && self.resume.is_by_seq() =>
            {
                self.resume.forget_seq();
                return Ok(Next::Reopen);
            }
            Some(Ok(Message::Notice(name))) => {
                self.resume.is_outdated |= name == "OutdatedCursor";
                return Ok(Next::Read);
            }
            Some(Ok(Message::Error(name))) => {
                return Err(Fault::Ended(name));
            }
            Some(Err(_)) | None => {
                self.held.rejected.push(UNREADABLE);
                self.submit_at.get_or_insert(now + LINGER);
                return Ok(Next::Read);
            }
        };
        let arrival = self.resume.pass(&event);
        if let Arrival::Renumbered = arrival {
            return Ok(Next::Reopen);
        }
        self.submit_at.get_or_insert(now + LINGER);
        if self.scope.as_ref().is_some_and(|scope| !scope.accounts.contains(&event.did)) {
            return Ok(Next::Read);
        }
        let (events, rejections) = (self.held.events.len(), self.held.rejected.len());
        event.decode(&mut self.held);
        self.held_bytes += text.as_ref().map_or(0, |text| text.len());
        if let Arrival::Overlap = arrival {
            self.held.rejected.truncate(rejections);
        }
        let is_follow = matches!(self.held.events.get(events).map(|it| &it.action), Some(Action::Link(link)) if link.kind == LinkKind::Follow);
        let is_chosen = self.scope.as_ref().is_some_and(|scope| scope.chosen.contains(&event.did));
        Ok(if is_follow && is_chosen { Next::ReviewScope } else { Next::Read })
    }

    async fn submit(&mut self) {
        if self.submit_at.take().is_some() {
            self.submitter.submit(&mut self.held, &self.resume.at).await;
            self.held_bytes = 0;
        }
    }

    /// A database that is down leaves the scope as it was. The writer reports that.
    async fn has_scope_grown(&mut self, after_commit: bool) -> bool {
        if after_commit {
            self.submit().await;
            self.submitter.settle().await.ok();
        }
        match &mut self.scope {
            Some(scope) => scope.refresh(self.store).await.unwrap_or(false),
            None => false,
        }
    }
}
