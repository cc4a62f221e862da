//! The ads that a batch may change, and those that decide whether it may.

use crate::event::{Action, AdAct, Event};
use crate::index::batch::Batch;
use crate::reference;
use crate::rules::ads;
use crate::store::{Result, any_of, tables};

impl Batch<'_> {
    pub(super) async fn load_ads(&mut self, events: &[&Event]) -> Result<()> {
        let (mut posts, mut declined, mut markets, mut configured) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut earliest = i64::MAX;
        for event in events.iter().filter(|event| event.network.is_chain()) {
            match &event.action {
                Action::Post(draft) => posts.push(self.post_ids[&draft.reference]),
                Action::Delete { post } => posts.push(self.post_ids[post]),
                Action::DeclinePayout { post } => declined.push(self.post_ids[post]),
                Action::Ad(operation) => {
                    let community = self.account_ids[&operation.community];
                    match &operation.act {
                        AdAct::Step(post, _) => posts.push(self.post_ids[post]),
                        AdAct::Configure(_) => configured.push(community),
                    }
                    markets.push(community);
                    earliest = earliest.min(event.at);
                }
                _ => {}
            }
        }
        if !markets.is_empty() {
            const WITH_SLOTS: &str = "community = ANY($1) AND state IN (2, 3) AND rank >= $2";
            let since = earliest.saturating_sub(ads::LONGEST_RUN);
            self.ads.hold(
                tables::ADS
                    .find(self.session, WITH_SLOTS, vec![any_of(markets.clone()), since.into()])
                    .await?,
            );
            // Turning ads on or off moves every marked post out of the lists or into them.
            let all = tables::ADS
                .find(self.session, "community = ANY($1)", vec![any_of(configured)])
                .await?;
            declined.extend(
                all.iter().filter(|ad| ad.is_marked && ad.declines_payout).map(|ad| ad.post),
            );
        }
        self.posts.load(self.session, declined.iter().copied()).await?;
        self.contents.load(self.session, declined.iter().copied()).await?;

        posts.extend(declined);
        let named =
            self.account_ids.iter().filter(|(name, _)| reference::community_kind(name).is_some());
        markets.extend(
            named.map(|(_, id)| *id).chain(posts.iter().filter_map(|id| self.posts[*id].community)),
        );
        self.ad_settings.load(self.session, markets).await?;
        self.ads.load(self.session, posts).await
    }
}
