//! `feedloom import` on files of an app's events.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::harness::*;

on_both_databases!(
    unreadable_lines_are_named_and_the_rest_is_kept,
    files_are_read_as_people_save_them,
    a_pretty_printed_or_array_file_gets_an_explanation,
    gzip_standard_input_and_several_files_are_read,
    a_truncated_gzip_file_is_an_error,
    importing_again_applies_only_new_lines,
    a_different_file_under_the_same_name_is_applied_in_full,
    a_missing_file_is_named,
    a_line_that_only_an_earlier_file_began_with_is_applied,
    a_key_beside_the_event_is_explained,
);

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

async fn unreadable_lines_are_named_and_the_rest_is_kept(backend: Backend) {
    let store = Store::new(backend).await;
    let lines = [
        post("p1", "ann").to_string(),
        "{\"post\": ".to_owned(),
        String::new(),
        post("p2", "ann").with("at", "last Tuesday").to_string(),
        json!({"shout": {}}).to_string(),
        json!({"like": {"account": "bob"}}).to_string(),
        post("p3", "ann").to_string(),
    ];
    let last = json_lines(&[post("p4", "ann")]);
    store.write(
        "mixed.jsonl",
        [json_lines(&lines).as_bytes(), b"\xff\xfe\n", last.as_bytes()].concat(),
    );

    let import = store.run(&["import", "mixed.jsonl"]).await.expect_code(1);
    let complaints: Vec<_> =
        import.stderr.lines().filter_map(|line| line.strip_prefix("mixed.jsonl:")).collect();
    let numbers: Vec<_> = complaints.iter().map(|line| line.split_once(": ").unwrap().0).collect();
    assert_eq!(numbers, ["2", "4", "5", "6", "8"], "{}", import.stderr);
    assert_contains(complaints[2], "shout");
    assert_contains(complaints[3], "post");
    assert_eq!(import.count("applied"), 3);
    assert_eq!(store.serve().await.list(&latest()).await, ["p4", "p3", "p1"]);
}

async fn files_are_read_as_people_save_them(backend: Backend) {
    let store = Store::new(backend).await;
    let lines = [
        "\u{feff}{\"post\": {\"id\": \"p1\", \"author\": \"ann\", \"text\": \"One\"}}",
        "",
        "  \t",
        r#"  {"post": {"text": "Two", "tags": null, "parent": null, "at": null, "author": "ann", "id": "p2"}} "#,
        r#"{"label": {"value": "spam", "negated": null, "account": null, "post": "p2", "seq": 1, "labeler": "mod"}}"#,
        r#"{"like": {"post": "p1", "account": "bob"}}"#,
    ];
    store.write("saved.jsonl", lines.join("\r\n"));
    assert_eq!(store.run(&["import", "saved.jsonl"]).await.expect_code(0).count("applied"), 4);
    assert_eq!(
        store.serve().await.data("{ latest { nodes { text likeCount labels { value } } } }").await
            ["latest"]["nodes"],
        json!([
            {"text": "Two", "likeCount": 0, "labels": [{"value": "spam"}]},
            {"text": "One", "likeCount": 1, "labels": []},
        ])
    );
}

async fn a_pretty_printed_or_array_file_gets_an_explanation(backend: Backend) {
    let store = Store::new(backend).await;
    let events = json!([post("p1", "ann"), post("p2", "ann")]);
    for contents in [format!("{:#}", events[0]), format!("{events:#}"), events.to_string()] {
        store.write("events.json", contents);
        let import = store.run(&["import", "events.json"]).await.expect_code(1);
        assert_contains(&import.stderr, "one JSON object per line");
    }
}

async fn gzip_standard_input_and_several_files_are_read(backend: Backend) {
    let store = Store::new(backend).await;
    let line = |n: i64| json_lines(&[post(&format!("p{n}"), "ann").at(n)]);
    store.write("plain.jsonl", line(0));
    store.write("empty.jsonl", "");
    // Two members, as `cat a.gz b.gz` makes.
    store.write("joined.jsonl.gz", [gzip(&line(1)), gzip(&line(2))].concat());
    store.write("piped", gzip(&line(3)));

    let mut command =
        store.command(&["import", "plain.jsonl", "empty.jsonl", "joined.jsonl.gz", "-"]);
    command.stdin(std::fs::File::open(store.path("piped")).unwrap());
    finish(&mut command).await.expect_code(0);
    assert_eq!(store.serve().await.list(&latest()).await, ["p3", "p2", "p1", "p0"]);
}

async fn a_truncated_gzip_file_is_an_error(backend: Backend) {
    let store = Store::new(backend).await;
    let whole = gzip(&json_lines(&posts("p", "ann", 2_000)));
    store.write("cut.jsonl.gz", &whole[..whole.len() / 2]);
    assert_contains(
        &store.run(&["import", "cut.jsonl.gz"]).await.expect_code(1).stderr,
        "cut.jsonl.gz",
    );
    assert!(store.serve().await.has_post("p0").await);
}

async fn importing_again_applies_only_new_lines(backend: Backend) {
    let store = Store::new(backend).await;
    // Undated, so a second application would count as newer and bring the post back.
    let mut events = vec![post("p1", "ann"), post("p2", "ann")];
    assert_eq!(store.import(&events).await.count("applied"), 2);
    let server = store.serve().await;
    server.publish(&[delete("p1")]).await;
    server.kill().await;

    let again = store.import(&events).await;
    assert_eq!((again.count("applied"), again.count("already known")), (0, 2));
    events.push(post("p3", "ann"));
    let grown = store.import(&events).await;
    assert_eq!((grown.count("applied"), grown.count("already known")), (1, 2));
    assert_eq!(store.serve().await.list(&latest()).await, ["p3", "p2"]);
}

async fn a_different_file_under_the_same_name_is_applied_in_full(backend: Backend) {
    let store = Store::new(backend).await;
    let file = |ids: &[&str]| ids.iter().map(|id| post(id, "ann").at(0)).collect::<Vec<_>>();
    for ids in [&["a", "b", "c"][..], &["d", "e", "f"], &["a", "g", "c"], &["a", "h"]] {
        store.import(&file(ids)).await;
    }
    assert_eq!(store.serve().await.list(&latest()).await, ["h", "g", "f", "e", "d", "c", "b", "a"]);
}

async fn a_missing_file_is_named(backend: Backend) {
    let store = Store::new(backend).await;
    assert_contains(
        &store.run(&["import", "absent.jsonl"]).await.expect_failure().stderr,
        "absent.jsonl",
    );
}

async fn a_line_that_only_an_earlier_file_began_with_is_applied(backend: Backend) {
    let store = Store::new(backend).await;
    store.import(&[follow("ann", "bob")]).await;
    store.import(&[follow("ann", "bob").undone()]).await;
    store.import(&[follow("ann", "bob"), post("p1", "bob")]).await;
    assert_eq!(store.serve().await.list(&following("ann")).await, ["p1"]);
}

async fn a_key_beside_the_event_is_explained(backend: Backend) {
    let store = Store::new(backend).await;
    store.write("input.jsonl", r#"{"delete": {"post": "p1"}, "at": "2026-01-01T00:00:00Z"}"#);
    assert_contains(
        &store.run(&["import", "input.jsonl"]).await.expect_code(1).stderr,
        "exactly one key",
    );
}
