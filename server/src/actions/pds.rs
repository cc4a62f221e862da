//! A watched PDS, and the accounts that it hosts.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use futures_util::TryStreamExt;
use parking_lot::Mutex;
use reqwest::{Client, Method};
use serde::Deserialize;
use tokio::time::{Instant, sleep};

use super::job::Failure;
use super::service::AdminService;
use crate::outbound::{self, Fault, RECONNECTING};
use crate::secret::Secret;
use crate::source::bluesky::event_stream::{self, text};
use crate::time::{self, Micros, SECOND};

const ACCOUNTS_PER_PAGE: &str = "1000";
/// A label on a new account can reach us before the PDS's own word of it.
const NEW_ACCOUNT_GRACE: Micros = 3 * SECOND;

/// An `[actions.pds.NAME]` section.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PdsSettings {
    url: String,
    admin_password: Secret,
}

impl PdsSettings {
    pub fn pds(
        &self,
        name: &str,
        client: Client,
        timeout: Duration,
        max_frame_bytes: usize,
    ) -> anyhow::Result<Pds> {
        Ok(Pds {
            name: name.to_owned(),
            service: AdminService::new(client, &self.url, &self.admin_password)?,
            timeout,
            max_frame_bytes,
            accounts: Mutex::default(),
            sight: Sight::Starting.into(),
        })
    }
}

pub struct Pds {
    pub name: String,
    pub(super) service: AdminService,
    timeout: Duration,
    max_frame_bytes: usize,
    /// Inactive ones too: an account that we took down must still be found, to lift that.
    accounts: Mutex<HashSet<String>>,
    sight: Mutex<Sight>,
}

#[derive(Clone, PartialEq)]
enum Sight {
    Starting,
    /// Every account has been listed, and the stream has been open since before that.
    Current,
    Lost(String),
}

pub(super) enum Hosting {
    On(Vec<Arc<Pds>>),
    NotKnownYet,
    Elsewhere,
}

/// Fails if a PDS that is out of reach might host the account.
pub(super) fn find_hosts(
    watched: &[Arc<Pds>],
    did: &str,
    labelled_at: Micros,
) -> Result<Hosting, Failure> {
    // Read first, so that a listing which ends in between cannot pass for one that lacks the account.
    let sights: Vec<_> = watched.iter().map(|pds| (&pds.name, pds.sight.lock().clone())).collect();
    let hosts: Vec<_> =
        watched.iter().filter(|pds| pds.accounts.lock().contains(did)).cloned().collect();
    if !hosts.is_empty() {
        return Ok(Hosting::On(hosts));
    }
    let mut is_known = time::now() > labelled_at + NEW_ACCOUNT_GRACE;
    for (name, sight) in sights {
        if let Sight::Lost(cause) = sight {
            return Err(Failure(format!(
                "cannot tell whether the PDS {name} hosts the account: {cause}"
            )));
        }
        is_known &= sight == Sight::Current;
    }
    Ok(if is_known { Hosting::Elsewhere } else { Hosting::NotKnownYet })
}

impl Pds {
    /// Keeps the accounts current for as long as it is polled.
    pub(super) async fn watch(&self) {
        let mut failures = 0;
        loop {
            let opened = Instant::now();
            let Err(fault) = self.follow().await;
            let lost = Sight::Lost(fault.to_string());
            if std::mem::replace(&mut *self.sight.lock(), lost.clone()) != lost {
                tracing::warn!("PDS {}: {fault}", self.name);
            }
            failures = if opened.elapsed() > RECONNECTING.longest { 0 } else { failures + 1 };
            sleep(RECONNECTING.after(failures)).await;
        }
    }

    /// The stream opens before the listing, so that no account is made between the two unseen.
    async fn follow(&self) -> Result<Infallible, Fault> {
        let request = self.service.request(Method::GET, "com.atproto.sync.subscribeRepos");
        let mut messages = pin!(event_stream::messages(
            outbound::socket(request, self.timeout, self.max_frame_bytes).await?,
            self.timeout
        ));
        let read = async {
            while let Some(message) = messages.try_next().await? {
                let Some((_, body)) = event_stream::decode(&message, &["#account", "#identity"])?
                else {
                    continue;
                };
                // A PDS also calls a DID deleted when it never hosted it.
                let did = text(&body, "did").filter(|_| text(&body, "status") != Some("deleted"));
                self.accounts.lock().extend(did.map(str::to_owned));
            }
            Err(Fault::closed())
        };
        tokio::try_join!(read, self.list()).map(|(never, ())| never)
    }

    async fn list(&self) -> Result<(), Fault> {
        #[derive(Deserialize)]
        struct Page {
            cursor: Option<String>,
            repos: Vec<Repo>,
        }
        #[derive(Deserialize)]
        struct Repo {
            did: String,
        }
        let mut cursor = None;
        loop {
            let request = self
                .service
                .request(Method::GET, "com.atproto.sync.listRepos")
                .timeout(self.timeout);
            let page: Page = outbound::json(
                request.query(&[("limit", Some(ACCOUNTS_PER_PAGE)), ("cursor", cursor.as_deref())]),
            )
            .await?;
            let is_last = page.repos.is_empty() || page.cursor.is_none() || page.cursor == cursor;
            self.accounts.lock().extend(page.repos.into_iter().map(|repo| repo.did));
            if is_last {
                *self.sight.lock() = Sight::Current;
                tracing::info!(
                    "PDS {}: watching {} accounts",
                    self.name,
                    self.accounts.lock().len()
                );
                return Ok(());
            }
            cursor = page.cursor;
        }
    }
}
