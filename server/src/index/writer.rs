//! The task that gathers submitted events into batches and commits them.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use feedloom_entity::{head, import_run, source};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;

use super::apply::{Outcome, screen};
use super::batch::Batch;
use super::history::History;
use super::policy::Policy;
use super::retention;
use crate::event::{Action, Event, Reason};
use crate::metrics::METRICS;
use crate::store::{self, Fence, Session, Store, actions, tables};
use crate::{sql, time};

/// A batch takes what is queued and no more, so a lone event commits at once and an import gets
/// batches this large.
const SUBMISSIONS_PER_BATCH: usize = 72;
/// A batch holds about ten times as much for a post as for a like.
const POSTS_PER_BATCH: usize = 16_000;
/// A long post counts once more for each of these.
const BYTES_PER_POST: usize = 1000;
/// Where a source cuts its submissions, so that a full queue is a batch of bounded size.
pub const EVENTS_PER_SUBMISSION: usize = 1000;
/// How often an idle writer looks for labels to lapse and history to prune.
const IDLE_TICK: Duration = Duration::from_millis(100);
/// A pause between back-to-back batches, in which another process can take the write lock.
const HANDOVER: Duration = Duration::from_millis(2);
const RETRY_DELAY: Duration = Duration::from_secs(1);
/// How long a batch may compute between two statements before it is taken for frozen. It doubles
/// for a batch that has outlasted it, so that a slow machine still gets there.
const PATIENCE: Duration = Duration::from_secs(5);
/// A batch that has taken this long is stuck, as behind another process's lock.
const STUCK: Duration = Duration::from_secs(30);
/// Rows of history pruned per batch, and per event in it, so that pruning outruns ingestion.
const PRUNED_ROWS: (i64, i64) = (10_000, 10);

/// The progress of a source or of actions, stored in the transaction that applies any events with it.
#[derive(Clone, Debug)]
pub enum Checkpoint {
    Position(source::Model),
    Lines(import_run::Model),
    Actions(Vec<actions::Update>),
}

/// What became of some events.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Receipt {
    pub applied: u64,
    pub known: u64,
    pub rejected: BTreeMap<Reason, u64>,
}

impl Receipt {
    pub fn reject(&mut self, reason: Reason) {
        *self.rejected.entry(reason).or_default() += 1;
    }

    pub fn add(&mut self, other: &Self) {
        self.applied += other.applied;
        self.known += other.known;
        for (reason, count) in &other.rejected {
            *self.rejected.entry(reason).or_default() += count;
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("events[{index}]: {reason}")]
    Rejected { index: usize, reason: Reason },
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error("the writer has stopped")]
    Stopped,
}

struct Submission {
    events: Vec<Event>,
    checkpoint: Option<Checkpoint>,
    /// One rejection voids all of it, and it is not retried: its sender is waiting to hear.
    is_atomic: bool,
    fence: Fence,
    /// It is sent `None` if the fence no longer holds.
    reply: oneshot::Sender<Option<Result<Receipt, WriteError>>>,
}

/// Takes out the submissions that follow a batch's worth of posts, if any do.
fn split_off_excess(group: &mut Vec<Submission>) -> Option<Vec<Submission>> {
    let weight = |event: &Event| match &event.action {
        Action::Post(draft) => 1 + draft.bytes() / BYTES_PER_POST,
        // Either can take a post out of all its lists.
        Action::Delete { .. } | Action::Label(_) => 1,
        _ => 0,
    };
    let mut posts = 0;
    let last = group.iter().position(|submission| {
        posts += submission.events.iter().map(weight).sum::<usize>();
        posts >= POSTS_PER_BATCH
    })?;
    Some(group.split_off(last + 1)).filter(|rest| !rest.is_empty())
}

#[derive(Default)]
struct Health {
    has_failed: bool,
    busy_since: Option<Instant>,
}

/// The way to the writer. It finishes its work and stops once every clone is dropped.
#[derive(Clone)]
pub struct Writer {
    queue: mpsc::Sender<Submission>,
    commits: watch::Receiver<()>,
    stopping: CancellationToken,
    health: Arc<Mutex<Health>>,
    fence: Fence,
}

/// Resolves when the writer stops, with the fault that stopped it if any did.
pub type WriterTask = tokio::task::JoinHandle<store::Result<()>>;

impl Writer {
    /// Starts the writer. A server gives its `history`; other commands leave pruning to a server.
    pub fn start(
        store: Arc<Store>,
        policy: Policy,
        history: Option<History>,
    ) -> (Self, WriterTask) {
        let (queue, submissions) = mpsc::channel(SUBMISSIONS_PER_BATCH);
        let (committed, commits) = watch::channel(());
        let (stopping, health) = (CancellationToken::new(), Arc::<Mutex<Health>>::default());
        let task = Task {
            store,
            policy,
            history,
            committed,
            stopping: stopping.clone(),
            health: health.clone(),
            has_backlog: false,
        };
        // A thread of its own, as SQLite blocks and a batch is a long computation.
        let runtime = tokio::runtime::Handle::current();
        (
            Self { queue, commits, stopping, health, fence: Fence::default() },
            tokio::task::spawn_blocking(move || runtime.block_on(task.run(submissions))),
        )
    }

    /// The writer for a job's leader. Once the lead is lost, what it submits is never committed
    /// or answered, and [`Store::lead`] drops the job.
    pub fn fenced(&self, fence: Fence) -> Self {
        Self { fence, ..self.clone() }
    }

    /// Whether the last try at a commit failed, or the present one is stuck. It keeps trying.
    pub fn is_failing(&self) -> bool {
        let health = self.health.lock();
        health.has_failed || health.busy_since.is_some_and(|since| since.elapsed() > STUCK)
    }

    /// Applies all of `events` or none, and returns once they are on disk.
    pub async fn publish(&self, events: Vec<Event>) -> Result<Receipt, WriteError> {
        self.submit(events, None, true).await.await
    }

    /// Waits for room in the queue. The future that it returns waits for the commit.
    pub async fn ingest(
        &self,
        events: Vec<Event>,
        checkpoint: Option<Checkpoint>,
    ) -> impl Future<Output = Result<Receipt, WriteError>> + use<> {
        self.submit(events, checkpoint, false).await
    }

    async fn submit(
        &self,
        events: Vec<Event>,
        checkpoint: Option<Checkpoint>,
        is_atomic: bool,
    ) -> impl Future<Output = Result<Receipt, WriteError>> + use<> {
        let (reply, receipt) = oneshot::channel();
        // A closed queue drops the submission, which the receipt then reports.
        self.queue
            .send(Submission { events, checkpoint, is_atomic, fence: self.fence, reply })
            .await
            .ok();
        async {
            match receipt.await {
                Ok(Some(result)) => result,
                Ok(None) => std::future::pending().await,
                Err(_) => Err(WriteError::Stopped),
            }
        }
    }

    /// Makes the writer stop after the batch in hand, whoever still holds a clone.
    pub fn stop(&self) {
        self.stopping.cancel();
    }

    /// Changes after each commit of this process.
    pub fn commits(&self) -> watch::Receiver<()> {
        self.commits.clone()
    }
}

struct Task {
    store: Arc<Store>,
    policy: Policy,
    history: Option<History>,
    committed: watch::Sender<()>,
    stopping: CancellationToken,
    health: Arc<Mutex<Health>>,
    /// Settling or pruning has rows left.
    has_backlog: bool,
}

enum Attempt {
    Committed(Vec<Receipt>),
    /// Rolled back, because the atomic submission at this place holds an event that cannot apply.
    Voided(usize, WriteError),
    /// Rolled back, because this leader has been replaced.
    Deposed(Fence),
}

impl Task {
    async fn run(mut self, mut submissions: mpsc::Receiver<Submission>) -> store::Result<()> {
        loop {
            let mut group = Vec::new();
            let has_failed = self.health.lock().has_failed;
            let wait = if self.has_backlog {
                HANDOVER
            } else if has_failed {
                RETRY_DELAY
            } else {
                IDLE_TICK
            };
            let received = tokio::time::timeout(
                wait,
                submissions.recv_many(&mut group, SUBMISSIONS_PER_BATCH),
            )
            .await;
            if self.stopping.is_cancelled() || (received == Ok(0) && !self.has_backlog) {
                return Ok(());
            }
            // After a failure, an empty batch finds out when the database is back.
            let has_work = !group.is_empty() || self.has_backlog || has_failed;
            if has_work || self.is_upkeep_due().await.unwrap_or(false) {
                let is_full = group.len() == SUBMISSIONS_PER_BATCH;
                while let Some(rest) = split_off_excess(&mut group) {
                    self.commit(mem::replace(&mut group, rest)).await?;
                }
                self.commit(group).await?;
                if is_full {
                    tokio::time::sleep(HANDOVER).await;
                }
            } else if let Err(error) = self.store.trim_log() {
                tracing::warn!(%error, "cannot shrink the write-ahead log");
            }
        }
    }

    async fn is_upkeep_due(&self) -> store::Result<bool> {
        let due = sql!(
            "SELECT (SELECT id FROM post WHERE labels_expire_at <= $1 LIMIT 1) IS NOT NULL \
             OR (SELECT id FROM account WHERE labels_expire_at <= $1 LIMIT 1) IS NOT NULL \
             OR (SELECT subject FROM settlement LIMIT 1) IS NOT NULL"
        );
        let (session, now) = (self.store.reader(), time::now());
        let head = tables::head(session).await?;
        if let Some(horizon) = self.history.and_then(|history| history.horizon(now))
            && retention::is_due(session, horizon).await?
        {
            return Ok(true);
        }
        Ok(self.history.is_some_and(|history| history.is_era_over(&head, now))
            || session.query(due, vec![now.into()], |row| row.boolean()).await? == [true])
    }

    /// Commits `group`, waiting out faults that may pass. Any other fault stops the writer, as
    /// skipping a source's events would lose them.
    async fn commit(&mut self, mut group: Vec<Submission>) -> store::Result<()> {
        let mut patience = PATIENCE;
        loop {
            let started = Instant::now();
            self.health.lock().busy_since = Some(started);
            let attempt = match self.store.begin_write(patience).await {
                Ok((session, head)) => {
                    let (locked, attempt) =
                        (Instant::now(), self.attempt(session, head, &group).await);
                    patience *= if locked.elapsed() > patience { 2 } else { 1 };
                    attempt
                }
                Err(error) => Err(error),
            };
            self.health.lock().busy_since = None;
            match attempt {
                Ok(Attempt::Committed(receipts)) => {
                    METRICS.commit_seconds.observe(started.elapsed().as_secs_f64());
                    METRICS.events.inc_by(receipts.iter().map(|it| it.applied + it.known).sum());

                    self.committed.send_replace(());
                    for (submission, receipt) in group.into_iter().zip(receipts) {
                        submission.reply.send(Some(Ok(receipt))).ok();
                    }
                    self.recover().await;
                    return Ok(());
                }
                Ok(Attempt::Voided(place, error)) => {
                    drop(group.remove(place).reply.send(Some(Err(error))))
                }
                Ok(Attempt::Deposed(fence)) => {
                    for submission in group.extract_if(.., |submission| submission.fence == fence) {
                        submission.reply.send(None).ok();
                    }
                }
                Err(error) => {
                    METRICS.failed_commits.inc();
                    if !mem::replace(&mut self.health.lock().has_failed, true) {
                        tracing::warn!(%error, "a batch could not be committed");
                    }
                    for submission in group.extract_if(.., |submission| submission.is_atomic) {
                        submission.reply.send(Some(Err(error.clone().into()))).ok();
                    }
                    if (!error.transient || self.stopping.is_cancelled()) && !group.is_empty() {
                        return Err(error);
                    }
                    tokio::time::sleep(RETRY_DELAY).await;
                }
            }
            if group.is_empty() {
                return Ok(());
            }
        }
    }

    /// After a failure, a commit shows only that there is room for that one.
    async fn recover(&self) {
        if self.health.lock().has_failed && self.store.check_room(PATIENCE).await.is_ok() {
            self.health.lock().has_failed = false;
            tracing::info!("batches are being committed again");
        }
    }

    async fn attempt(
        &mut self,
        session: Session,
        head: head::Model,
        group: &[Submission],
    ) -> store::Result<Attempt> {
        for fence in BTreeSet::from_iter(group.iter().map(|submission| submission.fence)) {
            if !fence.holds(&session).await? {
                return Ok(Attempt::Deposed(fence));
            }
        }
        let mut batch = Batch::new(&session, &self.policy, head, time::now());
        let events: Vec<_> = group
            .iter()
            .flat_map(|it| &it.events)
            .filter(|event| screen(event, &self.policy).is_ok())
            .collect();
        let (rows, rows_per_event) = PRUNED_ROWS;
        let mut is_pruning = match &self.history {
            Some(history) => {
                batch.keep_history(history, rows + rows_per_event * events.len() as i64).await?
            }
            None => false,
        };
        let horizon = self.history.and_then(|history| history.horizon(batch.now));
        if let Some(horizon) = horizon {
            is_pruning |= batch.prune_link_tombstones(horizon, events.len()).await?;
        }
        batch.load_for(&events).await?;

        let mut receipts = vec![Receipt::default(); group.len()];
        for (place, (submission, receipt)) in group.iter().zip(&mut receipts).enumerate() {
            for (index, event) in submission.events.iter().enumerate() {
                match screen(event, &self.policy)
                    .map_or_else(Outcome::Rejected, |()| batch.apply(event))
                {
                    Outcome::Applied => receipt.applied += 1,
                    Outcome::Known => receipt.known += 1,
                    Outcome::Rejected(reason) if submission.is_atomic => {
                        return Ok(Attempt::Voided(place, WriteError::Rejected { index, reason }));
                    }
                    Outcome::Rejected(reason) => receipt.reject(reason),
                }
            }
        }
        batch.expire_labels().await?;
        if let Some(horizon) = horizon {
            is_pruning |= batch.prune_posts(horizon, events.len()).await?;
        }
        let derived = batch.derive().await?;
        batch.queue_actions().await?;
        batch.flush(&derived).await?;
        for checkpoint in group.iter().filter_map(|submission| submission.checkpoint.as_ref()) {
            match checkpoint {
                Checkpoint::Position(row) => tables::SOURCES.put(&session, &[row]).await?,
                Checkpoint::Actions(updates) => actions::update(&session, updates).await?,
                Checkpoint::Lines(row) => tables::IMPORT_RUNS.put(&session, &[row]).await?,
            }
        }
        drop(batch);
        session.commit().await?;
        self.has_backlog = is_pruning || derived.is_settling;
        Ok(Attempt::Committed(receipts))
    }
}
