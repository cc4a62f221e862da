//! Taking actions from the queue to their handlers, and recording what came of each.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use async_stream::try_stream;
use feedloom_entity::Network;
use feedloom_entity::action::{self, State};
use foldhash::HashSet;
use futures_util::TryStreamExt;
use futures_util::future::{join_all, try_join_all};
use tokio::time::{sleep, timeout};

use super::job::{Failure, Handler, Job, Outcome};
use super::pds::{Hosting, Pds, find_hosts};
use crate::feeds::{Asker, Feeds};
use crate::index::{Checkpoint, Trigger, WriteError, Writer};
use crate::outbound::Backoff;
use crate::reference;
use crate::store::Store;
use crate::store::actions::{self, Update};
use crate::text::printable;
use crate::time::{self, SECOND, micros};

const WORKERS_PER_HANDLER: usize = 8;
const ACTIONS_PER_READ: i64 = 1000;
const IDLE_POLL: Duration = Duration::from_millis(100);
const RETRYING: Backoff =
    Backoff { first: Duration::from_secs(1), longest: Duration::from_hours(1) };

pub struct Runner {
    pub handlers: Vec<Box<dyn Handler>>,
    pub watched: Vec<Arc<Pds>>,
    pub triggers: Arc<[Trigger]>,
    pub is_dry_run: bool,
    pub timeout: Duration,
}

/// What one try came to.
enum Verdict {
    Ran(Outcome),
    DryRun,
}

#[derive(Clone, Copy)]
struct Context<'a> {
    writer: &'a Writer,
    store: &'a Store,
    feeds: &'a Arc<Feeds>,
}

impl Runner {
    /// Runs until the writer stops.
    pub async fn run(
        &self,
        writer: &Writer,
        store: &Store,
        feeds: &Arc<Feeds>,
    ) -> anyhow::Result<()> {
        if self.handlers.is_empty() {
            return Ok(());
        }
        let watching = async { Ok(join_all(self.watched.iter().map(|pds| pds.watch())).await) };
        let work = async |fence| {
            let context = Context { writer: &writer.fenced(fence), store, feeds };
            try_join_all(self.handlers.iter().map(|it| self.work(it.as_ref(), context))).await
        };
        let working = store.lead("actions", work);
        Ok(tokio::try_join!(watching, working).map(drop)?)
    }

    async fn work(&self, handler: &dyn Handler, context: Context<'_>) -> Result<(), WriteError> {
        let running = &RefCell::<HashSet<i64>>::default();
        let due = try_stream! {
            loop {
                let found = actions::runnable(context.store.reader(), handler.kind(), handler.target(), time::now(), ACTIONS_PER_READ);
                // The writer reports a database that is down.
                let mut found = found.await.unwrap_or_default();
                found.retain(|action| !running.borrow().contains(&action.id));
                if found.is_empty() {
                    sleep(IDLE_POLL).await;
                }
                for id in self.set_aside_unwatched(found, context.writer).await? {
                    running.borrow_mut().insert(id);
                    yield id;
                }
            }
        };
        let run = async |id| {
            // Read afresh: it may have been dismissed, or have just finished, since it was found due.
            let action = actions::find(context.store.reader(), id).await.ok().flatten();
            if let Some(action) = action.filter(|it| it.state.is_open() && it.due_at <= time::now())
            {
                let update = self.attempt(handler, action, context).await;
                context
                    .writer
                    .ingest(Vec::new(), Some(Checkpoint::Actions(vec![update])))
                    .await
                    .await?;
            }
            running.borrow_mut().remove(&id);
            Ok(())
        };
        due.try_for_each_concurrent(WORKERS_PER_HANDLER, run).await
    }

    /// Nearly all of a labeler's labels are on other hosts' accounts, so those are dealt with in bulk.
    /// Returns the ids of the rest.
    async fn set_aside_unwatched(
        &self,
        actions: Vec<action::Model>,
        writer: &Writer,
    ) -> Result<Vec<i64>, WriteError> {
        let (mut updates, mut rest) = (Vec::new(), Vec::new());
        for action in actions {
            let is_on_bluesky = reference::network(&action.account) == Network::Bluesky;
            match is_on_bluesky
                .then(|| find_hosts(&self.watched, &action.account, action.queued_at))
            {
                Some(Ok(Hosting::Elsewhere)) => updates.push(Update::Remove(action.id)),
                Some(Ok(Hosting::NotKnownYet)) => updates.push(Update::Replace(
                    action.state,
                    action::Model { due_at: time::now() + SECOND, ..action },
                )),
                _ => rest.push(action.id),
            }
        }
        if !updates.is_empty() {
            writer.ingest(Vec::new(), Some(Checkpoint::Actions(updates))).await.await?;
        }
        Ok(rest)
    }

    async fn attempt(
        &self,
        handler: &dyn Handler,
        mut action: action::Model,
        context: Context<'_>,
    ) -> Update {
        let (was, too_slow) = (action.state, Failure(format!("no answer in {:?}", self.timeout)));
        let verdict = timeout(self.timeout, self.judge(handler, &mut action, context)).await;
        let (state, detail) = match verdict.unwrap_or(Err(too_slow)) {
            Ok(Verdict::DryRun) => (State::DryRun, None),
            Ok(Verdict::Ran(Outcome::Done)) => (State::Done, None),
            Ok(Verdict::Ran(Outcome::Skipped(why))) => (State::Skipped, Some(why.to_owned())),
            Ok(Verdict::Ran(Outcome::Held(why))) => (State::Held, Some(why)),
            Err(Failure(why)) => {
                action.due_at = time::now() + micros(RETRYING.after(action.attempts as usize));
                (State::Failing, Some(why))
            }
        };
        (action.state, action.detail, action.attempts) = (state, detail, action.attempts + 1);
        log(&action);
        Update::Replace(was, action)
    }

    async fn judge(
        &self,
        handler: &dyn Handler,
        action: &mut action::Model,
        context: Context<'_>,
    ) -> Result<Verdict, Failure> {
        let Context { writer, store, feeds } = context;
        let view = feeds.view(&Asker::default()).await?;
        let label = view.logged_labels(&[action.label]).await?.remove(&action.label);
        let label = label.ok_or_else(|| Failure("its label is missing from the log".into()))?;
        let hosts = match label.row.network {
            Network::Bluesky => match find_hosts(&self.watched, &action.account, action.queued_at)?
            {
                Hosting::On(hosts) => hosts,
                _ => return Err(Failure("no watched PDS lists the account yet".into())),
            },
            _ => Vec::new(),
        };
        let mut job = Job {
            action,
            label,
            hosts,
            session: store.reader(),
            view,
            writer,
            triggers: &self.triggers,
        };
        // What we have done is undone even if its rule has gone.
        let is_undoing = handler.kind().is_lasting() && !job.applies();
        if !is_undoing && !job.is_asked_by(&job.label.row.labeler, &job.label.row.value) {
            return Ok(Verdict::Ran(Outcome::Skipped("no rule asks for it any more")));
        }
        if self.is_dry_run {
            Ok(Verdict::DryRun)
        } else {
            handler.run(&mut job).await.map(Verdict::Ran)
        }
    }
}

fn log(action: &action::Model) {
    let action::Model { id, kind, target, account, change, state, detail, .. } = action;
    let act = format!("{kind:?} {target}");
    let act = act.trim_end();
    let what =
        format!("action {id}, {act} for a label {} on {}", change.name(), printable(account));
    let why = detail.as_deref().unwrap_or_default();
    match state {
        State::Failing => tracing::warn!("{what}: failed: {why}"),
        State::Held => tracing::warn!("{what}: held: {why}"),
        State::Skipped => tracing::info!("{what}: skipped: {why}"),
        State::DryRun => tracing::info!("{what}: dry run, so not carried out"),
        _ => tracing::info!("{what}: done"),
    }
}
