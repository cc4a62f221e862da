//! Mails and webhooks, for labelers, an app's own labels and Hive's communities.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::prelude::*;
use crate::harness::blocks::{chain_block, comment, custom_json};

on_both_databases!(an_apps_labels_fire_rules, an_import_queues_actions_for_a_later_server);

#[tokio::test]
async fn a_webhook_is_signed_and_a_mail_lists_the_same_facts() {
    let operator = Operator::new(Sqlite).await;
    let addresses = r#"email = ["a@example.com", "b@example.com"]"#;
    let server = operator.serve_with_actions(&rule("spam", &[WEBHOOK, addresses])).await;
    let (created, post) = (Utc::now(), uri(ANN, "p"));
    let spam = label(&post, "spam").dated(created).with("exp", "2200-01-01T00:00:00Z");
    assert_eq!(operator.act_on(&server, spam).await, ["DONE"; 3]);

    let call = operator.webhook.state().accepted[0].clone();
    let body = call.json();
    assert_eq!(call.path, format!("/{WEBHOOK_TOKEN}"));
    assert_eq!(call.header("content-type"), "application/json");
    assert_eq!(unix_micros(&body["createdAt"]) / MICROS, created.timestamp());
    let expected = json!({
        "key": call.header("idempotency-key"), "change": "applied", "labeler": LABELER, "seq": 1,
        "value": "spam", "subject": post, "account": ANN, "pds": "main",
        "createdAt": body["createdAt"], "expiresAt": "2200-01-01T00:00:00Z",
        "moderator": null, "note": null,
    });
    assert_eq!(body, expected);

    let signature = call.header("feedloom-signature").strip_prefix("t=").unwrap();
    let (time, digest) = signature.split_once(",v1=").unwrap();
    assert!((created.timestamp()..=Utc::now().timestamp()).contains(&time.parse().unwrap()));
    let mut mac = Hmac::<Sha256>::new_from_slice(WEBHOOK_SECRET.as_bytes()).unwrap();
    mac.update(format!("{time}.{}", call.body).as_bytes());
    assert_eq!(digest, hex::encode(mac.finalize().into_bytes()));

    let mut mails = operator.smtp.mails();
    mails.sort_by_key(|mail| mail.recipients.clone());
    assert_eq!(mails.len(), 2);
    for (mail, address) in mails.iter().zip(["a@example.com", "b@example.com"]) {
        assert_eq!(mail.recipients, [address]);
        assert_eq!(mail.headers("From"), ["Feedloom <feedloom@example.com>"]);
        for fact in ["applied", LABELER, "spam", &post, "main", "2200-01-01"] {
            assert_contains(&mail.body(), fact);
        }
    }
}

#[tokio::test]
async fn a_webhook_is_not_sent_on_to_a_redirect() {
    let operator = Operator::new(Sqlite).await;
    let elsewhere = Mock::<Webhook>::start().await;
    operator.webhook.inject("", Fault::Redirect(elsewhere.url.clone()));
    let server = operator.serve_with_actions(&rule("spam", &[WEBHOOK])).await;
    operator.deliver(&server, label(ANN, "spam")).await;
    assert_contains(&string(&actions_in(&server, "FAILING", 1).await[0]["detail"]), "307");
    assert_eq!(elsewhere.connections(), 0);
}

#[tokio::test]
async fn label_text_cannot_add_a_header_a_recipient_or_a_mail() {
    let operator = Operator::new(Sqlite).await;
    let value = "spam\r\nBcc: a@example.com\nX-Injected: 1";
    let subject = "p\r\nCc: b@example.com\r\n\r\n.\r\nRCPT TO:<c@example.com>\r\nDATA\r\n";
    let server = operator.serve_with_actions(&rule_of("mod", value, &[EMAIL, WEBHOOK])).await;
    server.publish(&[post(subject, "ann"), label_post(1, subject, value)]).await;
    assert_eq!(settled(&server).await, ["DONE"; 2]);

    let [mail] = &operator.smtp.mails()[..] else { panic!("{:?}", operator.smtp.mails()) };
    assert_eq!(mail.recipients, [MODERATORS]);
    for header in ["Bcc", "Cc", "X-Injected"] {
        assert_eq!(mail.headers(header), NOTHING, "{mail:?}");
    }
    assert_eq!((mail.headers("Subject").len(), mail.headers("Message-ID").len()), (1, 1));
    assert_eq!(operator.webhook.received("value"), [value]);
}

async fn an_apps_labels_fire_rules(backend: Backend) {
    let operator = Operator::new(backend).await;
    // They need no PDS.
    operator.network.pds.inject("", Fault::Status(503));
    let server = operator.serve_with_actions(&rule_of("mod", "spam", &[EMAIL, WEBHOOK])).await;
    let spam = label_post(1, "p1", "spam");
    for events in [
        &[post("p1", "ann"), spam.clone()][..],
        &[spam, label_post(2, "p1", "spam").with("labeler", "other")],
        &[label_post(3, "p1", "spam").negated(), label_account(4, "bob", "spam")],
        &[label_post(5, "unseen", "spam")],
    ] {
        server.publish(events).await;
    }
    assert_eq!(settled(&server).await, ["DONE"; 8]);

    let mut bodies = operator.webhook.bodies();
    bodies.sort_by_key(|body| body["seq"].as_i64());
    let facts =
        |body: &Value| json!([body["change"], body["subject"], body["account"], body["pds"]]);
    let expected = json!([
        ["applied", "app:p1", "app:ann", null],
        ["negated", "app:p1", "app:ann", null],
        ["applied", "app:bob", "app:bob", null],
        ["applied", "app:unseen", null, null],
    ]);
    assert_eq!(bodies.iter().map(facts).collect::<Value>(), expected);
    assert_eq!(operator.smtp.mails().len(), 4);
}

async fn import_with_rules(operator: &Operator, format: &str, lines: &[impl std::fmt::Display]) {
    operator.store.write("ruled.jsonl", json_lines(lines));
    let import = operator.store.command(&["import", "--format", format, "ruled.jsonl"]);
    finish(&mut operator.equip(import)).await.expect_code(0);
}

async fn an_import_queues_actions_for_a_later_server(backend: Backend) {
    let operator = Operator::new(backend).await;
    operator.configure_actions(&rule_of("mod", "spam", &[WEBHOOK]));
    let events = [label_account(1, "old", "spam").at(0), label_account(2, "new", "spam")];
    import_with_rules(&operator, "events", &events).await;
    operator.store.import(&[label_account(3, "unruled", "spam")]).await;
    assert_eq!(operator.webhook.connections(), 0);

    let server = operator.serve().await;
    assert_eq!(settled(&server).await, ["DONE"]);
    import_with_rules(&operator, "events", &[label_account(4, "beside", "spam")]).await;
    assert_eq!(settled(&server).await, ["DONE"; 2]);
    assert_eq!(operator.webhook.received("account"), ["app:new", "app:beside"]);
}

#[tokio::test]
async fn a_communitys_mute_fires_rules() {
    let operator = Operator::new(Sqlite).await;
    let (watched, other) = ("hive-100001", "hive-100002");
    let keys = [EMAIL, WEBHOOK, "history = true"];
    let rules = rule_of(&format!("hive:{watched}"), "community-muted", &keys);
    let server = operator.serve_with_actions(&rules).await;
    let moderate = |community, action, permlink, notes| {
        let post =
            json!({"community": community, "account": "ann", "permlink": permlink, "notes": notes});
        custom_json(community, "community", json!([action, post]))
    };
    let note = "Off topic\r\nBcc: a@example.com";
    let blocks = [
        chain_block(0, &[comment("ann/here", watched, "Hi"), comment("ann/there", other, "Hi")]),
        chain_block(
            1,
            &[
                moderate(watched, "mutePost", "here", note),
                moderate(other, "mutePost", "there", note),
            ],
        ),
        chain_block(2, &[moderate(watched, "unmutePost", "here", "Sorry")]),
    ];
    import_with_rules(&operator, "hive", &blocks).await;
    assert_eq!(settled(&server).await, ["DONE"; 4]);

    let webhook = &operator.webhook;
    assert_eq!(webhook.received("change"), ["applied", "negated"]);
    assert_eq!(webhook.received("subject"), ["hive:ann/here"; 2]);
    assert_eq!(webhook.received("moderator"), ["hive:hive-100001"; 2]);
    assert_eq!(webhook.received("note"), [note, "Sorry"]);
    let mail = &operator.smtp.mails()[0];
    assert_contains(&mail.body(), "Off topic");
    assert_eq!(mail.headers("Bcc"), NOTHING);
}
