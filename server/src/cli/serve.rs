//! `feedloom serve`: wiring the parts together, and stopping them in order.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use axum::serve::ListenerExt;
use futures_util::future::try_join_all;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::chains::NodeArgs;
use super::settings::{DatabaseArgs, ServerSettings, Settings};
use crate::feeds::Feeds;
use crate::graphql::Api;
use crate::http::{self, AdminToken, Server};
use crate::index::Writer;
use crate::source::hive::node::Follower;
use crate::source::status::SharedStatus;
use crate::store::{Store, tables};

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
    server: ServerSettings,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let settings = Settings::load(args.database, args.server)?;
    let chains =
        settings.chains.iter().filter(|(network, chain)| args.nodes.turns_on(*network, chain));
    let chains = chains.map(|(network, chain)| {
        Ok((args.nodes.nodes(*network, chain)?, args.from_block.or(chain.from_block)))
    });
    let chains = chains.collect::<anyhow::Result<Vec<_>>>()?;
    ensure!(
        args.from_block.is_none() || chains.len() == 1,
        "--from-block needs either --hive or --steem; to follow both, set from_block in the config"
    );
    let listener = bind(&settings).await?;
    let store = Arc::new(Store::open(&settings.database_url).await?);

    let mut followers = Vec::new();
    for (nodes, from_block) in chains {
        let stored = tables::source(store.reader(), nodes.network.name()).await?;
        nodes.status.lock().position = stored.as_ref().map(|stored| stored.position as u32);
        followers.push(Follower { nodes, from_block, stored });
    }
    let statuses = followers.iter().map(|follower| follower.nodes.status.clone()).collect();
    let follow = async |writer: Writer| {
        try_join_all(followers.iter().map(|follower| follower.run(writer.clone()))).await?;
        std::future::pending().await
    };
    serve(&settings, listener, store, statuses, follow).await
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
    source: impl AsyncFnOnce(Writer) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let cors_origins = http::cors_origins(&settings.cors_origins)?;
    let (writer, mut writer_task) =
        Writer::start(store.clone(), settings.rules(), Some(settings.history));
    // Before the first answer, labels that lapsed while we were down are gone and history is being kept.
    writer.publish(Vec::new()).await.context("cannot write to the database")?;
    let rendered_bytes = settings.cache_bytes / 4;
    let feeds = Feeds::new(store, settings.cache_bytes - rendered_bytes).await?;

    let (stopping, sockets) = (CancellationToken::new(), TaskTracker::new());
    let server = Server {
        api: Api::new(feeds.clone(), writer.clone(), statuses, settings.limits, rendered_bytes),
        admin_token: std::env::var("FEEDLOOM_ADMIN_TOKEN")
            .ok()
            .as_deref()
            .and_then(AdminToken::new),
        max_request_bytes: settings.max_request_bytes,
        cors_origins,
        stopping: stopping.clone(),
        sockets: sockets.clone(),
    };
    let signal = stop_signal()?;
    let address = listener.local_addr()?;
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let http = axum::serve(listener, server.router())
        .with_graceful_shutdown(stopping.clone().cancelled_owned());
    let http = tokio::spawn(http.into_future());
    println!("GraphQL     http://{address}/graphql\nPlayground  http://{address}/playground");

    let outcome = tokio::select! {
        () = signal => Ok(()),
        () = feeds.follow_changes(writer.commits()) => Ok(()),
        result = source(writer.clone()) => result,
        stopped = &mut writer_task => return stopped?.context("the writer has stopped"),
    };
    stopping.cancel();
    sockets.close();
    tokio::time::timeout(GRACE, async { tokio::join!(http, sockets.wait()) }).await.ok();
    writer.stop();
    writer_task.await??;
    outcome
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
