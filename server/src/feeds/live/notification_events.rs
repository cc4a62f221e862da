//! The change log, as it concerns one account's notifications.

use std::sync::Arc;

use feedloom_entity::change::{self, Listing, Notice, NotificationKind as Kind};

use super::interest::Interest;
use super::{LiveEvent, Reading, Watch};
use crate::event::LinkKind;
use crate::feeds::lists::notifications::{Act, Notifications};
use crate::feeds::paging::cursor::LiveCursor;
use crate::feeds::{Error, Filter, Notification, NotificationId, Result, View};
use crate::rules::lists::ListKind;

type Event = LiveEvent<Notification, NotificationId>;

/// A subscription to an account's notifications. With no name it is the viewer's.
pub struct NotificationWatch {
    pub account: Option<String>,
    pub kinds: Option<Vec<Kind>>,
    pub filter: Filter,
}

impl Watch for NotificationWatch {
    type Item = Notification;
    type Id = NotificationId;

    async fn read(&self, view: View, changes: &[Arc<change::Model>]) -> Result<Reading<Self>> {
        let account = match &self.account {
            Some(typed) => view.find_account(typed).await?,
            None if view.is_named() => view.viewer(),
            None => return Err(Error::Unauthenticated("name an account, or read as a viewer")),
        };
        let Some(account) = account else {
            return Ok(Reading { view, events: Vec::new(), interest: Interest::everything() });
        };
        let list = view.notifications(&account, self.kinds.clone(), self.filter.clone()).await?;
        let mut events = Vec::new();
        for change in changes.iter().filter(|_| list.is_open) {
            let is_wanted = |notice: &Notice| {
                notice.account == list.account && list.kinds.contains(&notice.kind)
            };
            for (index, notice) in
                change.notices.iter().enumerate().filter(|(_, notice)| is_wanted(notice))
            {
                let cursor = LiveCursor { change: change.seq - 1, notices: index + 1 };
                events.extend(list.link_event(notice).await?.map(|event| (cursor, event)));
            }
            let event = match list.moves_many(change).await? {
                true => Some(LiveEvent::Gap),
                false => list.post_event(change).await?,
            };
            events.extend(event.map(|event| (LiveCursor::after(change.seq), event)));
        }
        let lists = list.post_lists.iter().map(|(_, list)| *list).chain(list.own_lists()).collect();
        let interest = Interest {
            lists,
            new_topics: list.new_topics,
            notified: Some(list.account),
            ..Default::default()
        };
        Ok(Reading { view: list.view, events, interest: interest.by_name(self.account.as_deref()) })
    }
}

impl Notifications {
    async fn link_event(&self, notice: &Notice) -> Result<Option<Event>> {
        let &Notice { kind, actor, target, at, is_made, .. } = notice;
        if !is_made {
            return Ok(self.hears(actor).then_some(LiveEvent::Removed(NotificationId::Link {
                kind,
                actor,
                target,
            })));
        }
        let Some(notification) = self
            .judge(&[Act { kind, actor: Some(actor), subject: target, at }])
            .await?
            .pop()
            .flatten()
        else {
            return Ok(None);
        };
        // A replay must not announce what has been undone since.
        let link = LinkKind::ALL.into_iter().find(|link| link.notifies_as() == Some(kind));
        let strength =
            self.view.link_strength(link.unwrap_or(LinkKind::Follow), actor, target).await?;
        Ok((strength > Some(0)).then_some(LiveEvent::Added(notification)))
    }

    fn own_lists(&self) -> [i64; 2] {
        [ListKind::Posts, ListKind::Replies].map(|kind| kind.of(self.account))
    }

    /// Whether one of the account's own posts was hidden or came back. Its likes and reposts went or
    /// came with it, and may be far too many to tell.
    async fn moves_many(&self, change: &change::Model) -> Result<bool> {
        let own = self.own_lists();
        let [before, after] = [&change.before, &change.after]
            .map(|it| it.lists.iter().any(|list| own.contains(list)));
        if before == after || (after && !change.restored) {
            return Ok(false);
        }
        let post = self.view.post_records(&[change.post]).await?.swap_remove(0);
        let counts = [(Kind::Like, post.tally.likes), (Kind::Repost, post.tally.reposts)];
        Ok(counts.iter().any(|(kind, count)| *count > 0 && self.kinds.contains(kind)))
    }

    async fn post_event(&self, change: &change::Model) -> Result<Option<Event>> {
        let kind_in = |listing: &Listing| {
            let passes =
                self.filter.passes(change.network, &listing.languages, listing.labels.iter());
            self.kind_of(&listing.lists).filter(|kind| passes && self.kinds.contains(kind))
        };
        let (before, after) = (kind_in(&change.before), kind_in(&change.after));
        if before == after {
            return Ok(None);
        }
        let Some(kind) = after else {
            let author = self.view.post_records(&[change.post]).await?[0].row.author;
            let id = NotificationId::Post { account: self.account, serial: change.serial };
            return Ok(author
                .is_none_or(|author| self.hears(author))
                .then_some(LiveEvent::Removed(id)));
        };
        let found = self
            .judge(&[Act { kind, actor: None, subject: change.post, at: 0 }])
            .await?
            .pop()
            .flatten();
        let found = found.filter(|it| {
            it.post.as_ref().is_some_and(|post| post.record.outline.serial == change.serial)
        });
        Ok(found.map(if before.is_some() { LiveEvent::Updated } else { LiveEvent::Added }))
    }
}
