//! Bluesky accounts: handles, profiles and repositories, against a loopback network.

mod backfill;
mod car_import;
mod handles;
mod look_ups;
mod real_repositories;
mod untrusted_hosts;

mod prelude {
    pub use crate::bluesky::events::*;
    pub use crate::fakes::atproto::*;
    pub use crate::harness::Backend::Sqlite;
    pub use crate::harness::*;

    pub const INVALID: &str = "handle.invalid";

    /// Serves a new database in which each account has made the post `p`.
    pub async fn serve_accounts(
        network: &Network,
        backend: Backend,
        settings: &str,
        dids: &[impl AsRef<str>],
    ) -> Server {
        let store = network.store(backend, settings).await;
        let posts: Vec<_> = dids.iter().map(|did| writes(0, did.as_ref(), "p")).collect();
        import_events(&store, &posts).await;
        serve_configured(&store, &[]).await
    }

    /// It is dated now, as it has to be later than the look-up that it outdates.
    pub fn identity_changed(did: &str) -> Value {
        let now = chrono::Utc::now().timestamp_micros();
        let identity = json!({"did": did, "seq": 1, "time": rfc3339(now)});
        json!({"did": did, "time_us": now, "kind": "identity", "identity": identity})
    }

    /// A text field of an account, once a look-up has filled it.
    pub async fn filled(client: &Client, did: &str, field: &str) -> String {
        let read = async || client.account(did, field).await[field].take();
        wait_until(&format!("the {field} of {did}"), async || !read().await.is_null()).await;
        string(&read().await)
    }

    pub async fn wait_for_handle(client: &Client, did: &str, handle: &str) {
        let has_it = async || client.account(did, "handle").await["handle"] == handle;
        wait_until(&format!("{did} to be {handle}"), has_it).await;
    }

    pub async fn backfill(store: &Store, arguments: &[&str]) -> Finished {
        finish(configured(store.command(&["backfill"])).args(arguments)).await
    }

    pub async fn import_car(store: &Store, car: &[u8]) -> Finished {
        store.write("repo.car", car);
        store.run(&["import", "--format", "car", "repo.car"]).await
    }

    /// Checks the numbers of posts, likes, reposts, follows and blocks on an account's line.
    #[track_caller]
    pub fn assert_reports(finished: &Finished, did: &str, counts: [usize; 5]) {
        let line = finished.stdout.lines().find(|line| line.contains(did));
        let line = line.unwrap_or_else(|| panic!("no line for {did}: {finished:#?}"));
        let parts = line.rsplit_once(": ").unwrap().1.split(", ");
        let reported: Vec<_> =
            parts.map(|part| part.replace(',', "").trim_end_matches('s').to_owned()).collect();
        let kinds = counts.iter().zip(["post", "like", "repost", "follow", "block"]);
        let expected: Vec<_> = kinds.map(|(count, kind)| format!("{count} {kind}")).collect();
        assert_eq!(reported, expected, "{line}");
    }
}
