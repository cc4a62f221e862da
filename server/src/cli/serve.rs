//! `feedloom serve`: wiring the parts together, and stopping them in order.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use axum::Router;
use futures_util::future::{OptionFuture, try_join_all};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::bluesky::BlueskyArgs;
use super::chains::NodeArgs;
use super::input_limits::InputLimitArgs;
use super::settings::{DatabaseArgs, ServerSettings, Settings};
use crate::feeds::Feeds;
use crate::graphql::Api;
use crate::http::{self, AdminToken, Clients, Monitor, Server, SharedResponses};
use crate::index::Writer;
use crate::source::live::{lead, read_position};
use crate::source::status::SharedStatus;
use crate::store::Store;

/// How long open requests get to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    database: DatabaseArgs,
    #[command(flatten)]
    nodes: NodeArgs,
    /// The block at which a new store starts to follow its chain [default: 7 days back]
    #[arg(long, value_name = "N", env = "FEEDLOOM_FROM_BLOCK")]
    from_block: Option<u32>,
    #[command(flatten)]
    bluesky: BlueskyArgs,
    #[command(flatten)]
    server: ServerSettings,
    #[command(flatten)]
    input_limits: InputLimitArgs,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let settings = Settings::load(args.database, args.server)?.with(&args.input_limits);
    let chains = args.nodes.sources(&settings.chains, args.from_block)?;
    let bluesky = settings.bluesky.sources(
        args.bluesky,
        &settings.labelers,
        settings.input_limits.frame_bytes,
    )?;
    let actions = settings.actions.runner(&bluesky.labelers, settings.input_limits.frame_bytes)?;
    if let Some(retain) = settings.history.posts {
        ensure!(
            !retain.is_zero(),
            "--retain 0 would prune every post; leave it out to keep them all"
        );
        ensure!(
            settings.chains.iter().all(|(_, chain)| !chain.policy().complete_history),
            "--retain makes a chain's history incomplete; turn off it or complete_history"
        );
    }
    let listener = bind(&settings).await?;
    let store = Arc::new(
        Store::open(&settings.database_url).await?.giving_up_after(settings.database_timeout),
    );

    let sources: Vec<_> = [chains, bluesky.live].into_iter().flatten().collect();
    let statuses: Vec<_> = sources.iter().map(|source| source.status().clone()).collect();
    // So that the first answer has them.
    for status in &statuses {
        read_position(&store, status).await?;
    }
    let follow = async |writer: Writer, feeds: Arc<Feeds>| {
        let following = try_join_all(sources.iter().map(|it| lead(it.as_ref(), &store, &writer)));
        let resolving = try_join_all(bluesky.resolver.iter().map(|it| {
            store.lead("handles", async |fence| {
                it.run(&writer.fenced(fence), &store, &feeds.wanted).await
            })
        }));
        tokio::try_join!(following, resolving, actions.run(&writer, &store, &feeds))?;
        std::future::pending().await
    };
    serve(&settings, listener, store.clone(), statuses, follow).await
}

pub async fn bind(settings: &Settings) -> anyhow::Result<TcpListener> {
    let listen = &settings.listen;
    TcpListener::bind(listen)
        .await
        .with_context(|| format!("cannot listen on {listen}; choose another address with --listen"))
}

/// Serves until a signal comes or something fails. `source` feeds the writer meanwhile.
pub async fn serve(
    settings: &Settings,
    listener: TcpListener,
    store: Arc<Store>,
    statuses: Vec<SharedStatus>,
    source: impl AsyncFnOnce(Writer, Arc<Feeds>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let (writer, mut writer_task) =
        Writer::start(store.clone(), settings.policy(), Some(settings.history));
    let serving = async {
        let (server, router) = assemble(settings, &store, &writer, statuses).await?;
        let (signal, address) = (stop_signal()?, listener.local_addr()?);
        server.sockets.spawn(server.clone().accept(listener, router));
        println!(
            "GraphQL     http://{address}/graphql\nPlayground  http://{address}/playground\nReader      http://{address}/"
        );
        let outcome = tokio::select! {
            () = signal => Ok(()),
            () = server.feeds.follow_changes(writer.commits()) => Ok(()),
            result = source(writer.clone(), server.feeds.clone()) => result,
        };
        server.stopping.cancel();
        server.sockets.close();
        tokio::time::timeout(GRACE, server.sockets.wait()).await.ok();
        outcome
    };
    let outcome = tokio::select! {
        outcome = serving => outcome,
        stopped = &mut writer_task => return stopped?.context("the writer has stopped"),
    };
    writer.stop();
    writer_task.await??;
    outcome
}

async fn assemble(
    settings: &Settings,
    store: &Store,
    writer: &Writer,
    sources: Vec<SharedStatus>,
) -> anyhow::Result<(Arc<Server>, Router)> {
    let (cors_origins, jwt) =
        (http::cors_origins(&settings.cors_origins)?, settings.jwt.verifier()?);
    let limits = settings.client_limits;
    let clients = Clients::new(settings.rate_limit, limits.connections, &settings.trusted_proxies)?;
    let (replica, limit) = (settings.replica_url.as_deref(), settings.query_limits.time);
    ensure!(
        limit.min(limits.patience).min(settings.database_timeout) >= Duration::from_millis(1),
        "max_query_time, client_timeout and database_timeout cannot be zero"
    );
    let queried = Arc::new(store.for_queries(replica, limit).await?);
    let primary =
        OptionFuture::from(replica.map(|_| store.for_queries(None, limit))).await.transpose()?;
    // Before the first answer, labels that lapsed while we were down are gone and history is being kept.
    writer.publish(Vec::new()).await.context("cannot write to the database")?;
    let (rendered_bytes, response_bytes) =
        (settings.cache_bytes / 8 * 3, settings.cache_bytes / 50);
    let feeds =
        Feeds::new(queried, primary, settings.cache_bytes - rendered_bytes - response_bytes)
            .await?;
    let monitor =
        Monitor { feeds: feeds.clone(), writer: writer.clone(), sources: sources.clone() };
    let server = Arc::new(Server {
        api: Api::new(
            feeds.clone(),
            writer.clone(),
            sources,
            settings.query_limits,
            rendered_bytes,
        ),
        admin_token: std::env::var("FEEDLOOM_ADMIN_TOKEN")
            .ok()
            .as_deref()
            .and_then(AdminToken::new),
        feeds,
        responses: SharedResponses::new(response_bytes),
        limits,
        clients,
        jwt,
        cors_origins,
        stopping: CancellationToken::new(),
        sockets: TaskTracker::new(),
    });
    let generator = settings.feed_generator.clone().map(|it| it.routes(server.clone()));
    let router = server.router().merge(monitor.routes()).merge(generator.unwrap_or_default());
    Ok((server, router))
}

/// Installs the handlers at once, so that no signal is missed once the URLs are out.
#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
