//! The limit on one client's connections, WebSockets and subscriptions.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{NEW_POSTS, open_stream, wait_for_subscriptions};
use crate::harness::*;

fn forwarded_for(server: &Server, address: &str) -> Client {
    server.with_header("X-Forwarded-For", address)
}

/// Sockets and subscriptions that come to the default limit.
async fn hold_two_thousand(client: &Client) -> Vec<Socket> {
    let mut sockets = Vec::new();
    for _ in 0..20 {
        let mut socket = client.connect().await;
        for id in 0..99 {
            socket.start(&id.to_string(), NEW_POSTS).await;
        }
        sockets.push(socket);
    }
    wait_for_subscriptions(client, 20 * 99).await;
    sockets
}

#[tokio::test]
async fn the_limit_is_on_by_default_and_zero_turns_it_off() {
    for (flags, refusal) in [(&[][..], Some(429)), (&["--max-client-connections", "0"], None)] {
        let server = Store::new(Backend::Sqlite).await.serve_with(flags).await;
        let client = forwarded_for(&server, "192.0.2.1");
        let _held = hold_two_thousand(&client).await;
        assert_eq!(client.try_open_socket().await.err(), refusal);
    }
}

#[tokio::test]
async fn sockets_and_subscriptions_through_a_proxy_count_for_their_client() {
    let store = Store::new(Backend::Sqlite).await;
    for given in Given::EXPLICITLY {
        let server = store.serve_given(given, &[("max_client_connections", 3)]).await;
        let client = forwarded_for(&server, "192.0.2.1");
        let mut socket = client.subscribe(NEW_POSTS).await;
        let stream = open_stream(&client, NEW_POSTS).await;
        wait_for_subscriptions(&server, 2).await;

        assert_eq!(client.try_open_socket().await.err(), Some(429), "{given:?}");
        socket.start("2", NEW_POSTS).await;
        let message = socket.expect_error("TOO_COSTLY").await;
        assert_contains(&open_stream(&client, NEW_POSTS).await.text().await.unwrap(), &message);

        // Its queries, the admin and the proxy's other clients are all still served.
        client.data("{ __typename }").await;
        let _admin = open_stream(&client.as_admin(), NEW_POSTS).await;
        let _other = forwarded_for(&server, "192.0.2.2").subscribe(NEW_POSTS).await;
        wait_for_subscriptions(&server, 4).await;

        drop((socket, stream));
        let mut sockets = Vec::new();
        wait_until("all three places to be free", async || {
            sockets.extend(client.try_open_socket().await);
            sockets.len() == 3
        })
        .await;
    }
}

/// A connection that has been answered, or nothing if the server closed it.
async fn answered_connection(client: &Client) -> Option<TcpStream> {
    let mut connection = TcpStream::connect(&client.address).await.unwrap();
    connection.write_all(b"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n").await.ok()?;
    without_hanging("an answer", connection.read_u8()).await.ok().map(|_| connection)
}

#[tokio::test]
async fn a_connection_over_the_limit_is_closed_unless_it_is_a_trusted_proxys() {
    for (proxies, is_trusted) in [("198.51.100.1", false), ("127.0.0.1", true)] {
        let flags = ["--max-client-connections", "2", "--trusted-proxies", proxies];
        let server = Store::new(Backend::Sqlite).await.serve_with(&flags).await;
        // An upgraded connection keeps its place, and takes no second one.
        let socket = server.connect().await;
        let _plain = answered_connection(&server).await.expect("room for two");
        assert_eq!(answered_connection(&server).await.is_some(), is_trusted);

        drop(socket);
        wait_until("a free place", async || answered_connection(&server).await.is_some()).await;
    }
}
