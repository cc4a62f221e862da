//! Size, depth and cost are limited before a query runs.

use reqwest::Method;

use crate::harness::*;

on_both_databases!(
    an_oversized_request_is_refused,
    depth_is_limited,
    nested_pages_multiply_the_cost,
    aliases_fragments_and_variables_count_towards_the_cost,
    runaway_fragments_are_refused_without_being_expanded,
    introspection_fits_the_default_limits,
    whatever_a_query_multiplies_is_counted,
    titles_and_profiles_count_towards_the_size_of_a_response,
);

async fn an_oversized_request_is_refused(backend: Backend) {
    let server = Store::new(backend).await.serve_with(&["--max-request-bytes", "2000"]).await;
    for (padding, status) in [(1_900, 200), (2_000, 413)] {
        let body = json!({"query": format!("{{ __typename }}{}", " ".repeat(padding))});
        let response = server.http(Method::POST, "/graphql").json(&body).send().await.unwrap();
        assert_eq!(response.status(), status);
    }
}

fn ancestry(levels: usize) -> String {
    let (open, close) = ("parent { ... on Post { ".repeat(levels), " } }".repeat(levels));
    format!(r#"{{ post(ref: "app:p1") {{ {open} ref {close} }} }}"#)
}

async fn depth_is_limited(backend: Backend) {
    let server = Server::start(backend).await;
    let deep_value = format!(
        "{{ latest(filter: {}{}) {{ liveCursor }} }}",
        "[".repeat(50_000),
        "]".repeat(50_000)
    );
    for query in [ancestry(40), ancestry(20_000), deep_value] {
        server.query(&query).await.expect_error("TOO_COSTLY");
    }
    assert_eq!(server.data(&ancestry(25)).await, json!({"post": null}));

    let strict = server.store.serve_with(&["--max-depth", "5"]).await;
    assert_eq!(strict.data(&ancestry(2)).await, json!({"post": null}));
    assert_contains(&strict.query(&ancestry(6)).await.expect_error("TOO_COSTLY"), "5");
}

async fn nested_pages_multiply_the_cost(backend: Backend) {
    let server = Server::start(backend).await;
    let nested = |size: usize| {
        let page = |field, inner: &str| format!("{field}(first: {size}) {{ nodes {{ {inner} }} }}");
        format!("{{ {} }}", page("latest", &page("replies", &page("likedBy", "ref"))))
    };
    assert_eq!(server.data(&nested(30)).await["latest"]["nodes"], json!([]));
    let message = server.query(&nested(50)).await.expect_error("TOO_COSTLY");
    assert_contains(&message.replace(',', ""), "100000");
}

async fn aliases_fragments_and_variables_count_towards_the_cost(backend: Backend) {
    let server = Store::new(backend).await.serve_with(&["--max-cost", "150"]).await;
    let aliased =
        |field: &str, count| (0..count).map(|n| format!("a{n}: {field} ")).collect::<String>();
    let sized = "query($n: Int) { latest(first: $n) { nodes { ref text } } }";
    server.request(sized, json!({"n": 50})).await.data();
    server.request(sized, json!({"n": 100})).await.expect_error("TOO_COSTLY");

    for query in [
        "query($n: Int = 100) { latest(first: $n) { nodes { ref text } } }".to_owned(),
        "{ latest(last: 100) { edges { cursor node { ref } } } }".to_owned(),
        format!("{{ latest {{ nodes {{ {} }} }} }}", aliased("ref", 8)),
        format!("{{ latest {{ nodes {{ {} }} }} }}", aliased("__typename", 8)),
        format!("{{ latest {{ {} }} }}", aliased("nodes { ref }", 8)),
        format!("{{ {} }}", aliased("latest { nodes { ref } }", 8)),
        format!("{{ latest {{ nodes {{ ...F }} }} }} fragment F on Node {{ {} }}", aliased("id", 8)),
        "{ latest(first: 100) { ...F } } fragment F on FeedConnection { nodes { ref text } }".to_owned(),
        r#"{ node(id: "x") { ...F } } fragment F on Post { replies(first: 100) { nodes { ref text } } }"#.to_owned(),
    ] {
        assert_eq!(server.query(&query).await.code(), Some("TOO_COSTLY"), "{query}");
    }
}

async fn runaway_fragments_are_refused_without_being_expanded(backend: Backend) {
    let server = Server::start(backend).await;
    let doubling: String =
        (0..25).map(|n| format!("fragment F{n} on Query {{ ...F{0} ...F{0} }} ", n + 1)).collect();
    let query = format!("{{ ...F0 }} {doubling} fragment F25 on Query {{ __typename }}");
    server.query(&query).await.expect_error("TOO_COSTLY");

    let cycle =
        server.query("{ ...A } fragment A on Query { ...B } fragment B on Query { ...A }").await;
    assert!(matches!(cycle.code(), Some("BAD_USER_INPUT" | "TOO_COSTLY")), "{cycle:?}");
}

async fn introspection_fits_the_default_limits(backend: Backend) {
    let server = Server::start(backend).await;
    // The shape of the query that GraphiQL and code generators send.
    let type_ref = "kind name ofType { ".repeat(9) + "kind name" + &" }".repeat(9);
    let query = format!(
        "{{ __schema {{ queryType {{ name }} mutationType {{ name }} subscriptionType {{ name }}
            types {{ ...FullType }} directives {{ name description locations args {{ ...Input }} }} }} }}
        fragment FullType on __Type {{ kind name description
            fields(includeDeprecated: true) {{
                name description args {{ ...Input }} type {{ ...Ref }} isDeprecated deprecationReason }}
            inputFields {{ ...Input }} interfaces {{ ...Ref }} possibleTypes {{ ...Ref }}
            enumValues(includeDeprecated: true) {{ name description isDeprecated deprecationReason }} }}
        fragment Input on __InputValue {{ name description type {{ ...Ref }} defaultValue }}
        fragment Ref on __Type {{ {type_ref} }}"
    );
    let schema = server.data(&query).await["__schema"].take();
    assert_eq!(schema["subscriptionType"]["name"], "Subscription");
    assert!(array(&schema["types"]).iter().any(|kind| kind["name"] == "FeedConnection"));
}

async fn whatever_a_query_multiplies_is_counted(backend: Backend) {
    let server = Server::start(backend).await;
    let spreads: String =
        (0..100).map(|n| format!(r#"a{n}: account(ref: "nobody") {{ ...F }} "#)).collect();
    let labels = r#""a" "#.repeat(2000);
    let pins = "pinned { community { ".repeat(3);
    for query in [
        format!(
            "{{ {spreads} }} fragment F on Account {{ posts(filter: {{hideLabels: [{labels}]}}) {{ liveCursor }} }}"
        ),
        format!(r#"{{ community(ref: "hive-123456") {{ {pins} id }} }} }} }} }} }} }} }}"#),
        format!("{{ {}: __typename }}", "a".repeat(257)),
    ] {
        server.query(&query).await.expect_error("TOO_COSTLY");
    }
}

async fn titles_and_profiles_count_towards_the_size_of_a_response(backend: Backend) {
    let server = Store::new(backend).await.serve_with(&["--max-response-bytes", "1500"]).await;
    let long = "x".repeat(1000);
    let publish = format!(
        r#"mutation {{ publish(events: [{{post: {{id: "p1", author: "ann", text: "", title: "{long}"}}}},
        {{profile: {{account: "ann", bio: "{long}"}}}}]) {{ accepted }} }}"#
    );
    server.as_admin().query(&publish).await.data();
    for field in ["title", "author { bio }"] {
        server.query(&format!(r#"{{ post(ref: "app:p1") {{ {field} }} }}"#)).await.data();
        let twice = format!(r#"{{ post(ref: "app:p1") {{ a: {field} b: {field} }} }}"#);
        server.query(&twice).await.expect_error("TOO_COSTLY");
    }
}
