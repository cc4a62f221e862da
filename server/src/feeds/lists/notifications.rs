//! An account's notifications: six lists merged, of the posts that address it and the links that honour it.
//!
//! None is stored as such, so undoing an act removes its notification by itself.

use std::cmp::Ordering;
use std::sync::Arc;

use feedloom_entity::change::NotificationKind as Kind;
use futures_util::future::try_join_all;
use serde::Serialize;
use tokio::try_join;

use crate::feeds::paging::cursor::{ListIdentity, PageCursor, Walk};
use crate::feeds::paging::pager::{List, read};
use crate::feeds::paging::scan::{Candidate, Position, Scan, Stretch, Window, scan};
use crate::feeds::{AccountRecord, Error, Filter, Page, Paging, Result, View, VisiblePost};
use crate::rules::lists::{ListKind, Topic, timed_lists};
use crate::rules::visibility::is_private;

/// Counting reads each one, to apply the visibility rule, and a badge says "99+" anyway.
const MAX_UNREAD: usize = 100;
/// How far below a cursor a late arrival is still counted as unread.
const LATE_PLACES: usize = 100;
/// A place is a time, a kind above this many bits of an actor's id, and a serial or a target.
const ACTOR_BITS: u32 = 56;

#[derive(Clone)]
pub struct Notification {
    pub id: NotificationId,
    pub kind: Kind,
    pub actor: Arc<AccountRecord>,
    /// The post that addresses the account, or its own post that was liked or reposted.
    pub post: Option<VisiblePost>,
    pub at: i64,
}

#[derive(Clone, Copy, Serialize)]
pub enum NotificationId {
    Post { account: i64, serial: i64 },
    Link { kind: Kind, actor: i64, target: i64 },
}

pub struct Notifications {
    pub(in crate::feeds) view: View,
    pub(in crate::feeds) account: i64,
    pub(in crate::feeds) is_open: bool,
    pub(in crate::feeds) kinds: Vec<Kind>,
    pub(in crate::feeds) filter: Filter,
    /// The lists of posts that address the account. A post in several is of the first one's kind.
    pub(in crate::feeds) post_lists: Vec<(Kind, i64)>,
    /// Its list of mentions, while nobody has mentioned it.
    pub(in crate::feeds) new_topics: Vec<String>,
}

/// What a notification would be about.
pub(in crate::feeds) struct Act {
    pub kind: Kind,
    /// Of a link. A post's is its author.
    pub actor: Option<i64>,
    /// A post, or for a follow the account.
    pub subject: i64,
    pub at: i64,
}

impl View {
    /// `kinds` defaults to all.
    pub async fn notifications(
        &self,
        account: &Arc<AccountRecord>,
        kinds: Option<Vec<Kind>>,
        filter: Filter,
    ) -> Result<Notifications> {
        let id = account.row.id;
        if is_private(account.row.network) && self.audience().viewer != Some(id) {
            return Err(Error::Unauthenticated(
                "an app's account alone can read its notifications",
            ));
        }
        let (mentions, new_topics) =
            self.topic_ids(&[Topic::Mention(&account.row.reference)]).await?;
        let mut post_lists: Vec<_> =
            mentions.into_iter().map(|it| (Kind::Mention, ListKind::TopicNew.of(it))).collect();
        post_lists.extend([
            (Kind::Quote, ListKind::QuotesReceived.of(id)),
            (Kind::Reply, ListKind::RepliesReceived.of(id)),
        ]);
        let kinds = Kind::ALL
            .into_iter()
            .filter(|kind| kinds.as_ref().is_none_or(|it| it.contains(kind)))
            .collect();
        let (view, is_open) =
            (self.on_behalf_of(account).await?.nested(), self.can_see_acts_of(account));
        Ok(Notifications { view, account: id, is_open, kinds, filter, post_lists, new_topics })
    }
}

/// Takes bounds of a time, an actor and a target, and selects the same.
fn link_scan(kind: Kind) -> Option<&'static Scan> {
    match kind {
        Kind::Like => Some(scan!(
            "SELECT at, actor, target, target AS id FROM vote WHERE notified = $1 AND notified_since <= $9 \
             AND (at, actor, target) < ($3, $4, $5) AND (at, actor, target) > ($6, $7, $8)" order by "at", "actor", "target"
        )),
        Kind::Repost => Some(scan!(
            "SELECT at, actor, target, target AS id FROM repost WHERE notified = $1 AND notified_since <= $9 \
             AND (at, actor, target) < ($3, $4, $5) AND (at, actor, target) > ($6, $7, $8)" order by "at", "actor", "target"
        )),
        Kind::Follow => Some(scan!(
            "SELECT at, actor, target, target AS id FROM follow WHERE target = $1 AND notified IS NOT NULL \
             AND notified_since <= $9 AND (at, actor) < ($3, $4) AND (at, actor) > ($6, $7)" order by "at", "actor"
        )),
        Kind::Mention | Kind::Quote | Kind::Reply => None,
    }
}

impl Notifications {
    pub async fn page(&self, paging: &Paging) -> Result<Page<Notification>> {
        self.view.page(self, paging).await
    }

    /// How many are newer than the one with the cursor `since`, or came after it was given, up to [`MAX_UNREAD`].
    pub async fn count_since(&self, since: Option<&str>) -> Result<usize> {
        let cursor = since.map(|text| self.view.decode_page(text, self.identity())).transpose()?;
        if !self.is_open {
            return Ok(0);
        }
        let newer = Window { lower: cursor.map_or(Position::MIN, |it| it.position), ..Window::ALL };
        let mut count = read(self, newer, MAX_UNREAD, self.view.as_of()).await?.len();
        if let Some(PageCursor { position, walk: Some(then), .. }) = cursor {
            count += self.count_late(Window { upper: position, ..Window::ALL }, then).await?;
        }
        Ok(count.min(MAX_UNREAD))
    }

    /// Those near the top of the window that were not there `then`. A clock that lags puts them there.
    async fn count_late(&self, window: Window, then: Walk) -> Result<usize> {
        let top = self.view.stretch(window, LATE_PLACES);
        let (now, before) =
            try_join!(self.candidates(top), self.candidates(Stretch { as_of: then, ..top }))?;
        let is_late = |(candidate, found): &(&Candidate, Option<Notification>)| match found {
            Some(Notification { id: NotificationId::Post { .. }, post: Some(post), .. }) => {
                post.record.row.shown_since > Some(then.commit)
            }
            Some(_) => before.iter().all(|it| it.position != candidate.position),
            None => false,
        };
        Ok(now.iter().zip(self.admit(&now).await?).filter(is_late).count())
    }

    pub(in crate::feeds) fn kind_of(&self, lists: &[i64]) -> Option<Kind> {
        self.post_lists.iter().find(|(_, list)| lists.contains(list)).map(|(kind, _)| *kind)
    }

    async fn of_kind(&self, kind: Kind, stretch: Stretch) -> Result<Vec<Candidate>> {
        let base = (kind as i64) << ACTOR_BITS;
        let within = |bound: &dyn Fn(Position) -> Position| {
            stretch.between(bound(stretch.window.upper), bound(stretch.window.lower))
        };
        if let Some(scan) = link_scan(kind) {
            let stretch = within(&|bound| Position { at: bound.at.saturating_sub(base), ..bound });
            let mut found = self.view.merged(scan, &[self.account], stretch).await?;
            found.iter_mut().for_each(|it| it.position.at += base);
            return Ok(found);
        }
        let stretch = within(&|bound| {
            let serial = match bound.at.cmp(&base) {
                Ordering::Less => i64::MIN,
                Ordering::Equal => bound.serial,
                Ordering::Greater => i64::MAX,
            };
            Position { rank: 0, at: bound.rank, serial }
        });
        let lists: Vec<_> =
            self.post_lists.iter().filter(|(of, _)| *of == kind).map(|(_, list)| *list).collect();
        let mut found = self.view.entries(&lists, stretch).await?;
        found.iter_mut().for_each(|it| {
            it.position = Position { rank: it.position.at, at: base, ..it.position }
        });
        Ok(found)
    }

    /// For each act, its notification if the asker may see it now.
    pub(in crate::feeds) async fn judge(&self, acts: &[Act]) -> Result<Vec<Option<Notification>>> {
        let posts: Vec<_> =
            acts.iter().filter(|act| act.kind != Kind::Follow).map(|act| act.subject).collect();
        let actors: Vec<_> = acts.iter().filter_map(|act| act.actor).collect();
        let mut posts = self.view.posts(&posts).await?.into_iter();
        let mut actors = self.view.visible_accounts(&actors).await?.into_iter();
        let judge = |&Act { kind, actor, subject, at }: &Act| {
            let post = (kind != Kind::Follow).then(|| posts.next()).flatten();
            let linker = actor.and_then(|_| actors.next());
            let post = post.transpose().ok()?;
            let (id, actor, at) = match (linker, &post) {
                (Some(actor), _) => {
                    let actor = actor?;
                    (NotificationId::Link { kind, actor: actor.row.id, target: subject }, actor, at)
                }
                (None, post) => {
                    let post = post.as_ref().filter(|post| self.filter.keeps(post))?;
                    let row = &post.record.row;
                    (
                        NotificationId::Post { account: self.account, serial: row.serial },
                        post.author.clone(),
                        row.created_at,
                    )
                }
            };
            self.hears(actor.row.id).then_some(Notification { id, kind, actor, post, at })
        };
        Ok(acts.iter().map(judge).collect())
    }

    pub(in crate::feeds) fn hears(&self, actor: i64) -> bool {
        let audience = self.view.audience();
        actor != self.account && !audience.mutes(actor) && !audience.blocks(actor)
    }
}

impl List for Notifications {
    type Item = Notification;

    /// Every choice of kinds is in the same order, so they share cursors.
    fn identity(&self) -> Option<ListIdentity> {
        self.is_open.then(|| ListIdentity::of("notifications", "", self.account))
    }

    fn walks_one_commit(&self) -> bool {
        true
    }

    async fn candidates(&self, stretch: Stretch) -> Result<Vec<Candidate>> {
        let mut found = try_join_all(self.kinds.iter().map(|kind| self.of_kind(*kind, stretch)))
            .await?
            .concat();
        stretch.keep_first(&mut found);
        Ok(found)
    }

    async fn admit(&self, candidates: &[Candidate]) -> Result<Vec<Option<Notification>>> {
        let act = |&Candidate { position, id }: &Candidate| {
            let (kind, actor) =
                (Kind::ALL[(position.at >> ACTOR_BITS) as usize], position.at % (1 << ACTOR_BITS));
            Act {
                kind,
                actor: Some(actor).filter(|actor| *actor != 0),
                subject: id,
                at: position.rank,
            }
        };
        let belongs = |notification: &Notification, candidate: &Candidate| match (
            notification.id,
            &notification.post,
        ) {
            (NotificationId::Post { serial, .. }, Some(post)) => {
                serial == candidate.position.serial
                    && !self.view.came_later(post)
                    && self.kind_of(&timed_lists(&post.record.row)) == Some(notification.kind)
            }
            _ => true,
        };
        let judged = self.judge(&candidates.iter().map(act).collect::<Vec<_>>()).await?;
        Ok(judged
            .into_iter()
            .zip(candidates)
            .map(|(found, it)| found.filter(|found| belongs(found, it)))
            .collect())
    }
}
