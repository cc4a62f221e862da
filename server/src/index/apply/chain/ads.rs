//! Keeping each ad's row in step with its post, and taking the steps that [`ads`] allows.

use feedloom_entity::ad::{self, State};
use feedloom_entity::community_role::Role;

use crate::event::{AdAct, AdOperation, Event, Reason, Setting};
use crate::index::apply::Outcome;
use crate::index::batch::Batch;
use crate::rules::ads::{self, Market};

impl Batch<'_> {
    /// After a post has been written. `is_edited` if it now says something else.
    pub fn mark_ad(&mut self, id: i64, is_edited: bool) {
        let is_marked = ads::marking(self.contents[id].extra.as_deref()).is_some();
        self.revise_ad(id, |ad| {
            (ad.is_marked, ad.needs_review) =
                (is_marked, ad.needs_review || (is_edited && is_marked));
            if !is_marked {
                (ad.state, ad.rank, ad.decided_at) = (State::Draft, 0, None);
            }
        });
    }

    pub fn decline_payout(&mut self, event: &Event, id: i64) -> Outcome {
        let (post, before) = (&self.posts[id], self.ads[id].declines_payout);
        if post.is_live() && event.supersedes(post.created_version) {
            self.revise_ad(id, |ad| ad.declines_payout = true);
        }
        if self.ads[id].declines_payout == before { Outcome::Known } else { Outcome::Applied }
    }

    /// A deleted post's ad gives up its slot.
    pub fn drop_ad(&mut self, id: i64) {
        if self.ads.get(id).is_some() {
            *self.ads.edit(id) = ad::Model { post: id, ..Default::default() };
        }
    }

    /// Only a community's top-level post can be an ad.
    fn revise_ad(&mut self, id: i64, revise: impl FnOnce(&mut ad::Model)) {
        let post = &self.posts[id];
        let Some((community, author)) =
            post.community.zip(post.author).filter(|_| post.parent.is_none())
        else {
            return;
        };
        let ad = self.ads.edit(id);
        revise(ad);
        if ad.is_marked || ad.declines_payout {
            (ad.community, ad.author) = (community, author);
        }
        let is_ad = ad.is_marked && ad.declines_payout && self.ad_settings[community].enabled;
        if is_ad != post.is_ad {
            self.posts.edit(id).is_ad = is_ad;
            self.mark_for_review(id);
        }
    }

    pub fn apply_ad_operation(
        &mut self,
        event: &Event,
        operation: &AdOperation,
    ) -> Result<Outcome, Reason> {
        let (community, actor) =
            (self.account_ids[&operation.community], self.account_ids[&operation.actor]);
        self.meet_community(event, community)?;
        if !event.supersedes(self.ad_settings[community].version) {
            return Ok(Outcome::Known);
        }
        self.ad_settings.edit(community).version = Some(event.version);
        let role = self.role(community, actor);
        let (id, step) = match &operation.act {
            AdAct::Configure(_) if role < Role::Admin => {
                return Err(
                    "a change of ad settings by an account that is not known to be an admin",
                );
            }
            AdAct::Configure(settings) => return Ok(self.configure_ads(community, settings)),
            AdAct::Step(post, step) => (self.post_ids[post], step),
        };
        let (settings, post) = (&self.ad_settings[community], &self.posts[id]);
        if !settings.enabled {
            return Err("an ad step in a community that has not enabled ads");
        }
        if !post.is_ad || post.community != Some(community) {
            return Err(
                "an ad step on a post that is not a marked one of that community, declining payout",
            );
        }
        // An import can bring a step after a later edit, which the step then knew nothing of.
        if !event.supersedes(post.version) {
            return Err("an ad step from before its post's last edit");
        }
        let others =
            self.ads.iter().filter(|ad| ad.community == community && ad.post != id).collect();
        let market = Market { settings, others, now: event.at };
        *self.ads.edit(id) = market.take(step, self.ads[id].clone(), actor, role)?;
        Ok(Outcome::Applied)
    }

    fn configure_ads(&mut self, community: i64, changes: &[Setting]) -> Outcome {
        let settings = self.ad_settings.edit(community);
        changes.iter().for_each(|change| change.apply(settings));
        let ads = self
            .ads
            .iter()
            .filter(|ad| ad.community == community && ad.is_marked && ad.declines_payout);
        for id in ads.map(|ad| ad.post).collect::<Vec<_>>() {
            self.revise_ad(id, |_| ());
        }
        Outcome::Applied
    }
}
