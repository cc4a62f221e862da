//! Which labels fire a rule, and what its actions then send.

use super::prelude::*;

on_both_databases!(
    a_label_fires_every_action_and_its_negation_undoes_them,
    an_expiry_undoes_the_actions,
    only_a_change_of_a_ruled_label_fires,
    history_fires_only_a_rule_that_asks_for_it,
    a_dry_run_does_nothing_then_or_later,
);

async fn a_label_fires_every_action_and_its_negation_undoes_them(backend: Backend) {
    let operator = Operator::new(backend).await;
    let (pds, post) = (&operator.network.pds, uri(ANN, "p"));
    let server = operator.serve_with_actions(&rule("!hide", EVERY_ACTION)).await;

    assert_eq!(operator.act_on(&server, label(&post, "!hide")).await, ["DONE"; 4]);
    assert!(!server.has_post(&post).await);
    assert!(pds.takedown_ref(ANN).unwrap().starts_with("feedloom:"));
    assert_eq!(operator.ozone.tag_changes(ANN), ["+watched"]);

    assert_eq!(operator.act_on(&server, label(&post, "!hide").negated()).await, ["DONE"; 8]);
    assert!(server.has_post(&post).await);
    assert_eq!(pds.updates(ANN), ["down", "up"]);
    assert_eq!(operator.ozone.tag_changes(ANN), ["+watched", "-watched"]);
    assert_eq!(operator.webhook.received("change"), ["applied", "negated"]);

    let (keys, mails) = (operator.webhook.received("key"), operator.smtp.mails());
    assert_eq!(mails.len(), 2);
    assert_ne!(keys[0], keys[1]);
    let tags = operator.ozone.state().events.clone();
    for ((key, mail), tag) in keys.iter().zip(mails).zip(tags) {
        assert_eq!(hex::decode(key).unwrap().len(), 16);
        assert_eq!(mail.headers("Message-ID"), [format!("<{key}@feedloom.invalid>")]);
        assert_eq!(tag["externalId"], format!("{key}:watched"));
        assert_eq!(tag["createdBy"], OZONE_AUTHOR);
    }
}

async fn an_expiry_undoes_the_actions(backend: Backend) {
    let operator = Operator::new(backend).await;
    let server = operator.serve_with_actions(&rule("spam", EVERY_ACTION)).await;
    operator.act_on(&server, label(ANN, "spam")).await;
    // The expiry comes as a repeat, so that no slowness can put it before the takedown.
    operator.deliver(&server, short_lived(label(ANN, "spam"))).await;
    actions_in(&server, "DONE", 8).await;

    assert_eq!(operator.network.pds.updates(ANN), ["down", "up"]);
    assert_eq!(operator.ozone.tag_changes(ANN), ["+watched", "-watched"]);
    assert_eq!(operator.webhook.received("change"), ["applied", "expired"]);
    assert_contains(&operator.smtp.mails()[1].body(), "expired");
    assert_eq!(operator.act_on(&server, label(ANN, "spam").negated()).await, ["DONE"; 8]);
}

#[tokio::test]
async fn a_label_that_expires_while_the_server_is_down_is_undone_at_start() {
    let operator = Operator::new(Sqlite).await;
    let server = operator.serve_with_actions(&rule("spam", &[TAKEDOWN])).await;
    operator.act_on(&server, label(ANN, "spam")).await;
    let expiry = Utc::now() + TimeDelta::seconds(3);
    operator.deliver(&server, label(ANN, "spam").expiring(expiry)).await;
    server.kill().await;
    wait_until("the expiry", async || Utc::now() > expiry).await;

    let _server = operator.serve().await;
    let pds = &operator.network.pds;
    wait_until("the takedown to be lifted", async || pds.updates(ANN) == ["down", "up"]).await;
}

async fn only_a_change_of_a_ruled_label_fires(backend: Backend) {
    let operator = Operator::new(backend).await;
    let other = Labeler::start(&operator.network, OTHER_LABELER).await;
    operator.configure_actions(&rule("spam", &[WEBHOOK]));
    let server = operator.serve_both_labelers().await;
    other.emit(label(ANN, "spam"));
    caught_up(&server, &other).await;

    let spam = || label(ANN, "spam");
    let outdated = spam().negated().dated(Utc::now() - TimeDelta::milliseconds(1));
    let mut fired = Vec::new();
    for (label, fires) in [
        (label(ANN, "!takedown"), false),
        (spam().negated(), false),
        (spam(), true),
        (spam(), false),
        (outdated, false),
        (spam().negated(), true),
        (spam().negated(), false),
        (spam().expiring(Utc::now() - TimeDelta::seconds(1)), false),
        (spam(), true),
    ] {
        let seq = operator.labeler.emit(label);
        fired.extend(fires.then_some(json!(seq)));
    }
    caught_up(&server, &operator.labeler).await;
    assert_eq!(settled(&server).await, ["DONE"; 3]);
    let seqs: Vec<_> = operator.webhook.bodies().iter().map(|body| body["seq"].clone()).collect();
    assert_eq!(seqs, fired);
    assert!(operator.network.pds.calls("admin.").is_empty());
}

#[tokio::test]
async fn two_records_of_one_account_under_one_seq_each_fire() {
    let operator = Operator::new(Sqlite).await;
    let server = operator.serve_with_actions(&rule("spam", &[TAKEDOWN, WEBHOOK])).await;
    let records = [uri(ANN, "p"), format!("at://{ANN}/app.bsky.graph.list/p")];
    let labeler = &operator.labeler;
    labeler.emit_signed(&records.each_ref().map(|record| labeler.sign(&label(record, "spam"))));
    caught_up(&server, labeler).await;
    settled(&server).await;

    assert_eq!(operator.webhook.received("subject"), records);
    let keys = operator.webhook.received("key");
    assert_ne!(keys[0], keys[1]);
    assert_eq!(operator.network.pds.updates(ANN), ["down"]);
}

#[tokio::test]
async fn rules_that_overlap_do_each_thing_once() {
    let operator = Operator::new(Sqlite).await;
    let rules = rule("spam", EVERY_ACTION)
        + &rule("spam", &[TAKEDOWN, WEBHOOK, r#"tags = ["more", "watched"]"#]);
    let server = operator.serve_with_actions(&rules).await;
    operator.act_on(&server, label(ANN, "spam")).await;
    let mut tags = operator.ozone.tag_changes(ANN);
    tags.sort();
    assert_eq!(tags, ["+more", "+watched"]);
    assert_eq!(operator.network.pds.updates(ANN), ["down"]);
    assert_eq!(operator.webhook.received("change"), ["applied"]);
}

async fn history_fires_only_a_rule_that_asks_for_it(backend: Backend) {
    let operator = Operator::new(backend).await;
    operator.labeler.emit(label(ANN, "spam"));
    operator.labeler.emit(label(BOB, "rude"));
    let rules = rule("spam", EVERY_ACTION) + &rule("rude", &[WEBHOOK, "history = true"]);
    let server = operator.serve_with_actions(&rules).await;
    caught_up(&server, &operator.labeler).await;
    assert_eq!(settled(&server).await, ["DONE"]);
    assert_eq!(logged(&server, "").await, ["spam", "rude"]);
    assert_eq!(operator.webhook.received("value"), ["rude"]);

    // What comes while the server is down is not history.
    server.kill().await;
    operator.labeler.emit(label(BOB, "spam"));
    let server = operator.serve().await;
    caught_up(&server, &operator.labeler).await;
    assert_eq!(settled(&server).await, ["DONE"; 5]);

    // Nothing was done for the old label, so there is nothing to take back.
    operator.act_on(&server, label(ANN, "spam").negated()).await;
    assert_eq!(operator.network.pds.updates(ANN), NOTHING);
    assert_eq!(operator.ozone.tag_changes(ANN), NOTHING);
}

#[tokio::test]
async fn a_replay_from_the_start_fires_nothing_again() {
    let operator = Operator::new(Sqlite).await;
    let server = operator.serve_with_actions(&rule("spam", &[TAKEDOWN, WEBHOOK])).await;
    operator.act_on(&server, label(ANN, "spam")).await;
    operator.act_on(&server, label(ANN, "spam").negated()).await;
    operator.labeler.stream().interject(&error_frame("FutureCursor"));
    wait_until("a replay", async || operator.labeler.cursors() == ["0", "0"]).await;
    assert_eq!(operator.act_on(&server, label(ANN, "marker")).await, ["DONE"; 4]);
    assert_eq!(logged(&server, "").await, ["spam", "-spam", "marker"]);
}

async fn a_dry_run_does_nothing_then_or_later(backend: Backend) {
    let operator = Operator::new(backend).await;
    let rules = rule("spam", EVERY_ACTION);
    let mut server = operator.serve_with_actions(&format!("dry_run = true\n{rules}")).await;
    assert_eq!(operator.act_on(&server, label(ANN, "spam")).await, ["DRY_RUN"; 4]);
    wait_until("a line in the log", async || server.log().contains(ANN)).await;
    let dry = actions(&server, "").await;
    assert_eq!(decide(&server, "retryActions", &dry).await, 0);
    server.kill().await;

    let server = operator.serve_with_actions(&rules).await;
    let states = operator.act_on(&server, label(BOB, "spam")).await;
    assert_eq!(states, [["DRY_RUN"; 4], ["DONE"; 4]].concat());
    assert_eq!(operator.webhook.received("account"), [BOB]);
    assert_eq!(operator.smtp.mails().len(), 1);

    operator.act_on(&server, label(ANN, "spam").negated()).await;
    assert_eq!(operator.network.pds.updates(ANN), NOTHING);
    assert_eq!(operator.ozone.tag_changes(ANN), NOTHING);
}
