//! Accepting connections. axum's own loop waits for ever on a client that stops sending or reading.

use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use axum::serve::Listener;
use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutStream;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower_layer::Layer;

/// The other end of a request's connection.
#[derive(Clone, Copy)]
pub struct Peer(pub SocketAddr);

/// Runs until `stopping`. Requests that are under way then finish in `tasks`.
pub async fn accept(
    mut listener: TcpListener,
    router: Router,
    patience: Duration,
    stopping: CancellationToken,
    tasks: TaskTracker,
) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(patience);
    while let Some((socket, peer)) =
        stopping.run_until_cancelled(Listener::accept(&mut listener)).await
    {
        socket.set_nodelay(true).ok();
        let mut socket = TimeoutStream::new(socket);
        // Twice as long, so that a subscription has first had the chance to end in its own way.
        socket.set_write_timeout(Some(2 * patience));
        let service = TowerToHyperService::new(Extension(Peer(peer)).layer(router.clone()));
        let connection = http.serve_connection(TokioIo::new(Box::pin(socket)), service);
        let stopping = stopping.clone();
        tasks.spawn(async move {
            let mut connection = pin!(connection.with_upgrades());
            if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
                connection.as_mut().graceful_shutdown();
                connection.await.ok();
            }
        });
    }
}
