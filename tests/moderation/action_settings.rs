//! Configs that cannot work, and secrets.

use super::prelude::*;

const SMTP_PASSWORD: &str = "smtp-login-secret";

async fn refusal(operator: &Operator) -> String {
    let serve = finish(&mut operator.serve_command()).await.expect_failure();
    serve.stdout + &serve.stderr
}

#[tokio::test]
async fn a_rule_that_cannot_work_stops_the_server() {
    let operator = Operator::new(Sqlite).await;
    for (rule, cause) in [
        (rule_of(OTHER_LABELER, "spam", &[WEBHOOK]), OTHER_LABELER),
        (rule("spam", &[r#"webhooks = ["missing"]"#]), "missing"),
        (rule("spam", &[r#"email = ["no address"]"#]), "no address"),
        (rule("spam", &["take_down = true"]), "take_down"),
        (rule("spam", &[]), "rule 1"),
        (rule_of("mod", "spam", &[TAKEDOWN]), "takedown"),
        (rule_of("hive:hive-100001", "community-muted", &[TAG]), "tag"),
    ] {
        operator.configure_actions(&rule);
        assert_contains(&refusal(&operator).await.to_lowercase(), cause);
    }
}

#[tokio::test]
async fn a_rule_without_its_service_stops_the_server() {
    let operator = Operator::new(Sqlite).await;
    let services = operator.services();
    for (missing, action) in [
        ("actions.smtp", EMAIL),
        ("actions.ozone", TAG),
        ("actions.pds", TAKEDOWN),
        ("actions.pds", WEBHOOK),
    ] {
        let tables: Vec<_> = services.split("\n\n").filter(|it| !it.contains(missing)).collect();
        operator.configure(&(tables.join("\n") + "\n" + &rule("spam", &[action])));
        assert_contains(&refusal(&operator).await, missing);
    }
}

#[tokio::test]
async fn a_secret_that_is_missing_or_written_out_stops_the_server() {
    let operator = Operator::new(Sqlite).await;
    operator.store.write("empty-file", "\n");
    for (secret, cause) in [
        (r#"{ env = "UNSET_VARIABLE" }"#, "UNSET_VARIABLE"),
        (r#"{ file = "missing-file" }"#, "missing-file"),
        (r#"{ file = "empty-file" }"#, "empty-file"),
        (r#""written-out""#, "env"),
        (r#"{ text = "written-out" }"#, "env"),
    ] {
        let services = operator.services().replace(r#"{ env = "PDS_PASSWORD" }"#, secret);
        operator.configure(&(services + &rule("spam", &[TAKEDOWN])));
        let message = refusal(&operator).await;
        assert_contains(&message, cause);
        assert!(!message.contains("written-out"), "{message}");
    }
}

#[track_caller]
fn assert_no_secrets(text: &str) {
    let encoded = [PDS_PASSWORD, OZONE_PASSWORD].map(admin_credentials);
    let plain = [PDS_PASSWORD, OZONE_PASSWORD, SMTP_PASSWORD, WEBHOOK_SECRET, WEBHOOK_TOKEN];
    for secret in encoded.iter().map(String::as_str).chain(plain) {
        assert!(!text.contains(secret), "{secret} is in:\n{text}");
    }
}

#[tokio::test]
async fn secrets_stay_out_of_the_log_and_the_api_when_actions_fail() {
    for fault in [Fault::Status(500), Fault::Swallow] {
        let operator = Operator::new(Sqlite).await;
        operator.network.pds.inject("admin.", fault.clone());
        operator.ozone.inject("", fault.clone());
        operator.webhook.inject("", fault);
        operator.configure_actions(&format!(
            "timeout = \"1s\"\n{}",
            rule("spam", &[TAKEDOWN, TAG, WEBHOOK])
        ));
        let mut command = operator.serve_command();
        let mut server =
            Server::spawn(&operator.store, command.env("FEEDLOOM_LOG", "feedloom=trace")).await;
        operator.deliver(&server, label(ANN, "spam")).await;

        assert_no_secrets(&json!(actions_in(&server, "FAILING", 3).await).to_string());
        assert_no_secrets(&caught_up(&server, &operator.labeler).await.to_string());
        assert_no_secrets(&server.log());
    }
}

#[tokio::test]
async fn a_secret_url_that_is_malformed_or_refuses_connections_is_not_shown() {
    let operator = Operator::new(Sqlite).await;
    operator.configure_actions(&rule("spam", &[WEBHOOK]));
    let serve = finish(operator.serve_command().env("WEBHOOK_URL", WEBHOOK_TOKEN)).await;
    assert_no_secrets(&serve.expect_failure().stderr);

    let closed = crate::fakes::hive::ClosedPort::reserve();
    let mut command = operator.serve_command();
    command.env("WEBHOOK_URL", format!("{}/{WEBHOOK_TOKEN}", closed.url()));
    let mut server = Server::spawn(&operator.store, &mut command).await;
    operator.deliver(&server, label(ANN, "spam")).await;
    assert_no_secrets(&json!(actions_in(&server, "FAILING", 1).await).to_string());
    assert_no_secrets(&server.log());
}

#[tokio::test]
async fn a_wrong_password_fails_until_it_is_put_right() {
    let operator = Operator::new(Sqlite).await;
    operator.configure_actions(&rule("spam", &[TAKEDOWN, TAG]));
    operator.store.write("ozone-password", "wrong");
    let mut command = operator.serve_command();
    let server = Server::spawn(&operator.store, command.env("PDS_PASSWORD", "wrong")).await;
    operator.deliver(&server, label(ANN, "spam")).await;
    for action in actions_in(&server, "FAILING", 2).await {
        assert_contains(&string(&action["detail"]), "AuthenticationRequired");
    }
    server.kill().await;

    operator.store.write("ozone-password", OZONE_PASSWORD);
    assert_eq!(settled(&*operator.serve().await).await, ["DONE"; 2]);
    assert_eq!(operator.network.pds.updates(ANN), ["down"]);
}

#[tokio::test]
async fn mail_and_its_password_are_not_sent_in_the_clear_by_default() {
    let operator = Operator::new(Sqlite).await;
    let login = "username = \"feedloom\"\npassword = { file = \"smtp-password\" }";
    operator.store.write("smtp-password", SMTP_PASSWORD);
    let services = operator.services().replace(r#"tls = "none""#, login);
    operator.configure(&(services + &rule("spam", &[EMAIL])));
    let mut server = operator.serve().await;
    operator.deliver(&server, label(ANN, "spam")).await;
    let detail = string(&actions_in(&server, "FAILING", 1).await[0]["detail"]);
    assert_contains(&detail, "STARTTLS");
    assert_no_secrets(&(detail + &server.log()));
    assert!(operator.smtp.mails().is_empty());
}
