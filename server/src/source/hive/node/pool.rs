//! Several nodes of one chain: backing off, and failing over from one to the next.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use feedloom_entity::Network;

use super::rpc::{Fault, Head, Node};
use crate::outbound::{self, RECONNECTING};
use crate::source::status::{SharedStatus, Status};

pub struct Nodes {
    pub network: Network,
    pub status: SharedStatus,
    nodes: Vec<Node>,
    /// Counts failovers. The node in use is this, modulo their number.
    turn: AtomicUsize,
}

impl Nodes {
    pub fn new(network: Network, urls: &[String], timeout: Duration) -> anyhow::Result<Self> {
        let client = outbound::client().timeout(timeout).build()?;
        let node = |url: &String| {
            let url = outbound::http_url(url).with_context(|| {
                format!("a {network:?} node's URL must start with https:// or http://")
            })?;
            Ok(Node::new(client.clone(), url, network))
        };
        let nodes: Vec<_> = urls.iter().map(node).collect::<anyhow::Result<_>>()?;
        ensure!(!nodes.is_empty(), "no {network:?} node is named");
        let status = Status::shared(network.name().into());
        Ok(Self { network, status, nodes, turn: AtomicUsize::new(0) })
    }

    pub(super) fn attempts(&self) -> Attempts<'_> {
        Attempts { pool: self, turn: 0, failures: 0 }
    }

    pub(super) fn rotate(&self) {
        self.turn.fetch_add(1, Ordering::Relaxed);
    }

    /// Waits for any node's head. It fails only if every node in turn is of another chain.
    pub(super) async fn head(&self) -> anyhow::Result<Head> {
        let (mut attempts, mut wrong) = (self.attempts(), 0);
        loop {
            let node = attempts.node();
            let fault = match node.head().await {
                Ok(head) => {
                    attempts.succeeded();
                    return Ok(head);
                }
                Err(fault) => fault,
            };
            wrong = if matches!(fault, Fault::WrongChain(_)) { wrong + 1 } else { 0 };
            // A server that has been following keeps serving, and waits for its nodes to come right.
            if wrong == self.nodes.len() && self.status.lock().head.is_none() {
                bail!("cannot follow {}", node.describe(&fault));
            }
            attempts.failed(&fault).await;
        }
    }

    /// Runs `call` on a node that has reached `block`, until it is answered or nodes have failed it
    /// for several seconds. The inner error is a node's word that it knows no such name.
    pub(super) async fn try_each<T>(
        &self,
        block: u32,
        call: impl AsyncFn(&Node) -> Result<T, Fault>,
    ) -> anyhow::Result<Result<T, String>> {
        const TRIES_PER_NODE: usize = 6;
        let mut attempts = self.attempts();
        loop {
            let node = attempts.node();
            match async { node.reach(block, block).await.map(|_| call(node))?.await }.await {
                Ok(result) => return Ok(Ok(result)),
                Err(fault) if fault.is_unknown_name() => return Ok(Err(node.describe(&fault))),
                Err(fault) if attempts.failures + 1 >= TRIES_PER_NODE * self.nodes.len() => {
                    bail!(node.describe(&fault))
                }
                Err(fault) => attempts.failed(&fault).await,
            }
        }
    }
}

/// One task's tries.
pub(super) struct Attempts<'a> {
    pool: &'a Nodes,
    turn: usize,
    failures: usize,
}

impl<'a> Attempts<'a> {
    pub fn node(&mut self) -> &'a Node {
        self.turn = self.pool.turn.load(Ordering::Relaxed);
        &self.pool.nodes[self.turn % self.pool.nodes.len()]
    }

    pub fn succeeded(&mut self) {
        self.failures = 0;
        self.pool.status.lock().connected = true;
    }

    /// Reports the fault of the node last taken, moves on from it, and waits.
    pub async fn failed(&mut self, fault: &Fault) {
        let Nodes { nodes, turn, status, .. } = self.pool;
        status.lock().fail(nodes[self.turn % nodes.len()].describe(fault));
        // Tasks that fail together on one node move on by one node, not by one each.
        turn.compare_exchange(self.turn, self.turn + 1, Ordering::Relaxed, Ordering::Relaxed).ok();

        // The wait doubles each time that all the nodes have failed.
        let wait = RECONNECTING.after(self.failures / nodes.len());
        let asked = match fault {
            Fault::Status { retry_after: Some(asked), .. } => *asked / nodes.len() as u32,
            _ => Duration::ZERO,
        };
        self.failures += 1;
        tokio::time::sleep(wait.max(asked).min(RECONNECTING.longest)).await;
    }
}
