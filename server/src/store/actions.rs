//! The queue of actions.

use feedloom_entity::action::{self, Kind, State};

use super::{Result, Session, tables};
use crate::sql;
use crate::time::Micros;

#[derive(Clone, Debug)]
pub enum Update {
    /// Writes the row, unless someone else has moved it on from this state meanwhile.
    Replace(State, action::Model),
    Remove(i64),
}

pub async fn update(session: &Session, updates: &[Update]) -> Result<()> {
    for update in updates {
        match update {
            Update::Replace(state, row) => {
                if find(session, row.id).await?.is_some_and(|stored| stored.state == *state) {
                    tables::ACTIONS.put(session, &[row]).await?;
                }
            }
            Update::Remove(id) => tables::ACTIONS.delete_ids(session, &[*id]).await?,
        }
    }
    Ok(())
}

pub async fn find(session: &Session, id: i64) -> Result<Option<action::Model>> {
    Ok(tables::ACTIONS.get(session, &[id]).await?.pop())
}

/// The actions that are due and first in their account's line. An empty `target` means any.
///
/// One whose account was not known when it was queued may be anyone's, so all later ones wait for it.
pub async fn runnable(
    session: &Session,
    kind: Kind,
    target: &str,
    now: Micros,
    limit: i64,
) -> Result<Vec<action::Model>> {
    const RUNNABLE: &str = "state <= 1 AND kind = $1 AND due_at <= $3 AND ($2 = '' OR target = $2) \
        AND NOT EXISTS (SELECT 1 FROM action AS earlier WHERE earlier.state <= 1 AND earlier.account IN (action.account, '') \
        AND earlier.kind = action.kind AND earlier.target = action.target AND earlier.id < action.id) \
        ORDER BY due_at LIMIT $4";
    tables::ACTIONS
        .find(session, RUNNABLE, vec![kind.into(), target.into(), now.into(), limit.into()])
        .await
}

/// How many other actions of this one's kind have been issued since then.
pub async fn issued_since(session: &Session, action: &action::Model, since: Micros) -> Result<i64> {
    let sql = sql!("SELECT COUNT(*) FROM action WHERE kind = $1 AND issued_at > $2 AND id <> $3");
    let parameters = vec![action.kind.into(), since.into(), action.id.into()];
    Ok(session.integers::<1>(sql, parameters).await?.as_flattened().iter().sum())
}

/// Whether any action of this one's account, kind and target has been issued.
pub async fn was_ever_issued(session: &Session, action: &action::Model) -> Result<bool> {
    const ISSUED: &str =
        "account = $1 AND kind = $2 AND target = $3 AND issued_at IS NOT NULL LIMIT 1";
    let parameters =
        vec![action.account.as_str().into(), action.kind.into(), action.target.as_str().into()];
    Ok(!tables::ACTIONS.find(session, ISSUED, parameters).await?.is_empty())
}

/// How many are pending, failing or held.
pub async fn count_queued(session: &Session) -> Result<i64> {
    let sql = sql!("SELECT COUNT(*) FROM action WHERE state <= 2");
    Ok(session.integers::<1>(sql, Vec::new()).await?.as_flattened().iter().sum())
}
