//! The full-text index: FTS5 on SQLite, and a `tsvector` on PostgreSQL. No one text serves both.
//!
//! Words come from [`words`](crate::text::words), which leaves no quote or operator in any.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::LazyLock;

use feedloom_entity::{post, post_content};
use sea_orm::Value;

use super::{Result, Session, Sql};
use crate::rules::search::{search_key, words_of};

/// PostgreSQL's index gives matches in no order, so it reads all of them. A common word is found
/// sooner among this many of the newest posts.
const NEWEST_TRIED: i64 = 3000;

/// The keys between two bounds, both left out, and the end from which to read them.
pub struct Keys {
    pub upper: i64,
    pub lower: i64,
    pub backward: bool,
}

pub async fn remove(session: &Session, posts: Vec<&post::Model>) -> Result<()> {
    static SQL: LazyLock<Sql> = LazyLock::new(|| {
        Sql::bulk(
            "DELETE FROM search WHERE rowid = $1",
            "DELETE FROM search WHERE key = ANY($1)".into(),
        )
    });
    let mut keys: Vec<_> = posts.into_iter().map(search_key).collect();
    keys.sort_unstable();
    session
        .query_each(&SQL, keys.into_iter().map(Value::from).collect(), |_, _| Ok(()))
        .await
        .map(drop)
}

pub async fn add(
    session: &Session,
    mut posts: Vec<(&post::Model, &post_content::Model)>,
) -> Result<()> {
    static SQL: LazyLock<Sql> = LazyLock::new(|| {
        let many = "INSERT INTO search SELECT key, post, words::tsvector FROM unnest($1, $2, $3) AS given (key, post, words) \
            ON CONFLICT (key) DO UPDATE SET post = excluded.post, words = excluded.words";
        Sql::bulk(
            "INSERT OR REPLACE INTO search (rowid, post, words) VALUES ($1, $2, $3)",
            many.into(),
        )
    });
    // FTS5 writes a new segment whenever a key is lower than the last.
    posts.sort_by_cached_key(|(post, _)| search_key(post));
    posts.dedup_by_key(|(post, _)| search_key(post));
    let row = |(post, content)| {
        let words = words_of(post, content);
        let text = if session.is_postgres() { vector(&words) } else { words.join(" ") };
        [Value::from(search_key(post)), post.id.into(), text.into()]
    };
    session
        .query_each(&SQL, posts.into_iter().flat_map(row).collect(), |_, _| Ok(()))
        .await
        .map(drop)
}

fn vector(words: &[String]) -> String {
    let mut positions = BTreeMap::<_, String>::new();
    for (index, word) in words.iter().enumerate() {
        write!(positions.entry(word).or_default(), ",{}", index + 1)
            .expect("a string takes any text");
    }
    positions.into_iter().map(|(word, at)| format!("'{word}':{} ", &at[1..])).collect()
}

/// The key and the post of the first `limit` documents that hold every phrase.
pub async fn find(
    session: &Session,
    phrases: &[Vec<String>],
    keys: Keys,
    limit: usize,
) -> Result<Vec<[i64; 2]>> {
    static STATEMENTS: LazyLock<[[Sql; 3]; 2]> = LazyLock::new(|| {
        ["DESC", "ASC"].map(|order| {
            let (within, first) = ("key < $2 AND key > $3", format!("ORDER BY key {order} LIMIT"));
            let matches = "words @@ (SELECT $1::tsquery)";
            [
                format!("SELECT rowid, post FROM search WHERE search MATCH $1 AND rowid < $2 AND rowid > $3 ORDER BY rowid {order} LIMIT $4"),
                format!("SELECT key, post FROM (SELECT * FROM search WHERE {within} {first} {NEWEST_TRIED}) AS newest WHERE {matches} {first} $4"),
                format!("WITH found AS MATERIALIZED (SELECT key, post FROM search WHERE {matches}) SELECT * FROM found WHERE {within} {first} $4"),
            ]
            .map(|text| Sql::new(&text))
        })
    });
    let [in_fts5, among_newest, in_index] = &STATEMENTS[usize::from(keys.backward)];
    let run = |sql, [open, between, close, and]: [&str; 4]| {
        let phrases: Vec<_> =
            phrases.iter().map(|it| format!("{open}{}{close}", it.join(between))).collect();
        let parameters = vec![
            phrases.join(and).into(),
            keys.upper.into(),
            keys.lower.into(),
            (limit as i64).into(),
        ];
        session.integers(sql, parameters)
    };
    if !session.is_postgres() {
        return run(in_fts5, ["\"", " ", "\"", " "]).await;
    }
    let syntax = ["'", "' <-> '", "'", " & "];
    let found = run(among_newest, syntax).await?;
    if found.len() == limit { Ok(found) } else { run(in_index, syntax).await }
}
