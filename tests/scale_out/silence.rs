//! Connections to PostgreSQL that go silent, as when a failover or a firewall forgets them.

use reqwest::{Method, Url};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use super::publish_eventually;
use crate::bluesky::prelude::*;

/// Forwards connections to a store's database.
struct Proxy {
    url: String,
    silence: watch::Sender<()>,
    _task: AbortOnDropHandle<()>,
}

impl Proxy {
    async fn start(store: &Store) -> Self {
        let mut url = Url::parse(&store.url).unwrap();
        let database = format!("{}:{}", url.host_str().unwrap(), url.port().unwrap_or(5432));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();

        let silence = watch::Sender::new(());
        let signal = silence.clone();
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                let (client, _) = listener.accept().await.unwrap();
                let server = TcpStream::connect(&database).await.unwrap();
                connections.spawn(forward(client, server, signal.subscribe()));
            }
        });
        Self { url: url.into(), silence, _task: AbortOnDropHandle::new(task) }
    }

    /// Stops forwarding on the connections made so far, and leaves both their ends open.
    fn go_silent(&self) {
        self.silence.send_replace(());
    }
}

async fn forward(mut client: TcpStream, mut server: TcpStream, mut silence: watch::Receiver<()>) {
    for end in [&client, &server] {
        end.set_nodelay(true).unwrap();
    }
    tokio::select! {
        biased;
        _ = silence.changed() => std::future::pending().await,
        _ = tokio::io::copy_bidirectional(&mut client, &mut server) => {}
    }
}

async fn recovers_from_silence(is_in_a_batch: bool) {
    let (store, host) = (Store::new(Backend::Postgres).await, Host::start(V2).await);
    let proxy = Proxy::start(&store).await;
    let mut proxied = store.clone();
    proxied.url = proxy.url.clone();
    host.emit(&steady_posts(0..4));
    let mut command = follow_command(&proxied, &[&host.url], PATIENT);
    command.args(["--database-timeout", "2s", "--max-query-time", "2s"]);
    let server = Follower::spawn(&proxied, &mut command).await;
    server.catches_up(&host).await;
    let mut live = server.new_posts("", &server.live_cursor().await).await;
    // A subscription that is still starting would rightly fail.
    host.emit(&steady_posts(4..5));
    assert_eq!(edge_item(&live.next().await), uri(ANN, "p4"));

    if is_in_a_batch {
        // The lock then passes to a session that will never hear of it.
        let _blocker = store.hold_write_lock().await;
        host.emit(&steady_posts(5..10));
        store.someone_waits_for_a_lock().await;
        proxy.go_silent();
    } else {
        proxy.go_silent();
        host.emit(&steady_posts(5..10));
    }

    for key in numbered("p", 5..10) {
        assert_eq!(edge_item(&live.next().await), uri(ANN, &key));
    }
    publish_eventually(&server, &[post("after", "ann")]).await;
    assert_eq!(edge_item(&live.next().await), "after");
    wait_until("readiness", async || {
        server.http(Method::GET, "/readyz").send().await.unwrap().status() == 200
    })
    .await;
    let query = latest().first(20, None);
    wait_until("a query to succeed", async || server.query(&query).await.code().is_none()).await;
    assert_eq!(store.serve().await.list(&latest()).await.len(), 11);
    store.assert_check_passes().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES"]
async fn idle_connections_that_go_silent_are_given_up() {
    recovers_from_silence(false).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES"]
async fn a_connection_that_goes_silent_in_a_batch_is_given_up() {
    recovers_from_silence(true).await;
}
