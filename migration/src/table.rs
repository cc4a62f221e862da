//! A short way to declare a table for both databases.

use sea_orm_migration::prelude::*;
use sea_orm_migration::sea_orm::DbBackend;

pub struct NewTable {
    name: &'static str,
    key: &'static [&'static str],
    columns: Vec<ColumnDef>,
    indexes: Vec<IndexCreateStatement>,
}

impl NewTable {
    /// Columns are added in their stored order, the key's included.
    pub fn new(name: &'static str, key: &'static [&'static str]) -> Self {
        Self { name, key, columns: Vec::new(), indexes: Vec::new() }
    }

    pub fn columns(
        mut self,
        names: &[&'static str],
        define: fn(&'static str) -> ColumnDef,
    ) -> Self {
        self.columns.extend(names.iter().copied().map(define));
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

    pub async fn create(self, manager: &SchemaManager<'_>) -> Result<(), DbErr> {
        let (mut statement, backend) =
            (Table::create().table(self.name).take(), manager.get_database_backend());
        for mut column in self.columns {
            // Bytes compare faster than a locale's letters, and as they do in SQLite.
            if backend == DbBackend::Postgres && column.get_column_type() == Some(&ColumnType::Text)
            {
                column.extra("COLLATE \"C\"");
            }
            statement.col(column);
        }
        let mut key = Index::create();
        for column in self.key {
            key.col(*column);
        }
        statement.primary_key(&mut key);
        // Stores rows in key order, where SQLite would otherwise add a second tree for the key.
        if backend == DbBackend::Sqlite && self.key.len() > 1 {
            statement.extra("WITHOUT ROWID");
        }
        manager.create_table(statement).await?;
        for index in self.indexes {
            manager.create_index(index).await?;
        }
        Ok(())
    }
}
