//! Which labels are believed.

use super::prelude::*;

#[tokio::test]
async fn both_curves_verify_in_both_key_forms_and_only_with_low_s() {
    for curve in [Curve::Secp256k1, Curve::P256] {
        for form in [KeyForm::Multikey, KeyForm::BarePoint] {
            let mut operator = Operator::new(Sqlite).await;
            operator.labeler.key = Key::generate(curve);
            let labeler = &operator.labeler;
            labeler.publish_key(&operator.network, form);
            let high = label(ANN, "high").signed(LABELER, |it| labeler.key.sign_with_high_s(it));
            labeler.emit_signed(&[high]);
            labeler.emit(label(ANN, "low"));

            let server = operator.serve().await;
            assert_eq!(rejections(&caught_up(&server, labeler).await), 1, "{curve:?} {form:?}");
            assert_eq!(labels_on(&server, ANN).await, ["low"], "{curve:?} {form:?}");
        }
    }
}

#[tokio::test]
async fn the_signature_covers_every_field_as_it_was_sent() {
    let operator = Operator::new(Sqlite).await;
    let labeler = &operator.labeler;
    let original = labeler.sign(&label(&uri(ANN, "p"), "spam"));
    let changes = [
        ("val", json!("!takedown")),
        ("uri", json!(uri(BOB, "p"))),
        ("cts", json!("2024-01-01T00:00:00Z")),
        ("exp", json!("2200-01-01T00:00:00Z")),
        ("cid", json!(CID)),
        ("neg", json!(true)),
        ("neg", json!(false)),
    ];
    for (field, value) in &changes {
        let mut changed = original.clone();
        changed[field] = value.clone();
        labeler.emit_signed(&[changed]);
    }
    labeler.emit(label(ANN, "explicit").with("neg", false));
    labeler.emit(label(ANN, "offset").with("cts", "2024-01-01T01:00:00.5+01:00"));
    let mut extended = labeler.sign(&label(ANN, "extended"));
    extended["id"] = json!(7);
    labeler.emit_signed(&[extended]);

    let server = operator.serve().await;
    assert_eq!(rejections(&caught_up(&server, labeler).await), changes.len() as i64);
    assert_eq!(logged(&server, "").await, ["explicit", "offset", "extended"]);
}

#[tokio::test]
async fn a_malformed_label_is_dropped_and_its_neighbours_are_kept() {
    let operator = Operator::new(Sqlite).await;
    let labeler = &operator.labeler;
    let good = label(ANN, "good");
    let mut unsigned = labeler.sign(&good);
    unsigned.as_object_mut().unwrap().remove("sig");
    let mut malformed = vec![unsigned, good.signed(LABELER, |_| vec![1; 63]), json!("no label")];
    let fields = [
        ("val", json!("x".repeat(129))),
        ("val", json!(7)),
        ("uri", json!("not a subject")),
        ("cts", json!("yesterday")),
        ("exp", json!("never")),
        ("neg", json!("yes")),
    ];
    malformed.extend(fields.map(|(field, value)| labeler.sign(&good.clone().with(field, value))));
    for bad in &malformed {
        labeler.emit_signed(&[bad.clone(), labeler.sign(&label(BOB, "good"))]);
    }

    let server = operator.serve().await;
    assert_eq!(rejections(&caught_up(&server, labeler).await), malformed.len() as i64);
    let subjects = log_rows(&server, "", "subject").await;
    assert_eq!(subjects, vec![json!({"subject": BOB}); malformed.len()]);
    assert_eq!(labeler.cursors().len(), 1);
}

#[tokio::test]
async fn a_labeler_cannot_speak_for_another() {
    let operator = Operator::new(Sqlite).await;
    let other = Labeler::start(&operator.network, OTHER_LABELER).await;
    operator.labeler.emit(label(ANN, "claimed").with("src", OTHER_LABELER));
    operator.labeler.emit_signed(&[other.sign(&label(ANN, "relayed"))]);
    let server = operator.serve_both_labelers().await;

    // A frame with nothing to keep still moves the position.
    assert_eq!(rejections(&caught_up(&server, &operator.labeler).await), 2);
    assert_eq!(logged(&server, "").await, NOTHING);
}

#[tokio::test]
async fn a_rotated_key_is_fetched_and_the_old_one_is_dropped() {
    let mut operator = Operator::new(Sqlite).await;
    let server = operator.serve().await;
    operator.deliver(&server, label(ANN, "before")).await;

    let stale = operator.labeler.sign(&label(ANN, "stale"));
    operator.labeler.key = Key::generate(Curve::P256);
    operator.labeler.publish_key(&operator.network, KeyForm::Multikey);
    operator.deliver(&server, label(ANN, "after")).await;
    assert_eq!(operator.network.directory.lookups(), [LABELER; 2]);

    operator.labeler.emit_signed(&[stale]);
    assert_eq!(rejections(&caught_up(&server, &operator.labeler).await), 1);
    assert_eq!(logged(&server, "").await, ["before", "after"]);
}

#[tokio::test]
async fn a_label_under_a_new_key_is_not_lost_while_the_directory_is_down() {
    let mut operator = Operator::new(Sqlite).await;
    let server = operator.serve().await;
    operator.deliver(&server, label(ANN, "before")).await;

    let outage = operator.network.directory.inject("", Fault::Status(503));
    operator.labeler.key = Key::generate(Curve::Secp256k1);
    operator.labeler.publish_key(&operator.network, KeyForm::Multikey);
    operator.labeler.emit(label(ANN, "after"));
    outage.struck(1).await;
    outage.lift();
    caught_up(&server, &operator.labeler).await;
    assert_eq!(logged(&server, "").await, ["before", "after"]);
}

#[tokio::test]
async fn a_run_of_bad_signatures_does_not_flood_the_directory() {
    let operator = Operator::new(Sqlite).await;
    let forged =
        label(ANN, "forged").signed(LABELER, |it| Key::generate(Curve::Secp256k1).sign(it));
    for _ in 0..200 {
        operator.labeler.emit_signed(std::slice::from_ref(&forged));
    }
    let server = operator.serve().await;
    assert_eq!(rejections(&caught_up(&server, &operator.labeler).await), 200);
    assert!(operator.network.directory.lookups().len() < 20);
}
