//! A server that is killed around its actions ends as one that was not.

use super::prelude::*;

on_both_databases!(
    a_kill_before_the_label_arrives,
    a_kill_before_each_action_takes_effect,
    a_kill_between_each_action_and_its_answer,
    a_kill_after_the_actions,
);

enum Moment {
    BeforeTheLabel,
    /// Once each service has met its call with this fault.
    InTheCalls(Fault),
    Afterwards,
}

async fn a_kill_before_the_label_arrives(backend: Backend) {
    kill_while_applying_and_negating(backend, Moment::BeforeTheLabel, 1).await;
}

async fn a_kill_before_each_action_takes_effect(backend: Backend) {
    kill_while_applying_and_negating(backend, Moment::InTheCalls(Fault::Swallow), 1).await;
}

async fn a_kill_between_each_action_and_its_answer(backend: Backend) {
    kill_while_applying_and_negating(backend, Moment::InTheCalls(Fault::LoseAnswer), 2).await;
}

async fn a_kill_after_the_actions(backend: Backend) {
    kill_while_applying_and_negating(backend, Moment::Afterwards, 1).await;
}

async fn kill_at(moment: &Moment, operator: &Operator, server: Server, label: Label) {
    match moment {
        Moment::BeforeTheLabel => {
            server.kill().await;
            operator.labeler.emit(label);
        }
        Moment::InTheCalls(fault) => {
            let injections = [
                operator.network.pds.inject("updateSubjectStatus", fault.clone()),
                operator.ozone.inject("", fault.clone()),
                operator.smtp.inject(Smtp::MESSAGE, fault.clone()),
                operator.webhook.inject("", fault.clone()),
            ];
            operator.labeler.emit(label);
            for injection in &injections {
                injection.struck(1).await;
            }
            server.kill().await;
            injections.iter().for_each(Injection::lift);
        }
        Moment::Afterwards => {
            operator.act_on(&server, label).await;
            server.kill().await;
        }
    }
}

/// `copies` is how often each mail and webhook must then have arrived.
async fn kill_while_applying_and_negating(backend: Backend, moment: Moment, copies: usize) {
    let operator = Operator::new(backend).await;
    let mut server = operator.serve_with_actions(&rule("!suspend", EVERY_ACTION)).await;
    for rounds in [1, 2] {
        kill_at(&moment, &operator, server, label(ANN, "!suspend").with("neg", rounds == 2)).await;
        server = operator.serve().await;
        caught_up(&server, &operator.labeler).await;
        let states = settled(&server).await;

        assert_eq!(operator.network.pds.updates(ANN), ["down", "up"][..rounds]);
        assert_eq!(operator.ozone.tag_changes(ANN), ["+watched", "-watched"][..rounds]);
        assert_eq!(logged(&server, "").await, ["!suspend", "-!suspend"][..rounds]);
        assert_eq!(states.len(), 4 * rounds);

        let mut keys = operator.webhook.received("key");
        let ids: Vec<_> = keys.iter().map(|key| [format!("<{key}@feedloom.invalid>")]).collect();
        let mails = operator.smtp.mails();
        assert_eq!(mails.iter().map(|mail| mail.headers("Message-ID")).collect::<Vec<_>>(), ids);
        assert_eq!(keys.len(), copies * rounds);
        keys.dedup();
        assert_eq!(keys.len(), rounds);
    }
    operator.store.assert_check_passes().await;
}

#[tokio::test]
async fn a_negation_undoes_actions_whose_answers_were_lost() {
    let operator = Operator::new(Sqlite).await;
    let server = operator.serve_with_actions(&rule("spam", EVERY_ACTION)).await;
    kill_at(&Moment::InTheCalls(Fault::LoseAnswer), &operator, server, label(ANN, "spam")).await;
    operator.labeler.emit(label(ANN, "spam").negated());
    let server = operator.serve().await;
    caught_up(&server, &operator.labeler).await;
    settled(&server).await;
    assert_eq!(operator.network.pds.updates(ANN), ["down", "up"]);
    assert_eq!(operator.ozone.tag_changes(ANN), ["+watched", "-watched"]);
}

#[tokio::test]
async fn a_takedown_whose_answer_was_lost_counts_toward_the_cap() {
    let operator = Operator::new(Sqlite).await;
    let config = format!("takedowns_per_hour = 1\n{}", rule("spam", EVERY_ACTION));
    let server = operator.serve_with_actions(&config).await;
    kill_at(&Moment::InTheCalls(Fault::LoseAnswer), &operator, server, label(ANN, "spam")).await;
    let server = operator.serve().await;
    settled(&server).await;
    operator.act_on(&server, label(BOB, "spam")).await;
    let held = actions(&server, "state: HELD").await;
    assert_eq!(held.iter().map(|it| &it["label"]["account"]).collect::<Vec<_>>(), [BOB]);
}
