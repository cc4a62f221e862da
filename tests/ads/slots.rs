//! Overlaps and deadlines. Every block here is long past, so a deadline by the clock would fail.

use super::prelude::*;

on_both_databases!(
    slots_share_not_even_an_end,
    a_slot_is_more_than_a_day_ahead_by_default,
    a_moderator_cannot_move_a_fixed_start,
    an_unpaid_ad_expires_at_its_start,
    an_unpaid_ad_can_be_rejected_after_the_timeout,
    the_later_of_a_payment_and_a_rejection_in_one_block_stands,
    a_payment_overrules_the_rejection_of_an_edited_ad_in_its_block,
    finished_ads_do_not_count_toward_an_accounts_minutes,
);

const START: i64 = 5 * HOUR;
const TOO_SOON: &str = "an ad that would start too soon";
const STILL_FUNDABLE: &str = "a rejection of an approved ad that can still be funded";

async fn slots_share_not_even_an_end(backend: Backend) {
    let mut market = Market::open(backend).await;
    let ads = [approved("ann/ad", START), submitted("bob/ad"), submitted("cat/ad")];
    market.accept(&ads.concat()).await;
    let overlapping = [-HOUR, -MINUTE, 0, MINUTE, HOUR].map(|by| approve_for("bob/ad", START + by));
    market.refuse(OVERLAP, &overlapping).await;
    market.accept(&[pay("ann/ad", 6000), bid("cat/ad", terms(180, 6))]).await;
    market.refuse(OVERLAP, &overlapping).await;
    market.refuse(OVERLAP, &[approve_for("cat/ad", START - HOUR)]).await;

    let (before, after) = (START - HOUR - 1, START + HOUR + 1);
    market.accept(&[approve_for("bob/ad", before), approve_for("cat/ad", after)]).await;
    market.accept(&[vec![withdraw("bob/ad")], approved("dan/ad", before)].concat()).await;

    // Each community has its own air.
    let owner = owner(OTHER);
    let elsewhere = [
        owner.configure_ads(json!({"enabled": true, "scheduled_delay": 0})),
        by("eve", OTHER).ad_step("adSubmit", "eve/ad", terms(60, 6)),
        owner.ad_step("adApprove", "eve/ad", starting(notes(""), START)),
    ];
    market.accept(&[&draft("eve/ad", OTHER)[..], &elsewhere].concat()).await;
    assert_eq!(market.listed("APPROVED", 0).await, ["cat/ad", "dan/ad"]);
    market.finish().await;
}

async fn a_slot_is_more_than_a_day_ahead_by_default(backend: Backend) {
    let mut market = Market::closed(backend).await;
    let enable = vec![configure(json!({"enabled": true}))];
    market.accept(&[enable, submitted("ann/ad"), draft("bob/ad", OPEN).into()].concat()).await;
    let steps = |start| {
        [
            bid("ann/ad", starting(terms(60, 6), start)),
            submit("bob/ad", starting(terms(60, 6), start)),
            approve_for("ann/ad", start),
        ]
    };
    market.skip_to(HOUR);
    market.refuse(TOO_SOON, &steps(25 * HOUR)).await;
    market.skip_to(3 * HOUR);
    market.accept(&steps(27 * HOUR + 1)).await;
    // The start that was far enough ahead a block ago no longer is.
    market.refuse(TOO_SOON, &[approve("bob/ad")]).await;
    market.finish().await;
}

async fn a_moderator_cannot_move_a_fixed_start(backend: Backend) {
    let mut market = Market::open(backend).await;
    market.accept(&draft("ann/ad", OPEN)).await;
    // What a later bid leaves out stays as it was.
    let higher = bid("ann/ad", json!({"bid_amount": 7, "bid_token": HIVE}));
    market.accept(&[submit("ann/ad", starting(terms(60, 6), START)), higher]).await;
    let moved = approve_for("ann/ad", START + MINUTE);
    market.refuse("an approval that moves an ad's fixed start", &[moved]).await;
    market.accept(&[approve("ann/ad")]).await;
    assert_eq!(market.ad("ann/ad").await["endsAt"], api_time(START + HOUR));
    market.finish().await;
}

async fn an_unpaid_ad_expires_at_its_start(backend: Backend) {
    let mut market = Market::open(backend).await;
    market.accept(&[approved("ann/ad", START), approved("bob/ad", 2 * START)].concat()).await;
    market.skip_to(START - BLOCK);
    market.refuse(STILL_FUNDABLE, &[reject("ann/ad")]).await;
    market.accept(&[pay("ann/ad", 6000)]).await;
    assert_eq!(market.on_air(START).await.as_deref(), Some("ann/ad"));

    market.skip_to(2 * START + BLOCK);
    market.refuse("a payment for an ad after its start", &[pay("bob/ad", 6000)]).await;
    assert_eq!(market.listed("EXPIRED", market.now()).await, ["bob/ad"]);
    assert_eq!(market.on_air(market.now()).await, None);
    market.accept(&approved("cat/ad", 2 * START + 30 * MINUTE)).await;
    market.accept(&[reject("bob/ad")]).await;
    assert_eq!(market.ad("bob/ad").await["state"], "DRAFT");
    market.finish().await;
}

async fn an_unpaid_ad_can_be_rejected_after_the_timeout(backend: Backend) {
    let mut market = Market::open(backend).await;
    market.accept(&[configure(json!({"scheduled_timeout": 30}))]).await;
    market.skip_to(HOUR);
    market.accept(&[approved("ann/ad", START), scheduled("bob/ad", 2 * START)].concat()).await;
    market.skip_to(HOUR + 30 * MINUTE - BLOCK);
    market.refuse(STILL_FUNDABLE, &[reject("ann/ad")]).await;
    market.accept(&[reject("ann/ad")]).await;
    market.refuse(WRONG_STATE, &[pay("ann/ad", 6000), reject("bob/ad")]).await;
    market.finish().await;
}

async fn the_later_of_a_payment_and_a_rejection_in_one_block_stands(backend: Backend) {
    let mut market = Market::open(backend).await;
    let ads = [
        vec![configure(json!({"scheduled_timeout": 1}))],
        approved("ann/ad", START),
        approved("bob/ad", 2 * START),
        approved("cat/ad", 3 * START),
        submitted("dan/ad"),
    ];
    market.accept(&ads.concat()).await;
    market.skip_to(HOUR);
    let (paid, rejected) = ("ann/ad", "bob/ad");
    market.accept(&[reject(paid), pay(paid, 6000), pay(rejected, 6000), reject(rejected)]).await;
    assert_eq!(market.listed("SCHEDULED", HOUR).await, [paid]);
    assert_eq!(market.listed("DRAFT", HOUR).await, [rejected]);

    // Not once the slot has gone to another.
    let resold = [reject("cat/ad"), approve_for("dan/ad", 3 * START), pay("cat/ad", 6000)];
    assert_eq!(market.add(&resold).await.count(OVERLAP), 1);
    assert_eq!(market.ad("cat/ad").await["state"], "DRAFT");
    market.finish().await;
}

async fn a_payment_overrules_the_rejection_of_an_edited_ad_in_its_block(backend: Backend) {
    let mut market = Market::open(backend).await;
    market.accept(&approved("ann/ad", START)).await;
    market.accept(&[marked("ann/ad", OPEN, "Buy hats")]).await;
    market.accept(&[reject("ann/ad"), pay("ann/ad", 6000)]).await;
    let ad = market.ad("ann/ad").await;
    assert_eq!([&ad["state"], &ad["paid"]], ["EDITED", "6.000 HIVE"]);
    market.finish().await;
}

async fn finished_ads_do_not_count_toward_an_accounts_minutes(backend: Backend) {
    const TOO_MANY: &str = "a bid past an account's limit of active minutes";
    let mut market = Market::open(backend).await;
    let ads = [
        vec![configure(json!({"max_time_active": 120}))],
        submitted("ann/third"),
        scheduled("ann/first", START),
        approved("ann/second", 2 * START),
        approved("bob/ad", 3 * START),
    ];
    market.accept(&ads.concat()).await;
    let third = approve_for("ann/third", 4 * START);
    market.skip_to(START + HOUR - BLOCK);
    market.refuse(TOO_MANY, &[bid("ann/third", terms(1, 6)), third.clone()]).await;
    market.accept(&[third]).await;
    market.finish().await;
}
