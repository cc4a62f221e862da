//! Order, retries, and what the admin sees of the queue.

use std::time::{Duration, Instant};

use super::prelude::*;

on_both_databases!(
    actions_of_one_account_keep_their_order_and_others_pass_them,
    the_admin_retries_and_dismisses_what_fails,
    only_the_admin_sees_and_changes_actions,
    two_servers_on_one_database_run_each_action_once,
    a_second_server_takes_over_the_queue_from_one_that_dies,
);

async fn actions_of_one_account_keep_their_order_and_others_pass_them(backend: Backend) {
    let operator = Operator::new(backend).await;
    let rules = rule("first", &[WEBHOOK]) + &rule("second", &[WEBHOOK]);
    let server = operator.serve_with_actions(&rules).await;
    let outage = operator.webhook.inject("first", Fault::Status(500));
    operator.labeler.emit(label(ANN, "first"));
    operator.labeler.emit(label(&uri(ANN, "p"), "second"));
    operator.labeler.emit(label(&uri(ANN, "p"), "second").negated());
    outage.struck(1).await;
    operator.labeler.emit(label(BOB, "second"));
    actions_in(&server, "DONE", 1).await;
    outage.struck(2).await;
    assert_eq!(operator.webhook.received("account"), [BOB]);

    outage.lift();
    assert_eq!(settled(&server).await, ["DONE"; 4]);
    let seqs: Value = operator.webhook.bodies().iter().map(|body| body["seq"].clone()).collect();
    assert_eq!(seqs, json!([4, 1, 2, 3]));
}

#[tokio::test]
async fn a_dead_mail_server_delays_neither_ingestion_nor_other_actions() {
    for fault in [Fault::Status(421), Fault::Delay] {
        let operator = Operator::new(Sqlite).await;
        let dids = operator.network.pds.host_many(40);
        let outage = operator.smtp.inject(Smtp::GREETING, fault);
        let rules = rule("spam", EVERY_ACTION);
        let config = format!("timeout = \"1h\"\ntakedowns_per_hour = 100\n{rules}");
        let server = operator.serve_with_actions(&config).await;
        for did in &dids {
            operator.labeler.emit(label(did, "spam"));
        }
        outage.struck(1).await;
        actions_in(&server, "DONE", 3 * dids.len()).await;
        operator.deliver(&server, label(ANN, "!suspend")).await;
        assert_eq!(server.list(&latest()).await, [uri(BOB, "p")]);
        assert!(operator.smtp.mails().is_empty());

        outage.lift();
        decide(&server, "retryActions", &actions(&server, "state: FAILING").await).await;
        assert_eq!(settled(&server).await, ["DONE"; 4 * 40]);
        assert_eq!(operator.smtp.mails().len(), dids.len());
    }
}

#[tokio::test]
async fn a_hung_webhook_does_not_delay_another() {
    let operator = Operator::new(Sqlite).await;
    let dids = operator.network.pds.host_many(40);
    let hung = Mock::<Webhook>::start().await;
    let hang = hung.inject("", Fault::Swallow);
    let secret = r#"secret = { env = "WEBHOOK_SECRET" }"#;
    let table = format!("[actions.webhooks.hung]\nurl = \"{}\"\n{secret}\n", hung.url);
    let rules = rule("spam", &[r#"webhooks = ["hung", "ops"]"#]);
    let config = format!("timeout = \"1h\"\n{table}{rules}");
    let server = operator.serve_with_actions(&config).await;
    for did in &dids {
        operator.labeler.emit(label(did, "spam"));
    }
    hang.struck(1).await;
    actions_in(&server, "DONE", dids.len()).await;
    assert_eq!(operator.webhook.bodies().len(), dids.len());
}

#[tokio::test]
async fn a_try_that_times_out_is_repeated_without_repeating_its_effect() {
    let operator = Operator::new(Sqlite).await;
    let losses = [
        operator.network.pds.inject("updateSubjectStatus", Fault::LoseAnswer),
        operator.ozone.inject("", Fault::LoseAnswer),
        operator.smtp.inject(Smtp::GREETING, Fault::Swallow),
        operator.webhook.inject("", Fault::Swallow),
    ];
    let config = format!("timeout = \"2s\"\n{}", rule("spam", EVERY_ACTION));
    let server = operator.serve_with_actions(&config).await;
    operator.deliver(&server, label(ANN, "spam")).await;
    for loss in losses {
        loss.struck(1).await;
        loss.lift();
    }
    settled(&server).await;
    assert_eq!(operator.network.pds.updates(ANN), ["down"]);
    assert_eq!(operator.ozone.tag_changes(ANN), ["+watched"]);
    assert_eq!(operator.webhook.received("change"), ["applied"]);
    assert!(!operator.smtp.mails().is_empty());
}

#[tokio::test]
async fn the_wait_between_tries_doubles() {
    let operator = Operator::new(Sqlite).await;
    let outage = operator.webhook.inject("", Fault::Status(500));
    let _server = operator.serve_with_actions(&rule("spam", &[WEBHOOK])).await;
    let started = Instant::now();
    operator.labeler.emit(label(ANN, "spam"));
    outage.struck(4).await;
    assert!(started.elapsed() >= Duration::from_secs(1 + 2 + 4), "{:?}", started.elapsed());
    let mut bodies: Vec<_> = operator.webhook.calls("").into_iter().map(|call| call.body).collect();
    bodies.dedup();
    assert_eq!(bodies.len(), 1, "{bodies:?}");
}

async fn the_admin_retries_and_dismisses_what_fails(backend: Backend) {
    let operator = Operator::new(backend).await;
    let outage = operator.webhook.inject("applied", Fault::Status(503));
    let server = operator.serve_with_actions(&rule("spam", &[WEBHOOK])).await;
    for label in [label(ANN, "spam"), label(BOB, "spam"), label(BOB, "spam").negated()] {
        operator.deliver(&server, label).await;
    }
    let failing = actions_in(&server, "FAILING", 2).await;
    let (ann, bob) = failing.split_at(1);
    assert_eq!((&ann[0]["kind"], &ann[0]["target"]), (&json!("WEBHOOK"), &json!("ops")));
    assert_eq!(ann[0]["label"], json!({"subject": ANN, "account": ANN, "value": "spam"}));
    assert_contains(&string(&ann[0]["detail"]), "503");

    // Giving up on one lets the next of its account run.
    assert_eq!(decide(&server, "dismissActions", bob).await, 1);
    actions_in(&server, "DONE", 1).await;

    // Each forced try doubles the wait, until only the admin can end it in time.
    let soon = || (Utc::now() + TimeDelta::minutes(5)).timestamp_micros();
    wait_until("a long wait", async || {
        let Some(action) = actions(&server, "state: FAILING").await.pop() else { return false };
        let next = &action["nextAttemptAt"];
        let is_long = !next.is_null() && unix_micros(next) > soon();
        if !is_long && !next.is_null() && unix_micros(next) > Utc::now().timestamp_micros() {
            decide(&server, "retryActions", ann).await;
        }
        is_long
    })
    .await;
    outage.lift();
    assert_eq!(decide(&server, "retryActions", &failing).await, 1);
    assert_eq!(settled(&server).await, ["DONE", "DISMISSED", "DONE"]);
    assert_eq!(operator.webhook.received("change"), ["negated", "applied"]);

    let finished = actions(&server, "").await;
    assert_eq!(finished[0]["attempts"], operator.webhook.calls(ANN).len());
    assert_eq!(finished[0]["nextAttemptAt"], Value::Null);
    for mutation in ["retryActions", "dismissActions"] {
        assert_eq!(decide(&server, mutation, &finished).await, 0);
    }
}

async fn only_the_admin_sees_and_changes_actions(backend: Backend) {
    let operator = Operator::new(backend).await;
    let server = operator.serve_with_actions(&rule("spam", &[TAG, EMAIL])).await;
    operator.deliver(&server, label(BOB, "unruled")).await;
    operator.act_on(&server, label(ANN, "spam")).await;

    let fields = "actions { kind target state }";
    let mut rows = log_rows(&server.as_admin(), "", fields).await;
    rows[1]["actions"].as_array_mut().unwrap().sort_by_key(Value::to_string);
    let done = |kind, target| json!({"kind": kind, "target": target, "state": "DONE"});
    let expected = json!({"actions": [done("EMAIL", MODERATORS), done("TAG", "watched")]});
    assert_eq!(rows, [json!({"actions": []}), expected]);

    for outsider in [&*server, &server.with_header("X-Viewer", ANN)] {
        assert_eq!(log_rows(outsider, "", fields).await, vec![json!({"actions": null}); 2]);
        for query in [
            "{ actions { nodes { id } } }",
            r#"mutation { retryActions(ids: ["1"]) }"#,
            r#"mutation { dismissActions(ids: ["1"]) }"#,
        ] {
            outsider.query(query).await.expect_error("UNAUTHENTICATED");
        }
    }
}

async fn two_servers_on_one_database_run_each_action_once(backend: Backend) {
    let operator = Operator::new(backend).await;
    let dids = operator.network.pds.host_many(8);
    let servers =
        [operator.serve_with_actions(&rule("spam", EVERY_ACTION)).await, operator.serve().await];
    for did in &dids {
        operator.labeler.emit(label(did, "spam"));
    }
    for server in &servers {
        caught_up(server, &operator.labeler).await;
        assert_eq!(settled(server).await.len(), 4 * dids.len());
    }
    assert_eq!(logged(&servers[0], "").await.len(), dids.len());
    assert_eq!(operator.webhook.bodies().len(), dids.len());
    for did in &dids {
        assert_eq!(operator.network.pds.updates(did), ["down"]);
        assert_eq!(operator.ozone.tag_changes(did), ["+watched"]);
    }
}

async fn a_second_server_takes_over_the_queue_from_one_that_dies(backend: Backend) {
    let operator = Operator::new(backend).await;
    let loss = operator.network.pds.inject("updateSubjectStatus", Fault::LoseAnswer);
    let first = operator.serve_with_actions(&rule("spam", &[TAKEDOWN])).await;
    operator.labeler.emit(label(ANN, "spam"));
    loss.struck(1).await;
    let second = operator.serve().await;
    first.kill().await;
    loss.lift();

    assert_eq!(operator.act_on(&second, label(BOB, "spam")).await, ["DONE"; 2]);
    assert_eq!([ANN, BOB].map(|did| operator.network.pds.updates(did)), [["down"]; 2]);
}
