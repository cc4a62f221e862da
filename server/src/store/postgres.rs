//! The PostgreSQL driver.

use std::sync::Arc;
use std::time::Duration;

use sea_orm::sea_query::{ArrayType, ValueType};
use sea_orm::sqlx::postgres::{PgArguments, PgConnectOptions, PgPoolOptions, PgRow};
use sea_orm::sqlx::{
    self, Arguments, AssertSqlSafe, ConnectOptions, Connection, PgPool, PgTransaction,
};
use sea_orm::{SqlxPostgresConnector, Value};
use tokio::sync::Mutex;

use super::{Error, Result, Sql, migrate};

const CONNECTIONS: u32 = 8;
const CONNECTION_WAIT: Duration = Duration::from_secs(10);
/// A connection that has been idle for longer is tested first, as the database may have restarted.
const TRUSTED_IDLE: Duration = Duration::from_secs(1);

/// Every statement is written for one index. Tables grow faster than their statistics during an
/// import, and a plan cached while a table was small would scan all of it from then on.
const PLANNER: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; \
    SET enable_mergejoin = off; SET enable_sort = off; SET jit = off; \
    SET plan_cache_mode = force_generic_plan; SET client_min_messages = warning";

pub async fn open(url: &str, create: bool) -> anyhow::Result<PgPool> {
    let pool = pool(reach(url).await?, Duration::ZERO);
    migrate::run(&SqlxPostgresConnector::from_sqlx_postgres_pool(pool.clone()), create).await?;
    Ok(pool)
}

/// Connects once, as a pool would retry a refused connection and then report only that it timed out.
pub async fn reach(url: &str) -> anyhow::Result<PgConnectOptions> {
    let options = url.parse::<PgConnectOptions>()?.disable_statement_logging();
    options.connect().await?.close().await?;
    Ok(options)
}

/// A `statement_limit` of zero is none.
pub fn pool(options: PgConnectOptions, statement_limit: Duration) -> PgPool {
    let session = format!("{PLANNER}; SET statement_timeout = {}", milliseconds(statement_limit));
    // Short of the limit, so that a database which is down is not taken for a slow query.
    let wait = if statement_limit.is_zero() {
        CONNECTION_WAIT
    } else {
        CONNECTION_WAIT.min(statement_limit / 2)
    };
    PgPoolOptions::new()
        .max_connections(CONNECTIONS)
        .acquire_timeout(wait)
        .test_before_acquire(false)
        .before_acquire(|connection, state| {
            Box::pin(
                async move { Ok(state.idle_for < TRUSTED_IDLE || connection.ping().await.is_ok()) },
            )
        })
        .after_connect(move |connection, _| {
            let session = sqlx::raw_sql(AssertSqlSafe(session.clone()));
            Box::pin(async move { session.execute(connection).await.map(drop) })
        })
        .connect_lazy_with(options)
}

pub async fn begin_write(pool: &PgPool, patience: Duration) -> Result<PgTransaction<'static>> {
    let patience = milliseconds(patience);
    // The second limit is for a process that froze while rows were on their way to it.
    let begin = format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = {patience}; \
         SET LOCAL tcp_user_timeout = {patience}; SELECT 1 FROM head FOR UPDATE"
    );
    Ok(pool.begin_with(AssertSqlSafe(begin)).await?)
}

fn milliseconds(span: Duration) -> i32 {
    span.as_millis().try_into().unwrap_or(i32::MAX)
}

pub enum Session {
    Pool(PgPool),
    Transaction(Box<Mutex<PgTransaction<'static>>>),
}

impl Session {
    pub async fn run(&self, sql: &'static Sql, parameters: Vec<Value>) -> Result<Vec<PgRow>> {
        let mut arguments = PgArguments::default();
        for parameter in parameters {
            add(&mut arguments, parameter).map_err(sqlx::Error::Encode)?;
        }
        self.fetch(&sql.postgres, arguments).await
    }

    /// Turns sets of parameters, laid end to end, into one array for each parameter.
    pub async fn run_each(&self, sql: &'static Sql, parameters: Vec<Value>) -> Result<Vec<PgRow>> {
        let mut columns = vec![Vec::new(); sql.parameters];
        for (index, parameter) in parameters.into_iter().enumerate() {
            columns[index % sql.parameters].push(parameter);
        }
        let mut arguments = PgArguments::default();
        for column in columns {
            add_array(&mut arguments, &column[0].array_type(), column)
                .map_err(sqlx::Error::Encode)?;
        }
        self.fetch(&sql.postgres_each, arguments).await
    }

    async fn fetch(&self, text: &'static str, arguments: PgArguments) -> Result<Vec<PgRow>> {
        let query = sqlx::query_with(text, arguments);
        Ok(match self {
            Self::Pool(pool) => query.fetch_all(pool).await?,
            Self::Transaction(transaction) => {
                query.fetch_all(&mut **transaction.lock().await).await?
            }
        })
    }

    pub async fn commit(self) -> Result<()> {
        if let Self::Transaction(transaction) = self {
            transaction.into_inner().commit().await?;
        }
        Ok(())
    }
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
            || matches!(
                error,
                sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::PoolTimedOut
            );
        let timed_out = code == "57014";
        Self { cause: Arc::new(error), transient, timed_out }
    }
}
