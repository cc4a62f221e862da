//! The likes, reposts and follows that subscribers to notifications are told of.

use std::collections::VecDeque;

use feedloom_entity::Packed;
use feedloom_entity::change::{self, Notice};
use feedloom_entity::post::State;

use crate::index::batch::Batch;

/// Bounds a row, and so what a subscriber holds at once.
const NOTICES_PER_ROW: usize = 64;

/// Each with its turn, in order.
pub struct Notices(VecDeque<(usize, Notice)>);

impl Notices {
    /// Takes those up to this turn, for the next row. Any that it has no room for get rows of their own.
    pub fn through(&mut self, turn: usize, rows: &mut Vec<change::Model>) -> Packed<Vec<Notice>> {
        let mut notices = Packed(Vec::new());
        while let Some((_, notice)) = self.0.pop_front_if(|(at, _)| *at <= turn) {
            if notices.len() == NOTICES_PER_ROW {
                rows.push(change::Model {
                    notices: std::mem::take(&mut notices),
                    ..Default::default()
                });
            }
            notices.push(notice);
        }
        notices
    }
}

impl Batch<'_> {
    pub(super) fn notices(&self) -> Notices {
        let mut notices = Vec::new();
        for (key, pair) in self
            .pairs
            .iter()
            .filter(|(key, pair)| pair.before != pair.now && !self.came_late(key, pair))
        {
            let Some(kind) = key.kind.notifies_as() else { continue };
            let post = Some(key.target).filter(|_| key.kind.targets_post());
            // Retention would double the log with news that is of use to nobody.
            if post
                .and_then(|id| self.posts.get(id))
                .is_some_and(|it| it.state == State::Placeholder)
            {
                continue;
            }
            let [before, after] = pair
                .listed()
                .map(|link| link.and_then(|it| Some((it.notified?, it.at, it.counted))));
            let ((account, at, _), is_made) = match (before, after) {
                (None | Some((.., false)), Some(made @ (.., true))) => (made, true),
                (Some(undone @ (.., true)), None | Some((.., false))) => (undone, false),
                _ => continue,
            };
            // A like that came before its post is told with that.
            let with_post = post
                .filter(|id| self.is_replaced(*id))
                .and_then(|id| self.review.get(&id).copied());
            let turn = pair.turn.max(with_post).unwrap_or(self.turn);
            notices.push((
                turn,
                Notice { account, kind, actor: key.actor, target: key.target, at, is_made },
            ));
        }
        notices.sort_unstable();
        Notices(notices.into())
    }
}
