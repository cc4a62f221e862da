//! Answering one GraphQL request over HTTP: from a shared response, with JSON, or with a stream.

use async_graphql::ServerError;
use async_graphql::parser::types::OperationType;
use axum::body::Bytes;
use axum::http::header::ALLOW;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::future::OptionFuture;
use futures_util::stream;

use super::auth::header;
use super::limits::{Caller, Unprepared};
use super::parameters::Parameters;
use super::reply::{self, Reply};
use super::{Server, sse};
use crate::graphql::Prepared;

pub const NO_QUERY: &str = "give one `query` parameter, or explore the API at /playground";

pub struct Exchange<'a> {
    server: &'a Server,
    caller: Caller,
    reply: Reply<'a>,
    /// The body, or the URL's query.
    request: &'a [u8],
    is_get: bool,
    is_anonymous: bool,
    takes_stream: bool,
    /// Some clients accept a stream for every operation, and for a query JSON is the better answer.
    takes_only_stream: bool,
}

impl<'a> Exchange<'a> {
    pub fn new(server: &'a Server, caller: Caller, parts: &'a Parts, request: &'a [u8]) -> Self {
        let headers = &parts.headers;
        let accepted = header(headers, "accept").unwrap_or_default();
        let takes_stream = accepted.contains("text/event-stream");
        Self {
            server,
            caller,
            reply: Reply(headers),
            request,
            is_get: parts.method != Method::POST,
            is_anonymous: ["authorization", "x-viewer"].iter().all(|it| !headers.contains_key(*it)),
            takes_stream,
            takes_only_stream: takes_stream && !accepted.contains("json"),
        }
    }

    /// `read` gives the request's parameters, which a shared response does without.
    pub async fn run(&self, read: impl FnOnce() -> Result<Parameters, String>) -> Response {
        let Self { server, caller, reply, .. } = self;
        let shared = self
            .may_share()
            .then(|| server.responses.get(self.is_get, self.request, &server.feeds));
        let _turn = match OptionFuture::from(shared).await {
            Some(Ok(json)) => return self.succeed(json),
            turn => turn,
        };
        let prepared = match read() {
            Ok(parameters) if !parameters.is_empty() => server.prepare(caller, parameters),
            unusable => Err(Unprepared::Malformed(unusable.err().unwrap_or(NO_QUERY.into()))),
        };
        match prepared {
            // Boxed, so that a shared response does not carry the executor's size.
            Ok(prepared) => Box::pin(self.dispatch(prepared)).await,
            Err(Unprepared::Malformed(cause)) => reply.bad_input(StatusCode::BAD_REQUEST, cause),
            Err(Unprepared::Refused(error)) => self.fail(*error, self.takes_only_stream),
        }
    }

    async fn dispatch(&self, prepared: Prepared) -> Response {
        let Self { server, caller, reply, .. } = self;
        let is_subscription = prepared.kind() == OperationType::Subscription;
        if self.is_get && prepared.kind() == OperationType::Mutation {
            let refusal =
                reply.bad_input(StatusCode::METHOD_NOT_ALLOWED, "send a mutation by POST");
            ([(ALLOW, "POST")], refusal).into_response()
        } else if self.takes_only_stream || (self.takes_stream && is_subscription) {
            match server.stream(caller, prepared) {
                Ok(responses) => sse::respond(server, responses),
                Err(error) => self.fail(error, true),
            }
        } else if is_subscription {
            let advice = "subscribe with `Accept: text/event-stream`, or over a WebSocket with the graphql-transport-ws protocol";
            reply.bad_input(StatusCode::BAD_REQUEST, advice)
        } else {
            self.execute(prepared).await
        }
    }

    async fn execute(&self, prepared: Prepared) -> Response {
        let Server { api, feeds, responses, .. } = self.server;
        let is_shared = self.may_share() && prepared.depends_only_on_commit();
        let shared_at = is_shared.then(|| feeds.known_commit());
        let response = api.execute(prepared).await;
        if response.is_err() {
            return self.reply.with_errors(&response);
        }
        let json = reply::body(Some(&response.data), &[]);
        shared_at.inspect(|commit| responses.keep(self.is_get, self.request, *commit, &json));
        self.succeed(json)
    }

    fn may_share(&self) -> bool {
        self.is_anonymous && !self.takes_only_stream
    }

    fn succeed(&self, json: Bytes) -> Response {
        if self.is_get && self.is_anonymous {
            self.reply.public(json)
        } else {
            self.reply.private(StatusCode::OK, json)
        }
    }

    fn fail(&self, error: ServerError, as_stream: bool) -> Response {
        let response = async_graphql::Response::from_errors(vec![error]);
        if as_stream {
            sse::respond(self.server, stream::iter([response]))
        } else {
            self.reply.with_errors(&response)
        }
    }
}
