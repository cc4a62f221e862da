//! What cannot be seen from outside the process. All else is tested through the binary.

use std::sync::Arc;
use std::time::Duration;

use async_graphql::Request;
use serde_json::Value;

use super::{Api, Limits, json_text, schema_builder, sdl};
use crate::feeds::{Asker, Feeds};
use crate::index::{History, Writer};
use crate::simulate::Simulator;
use crate::store::Store;

#[test]
fn the_schema_file_is_current() {
    let committed =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../schema.graphql")).unwrap();
    assert!(committed.lines().eq(sdl().lines()), "run `cargo run -- schema > schema.graphql`");
}

#[tokio::test]
async fn everything_in_the_schema_is_described() {
    fn undescribed(item: &Value, path: &str, found: &mut Vec<String>) {
        let path = format!("{path} {}", item["name"]);
        if item["description"].is_null() && !path.contains("__") {
            found.push(path.clone());
        }
        let parts = ["fields", "args", "inputFields", "enumValues"]
            .into_iter()
            .filter_map(|list| item[list].as_array());
        parts.flatten().for_each(|part| undescribed(part, &path, found));
    }
    let query = "{ __schema { types { name description fields { name description args { name description } } \
        inputFields { name description } enumValues { name description } } } }";
    let schema = schema_builder().finish().execute(query).await.data.into_json().unwrap();
    let types =
        schema["__schema"]["types"].as_array().unwrap().iter().filter(|it| it["name"] != "ID");
    let mut found = Vec::new();
    types.for_each(|item| undescribed(item, "", &mut found));
    assert_eq!(found, [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn statements_do_not_grow_with_the_page() {
    let folder = tempfile::tempdir().unwrap();
    let store = Arc::new(
        Store::open(&format!("sqlite://{}/test.db", folder.path().display())).await.unwrap(),
    );
    let history =
        History { walks: Duration::from_hours(1), live: Duration::from_hours(1), posts: None };
    let (writer, task) = Writer::start(store.clone(), Default::default(), Some(history));
    let events =
        Simulator::of_size(10_000, 1).take(10_000).map(|it| it.input.into_event(it.at).unwrap());
    writer.publish(events.collect()).await.unwrap();
    writer.stop();
    task.await.unwrap().unwrap();

    let linked = "{ ... on Post { text author { handle } } }";
    let post = format!(
        "{{ nodes {{ author {{ followers(first: 2) {{ nodes {{ handle }} }} }} parent {linked} quoted {linked} \
         likedBy(first: 2) {{ nodes {{ handle }} }} replies(first: 2) {{ nodes {{ text parent {linked} }} }} }} }}"
    );
    for list in [
        "hot(",
        "latest(",
        "following(account: \"alice\",",
        "mentions(account: \"alice\",",
        "category(name: \"tech\",",
    ] {
        let mut statements = Vec::new();
        for size in [20, 100] {
            // Caches that hold nothing make every read reach the database.
            let feeds = Feeds::new(store.clone(), None, 0).await.unwrap();
            let api = Api::new(feeds, writer.clone(), Vec::new(), Limits::default(), 0);
            let request = Request::new(format!("{{ list: {list} first: {size}) {post} }}"));
            let before = store.reader().statements();
            let page = api
                .execute(api.prepare(request, Asker::default()).unwrap())
                .await
                .into_result()
                .unwrap();
            statements.push(store.reader().statements() - before);
            assert!(
                serde_json::from_str::<Value>(&json_text(&page.data)).unwrap()["list"]["nodes"]
                    .as_array()
                    .unwrap()
                    .len()
                    >= size.min(40),
                "{list}"
            );
        }
        // A hidden post can add a round of reads at any size.
        assert!(
            statements.iter().all(|count| *count <= 40),
            "{list} ran {statements:?} statements"
        );
    }
}
