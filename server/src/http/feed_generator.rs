//! Chosen lists as a Bluesky feed generator, so that they open in the Bluesky app.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Json, Router};
use feedloom_entity::Network;
use serde::Deserialize;
use serde_json::{Value, json};
use shrike::syntax::{Handle, RecordKey};

use super::Server;
use super::connections::Peer;
use crate::feeds::{self, Asker, Filter, MAX_PAGE_SIZE, Paging, Selector, Sort};
use crate::graphql::TOO_SLOW;
use crate::source::bluesky::Did;

const DEFAULT_LIMIT: u8 = 50;

/// The `[feed_generator]` section.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FeedGenerator {
    hostname: Handle,
    publisher: Did,
    #[serde(default = "default_feeds")]
    feeds: BTreeMap<RecordKey, List>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    sort: Option<Sort>,
    tag: Option<String>,
    language: Option<String>,
}

fn default_feeds() -> BTreeMap<RecordKey, List> {
    let feed = |(key, sort): (&str, Sort)| {
        (key.parse().expect("the keys are valid"), List { sort: Some(sort), ..Default::default() })
    };
    [("hot", Sort::Hot), ("trending", Sort::Trending)].map(feed).into()
}

struct Skeletons {
    server: Arc<Server>,
    /// By the URI of the feed's record.
    lists: BTreeMap<String, List>,
}

impl FeedGenerator {
    pub fn routes(self, server: Arc<Server>) -> Router {
        let Self { hostname, publisher, feeds: lists } = self;
        let uri = |key| format!("at://{publisher}/app.bsky.feed.generator/{key}");
        let lists: BTreeMap<_, _> = lists.into_iter().map(|(key, list)| (uri(key), list)).collect();
        let did = format!("did:web:{hostname}");
        let document = json!({
            "@context": ["https://www.w3.org/ns/did/v1"],
            "id": did,
            "service": [{ "id": "#bsky_fg", "type": "BskyFeedGenerator", "serviceEndpoint": format!("https://{hostname}") }],
        });
        let described: Vec<_> = lists.keys().map(|uri| json!({ "uri": uri })).collect();
        Router::new()
            .route("/.well-known/did.json", get(Json(document)))
            .route(
                "/xrpc/app.bsky.feed.describeFeedGenerator",
                get(Json(json!({ "did": did, "feeds": described }))),
            )
            .route("/xrpc/app.bsky.feed.getFeedSkeleton", get(skeleton))
            .with_state(Arc::new(Skeletons { server, lists }))
    }
}

#[derive(Deserialize)]
struct Parameters {
    feed: String,
    limit: Option<u8>,
    cursor: Option<String>,
}

/// A status, an error's name and its message.
struct Refusal(StatusCode, &'static str, String);

impl Refusal {
    fn too_slow() -> Self {
        Self(StatusCode::GATEWAY_TIMEOUT, "UpstreamTimeout", TOO_SLOW.into())
    }

    fn invalid(message: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, "InvalidRequest", message.to_string())
    }
}

impl From<feeds::Error> for Refusal {
    fn from(error: feeds::Error) -> Self {
        let feeds::Error::Store(error) = error else { return Self::invalid(error) };
        if error.timed_out {
            return Self::too_slow();
        }
        tracing::error!(%error, "the database failed a request");
        Self(StatusCode::INTERNAL_SERVER_ERROR, "InternalServerError", "the database failed".into())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1, "message": self.2 }))).into_response()
    }
}

async fn skeleton(
    State(skeletons): State<Arc<Skeletons>>,
    Extension(Peer(peer)): Extension<Peer>,
    headers: HeaderMap,
    parameters: Result<Query<Parameters>, QueryRejection>,
) -> Result<Json<Value>, Refusal> {
    let Server { api, clients, feeds, .. } = &*skeletons.server;
    clients.charge(clients.client(peer.ip(), &headers)).map_err(|error| {
        Refusal(StatusCode::TOO_MANY_REQUESTS, "RateLimitExceeded", error.message)
    })?;
    let Query(Parameters { feed, limit, cursor }) = parameters.map_err(Refusal::invalid)?;
    let Some(List { sort, tag, language }) = skeletons.lists.get(&feed).cloned() else {
        return Err(Refusal(
            StatusCode::BAD_REQUEST,
            "UnknownFeed",
            "this server has no such feed".into(),
        ));
    };
    let limit = limit.unwrap_or(DEFAULT_LIMIT);
    if !(1..=MAX_PAGE_SIZE).contains(&limit.into()) {
        return Err(Refusal::invalid(format_args!("`limit` must be from 1 to {MAX_PAGE_SIZE}")));
    }
    let sort = sort.unwrap_or(Sort::Hot);
    let selector = tag.map_or(Selector::Everything(sort), |tag| Selector::Tag(tag, sort));
    let filter = Filter { network: Some(Network::Bluesky), language, hide_labels: None };
    let after = cursor.filter(|cursor| !cursor.is_empty());
    let paging = Paging { first: Some(limit.into()), after, ..Default::default() };
    let page = async {
        feeds.view(&Asker::default()).await?.feed(&selector, filter).await?.page(&paging).await
    };
    let page = api.limits.in_time(page).await.map_err(|_| Refusal::too_slow())??;

    let posts: Vec<_> =
        page.items.iter().map(|item| json!({ "post": item.post.record.row.reference })).collect();
    let mut body = json!({ "feed": posts });
    if page.has_next {
        body["cursor"] = page.cursor(page.items.len() - 1).into();
    }
    Ok(Json(body))
}
