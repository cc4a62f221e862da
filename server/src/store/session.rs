//! Running statements, in or out of a transaction.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use sea_orm::Value;
use sea_orm::sea_query::{ArrayType, ValueType};
use sea_orm::sqlx::{self, Row as _, postgres::PgRow};

use super::{Result, Sql, postgres, sqlite};

/// A way to run statements. Dropping a transaction rolls it back.
pub struct Session {
    driver: Driver,
    statements: AtomicU64,
}

enum Driver {
    Sqlite(sqlite::Session),
    Postgres(postgres::Session),
}

pub enum Row<'a> {
    Sqlite(&'a rusqlite::Row<'a>),
    Postgres(&'a PgRow),
}

/// The parameter for `= ANY($n)`.
pub fn any_of<T: Into<Value> + ValueType>(items: impl IntoIterator<Item = T>) -> Value {
    Value::Array(T::array_type(), Some(Box::new(items.into_iter().map(Into::into).collect())))
}

impl Session {
    fn new(driver: Driver) -> Self {
        Self { driver, statements: AtomicU64::new(0) }
    }

    pub(super) fn sqlite(database: Arc<sqlite::Database>, limit: Option<Duration>) -> Self {
        Self::new(Driver::Sqlite(sqlite::Session::Pool(database, limit)))
    }

    pub(super) fn sqlite_transaction(transaction: sqlite::Transaction) -> Self {
        Self::new(Driver::Sqlite(sqlite::Session::Transaction(Box::new(transaction))))
    }

    pub(super) fn postgres(session: postgres::Session) -> Self {
        Self::new(Driver::Postgres(session))
    }

    pub(super) fn is_postgres(&self) -> bool {
        matches!(self.driver, Driver::Postgres(_))
    }

    /// How many statements this session has run.
    pub fn statements(&self) -> u64 {
        self.statements.load(Ordering::Relaxed)
    }

    fn driver(&self) -> &Driver {
        self.statements.fetch_add(1, Ordering::Relaxed);
        &self.driver
    }

    /// PostgreSQL's futures are boxed here, as every caller would otherwise carry their size.
    pub async fn query<T>(
        &self,
        sql: &'static Sql,
        parameters: Vec<Value>,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        match self.driver() {
            Driver::Sqlite(session) => session.run(sql, &parameters, |_, row| {
                found.push(read(&Row::Sqlite(row))?);
                Ok(())
            })?,
            Driver::Postgres(session) => {
                for (_, row) in Box::pin(session.run(sql, parameters)).await?.iter() {
                    found.push(read(&Row::Postgres(row))?);
                }
            }
        }
        Ok(found)
    }

    /// Runs `sql` for each set of parameters, laid end to end. `read` is told which set found a row.
    pub async fn query_each<T>(
        &self,
        sql: &'static Sql,
        parameters: Vec<Value>,
        read: impl Fn(usize, &Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        if parameters.is_empty() {
            return Ok(found);
        }
        match self.driver() {
            Driver::Sqlite(session) => session.run(sql, &parameters, |set, row| {
                found.push(read(set, &Row::Sqlite(row))?);
                Ok(())
            })?,
            Driver::Postgres(session) => {
                for (set, row) in Box::pin(session.run_each(sql, parameters)).await?.iter() {
                    found.push(read(*set, &Row::Postgres(row))?);
                }
            }
        }
        Ok(found)
    }

    /// Runs a query whose `N` columns are all integers.
    pub async fn integers<const N: usize>(
        &self,
        sql: &'static Sql,
        parameters: Vec<Value>,
    ) -> Result<Vec<[i64; N]>> {
        self.query(sql, parameters, |row| row.integers()).await
    }

    pub async fn execute(&self, sql: &'static Sql, parameters: Vec<Value>) -> Result<()> {
        self.query(sql, parameters, |_| Ok(())).await.map(drop)
    }

    pub async fn commit(self) -> Result<()> {
        match self.driver {
            Driver::Sqlite(session) => session.commit(),
            Driver::Postgres(session) => session.commit().await,
        }
    }
}

impl Row<'_> {
    fn get<T>(&self, index: usize) -> Result<T>
    where
        T: rusqlite::types::FromSql
            + for<'r> sqlx::Decode<'r, sqlx::Postgres>
            + sqlx::Type<sqlx::Postgres>,
    {
        Ok(match self {
            Self::Sqlite(row) => row.get(index)?,
            Self::Postgres(row) => row.try_get(index)?,
        })
    }

    pub fn boolean(&self) -> Result<bool> {
        self.get(0)
    }

    pub fn integers<const N: usize>(&self) -> Result<[i64; N]> {
        let mut integers = [0; N];
        for (index, integer) in integers.iter_mut().enumerate() {
            *integer = self.get(index)?;
        }
        Ok(integers)
    }

    pub(super) fn value(&self, index: usize, kind: &ArrayType) -> Result<Value> {
        Ok(match kind {
            ArrayType::BigInt => Value::BigInt(self.get(index)?),
            ArrayType::SmallInt => Value::SmallInt(self.get(index)?),
            ArrayType::Bool => Value::Bool(self.get(index)?),
            ArrayType::String => Value::String(self.get(index)?),
            ArrayType::Bytes => Value::Bytes(self.get(index)?),
            other => unreachable!("no entity has a column of type {other:?}"),
        })
    }
}
