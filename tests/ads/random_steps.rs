//! No order of steps puts two ads on air at once, or one without approval.

use std::collections::{HashMap, HashSet};

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::prelude::*;
use crate::harness::test_seconds;

on_both_databases!(at_most_one_ad_is_on_air_and_it_was_approved);

const BLOCKS: usize = 30;
const STEPS_PER_BLOCK: usize = 24;
/// Few, so that steps meet.
const POSTS: [&str; 8] = ["ann/a", "ann/b", "bob/a", "bob/b", "cat/a", "cat/b", "dan/a", "eve/a"];
/// Most times are multiples of this, so that ends meet and blocks fall on deadlines.
const TICK: i64 = 5 * MINUTE;

async fn at_most_one_ad_is_on_air_and_it_was_approved(backend: Backend) {
    let (mut aired, mut overlaps) = (HashSet::new(), 0);
    let seeds = std::env::var("FEEDLOOM_TEST_SEEDS").map_or(2, |count| count.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let (mut market, mut steps) = (Market::open(backend).await, Steps::new(seed));
        market.accept(&[configure(json!({"scheduled_delay": 0}))]).await;
        market.accept(&POSTS.map(|post| draft(post, OPEN)).concat()).await;
        for _ in 0..BLOCKS {
            let now = steps.next_time(market.now());
            market.skip_to(now);
            let block = Vec::from_iter((0..STEPS_PER_BLOCK).flat_map(|_| steps.next(now)));
            overlaps += usize::from(market.add(&block).await.stdout.contains(OVERLAP));
            aired.extend(check(&market, &steps).await.map(|approval| (seed, approval)));
        }
        market.finish().await;
    }
    println!("{} ads aired, {overlaps} blocks with an overlap", aired.len());
    assert!(aired.len() as u64 >= seeds && overlaps > 0, "the steps are too tame to show anything");
}

/// Returns the approval of the ad on air, if one is.
async fn check(market: &Market, steps: &Steps) -> Option<String> {
    // From the authors' lists, as `adOnAir` could not show a second one.
    let ads = all_ads(market, market.now()).await;
    let in_states = |states: &[&str]| {
        Vec::from_iter(ads.iter().filter(|ad| states.iter().any(|state| ad["state"] == *state)))
    };
    let mut holding = in_states(&["APPROVED", "EDITED", "SCHEDULED", "ON_AIR"]);
    holding.sort_by_key(|ad| test_seconds(&ad["startsAt"]));
    for pair in holding.windows(2) {
        assert!(test_seconds(&pair[0]["endsAt"]) < test_seconds(&pair[1]["startsAt"]), "{pair:#?}");
    }
    for ad in in_states(&["SCHEDULED", "ON_AIR"]) {
        let approvals = steps.approvals.get(post_of(ad).as_str());
        assert!(approvals.is_some_and(|it| it.contains(&string(&ad["moderatorNotes"]))), "{ad:#}");
        assert_eq!(market.on_air(test_seconds(&ad["startsAt"])).await, Some(post_of(ad)));
    }
    let on_air = in_states(&["ON_AIR"]).pop();
    assert_eq!(market.on_air(market.now()).await, on_air.map(post_of));
    on_air.map(|ad| string(&ad["moderatorNotes"]))
}

/// Makes steps, valid or not. Notes and texts are unique, so an ad's notes name its approval.
struct Steps {
    random: ChaCha8Rng,
    count: usize,
    moderators: HashSet<&'static str>,
    /// The notes of moderators' reviews of each post, from its first approval since it changed.
    approvals: HashMap<&'static str, Vec<String>>,
}

impl Steps {
    fn new(seed: u64) -> Self {
        Self {
            random: ChaCha8Rng::seed_from_u64(seed),
            count: 0,
            moderators: HashSet::from(["mod", "admin"]),
            approvals: HashMap::new(),
        }
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        *options.choose(&mut self.random).unwrap()
    }

    fn next_time(&mut self, last: i64) -> i64 {
        let tick = last - last % TICK + TICK;
        self.pick(&[last + BLOCK, tick, tick, tick + TICK])
    }

    fn next(&mut self, now: i64) -> Vec<Value> {
        self.count += 1;
        let (post, anyone, unique) =
            (self.pick(&POSTS), self.pick(&PEOPLE), self.count.to_string());
        // Mostly the right account, or no ad would get far.
        let advertiser = self.pick(&[author(post), author(post), author(post), anyone]);
        let reviewer = self.pick(&["mod", "mod", "admin", "member", advertiser]);
        let start = now - now % TICK + TICK * self.random.random_range(1..6);
        let mut terms = terms(self.pick(&[5, 5, 10, 15]), self.pick(&[1, 2]));
        if self.random.random_bool(0.1) {
            terms = starting(terms, start);
        }
        vec![match self.random.random_range(0..43) {
            0..8 => by(advertiser, OPEN).ad_step("adSubmit", post, terms),
            8..10 => by(advertiser, OPEN).ad_step("adBid", post, terms),
            10..21 => {
                if self.moderators.contains(reviewer) {
                    self.approvals.entry(post).or_default().push(unique.clone());
                }
                let parameters = match self.random.random_bool(0.8) {
                    true => starting(notes(&unique), start),
                    false => notes(&unique),
                };
                by(reviewer, OPEN).ad_step("adApprove", post, parameters)
            }
            21..32 => transfer(advertiser, OPEN, self.pick(&[1, 1000, 2000]), HIVE, &memo(post)),
            32..35 => {
                // A payment in the same block can overrule it, which leaves its notes on the ad.
                if self.moderators.contains(reviewer)
                    && let Some(approvals) = self.approvals.get_mut(post)
                {
                    approvals.push(unique.clone());
                }
                by(reviewer, OPEN).ad_step("adReject", post, notes(&unique))
            }
            35..37 => by(advertiser, OPEN).ad_step("adWithdraw", post, Value::Null),
            37..40 => return self.change(post, &unique),
            40..42 => {
                let role = self.pick(&["muted", "guest", "member", "mod"]);
                self.moderators.retain(|name| *name != anyone);
                self.moderators.extend((role == "mod").then_some(anyone));
                owner(OPEN).set_role(anyone, role)
            }
            _ => by(self.pick(&["admin", "admin", reviewer]), OPEN).configure_ads(json!({
                "enabled": self.random.random_bool(0.95),
                "scheduled_delay": self.pick(&[0, 0, 5]),
                "scheduled_timeout": self.pick(&[None, Some(0), Some(5)]),
                "max_time_active": self.pick(&[None, Some(30)]),
            })),
        }]
    }

    /// Edits a post, deletes it or makes it anew.
    fn change(&mut self, post: &'static str, text: &str) -> Vec<Value> {
        self.approvals.remove(post);
        let written = [marked(post, OPEN, text), decline_payout(post)];
        match self.random.random_range(0..16) {
            0 => vec![delete_comment(post)],
            1 => vec![with_marking(comment(post, OPEN, text), Value::Null)],
            2..10 => [&[delete_comment(post)], &written[..]].concat(),
            _ => written.into(),
        }
    }
}
