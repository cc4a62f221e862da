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
pub mod search;
mod session;
mod sql;
mod sqlite;
mod table;
pub mod tables;

use std::fmt;
use std::sync::Arc;

use anyhow::{Context, bail};
use feedloom_entity::head;
use sea_orm::sqlx;

pub use session::{Row, Session, any_of};
pub use sql::Sql;
pub use table::Table;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of the database. It can name tables, so it is logged and never sent to a client.
#[derive(Clone, Debug)]
pub struct Error {
    cause: Arc<dyn std::error::Error + Send + Sync>,
    /// The database could not be reached or was busy, so the same request may succeed later.
    pub transient: bool,
}

impl Error {
    /// Stored data breaks one of the store's own invariants.
    pub fn corrupt(what: impl fmt::Display) -> Self {
        let cause: Box<dyn std::error::Error + Send + Sync> =
            format!("bad stored data: {what}").into();
        Self { cause: cause.into(), transient: false }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl std::error::Error for Error {}

/// An open, migrated database.
pub struct Store {
    backend: Backend,
    reader: Session,
}

enum Backend {
    Sqlite(Arc<sqlite::Database>),
    Postgres(sqlx::PgPool),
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
        let reader = match &backend {
            Backend::Sqlite(database) => Session::sqlite(database.clone()),
            Backend::Postgres(pool) => Session::postgres(pool.clone()),
        };
        Ok(Self { backend, reader })
    }

    /// Runs each statement on its own, against the latest commit.
    pub fn reader(&self) -> &Session {
        &self.reader
    }

    /// Starts a transaction that sees one commit throughout.
    pub async fn snapshot(&self) -> Result<Session> {
        Ok(match &self.backend {
            Backend::Sqlite(database) => Session::sqlite_transaction(database.begin_read()?),
            Backend::Postgres(pool) => Session::postgres_transaction(
                pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?,
            ),
        })
    }

    /// Waits for the store's write lock, so that commit order is sequence order across processes.
    ///
    /// On SQLite this blocks the thread.
    pub async fn begin_write(&self) -> Result<(Session, head::Model)> {
        let session = match &self.backend {
            Backend::Sqlite(database) => Session::sqlite_transaction(database.begin_write()?),
            Backend::Postgres(pool) => {
                Session::postgres_transaction(postgres::begin_write(pool).await?)
            }
        };
        let head = tables::head(&session).await?;
        Ok((session, head))
    }
}
