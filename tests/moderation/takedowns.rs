//! When takedowns and tags are made and taken back, and the cap on takedowns.

use super::prelude::*;

on_both_databases!(
    a_takedown_and_a_tag_last_while_any_label_demands_them,
    takedowns_past_the_cap_are_held_for_the_admin,
);

async fn a_takedown_and_a_tag_last_while_any_label_demands_them(backend: Backend) {
    let operator = Operator::new(backend).await;
    let (first, second) =
        (&operator.labeler, &Labeler::start(&operator.network, OTHER_LABELER).await);
    let both = &[TAKEDOWN, TAG];
    operator.configure_actions(
        &[
            rule("spam", both),
            rule("rude", both),
            rule_of(OTHER_LABELER, "spam", both),
            rule("mild", &[WEBHOOK]),
        ]
        .concat(),
    );
    let server = operator.serve_both_labelers().await;
    operator.act_on(&server, label(ANN, "mild")).await;

    let unseen = uri(ANN, "unseen");
    let demands = [
        (first, ANN, "spam"),
        (first, ANN, "rude"),
        (second, ANN, "spam"),
        (first, &unseen, "spam"),
    ];
    for is_negation in [false, true] {
        for (labeler, subject, value) in demands {
            if is_negation {
                assert_eq!(operator.network.pds.updates(ANN), ["down"]);
                assert_eq!(operator.ozone.tag_changes(ANN), ["+watched"; 4]);
            }
            labeler.emit(label(subject, value).with("neg", is_negation));
            caught_up(&server, labeler).await;
            settled(&server).await;
        }
    }
    assert_eq!(operator.network.pds.updates(ANN), ["down", "up"]);
    assert_eq!(operator.ozone.tag_changes(ANN)[4..], ["-watched"]);
}

#[tokio::test]
async fn a_label_that_returns_takes_down_and_tags_again() {
    let operator = Operator::new(Sqlite).await;
    let server = operator.serve_with_actions(&rule("spam", &[TAKEDOWN, TAG])).await;
    for is_negation in [false, true, false] {
        operator.act_on(&server, label(ANN, "spam").with("neg", is_negation)).await;
    }
    assert_eq!(operator.network.pds.updates(ANN), ["down", "up", "down"]);
    assert_eq!(operator.ozone.tag_changes(ANN), ["+watched", "-watched", "+watched"]);
}

#[tokio::test]
async fn someone_elses_takedown_is_left_alone() {
    let operator = Operator::new(Sqlite).await;
    let pds = &operator.network.pds;
    pds.edit(ANN, |account| account.takedown = Some("by the admin".into()));
    let server = operator.serve_with_actions(&rule("spam", &[TAKEDOWN])).await;
    operator.act_on(&server, label(ANN, "spam")).await;
    operator.act_on(&server, label(ANN, "spam").negated()).await;
    assert_eq!(pds.updates(ANN), NOTHING);

    operator.act_on(&server, label(BOB, "spam")).await;
    pds.edit(BOB, |account| account.takedown = Some("confirmed by the admin".into()));
    let states = operator.act_on(&server, label(BOB, "spam").negated()).await;
    assert_eq!(pds.updates(BOB), ["down"]);
    assert_eq!(states, ["SKIPPED", "SKIPPED", "DONE", "SKIPPED"]);
    assert!(actions(&server, "state: SKIPPED").await.iter().all(|it| it["detail"].is_string()));
}

#[tokio::test]
async fn another_stores_takedown_is_left_alone() {
    let (earlier, operator) = (Operator::new(Sqlite).await, Operator::new(Sqlite).await);
    let rules = rule("spam", &[TAKEDOWN]);
    earlier.act_on(&earlier.serve_with_actions(&rules).await, label(ANN, "spam")).await;
    let foreign = earlier.network.pds.takedown_ref(ANN).unwrap();

    let server = operator.serve_with_actions(&rules).await;
    operator.act_on(&server, label(ANN, "spam")).await;
    operator.network.pds.edit(ANN, |account| account.takedown = Some(foreign));
    operator.act_on(&server, label(ANN, "spam").negated()).await;
    assert_eq!(operator.network.pds.updates(ANN), ["down"]);
}

#[tokio::test]
async fn a_label_that_ended_while_the_pds_failed_takes_nothing_down() {
    let operator = Operator::new(Sqlite).await;
    let outage = operator.network.pds.inject("admin.", Fault::Status(503));
    let server = operator.serve_with_actions(&rule("spam", &[TAKEDOWN])).await;
    operator.deliver(&server, label(ANN, "spam")).await;
    actions_in(&server, "FAILING", 1).await;
    operator.deliver(&server, label(ANN, "spam").negated()).await;
    // A try that began before the negation must be over before the PDS recovers.
    outage.struck(outage.strikes() + 1).await;
    outage.lift();
    assert_eq!(settled(&server).await, ["SKIPPED"; 2]);
    assert_eq!(operator.network.pds.updates(ANN), NOTHING);
}

async fn takedowns_past_the_cap_are_held_for_the_admin(backend: Backend) {
    let operator = Operator::new(backend).await;
    let pds = &operator.network.pds;
    let dids = pds.host_many(8);
    let down = || dids.iter().filter(|did| pds.takedown_ref(did).is_some()).count();
    let config = format!("takedowns_per_hour = 3\n{}", rule("spam", &[TAKEDOWN, WEBHOOK]));
    let server = operator.serve_with_actions(&config).await;
    let burst: Vec<_> =
        dids[1..].iter().map(|it| operator.labeler.sign(&label(it, "spam"))).collect();
    operator.labeler.emit_signed(&burst);
    caught_up(&server, &operator.labeler).await;
    settled(&server).await;
    assert_eq!((down(), operator.webhook.bodies().len()), (3, 7));

    // A restart does not start a new hour.
    server.kill().await;
    let server = operator.serve().await;
    operator.act_on(&server, label(&dids[0], "spam")).await;
    let held = actions(&server, "state: HELD").await;
    assert_eq!((down(), held.len()), (3, 5));

    assert_eq!(decide(&server, "retryActions", &held[..2]).await, 2);
    assert_eq!(decide(&server, "dismissActions", &held[2..3]).await, 1);
    settled(&server).await;
    assert_eq!((down(), actions(&server, "state: HELD").await), (5, held[3..].to_vec()));

    // The cap does not hold up lifting one.
    let released = string(&held[0]["label"]["account"]);
    operator.act_on(&server, label(&released, "spam").negated()).await;
    assert_eq!(pds.updates(&released), ["down", "up"]);
}

#[tokio::test]
async fn a_held_takedown_whose_label_ended_is_not_carried_out_on_release() {
    let operator = Operator::new(Sqlite).await;
    let config = format!("takedowns_per_hour = 1\n{}", rule("spam", &[TAKEDOWN]));
    let server = operator.serve_with_actions(&config).await;
    operator.act_on(&server, label(ANN, "spam")).await;
    assert_eq!(operator.act_on(&server, label(BOB, "spam")).await, ["DONE", "HELD"]);
    operator.deliver(&server, label(BOB, "spam").negated()).await;
    decide(&server, "retryActions", &actions(&server, "state: HELD").await).await;
    assert_eq!(settled(&server).await, ["DONE", "SKIPPED", "SKIPPED"]);
    assert_eq!(operator.network.pds.updates(BOB), NOTHING);
}

#[tokio::test]
async fn takedowns_that_were_not_needed_do_not_count_toward_the_cap() {
    let operator = Operator::new(Sqlite).await;
    let config = format!("takedowns_per_hour = 2\n{}", rule("spam", &[TAKEDOWN]));
    let server = operator.serve_with_actions(&config).await;
    for subject in [ANN, &uri(ANN, "p"), &uri(ANN, "q"), BOB, &uri(BOB, "p")] {
        operator.act_on(&server, label(subject, "spam")).await;
    }
    assert_eq!(settled(&server).await, ["DONE", "SKIPPED", "SKIPPED", "DONE", "SKIPPED"]);
}
