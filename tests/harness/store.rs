//! A scratch database, and the commands that run on it.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::rc::Rc;

use sea_orm::{ConnectOptions, ConnectionTrait, Database, DatabaseConnection, Statement};
use tempfile::TempDir;
use tokio::process::Command;

use super::{wait_until, without_hanging};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backend {
    Sqlite,
    Postgres,
}

/// A database and a working directory, both removed with the last clone.
#[derive(Clone)]
pub struct Store {
    pub url: String,
    backend: Backend,
    directory: Rc<TempDir>,
    _postgres: Option<Rc<ScratchPostgres>>,
}

impl Store {
    pub async fn new(backend: Backend) -> Self {
        let directory = Rc::new(TempDir::new().unwrap());
        let (url, postgres) = match backend {
            Backend::Sqlite => {
                (format!("sqlite://{}", directory.path().join("test.db").display()), None)
            }
            Backend::Postgres => {
                let postgres = ScratchPostgres::create().await;
                (postgres.url(), Some(Rc::new(postgres)))
            }
        };
        Self { url, backend, directory, _postgres: postgres }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Writes a file that commands can name without a path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// The binary with these arguments, on this database.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = feedloom(self.directory.path(), arguments);
        command.args(["--database-url", &self.url]);
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Finished {
        finish(&mut self.command(arguments)).await
    }

    /// Imports the lines as one file, which must succeed.
    pub async fn import_as(&self, format: &str, lines: &[impl Display]) -> Finished {
        self.write("input.jsonl", json_lines(lines));
        self.run(&["import", "--format", format, "input.jsonl"]).await.expect_code(0)
    }

    pub async fn import(&self, events: &[impl Display]) -> Finished {
        self.import_as("events", events).await
    }

    pub async fn assert_check_passes(&self) {
        self.run(&["check"]).await.expect_code(0);
    }

    /// Goes behind the server's back, to damage the database or to observe it.
    pub async fn execute(&self, sql: &str) -> u64 {
        let connection = connect(&self.direct_url()).await;
        let result = connection.execute_unprepared(sql).await.expect(sql);
        connection.close().await.unwrap();
        result.rows_affected()
    }

    /// The first column of a query, which must be text.
    pub async fn select(&self, sql: &str) -> Vec<String> {
        let connection = connect(&self.direct_url()).await;
        let statement = Statement::from_string(connection.get_database_backend(), sql);
        let rows = connection.query_all_raw(statement).await.expect(sql);
        connection.close().await.unwrap();
        rows.iter().map(|row| row.try_get_by_index(0).unwrap()).collect()
    }

    /// Counts a table's rows, or those of `table WHERE …`.
    pub async fn count_rows(&self, table: &str) -> usize {
        let count = self.select(&format!("SELECT CAST(count(*) AS TEXT) FROM {table}")).await;
        count[0].parse().unwrap()
    }

    /// Runs a statement that takes a lock, which is held until the connection drops.
    pub async fn hold_lock(&self, statement: &str) -> DatabaseConnection {
        let connection = connect(&self.direct_url()).await;
        for sql in ["BEGIN", statement] {
            connection.execute_unprepared(sql).await.expect(sql);
        }
        connection
    }

    pub async fn hold_write_lock(&self) -> DatabaseConnection {
        self.hold_lock("UPDATE head SET store_id = store_id").await
    }

    /// How many sessions wait for a lock. Only PostgreSQL can tell.
    pub async fn lock_waits(&self) -> usize {
        let waiting =
            "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        self.count_rows(waiting).await
    }

    pub async fn someone_waits_for_a_lock(&self) {
        wait_until("a wait for the lock", async || self.lock_waits().await > 0).await;
    }

    /// Whether any column of any row holds this word, as text or among bytes.
    pub async fn holds_word(&self, word: &str) -> bool {
        for table in self.tables().await {
            let condition = match self.backend {
                Backend::Sqlite => {
                    let columns = format!("SELECT name FROM pragma_table_info('{table}')");
                    let holds = |column| {
                        format!("instr(CAST(\"{column}\" AS BLOB), CAST('{word}' AS BLOB))")
                    };
                    Vec::from_iter(self.select(&columns).await.iter().map(holds)).join(" OR ")
                }
                Backend::Postgres => {
                    format!("whole::text ~ ('{word}|' || encode('{word}', 'hex'))")
                }
            };
            if self.count_rows(&format!("\"{table}\" AS whole WHERE {condition}")).await > 0 {
                return true;
            }
        }
        false
    }

    pub async fn tables(&self) -> Vec<String> {
        self.select(match self.backend {
            Backend::Sqlite => {
                "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
            }
            Backend::Postgres => {
                "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'"
            }
        })
        .await
    }

    fn direct_url(&self) -> String {
        match self.backend {
            Backend::Sqlite => format!("{}?mode=rwc", self.url),
            Backend::Postgres => self.url.clone(),
        }
    }
}

async fn connect(url: &str) -> DatabaseConnection {
    let mut options = ConnectOptions::new(url);
    options.max_connections(1);
    Database::connect(options).await.expect("the test database accepts connections")
}

struct ScratchPostgres {
    superuser_url: String,
    name: String,
}

impl ScratchPostgres {
    async fn create() -> Self {
        let superuser_url = std::env::var("FEEDLOOM_TEST_POSTGRES")
            .expect("FEEDLOOM_TEST_POSTGRES holds the URL of a PostgreSQL superuser");
        let name = format!("feedloom_test_{:016x}", rand::random::<u64>());
        let connection = connect(&superuser_url).await;
        connection.execute_unprepared(&format!("CREATE DATABASE {name}")).await.unwrap();
        connection.close().await.unwrap();
        Self { superuser_url, name }
    }

    fn url(&self) -> String {
        let mut url = reqwest::Url::parse(&self.superuser_url).unwrap();
        url.set_path(&self.name);
        url.into()
    }
}

impl Drop for ScratchPostgres {
    fn drop(&mut self) {
        let sql = format!("DROP DATABASE {} WITH (FORCE)", self.name);
        let url = self.superuser_url.clone();
        // The test's own runtime cannot be blocked on from inside.
        let cleanup = std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(async {
                connect(&url).await.execute_unprepared(&sql).await.unwrap();
            });
        });
        if cleanup.join().is_err() {
            eprintln!("left the database {} behind", self.name);
        }
    }
}

/// The binary, free of the developer's settings, and killed when its handle drops.
pub fn feedloom(directory: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_feedloom"));
    for (name, _) in std::env::vars_os() {
        if name == "DATABASE_URL" || name.to_string_lossy().starts_with("FEEDLOOM_") {
            command.env_remove(name);
        }
    }
    command.args(arguments).current_dir(directory).stdin(Stdio::null()).kill_on_drop(true);
    command
}

pub async fn finish(command: &mut Command) -> Finished {
    let output = without_hanging("a command to exit", command.output()).await.unwrap();
    Finished {
        code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

pub async fn simulate(format: &str, events: usize, seed: u64) -> String {
    let (events, seed) = (events.to_string(), seed.to_string());
    let arguments = ["simulate", "--format", format, "--events", &events, "--seed", &seed];
    let directory = TempDir::new().unwrap();
    finish(&mut feedloom(directory.path(), &arguments)).await.expect_code(0).stdout
}

pub fn json_lines(lines: &[impl Display]) -> String {
    lines.iter().map(|line| line.to_string() + "\n").collect()
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Fails with a message and not with a panic or a signal.
    #[track_caller]
    pub fn expect_failure(self) -> Self {
        assert!(matches!(self.code, Some(1 | 2)), "{self:#?}");
        self
    }

    /// The number before `words` in an import's summary.
    #[track_caller]
    pub fn count(&self, words: &str) -> usize {
        let number = self.stdout.match_indices(words).find_map(|(position, _)| {
            let word = self.stdout[..position].split_whitespace().next_back()?;
            word.replace(',', "").parse().ok()
        });
        number.unwrap_or_else(|| panic!("no count of {words:?} in:\n{}", self.stdout))
    }

    /// The counts of the summary's indented lines, one per reason for rejection.
    pub fn counts_by_reason(&self) -> Vec<usize> {
        let reasons = self.stdout.lines().filter(|line| line.starts_with("  "));
        reasons.filter_map(|line| line.split_whitespace().next()?.parse().ok()).collect()
    }
}
