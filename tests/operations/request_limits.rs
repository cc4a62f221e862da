//! Each limit on one request is on by default, can be set, and is the same on every transport.

use reqwest::Method;

use crate::harness::*;

const TEXT_BYTES: usize = 100_000;

struct Limit {
    key: &'static str,
    default: usize,
    lowered: usize,
    /// A word of the refusal.
    word: &'static str,
    /// A request of about this size, and within every other limit.
    request: fn(usize) -> Value,
}

const LIMITS: [Limit; 6] = [
    Limit {
        key: "max_query_bytes",
        default: 128 << 10,
        lowered: 20_000,
        word: "query",
        request: |size| query(format!("__typename {}", " ".repeat(size))),
    },
    Limit {
        key: "max_variables_bytes",
        default: 64 << 10,
        lowered: 1_000,
        word: "variables",
        request: |size| json!({"query": "{ __typename }", "variables": {"v": "x".repeat(size)}}),
    },
    Limit {
        key: "max_selections",
        default: 10_000,
        lowered: 500,
        word: "selections",
        request: |size| query("__typename ".repeat(size)),
    },
    Limit {
        key: "max_depth",
        default: 32,
        lowered: 20,
        word: "de",
        request: |size| {
            let open = "parent { ... on Post { ".repeat(size - 2);
            query(format!(r#"post(ref: "p") {{ {open} ref {} }}"#, "} } ".repeat(size - 2)))
        },
    },
    Limit {
        key: "max_cost",
        default: 100_000,
        lowered: 5_000,
        word: "cost",
        request: |size| {
            query(format!("latest(first: 100) {{ nodes {{ {} }} }}", aliases("ref", size / 100)))
        },
    },
    Limit {
        key: "max_response_bytes",
        default: 16 << 20,
        lowered: 1_000_000,
        word: "text",
        request: |size| {
            query(format!(r#"post(ref: "p") {{ {} }}"#, aliases("text", size / TEXT_BYTES)))
        },
    },
];

fn query(fields: String) -> Value {
    json!({"query": format!("{{ {fields} }}")})
}

fn aliases(field: &str, count: usize) -> String {
    (0..count).map(|n| format!("a{n}: {field} ")).collect()
}

/// The answers over HTTP, Server-Sent Events and a WebSocket.
async fn ask_every_way(client: &Client, request: &Value) -> [Response; 3] {
    let post = || client.http(Method::POST, "/graphql").json(request);
    let plain = Response::read(post().send().await.unwrap()).await;

    let stream = post().header("Accept", "text/event-stream").send().await.unwrap();
    let events = stream.text().await.unwrap();
    let event = events.lines().find_map(|line| line.strip_prefix("data:")).expect(&events);

    let mut socket = client.connect().await;
    socket.send(json!({"type": "subscribe", "id": "1", "payload": request})).await;
    let mut message = socket.receive().await.expect("the socket stays open");
    let payload = message["payload"].take();
    let payload = if message["type"] == "error" { json!({"errors": payload}) } else { payload };
    [plain, Response(serde_json::from_str(event).unwrap()), Response(payload)]
}

async fn assert_served(client: &Client, request: &Value) {
    for response in ask_every_way(client, request).await {
        response.data();
    }
}

async fn assert_refused(client: &Client, request: &Value, word: &str) {
    let answers = ask_every_way(client, request).await;
    let [plain, stream, socket] = answers.map(|answer| answer.expect_error("TOO_COSTLY"));
    assert_contains(&plain, word);
    assert_eq!([&stream, &socket], [&plain; 2]);
}

async fn assert_holds(client: &Client, limit: &Limit, size: usize) {
    println!("{} = {size}", limit.key);
    // A response near the default would take long to send.
    assert_served(client, &(limit.request)((size * 9 / 10).min(1 << 20))).await;
    assert_refused(client, &(limit.request)(size * 11 / 10), limit.word).await;
}

async fn store_with_a_long_post() -> Store {
    let store = Store::new(Backend::Sqlite).await;
    store.import(&[post("p", "ann").text(&".".repeat(TEXT_BYTES))]).await;
    store
}

#[tokio::test]
async fn each_limit_is_on_by_default() {
    let server = store_with_a_long_post().await.serve().await;
    for limit in &LIMITS {
        assert_holds(&server, limit, limit.default).await;
    }
}

#[tokio::test]
async fn each_limit_is_a_flag_a_variable_and_a_key() {
    let store = store_with_a_long_post().await;
    for given in Given::EXPLICITLY {
        let server = store.serve_given(given, &LIMITS.map(|it| (it.key, it.lowered))).await;
        for limit in &LIMITS {
            assert_holds(&server, limit, limit.lowered).await;
        }
    }
}

#[tokio::test]
async fn spreads_directives_and_expanded_fragments_are_selections() {
    let server = Store::new(Backend::Sqlite).await.serve_with(&["--max-selections", "100"]).await;
    let documents: [fn(usize) -> String; 4] = [
        |n| format!("{{ {} }}", aliases("__typename", 3 * n)),
        |n| format!("{{ {} }}", "__typename @skip(if: false) @include(if: true) ".repeat(n)),
        |n| format!("{{ {} }}", "... { ... on Query { __typename } } ".repeat(n)),
        |n| format!("{{ ...F ...F ...F }} fragment F on Query {{ {} }}", "__typename ".repeat(n)),
    ];
    for document in documents {
        assert_served(&server, &json!({"query": document(10)})).await;
        assert_refused(&server, &json!({"query": document(40)}), "selections").await;
    }
}

#[tokio::test]
async fn only_the_size_of_a_request_binds_the_admin() {
    let server =
        Store::new(Backend::Sqlite).await.serve_with(&["--max-request-bytes=300000"]).await;
    let admin = server.as_admin();
    for limit in &LIMITS[..2] {
        assert_served(&admin, &(limit.request)(290_000)).await;
    }

    let request = (LIMITS[0].request)(300_000);
    for accepted in ["application/json", "text/event-stream"] {
        let post = admin.http(Method::POST, "/graphql").header("Accept", accepted);
        assert_eq!(post.json(&request).send().await.unwrap().status(), 413);
    }
}
