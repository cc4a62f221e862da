//! Access to SQLite and PostgreSQL through one query text.
//!
//! SeaORM's entities describe the rows and its migrations create them. Statements then run on the
//! drivers directly: SQLite on the calling thread, which is several times faster than handing each
//! query to a worker, and PostgreSQL with whole columns as arrays.

pub mod accounts;
pub mod actions;
mod lead;
mod migrate;
mod postgres;
mod room;
pub mod search;
mod session;
mod sql;
mod sqlite;
mod table;
pub mod tables;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use feedloom_entity::head;

pub use lead::Fence;
pub use session::{Row, Session, any_of};
pub use sql::Sql;
pub use sqlite::under_one_limit;
pub use table::Table;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of the database. It can name tables, so it is logged and never sent to a client.
#[derive(Clone, Debug)]
pub struct Error {
    cause: Arc<dyn std::error::Error + Send + Sync>,
    /// The database could not be reached or was busy, so the same request may succeed later.
    pub transient: bool,
    /// The statement was cancelled, as it ran past the limit.
    pub timed_out: bool,
}

impl Error {
    /// Stored data breaks one of the store's own invariants.
    pub fn corrupt(what: impl fmt::Display) -> Self {
        Self { transient: false, ..Self::unavailable(&format!("bad stored data: {what}")) }
    }

    pub fn unavailable(why: &str) -> Self {
        let cause: Box<dyn std::error::Error + Send + Sync> = why.into();
        Self { cause: cause.into(), transient: true, timed_out: false }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl std::error::Error for Error {}

/// Tries again each half second for as long as the fault is one that may pass.
pub async fn wait_out<T, E, F: Future<Output = Result<T, E>>>(
    may_pass: impl Fn(&E) -> bool,
    attempt: impl Fn() -> F,
) -> Result<T, E> {
    loop {
        match attempt().await {
            Err(error) if may_pass(&error) => {}
            result => return result,
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}

/// An open, migrated database.
pub struct Store {
    backend: Backend,
    reader: Session,
}

enum Backend {
    Sqlite(Arc<sqlite::Database>),
    Postgres(postgres::Pool),
}

impl Store {
    /// Opens the database at `url`, creating and migrating it if needed.
    pub async fn open(url: &str) -> anyhow::Result<Self> {
        Self::connect(url, true).await
    }

    /// Like [`Store::open`], but an absent or empty database is an error.
    pub async fn open_existing(url: &str) -> anyhow::Result<Self> {
        Self::connect(url, false).await
    }

    async fn connect(url: &str, create: bool) -> anyhow::Result<Self> {
        let backend = match url.split_once(':') {
            Some(("sqlite", _)) => {
                Backend::Sqlite(Arc::new(sqlite::Database::open(url, create).await?))
            }
            Some(("postgres" | "postgresql", _)) => Backend::Postgres(
                postgres::open(url, create).await.context("cannot open the PostgreSQL database")?,
            ),
            // The URL may hold a password, so it is not repeated.
            _ => bail!("the database URL must start with sqlite:// or postgres://"),
        };
        Ok(Self::on(backend))
    }

    fn on(backend: Backend) -> Self {
        let reader = match &backend {
            Backend::Sqlite(database) => Session::sqlite(database.clone(), None),
            Backend::Postgres(pool) => Session::postgres(postgres::Session::of(pool)),
        };
        Self { backend, reader }
    }

    /// Fails a statement that PostgreSQL has not answered by then, as on a connection that has gone silent.
    pub fn giving_up_after(mut self, patience: Duration) -> Self {
        if let Backend::Postgres(pool) = &mut self.backend {
            pool.patience = patience;
        }
        Self::on(self.backend)
    }

    /// The store for clients' queries, on `replica` if one is given. A statement is cancelled at `limit`.
    ///
    /// It has connections of its own, so that no crowd of readers keeps the writer waiting.
    pub async fn for_queries(
        &self,
        replica: Option<&str>,
        limit: Duration,
    ) -> anyhow::Result<Self> {
        Ok(match &self.backend {
            Backend::Sqlite(database) => {
                ensure!(replica.is_none(), "replica_url needs a database_url of PostgreSQL");
                let reader = Session::sqlite(database.clone(), Some(limit));
                Self { backend: Backend::Sqlite(database.clone()), reader }
            }
            Backend::Postgres(pool) => {
                let options = match replica {
                    Some(url) => postgres::reach(url).await.context("cannot open the replica")?,
                    None => pool.options().clone(),
                };
                Self::on(Backend::Postgres(postgres::Pool::new(options, limit)))
            }
        })
    }

    /// Runs each statement on its own, against the latest commit.
    pub fn reader(&self) -> &Session {
        &self.reader
    }

    /// Starts a transaction that sees one commit throughout.
    pub async fn snapshot(&self) -> Result<Session> {
        Ok(match &self.backend {
            Backend::Sqlite(database) => Session::sqlite_transaction(database.begin_read()?),
            Backend::Postgres(pool) => {
                Session::postgres(postgres::Session::begin_read(pool).await?)
            }
        })
    }

    /// If the store is a file, writes one commit of it to a new one, far faster than row by row.
    /// Returns whether it is.
    pub fn clone_file(&self, target: &Path) -> Result<bool> {
        match &self.backend {
            Backend::Sqlite(database) => database.clone_file(target).and(Ok(true)),
            Backend::Postgres(_) => Ok(false),
        }
    }

    /// For a writer that has gone idle: gives back the room that large batches took in SQLite's log.
    pub fn trim_log(&self) -> Result<()> {
        match &self.backend {
            Backend::Sqlite(database) => database.trim_wal(),
            Backend::Postgres(_) => Ok(()),
        }
    }

    /// Waits for the store's write lock, so that commit order is sequence order across processes.
    ///
    /// On SQLite this blocks the thread. PostgreSQL takes the lock back from a process that is silent
    /// for `patience`, as a frozen one is.
    pub async fn begin_write(&self, patience: Duration) -> Result<(Session, head::Model)> {
        let session = match &self.backend {
            Backend::Sqlite(database) => Session::sqlite_transaction(database.begin_write()?),
            Backend::Postgres(pool) => {
                Session::postgres(postgres::Session::begin_write(pool, patience).await?)
            }
        };
        let head = tables::head(&session).await?;
        Ok((session, head))
    }
}
