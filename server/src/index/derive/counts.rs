//! Keeping counters and ranks equal to what posts and links contribute.

use std::collections::BTreeMap;

use feedloom_entity::link::Link;
use feedloom_entity::{account_tally, post, post_tally};

use crate::event::LinkKind;
use crate::index::batch::Batch;
use crate::rules::ranking::{self, Ranking};
use crate::store::Result;

/// Adds a counted link to its post's tally, or with a `sign` of -1 takes it back.
pub fn count_link(tally: &mut post_tally::Model, kind: LinkKind, link: &Link, sign: i64) {
    tally.points += sign * link.points;
    tally.merit += sign * link.merit;
    match kind {
        LinkKind::Vote if link.strength > 0 => tally.likes += sign,
        LinkKind::Vote => tally.downvotes += sign,
        LinkKind::Repost => tally.reposts += sign,
        LinkKind::Stake => {
            tally.stakes += sign;
            // Wrapping keeps an absurd amount reversible.
            tally.rshares = tally.rshares.wrapping_add(link.strength.wrapping_mul(sign));
        }
        _ => {}
    }
}

/// Likewise for a post, on the tally of its parent and on that of the post that it quotes.
pub fn count_reply(tally: &mut post_tally::Model, reply: &post::Model, sign: i64) {
    tally.replies += sign * i64::from(reply.shown);
    tally.points += sign * reply.reply_points;
    tally.merit += sign * reply.reply_merit;
}

pub fn count_quote(tally: &mut post_tally::Model, quote: &post::Model, sign: i64) {
    tally.quotes += sign * i64::from(quote.shown);
    tally.points += sign * quote.quote_points;
    tally.merit += sign * quote.quote_merit;
}

/// The account whose count of posts includes this one.
pub fn counting_author(post: &post::Model) -> Option<i64> {
    post.author.filter(|_| post.shown && post.is_listable() && post.parent.is_none())
}

/// Likewise for the two ends of a link between accounts.
pub fn count_link_from(tally: &mut account_tally::Model, kind: LinkKind, sign: i64) {
    if kind == LinkKind::Follow {
        tally.following += sign;
    }
}

pub fn count_link_to(tally: &mut account_tally::Model, kind: LinkKind, sign: i64) {
    match kind {
        LinkKind::Follow => tally.followers += sign,
        LinkKind::Subscription => tally.subscribers += sign,
        _ => {}
    }
}

impl Batch<'_> {
    pub(super) async fn count_links(&mut self) -> Result<()> {
        // Each link as it was is taken back, and each as it is now is added.
        let mut terms = Vec::new();
        for (key, pair) in self.pairs.iter().filter(|(_, pair)| pair.before != pair.now) {
            for (link, sign) in pair.listed().into_iter().zip([-1, 1]) {
                terms.extend(link.filter(|link| link.counted).map(|link| (key.kind, link, sign)));
            }
        }
        let (to_posts, follows): (Vec<_>, Vec<_>) =
            terms.into_iter().partition(|(kind, ..)| kind.targets_post());

        self.account_tallies
            .load(
                self.session,
                follows
                    .iter()
                    .flat_map(|(_, link, _)| [link.actor, link.target])
                    .collect::<Vec<_>>(),
            )
            .await?;
        for (kind, link, sign) in follows {
            count_link_from(self.account_tallies.edit(link.actor), kind, sign);
            count_link_to(self.account_tallies.edit(link.target), kind, sign);
        }

        self.tallies
            .load(self.session, to_posts.iter().map(|(_, link, _)| link.target).collect::<Vec<_>>())
            .await?;
        for (kind, link, sign) in to_posts {
            count_link(self.tallies.edit(link.target), kind, link, sign);
        }
        Ok(())
    }

    pub(super) async fn count_replies(&mut self) -> Result<()> {
        let changed: Vec<_> =
            self.review.keys().copied().filter(|id| self.posts.is_changed(*id)).collect();
        let mut needed = foldhash::HashSet::default();
        for post in changed.iter().flat_map(|id| [self.posts.before(*id), &self.posts[*id]]) {
            let mut next = post.hangs_under();
            while let Some(ancestor) = next.filter(|ancestor| needed.insert(*ancestor)) {
                next = self.posts[ancestor].hangs_under();
            }
        }
        let quoted = changed
            .iter()
            .flat_map(|id| [self.posts.before(*id).quoted, self.posts[*id].quoted])
            .flatten();
        let ids: Vec<_> = needed.into_iter().chain(quoted).chain(changed.iter().copied()).collect();
        self.tallies.load(self.session, ids).await?;
        let sides = changed.iter().flat_map(|id| [self.posts.before(*id), &self.posts[*id]]);
        self.account_tallies.load(self.session, sides.filter_map(counting_author)).await?;

        // Deepest first, so that each post passes its whole gain to its parent once.
        let mut gains = BTreeMap::<(i64, i64), i64>::new();
        for id in changed {
            let subtree = self.tallies.before(id).descendants;
            for (post, sign) in [(self.posts.before(id), -1), (&self.posts[id], 1)] {
                if let Some(parent) = post.hangs_under() {
                    count_reply(self.tallies.edit(parent), post, sign);
                    *gains.entry((self.posts[parent].depth, parent)).or_default() +=
                        sign * (i64::from(post.shown) + subtree);
                }
                if let Some(quoted) = post.quoted {
                    count_quote(self.tallies.edit(quoted), post, sign);
                }
                if let Some(author) = counting_author(post) {
                    self.account_tallies.edit(author).posts += sign;
                }
            }
        }
        while let Some(((_, id), gain)) = gains.pop_last() {
            self.tallies.edit(id).descendants += gain;
            if let Some(parent) = self.posts[id].hangs_under().filter(|_| gain != 0) {
                *gains.entry((self.posts[parent].depth, parent)).or_default() += gain;
            }
        }
        Ok(())
    }

    /// The posts whose row or tally changed, in id order.
    pub(super) fn changed_posts(&self) -> Vec<i64> {
        let mut ids: Vec<_> = self.tallies.changed().into_iter().map(|tally| tally.post).collect();
        ids.extend(self.review.keys().filter(|id| self.posts.is_changed(**id)));
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    pub(super) fn rank_posts(&mut self) {
        let commit = self.head.last_commit;
        for id in self.changed_posts() {
            let post = &self.posts[id];
            let enters_lists =
                self.is_replaced(id) || (self.posts.before(id).withheld && !post.withheld);
            for ranking in Ranking::ALL.into_iter().filter(|_| post.is_live()) {
                let rank = ranking::score(ranking, post, &self.tallies[id]).rank();
                if enters_lists || rank != ranking.recorded(&self.tallies[id]).0 {
                    ranking.record(self.tallies.edit(id), (rank, commit));
                }
            }
        }
    }
}
