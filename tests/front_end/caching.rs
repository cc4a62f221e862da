//! Saving bytes over HTTP: cache headers, persisted queries and compression.

use std::io::Read;

use flate2::read::GzDecoder;
use reqwest::Method;
use sha2::{Digest, Sha256};

use super::prelude::*;
use super::tokens::*;

const LATEST: &str = "{ latest { nodes { text } } }";

async fn get(client: &Client, parameters: &[(&str, &str)]) -> reqwest::Response {
    client.http(Method::GET, "/graphql").query(parameters).send().await.unwrap()
}

#[tokio::test]
async fn an_anonymous_get_is_revalidated_by_its_etag() {
    let server = Server::start(Sqlite).await;
    server.publish(&[post("p", "ann")]).await;
    let first = get(&server, &[("query", LATEST)]).await;
    assert_eq!(header(&first, "cache-control"), "public, no-cache");
    for name in ["authorization", "x-viewer"] {
        let varies = first.headers().get_all("vary").iter().map(|it| it.to_str().unwrap());
        assert_contains(&String::from_iter(varies).to_lowercase(), name);
    }
    let etag = first.headers()["etag"].to_str().unwrap();
    let revalidating = server.with_header("If-None-Match", etag);
    let unchanged = get(&revalidating, &[("query", LATEST)]).await;
    assert_eq!(unchanged.status(), 304);
    assert_eq!(unchanged.headers()["etag"], etag);
    assert_eq!(unchanged.text().await.unwrap(), "");
    assert_eq!(get(&revalidating, &[("query", "{ __typename }")]).await.status(), 200);

    server.publish(&[label_post(1, "p", "!takedown")]).await;
    let changed = get(&revalidating, &[("query", LATEST)]).await;
    assert_ne!(changed.headers()["etag"], etag);
    assert_eq!(Response::read(changed).await.data(), json!({"latest": {"nodes": []}}));
}

#[tokio::test]
async fn nothing_else_may_be_stored() {
    let server = serve_with_secret(&Store::new(Sqlite).await, &[]).await;
    server.publish(&[post("p", "ann")]).await;
    let public = get(&server, &[("query", LATEST)]).await;
    let client = server.with_header("If-None-Match", public.headers()["etag"].to_str().unwrap());
    let by_post = client.http(Method::POST, "/graphql").json(&json!({"query": LATEST}));
    let mut responses = vec![by_post.send().await.unwrap(), get(&client, &[]).await];
    for failing in [
        "{",
        "{ latest(first: 101) { liveCursor } }",
        "{ account(ref: \"ann\") { unreadNotificationCount } }",
    ] {
        responses.push(get(&client, &[("query", failing)]).await);
    }
    for named in [
        client.as_admin(),
        client.as_viewer("ann"),
        client.with_header("X-Viewer", "hive:ann"),
        signed_in(&client, "ann"),
        bearing(&client, "junk"),
    ] {
        responses.push(get(&named, &[("query", LATEST)]).await);
    }
    for (n, response) in responses.iter().enumerate() {
        assert_eq!(header(response, "cache-control"), "no-store", "response {n}");
        assert_ne!(response.status(), 304, "response {n}");
    }
}

fn persisted(query: &str) -> Value {
    json!({"persistedQuery": {"version": 1, "sha256Hash": hex::encode(Sha256::digest(query))}})
}

async fn send(client: &Client, body: Value) -> Response {
    Response::read(client.http(Method::POST, "/graphql").json(&body).send().await.unwrap()).await
}

#[tokio::test]
async fn a_query_is_sent_once_and_then_by_its_hash() {
    const QUERY: &str = "query($ref: String!) { post(ref: $ref) { ref viewer { liked } } }";
    let server = Server::start(Sqlite).await;
    server.publish(&[post("a", "ann"), post("b", "ann"), like("bob", "b")]).await;
    let by_hash = |name: &str| json!({"extensions": persisted(QUERY), "variables": {"ref": name}});
    let with_query = |query: &str| {
        let mut body = by_hash("a");
        body["query"] = json!(query);
        body
    };
    send(&server, with_query(LATEST)).await.expect_error("BAD_USER_INPUT");
    let message = send(&server, by_hash("a")).await.expect_error("PERSISTED_QUERY_NOT_FOUND");
    assert_eq!(message, "PersistedQueryNotFound");

    let answer = send(&server, with_query(QUERY)).await.data();
    assert_eq!(answer["post"]["ref"], "app:a");
    assert_eq!(send(&server, by_hash("a")).await.data(), answer);
    let as_bob = send(&server.as_viewer("bob"), by_hash("b")).await.data();
    assert_eq!(as_bob["post"], json!({"ref": "app:b", "viewer": {"liked": true}}));
    let extensions = persisted(QUERY).to_string();
    let by_get =
        get(&server, &[("extensions", &extensions), ("variables", r#"{"ref": "a"}"#)]).await;
    assert_eq!(header(&by_get, "cache-control"), "public, no-cache");
    assert_eq!(Response::read(by_get).await.data(), answer);

    let unknown = get(&server, &[("extensions", &persisted(LATEST).to_string())]).await;
    assert_eq!(header(&unknown, "cache-control"), "no-store");
    send(&server, json!({"extensions": {"persistedQuery": 1}}))
        .await
        .expect_error("BAD_USER_INPUT");
}

#[tokio::test]
async fn a_hash_gets_no_mutation_past_the_rules() {
    let server = Server::start(Sqlite).await;
    let (admin, extensions) = (server.as_admin(), persisted(PUBLISH));
    let first = json!({"query": PUBLISH, "extensions": extensions, "variables": {"events": []}});
    send(&admin, first).await.data();

    let variables = json!({"events": [post("p", "ann")]});
    let parameters =
        [("extensions", &*extensions.to_string()), ("variables", &variables.to_string())];
    assert_eq!(get(&admin, &parameters).await.status(), 405);
    let by_hash = json!({"extensions": extensions, "variables": variables});
    send(&server, by_hash).await.expect_error("UNAUTHENTICATED");
    assert!(!server.has_post("p").await);
}

#[tokio::test]
async fn large_responses_are_compressed_for_those_who_ask() {
    let server = Server::start(Sqlite).await;
    server.publish(&[post("p", "ann").text(&"Hello ".repeat(1_000))]).await;
    let verbatim = reqwest::Client::builder().no_proxy().no_gzip().build().unwrap();
    let fetch = async |query: &str, accepted: &str| {
        let request = server.http(Method::GET, "/graphql").query(&[("query", query)]);
        let request = request.header("Accept-Encoding", accepted).build().unwrap();
        let response = without_hanging("a response", verbatim.execute(request)).await.unwrap();
        (header(&response, "content-encoding"), response.bytes().await.unwrap())
    };
    let (encoding, plain) = fetch(LATEST, "identity").await;
    assert_eq!(encoding, "");
    for accepted in ["gzip", "br"] {
        let (encoding, body) = fetch(LATEST, accepted).await;
        assert_eq!(encoding, accepted);
        assert!(body.len() < plain.len() / 10);
        assert_eq!(fetch("{ __typename }", accepted).await.0, "");
    }
    let mut unzipped = Vec::new();
    GzDecoder::new(&*fetch(LATEST, "gzip").await.1).read_to_end(&mut unzipped).unwrap();
    assert_eq!(unzipped, plain);
}
