//! Scratch databases, and the `feedloom` processes that use them.

use std::fs::File;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use sea_orm::{ConnectionTrait, DatabaseConnection, Statement};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

/// `FEEDLOOM_BIN` names another build to time.
static BINARY: LazyLock<String> = LazyLock::new(|| {
    std::env::var("FEEDLOOM_BIN").unwrap_or_else(|_| env!("CARGO_BIN_EXE_feedloom").into())
});
pub const ADMIN_TOKEN: &str = "benchmark";
const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

pub enum Database {
    Sqlite(PathBuf),
    Postgres { server: reqwest::Url, name: String },
}

impl Database {
    pub async fn create(postgres: Option<&str>, scratch: &Path, name: &str) -> Result<Self> {
        let Some(server) = postgres else {
            return Ok(Self::Sqlite(scratch.join(format!("{name}.db"))));
        };
        let server: reqwest::Url = server.parse()?;
        ensure!(
            matches!(server.host_str(), Some("127.0.0.1" | "localhost" | "[::1]")),
            "PostgreSQL must be on loopback"
        );
        let name = format!("feedloom_bench_{}_{name}", std::process::id());
        sea_orm::Database::connect(server.as_str())
            .await?
            .execute_unprepared(&format!("CREATE DATABASE {name}"))
            .await?;
        Ok(Self::Postgres { server, name })
    }

    pub fn url(&self) -> String {
        match self {
            Self::Sqlite(path) => format!("sqlite://{}", path.display()),
            Self::Postgres { server, name } => {
                let mut url = server.clone();
                url.set_path(name);
                url.into()
            }
        }
    }

    pub async fn connect(&self) -> Result<DatabaseConnection> {
        Ok(sea_orm::Database::connect(self.url()).await?)
    }

    /// On disk, without the write-ahead log.
    pub async fn megabytes(&self) -> Result<u64> {
        self.size("", "SELECT pg_database_size(current_database())").await
    }

    /// PostgreSQL has one log for all its databases.
    pub async fn log_megabytes(&self) -> Result<u64> {
        self.size("-wal", "SELECT sum(size)::bigint FROM pg_ls_waldir()").await
    }

    async fn size(&self, sqlite_suffix: &str, postgres_query: &str) -> Result<u64> {
        let bytes = match self {
            Self::Sqlite(path) => {
                std::fs::metadata(format!("{}{sqlite_suffix}", path.display()))?.len()
            }
            Self::Postgres { .. } => select_number(&self.connect().await?, postgres_query).await?,
        };
        Ok(bytes / 1_000_000)
    }

    pub async fn remove(self) -> Result<()> {
        match self {
            Self::Sqlite(path) => std::fs::remove_file(path)?,
            Self::Postgres { server, name } => {
                let drop = format!("DROP DATABASE {name} WITH (FORCE)");
                sea_orm::Database::connect(server.as_str())
                    .await?
                    .execute_unprepared(&drop)
                    .await?;
            }
        }
        Ok(())
    }
}

pub async fn select_number(connection: &DatabaseConnection, query: &str) -> Result<u64> {
    let query = Statement::from_string(connection.get_database_backend(), query);
    let row = connection.query_one_raw(query).await?.context("no row")?;
    Ok(row.try_get_by_index::<i64>(0)?.try_into()?)
}

pub fn simulate(format: &str, events: usize, seed: u64, file: &Path) -> Result<()> {
    let arguments = [
        "simulate",
        "--format",
        format,
        "--events",
        &events.to_string(),
        "--seed",
        &seed.to_string(),
    ];
    ensure!(
        std::process::Command::new(&*BINARY)
            .args(arguments)
            .stdout(File::create(file)?)
            .status()?
            .success()
    );
    Ok(())
}

fn command(database: &Database, arguments: &[&str]) -> Command {
    configured(Command::new(&*BINARY), database, arguments)
}

fn configured(mut command: Command, database: &Database, arguments: &[&str]) -> Command {
    command
        .args(arguments)
        .args(["--database-url", &database.url()])
        .env_clear()
        .env("FEEDLOOM_ADMIN_TOKEN", ADMIN_TOKEN);
    command.stdout(Stdio::piped()).kill_on_drop(true);
    command
}

/// The most memory that the process has held.
fn peak_megabytes(process: Option<u32>) -> u64 {
    memory_megabytes(process, "VmHWM:")
}

/// As Linux reports it. Zero elsewhere.
fn memory_megabytes(process: Option<u32>, field: &str) -> u64 {
    let status = process
        .and_then(|id| std::fs::read_to_string(format!("/proc/{id}/status")).ok())
        .unwrap_or_default();
    let kibibytes = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB")?.parse::<u64>().ok());
    kibibytes.unwrap_or(0) * 1024 / 1_000_000
}

pub struct Finished {
    pub seconds: f64,
    pub peak_megabytes: u64,
    pub output: String,
}

pub async fn run(database: &Database, arguments: &[&str]) -> Result<Finished> {
    let started = Instant::now();
    let child = command(database, arguments).stderr(Stdio::piped()).spawn()?;
    let (id, mut peak) = (child.id(), 0);
    let mut finished = std::pin::pin!(child.wait_with_output());
    let output = loop {
        match tokio::time::timeout(Duration::from_millis(20), &mut finished).await {
            Ok(output) => break output?,
            Err(_) => peak = peak.max(peak_megabytes(id)),
        }
    };
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    ensure!(output.status.success(), "{arguments:?} failed: {stdout}{stderr}");
    Ok(Finished { seconds: started.elapsed().as_secs_f64(), peak_megabytes: peak, output: stdout })
}

/// Fails if any event is rejected.
pub async fn import(database: &Database, format: &str, file: &Path) -> Result<Finished> {
    let run = run(database, &["import", "--format", format, &file.to_string_lossy()]).await?;
    ensure!(run.output.contains(" 0 rejected"), "the import left events out: {}", run.output);
    Ok(run)
}

pub struct Server {
    child: Child,
    pub address: SocketAddr,
    pub ready_in: Duration,
}

impl Server {
    pub async fn start(database: &Database, flags: &[&str]) -> Result<Self> {
        Self::spawn(command(database, &SERVE).args(["--rate-limit", "0"]).args(flags)).await
    }

    /// With every default limit, and aborting if it allocates more than this.
    pub async fn start_capped(database: &Database, megabytes: u64) -> Result<Self> {
        // Linux ignores a limit on resident memory, and one on addresses counts mapped files.
        let mut prlimit = Command::new("prlimit");
        prlimit.arg(format!("--data={}", megabytes * 1_000_000)).arg(&*BINARY);
        Self::spawn(&mut configured(prlimit, database, &SERVE)).await
    }

    async fn spawn(command: &mut Command) -> Result<Self> {
        let started = Instant::now();
        let mut child = command.spawn()?;
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().context("no pipe")?).read_line(&mut line).await?;
        let address = line.split('/').nth(2).context("the server printed no URL")?.parse()?;
        Ok(Self { child, address, ready_in: started.elapsed() })
    }

    pub fn peak_megabytes(&self) -> u64 {
        peak_megabytes(self.child.id())
    }

    pub fn resident_megabytes(&self) -> u64 {
        memory_megabytes(self.child.id(), "VmRSS:")
    }

    /// `name` is as `kill` takes it, such as `STOP`.
    pub async fn signal(&self, name: &str) -> Result<()> {
        let id = self.child.id().context("the server has ended")?.to_string();
        ensure!(Command::new("kill").args(["-s", name, &id]).status().await?.success());
        Ok(())
    }
}
