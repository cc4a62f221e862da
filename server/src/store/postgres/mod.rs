//! The PostgreSQL driver.

mod pool;
mod round_trips;

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use sea_orm::sea_query::{ArrayType, ValueType};
use sea_orm::sqlx::postgres::{PgArguments, PgConnectOptions, PgPoolOptions, PgRow};
use sea_orm::sqlx::{self, Arguments, AssertSqlSafe, ConnectOptions, Connection, Row};
use sea_orm::{SqlxPostgresConnector, Value};
use tokio::sync::Mutex;

use self::pool::Lease;
pub use self::pool::Pool;
use self::round_trips::RoundTrips;
use super::{Error, Result, Sql, migrate};

/// Each with the set of parameters that found it.
pub type Rows = Vec<(usize, PgRow)>;

pub async fn open(url: &str, create: bool) -> anyhow::Result<Pool> {
    let options = reach(url).await?;
    let migrator = PgPoolOptions::new().max_connections(1).connect_lazy_with(options.clone());
    let migrated =
        migrate::run(&SqlxPostgresConnector::from_sqlx_postgres_pool(migrator.clone()), create)
            .await;
    migrator.close().await;
    migrated.map(|()| Pool::new(options, Duration::ZERO))
}

/// Connects once, so that a wrong URL is reported with its cause before anything starts.
pub async fn reach(url: &str) -> anyhow::Result<PgConnectOptions> {
    let options = url.parse::<PgConnectOptions>()?.disable_statement_logging();
    options.connect().await?.close().await?;
    Ok(options)
}

fn milliseconds(span: Duration) -> i32 {
    span.as_millis().try_into().unwrap_or(i32::MAX)
}

pub enum Session {
    Pool(Pool, RoundTrips),
    Transaction(Box<Mutex<Lease>>),
}

impl Session {
    pub fn of(pool: &Pool) -> Self {
        Self::Pool(pool.clone(), RoundTrips::default())
    }

    pub async fn begin_read(pool: &Pool) -> Result<Self> {
        Self::begin(pool, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY".into()).await
    }

    pub async fn begin_write(pool: &Pool, patience: Duration) -> Result<Self> {
        let patience = milliseconds(patience);
        // The second limit is for a process that froze while rows were on their way to it.
        let begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = {patience}; \
             SET LOCAL tcp_user_timeout = {patience}; SELECT 1 FROM head FOR UPDATE"
        );
        Self::begin(pool, begin).await
    }

    async fn begin(pool: &Pool, statement: String) -> Result<Self> {
        let mut lease = pool.lease().await?;
        lease.is_at_rest = false;
        lease.run(|it| sqlx::raw_sql(AssertSqlSafe(statement)).execute(it).boxed()).await?;
        Ok(Self::Transaction(Box::new(lease.into())))
    }

    pub async fn commit(self) -> Result<()> {
        if let Self::Transaction(lease) = self {
            let mut lease = lease.into_inner();
            lease.run(|it| sqlx::raw_sql("COMMIT").execute(it).boxed()).await?;
            lease.is_at_rest = true;
        }
        Ok(())
    }

    pub async fn run(&self, sql: &'static Sql, parameters: Vec<Value>) -> Result<Arc<Rows>> {
        Ok(match self {
            Self::Pool(pool, round_trips) if parameters.is_empty() => {
                round_trips.run(pool, sql, parameters).await?
            }
            Self::Pool(pool, _) => {
                fetch_one_set(&mut pool.lease().await?, sql, parameters).await?.into()
            }
            Self::Transaction(lease) => {
                fetch_one_set(&mut *lease.lock().await, sql, parameters).await?.into()
            }
        })
    }

    /// Takes sets of parameters, laid end to end.
    pub async fn run_each(&self, sql: &'static Sql, parameters: Vec<Value>) -> Result<Arc<Rows>> {
        Ok(match self {
            Self::Pool(pool, round_trips)
                if parameters.len() <= round_trips::MAX_SETS * sql.parameters =>
            {
                round_trips.run(pool, sql, parameters).await?
            }
            Self::Pool(pool, _) => {
                fetch_each(&mut pool.lease().await?, sql, parameters).await?.into()
            }
            Self::Transaction(lease) => {
                fetch_each(&mut *lease.lock().await, sql, parameters).await?.into()
            }
        })
    }
}

async fn fetch_one_set(
    lease: &mut Lease,
    sql: &'static Sql,
    parameters: Vec<Value>,
) -> Result<Rows> {
    let mut arguments = PgArguments::default();
    for parameter in parameters {
        add(&mut arguments, parameter).map_err(sqlx::Error::Encode)?;
    }
    Ok(fetch(lease, &sql.postgres, arguments).await?.into_iter().map(|row| (0, row)).collect())
}

/// Turns the sets into one array for each parameter.
async fn fetch_each(lease: &mut Lease, sql: &'static Sql, parameters: Vec<Value>) -> Result<Rows> {
    if parameters.is_empty() {
        return fetch_one_set(lease, sql, parameters).await;
    }
    let mut columns = vec![Vec::new(); sql.parameters];
    for (index, parameter) in parameters.into_iter().enumerate() {
        columns[index % sql.parameters].push(parameter);
    }
    let mut arguments = PgArguments::default();
    for column in columns {
        add_array(&mut arguments, &column[0].array_type(), column).map_err(sqlx::Error::Encode)?;
    }
    let with_set = |row: PgRow| Ok((row.try_get::<i64, _>(row.len() - 1)? as usize - 1, row));
    fetch(lease, &sql.postgres_each, arguments).await?.into_iter().map(with_set).collect()
}

async fn fetch(
    lease: &mut Lease,
    text: &'static str,
    arguments: PgArguments,
) -> Result<Vec<PgRow>> {
    lease.run(|it| sqlx::query_with(text, arguments).fetch_all(it).boxed()).await
}

type Encoded = std::result::Result<(), sqlx::error::BoxDynError>;

fn add(arguments: &mut PgArguments, value: Value) -> Encoded {
    match value {
        Value::BigInt(value) => arguments.add(value),
        Value::SmallInt(value) => arguments.add(value),
        Value::Bool(value) => arguments.add(value),
        Value::String(value) => arguments.add(value),
        Value::Bytes(value) => arguments.add(value),
        Value::Array(kind, Some(items)) => add_array(arguments, &kind, *items),
        other => unreachable!("no parameter is {other:?}"),
    }
}

fn add_array(arguments: &mut PgArguments, kind: &ArrayType, items: Vec<Value>) -> Encoded {
    fn typed<T: ValueType>(items: Vec<Value>) -> Vec<T> {
        items.into_iter().map(T::unwrap).collect()
    }
    match kind {
        ArrayType::BigInt => arguments.add(typed::<Option<i64>>(items)),
        ArrayType::SmallInt => arguments.add(typed::<Option<i16>>(items)),
        ArrayType::Bool => arguments.add(typed::<Option<bool>>(items)),
        ArrayType::String => arguments.add(typed::<Option<String>>(items)),
        ArrayType::Bytes => arguments.add(typed::<Option<Vec<u8>>>(items)),
        other => unreachable!("no list holds {other:?}"),
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        // A lost connection, a timed-out or read-only transaction, a rollback, exhausted resources,
        // a database that takes no connections, a shutdown and a failing disk.
        const PASSING: [&str; 8] = ["08", "25P03", "25006", "40", "53", "55", "57", "58"];
        let code = error.as_database_error().and_then(|error| error.code()).unwrap_or_default();
        let transient = PASSING.iter().any(|class| code.starts_with(class))
            || matches!(error, sqlx::Error::Io(_) | sqlx::Error::Tls(_));
        let timed_out = code == "57014";
        Self { cause: Arc::new(error), transient, timed_out }
    }
}
