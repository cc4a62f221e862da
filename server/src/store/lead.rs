//! Choosing one process for a job that must not run twice, such as sending mail.

use std::fs::File;
use std::time::Duration;

use anyhow::Context;
use sea_orm::sqlx::{self, ConnectOptions, Connection, PgConnection};
use tokio::time::{sleep, timeout};

use super::{Backend, Result, Session, Store};
use crate::sql;

const POLL: Duration = Duration::from_millis(500);
/// The leader gives up after this, well before PostgreSQL would give its lock to another.
const PING_TIMEOUT: Duration = Duration::from_secs(3);
/// A frozen leader sends no pings, so PostgreSQL ends its session and frees the lock.
const SESSION: &str = "SET idle_session_timeout = '6s'";

/// The lock is freed when this is dropped or its process dies.
enum Lead {
    File(#[expect(dead_code, reason = "held only for its lock")] File),
    Session(PgConnection, i64),
}

/// Shows within a transaction whether a lead still holds. The default always does.
///
/// It is the key of a second lock of the leader's session, which no later leader takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fence(Option<i64>);

impl Fence {
    pub async fn holds(self, transaction: &Session) -> Result<bool> {
        let Some(key) = self.0 else { return Ok(true) };
        let is_free = sql!("SELECT pg_try_advisory_xact_lock($1)");
        Ok(transaction.query(is_free, vec![key.into()], |row| row.boolean()).await? == [false])
    }
}

impl Store {
    /// Runs `work` whenever this process has the lead in `job`, until `work` ends.
    pub async fn lead<T>(&self, job: &str, work: impl AsyncFn(Fence) -> T) -> T {
        let mut last_fault = String::new();
        loop {
            match self.wait_for_lead(job).await {
                Ok(lead) => tokio::select! {
                    result = work(lead.fence()) => return result,
                    () = lead.lost() => tracing::warn!("{job}: this server has lost its lock, and waits for it again"),
                },
                Err(fault) if fault.to_string() != last_fault => {
                    last_fault = fault.to_string();
                    tracing::warn!("{job}: cannot take the lock: {fault}");
                }
                Err(_) => {}
            }
            sleep(POLL).await;
        }
    }

    async fn wait_for_lead(&self, job: &str) -> anyhow::Result<Lead> {
        match &self.backend {
            Backend::Sqlite(database) => {
                let file = File::create(
                    database.beside(&format!("-{}.lock", job.replace([' ', ':'], "-"))),
                )?;
                while file.try_lock().is_err() {
                    sleep(POLL).await;
                }
                Ok(Lead::File(file))
            }
            Backend::Postgres(pool) => {
                let mut connection = promptly(pool.options().connect()).await?;
                promptly(sqlx::raw_sql(SESSION).execute(&mut connection)).await?;
                let lock = || {
                    sqlx::query_scalar::<_, bool>(
                        "SELECT pg_try_advisory_lock(hashtextextended($1, 0))",
                    )
                    .bind(job)
                };
                while !promptly(lock().fetch_one(&mut connection)).await? {
                    sleep(POLL).await;
                }
                let key = rand::random();
                promptly(
                    sqlx::query("SELECT pg_advisory_lock($1)").bind(key).execute(&mut connection),
                )
                .await?;
                Ok(Lead::Session(connection, key))
            }
        }
    }
}

async fn promptly<T>(answer: impl Future<Output = sqlx::Result<T>>) -> anyhow::Result<T> {
    Ok(timeout(PING_TIMEOUT, answer).await.ok().context("PostgreSQL did not answer")??)
}

impl Lead {
    /// A file's lock lasts as long as its process, and needs none.
    fn fence(&self) -> Fence {
        Fence(if let Self::Session(_, key) = self { Some(*key) } else { None })
    }

    async fn lost(mut self) {
        let Self::Session(connection, _) = &mut self else { return std::future::pending().await };
        while promptly(connection.ping()).await.is_ok() {
            sleep(POLL).await;
        }
    }
}
