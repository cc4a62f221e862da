//! The steps that bring a database to the schema of `feedloom-entity`.
//!
//! Steps spell out their own columns instead of reading the entities, so that a later change to an
//! entity cannot alter what an old step does.

mod m0001_first_schema;
mod table;

pub use sea_orm_migration::MigratorTrait;
use sea_orm_migration::prelude::*;

/// Its presence marks a database as Feedloom's, so it must not be SeaORM's shared default.
pub const MIGRATION_TABLE: &str = "feedloom_migration";

pub struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![Box::new(m0001_first_schema::Migration)]
    }

    fn migration_table_name() -> DynIden {
        MIGRATION_TABLE.into_iden()
    }
}
