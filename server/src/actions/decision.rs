//! Retrying and dismissing actions by hand.

use feedloom_entity::action::{self, State};

use crate::index::{Checkpoint, WriteError, Writer};
use crate::store::actions::Update;
use crate::time;

/// What the admin says of an action that has not run.
#[derive(Clone, Copy)]
pub enum Decision {
    Retry,
    Dismiss,
}

impl Decision {
    /// Returns how many of the actions it changes.
    pub async fn apply(
        self,
        actions: Vec<action::Model>,
        writer: &Writer,
    ) -> Result<usize, WriteError> {
        let decide = |mut action: action::Model| {
            let was = action.state;
            match (self, was) {
                (Self::Retry, State::Failing) => action.due_at = time::now(),
                (Self::Retry, State::Held) => {
                    (action.state, action.is_released, action.detail) = (State::Pending, true, None)
                }
                (Self::Dismiss, State::Pending | State::Failing | State::Held) => {
                    action.state = State::Dismissed
                }
                _ => return None,
            }
            Some(Update::Replace(was, action))
        };
        let updates: Vec<_> = actions.into_iter().filter_map(decide).collect();
        let count = updates.len();
        writer.ingest(Vec::new(), Some(Checkpoint::Actions(updates))).await.await.and(Ok(count))
    }
}
