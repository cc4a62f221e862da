//! Reading and writing an entity's rows in bulk, with statements derived from the entity.

use std::borrow::Borrow;

use foldhash::HashMap;
use parking_lot::RwLock;
use sea_orm::sea_query::ArrayType;
use sea_orm::{
    ColumnTrait, EntityTrait, IdenStatic, Iterable, ModelTrait, PrimaryKeyToColumn, Value,
};

use super::session::Row;
use super::sql::numbered;
use super::{Error, Result, Session, Sql, any_of};

/// Bounds the memory that one statement's parameters take.
const ROWS_PER_WRITE: usize = 8192;
const ROWS_PER_COPY: usize = 1000;

type Column<M> = <<M as ModelTrait>::Entity as EntityTrait>::Column;

pub struct Table<M: ModelTrait> {
    name: &'static str,
    columns: Vec<(Column<M>, ArrayType)>,
    column_list: String,
    key_length: usize,
    insert: Sql,
    upsert: Sql,
    delete: Sql,
    by_id: Sql,
    /// The first rows in key order, and those after a key.
    pages: [Sql; 2],
    /// Leaked, which is bounded: every template is a literal in the source.
    rendered: RwLock<HashMap<(&'static str, &'static str), &'static Sql>>,
}

impl<M: ModelTrait + Default> Table<M> {
    /// The table of `entity`, whose rows have the shape of `M`.
    pub(super) fn of(entity: impl EntityTrait) -> Self {
        let name = entity.table_name();
        let quoted = |column: Column<M>| format!("\"{}\"", column.as_str());
        let key: Vec<_> = <M::Entity as EntityTrait>::PrimaryKey::iter()
            .map(|key| quoted(key.into_column()))
            .collect();
        let names: Vec<_> = Column::<M>::iter().map(quoted).collect();
        let column_list = names.join(", ");

        // Unique columns never change, and assigning one would rewrite its index entry.
        let assignments: Vec<_> = Column::<M>::iter()
            .filter(|column| !column.def().is_unique())
            .map(quoted)
            .filter(|column| !key.contains(column))
            .map(|column| format!("{column} = excluded.{column}"))
            .collect();
        let action = if assignments.is_empty() {
            "NOTHING".to_owned()
        } else {
            format!("UPDATE SET {}", assignments.join(", "))
        };
        let key_list = key.join(", ");
        let (row, row_key) = (numbered("$", names.len()), numbered("$", key.len()));
        let insert = |on_conflict: &str| {
            let text =
                |rows| format!("INSERT INTO {name} ({column_list}) {rows}({row}) {on_conflict}");
            Sql::bulk(&text("VALUES "), text("SELECT * FROM unnest"))
        };
        let delete = format!("DELETE FROM {name} WHERE ({key_list})");

        Self {
            name,
            columns: Column::<M>::iter()
                .map(|column| (column, M::get_value_type(column)))
                .collect(),
            key_length: key.len(),
            insert: insert(""),
            upsert: insert(&format!("ON CONFLICT ({key_list}) DO {action}")),
            delete: Sql::bulk(
                &format!("{delete} = ({row_key})"),
                format!("{delete} IN (SELECT * FROM unnest({row_key}))"),
            ),
            by_id: Sql::new(&format!(
                "SELECT {column_list} FROM {name} WHERE {} = ANY($1)",
                key[0]
            )),
            pages: [String::new(), format!("WHERE ({key_list}) > ({row_key})")].map(|after| {
                Sql::new(&format!("SELECT {column_list} FROM {name} {after} ORDER BY {key_list} LIMIT {ROWS_PER_COPY}"))
            }),
            column_list,
            rendered: RwLock::default(),
        }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// A statement in which `{table}` stands for this table.
    pub fn sql(&self, template: &'static str) -> &'static Sql {
        self.render("", template)
    }

    fn select(&self, condition: &'static str) -> &'static Sql {
        self.render("SELECT {columns} FROM {table} WHERE ", condition)
    }

    fn render(&self, prefix: &'static str, template: &'static str) -> &'static Sql {
        if let Some(sql) = self.rendered.read().get(&(prefix, template)) {
            return sql;
        }
        self.rendered.write().entry((prefix, template)).or_insert_with(|| {
            let text = [prefix, template]
                .concat()
                .replace("{columns}", &self.column_list)
                .replace("{table}", self.name);
            Box::leak(Box::new(Sql::new(&text)))
        })
    }

    fn read(&self, row: &Row) -> Result<M> {
        self.read_joined(row, &mut 0)
    }

    /// This table's columns, for a statement that joins it to others.
    pub fn columns(&self) -> String {
        self.columns
            .iter()
            .map(|(column, _)| format!("{}.\"{}\"", self.name, column.as_str()))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Reads [`Table::columns`] from column `next` on, and moves `next` past them. An outer join
    /// that found nothing gives the default row.
    pub fn read_joined(&self, row: &Row, next: &mut usize) -> Result<M> {
        let first = std::mem::replace(next, *next + self.columns.len());
        let mut model = M::default();
        for (index, (column, kind)) in self.columns.iter().enumerate() {
            let value = row.value(first + index, kind)?;
            if index == 0 && value == Value::BigInt(None) {
                break;
            }
            model.try_set(*column, value).map_err(|_| {
                Error::corrupt(format_args!("column {} of {}", column.as_str(), self.name))
            })?;
        }
        Ok(model)
    }

    /// The rows whose first key column is one of `ids`.
    pub async fn get(&'static self, session: &Session, ids: &[i64]) -> Result<Vec<M>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        session.query(&self.by_id, vec![any_of(ids.iter().copied())], |row| self.read(row)).await
    }

    /// The rows that meet `condition`, which may end in `ORDER BY` and `LIMIT`.
    pub async fn find(
        &self,
        session: &Session,
        condition: &'static str,
        parameters: Vec<Value>,
    ) -> Result<Vec<M>> {
        session.query(self.select(condition), parameters, |row| self.read(row)).await
    }

    /// The rows that meet `condition` for any of the sets of parameters, laid end to end.
    pub async fn find_each(
        &self,
        session: &Session,
        condition: &'static str,
        parameters: Vec<Value>,
    ) -> Result<Vec<M>> {
        session.query_each(self.select(condition), parameters, |_, row| self.read(row)).await
    }

    /// Inserts rows whose keys the table lacks. Key order is the fastest.
    pub async fn add(&'static self, session: &Session, rows: &[impl Borrow<M>]) -> Result<()> {
        self.write(session, &self.insert, rows, self.columns.len()).await
    }

    /// Like [`Table::add`], but it replaces a row with the same key, and takes PostgreSQL far longer.
    pub async fn put(&'static self, session: &Session, rows: &[impl Borrow<M>]) -> Result<()> {
        self.write(session, &self.upsert, rows, self.columns.len()).await
    }

    /// Deletes the rows that have these rows' keys. Key columns lead every entity.
    pub async fn delete(&'static self, session: &Session, rows: &[impl Borrow<M>]) -> Result<()> {
        self.write(session, &self.delete, rows, self.key_length).await
    }

    /// Deletes rows by a key that is one integer.
    pub async fn delete_ids(&'static self, session: &Session, ids: &[i64]) -> Result<()> {
        let mut ids = ids.to_vec();
        ids.sort_unstable();
        let ids = ids.into_iter().map(Value::from).collect();
        session.query_each(&self.delete, ids, |_, _| Ok(())).await.map(drop)
    }

    /// Writes every row of `source` to `target`, and returns how many there are.
    pub(super) async fn copy(&'static self, source: &Session, target: &Session) -> Result<usize> {
        let (mut copied, mut after) = (0, Vec::new());
        loop {
            let page = &self.pages[usize::from(copied > 0)];
            let rows = source.query(page, after, |row| self.read(row)).await?;
            let Some(last) = rows.last() else { return Ok(copied) };
            self.add(target, &rows).await?;
            after = self.columns[..self.key_length]
                .iter()
                .map(|(column, _)| last.get(*column))
                .collect();
            copied += rows.len();
        }
    }

    async fn write(
        &self,
        session: &Session,
        sql: &'static Sql,
        rows: &[impl Borrow<M>],
        width: usize,
    ) -> Result<()> {
        for chunk in rows.chunks(ROWS_PER_WRITE) {
            let mut values = Vec::with_capacity(chunk.len() * width);
            for row in chunk {
                values.extend(
                    self.columns[..width].iter().map(|(column, _)| row.borrow().get(*column)),
                );
            }
            session.query_each(sql, values, |_, _| Ok(())).await?;
        }
        Ok(())
    }
}
