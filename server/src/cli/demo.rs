//! `feedloom demo`.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use feedloom_entity::source;

use super::serve;
use super::settings::{ServerSettings, Settings};
use crate::event::Event;
use crate::index::Writer;
use crate::simulate::{STEP, Simulated, Simulator};
use crate::source::status::Status;
use crate::store::Store;
use crate::time;

/// The past that the demo opens with.
const BACKLOG: usize = 20_000;

pub async fn run(given: &ServerSettings) -> anyhow::Result<()> {
    let scratch = tempfile::Builder::new().prefix("feedloom-demo-").tempdir()?;
    let url = format!("sqlite://{}", scratch.path().join("demo.db").display());
    let settings = Settings::new(url, given, &ServerSettings::default());
    let listener = serve::bind(&settings).await?;

    let mut network =
        Simulator::of_size(BACKLOG, 1).starting_at(time::now() - BACKLOG as i64 * STEP);
    let store = Arc::new(Store::open(&settings.database_url).await?);
    let (writer, task) = Writer::start(store.clone(), settings.policy(), None);
    writer.publish(network.by_ref().take(BACKLOG).map(event).collect::<Result<_, _>>()?).await?;
    drop(writer);
    task.await??;

    println!(
        "Serving a simulated network. Try the accounts alice and bob. Ctrl-C stops it and removes its data."
    );
    let status = Status::shared("simulated".into());
    let keep_moving = async |writer: Writer, _| {
        let mut ticks = tokio::time::interval(Duration::from_micros(STEP.unsigned_abs()));
        for (position, simulated) in (1..).zip(network) {
            ticks.tick().await;
            let time = Some(time::now());
            writer.publish(vec![event(simulated)?]).await?;
            let mut status = status.lock();
            (status.connected, status.stored) =
                (true, Some(source::Model { position, time, ..Default::default() }));
            status.count_events(1);
        }
        Ok(())
    };
    serve::serve(&settings, listener, store, vec![status.clone()], keep_moving).await
}

/// Dates the event by the simulator's clock, which never runs ahead of the real one.
fn event(Simulated { at, input }: Simulated) -> anyhow::Result<Event> {
    input
        .into_event(at.min(time::now()))
        .map_err(|reason| anyhow!("the simulator made a bad event: {reason}"))
}
