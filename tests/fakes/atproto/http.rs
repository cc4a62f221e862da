//! What the HTTP mocks share: a listener, a record of calls, and faults.

use std::collections::HashMap;
use std::future::pending;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::ws::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::{Mutex, MutexGuard};
use percent_encoding::percent_decode_str;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::faults::{Fault, Faults, Injection};
use super::stream::EventStream;
use crate::harness::{Value, json};

pub trait Service: Default + Send + 'static {
    fn answer(&mut self, call: &Call) -> Response;

    /// The event stream that a WebSocket at this path gets.
    fn stream(&mut self, _path: &str) -> Option<&mut EventStream> {
        None
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    pub path: String,
    pub body: String,
    query: HashMap<String, String>,
    headers: HeaderMap,
    /// The decoded path and query, then the body, for patterns to match.
    text: String,
}

impl Call {
    pub fn parameter(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    pub fn is_from_admin(&self, password: &str) -> bool {
        self.header("authorization") == format!("Basic {}", admin_credentials(password))
    }
}

pub fn admin_credentials(password: &str) -> String {
    BASE64_STANDARD.encode(format!("admin:{password}"))
}

pub fn success(body: Value) -> Response {
    Json(body).into_response()
}

pub fn refusal(status: u16, error: &str) -> Response {
    let body = json!({"error": error, "message": "The mock refuses this call"});
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}

pub struct Mock<S> {
    pub url: String,
    pub address: SocketAddr,
    shared: Arc<Shared<S>>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Shared<S> {
    service: Mutex<S>,
    calls: Mutex<Vec<Call>>,
    connections: AtomicUsize,
    faults: Faults,
}

impl<S: Service> Mock<S> {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let shared = Arc::new(Shared::<S>::default());
        let counted = shared.clone();
        let listener = listener.tap_io(move |_| {
            counted.connections.fetch_add(1, Ordering::SeqCst);
        });
        let router = Router::new().fallback(handle::<S>).with_state(shared.clone());
        let task = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        let url = format!("http://{address}");
        Self { url, address, shared, _task: AbortOnDropHandle::new(task) }
    }

    pub fn state(&self) -> MutexGuard<'_, S> {
        self.shared.service.lock()
    }

    /// Spoils each call whose path, query or body has the pattern, until lifted.
    pub fn inject(&self, pattern: &str, fault: Fault) -> Injection {
        self.shared.faults.inject(pattern, fault)
    }

    /// The calls whose path, query or body has the pattern, spoilt ones included.
    pub fn calls(&self, pattern: &str) -> Vec<Call> {
        let calls = self.shared.calls.lock();
        calls.iter().filter(|call| call.text.contains(pattern)).cloned().collect()
    }

    pub fn connections(&self) -> usize {
        self.shared.connections.load(Ordering::SeqCst)
    }
}

async fn handle<S: Service>(
    State(shared): State<Arc<Shared<S>>>,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
    body: String,
) -> Response {
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let text = format!("{} {body}", decode(&uri.to_string()));
    let call = Call { path: decode(uri.path()), body, query, headers, text };
    shared.calls.lock().push(call.clone());

    if let Some(injection) = shared.faults.strike(&call.text) {
        match injection.fault {
            Fault::Status(status) => return refusal(status, "InjectedFault"),
            Fault::Redirect(url) => return Redirect::temporary(&url).into_response(),
            Fault::Delay => injection.lifted.cancelled().await,
            Fault::Swallow => pending().await,
            Fault::LoseAnswer => {
                shared.service.lock().answer(&call);
                pending().await
            }
        }
    }
    let mut service = shared.service.lock();
    match (upgrade, service.stream(&call.path)) {
        (Ok(upgrade), Some(stream)) => {
            stream.subscribe(upgrade, call.parameter("cursor").parse().ok())
        }
        _ => service.answer(&call),
    }
}
