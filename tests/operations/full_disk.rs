//! A real disk that fills up.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::process::Command;

use rand::SeedableRng;
use rand::distr::{Alphanumeric, SampleString};
use rand::rngs::ChaCha8Rng;
use tempfile::TempDir;

use super::{get, metric};
use crate::bluesky::prelude::*;

/// A small file system in memory, unmounted when it drops.
struct Disk(TempDir);

impl Disk {
    fn mount() -> Self {
        let disk = Self(TempDir::new().unwrap());
        run(Command::new("mount").args(["-t", "tmpfs", "-o", "size=48m", "tmpfs", disk.path()]));
        disk
    }

    fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    /// Takes all the free space, until the file drops.
    fn fill(&self) -> File {
        let mut ballast = tempfile::tempfile_in(self.path()).unwrap();
        let filled = std::io::copy(&mut std::io::repeat(1).take(64 << 20), &mut ballast);
        assert_eq!(filled.unwrap_err().kind(), ErrorKind::StorageFull);
        ballast
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        // A server that was just killed may still have files open.
        Command::new("umount").args(["--lazy", self.path()]).output().ok();
    }
}

/// Too long for the room left in any page, even when compressed.
fn random_text() -> String {
    Alphanumeric.sample_string(&mut ChaCha8Rng::seed_from_u64(1), 200_000)
}

/// Watches `/readyz` until the writer has tried two more batches, empty ones included.
async fn assert_stays_red(server: &Client) {
    let tries = async || {
        metric(server, "failed_commits_total").await + metric(server, "commit_seconds_count").await
    };
    let before = tries().await;
    wait_until("more tries", async || {
        let is_enough = tries().await >= before + 2.0;
        assert_eq!(get(server, "/readyz").await.0, 503, "the disk is still full");
        is_enough
    })
    .await;
}

async fn becomes(server: &Client, status: u16) {
    let what = format!("/readyz to be {status}");
    wait_until(&what, async || get(server, "/readyz").await.0 == status).await;
}

async fn pauses_and_recovers(store: &Store, disk: &Disk) {
    let host = Host::start(V2).await;
    host.emit(&steady_posts(0..5));
    let server = Follower::on(store, &host).await;
    let position = server.catches_up(&host).await["position"].take();
    let mut live = server.new_posts("", &server.live_cursor().await).await;

    // A source's batch is kept, and tried again.
    let ballast = disk.fill();
    let bulky = |post: Value| post.with_card(&random_text());
    host.emit(&Vec::from_iter(steady_posts(5..10).into_iter().map(bulky)));
    becomes(&server, 503).await;
    assert_stays_red(&server).await;
    assert_eq!(server.source().await["position"], position);
    server.holds_posts(0..5).await;
    drop(ballast);
    becomes(&server, 200).await;
    server.holds_posts(0..10).await;

    // A failed `publish` is not, so the server has to find out by itself when there is room.
    let ballast = disk.fill();
    let refused = [post("refused", "ann").text(&random_text())];
    server.as_admin().try_publish(&refused).await.expect_error("UNAVAILABLE");
    assert_stays_red(&server).await;
    server.holds_posts(0..10).await;
    drop(ballast);
    becomes(&server, 200).await;
    server.publish(&refused).await;

    let followed = Vec::from_iter(numbered("p", 5..10).iter().map(|key| uri(ANN, key)));
    assert_eq!(live.posts_before("refused").await, followed);
    store.assert_check_passes().await;
}

#[tokio::test]
#[ignore = "needs root, to mount a small file system"]
async fn a_full_disk_pauses_ingestion_and_loses_nothing_on_sqlite() {
    let (disk, mut store) = (Disk::mount(), Store::new(Sqlite).await);
    store.url = format!("sqlite://{}/test.db", disk.path());
    pauses_and_recovers(&store, &disk).await;
}

#[tokio::test]
#[ignore = "needs root, to mount a small file system, and FEEDLOOM_TEST_POSTGRES and initdb"]
async fn a_full_disk_pauses_ingestion_and_loses_nothing_on_postgres() {
    let disk = Disk::mount();
    let (cluster, mut store) = (Cluster::primary(), Store::new(Backend::Postgres).await);
    store.url = cluster.url();
    // Only the tables go there, as PostgreSQL shuts down when its own log has no room.
    run(Command::new("chown").args(["postgres", disk.path()]));
    store.execute(&format!("CREATE TABLESPACE small LOCATION '{}'", disk.path())).await;
    store.execute("ALTER DATABASE postgres SET default_tablespace = small").await;
    pauses_and_recovers(&store, &disk).await;
}
