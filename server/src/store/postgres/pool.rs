//! Connections to PostgreSQL. sqlx's own pool spends a round trip on each one that is given back,
//! and waits for ever on one that has gone silent.

use std::time::Duration;

use deadpool::managed::{self, Manager, Metrics, Object, PoolError, RecycleError, RecycleResult};
use futures_util::future::BoxFuture;
use sea_orm::sqlx::postgres::PgConnectOptions;
use sea_orm::sqlx::{self, AssertSqlSafe, ConnectOptions, Connection, PgConnection};
use tokio::runtime::Handle;
use tokio::time::timeout;

use super::milliseconds;
use crate::store::{Error, Result};

const CONNECTIONS: usize = 8;
const CONNECTION_WAIT: Duration = Duration::from_secs(10);
/// A connection that has been idle for longer is tested first, as the database may have restarted.
const TRUSTED_IDLE: Duration = Duration::from_secs(1);
const PING_WAIT: Duration = Duration::from_secs(1);
/// Every statement is written for one index. Tables grow faster than their statistics during an
/// import, and a plan cached while a table was small would scan all of it from then on.
const PLANNER: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; \
    SET enable_mergejoin = off; SET enable_sort = off; SET jit = off; \
    SET plan_cache_mode = force_generic_plan; SET client_min_messages = error";

struct Connector {
    options: PgConnectOptions,
    statement_limit: Duration,
}

impl Manager for Connector {
    type Type = PgConnection;
    type Error = sqlx::Error;

    async fn create(&self) -> sqlx::Result<PgConnection> {
        // Boxed, or every future that may reach the database would carry its 6 KB, and copy them.
        let mut connection = Box::pin(self.options.connect()).await?;
        let session =
            format!("{PLANNER}; SET statement_timeout = {}", milliseconds(self.statement_limit));
        sqlx::raw_sql(AssertSqlSafe(session)).execute(&mut connection).await?;
        Ok(connection)
    }

    async fn recycle(
        &self,
        connection: &mut PgConnection,
        metrics: &Metrics,
    ) -> RecycleResult<sqlx::Error> {
        if metrics.last_used() < TRUSTED_IDLE {
            return Ok(());
        }
        Ok(timeout(PING_WAIT, connection.ping())
            .await
            .map_err(|_| RecycleError::message("silent"))??)
    }
}

#[derive(Clone)]
pub struct Pool {
    connections: managed::Pool<Connector>,
    /// A connection that takes longer than this to answer is given up.
    pub patience: Duration,
}

impl Pool {
    /// PostgreSQL cancels a statement at `statement_limit`, unless that is zero.
    pub fn new(options: PgConnectOptions, statement_limit: Duration) -> Self {
        let connections =
            managed::Pool::builder(Connector { options, statement_limit }).max_size(CONNECTIONS);
        Self {
            connections: connections.build().expect("only a timeout needs a runtime"),
            patience: if statement_limit.is_zero() {
                Duration::MAX
            } else {
                statement_limit.saturating_add(PING_WAIT)
            },
        }
    }

    pub fn options(&self) -> &PgConnectOptions {
        &self.connections.manager().options
    }

    pub async fn lease(&self) -> Result<Lease> {
        // Short of a query's limit, so that a database which is down is not taken for a slow query.
        let limit = Some(self.connections.manager().statement_limit / 2).filter(|it| !it.is_zero());
        let wait = CONNECTION_WAIT.min(limit.unwrap_or(CONNECTION_WAIT));
        match timeout(wait, self.connections.get()).await {
            Ok(Ok(connection)) => {
                Ok(Lease { connection: Some(connection), pool: self.clone(), is_at_rest: true })
            }
            Ok(Err(PoolError::Backend(error))) => Err(error.into()),
            _ => Err(Error::unavailable("no connection to PostgreSQL came in time")),
        }
    }
}

/// A connection out of the pool.
pub struct Lease {
    /// Gone once it has failed.
    connection: Option<Object<Connector>>,
    pool: Pool,
    /// It is in no statement and no transaction, so it can go back as it is.
    pub is_at_rest: bool,
}

impl Lease {
    pub async fn run<T>(
        &mut self,
        statement: impl FnOnce(&mut PgConnection) -> BoxFuture<'_, sqlx::Result<T>>,
    ) -> Result<T> {
        let connection = self
            .connection
            .as_mut()
            .ok_or_else(|| Error::unavailable("the connection has failed"))?;
        let was_at_rest = std::mem::replace(&mut self.is_at_rest, false);
        let error = match timeout(self.pool.patience, statement(connection)).await {
            Ok(Ok(result)) => {
                self.is_at_rest = was_at_rest;
                return Ok(result);
            }
            Ok(Err(error)) => Error::from(error),
            Err(_) => Error::unavailable("PostgreSQL did not answer within database_timeout"),
        };
        if error.transient && !error.timed_out {
            // What broke this connection has probably broken the idle ones too.
            self.connection.take().map(Object::take);
            self.pool.connections.retain(|_, _| false);
        }
        Err(error)
    }
}

impl Drop for Lease {
    /// Keeps its place in the pool until PostgreSQL has finished, so that clients who hang up cannot
    /// start more statements than the pool allows.
    fn drop(&mut self) {
        let Some(connection) = self.connection.take().filter(|_| !self.is_at_rest) else { return };
        let mut connection =
            scopeguard::guard(connection, |unfinished| drop(Object::take(unfinished)));
        let (Ok(runtime), patience) = (Handle::try_current(), self.pool.patience) else { return };
        runtime.spawn(async move {
            if let Ok(Ok(_)) =
                timeout(patience, sqlx::raw_sql("ROLLBACK").execute(&mut **connection)).await
            {
                drop(scopeguard::ScopeGuard::into_inner(connection));
            }
        });
    }
}
