//! A run of consecutive lines that an import has applied.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "import_run")]
pub struct Model {
    /// A digest of the file's path.
    #[sea_orm(primary_key, auto_increment = false)]
    pub input: i64,
    /// How many of the file's events come before the run.
    #[sea_orm(primary_key, auto_increment = false)]
    pub first: i64,
    /// For each line, eight little-endian bytes that digest the file up to and including it.
    pub digests: Vec<u8>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
