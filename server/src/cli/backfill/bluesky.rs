//! Backfilling Bluesky accounts from their repositories.

use std::collections::{BTreeMap, BTreeSet};
use std::future::ready;

use futures_util::{StreamExt, stream};

use super::ACCOUNTS_IN_FLIGHT;
use crate::cli::describe;
use crate::source::bluesky::{AccountName, Backfill, Fetched};
use crate::store::accounts;
use crate::text::printable;

/// Enough for the first pages of a following feed. Each is a request to a host of its own.
const REPOSTS_FETCHED: i64 = 500;
const POSTS_IN_FLIGHT: usize = 16;

/// Returns how many accounts failed.
pub async fn run(
    backfill: &Backfill<'_>,
    names: &BTreeSet<AccountName>,
    with_follows: bool,
) -> anyhow::Result<usize> {
    let (mut named, mut failures) = (BTreeMap::new(), 0);
    for name in names {
        match backfill.did_of(name).await {
            Ok(did) => drop(named.insert(did.into(), name.to_string())),
            Err(fault) => {
                eprintln!("{name}: not loaded: {fault}");
                failures += 1;
            }
        }
    }
    let (mut loaded, _) = load(backfill, &named).await;
    failures += named.len() - loaded.len();
    if with_follows {
        let followed = accounts::followed_by(backfill.store.reader(), loaded.clone()).await?;
        let followed = followed.into_iter().filter(|did| !named.contains_key(did));
        let followed = followed.map(|did| (did.clone(), did)).collect();
        let (also_loaded, gone) = load(backfill, &followed).await;
        // Everyone follows a few accounts that have since left, which is no failure.
        failures += followed.len() - also_loaded.len() - gone;
        loaded.extend(also_loaded);
        load_reposted(backfill, loaded).await?;
    }
    Ok(failures)
}

/// Takes the name to show for each DID. Returns the DIDs that are now up to date, and how many have gone.
async fn load(backfill: &Backfill<'_>, names: &BTreeMap<String, String>) -> (Vec<String>, usize) {
    let (mut loaded, mut gone) = (Vec::new(), 0);
    let results =
        stream::iter(names).map(async |(did, name)| (did, name, backfill.account(did).await));
    let mut results = results.buffer_unordered(ACCOUNTS_IN_FLIGHT).enumerate();
    while let Some((index, (did, name, result))) = results.next().await {
        let step = format!("[{}/{}] {name}", index + 1, names.len());
        match &result {
            Ok(Fetched::Loaded { contents, rejected: 0 }) => println!("{step}: {contents}"),
            Ok(Fetched::Loaded { contents, rejected }) => {
                println!("{step}: {contents}; {rejected} invalid records left out")
            }
            Ok(Fetched::UpToDate) => println!("{step}: up to date"),
            Ok(Fetched::Gone(fault)) => {
                eprintln!("{step}: not loaded: its PDS no longer serves it: {fault}")
            }
            Err(error) => eprintln!("{step}: not loaded: {}", printable(&describe(error))),
        }
        match result {
            Ok(Fetched::Gone(_)) => gone += 1,
            Ok(_) => loaded.push(did.clone()),
            Err(_) => {}
        }
    }
    (loaded, gone)
}

/// A repost names its post and does not hold it. Many such posts are deleted, so a miss is no failure.
async fn load_reposted(backfill: &Backfill<'_>, reposters: Vec<String>) -> anyhow::Result<()> {
    let unseen =
        accounts::unseen_reposts(backfill.store.reader(), reposters, REPOSTS_FETCHED).await?;
    if !unseen.is_empty() {
        let results =
            stream::iter(&unseen).map(|uri| backfill.post(uri)).buffer_unordered(POSTS_IN_FLIGHT);
        let found = results.filter(|result| ready(matches!(result, Ok(true)))).count().await;
        println!(
            "Fetched {found} of the {} posts by others that they reposted last.",
            unseen.len()
        );
    }
    Ok(())
}
