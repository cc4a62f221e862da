//! The ways in which public nodes and their proxies fail.

use std::io;

use axum::body::Body;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use tokio::sync::watch;

use super::chain::{made_up_block, number_of};
use super::{BLOCK, BLOCK_RANGE, Request, RpcError, VIRTUAL_OPS};
use crate::harness::blocks::comment;
use crate::harness::{Value, json, string, wait_until};

/// As many times as it takes, until [`Injection::lift`].
pub const ALWAYS: usize = usize::MAX;

/// A kind of request.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    Any,
    Method(&'static str),
    /// For blocks, in either network's way.
    Blocks,
    /// For blocks that include this one.
    Block(u32),
    /// For virtual operations that include this block's.
    VirtualOpsOf(u32),
    /// For a page of virtual operations after the first.
    NextPage,
}

impl Call {
    pub(super) fn matches(self, request: &Request) -> bool {
        let covers = |block| request.blocks.as_ref().is_some_and(|blocks| blocks.contains(&block));
        let resumed_from = &request.params["operation_begin"];
        match self {
            Self::Any => true,
            Self::Method(method) => request.method == method,
            Self::Blocks => [BLOCK, BLOCK_RANGE].contains(&request.method.as_str()),
            Self::Block(block) => Self::Blocks.matches(request) && covers(block),
            Self::VirtualOpsOf(block) => request.method == VIRTUAL_OPS && covers(block),
            Self::NextPage => ![Value::Null, json!(0), json!("0")].contains(resumed_from),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Fault {
    /// A JSON-RPC error under HTTP 200. In a batch, only the middle call fails.
    Error(i64, &'static str),
    /// This status and body in place of the reply.
    Page(u16, String),
    TooManyRequests,
    /// No answer until the injection is lifted.
    Silence,
    /// Half the body, and the rest once the injection is lifted.
    StallInBody,
    /// Half the body, and then the connection closes.
    HangUp,
    /// Half the JSON, as a complete HTTP body.
    CutJson,
    NullResult,
    /// The blocks from this one on are left out of the reply.
    EndBefore(u32),
    /// The reply of a node whose head is this block.
    HeadAt(u32),
    /// This block alone is left out.
    Omit(u32),
    /// The blocks from this one on are linked to each other, but not to the block before.
    ForkAt(u32),
    /// The answers of a batch in reverse, which JSON-RPC allows.
    Reversed,
    /// The virtual operations of a node that holds no later block as irreversible.
    HistoryEndsAt(u32),
}

impl Fault {
    pub fn html(status: u16) -> Self {
        Self::Page(status, format!("<html>\r\n<body><h1>Error {status}</h1></body>\r\n</html>\r\n"))
    }
}

#[derive(Clone, Debug)]
pub struct Injection {
    call: Call,
    fault: Fault,
    times: usize,
    progress: watch::Sender<Progress>,
}

#[derive(Debug, Default)]
struct Progress {
    fired: usize,
    lifted: bool,
}

impl Injection {
    pub(super) fn new(call: Call, fault: Fault, times: usize) -> Self {
        Self { call, fault, times, progress: watch::Sender::default() }
    }

    pub fn count(&self) -> usize {
        self.progress.borrow().fired
    }

    pub async fn fired(&self, times: usize) {
        let what = format!("{:?} to fire {times} times on {:?}", self.fault, self.call);
        wait_until(&what, async || self.count() >= times).await;
    }

    #[track_caller]
    pub fn assert_used_up(&self) {
        assert_eq!(self.count(), self.times, "{:?} on {:?}", self.fault, self.call);
    }

    /// Ends the fault, and lets the requests that it holds go on.
    pub fn lift(&self) {
        self.progress.send_modify(|progress| progress.lifted = true);
    }

    pub(super) fn fires_on(&self, request: &Request) -> bool {
        self.progress.send_if_modified(|progress| {
            let fires =
                !progress.lifted && progress.fired < self.times && self.call.matches(request);
            progress.fired += usize::from(fires);
            fires
        })
    }

    async fn lifted(&self) {
        self.progress.subscribe().wait_for(|progress| progress.lifted).await.unwrap();
    }

    pub(super) async fn spoil(self, request: &Value, mut reply: Value) -> Response {
        match self.fault {
            Fault::Page(status, body) => {
                let status = StatusCode::from_u16(status).unwrap();
                return (status, [(header::CONTENT_TYPE, "text/html")], body).into_response();
            }
            Fault::TooManyRequests => {
                let headers = [(header::RETRY_AFTER, "1")];
                return (StatusCode::TOO_MANY_REQUESTS, headers, "Slow down").into_response();
            }
            Fault::StallInBody => {
                return in_two_parts(&reply, async move |rest| {
                    self.lifted().await;
                    Ok(rest)
                });
            }
            Fault::HangUp => {
                return in_two_parts(&reply, async |_| {
                    // The first half is flushed only while the body is pending.
                    tokio::task::yield_now().await;
                    Err(io::ErrorKind::ConnectionReset.into())
                });
            }
            Fault::CutJson => return as_json(halves(&reply).0),
            Fault::Silence => self.lifted().await,
            Fault::Error(code, message) => {
                let answer = middle_answer(&mut reply);
                *answer = RpcError::new(code, message).reply_to(answer);
            }
            Fault::NullResult => middle_answer(&mut reply)["result"] = Value::Null,
            Fault::EndBefore(block) => drop_blocks(&mut reply, |number| number >= block),
            Fault::Omit(block) => drop_blocks(&mut reply, |number| number == block),
            Fault::HeadAt(head) if request.is_array() => {
                replace_blocks(&mut reply, head + 1, |_| Value::Null);
            }
            Fault::HeadAt(head) => drop_blocks(&mut reply, |number| number > head),
            Fault::ForkAt(block) => replace_blocks(&mut reply, block, forked_block),
            Fault::Reversed => items(&mut reply).reverse(),
            Fault::HistoryEndsAt(block) => {
                let page = &mut reply["result"];
                let ops = page["ops"].as_array_mut().unwrap();
                ops.retain(|entry| entry["block"].as_u64() <= Some(block.into()));
                page["next_block_range_begin"] = json!(0);
                page["next_operation_begin"] = json!(0);
            }
        }
        json_response(&reply)
    }
}

pub(super) fn json_response(reply: &Value) -> Response {
    as_json(reply.to_string())
}

fn as_json(body: impl Into<Body>) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body.into()).into_response()
}

fn halves(reply: &Value) -> (Vec<u8>, Vec<u8>) {
    let mut first = reply.to_string().into_bytes();
    let second = first.split_off(first.len() / 2);
    (first, second)
}

fn in_two_parts<F>(reply: &Value, finish: impl FnOnce(Vec<u8>) -> F) -> Response
where
    F: Future<Output = io::Result<Vec<u8>>> + Send + 'static,
{
    let (first, rest) = halves(reply);
    let parts = stream::iter([Ok(first)]).chain(stream::once(finish(rest)));
    as_json(Body::from_stream(parts))
}

fn middle_answer(reply: &mut Value) -> &mut Value {
    match reply.as_array().map(Vec::len) {
        Some(length) => &mut reply[length / 2],
        None => reply,
    }
}

/// The answers of a batch, or the blocks of a range.
fn items(reply: &mut Value) -> &mut Vec<Value> {
    let items = if reply.is_array() { reply } else { &mut reply["result"]["blocks"] };
    items.as_array_mut().expect("this fault is for requests for blocks")
}

fn block_in(item: &mut Value) -> &mut Value {
    if item.get("result").is_some() { &mut item["result"] } else { item }
}

fn drop_blocks(reply: &mut Value, is_dropped: impl Fn(u32) -> bool) {
    items(reply).retain_mut(|item| !is_dropped(number_of(block_in(item))));
}

fn replace_blocks(reply: &mut Value, from: u32, replacement: fn(u32) -> Value) {
    for block in items(reply).iter_mut().map(block_in) {
        let number = number_of(block);
        if number >= from {
            *block = replacement(number);
        }
    }
}

fn forked_block(number: u32) -> Value {
    let mut block = made_up_block(number, &[comment(&format!("eve/fork{number}"), "art", "Hi")]);
    for field in ["block_id", "previous"] {
        block[field] = json!(format!("{:f<40}", &string(&block[field])[..8]));
    }
    block
}
