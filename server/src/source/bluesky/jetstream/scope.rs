//! Limiting the stream to chosen accounts and those that they follow.

use std::collections::BTreeSet;

use crate::outbound::RECONNECTING;
use crate::source::bluesky::{AccountName, Directory};
use crate::source::status::SharedStatus;
use crate::store::{self, Store, accounts};

pub struct Scope {
    pub chosen: BTreeSet<String>,
    /// The chosen, and all whom they follow.
    pub accounts: BTreeSet<String>,
}

impl Scope {
    /// Waits until every name has been resolved, as a stream without one would lose its events.
    pub async fn resolve(
        names: &[AccountName],
        directory: &Directory,
        status: &SharedStatus,
    ) -> Self {
        let mut chosen = BTreeSet::new();
        for name in names {
            for failures in 0.. {
                match directory.did_of(name).await {
                    Ok(did) => {
                        chosen.insert(did.into());
                        break;
                    }
                    Err(fault) => status.lock().fail(format!("cannot resolve {name}: {fault}")),
                }
                tokio::time::sleep(RECONNECTING.after(failures)).await;
            }
        }
        Self { accounts: chosen.clone(), chosen }
    }

    /// Reads whom the chosen follow now. Returns whether anyone is new.
    pub async fn refresh(&mut self, store: &Store) -> store::Result<bool> {
        let followed = accounts::followed_by(store.reader(), self.chosen.iter().cloned()).await?;
        let accounts: BTreeSet<_> = self.chosen.iter().cloned().chain(followed).collect();
        let has_grown = !accounts.is_subset(&self.accounts);
        self.accounts = accounts;
        Ok(has_grown)
    }
}
