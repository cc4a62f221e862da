//! The lists of a community's ads and of an account's.

use super::prelude::*;

on_both_databases!(
    submitted_ads_are_listed_by_price_per_minute,
    each_ad_is_listed_under_one_state,
    an_account_lists_its_ads_with_the_moderators_notes,
);

async fn submitted_ads_are_listed_by_price_per_minute(backend: Backend) {
    let mut market = Market::open(backend).await;
    // By price from the highest. The last two both show 0.000, and the two before them are equal.
    let bids = [(1, 2.0), (100, 150.0), (7, 7.0), (20, 1.0), (40, 2.0), (2000, 1.001), (2000, 1.0)];
    let posts = numbered("ann/ad", 0..7);
    let new_ad = |number: usize| {
        let (post, (minutes, amount)) = (&posts[number], bids[number]);
        [&draft(post, OPEN)[..], &[submit(post, terms(minutes, amount))]].concat()
    };
    market.accept(&[5, 1, 4, 6, 0, 3, 2].map(new_ad).concat()).await;
    assert_eq!(market.listed("SUBMITTED", 0).await, posts);

    let community = market.hive_community(OPEN);
    let page = |before: &Value| {
        format!("ads(last: 3, before: {before}) {{ nodes {{ {AD} }} pageInfo {{ startCursor }} }}")
    };
    let last = community.get(&page(&Value::Null)).await;
    let earlier = community.get(&page(&last["pageInfo"]["startCursor"])).await;
    let ads = [&earlier, &last].into_iter().flat_map(|page| array(&page["nodes"]));
    assert_eq!(Vec::from_iter(ads.map(post_of)), posts[1..]);

    market.accept(&[bid("ann/ad6", terms(1, 1.6)), withdraw("ann/ad2")]).await;
    assert_eq!(market.listed("SUBMITTED", 0).await, numbered("ann/ad", [0, 6, 1, 3, 4, 5]));
    market.finish().await;
}

async fn each_ad_is_listed_under_one_state(backend: Backend) {
    let mut market = Market::open(backend).await;
    let edited = |steps, post| [steps, vec![marked(post, OPEN, "Buy hats")]].concat();
    let mut ads = vec![
        draft("ann/draft", OPEN).into(),
        submitted("ann/submitted"),
        approved("ann/expired", HOUR),
        approved("ann/approved", 21 * HOUR),
        edited(scheduled("cat/paid", 25 * HOUR), "cat/paid"),
        edited(approved("cat/unpaid", 23 * HOUR), "cat/unpaid"),
    ];
    let hours = [9, 3, 15, 5, 13, 7, 11];
    ads.extend(hours.map(|hour| scheduled(&format!("bob/at{hour}"), hour * HOUR)));
    market.accept(&ads.concat()).await;

    for (state, posts) in [
        ("DRAFT", &["ann/draft"][..]),
        ("SUBMITTED", &["ann/submitted"]),
        ("APPROVED", &["ann/approved"]),
        ("EXPIRED", &["ann/expired"]),
        ("EDITED", &["cat/paid", "cat/unpaid"]),
        ("SCHEDULED", &["bob/at15", "bob/at13"]),
        ("ON_AIR", &["bob/at11"]),
        ("FINISHED", &["bob/at9", "bob/at7", "bob/at5", "bob/at3"]),
    ] {
        assert_eq!(market.listed(state, 11 * HOUR + MINUTE).await, posts, "{state}");
    }
    market.finish().await;
}

async fn an_account_lists_its_ads_with_the_moderators_notes(backend: Backend) {
    let mut market = Market::open(backend).await;
    let steps = [
        approved("ann/approved", HOUR),
        submitted("ann/rejected"),
        submitted("bob/ad"),
        // Neither of these is an ad, and they must not cut a page short.
        vec![write("ann/plain", OPEN), decline_payout("ann/plain")],
        draft("ann/closed", "hive-100003").into(),
        submitted("ann/waiting"),
        draft("ann/other", OTHER).into(),
        vec![reject("ann/rejected"), owner(OTHER).configure_ads(json!({"enabled": true}))],
    ];
    market.accept(&steps.concat()).await;
    let ads = market.hive_account("ann").nodes("ads", &at(0), AD).await;
    let row = |ad: &Value| json!([post_of(ad), ad["state"], ad["moderatorNotes"]]);
    assert_eq!(
        Value::from_iter(ads.iter().map(row)),
        json!([
            ["ann/other", "DRAFT", null],
            ["ann/waiting", "SUBMITTED", null],
            ["ann/rejected", "DRAFT", "Too loud"],
            ["ann/approved", "APPROVED", "Fine"],
        ])
    );
    market.finish().await;
}
