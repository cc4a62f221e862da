//! Bids and payments.

use super::prelude::*;

on_both_databases!(
    amounts_are_exact,
    paying_less_shortens_the_run,
    a_payment_goes_to_the_right_account_in_the_token_that_was_bid,
    a_bid_keeps_to_the_limits_of_its_community,
    steem_has_its_own_tokens_and_encoding,
);

async fn amounts_are_exact(backend: Backend) {
    let mut market = Market::open(backend).await;
    market.accept(&submitted("ann/ad")).await;
    // As floats, the first two fall short of a whole number of thousandths.
    for (amount, shown) in [
        (json!(1.005), "1.005 HIVE"),
        (json!(1.001), "1.001 HIVE"),
        (json!("4.35"), "4.350 HIVE"),
        (json!(999_999_999.999), "999999999.999 HIVE"),
    ] {
        market.accept(&[bid("ann/ad", terms(60, amount))]).await;
        assert_eq!(market.ad("ann/ad").await["bid"], shown);
    }
    let inexact = [json!(1.0005), json!(0), json!(-1), json!(1e30), json!("1 HIVE")];
    let bids = inexact.map(|amount| bid("ann/ad", terms(60, amount)));
    market.refuse("a malformed ad operation", &bids).await;

    // The largest bid for the longest slot must not overflow.
    let year = 366 * 1440;
    let largest = bid("ann/ad", terms(year, 1_000_000_000));
    market.accept(&[largest, approve_for("ann/ad", HOUR), pay("ann/ad", 999_999_999_999)]).await;
    assert_eq!(market.ad("ann/ad").await["minutes"], year - 1);
    assert_eq!(market.on_air(year * MINUTE).await.as_deref(), Some("ann/ad"));
    market.finish().await;
}

async fn paying_less_shortens_the_run(backend: Backend) {
    let mut market = Market::open(backend).await;
    let cases = [(6000, 60), (9000, 60), (5999, 59), (4100, 41), (100, 1)];
    for (number, (paid, minutes)) in (1..).zip(cases) {
        let (post, start) = (format!("ann/ad{number}"), number * 2 * HOUR);
        market.accept(&[approved(&post, start), vec![pay(&post, paid)]].concat()).await;
        let end = start + minutes * MINUTE;
        assert_eq!(market.ad(&post).await["endsAt"], api_time(end), "{paid}");
        assert_eq!([market.on_air(end - 1).await, market.on_air(end).await], [Some(post), None]);
    }
    // What was not paid for can be sold again.
    market.accept(&approved("bob/ad", 10 * HOUR + 2 * MINUTE)).await;
    market.refuse("a payment for less than a minute of an ad", &[pay("bob/ad", 99)]).await;
    market.refuse(WRONG_STATE, &[pay("ann/ad5", 5900)]).await;
    market.finish().await;
}

async fn a_payment_goes_to_the_right_account_in_the_token_that_was_bid(backend: Backend) {
    const WRONG_ACCOUNT: &str = "a payment for an ad to the wrong account";
    let mut market = Market::open(backend).await;
    market.accept(&approved("ann/ad", HOUR)).await;
    let send = |to, token| transfer("ann", to, 6000, token, &memo("ann/ad"));
    market.refuse(WRONG_ACCOUNT, &["null", "mod", OTHER].map(|to| send(to, HIVE))).await;

    market.accept(&[configure(json!({"burn": true, "token": HBD}))]).await;
    market.refuse(WRONG_ACCOUNT, &[send(OPEN, HIVE)]).await;
    market.refuse("a payment for an ad in the wrong token", &[send("null", HBD)]).await;
    // An ordinary transfer is no step, valid or not.
    market.accept(&[transfer("ann", "null", 6000, HIVE, "ad")]).await;
    assert_eq!(market.ad("ann/ad").await["state"], "APPROVED");
    market.accept(&[send("null", HIVE)]).await;
    assert_eq!(market.ad("ann/ad").await["paid"], "6.000 HIVE");
    market.finish().await;
}

async fn a_bid_keeps_to_the_limits_of_its_community(backend: Backend) {
    const TOO_LOW: &str = "a bid below the community's least";
    let mut market = Market::open(backend).await;
    let limits = configure(json!({"min_bid": 1.005, "min_time_bid": 10, "max_time_bid": 20}));
    market.accept(&[&[limits], &draft("ann/ad", OPEN)[..], &draft("bob/ad", OPEN)].concat()).await;
    assert_eq!(
        market.hive_community(OPEN).get(SETTINGS).await,
        json!({
            "token": "HIVE", "burn": false, "minBid": "1.005 HIVE", "minTimeBid": 10,
            "maxTimeBid": 20, "maxTimeActive": null, "scheduledDelay": 10, "scheduledTimeout": null,
        })
    );
    market.accept(&[submit("ann/ad", terms(10, 1.005)), bid("ann/ad", terms(20, 1.005))]).await;
    for (reason, terms) in [
        (TOO_LOW, terms(10, 1.004)),
        ("a bid for too few minutes", terms(9, 2)),
        ("a bid for too many minutes", terms(21, 2)),
        (
            "a bid in another token than the community's",
            json!({"time_units": 10, "bid_amount": 2, "bid_token": HBD}),
        ),
    ] {
        market.refuse(reason, &[bid("ann/ad", terms.clone()), submit("bob/ad", terms)]).await;
    }

    market.accept(&[configure(json!({"min_bid": 2}))]).await;
    market.refuse(TOO_LOW, &[approve_for("ann/ad", HOUR)]).await;
    market.accept(&[configure(json!({"min_bid": null})), approve_for("ann/ad", HOUR)]).await;
    market.finish().await;
}

async fn steem_has_its_own_tokens_and_encoding(backend: Backend) {
    let options = json!({
        "author": "ann", "permlink": "ad", "max_accepted_payout": "1000000.000 SBD",
        "extensions": [[0, {"beneficiaries": [{"account": "null", "weight": 10_000}]}]],
    });
    let operations = [
        owner(OPEN).set_role("mod", "mod"),
        owner(OPEN).configure_ads(json!({"enabled": true})),
        marked("ann/ad", OPEN, "Buy socks"),
        typed("comment_options", options),
        submit("ann/ad", terms(60, 6)),
        approve_for("ann/ad", 25 * HOUR),
        with_field(pay("ann/ad", 0), "amount", "3.000 STEEM"),
    ];
    let store = configured_store(backend, "").await;
    import_lines(&store, "steem", &[chain_block(0, &operations.each_ref().map(as_pair))]).await;
    let query = format!(
        r#"{{ community(ref: "steem:{OPEN}") {{ adOnAir({}) {{ bid paid minutes }} }} }}"#,
        at(25 * HOUR)
    );
    assert_eq!(
        serve(&store).await.data(&query).await["community"]["adOnAir"],
        json!({"bid": "6.000 STEEM", "paid": "3.000 STEEM", "minutes": 30})
    );
}
