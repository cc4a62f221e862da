//! Accepting connections. axum's own loop waits for ever on a client that stops sending or reading.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;

use axum::http::HeaderMap;
use axum::serve::Listener;
use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutStream;
use tower_layer::Layer;

use super::Server;

/// The other end of a request's connection.
#[derive(Clone, Copy)]
pub struct Peer(pub SocketAddr);

impl Server {
    /// Runs until the server is stopping. Requests that are under way then finish in `sockets`.
    pub async fn accept(self: Arc<Self>, mut listener: TcpListener, router: Router) {
        let (Self { clients, stopping, sockets, .. }, patience) = (&*self, self.limits.patience);
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(patience);
        while let Some((socket, peer)) =
            stopping.run_until_cancelled(Listener::accept(&mut listener)).await
        {
            // A proxy carries many clients, who are told apart only by their requests.
            let client = (!clients.is_proxy(peer.ip()))
                .then(|| clients.client(peer.ip(), &HeaderMap::new()));
            let Ok(held) = client.map(|client| clients.hold(client)).transpose() else { continue };
            socket.set_nodelay(true).ok();
            let mut socket = TimeoutStream::new(socket);
            // Twice as long, so that a subscription has first had the chance to end in its own way.
            socket.set_write_timeout(Some(2 * patience));
            let service = TowerToHyperService::new(Extension(Peer(peer)).layer(router.clone()));
            let connection = http.serve_connection(TokioIo::new(Box::pin(socket)), service);
            let stopping = stopping.clone();
            sockets.spawn(async move {
                let _held = held;
                let mut connection = pin!(connection.with_upgrades());
                if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
                    connection.as_mut().graceful_shutdown();
                    connection.await.ok();
                }
            });
        }
    }
}
