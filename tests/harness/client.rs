//! GraphQL over HTTP.

use reqwest::{Method, RequestBuilder};

use super::{Event, PATIENCE, Value, full_ref, json, string};

pub const ADMIN_TOKEN: &str = "test-admin-token-0123456789abcdef";
pub const PUBLISH: &str =
    "mutation($events: [EventInput!]!) { publish(events: $events) { accepted } }";

#[derive(Clone)]
pub struct Client {
    pub address: String,
    pub(super) headers: Vec<(&'static str, String)>,
    http: reqwest::Client,
}

impl Client {
    pub(super) fn new(address: String) -> Self {
        let http = reqwest::Client::builder().no_proxy().timeout(PATIENCE).build().unwrap();
        Self { address, headers: Vec::new(), http }
    }

    pub fn with_header(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(other, _)| *other != name);
        client.headers.push((name, value.to_owned()));
        client
    }

    pub fn as_admin(&self) -> Self {
        self.with_header("Authorization", &format!("Bearer {ADMIN_TOKEN}"))
    }

    pub fn as_viewer(&self, account: &str) -> Self {
        self.as_admin().with_header("X-Viewer", &full_ref(account))
    }

    pub fn http(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("http://{}{path}", self.address));
        self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value))
    }

    pub async fn request(&self, query: &str, variables: Value) -> Response {
        let body = json!({"query": query, "variables": variables});
        Response::read(self.http(Method::POST, "/graphql").json(&body).send().await.unwrap()).await
    }

    pub async fn query(&self, query: &str) -> Response {
        self.request(query, json!({})).await
    }

    /// The answer to a query that must succeed.
    pub async fn data(&self, query: &str) -> Value {
        self.query(query).await.data()
    }

    pub async fn post(&self, name: &str, fields: &str) -> Value {
        self.lookup("post", name, fields).await
    }

    pub async fn account(&self, name: &str, fields: &str) -> Value {
        self.lookup("account", name, fields).await
    }

    async fn lookup(&self, kind: &str, name: &str, fields: &str) -> Value {
        let query = format!("{{ {kind}(ref: {}) {{ {fields} }} }}", json!(full_ref(name)));
        self.data(&query).await[kind].take()
    }

    pub async fn has_post(&self, name: &str) -> bool {
        !self.post(name, "ref").await.is_null()
    }

    /// One field of a post that must be visible.
    pub async fn field(&self, name: &str, field: &str) -> Value {
        let mut post = self.post(name, &format!("value: {field}")).await;
        assert!(!post.is_null(), "{name} is missing");
        post["value"].take()
    }

    /// The reference of a post's `parent` or `quoted`, or the reason why it is unavailable.
    pub async fn linked(&self, name: &str, link: &str) -> String {
        let fields =
            format!("{link} {{ ... on Post {{ ref }} ... on UnavailablePost {{ reason }} }}");
        let linked = self.field(name, &fields).await;
        string(linked.get("reason").unwrap_or(&linked["ref"]))
    }

    pub async fn try_publish(&self, events: &[Event]) -> Response {
        self.request(PUBLISH, json!({"events": events})).await
    }

    /// Publishes one batch as the admin, which must succeed.
    pub async fn publish(&self, events: &[Event]) {
        let data = self.as_admin().try_publish(events).await.data();
        assert_eq!(data["publish"]["accepted"], events.len());
    }

    pub async fn publish_in_chunks(&self, events: &[Event], size: usize) {
        for chunk in events.chunks(size) {
            self.publish(chunk).await;
        }
    }
}

#[derive(Debug)]
pub struct Response(pub Value);

impl Response {
    pub async fn read(response: reqwest::Response) -> Self {
        let (status, body) = (response.status(), response.text().await.unwrap());
        Self(serde_json::from_str(&body).unwrap_or_else(|_| panic!("{status} is not JSON: {body}")))
    }

    pub fn code(&self) -> Option<&str> {
        self.0["errors"][0]["extensions"]["code"].as_str()
    }

    #[track_caller]
    pub fn data(mut self) -> Value {
        assert!(self.0.get("errors").is_none(), "{}", self.0);
        self.0["data"].take()
    }

    /// Returns the error's message.
    #[track_caller]
    pub fn expect_error(self, code: &str) -> String {
        assert_eq!(self.code(), Some(code), "{:.500}", self.0.to_string());
        string(&self.0["errors"][0]["message"])
    }
}

/// In lower case, and empty if it is absent.
pub fn header(response: &reqwest::Response, name: &str) -> String {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap()).to_lowercase()
}
