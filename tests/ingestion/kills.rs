//! `kill -9` at seeded instants, while a server follows a source and takes `publish`.

use std::time::Instant;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::bluesky::prelude::*;

on_both_databases!(a_server_killed_again_and_again_ends_like_a_clean_run);

/// What the host emits with each `publish`.
const EVENTS_PER_STEP: usize = 10;
const POSTS_PER_STEP: usize = 3;
/// A kill takes about four, and more each time that the server is too quick for it.
const STEPS_PER_KILL: usize = 24;

/// The host's stream and an app's batches, which advance together.
struct Traffic {
    host: Host,
    stream: Vec<Value>,
    steps: usize,
}

impl Traffic {
    /// Emits more of the stream, and returns the batch to publish beside it.
    fn step(&mut self) -> Vec<Event> {
        self.host.emit(&self.stream[self.steps * EVENTS_PER_STEP..][..EVENTS_PER_STEP]);
        self.steps += 1;
        batch(self.steps)
    }

    /// Whether the last subscription asked for events that the host had already emitted.
    fn resumed_behind(&self) -> bool {
        let stored = match self.host.last_subscription().cursor.expect("a stored position") {
            Cursor::Seq(seq) => seq,
            // The legacy protocol rewinds this far.
            Cursor::Time(time) => time + 5 * MICROS,
        };
        stored < self.host.position()
    }
}

/// Posts by an author of its own, who also likes a post that every batch shares.
fn batch(step: usize) -> Vec<Event> {
    let (author, start) = (format!("author{step}"), step * POSTS_PER_STEP);
    let own = |n| post(&format!("p{n}"), &author).at(n as i64);
    let mut events = Vec::from_iter((start..start + POSTS_PER_STEP).map(own));
    events.push(like(&author, &format!("p{POSTS_PER_STEP}")).at(start as i64));
    events
}

/// Kills the server before it has answered a `publish`, and returns that batch.
async fn kill_in_a_step(
    server: Follower,
    traffic: &mut Traffic,
    rng: &mut ChaCha8Rng,
) -> Vec<Event> {
    loop {
        // Whole steps show how long one takes here, and let the source's batch fall due in any.
        let (started, steps) = (Instant::now(), rng.random_range(1..=4));
        for _ in 0..steps {
            server.publish(&traffic.step()).await;
        }
        let instant = (started.elapsed() / steps).mul_f64(rng.random());
        let batch = traffic.step();
        if tokio::time::timeout(instant, server.publish(&batch)).await.is_err() {
            server.kill().await;
            return batch;
        }
    }
}

async fn survives_kills(backend: Backend, protocol: Protocol, kills: usize, rng: &mut ChaCha8Rng) {
    let stream = simulated_network((kills + 1) * STEPS_PER_KILL * EVENTS_PER_STEP).await;
    let mut traffic = Traffic { host: Host::start(protocol).await, stream, steps: 0 };
    let store = Store::new(backend).await;
    let first = traffic.step();
    let mut server = Follower::on(&store, &traffic.host).await;
    server.publish(&first).await;
    // Without a position, a restart would rightly go to the live tip.
    server.catches_up(&traffic.host).await;

    let (mut behind, mut committed) = (0, 0);
    for kill in 0..kills {
        let unanswered = kill_in_a_step(server, &mut traffic, rng).await;
        let subscriptions = traffic.host.subscriptions().len();
        server = Follower::on(&store, &traffic.host).await;
        traffic.host.subscribed(subscriptions + 1).await;
        behind += usize::from(traffic.resumed_behind());

        let kept = server.list(&blog(&format!("author{}", traffic.steps))).await.len();
        assert!(kept == 0 || kept == POSTS_PER_STEP, "kill {kill} kept {kept} posts of a batch");
        committed += kept / POSTS_PER_STEP;
        // Only this batch is sent again, so an acknowledged one that was lost stays lost.
        server.publish(&unanswered).await;
    }
    println!(
        "{backend:?}, {protocol:?}: {kills} kills in a publish, {committed} of them after its \
         commit, and {behind} with the source behind"
    );
    assert!(behind > 0, "no kill interrupted the source");

    let clean = serve_events(Sqlite, &traffic.stream[..traffic.steps * EVENTS_PER_STEP]).await;
    clean.publish(&Vec::from_iter((1..=traffic.steps).flat_map(batch))).await;
    server.catches_up(&traffic.host).await;
    assert_same_feeds(&server, &clean).await;
    assert_eq!(server.gaps().await, []);
    server.kill().await.assert_check_passes().await;
}

async fn a_server_killed_again_and_again_ends_like_a_clean_run(backend: Backend) {
    let kills: usize = std::env::var("FEEDLOOM_TEST_KILLS").map_or(20, |it| it.parse().unwrap());
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for protocol in Protocol::BOTH {
        survives_kills(backend, protocol, kills.div_ceil(2), &mut rng).await;
    }
}
