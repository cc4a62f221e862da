//! The SQLite driver: one writing connection and as many reading ones as threads need.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::types::{Null, ToSqlOutput, Value as SqliteValue, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, Statement, ffi};
use sea_orm::sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sea_orm::{SqlxSqliteConnector, Value};

use super::{Error, Result, Sql, migrate};

/// Of a new database. Against 4 KiB, large batches gain about what batches of a hundred lose, an eighth.
const PAGE_BYTES: u32 = 8 << 10;
const READER_CACHE_KIB: u32 = 8 << 10;
const WRITER_CACHE_KIB: u32 = 96 << 10;
/// The write-ahead log is restarted before the first batch that finds it larger than its limit. The
/// file then shrinks to that size and no further, as overwriting is much cheaper than growing.
const LEAST_WAL_LIMIT: u64 = 32 << 20;
/// Large batches rewrite much the same pages, so the limit grows with the last, and one checkpoint
/// serves several.
const WAL_BYTES_PER_ROW: u64 = 2 << 10;
const GREATEST_WAL_LIMIT: u64 = 512 << 20;
/// Longer than the gaps between the writes of another process's import.
const QUIET_BEFORE_TRIM: Duration = Duration::from_secs(3);
const STEPS_PER_CLOCK_READ: i32 = 1000;
const LOCK_WAIT: Duration = Duration::from_secs(60);
/// How long restarting the log waits for readers. A backup or a check can outlast it.
const CHECKPOINT_WAIT: Duration = Duration::from_millis(100);

tokio::task_local! {
    static STARTED: Instant;
}

/// Makes all the statements of `work` share one time limit. They never yield, so no timer could end it.
pub fn under_one_limit<F: Future>(work: F) -> impl Future<Output = F::Output> {
    STARTED.scope(Instant::now(), work)
}

pub struct Database {
    path: PathBuf,
    readers: Mutex<Vec<Connection>>,
    writer: Mutex<Option<Connection>>,
    rows_written: AtomicU64,
}

impl Database {
    pub async fn open(url: &str, create: bool) -> anyhow::Result<Self> {
        disable_memory_statistics();
        let options: SqliteConnectOptions = url.parse().context("the SQLite URL is not valid")?;
        ensure!(
            !url.contains(":memory:") && !url.contains("mode=memory"),
            "an in-memory SQLite database cannot be shared between connections; name a file"
        );
        let path = options.get_filename().to_owned();
        let opening = async {
            let options =
                options.create_if_missing(create).busy_timeout(LOCK_WAIT).page_size(PAGE_BYTES);
            let pool = SqlitePoolOptions::new().max_connections(1).connect_with(options).await?;
            let migrated =
                migrate::run(&SqlxSqliteConnector::from_sqlx_sqlite_pool(pool.clone()), create)
                    .await;
            pool.close().await;
            migrated?;
            // SQLite keeps the log beside the real file, not beside a link to it.
            let path = path.canonicalize()?;
            let writer = connect(&path, WRITER_CACHE_KIB)?;
            enter_wal_mode(&writer)?;
            anyhow::Ok((path, writer))
        };
        let (path, writer) =
            opening.await.with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Self {
            path,
            readers: Mutex::default(),
            writer: Mutex::new(Some(writer)),
            rows_written: AtomicU64::new(0),
        })
    }

    pub fn begin_read(self: &Arc<Self>) -> Result<Transaction> {
        let connection = connect(&self.path, WRITER_CACHE_KIB)?;
        connection.execute_batch("BEGIN")?;
        Ok(Transaction { connection: Mutex::new(connection), writes_to: None })
    }

    pub fn begin_write(self: &Arc<Self>) -> Result<Transaction> {
        let mut connection = self.take_writer()?;
        self.bound_wal(&mut connection)?;
        // A deferred transaction that later asks for the lock fails at once instead of waiting.
        connection.execute_batch("BEGIN IMMEDIATE")?;
        Ok(Transaction { connection: Mutex::new(connection), writes_to: Some(self.clone()) })
    }

    pub fn clone_file(&self, target: &Path) -> Result<()> {
        let target = ToSqlOutput::Borrowed(ValueRef::Text(target.as_os_str().as_encoded_bytes()));
        connect(&self.path, READER_CACHE_KIB)?.execute("VACUUM INTO ?1", [target])?;
        Ok(())
    }

    /// The path of a file that belongs with the database.
    pub fn beside(&self, suffix: &str) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push(suffix);
        path.into()
    }

    /// SQLite's own checkpoints never reset the log while readers overlap, so the writer does it.
    fn bound_wal(&self, connection: &mut Connection) -> Result<()> {
        let limit = self.next_wal_limit(connection);
        if self.beside("-wal").metadata().is_ok_and(|wal| wal.len() > limit) {
            connection.pragma_update(None, "journal_size_limit", limit.cast_signed())?;
            checkpoint(connection, "RESTART", CHECKPOINT_WAIT)?;
        }
        Ok(())
    }

    pub fn trim_wal(&self) -> Result<()> {
        let is_left_over = |wal: Metadata| {
            let quiet = wal.modified().ok().and_then(|at| at.elapsed().ok());
            wal.len() > LEAST_WAL_LIMIT && quiet > Some(QUIET_BEFORE_TRIM)
        };
        if !self.beside("-wal").metadata().is_ok_and(is_left_over) {
            return Ok(());
        }
        let writer = self.take_writer()?;
        // It waits for no reader, as it is tried again for as long as the writer is idle.
        checkpoint(self.writer.lock().insert(writer), "TRUNCATE", Duration::ZERO)
    }

    /// A batch that was rolled back has closed the last one.
    fn take_writer(&self) -> Result<Connection> {
        let idle = self.writer.lock().take();
        idle.map_or_else(|| connect(&self.path, WRITER_CACHE_KIB), Ok)
    }

    /// It goes by the rows written since the last call.
    fn next_wal_limit(&self, writer: &Connection) -> u64 {
        let rows = writer.total_changes();
        let new_rows = rows.saturating_sub(self.rows_written.swap(rows, Ordering::Relaxed));
        (new_rows * WAL_BYTES_PER_ROW).clamp(LEAST_WAL_LIMIT, GREATEST_WAL_LIMIT)
    }
}

fn checkpoint(connection: &mut Connection, mode: &str, wait: Duration) -> Result<()> {
    connection.busy_timeout(wait)?;
    let outcome = connection.execute_batch(&format!("PRAGMA wal_checkpoint({mode})"));
    connection.busy_handler(Some(wait_for_lock))?;
    Ok(outcome?)
}

/// The statistics take a global lock around every allocation, which threads then queue for.
#[expect(unsafe_code, reason = "rusqlite has no safe wrapper for this option")]
fn disable_memory_statistics() {
    static ONCE: Once = Once::new();
    // SAFETY: the option takes one int. Every connection is opened after this returns, so no other
    // thread is inside SQLite.
    ONCE.call_once(|| unsafe {
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0);
    });
}

fn connect(path: &Path, cache_kib: u32) -> Result<Connection> {
    let mut connection = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    connection.busy_handler(Some(wait_for_lock))?;
    connection.set_prepared_statement_cache_capacity(256);
    // Without a stable planner, binding a parameter prepares the statement again.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.execute_batch(&format!(
        "PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 0; PRAGMA temp_store = MEMORY;
         PRAGMA cache_size = -{cache_kib}"
    ))?;
    rusqlite::vtab::array::load_module(&connection)?;
    Ok(connection)
}

/// Switching modes skips the busy handler, so a second process that starts at once must retry.
fn enter_wal_mode(connection: &Connection) -> rusqlite::Result<()> {
    let mut attempts = 0;
    loop {
        match connection.execute_batch("PRAGMA journal_mode = WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && wait_for_lock(attempts) =>
            {
                attempts += 1;
            }
            result => return result,
        }
    }
}

/// Tries every millisecond. SQLite's own backoff would miss the gaps between an import's batches.
fn wait_for_lock(attempts: i32) -> bool {
    std::thread::sleep(Duration::from_millis(1));
    (attempts as u128) < LOCK_WAIT.as_millis()
}

/// Closing the connection rolls back whatever was not committed.
pub struct Transaction {
    connection: Mutex<Connection>,
    writes_to: Option<Arc<Database>>,
}

pub enum Session {
    /// With the time that a statement may take.
    Pool(Arc<Database>, Option<Duration>),
    Transaction(Box<Transaction>),
}

impl Session {
    /// Runs `sql` once for each set of parameters.
    pub fn run(
        &self,
        sql: &Sql,
        parameters: &[Value],
        mut on_row: impl FnMut(usize, &rusqlite::Row) -> Result<()>,
    ) -> Result<()> {
        self.with_connection(|connection| {
            let mut statement = connection.prepare_cached(&sql.sqlite)?;
            let sets = parameters.len().checked_div(sql.parameters).unwrap_or(1);
            for set in 0..sets {
                for (index, value) in
                    parameters[set * sql.parameters..][..sql.parameters].iter().enumerate()
                {
                    bind(&mut statement, index + 1, value)?;
                }
                let mut rows = statement.raw_query();
                while let Some(row) = rows.next()? {
                    on_row(set, row)?;
                }
            }
            Ok(())
        })
    }

    fn with_connection(&self, work: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
        match self {
            Self::Transaction(transaction) => work(&transaction.connection.lock()),
            Self::Pool(database, limit) => {
                let deadline = limit.and_then(|limit| {
                    STARTED.try_get().unwrap_or_else(|_| Instant::now()).checked_add(limit)
                });
                if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                    return Err(Error { timed_out: true, ..Error::unavailable("out of time") });
                }
                let idle = database.readers.lock().pop();
                let mut connection =
                    idle.map_or_else(|| connect(&database.path, READER_CACHE_KIB), Ok)?;
                let is_late = deadline.map(|deadline| move || Instant::now() > deadline);
                connection.progress_handler(STEPS_PER_CLOCK_READ, is_late)?;
                let result = work(&connection);
                database.readers.lock().push(connection);
                result
            }
        }
    }

    pub fn commit(self) -> Result<()> {
        if let Self::Transaction(transaction) = self {
            let connection = transaction.connection.into_inner();
            connection.execute_batch("COMMIT")?;
            if let Some(database) = transaction.writes_to {
                *database.writer.lock() = Some(connection);
            }
        }
        Ok(())
    }
}

fn bind(statement: &mut Statement, index: usize, value: &Value) -> rusqlite::Result<()> {
    match value {
        Value::BigInt(value) => statement.raw_bind_parameter(index, value),
        Value::SmallInt(value) => statement.raw_bind_parameter(index, value),
        Value::Bool(value) => statement.raw_bind_parameter(index, value),
        Value::String(value) => statement.raw_bind_parameter(index, value),
        Value::Bytes(value) => statement.raw_bind_parameter(index, value),
        Value::Array(_, None) => statement.raw_bind_parameter(index, Null),
        Value::Array(_, Some(items)) => {
            let items = items.iter().map(|item| match item {
                Value::BigInt(item) => SqliteValue::from(*item),
                Value::String(item) => SqliteValue::from(item.clone()),
                other => unreachable!("no list holds {other:?}"),
            });
            statement.raw_bind_parameter(index, Rc::new(items.collect::<Vec<_>>()))
        }
        other => unreachable!("no parameter is {other:?}"),
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::{CannotOpen, DatabaseBusy, DatabaseLocked, DiskFull, SystemIoFailure};
        let transient = matches!(
            error.sqlite_error_code(),
            Some(DatabaseBusy | DatabaseLocked | DiskFull | SystemIoFailure | CannotOpen)
        );
        let timed_out = error.sqlite_error_code() == Some(ErrorCode::OperationInterrupted);
        Self { cause: Arc::new(error), transient, timed_out }
    }
}
