//! The commands of the `feedloom` binary.

mod backfill;
mod bluesky;
mod chains;
mod check;
mod copy;
mod demo;
mod import;
mod input_limits;
mod serve;
mod settings;
mod simulate;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use tracing_subscriber::EnvFilter;

use self::settings::{DatabaseArgs, ServerSettings};

/// A GraphQL feed server for Hive, Steem, Bluesky and your own app.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The form of the log on standard error. FEEDLOOM_LOG filters it, as in feedloom=debug
    #[arg(
        long,
        global = true,
        value_name = "FORMAT",
        env = "FEEDLOOM_LOG_FORMAT",
        default_value = "text"
    )]
    log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(Subcommand)]
enum Command {
    /// Serve a simulated, continuously active network from a scratch store
    Demo {
        #[command(flatten)]
        server: ServerSettings,
    },
    /// Serve the GraphQL API, the reader and the playground, following any network or labeler that is named
    #[command(
        after_help = "Set FEEDLOOM_ADMIN_TOKEN to allow `publish`, and FEEDLOOM_JWT_SECRET or FEEDLOOM_JWT_PUBLIC_KEY to let your users sign in."
    )]
    Serve(serve::Args),
    /// Load Bluesky repositories, or a chain's accounts and communities, as they are now. It can run beside a server
    Backfill(backfill::Args),
    /// Apply files of events or blocks. It can run beside a server
    Import(import::Args),
    /// Print a simulated network's events
    Simulate(simulate::Args),
    /// Verify every count and list against the underlying rows
    Check {
        #[command(flatten)]
        database: DatabaseArgs,
    },
    /// Write one commit of the store to a new SQLite file. It can run beside a server
    Backup {
        /// The file to make. Serve it as it is, or `copy` it to PostgreSQL
        file: PathBuf,
        #[command(flatten)]
        database: DatabaseArgs,
    },
    /// Copy the whole store to an empty database, as when moving from SQLite to PostgreSQL
    Copy {
        /// sqlite://FILE or postgres://…
        #[arg(long, value_name = "URL", env = "FEEDLOOM_TO", hide_env_values = true)]
        to: String,
        #[command(flatten)]
        database: DatabaseArgs,
    },
    /// Print the GraphQL schema
    Schema,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

pub async fn run() -> ExitCode {
    let Cli { command, log_format } = Cli::parse();
    let filter = EnvFilter::builder()
        .parse_lossy(std::env::var("FEEDLOOM_LOG").unwrap_or("warn,feedloom=info".into()));
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(io::stderr);
    match log_format {
        LogFormat::Text => log.with_ansi(io::stderr().is_terminal()).init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
    match command.run().await {
        Ok(code) => code,
        // Whoever reads our output, such as `head`, has all that they want.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            match log_format {
                LogFormat::Text => eprintln!("feedloom: {}", describe(&error)),
                LogFormat::Json => tracing::error!("{}", describe(&error)),
            }
            ExitCode::FAILURE
        }
    }
}

impl Command {
    async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Demo { server } => demo::run(&server).await?,
            Self::Serve(args) => serve::run(args).await?,
            Self::Backfill(args) => return backfill::run(args).await,
            Self::Import(args) => return import::run(args).await,
            Self::Simulate(args) => simulate::run(&args)?,
            Self::Check { database } => {
                return check::run(&database.settings()?).await;
            }
            Self::Backup { file, database } => copy::back_up(&database.settings()?, &file).await?,
            Self::Copy { to, database } => copy::run(&database.settings()?, &to).await?,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "feedloom", &mut script);
                io::stdout().write_all(&script)?;
            }
            Self::Schema => io::stdout().write_all(crate::graphql::sdl().as_bytes())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The chain of causes, without those that the one before has already quoted.
fn describe(error: &anyhow::Error) -> String {
    let mut causes: Vec<_> = error.chain().map(ToString::to_string).collect();
    causes.dedup_by(|cause, earlier| earlier.contains(cause.as_str()));
    causes.join(": ")
}
