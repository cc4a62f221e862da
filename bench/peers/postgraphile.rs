//! Loading PostGraphile's database, and starting its server.

use std::fmt::Write;
use std::net::SocketAddr;

use anyhow::{Context, Result};
use feedloom::simulate::account_name;
use sea_orm::ConnectionTrait;
use sea_orm::sqlx::postgres::PgPoolCopyExt;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use super::dataset::{Act, Dataset, HIDING_LABEL, Post, display_name, time_of};
use super::javascript;
use crate::process::Database;

const TABLES: &str = include_str!("node/postgraphile/tables.sql");
const COUNTS: &str = include_str!("node/postgraphile/counts.sql");
const SCHEMA: &str = include_str!("node/postgraphile/schema.sql");

/// Each table's rows, in the text format of `COPY`. No simulated text needs escaping in it.
#[derive(Default)]
struct Rows {
    accounts: String,
    follows: String,
    posts: String,
    mentions: String,
    likes: String,
}

impl Rows {
    fn add(&mut self, act: Act) -> std::fmt::Result {
        match act {
            Act::Profile { account } => {
                let (handle, name) = (account_name(account), display_name(account));
                writeln!(self.accounts, "{account}\t{handle}\t{name}")
            }
            Act::Follow { account, target } => writeln!(self.follows, "{account}\t{target}"),
            Act::Like { account, post } => writeln!(self.likes, "{post}\t{account}"),
            Act::Post(Post { id, author, parent, category, text, mentioned, label }) => {
                if let Some(account) = mentioned {
                    writeln!(self.mentions, "{account}\t{id}")?;
                }
                let parent = parent.map_or(r"\N".into(), |parent| parent.to_string());
                let labels = label.map(|value| format!("({value})")).unwrap_or_default();
                let (at, is_hidden) = (time_of(id), label == Some(HIDING_LABEL));
                writeln!(
                    self.posts,
                    "{id}\t{author}\t{parent}\t{at}\t{category}\t{text}\t{{{labels}}}\t{is_hidden}"
                )
            }
        }
    }
}

pub async fn load(database: &Database, dataset: &Dataset) -> Result<()> {
    let mut rows = Rows::default();
    dataset.history(|act| rows.add(act))?;
    let connection = database.connect().await?;
    connection.execute_unprepared(TABLES).await?;
    let posts = "posts (id, author_id, parent_id, created_at, category, text, labels, is_hidden)";
    for (table, rows) in [
        ("accounts (id, handle, display_name)", rows.accounts),
        ("follows", rows.follows),
        (posts, rows.posts),
        ("mentions", rows.mentions),
        ("likes", rows.likes),
    ] {
        let pool = connection.get_postgres_connection_pool();
        let mut copy = pool.copy_in_raw(&format!("COPY {table} FROM STDIN")).await?;
        copy.read_from(rows.as_bytes()).await?;
        copy.finish().await?;
    }
    for script in [COUNTS, SCHEMA] {
        connection.execute_unprepared(script).await?;
    }
    Ok(connection.close().await?)
}

pub struct PostGraphile {
    /// Dropping it kills the primary, and its workers then exit.
    _primary: Child,
    pub address: SocketAddr,
}

impl PostGraphile {
    pub async fn start(database: &Database) -> Result<Self> {
        let mut primary =
            javascript::driver("postgraphile/serve.js")?.arg(database.url()).spawn()?;
        let mut lines = BufReader::new(primary.stdout.as_mut().context("no pipe")?).lines();
        let address = lines.next_line().await?.context("PostGraphile did not start")?.parse()?;
        Ok(Self { _primary: primary, address })
    }
}
