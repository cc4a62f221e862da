//! GraphQL over HTTP, as clients send it.

use reqwest::Method;

use crate::harness::*;

on_both_databases!(
    a_query_can_be_sent_by_get,
    a_mutation_by_get_is_refused,
    a_post_must_be_json,
    the_status_depends_on_the_accepted_media_type,
    fields_come_back_in_the_order_asked,
    repeated_requests_differ_by_variables_and_by_commit,
    any_origin_may_call_by_default,
    configured_origins_exclude_the_others,
    health_and_playground_answer,
);

async fn a_query_can_be_sent_by_get(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann")]).await;
    let parameters = [
        ("query", "query A { viewer { ref } } query B($ref: String!) { post(ref: $ref) { text } }"),
        ("operationName", "B"),
        ("variables", r#"{"ref": "app:p1"}"#),
    ];
    let response = server.http(Method::GET, "/graphql").query(&parameters).send().await.unwrap();
    assert_eq!(Response::read(response).await.data(), json!({"post": {"text": "Hello"}}));
}

const MUTATION: &str =
    r#"mutation { publish(events: [{post: {id: "p1", author: "ann", text: ""}}]) { accepted } }"#;

async fn a_mutation_by_get_is_refused(backend: Backend) {
    let server = Server::start(backend).await;
    for method in [Method::GET, Method::HEAD] {
        let request = server.as_admin().http(method, "/graphql").query(&[("query", MUTATION)]);
        assert_eq!(request.send().await.unwrap().status(), 405);
    }
    assert!(!server.has_post("p1").await);
}

async fn a_post_must_be_json(backend: Backend) {
    let server = Server::start(backend).await;
    let send = async |content_type: &str, body: &str| {
        let request = server.as_admin().http(Method::POST, "/graphql").body(body.to_owned());
        request.header("Content-Type", content_type).send().await.unwrap().status()
    };
    let body = json!({"query": MUTATION}).to_string();
    for content_type in ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data"] {
        assert_eq!(send(content_type, &body).await, 415, "{content_type}");
    }
    for malformed in ["", "{", "{}", r#"{"query": 1}"#] {
        assert_eq!(send("application/json", malformed).await, 400, "{malformed:?}");
    }
    assert!(!server.has_post("p1").await);
    assert_eq!(send("application/json; charset=utf-8", &body).await, 200);
    assert!(server.has_post("p1").await);
}

async fn the_status_depends_on_the_accepted_media_type(backend: Backend) {
    let server = Server::start(backend).await;
    for (accept, status_of_invalid) in
        [("application/json", 200), ("application/graphql-response+json", 400)]
    {
        for (query, status) in [("{ __typename }", 200), ("{ noSuchField }", status_of_invalid)] {
            let request = server.http(Method::POST, "/graphql").header("Accept", accept);
            let response = request.json(&json!({"query": query})).send().await.unwrap();
            assert_eq!(response.status(), status, "{query} as {accept}");
            assert_contains(&header(&response, "Content-Type"), accept);
            let body = Response::read(response).await.0;
            assert_ne!(body.get("data").is_some(), body.get("errors").is_some(), "{body}");
        }
    }
}

async fn fields_come_back_in_the_order_asked(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann")]).await;
    let query =
        "{ latest { nodes { likedBy { nodes { ref } } author { ref } depth } } __typename }";
    let response =
        server.http(Method::POST, "/graphql").json(&json!({"query": query})).send().await;
    assert_eq!(
        response.unwrap().text().await.unwrap(),
        r#"{"data":{"latest":{"nodes":[{"likedBy":{"nodes":[]},"author":{"ref":"app:ann"},"depth":0}]},"__typename":"Query"}}"#
    );
}

async fn repeated_requests_differ_by_variables_and_by_commit(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann"), post("p2", "ann")]).await;
    let query = "query($ref: String!) { post(ref: $ref) { likeCount } }";
    for (round, fan) in ["bob", "cat", "dan"].into_iter().enumerate() {
        for (id, expected) in [("p1", round), ("p2", 0), ("p1", round)] {
            assert_eq!(
                server.request(query, json!({"ref": id})).await.data()["post"]["likeCount"],
                expected
            );
        }
        server.publish(&[like(fan, "p1")]).await;
    }
}

async fn preflight(server: &Server, origin: &str) -> reqwest::Response {
    let request = server.http(Method::OPTIONS, "/graphql").header("Origin", origin);
    let request = request.header("Access-Control-Request-Method", "POST");
    request
        .header("Access-Control-Request-Headers", "authorization,content-type,x-viewer")
        .send()
        .await
        .unwrap()
}

async fn any_origin_may_call_by_default(backend: Backend) {
    let server = Server::start(backend).await;
    let origin = "https://app.example";
    let allowed = preflight(&server, origin).await;
    assert!(allowed.status().is_success());
    // Browsers do not let a wildcard stand for `authorization`.
    for name in ["authorization", "content-type", "x-viewer"] {
        assert_contains(&header(&allowed, "Access-Control-Allow-Headers"), name);
    }
    let refused =
        server.http(Method::POST, "/graphql").header("Origin", origin).send().await.unwrap();
    for response in [allowed, refused] {
        assert!(["*", origin].contains(&&*header(&response, "Access-Control-Allow-Origin")));
    }
}

async fn configured_origins_exclude_the_others(backend: Backend) {
    let server =
        Store::new(backend).await.serve_with(&["--cors-origins", "https://app.example"]).await;
    for (origin, expected) in
        [("https://app.example", "https://app.example"), ("https://other.example", "")]
    {
        assert_eq!(
            header(&preflight(&server, origin).await, "Access-Control-Allow-Origin"),
            expected
        );
    }
}

async fn health_and_playground_answer(backend: Backend) {
    let server = Server::start(backend).await;
    let get = async |path| server.http(Method::GET, path).send().await.unwrap();
    assert_eq!(get("/healthz").await.status(), 200);
    assert_eq!(get("/no-such-page").await.status(), 404);
    let playground = get("/playground").await;
    assert_eq!(playground.status(), 200);
    assert_contains(&header(&playground, "Content-Type"), "text/html");
}
