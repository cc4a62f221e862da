//! Clients that ask at a steady rate beside what is being measured, to show how it treats them.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::try_join_all;
use parking_lot::Mutex;
use tokio::task::JoinHandle;
use tokio::time::{MissedTickBehavior, interval};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::client::{Client, Request};
use crate::on_own_thread;

pub struct Bystanders {
    latencies: Arc<Mutex<Vec<Duration>>>,
    running: DropGuard,
    task: JoinHandle<Result<Vec<()>>>,
}

impl Bystanders {
    /// Each list of requests has a connection, which goes round it, sending one every `period`.
    pub fn start(server: SocketAddr, period: Duration, lists: Vec<Vec<Request>>) -> Self {
        let (latencies, stopped) = (Arc::<Mutex<Vec<_>>>::default(), CancellationToken::new());
        let connections = lists.into_iter().map(|requests| {
            let (latencies, stopped) = (latencies.clone(), stopped.clone());
            async move {
                let (mut client, mut ticks) = (Client::connect(server).await?, interval(period));
                ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
                for request in requests.iter().cycle() {
                    if stopped.run_until_cancelled(ticks.tick()).await.is_none() {
                        break;
                    }
                    let sent = Instant::now();
                    client.send(request).await?;
                    latencies.lock().push(sent.elapsed());
                }
                Ok(())
            }
        });
        let task = tokio::spawn(on_own_thread(try_join_all(connections)));
        Self { latencies, running: stopped.drop_guard(), task }
    }

    /// How long each request has taken since the last call.
    pub fn take_latencies(&self) -> Vec<Duration> {
        std::mem::take(&mut self.latencies.lock())
    }

    /// Waits for the requests under way, and gives the remaining latencies. Fails if any request did.
    pub async fn stop(self) -> Result<Vec<Duration>> {
        drop(self.running);
        self.task.await??;
        Ok(std::mem::take(&mut self.latencies.lock()))
    }
}
