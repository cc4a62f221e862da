//! A loopback server that stands in for a network's host.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use axum::Router;
use axum::extract::WebSocketUpgrade;
use axum::extract::ws::Message;
use axum::routing::{MethodRouter, get};
use futures_util::{SinkExt, Stream, StreamExt};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::client::{Client, Request};
use crate::process::Server;

pub struct Upstream {
    pub url: String,
    _task: AbortOnDropHandle<std::io::Result<()>>,
}

impl Upstream {
    pub async fn serve(routes: Router) -> Result<Self> {
        Self::serve_at(|_| routes).await
    }

    /// For routes that must know their own URL.
    pub async fn serve_at(routes: impl FnOnce(&str) -> Router) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        let task = tokio::spawn(axum::serve(listener, routes(&url)).into_future());
        Ok(Self { url, _task: AbortOnDropHandle::new(task) })
    }
}

/// A WebSocket that sends `messages` to its first client, and then stays open.
pub fn streaming(messages: impl Stream<Item = Message> + Send + 'static) -> MethodRouter {
    let messages = Arc::new(Mutex::new(Some(messages.map(Ok).boxed())));
    get(async move |upgrade: WebSocketUpgrade| {
        let messages = messages.lock().take();
        upgrade.on_upgrade(async |mut socket| {
            if let Some(mut messages) = messages {
                socket.send_all(&mut messages).await.ok();
                socket.count().await;
            }
        })
    })
}

impl Server {
    /// How its one source is doing, which must be well.
    pub async fn source(&self) -> Result<Value> {
        let query = Request::new(
            "{ sources { position standby lagSeconds lastError rejected { reason } } }",
            &Value::Null,
        );
        let source = Client::connect(self.address).await?.data(&query).await?["sources"][0].take();
        ensure!(
            source["lastError"].is_null() && source["rejected"][0].is_null(),
            "the source failed: {source}"
        );
        Ok(source)
    }
}

pub async fn wait_for_position(server: &Server, position: impl ToString) -> Result<()> {
    while server.source().await?["position"] != position.to_string() {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Ok(())
}
