//! A Hive or Steem API node on the loopback interface, which fails on request.

pub mod backfilling;
mod chain;
mod connections;
mod faults;
mod follower;
mod hived;
mod hivemind;
mod recordings;

use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Uri, header};
use axum::response::Response;
use axum::serve::Listener;
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinHandle;

pub use chain::*;
pub use faults::*;
pub use follower::*;
pub use hivemind::*;

use crate::harness::{Certificate, NOTHING, Value, json, wait_until};

/// Steem's proxy refuses a longer batch.
const BATCH_LIMIT: usize = 50;

pub const PROPERTIES: &str = "condenser_api.get_dynamic_global_properties";
pub const BLOCK: &str = "condenser_api.get_block";
pub const BLOCK_RANGE: &str = "block_api.get_block_range";
pub const VIRTUAL_OPS: &str = "account_history_api.enum_virtual_ops";

pub struct Node {
    pub url: String,
    shared: Shared,
    task: JoinHandle<()>,
}

type Shared = Arc<Mutex<NodeState>>;

pub struct NodeState {
    pub chain: Chain,
    pub hivemind: Hivemind,
    pub requests: Vec<Request>,
    /// The errors that requests earned by themselves, with no fault injected.
    refusals: Vec<String>,
    injections: Vec<Injection>,
}

/// One HTTP request. A batch has the method and parameters of its first call.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub params: Value,
    /// The blocks that it asks about.
    pub blocks: Option<RangeInclusive<u32>>,
    pub target: String,
    pub authorization: Option<String>,
}

impl Node {
    pub async fn start(chain: Chain) -> Self {
        Self::listen("http", loopback().await, chain)
    }

    pub async fn start_with_tls(chain: Chain, certificate: &Certificate) -> Self {
        Self::listen("https", certificate.secure(loopback().await), chain)
    }

    fn listen(scheme: &str, listener: impl Listener<Addr = SocketAddr>, chain: Chain) -> Self {
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let shared = Arc::new(Mutex::new(NodeState::new(chain)));
        let router = Router::new().fallback(handle).with_state(shared.clone());
        let task = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        Self { url, shared, task }
    }

    pub fn state(&self) -> MutexGuard<'_, NodeState> {
        self.shared.lock().unwrap()
    }

    /// `--hive=URL` or `--steem=URL`.
    pub fn flag(&self) -> String {
        format!("--{}={}", self.state().chain.network.name(), self.url)
    }

    pub fn set_irreversible(&self, block: u32) {
        self.state().chain.set_irreversible(block);
    }

    /// Spoils the next `times` requests that match. Earlier injections go first.
    pub fn inject(&self, call: Call, fault: Fault, times: usize) -> Injection {
        let injection = Injection::new(call, fault, times);
        self.state().injections.push(injection.clone());
        injection
    }

    pub fn requests(&self, call: Call) -> Vec<Request> {
        self.state().requests.iter().filter(|request| call.matches(request)).cloned().collect()
    }

    /// The lowest and highest block that any request has fetched.
    pub fn fetched(&self) -> RangeInclusive<u32> {
        let ranges = self.requests(Call::Blocks).into_iter().filter_map(|request| request.blocks);
        ranges
            .reduce(|a, b| *a.start().min(b.start())..=*a.end().max(b.end()))
            .expect("a block was fetched")
    }

    /// Waits for further polls, by which a client shows that it has acted on the present state.
    pub async fn polled(&self, times: usize) {
        let polls = || self.requests(Call::Method(PROPERTIES)).len();
        let goal = polls() + times;
        wait_until("the node to be polled", async || polls() >= goal).await;
    }

    /// No request was malformed, over a limit, or for a method that this network lacks.
    #[track_caller]
    pub fn assert_nothing_refused(&self) {
        assert_eq!(self.state().refusals, NOTHING);
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn loopback() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").await.unwrap()
}

/// A port that refuses connections. It stays bound, so that no other process can take it.
pub struct ClosedPort(TcpSocket);

impl ClosedPort {
    pub fn reserve() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self(socket)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.0.local_addr().unwrap())
    }

    pub fn open(self, chain: Chain) -> Node {
        Node::listen("http", self.0.listen(128).unwrap(), chain)
    }
}

#[derive(Debug)]
struct RpcError {
    code: i64,
    message: String,
}

impl RpcError {
    fn new(code: i64, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    fn reply_to(&self, call: &Value) -> Value {
        let error = json!({"code": self.code, "message": self.message});
        json!({"jsonrpc": "2.0", "error": error, "id": call["id"]})
    }
}

impl NodeState {
    fn new(chain: Chain) -> Self {
        Self {
            chain,
            hivemind: Hivemind::default(),
            requests: Vec::new(),
            refusals: Vec::new(),
            injections: Vec::new(),
        }
    }

    fn reply(&mut self, body: &Value) -> Value {
        match body.as_array() {
            Some(calls) if calls.len() > BATCH_LIMIT => {
                self.refuse(body, RpcError::new(-32600, "The batch is too large"))
            }
            Some(calls) => calls.iter().map(|call| self.reply_to_call(call)).collect(),
            None => self.reply_to_call(body),
        }
    }

    fn reply_to_call(&mut self, call: &Value) -> Value {
        let params = &call["params"];
        let result = match call["method"].as_str() {
            Some(method) if call["jsonrpc"] == "2.0" => self
                .hivemind
                .answer(method, params)
                .unwrap_or_else(|| hived::answer(&self.chain, method, params)),
            _ => Err(RpcError::new(-32600, "Invalid Request")),
        };
        match result {
            Ok(result) => json!({"jsonrpc": "2.0", "result": result, "id": call["id"]}),
            Err(error) => self.refuse(call, error),
        }
    }

    fn refuse(&mut self, call: &Value, error: RpcError) -> Value {
        self.refusals.push(format!("{} for {:.200}", error.message, call.to_string()));
        error.reply_to(call)
    }
}

impl Request {
    fn new(body: &Value, uri: &Uri, headers: &HeaderMap) -> Self {
        let calls = body.as_array().map_or(std::slice::from_ref(body), Vec::as_slice);
        let first = calls.first().unwrap_or(body);
        let method = first["method"].as_str().unwrap_or_default();
        let params = &first["params"];
        let number = |value: &Value| hived::block_number(value).ok();
        let blocks = || match method {
            BLOCK => Some(number(&params[0])?..=number(&calls.last()?["params"][0])?),
            BLOCK_RANGE => {
                let start = number(&params["starting_block_num"])?;
                Some(start..=start.checked_add(number(&params["count"])?)?.checked_sub(1)?)
            }
            VIRTUAL_OPS => {
                let last = number(&params["block_range_end"])?.checked_sub(1)?;
                Some(number(&params["block_range_begin"])?..=last)
            }
            _ => None,
        };
        let authorization = headers.get(header::AUTHORIZATION);
        Self {
            method: method.to_owned(),
            params: params.clone(),
            blocks: blocks(),
            target: uri.to_string(),
            authorization: authorization.map(|value| value.to_str().unwrap().to_owned()),
        }
    }
}

async fn handle(
    State(shared): State<Shared>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let request = Request::new(&body, &uri, &headers);
    let (reply, injection) = {
        let mut state = shared.lock().unwrap();
        let injection = state.injections.iter().find(|fault| fault.fires_on(&request)).cloned();
        state.requests.push(request);
        (state.reply(&body), injection)
    };
    match injection {
        Some(injection) => injection.spoil(&body, reply).await,
        None => json_response(&reply),
    }
}
