//! A short way to declare a table for both databases.

use sea_orm_migration::prelude::*;
use sea_orm_migration::sea_orm::DbBackend;

pub struct NewTable {
    name: &'static str,
    key: &'static [&'static str],
    statement: TableCreateStatement,
    indexes: Vec<IndexCreateStatement>,
}

impl NewTable {
    /// Columns are added in their stored order, the key's included.
    pub fn new(name: &'static str, key: &'static [&'static str]) -> Self {
        let statement = Table::create().table(name).take();
        Self { name, key, statement, indexes: Vec::new() }
    }

    pub fn columns(
        mut self,
        names: &[&'static str],
        define: fn(&'static str) -> ColumnDef,
    ) -> Self {
        for name in names {
            self.statement.col(define(name));
        }
        self
    }

    pub fn index(self, columns: &[&'static str]) -> Self {
        self.index_with(columns, |_| ())
    }

    pub fn unique(self, columns: &[&'static str]) -> Self {
        self.index_with(columns, |index| {
            index.unique();
        })
    }

    /// An index on only the rows that meet `condition`.
    pub fn index_where(self, columns: &[&'static str], condition: &'static str) -> Self {
        self.index_with(columns, |index| {
            index.and_where(Expr::cust(condition));
        })
    }

    fn index_with(
        mut self,
        columns: &[&'static str],
        adjust: impl FnOnce(&mut IndexCreateStatement),
    ) -> Self {
        let mut index = Index::create();
        index.name(format!("{}_by_{}", self.name, columns.join("_"))).table(self.name);
        for column in columns {
            index.col(*column);
        }
        adjust(&mut index);
        self.indexes.push(index);
        self
    }

    pub async fn create(mut self, manager: &SchemaManager<'_>) -> Result<(), DbErr> {
        let mut key = Index::create();
        for column in self.key {
            key.col(*column);
        }
        self.statement.primary_key(&mut key);
        // Stores rows in key order, where SQLite would otherwise add a second tree for the key.
        if manager.get_database_backend() == DbBackend::Sqlite && self.key.len() > 1 {
            self.statement.extra("WITHOUT ROWID");
        }
        manager.create_table(self.statement).await?;
        for index in self.indexes {
            manager.create_index(index).await?;
        }
        Ok(())
    }
}
