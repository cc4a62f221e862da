//! Bringing a database to the current schema, without touching one that is not ours.

use anyhow::{bail, ensure};
use feedloom_entity::head;
use feedloom_migration::{MIGRATION_TABLE, Migrator, MigratorTrait};
use sea_orm::{
    ConnectionTrait, DatabaseConnection, DbBackend, EntityTrait, IntoActiveModel,
    SqliteTransactionMode, Statement, TransactionOptions, TransactionTrait,
};

pub async fn run(database: &DatabaseConnection, create: bool) -> anyhow::Result<()> {
    // The usual start takes no lock, so it does not wait behind a running import.
    if state(database).await? == State::Current {
        return Ok(());
    }
    // One locked transaction: a kill leaves nothing half done, and a second starter waits its turn.
    let options = TransactionOptions {
        sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
        ..Default::default()
    };
    let transaction = database.begin_with_options(options).await?;
    if transaction.get_database_backend() == DbBackend::Postgres {
        transaction
            .execute_unprepared("SELECT pg_advisory_xact_lock(hashtext('feedloom migration'))")
            .await?;
    }
    let is_empty = state(&transaction).await? == State::Empty;
    ensure!(create || !is_empty, "it holds no Feedloom store");
    Migrator::up(&transaction, None).await?;
    if is_empty {
        let head = head::Model {
            store_id: rand::random::<u32>().into(),
            secret: rand::random::<[u8; 16]>().into(),
            ..Default::default()
        };
        head::Entity::insert(head.into_active_model()).exec_without_returning(&transaction).await?;
    }
    Ok(transaction.commit().await?)
}

#[derive(PartialEq)]
enum State {
    Empty,
    Behind,
    Current,
}

async fn state(database: &impl ConnectionTrait) -> anyhow::Result<State> {
    let tables = strings(
        database,
        match database.get_database_backend() {
            DbBackend::Postgres => {
                "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()"
            }
            _ => "SELECT name FROM sqlite_schema WHERE type = 'table'",
        },
    )
    .await?;
    let Some(some_table) = tables.first() else {
        return Ok(State::Empty);
    };
    if !tables.iter().any(|table| table == MIGRATION_TABLE) {
        bail!(
            "it holds tables that are not Feedloom's, such as \"{some_table}\"; give Feedloom a database of its own"
        );
    }
    let applied = strings(database, &format!("SELECT version FROM {MIGRATION_TABLE}")).await?;
    let known = Migrator::migrations();
    ensure!(
        applied.iter().all(|name| known.iter().any(|step| step.name() == name)),
        "it was written by a newer Feedloom; upgrade this one"
    );
    Ok(if applied.len() == known.len() { State::Current } else { State::Behind })
}

async fn strings(database: &impl ConnectionTrait, query: &str) -> anyhow::Result<Vec<String>> {
    let rows = database
        .query_all_raw(Statement::from_string(database.get_database_backend(), query))
        .await?;
    Ok(rows.iter().map(|row| row.try_get_by_index(0)).collect::<Result<_, _>>()?)
}
