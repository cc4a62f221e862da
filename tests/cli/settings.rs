//! Flags, variables and the config file.

use tempfile::TempDir;

use crate::harness::*;

#[tokio::test]
async fn flags_beat_variables_which_beat_the_file() {
    let store = Store::new(Backend::Sqlite).await;
    store.write("feedloom.toml", "max_cost = 11\n");
    let flag = ["--max-cost", "33"];
    for (variable, flags, limit) in
        [(None, &[][..], "11"), (Some("22"), &[], "22"), (Some("22"), &flag, "33")]
    {
        let mut command = store.serve_command();
        command.args(["--config", "feedloom.toml"]).args(flags);
        command.envs(variable.map(|value| ("FEEDLOOM_MAX_COST", value)));
        let server = Server::spawn(&store, &mut command).await;
        let response = server.query("{ latest(first: 100) { nodes { ref } } }").await;
        assert_contains(&response.expect_error("TOO_COSTLY"), limit);
    }
}

#[tokio::test]
async fn the_file_takes_every_setting() {
    let store = Store::new(Backend::Sqlite).await;
    store.import(&[post("p1", "ann")]).await;
    let settings = r#"
        listen = "127.0.0.1:0"
        database_url = "sqlite://test.db"
        cors_origins = ["https://app.example"]
        max_request_bytes = 100000
        max_depth = 10
        max_cost = 5000
        walk_history = "10m"
        live_history = "2h"
        cache_megabytes = 1
    "#;
    store.write("feedloom.toml", settings);
    let mut command = feedloom(&store.path(""), &["serve", "--config", "feedloom.toml"]);
    assert_eq!(Server::spawn(&store, &mut command).await.list(&latest()).await, ["p1"]);
}

#[tokio::test]
async fn a_wrong_setting_is_pointed_out() {
    let store = Store::new(Backend::Sqlite).await;
    for (contents, cause) in [
        ("max_kost = 5", "max_kost"),
        ("max_cost = \"lots\"", "feedloom.toml:1"),
        ("\nwalk_history = \"soon\"", "feedloom.toml:2"),
    ] {
        store.write("feedloom.toml", contents);
        let serve = finish(store.serve_command().args(["--config", "feedloom.toml"])).await;
        assert_contains(&serve.expect_failure().stderr, cause);
    }
    let serve = finish(store.serve_command().args(["--config", "absent.toml"])).await;
    assert_contains(&serve.expect_failure().stderr, "absent.toml");
}

#[tokio::test]
async fn the_database_is_the_named_one_or_a_file_in_the_working_directory() {
    for (variable, file) in [
        (None, "feedloom.db"),
        (Some("DATABASE_URL"), "named.db"),
        (Some("FEEDLOOM_DATABASE_URL"), "named.db"),
    ] {
        let directory = TempDir::new().unwrap();
        let mut command = feedloom(directory.path(), &["import", "-"]);
        command.envs(variable.map(|name| (name, "sqlite://named.db")));
        finish(&mut command).await.expect_code(0);
        for name in ["feedloom.db", "named.db"] {
            assert_eq!(
                directory.path().join(name).exists(),
                name == file,
                "{name} with {variable:?}"
            );
        }
    }
}

#[tokio::test]
async fn an_unsupported_database_is_refused_without_showing_its_password() {
    let directory = TempDir::new().unwrap();
    let arguments = ["check", "--database-url", "nosuchdb://ann:hunter2@/feeds"];
    let check = finish(&mut feedloom(directory.path(), &arguments)).await.expect_failure();
    assert_contains(&check.stderr.to_lowercase(), "postgres");
    assert!(!check.stderr.contains("hunter2"), "{}", check.stderr);
}

#[tokio::test]
async fn an_empty_admin_token_admits_nobody() {
    let store = Store::new(Backend::Sqlite).await;
    let server = Server::spawn(&store, store.serve_command().env("FEEDLOOM_ADMIN_TOKEN", "")).await;
    for client in [server.clone(), server.with_header("Authorization", "Bearer ")] {
        client.try_publish(&[post("p1", "ann")]).await.expect_error("UNAUTHENTICATED");
    }
}
