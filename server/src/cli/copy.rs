//! `feedloom copy` and `feedloom backup`.

use std::path::Path;

use anyhow::{Context, ensure};
use indicatif::{HumanBytes, HumanCount};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use tempfile::TempPath;

use super::settings::Settings;
use crate::index;
use crate::store::Store;

pub async fn run(settings: &Settings, target_url: &str) -> anyhow::Result<()> {
    let source = Store::open_existing(&settings.database_url).await?;
    let target = Store::open(target_url).await.context("the target")?;
    let rows = HumanCount(index::copy(&source, &target).await? as u64);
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
        .prefix("unfinished-backup-")
        .tempdir_in(folder)
        .with_context(|| format!("cannot write {name}"))?;
    let draft = scratch.path().join("draft");
    write_draft(&Store::open_existing(&settings.database_url).await?, &draft).await?;
    // SQLite folds its log into the file on closing, and says nothing if it cannot.
    ensure!(!scratch.path().join("draft-wal").exists(), "cannot finish {name}; is the disk full?");
    TempPath::try_from_path(draft)?
        .persist_noclobber(&file)
        .with_context(|| format!("cannot write {name}"))?;
    #[cfg(unix)]
    std::fs::File::open(folder)?.sync_all()?;
    println!("Wrote {} to {name}.", HumanBytes(file.metadata()?.len()));
    Ok(())
}

async fn write_draft(source: &Store, file: &Path) -> anyhow::Result<()> {
    let is_cloned = source.clone_file(file)?;
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let draft = Store::open(&format!("sqlite://{path}")).await?;
    if !is_cloned {
        index::copy(source, &draft).await?;
    }
    Ok(index::refuse_old_cursors(&draft).await?)
}
