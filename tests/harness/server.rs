//! A running `feedloom serve`.

use std::io::{Read, Seek};
use std::ops::Deref;
use std::process::{ExitStatus, Stdio};

use tempfile::NamedTempFile;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use super::{ADMIN_TOKEN, Backend, Client, Store, without_hanging};

/// Dereferences to an anonymous client.
pub struct Server {
    client: Client,
    child: Child,
    // Kept open, so that printing does not fail in the server.
    _stdout: Lines<BufReader<ChildStdout>>,
    log: Log,
    pub store: Store,
}

impl Server {
    /// Serves a new, empty database.
    pub async fn start(backend: Backend) -> Self {
        Store::new(backend).await.serve().await
    }

    /// Runs a command that serves, and waits for the address that it prints.
    pub async fn spawn(store: &Store, command: &mut Command) -> Self {
        let log = Log(NamedTempFile::new().unwrap());
        command.stdout(Stdio::piped()).stderr(log.0.reopen().unwrap());
        let mut child = command.spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap()).lines();
        let address = without_hanging("the server to listen", async {
            loop {
                let line = stdout.next_line().await.unwrap().expect("the server keeps running");
                if let Some((_, url)) = line.split_once("http://")
                    && let Some((address, _)) = url.split_once("/graphql")
                {
                    break address.to_owned();
                }
            }
        })
        .await;
        Self { client: Client::new(address), child, _stdout: stdout, log, store: store.clone() }
    }

    /// Stops the process as a crash would, with no chance to clean up.
    pub async fn kill(mut self) -> Store {
        self.child.kill().await.unwrap();
        self.store
    }

    /// Sends a signal such as `TERM` or `STOP`.
    pub fn signal(&self, name: &str) {
        let pid = self.child.id().expect("the server is running").to_string();
        let status = std::process::Command::new("kill").args(["-s", name, &pid]).status();
        assert!(status.unwrap().success(), "kill -s {name} failed");
    }

    /// Waits for the process to end by itself.
    pub async fn exit(&mut self) -> ExitStatus {
        without_hanging("the server to exit", self.child.wait()).await.unwrap()
    }

    pub async fn kill_and_restart(self) -> Self {
        self.kill().await.serve().await
    }

    pub fn log(&mut self) -> String {
        self.log.read()
    }
}

impl Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Store {
    pub async fn serve(&self) -> Server {
        self.serve_with(&[]).await
    }

    pub async fn serve_with(&self, flags: &[&str]) -> Server {
        Server::spawn(self, self.serve_command().args(flags)).await
    }

    pub async fn serve_given(&self, given: Given, settings: &[(&str, usize)]) -> Server {
        let mut command = self.serve_command();
        given.apply(self, &mut command, settings);
        Server::spawn(self, &mut command).await
    }

    pub fn serve_command(&self) -> Command {
        let mut command = self.command(&["serve", "--listen", "127.0.0.1:0"]);
        command.env("FEEDLOOM_ADMIN_TOKEN", ADMIN_TOKEN).env("FEEDLOOM_RATE_LIMIT", "0");
        command
    }
}

/// The ways to give a setting.
#[derive(Clone, Copy, Debug)]
pub enum Given {
    /// Not at all, as it is expected to be the default.
    ByDefault,
    Flag,
    Variable,
    File,
}

impl Given {
    pub const EXPLICITLY: [Self; 3] = [Self::Flag, Self::Variable, Self::File];

    /// Each way, with the value that it should lead to.
    pub fn each<T: Copy>(default: T, other: T) -> [(Self, T); 4] {
        [
            (Self::ByDefault, default),
            (Self::Flag, other),
            (Self::Variable, other),
            (Self::File, other),
        ]
    }

    /// Gives the command these settings, each named by its key in the file.
    pub fn apply(self, store: &Store, command: &mut Command, settings: &[(&str, usize)]) {
        let mut file = String::new();
        for (key, value) in settings {
            match self {
                Self::ByDefault => {}
                Self::Flag => _ = command.arg(format!("--{}={value}", key.replace('_', "-"))),
                Self::Variable => {
                    command.env(format!("FEEDLOOM_{}", key.to_uppercase()), value.to_string());
                }
                Self::File => file += &format!("{key} = {value}\n"),
            }
        }
        if !file.is_empty() {
            store.write("given.toml", file);
            command.args(["--config", "given.toml"]);
        }
    }
}

/// The server's standard error, shown when a test fails.
struct Log(NamedTempFile);

impl Log {
    fn read(&mut self) -> String {
        let mut text = String::new();
        let read = self.0.rewind().and_then(|()| self.0.read_to_string(&mut text));
        read.map_or_else(|error| format!("unreadable: {error}"), |_| text)
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- server log ---\n{}", self.read());
        }
    }
}
