//! Running the peers, which are Node programs.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use super::repository;

const DRIVERS: &str = "bench/peers/node";
/// It holds the AppView's packages, and the Node that the checks install if the system's is too old.
const SERVICE_TESTS: &str = "tests/services";

fn command(program: &str) -> Result<Command> {
    let (tools, path) =
        (repository().join(SERVICE_TESTS).join(".tools/bin"), std::env::var_os("PATH"));
    let folders = std::iter::once(tools).chain(path.iter().flat_map(std::env::split_paths));
    let mut command = Command::new(program);
    command.env("PATH", std::env::join_paths(folders)?).kill_on_drop(true);
    Ok(command)
}

async fn install_if_missing(folder: &Path) -> Result<()> {
    // npm writes this file last.
    if !folder.join("node_modules/.package-lock.json").exists() {
        let status = command("npm")?.arg("ci").current_dir(folder).status().await;
        let status = status.context("the peers need npm, and Node 22.19 or later")?;
        ensure!(status.success(), "`npm ci` failed in {}", folder.display());
    }
    Ok(())
}

pub async fn install_missing_packages() -> Result<()> {
    install_if_missing(&repository().join(DRIVERS)).await?;
    install_if_missing(&repository().join(SERVICE_TESTS)).await
}

/// Runs one of the drivers in production mode, with its output piped.
pub fn driver(script: &str) -> Result<Command> {
    let mut command = command("node")?;
    command.arg("--no-deprecation").arg(repository().join(DRIVERS).join(script));
    command.env("NODE_ENV", "production").env("GRAPHILE_ENV", "production").stdout(Stdio::piped());
    Ok(command)
}
