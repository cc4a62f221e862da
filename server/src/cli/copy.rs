//! `feedloom copy` and `feedloom backup`.

use std::path::Path;

use anyhow::{Context, ensure};
use indicatif::HumanCount;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use tempfile::TempPath;

use super::settings::Settings;
use crate::index::{self, Cursors};
use crate::store::Store;

pub async fn run(settings: &Settings, target_url: &str) -> anyhow::Result<()> {
    let rows = copy(settings, target_url, Cursors::Kept).await?;
    println!("Copied {rows} rows.");
    Ok(())
}

/// The file appears only once it is whole.
pub async fn back_up(settings: &Settings, file: &Path) -> anyhow::Result<()> {
    let (file, name) = (std::path::absolute(file)?, file.display());
    ensure!(!file.exists(), "{name} exists already; name a new file");
    let mut log = file.clone().into_os_string();
    log.push("-wal");
    ensure!(
        !Path::new(&log).exists(),
        "{name}-wal is another database's log, and would damage the backup; remove it"
    );
    let folder = file.parent().unwrap_or(&file);
    let scratch = tempfile::Builder::new()
        .prefix(".feedloom-backup-")
        .tempdir_in(folder)
        .with_context(|| format!("cannot write {name}"))?;
    let draft = scratch.path().join("draft");
    let path = percent_encode(draft.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let rows = copy(settings, &format!("sqlite://{path}"), Cursors::Refused).await?;
    // SQLite folds its log into the file on closing, and says nothing if it cannot.
    ensure!(!scratch.path().join("draft-wal").exists(), "cannot finish {name}; is the disk full?");
    TempPath::try_from_path(draft)?
        .persist_noclobber(&file)
        .with_context(|| format!("cannot write {name}"))?;
    #[cfg(unix)]
    std::fs::File::open(folder)?.sync_all()?;
    println!("Copied {rows} rows to {name}.");
    Ok(())
}

async fn copy(
    settings: &Settings,
    target_url: &str,
    cursors: Cursors,
) -> anyhow::Result<HumanCount> {
    let source = Store::open_existing(&settings.database_url).await?;
    let target = Store::open(target_url).await.context("the target")?;
    Ok(HumanCount(index::copy(&source, &target, cursors).await? as u64))
}
