//! Fetching an account's repository from its PDS.

use std::time::Duration;

use anyhow::{Context, ensure};
use feedloom_entity::Network;
use serde::Deserialize;
use shrike::syntax::Tid;

use super::fetch::fetch_record;
use super::identity::{Directory, Document, looked_up};
use super::repository::{Contents, MAX_BYTES, Repository};
use super::syntax::{self, AccountName, Did};
use crate::event::{Action, Event};
use crate::index::Writer;
use crate::outbound::{self, Backoff, Fault};
use crate::store::{Store, accounts};
use crate::time::Micros;
use crate::{reference, time};

const TRIES: usize = 4;
const RETRYING: Backoff =
    Backoff { first: Duration::from_millis(500), longest: Duration::from_secs(10) };
/// Each read has its own limit. This stops a host that sends a byte at a time.
const DOWNLOAD_TIMEOUT: Duration = Duration::from_mins(10);
const GONE: [&str; 4] = ["RepoNotFound", "RepoTakendown", "RepoSuspended", "RepoDeactivated"];

pub struct Backfill<'a> {
    pub directory: &'a Directory,
    pub store: &'a Store,
    pub writer: &'a Writer,
}

pub enum Fetched {
    Loaded {
        contents: Contents,
        rejected: u64,
    },
    UpToDate,
    /// Its PDS no longer serves it, for this reason.
    Gone(Fault),
}

impl Backfill<'_> {
    pub async fn did_of(&self, name: &AccountName) -> Result<Did, Fault> {
        patiently(async || self.directory.did_of(name).await).await
    }

    pub async fn account(&self, did: &str) -> anyhow::Result<Fetched> {
        let started = time::now();
        let fetched = self.fetch(did, started).await?;
        let active = match &fetched {
            Fetched::Gone(fault) if fault.is_named("RepoNotFound") => return Ok(fetched),
            fetched => !matches!(fetched, Fetched::Gone(_)),
        };
        // The stream's word of the change may have fallen into a gap.
        if accounts::find(self.store.reader(), did).await?.is_some_and(|it| it.inactive == active) {
            let status = Action::Status { account: did.to_owned(), active };
            self.writer
                .ingest(vec![Event::new(Network::Bluesky, started, started, status)], None)
                .await
                .await?;
        }
        Ok(fetched)
    }

    async fn fetch(&self, did: &str, started: Micros) -> anyhow::Result<Fetched> {
        let document = patiently(async || self.directory.document(did).await).await;
        let document = document.context("cannot get its DID document")?;
        if self.is_up_to_date(did, &document).await? {
            return Ok(Fetched::UpToDate);
        }
        let (car, handle) = tokio::join!(
            patiently(async || self.download(&document).await),
            self.directory.check_handle(&document)
        );
        let car = match car {
            Err(fault) if GONE.iter().any(|name| fault.is_named(name)) => {
                return Ok(Fetched::Gone(fault));
            }
            car => car.context("cannot get its repository")?,
        };
        let repository = tokio::task::spawn_blocking(move || Repository::decode(&car)).await??;
        ensure!(repository.did == did, "its PDS sent another account's repository");

        let contents = repository.contents;
        let named = self.writer.ingest(vec![looked_up(did, started, handle, true)], None).await;
        let rejected = repository.store(self.writer).await?.rejected.values().sum();
        named.await?;
        Ok(Fetched::Loaded { contents, rejected })
    }

    /// Fetches one post by its URI. Returns whether it is there.
    pub async fn post(&self, uri: &str) -> anyhow::Result<bool> {
        let (did, path) = reference::repository(uri).context("not an AT URI")?;
        let (collection, key) = path.split_once('/').context("not a record's URI")?;
        let document = self.directory.document(did).await?;
        let mut events = fetch_record(self.directory, &document, collection, key).await?;
        events.retain(|event| matches!(event.action, Action::Post(_)));
        Ok(self.writer.ingest(events, None).await.await?.applied > 0)
    }

    /// Whether the store was given the whole repository at its latest revision.
    async fn is_up_to_date(&self, did: &str, document: &Document) -> anyhow::Result<bool> {
        #[derive(Deserialize)]
        struct LatestCommit {
            rev: Tid,
        }
        let stored = accounts::find(self.store.reader(), did).await?;
        let Some(loaded) = stored.filter(|it| it.backfilled).and_then(|it| it.void_before) else {
            return Ok(false);
        };
        let request = self.directory.ask_pds(document, "com.atproto.sync.getLatestCommit")?;
        // If the PDS will not say, fetching the repository says why.
        let latest = outbound::json::<LatestCommit>(request.query(&[("did", did)])).await;
        Ok(latest.is_ok_and(|latest| syntax::version(latest.rev) == loaded))
    }

    async fn download(&self, document: &Document) -> Result<Vec<u8>, Fault> {
        let request = self.directory.ask_pds(document, "com.atproto.sync.getRepo")?;
        outbound::bytes(
            request.query(&[("did", &document.id)]).timeout(DOWNLOAD_TIMEOUT),
            MAX_BYTES,
        )
        .await
    }
}

async fn patiently<T>(request: impl AsyncFn() -> Result<T, Fault>) -> Result<T, Fault> {
    for failures in 0..TRIES - 1 {
        match request().await {
            Err(fault) if fault.is_transient() => {
                tokio::time::sleep(RETRYING.after(failures)).await
            }
            result => return result,
        }
    }
    request().await
}
