//! Choosing one process for a job that must not run twice, such as sending mail.

use std::fs::File;
use std::time::Duration;

use sea_orm::sqlx::{self, Connection, PgConnection};
use tokio::time::{sleep, timeout};

use super::{Backend, Store};

const POLL: Duration = Duration::from_millis(500);
/// The leader gives up after this, well before PostgreSQL would give its lock to another.
const PING_TIMEOUT: Duration = Duration::from_secs(3);
/// A frozen leader sends no pings, so PostgreSQL ends its session and frees the lock.
const SESSION: &str = "SET idle_session_timeout = '6s'";

/// The lock is freed when this is dropped or its process dies.
enum Lead {
    File(#[expect(dead_code, reason = "held only for its lock")] File),
    Session(PgConnection),
}

impl Store {
    /// Runs `work` whenever this process has the lead in `job`, until `work` ends.
    pub async fn lead<T>(&self, job: &str, work: impl AsyncFn() -> T) -> T {
        let mut last_fault = String::new();
        loop {
            match self.wait_for_lead(job).await {
                Ok(lead) => tokio::select! {
                    result = work() => return result,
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
                let mut connection = pool.acquire().await?.detach();
                sqlx::raw_sql(SESSION).execute(&mut connection).await?;
                let lock = || {
                    sqlx::query_scalar::<_, bool>(
                        "SELECT pg_try_advisory_lock(hashtextextended($1, 0))",
                    )
                    .bind(job)
                };
                while !lock().fetch_one(&mut connection).await? {
                    sleep(POLL).await;
                }
                Ok(Lead::Session(connection))
            }
        }
    }
}

impl Lead {
    async fn lost(mut self) {
        let Self::Session(connection) = &mut self else { return std::future::pending().await };
        while let Ok(Ok(())) = timeout(PING_TIMEOUT, connection.ping()).await {
            sleep(POLL).await;
        }
    }
}
