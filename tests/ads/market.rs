//! A chain on which a community sells slots, and what the API says of its ads.

use std::ops::Deref;

use super::operations::*;
use crate::harness::Finished;
use crate::hivemind::prelude::*;

/// An open community like [`OPEN`], which has not enabled ads.
pub const OTHER: &str = "hive-100002";
pub const AD: &str = "post { ref text } state minutes bid pricePerMinute paid startsAt endsAt \
                      moderatorNotes";
pub const SETTINGS: &str = "adSettings { token burn minBid minTimeBid maxTimeBid maxTimeActive \
                            scheduledDelay scheduledTimeout }";
pub const WRONG_STATE: &str = "an ad step that the ad's state does not allow";
pub const OVERLAP: &str = "an ad whose slot overlaps another's";

pub fn at(time: i64) -> String {
    format!("at: {}", json!(api_time(time)))
}

pub fn post_of(ad: &Value) -> String {
    name_of(&ad["post"])
}

/// Dereferences to an anonymous client.
pub struct Market {
    chain: Chain,
    backend: Backend,
    next_block_time: i64,
    blocks: Vec<Value>,
}

impl Market {
    /// [`OPEN`] and [`OTHER`] have their [`STAFF`], and no ad settings.
    pub async fn closed(backend: Backend) -> Self {
        let chain = Chain::midway(backend).await;
        let mut market = Self { chain, backend, next_block_time: 0, blocks: Vec::new() };
        let appoint = |community| STAFF.map(|(name, role)| owner(community).set_role(name, role));
        market.accept(&[OPEN, OTHER].map(appoint).concat()).await;
        market
    }

    /// [`OPEN`] sells slots that are more than ten minutes ahead.
    pub async fn open(backend: Backend) -> Self {
        let mut market = Self::closed(backend).await;
        market.accept(&[configure(json!({"enabled": true, "scheduled_delay": 10}))]).await;
        market
    }

    /// Gives the next block this time.
    pub fn skip_to(&mut self, time: i64) {
        assert!(time >= self.next_block_time && time % BLOCK == 0, "no block can be at {time}");
        self.next_block_time = time;
    }

    /// The time of the last block.
    pub fn now(&self) -> i64 {
        self.next_block_time - BLOCK
    }

    fn record(&mut self, operations: &[Value]) -> &mut Chain {
        let offset = self.next_block_time / BLOCK;
        self.next_block_time += BLOCK;
        self.blocks.push(line(offset, operations));
        self.chain.skip_to(FIRST_BLOCK + offset);
        &mut self.chain
    }

    pub async fn add(&mut self, operations: &[Value]) -> Finished {
        self.record(operations).add(operations).await
    }

    pub async fn accept(&mut self, operations: &[Value]) {
        self.record(operations).accept(operations).await;
    }

    /// Each operation must be counted under this reason, and no ad or setting may change.
    pub async fn refuse(&mut self, reason: &str, operations: &[Value]) {
        let before = state(self).await;
        let import = self.add(operations).await;
        let counts = [import.count("rejected"), import.count(reason)];
        assert_eq!(counts, [operations.len(); 2], "{reason}:\n{}", import.stdout);
        assert_eq!(state(self).await, before, "{reason}");
    }

    /// As of the last block, from its author's list. Null if it is not there.
    pub async fn ad(&self, post: &str) -> Value {
        self.ad_at(post, self.now()).await
    }

    pub async fn ad_at(&self, post: &str, time: i64) -> Value {
        let ads = self.hive_account(author(post)).nodes("ads", &at(time), AD).await;
        ads.into_iter().find(|ad| post_of(ad) == post).unwrap_or_default()
    }

    pub async fn listed(&self, state: &str, time: i64) -> Vec<String> {
        let arguments = format!("state: {state}, {}", at(time));
        self.hive_community(OPEN).nodes("ads", &arguments, AD).await.iter().map(post_of).collect()
    }

    pub async fn on_air(&self, time: i64) -> Option<String> {
        let field = format!("adOnAir({}) {{ post {{ ref }} }}", at(time));
        Some(self.hive_community(OPEN).get(&field).await)
            .filter(|ad| !ad.is_null())
            .map(|ad| post_of(&ad))
    }

    /// Ends a test: its blocks must give the same ads in one batch, and again if imported twice.
    pub async fn finish(self) {
        let stepwise = state(&self).await;
        let store = configured_store(self.backend, "").await;
        for round in ["in one batch", "after a second import"] {
            import_lines(&store, "hive", &self.blocks).await;
            assert_eq!(state(&*serve(&store).await).await, stepwise, "{round}");
        }
        self.chain.finish().await;
    }
}

impl Deref for Market {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.chain
    }
}

/// The ads of [`PEOPLE`], muted or not.
pub async fn all_ads(client: &Client, time: i64) -> Vec<Value> {
    let list = format!("ads({} {SHOW_MUTED} first: 50) {{ nodes {{ {AD} }} }}", at(time));
    let mut ads = Vec::new();
    for name in PEOPLE {
        let account = client.hive_account(name).select(&list).await;
        ads.extend(account["ads"]["nodes"].as_array().into_iter().flatten().cloned());
    }
    ads.sort_by_key(post_of);
    ads
}

/// No slot has begun at time 0, so the passing of time hides no difference.
async fn state(client: &Client) -> Value {
    json!([client.hive_community(OPEN).get(SETTINGS).await, all_ads(client, 0).await])
}
