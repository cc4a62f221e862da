//! Rules act on the accounts of the watched PDSs, and on no others.

use super::prelude::*;

on_both_databases!(an_account_hosted_elsewhere_is_not_acted_on);

async fn wait_for_the_stream(pds: &Mock<Pds>) {
    wait_until("a subscription to the PDS", async || pds.state().stream.has_subscriber()).await;
}

/// Returns once the accounts have been listed, as a takedown of Ann shows.
async fn serve_watching(operator: &Operator) -> Server {
    let server = operator.serve_with_actions(&rule("spam", &[TAKEDOWN, WEBHOOK])).await;
    assert_eq!(operator.act_on(&server, label(ANN, "spam")).await, ["DONE"; 2]);
    wait_for_the_stream(&operator.network.pds).await;
    server
}

async fn an_account_hosted_elsewhere_is_not_acted_on(backend: Backend) {
    let operator = Operator::new(backend).await;
    let server = operator.serve_with_actions(&rule("!suspend", EVERY_ACTION)).await;
    operator.labeler.emit(label(CAT, "!suspend"));
    operator.labeler.emit(label(&uri(CAT, "p"), "!suspend"));
    operator.labeler.emit(label(CAT, "!suspend").negated());
    assert_eq!(operator.act_on(&server, label(ANN, "!suspend")).await, ["DONE"; 4]);

    assert_eq!(logged(&server, "").await.len(), 4);
    assert_eq!(operator.network.pds.updates(CAT), NOTHING);
    assert_eq!(operator.ozone.tag_changes(CAT), NOTHING);
    assert_eq!(operator.webhook.received("account"), [ANN]);
    assert_eq!(operator.smtp.mails().len(), 1);
}

#[tokio::test]
async fn an_account_that_left_unannounced_is_not_taken_down() {
    let operator = Operator::new(Sqlite).await;
    let server = serve_watching(&operator).await;
    let pds = &operator.network.pds;
    pds.state().accounts.clear();
    operator.act_on(&server, label(BOB, "spam")).await;
    operator.act_on(&server, label(ANN, "spam").negated()).await;
    assert_eq!((pds.updates(ANN), pds.updates(BOB)), (vec!["down"], vec![]));
}

#[tokio::test]
async fn every_page_of_every_pds_is_listed() {
    let operator = Operator::new(Sqlite).await;
    let (main, second) = (&operator.network.pds, Mock::<Pds>::start().await);
    let last = main.host_many(7).pop().unwrap();
    second.host(CAT);
    let table = format!(
        "[actions.pds.second]\nurl = \"{}\"\nadmin_password = {{ env = \"PDS_PASSWORD\" }}\n",
        second.url
    );
    let server = operator.serve_with_actions(&(table + &rule("spam", &[TAKEDOWN, WEBHOOK]))).await;
    operator.act_on(&server, label(&last, "spam")).await;
    operator.act_on(&server, label(CAT, "spam")).await;

    assert_eq!((main.updates(&last), second.updates(&last)), (vec!["down"], vec![]));
    assert_eq!((main.updates(CAT), second.updates(CAT)), (vec![], vec!["down"]));
    assert_eq!(operator.webhook.received("pds"), ["main", "second"]);
}

#[tokio::test]
async fn an_account_created_later_is_watched() {
    let operator = Operator::new(Sqlite).await;
    let server = serve_watching(&operator).await;
    let pds = &operator.network.pds;
    for (did, kind) in [(CAT, "#account"), (DAN, "#identity")] {
        pds.host(did);
        pds.state().stream.emit("#commit", json!({"repo": ANN, "blocks": bytes(&[0; 3])}));
        pds.state().announce(kind, did);
        operator.act_on(&server, label(did, "spam")).await;
        assert_eq!(pds.updates(did), ["down"], "{kind}");
    }
}

#[tokio::test]
async fn a_label_may_come_just_before_the_news_of_its_account() {
    let operator = Operator::new(Sqlite).await;
    let server = serve_watching(&operator).await;
    let pds = &operator.network.pds;
    pds.host(CAT);
    operator.deliver(&server, label(CAT, "spam")).await;
    pds.state().announce("#account", CAT);
    settled(&server).await;
    assert_eq!(pds.updates(CAT), ["down"]);
}

#[tokio::test]
async fn an_account_created_while_the_stream_was_broken_is_watched() {
    let operator = Operator::new(Sqlite).await;
    let server = serve_watching(&operator).await;
    let pds = &operator.network.pds;
    pds.host(CAT);
    {
        let mut pds = pds.state();
        pds.stream.disconnect();
        pds.announce("#account", CAT);
    }
    operator.act_on(&server, label(CAT, "spam")).await;
    assert_eq!(pds.updates(CAT), ["down"]);
}

#[tokio::test]
async fn an_account_that_is_down_at_start_is_still_watched() {
    let operator = Operator::new(Sqlite).await;
    serve_watching(&operator).await.kill().await;
    operator.act_on(&operator.serve().await, label(ANN, "spam").negated()).await;
    assert_eq!(operator.network.pds.updates(ANN), ["down", "up"]);
}

#[tokio::test]
async fn actions_wait_while_the_pds_is_out_of_reach() {
    let operator = Operator::new(Sqlite).await;
    let pds = &operator.network.pds;
    let outage = pds.inject("", Fault::Status(503));
    let server = operator.serve_with_actions(&rule("spam", &[TAKEDOWN, WEBHOOK])).await;
    operator.deliver(&server, label(ANN, "spam")).await;
    operator.deliver(&server, label(CAT, "spam")).await;
    // Four tries take longer than actions on a stranger would otherwise stay in the queue.
    wait_until("four tries of each action", async || {
        let failing = actions(&server, "state: FAILING").await;
        failing.iter().filter(|action| action["attempts"].as_i64() >= Some(4)).count() == 4
    })
    .await;
    assert_eq!(operator.webhook.connections(), 0);

    outage.lift();
    assert_eq!(settled(&server).await, ["DONE"; 2]);
    assert_eq!((pds.updates(ANN), pds.updates(CAT)), (vec!["down"], vec![]));
}
