//! How soon a server under a memory cap refuses each excess, and what other clients feel of it.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use feedloom::simulate::{Simulator, wire};

use crate::bystanders::Bystanders;
use crate::client::{Request, forwarded_address};
use crate::excesses::{EXCESSES, request};
use crate::pages::PAGE;
use crate::process::{self, Server};
use crate::shapes::long_posts;
use crate::socket::{Socket, subscribe_message};
use crate::{Bench, SEED, percentile};

const CAP_MEGABYTES: u64 = 500;
/// A refusal reads next to nothing, so the store is only for the bystanders' pages.
const EVENTS: usize = 20_000;
const TRIES: usize = 5;
const BYSTANDER_PERIOD: Duration = Duration::from_millis(10);
/// Far more than a client may send at once.
const FLOOD: usize = 50_000;
const SOCKET_OPERATIONS: usize = 100;
const ANSWERED: &str = "**answered**";

#[derive(Clone, Copy)]
enum Transport {
    Http,
    WebSocket,
    Sse,
}

const TRANSPORTS: [Transport; 3] = [Transport::Http, Transport::WebSocket, Transport::Sse];

enum Connection {
    Post(Box<reqwest::RequestBuilder>),
    Socket { socket: Box<Socket>, operations: usize },
}

/// How long the reply took, and its error's code.
type Reply = (Duration, String);

impl Connection {
    async fn open(server: SocketAddr, client: usize, transport: Transport) -> Result<Self> {
        let accept = match transport {
            Transport::Http => "application/json",
            Transport::Sse => "text/event-stream",
            Transport::WebSocket => {
                let socket = Box::new(Socket::open(server, client, None).await?);
                return Ok(Self::Socket { socket, operations: 0 });
            }
        };
        // It speaks no TLS, and loading the system's certificates is slow.
        let http = reqwest::Client::builder().no_proxy().no_gzip().tls_certs_only([]).build()?;
        let post = http.post(format!("http://{server}/graphql")).header("accept", accept);
        let post = post.header("content-type", "application/json");
        Ok(Self::Post(Box::new(post.header("x-forwarded-for", forwarded_address(client)))))
    }

    /// Timed from the first byte sent to the last received.
    async fn ask(&mut self, request: &str) -> Result<Reply> {
        let (sent, reply) = match self {
            Self::Post(post) => {
                let post = post.try_clone().context("no copy")?.body(request.to_owned());
                (Instant::now(), async { Ok(post.send().await?.text().await?) }.await)
            }
            Self::Socket { socket, operations } => {
                *operations += 1;
                let message = subscribe_message(*operations, request);
                (Instant::now(), exchange(socket, message).await)
            }
        };
        let elapsed = sent.elapsed();
        // An oversized message is refused by hanging up. If the server died, the bystanders fail.
        let outcome = reply.as_deref().map_or("closed", error_code);
        Ok((elapsed, outcome.to_owned()))
    }
}

async fn exchange(socket: &mut Socket, message: String) -> Result<String> {
    socket.send(message).await?;
    loop {
        let reply = socket.receive().await?;
        if !reply.starts_with(r#"{"type":"complete""#) {
            return Ok(reply.to_string());
        }
    }
}

fn error_code(reply: &str) -> &str {
    let code = reply.rsplit_once(r#""code":""#).and_then(|(_, rest)| rest.split_once('"'));
    code.map_or(ANSWERED, |(code, _)| code)
}

struct Table<'a> {
    server: &'a Server,
    bystanders: Bystanders,
    latencies: Vec<Duration>,
    clients: usize,
}

impl Table<'_> {
    /// Every try is a new client, with its whole allowance.
    async fn row(
        &mut self,
        name: &str,
        exceed: impl AsyncFn(&mut Connection) -> Result<Option<Reply>>,
    ) -> Result<()> {
        let (mut cells, mut outcomes) = (String::new(), BTreeSet::new());
        for transport in TRANSPORTS {
            let mut worst = None;
            for _ in 0..TRIES {
                self.clients += 1;
                let mut connection = Connection::open(self.server.address, self.clients, transport)
                    .await
                    .with_context(|| format!("the server died at or before \"{name}\""))?;
                if let Some((elapsed, outcome)) = exceed(&mut connection).await? {
                    worst = worst.max(Some(elapsed));
                    outcomes.insert(outcome);
                }
            }
            cells += &worst.map_or(" |".into(), |it| format!(" {:.1} |", it.as_secs_f64() * 1e3));
        }
        self.latencies.extend(self.bystanders.take_latencies());
        let outcomes = Vec::from_iter(outcomes).join(", ");
        println!("| {name} |{cells} {outcomes} | {} |", self.server.peak_megabytes());
        Ok(())
    }
}

pub async fn run(bench: &Bench) -> Result<()> {
    let database = bench.database("refusing").await?;
    let network = Simulator::of_size(EVENTS, SEED).take(EVENTS).map(wire::app);
    let file = bench.events_file(network.chain(long_posts(100)))?;
    process::run(&database, &["import", &file]).await?;
    let server = Server::start_capped(&database, CAP_MEGABYTES).await?;

    // As a viewer, they have the admin token and so no limit on their rate.
    let lists = [r#"following(account: "app:alice")"#, r#"tag(name: "rust", sort: HOT)"#]
        .map(|field| vec![Request::as_viewer(&format!("{{ {field} {PAGE} }}"), "app:alice")]);
    let bystanders = Bystanders::start(server.address, BYSTANDER_PERIOD, lists.into());
    tokio::time::sleep(bench.duration()).await;
    let undisturbed = percentile(&mut bystanders.take_latencies(), 0.99);

    println!(
        "\n| Worst ms to refuse, in {CAP_MEGABYTES} MB | HTTP | WebSocket | SSE | As | Peak MB so far |\n|---|---|---|---|---|---|"
    );
    let mut table = Table { server: &server, bystanders, latencies: Vec::new(), clients: 0 };
    for excess in &EXCESSES {
        for (size, request) in excess.requests() {
            let name = format!("{}, {size}", excess.limit);
            table.row(&name, async |it| it.ask(&request).await.map(Some)).await?;
        }
    }
    table.row("Rate", flood).await?;
    table.row("Operations on a socket", crowd_socket).await?;

    let Table { bystanders, mut latencies, .. } = table;
    latencies.extend(bystanders.stop().await.context("a bystander was not served")?);
    let [p99, worst] = [0.99, 1.0].map(|fraction| percentile(&mut latencies, fraction));
    println!(
        "\nOther clients' pages took {p99:.1} ms at p99 and {worst:.1} at worst, against {undisturbed:.1} at p99 before."
    );
    drop(server);
    database.remove().await
}

async fn flood(connection: &mut Connection) -> Result<Option<Reply>> {
    let request = request("{ __typename }");
    for _ in 0..FLOOD {
        let reply = connection.ask(&request).await?;
        if reply.1 != ANSWERED {
            return Ok(Some(reply));
        }
    }
    bail!("{FLOOD} requests in a row were all answered")
}

async fn crowd_socket(connection: &mut Connection) -> Result<Option<Reply>> {
    const QUERY: &str = "subscription { newPosts { cursor } }";
    let Connection::Socket { socket, operations } = connection else { return Ok(None) };
    for id in 1..=SOCKET_OPERATIONS {
        socket.subscribe(id, QUERY).await?;
    }
    socket.synchronize().await?;
    *operations = SOCKET_OPERATIONS;
    connection.ask(&request(QUERY)).await.map(Some)
}
