//! A PostgreSQL cluster of the test's own, which it may stop and replicate.

use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

/// Stopped and removed when it drops.
pub struct Cluster {
    directory: TempDir,
    port: u16,
}

impl Cluster {
    pub fn primary() -> Self {
        let cluster = Self::empty();
        let options = "--username feedloom --auth trust --encoding UTF8 --locale C.UTF-8 --no-sync";
        run(cluster.command("initdb").args(options.split(' ')));
        cluster.start();
        cluster
    }

    /// A new streaming replica of this cluster.
    pub fn replica(&self) -> Self {
        let replica = Self::empty();
        let options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--dbname"];
        run(replica.command("pg_basebackup").args(options).arg(self.url()));
        replica.start();
        replica
    }

    pub fn url(&self) -> String {
        format!("postgres://feedloom@127.0.0.1:{}/postgres", self.port)
    }

    pub fn start(&self) {
        let options = format!(
            "-h 127.0.0.1 -p {} -k '' -c fsync=off -c wal_retrieve_retry_interval=100ms",
            self.port
        );
        let log = self.directory.path().join("log");
        run(self.command("pg_ctl").args(["start", "--options", &options, "--log"]).arg(log));
    }

    pub fn stop(&self) {
        run(self.command("pg_ctl").args(["stop", "--mode", "fast"]));
    }

    fn empty() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let cluster = Self { directory: TempDir::new().unwrap(), port };
        if is_root() {
            run(Command::new("chown").arg("postgres").arg(cluster.directory.path()));
        }
        cluster
    }

    /// PostgreSQL refuses to run as root, and its own user may be unable to enter the checkout.
    fn command(&self, program: &str) -> Command {
        let program = newest_programs().join(program);
        let mut command = Command::new(if is_root() { "runuser".into() } else { program.clone() });
        if is_root() {
            command.args(["-u", "postgres", "--"]).arg(program);
        }
        command.current_dir("/").arg("--pgdata").arg(self.directory.path().join("data"));
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // It may have been stopped already.
        self.command("pg_ctl").args(["stop", "--mode", "immediate"]).output().ok();
    }
}

fn is_root() -> bool {
    tempfile::tempfile().unwrap().metadata().unwrap().uid() == 0
}

/// Debian keeps the server's programs off the PATH. Elsewhere this is empty, so the PATH is searched.
fn newest_programs() -> PathBuf {
    let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let newest = versions
        .filter(|version| version.path().join("bin/initdb").exists())
        .max_by_key(|version| version.file_name().to_string_lossy().parse::<u32>().ok());
    newest.map(|version| version.path().join("bin")).unwrap_or_default()
}

/// Runs a program of the system, which must succeed.
#[track_caller]
pub fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}
