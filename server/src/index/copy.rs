//! Copying a whole store, between databases of either kind.

use std::time::Duration;

use anyhow::ensure;
use feedloom_entity::{head, post_content};
use foldhash::HashMap;

use crate::store::{Result, Session, Store, search, tables};

const POSTS_PER_READ: i64 = 500;
/// The target waits for the source between statements.
const PATIENCE: Duration = Duration::from_mins(10);

/// Copies one commit of `from`, whole or not at all, and returns how many rows that was.
pub async fn copy(from: &Store, to: &Store) -> anyhow::Result<usize> {
    let source = from.snapshot().await?;
    let (target, blank) = to.begin_write(PATIENCE).await?;
    ensure!(blank.last_commit == 0, "the target already holds a store; give an empty database");
    tables::HEAD.delete(&target, &[&blank]).await?;
    let rows = tables::copy_all(&source, &target).await?;
    let head = tables::head(&source).await?;
    index_words(&source, &target, &head).await?;
    target.commit().await?;
    Ok(rows)
}

/// For a copy of a store that goes on: a later cursor of the original would skip what the copy took
/// in meanwhile. The id stays, as it marks the takedowns that are this store's to lift.
pub async fn refuse_old_cursors(copy: &Store) -> Result<()> {
    let (session, mut head) = copy.begin_write(PATIENCE).await?;
    rand::fill(head.secret.as_mut_slice());
    tables::HEAD.put(&session, &[head]).await?;
    session.commit().await
}

/// Each database has a full-text index of its own kind, so that is made again.
async fn index_words(source: &Session, target: &Session, head: &head::Model) -> Result<()> {
    for first in (1..=head.last_post).step_by(POSTS_PER_READ as usize) {
        let ids: Vec<_> = (first..first + POSTS_PER_READ).collect();
        let contents = tables::CONTENTS.get(source, &ids).await?;
        let contents: HashMap<i64, post_content::Model> =
            contents.into_iter().map(|content| (content.post, content)).collect();
        let posts = tables::POSTS.get(source, &ids).await?;
        let indexed = posts.iter().filter(|post| post.is_in_lists());
        let documents = indexed.filter_map(|post| Some((post, contents.get(&post.id)?)));
        search::add(target, documents.collect()).await?;
    }
    Ok(())
}
