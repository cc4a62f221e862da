//! The three stores of the data set: loading them, and keeping them between runs.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, bail};
use feedloom::simulate::wire;
use sea_orm::{ConnectionTrait, DbBackend, Statement};

use super::dataset::Dataset;
use super::{Peers, postgraphile};
use crate::process::{self, Database};

/// Scratch stores, which a run may write to.
pub struct Stores {
    pub sqlite: Database,
    pub postgres: Database,
    pub postgraphile: Database,
}

impl Stores {
    pub async fn create(peers: &Peers<'_>) -> Result<Self> {
        Ok(Self {
            sqlite: peers.sqlite("pages").await?,
            postgres: peers.postgres("pages").await?,
            postgraphile: peers.postgres("postgraphile").await?,
        })
    }

    pub async fn fill(&self, peers: &Peers<'_>, dataset: &Dataset) -> Result<()> {
        let (options, posts) = (peers.options, dataset.posts);
        let fill = async |store, name, reload, load: Load<'_>| {
            let kept = options.keep.as_ref().map(|folder| kept(store, folder, name, posts));
            copy_or_load(store, kept, reload, load).await
        };
        let events = peers.scratch.join("dataset.jsonl");
        let import = Box::pin(import(&self.sqlite, dataset, &events));
        fill(&self.sqlite, "feedloom", options.reload, import).await?;
        let copy = Box::pin(copy(&self.sqlite, &self.postgres));
        fill(&self.postgres, "feedloom", options.reload, copy).await?;
        let load = Box::pin(postgraphile::load(&self.postgraphile, dataset));
        fill(&self.postgraphile, "postgraphile", false, load).await
    }

    pub async fn remove(self) -> Result<()> {
        self.postgres.remove().await?;
        self.postgraphile.remove().await?;
        self.sqlite.remove().await
    }
}

/// Fills a store. It is never started if a kept one can be copied.
type Load<'a> = futures_util::future::LocalBoxFuture<'a, Result<()>>;

/// It is quicker than importing again.
pub async fn copy(from: &Database, to: &Database) -> Result<()> {
    process::run(from, &["copy", "--to", &to.url()]).await.map(drop)
}

pub async fn vacuum(store: &Database) -> Result<()> {
    if let Database::Postgres { .. } = store {
        let connection = store.connect().await?;
        connection.execute_unprepared("VACUUM (FREEZE, ANALYZE)").await?;
        connection.close().await?;
    }
    Ok(())
}

pub async fn import(store: &Database, dataset: &Dataset, file: &Path) -> Result<()> {
    let mut events = BufWriter::new(File::create(file)?);
    dataset.history(|act| wire::write_lines(&mut events, act.events()))?;
    events.into_inner()?;
    process::import(store, "events", file).await?;
    Ok(std::fs::remove_file(file)?)
}

/// Where `store` is kept: in the folder, or on its own server.
fn kept(store: &Database, folder: &Path, name: &str, posts: usize) -> Database {
    let name = format!("feedloom_peers_{name}_{posts}");
    match store {
        Database::Sqlite(_) => Database::Sqlite(folder.join(name).with_extension("db")),
        Database::Postgres { server, .. } => Database::Postgres { server: server.clone(), name },
    }
}

/// A kept store is only ever copied, so that every run starts from the same state.
async fn copy_or_load(
    store: &Database,
    kept: Option<Database>,
    reload: bool,
    load: Load<'_>,
) -> Result<()> {
    if let Some(kept) = &kept
        && !reload
        && exists(kept).await?
    {
        return replace(store, kept).await;
    }
    let started = Instant::now();
    load.await?;
    vacuum(store).await?;
    eprintln!("Loaded a store in {:.0} s.", started.elapsed().as_secs_f64());
    match kept {
        Some(kept) => replace(&kept, store).await,
        None => Ok(()),
    }
}

async fn exists(store: &Database) -> Result<bool> {
    match store {
        Database::Sqlite(path) => Ok(path.exists()),
        Database::Postgres { server, name } => {
            let sql = "SELECT FROM pg_database WHERE datname = $1";
            let find = Statement::from_sql_and_values(DbBackend::Postgres, sql, [name.into()]);
            let connection = sea_orm::Database::connect(server.as_str()).await?;
            Ok(connection.query_one_raw(find).await?.is_some())
        }
    }
}

/// Makes `target` a copy of `source`. An interrupted copy leaves no part of one.
async fn replace(target: &Database, source: &Database) -> Result<()> {
    match (target, source) {
        (Database::Sqlite(target), Database::Sqlite(source)) => {
            // It moves what is left in the write-ahead log into the file.
            rusqlite::Connection::open(source)?.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
            let partial = target.with_extension("partial");
            std::fs::copy(source, &partial)?;
            // Otherwise the kernel writes it out during the timing.
            File::open(&partial)?.sync_all()?;
            std::fs::rename(partial, target)?;
        }
        (Database::Postgres { server, name: target }, Database::Postgres { name: source, .. }) => {
            let connection = sea_orm::Database::connect(server.as_str()).await?;
            for statement in [
                format!("DROP DATABASE IF EXISTS {target}"),
                format!("CREATE DATABASE {target} TEMPLATE {source} STRATEGY FILE_COPY"),
            ] {
                connection.execute_unprepared(&statement).await?;
            }
        }
        _ => bail!("the stores are of different kinds"),
    }
    Ok(())
}
