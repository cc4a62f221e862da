//! Who may take which step, on what, and in which form.

use super::prelude::*;

on_both_databases!(
    only_an_admin_changes_the_settings,
    only_its_author_bids_for_an_ad_or_withdraws_it,
    only_a_moderator_of_its_community_reviews_an_ad,
    a_step_needs_the_right_state,
    a_step_needs_an_ad_in_a_community_that_sells_slots,
    a_malformed_step_is_refused_whole,
);

const MAY_NOT: &str = "an ad step by an account that may not take it";
const NOT_AN_AD: &str = "an ad step on a post that is not a marked one of that community";

async fn only_an_admin_changes_the_settings(backend: Backend) {
    let mut market = Market::closed(backend).await;
    market.accept(&[owner(OTHER).set_role("ann", "admin")]).await;
    let enable = |name| by(name, OPEN).configure_ads(json!({"enabled": true}));
    let attempts = ["muted", "ann", "member", "mod", OTHER].map(enable);
    market.refuse("a change of ad settings by an account that is not", &attempts).await;
    assert_eq!(market.hive_community(OPEN).get(SETTINGS).await, Value::Null);

    market.accept(&[enable("admin"), owner(OPEN).configure_ads(json!({"burn": true}))]).await;
    assert_eq!(
        market.hive_community(OPEN).get("adSettings { burn scheduledDelay }").await,
        json!({"burn": true, "scheduledDelay": 1440})
    );
    market.finish().await;
}

async fn only_its_author_bids_for_an_ad_or_withdraws_it(backend: Backend) {
    let mut market = Market::open(backend).await;
    let ads = [draft("ann/new", OPEN).into(), submitted("ann/ad"), approved("ann/due", HOUR)];
    market.accept(&ads.concat()).await;
    let steps = |name| {
        [
            by(name, OPEN).ad_step("adSubmit", "ann/new", terms(60, 6)),
            by(name, OPEN).ad_step("adBid", "ann/ad", terms(60, 7)),
            by(name, OPEN).ad_step("adWithdraw", "ann/ad", Value::Null),
        ]
    };
    market.refuse(MAY_NOT, &["bob", "mod", "admin", OPEN].map(steps).concat()).await;
    // A memo names the sender's own post.
    market.refuse(NOT_AN_AD, &[transfer("bob", OPEN, 6000, HIVE, &memo("ann/due"))]).await;

    market.accept(&[by("mod", OPEN).set_role("ann", "muted")]).await;
    let [submit, bid, withdraw] = steps("ann");
    market.refuse(MAY_NOT, &[submit, bid]).await;
    market.accept(&[withdraw]).await;
    market.finish().await;
}

async fn only_a_moderator_of_its_community_reviews_an_ad(backend: Backend) {
    let mut market = Market::open(backend).await;
    market.accept(&[submitted("ann/ad"), vec![owner(OTHER).set_role("bob", "mod")]].concat()).await;
    let reviews = |name| {
        [
            by(name, OPEN).ad_step("adApprove", "ann/ad", starting(notes(name), HOUR)),
            by(name, OPEN).ad_step("adReject", "ann/ad", notes(name)),
        ]
    };
    market.refuse(MAY_NOT, &["muted", "ann", "bob", "member"].map(reviews).concat()).await;
    market.accept(&[owner(OTHER).configure_ads(json!({"enabled": true}))]).await;
    market.refuse(NOT_AN_AD, &[by("bob", OTHER).ad_step("adReject", "ann/ad", notes(""))]).await;

    let again = || submit("ann/ad", terms(60, 6));
    for name in ["mod", "admin", OPEN] {
        let [approve, reject] = reviews(name);
        market.accept(&[approve, withdraw("ann/ad"), again(), reject, again()]).await;
        assert_eq!(market.ad("ann/ad").await["moderatorNotes"], name);
    }
    market.finish().await;
}

async fn a_step_needs_the_right_state(backend: Backend) {
    let mut market = Market::open(backend).await;
    let ads = [
        draft("ann/draft", OPEN).into(),
        submitted("ann/submitted"),
        approved("ann/approved", HOUR),
        scheduled("ann/paid", 3 * HOUR),
    ];
    market.accept(&ads.concat()).await;
    let steps = [
        ["ann/submitted", "ann/approved", "ann/paid"].map(|it| submit(it, terms(5, 9))).to_vec(),
        ["ann/draft", "ann/approved", "ann/paid"].map(|it| bid(it, terms(5, 9))).to_vec(),
        ["ann/draft", "ann/approved", "ann/paid"].map(|it| approve_for(it, 9 * HOUR)).to_vec(),
        ["ann/draft", "ann/submitted", "ann/paid"].map(|it| pay(it, 9000)).to_vec(),
        ["ann/draft", "ann/paid"].map(reject).to_vec(),
        ["ann/draft", "ann/paid"].map(withdraw).to_vec(),
    ];
    market.refuse(WRONG_STATE, &steps.concat()).await;
    market.finish().await;
}

async fn a_step_needs_an_ad_in_a_community_that_sells_slots(backend: Backend) {
    let mut market = Market::open(backend).await;
    let posts = [
        [write("ann/plain", OPEN), decline_payout("ann/plain")],
        [marked("ann/paid", OPEN, "Hi"), payout_options("ann/paid", 1, &[])],
        draft("ann/reply", "ann/plain"),
        draft("ann/other", OTHER),
    ];
    market.accept(&posts.concat()).await;
    let posts = ["ann/plain", "ann/paid", "ann/reply", "ann/other", "ann/missing"];
    market.refuse(NOT_AN_AD, &posts.map(|post| submit(post, terms(60, 6)))).await;
    let elsewhere = by("ann", OTHER).ad_step("adSubmit", "ann/other", terms(60, 6));
    market.refuse("an ad step in a community that has not enabled ads", &[elsewhere]).await;
    market.finish().await;
}

async fn a_malformed_step_is_refused_whole(backend: Backend) {
    let mut market = Market::open(backend).await;
    market.accept(&[submitted("ann/ad"), draft("ann/new", OPEN).into()].concat()).await;
    let bid_with = |key: &str, value: Value| {
        let mut terms = terms(60, 7);
        terms[key] = value;
        bid("ann/ad", terms)
    };
    let review = |step, parameters| by("mod", OPEN).ad_step(step, "ann/ad", parameters);
    let steps = [
        bid_with("time_units", json!(0)),
        bid_with("time_units", json!(1.5)),
        bid_with("time_units", json!(366 * 1440 + 1)),
        bid_with("bid_token", json!("@@000000037")),
        bid_with("start_time", json!("tomorrow")),
        bid_with("colour", json!("red")),
        submit("ann/new", json!({"bid_amount": 6, "bid_token": HIVE})),
        with_key(withdraw("ann/ad"), "colour", json!("red")),
        without_key(withdraw("ann/ad"), "permlink"),
        review("adApprove", starting(json!({}), HOUR)),
        review("adReject", notes(&"é".repeat(501))),
        configure(json!({})),
        configure(json!({"burn": true, "colour": "red"})),
        configure(json!({"burn": true, "min_time_bid": -1})),
        transfer("ann", OPEN, 6000, HIVE, "hna:ad"),
    ];
    market.refuse("a malformed ad operation", &steps).await;

    // PostgreSQL cannot store a NUL.
    let longest = "é".repeat(500);
    market.accept(&[review("adReject", notes("a\0b")), submit("ann/ad", terms(60, 6))]).await;
    market.accept(&[review("adReject", notes(&longest))]).await;
    assert_eq!(market.ad("ann/ad").await["moderatorNotes"], longest);
    market.finish().await;
}
