//! Questions about accounts: mostly those of sources, to know what to fetch.

use feedloom_entity::account;

use super::{Result, Session, any_of, tables};
use crate::sql;
use crate::time::Micros;

pub async fn find(session: &Session, reference: &str) -> Result<Option<account::Model>> {
    Ok(tables::ACCOUNTS.find(session, "reference = $1", vec![reference.into()]).await?.pop())
}

pub async fn named(session: &Session, name_key: &str) -> Result<Vec<i64>> {
    let sql = sql!("SELECT id FROM account WHERE name_key = $1");
    let found = session.query_each(sql, vec![name_key.into()], |_, row| row.integers::<1>());
    Ok(found.await?.into_flattened())
}

/// The references of all whom these accounts follow.
pub async fn followed_by(
    session: &Session,
    references: impl IntoIterator<Item = String>,
) -> Result<Vec<String>> {
    const FOLLOWED: &str = "id IN (SELECT target FROM follow WHERE listed \
        AND actor IN (SELECT id FROM account WHERE reference = ANY($1)))";
    let found = tables::ACCOUNTS.find(session, FOLLOWED, vec![any_of(references)]).await?;
    Ok(found.into_iter().map(|account| account.reference).collect())
}

/// The posts that have never been seen, among the last `limit` that these accounts reposted.
pub async fn unseen_reposts(
    session: &Session,
    references: impl IntoIterator<Item = String>,
    limit: i64,
) -> Result<Vec<String>> {
    const UNSEEN: &str = "id IN (SELECT target FROM repost WHERE strength > 0 \
        AND actor IN (SELECT id FROM account WHERE reference = ANY($1)) ORDER BY at DESC LIMIT $2) AND version IS NULL";
    let found = tables::POSTS.find(session, UNSEEN, vec![any_of(references), limit.into()]).await?;
    Ok(found.into_iter().map(|post| post.reference).collect())
}

/// The accounts that have been due for a look-up longest.
pub async fn due(session: &Session, now: Micros, limit: usize) -> Result<Vec<account::Model>> {
    const DUE: &str = "look_up_at <= $1 ORDER BY look_up_at LIMIT $2";
    tables::ACCOUNTS.find(session, DUE, vec![now.into(), (limit as i64).into()]).await
}
