//! An ad's way from draft to finished, and what takes it off the air.

use super::prelude::*;

on_both_databases!(
    an_ad_goes_from_draft_to_on_air_to_finished,
    the_ad_on_air_now_follows_the_clock,
    an_edit_takes_an_ad_off_the_air_until_it_is_approved_again,
    an_ad_edited_before_payment_does_not_run_once_paid,
    an_ad_that_loses_its_marking_does_not_run,
    a_deleted_ad_gives_up_its_slot,
    a_muted_ad_keeps_its_slot_and_does_not_run,
    a_muted_ad_does_not_run_whatever_the_filter,
    a_rejected_or_withdrawn_ad_can_be_submitted_again,
);

const START: i64 = 25 * HOUR;

async fn an_ad_goes_from_draft_to_on_air_to_finished(backend: Backend) {
    let mut market = Market::closed(backend).await;
    market.accept(&[configure(json!({"enabled": true}))]).await;
    market.accept(&draft("ann/ad", OPEN)).await;
    let mut expected = json!({
        "post": {"ref": "hive:ann/ad", "text": "Buy socks"}, "state": "DRAFT", "minutes": null,
        "bid": null, "pricePerMinute": null, "paid": null, "startsAt": null, "endsAt": null,
        "moderatorNotes": null,
    });
    assert_eq!(market.ad("ann/ad").await, expected);

    let (start, end) = (api_time(START), api_time(START + HOUR));
    for (step, changes) in [
        (
            submit("ann/ad", terms(30, 6)),
            json!({"state": "SUBMITTED", "minutes": 30, "bid": "6.000 HIVE",
                   "pricePerMinute": "0.200 HIVE"}),
        ),
        (
            bid("ann/ad", terms(60, 7.5)),
            json!({"minutes": 60, "bid": "7.500 HIVE", "pricePerMinute": "0.125 HIVE"}),
        ),
        (
            approve_for("ann/ad", START),
            json!({"state": "APPROVED", "startsAt": start, "endsAt": end,
                   "moderatorNotes": "Fine"}),
        ),
        (pay("ann/ad", 7500), json!({"state": "SCHEDULED", "paid": "7.500 HIVE"})),
    ] {
        assert_eq!(market.on_air(START).await, None, "before {step}");
        market.accept(&[step]).await;
        expected.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        assert_eq!(market.ad("ann/ad").await, expected);
        assert_eq!(market.listed(&string(&expected["state"]), market.now()).await, ["ann/ad"]);
    }

    for (time, state) in [
        (START - 1, "SCHEDULED"),
        (START, "ON_AIR"),
        (START + HOUR - 1, "ON_AIR"),
        (START + HOUR, "FINISHED"),
    ] {
        assert_eq!(market.ad_at("ann/ad", time).await["state"], state, "{time}");
        assert_eq!(market.listed(state, time).await, ["ann/ad"], "{time}");
        assert_eq!(market.on_air(time).await.is_some(), state == "ON_AIR", "{time}");
    }
    let field = format!("adOnAir({}) {{ type properties post {{ sponsored }} }}", at(START));
    assert_eq!(
        market.hive_community(OPEN).get(&field).await,
        json!({"type": "native_post", "properties": {"devices": "all"},
               "post": {"sponsored": true}})
    );
    market.finish().await;
}

async fn the_ad_on_air_now_follows_the_clock(backend: Backend) {
    let mut market = Market::open(backend).await;
    let now = chrono::Utc::now().timestamp() - crate::harness::EPOCH;
    let slots = [("ann/past", -2 * HOUR), ("bob/now", -MINUTE), ("cat/next", 2 * HOUR)];
    market.accept(&slots.map(|(post, ahead)| scheduled(post, now + ahead)).concat()).await;
    let ad = market.hive_community(OPEN).get("adOnAir { state post { ref } }").await;
    assert_eq!(ad, json!({"state": "ON_AIR", "post": {"ref": "hive:bob/now"}}));
}

async fn an_edit_takes_an_ad_off_the_air_until_it_is_approved_again(backend: Backend) {
    let mut market = Market::open(backend).await;
    market.accept(&[scheduled("ann/ad", START), submitted("bob/ad")].concat()).await;
    // Sending the same content again is no edit.
    market.accept(&draft("ann/ad", OPEN)).await;
    assert_eq!(market.ad("ann/ad").await["state"], "SCHEDULED");

    let with_title = with_field(marked("ann/ad", OPEN, "Buy hats"), "title", "Sale");
    let with_devices = with_marking(
        with_title.clone(),
        json!({"type": "native_post", "properties": {"devices": "mobile"}}),
    );
    market.skip_to(START);
    for edit in [marked("ann/ad", OPEN, "Buy hats"), with_title, with_devices] {
        market.accept(&[edit]).await;
        assert_eq!(market.on_air(market.now()).await, None);
        assert_eq!(market.listed("EDITED", market.now()).await, ["ann/ad"]);
        market.refuse(OVERLAP, &[approve_for("bob/ad", START + 30 * MINUTE)]).await;
        market.accept(&[approve("ann/ad")]).await;
        assert_eq!(market.on_air(market.now()).await.as_deref(), Some("ann/ad"));
    }

    market.accept(&[marked("ann/ad", OPEN, "Buy anything")]).await;
    let moved = approve_for("ann/ad", 2 * START);
    market.refuse("an approval that moves an ad's fixed start", &[moved]).await;
    market.accept(&[reject("ann/ad"), approve_for("bob/ad", START + 30 * MINUTE)]).await;
    assert_eq!(market.ad("ann/ad").await["state"], "DRAFT");
    market.finish().await;
}

async fn an_ad_edited_before_payment_does_not_run_once_paid(backend: Backend) {
    let mut market = Market::open(backend).await;
    market.accept(&approved("ann/ad", START)).await;
    // Turning ads off must not be a way round the review.
    market.accept(&[configure(json!({"enabled": false}))]).await;
    market.accept(&[marked("ann/ad", OPEN, "Buy hats")]).await;
    market.accept(&[configure(json!({"enabled": true})), pay("ann/ad", 6000)]).await;
    assert_eq!(market.on_air(START).await, None);
    market.accept(&[approve("ann/ad")]).await;
    assert_eq!(market.on_air(START).await.as_deref(), Some("ann/ad"));
    market.finish().await;
}

async fn an_ad_that_loses_its_marking_does_not_run(backend: Backend) {
    let mut market = Market::open(backend).await;
    market.accept(&scheduled("ann/ad", START)).await;
    market.accept(&[with_field(write("ann/ad", OPEN), "json_metadata", r#"{"tags": []}"#)]).await;
    assert_eq!(market.on_air(START).await, None);
    assert_eq!(market.root().names("latest", "").await, ["ann/ad"]);

    market.accept(&[marked("ann/ad", OPEN, "Buy hats")]).await;
    assert_eq!(market.on_air(START).await, None);
    assert_eq!(market.root().names("latest", "").await, NOTHING);
    market.finish().await;
}

async fn a_deleted_ad_gives_up_its_slot(backend: Backend) {
    let mut market = Market::open(backend).await;
    market.accept(&scheduled("ann/ad", START)).await;
    market.accept(&[delete_comment("ann/ad")]).await;
    assert_eq!(market.on_air(START).await, None);
    assert_eq!(market.ad("ann/ad").await, Value::Null);

    // A post made again under the name inherits neither the slot nor the declined payout.
    market.accept(&[marked("ann/ad", OPEN, "Buy hats")]).await;
    assert_eq!(market.hive_post("ann/ad").get("sponsored").await, false);
    market.accept(&[decline_payout("ann/ad")]).await;
    assert_eq!(market.ad("ann/ad").await["state"], "DRAFT");

    market.accept(&scheduled("bob/ad", START)).await;
    assert_eq!(market.on_air(START).await.as_deref(), Some("bob/ad"));
    market.finish().await;
}

async fn a_muted_ad_keeps_its_slot_and_does_not_run(backend: Backend) {
    let mut market = Market::open(backend).await;
    market.accept(&[scheduled("ann/ad", START), submitted("bob/ad")].concat()).await;
    market.accept(&[by("mod", OPEN).mute("ann/ad")]).await;
    assert_eq!(market.on_air(START).await, None);
    market.refuse(OVERLAP, &[approve_for("bob/ad", START)]).await;
    market.accept(&[by("mod", OPEN).unmute("ann/ad")]).await;
    assert_eq!(market.on_air(START).await.as_deref(), Some("ann/ad"));
    market.finish().await;
}

async fn a_muted_ad_does_not_run_whatever_the_filter(backend: Backend) {
    let mut market = Market::open(backend).await;
    let field = format!(r#"adOnAir({}, filter: {{hideLabels: ["spam"]}}) {{ state }}"#, at(START));
    market.accept(&scheduled("ann/ad", START)).await;
    assert_eq!(market.hive_community(OPEN).get(&field).await, json!({"state": "ON_AIR"}));
    market.accept(&[by("mod", OPEN).mute("ann/ad")]).await;
    assert_eq!(market.hive_community(OPEN).get(&field).await, Value::Null);
}

async fn a_rejected_or_withdrawn_ad_can_be_submitted_again(backend: Backend) {
    let mut market = Market::open(backend).await;
    market.accept(&draft("ann/ad", OPEN)).await;
    let fixed = || submit("ann/ad", starting(terms(60, 6), START));
    for (steps, notes) in [
        (vec![fixed(), withdraw("ann/ad")], None),
        (vec![fixed(), reject("ann/ad")], Some("Too loud")),
        (vec![fixed(), approve("ann/ad"), withdraw("ann/ad")], Some("Fine")),
    ] {
        market.accept(&steps).await;
        let ad = market.ad("ann/ad").await;
        assert_eq!((&ad["state"], ad["moderatorNotes"].as_str()), (&json!("DRAFT"), notes));
    }
    // Neither the approval nor the fixed start outlives the withdrawal.
    market.accept(&[submit("ann/ad", terms(60, 6))]).await;
    market.refuse(WRONG_STATE, &[pay("ann/ad", 6000)]).await;
    market.refuse("an approval of an ad that has no start", &[approve("ann/ad")]).await;
    market.finish().await;
}
