//! Fetching one record from its account's PDS.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::identity::{Directory, Document};
use super::records::{Collection, Write};
use crate::event::Event;
use crate::outbound::{self, Fault};
use crate::source::Decoded;
use crate::time;

#[derive(Deserialize)]
struct Found {
    value: Box<RawValue>,
    cid: Option<String>,
}

/// The event that writes the record, or that deletes it if there is none. Nothing if it is invalid.
pub async fn fetch_record(
    directory: &Directory,
    owner: &Document,
    collection: &str,
    key: &str,
) -> Result<Vec<Event>, Fault> {
    let did = owner.id.as_str();
    let request = directory.ask_pds(owner, "com.atproto.repo.getRecord")?;
    let request = request.query(&[("repo", did), ("collection", collection), ("rkey", key)]);
    let found = match outbound::json::<Found>(request).await {
        Err(fault) if fault.is_named("RecordNotFound") => None,
        found => Some(found?),
    };
    let record = found.as_ref().map(|found| found.value.get());
    let cid = found.as_ref().and_then(|found| found.cid.as_deref());
    let mut decoded = Decoded::default();
    if let Some(collection) = Collection::named(collection) {
        // The reply has no revision, so anything that the stream brings outranks it.
        Write { did, collection, key, record, cid, version: 0, received: time::now() }
            .decode(&mut decoded);
    }
    Ok(decoded.events.into_iter().map(|event| Event { is_backfill: true, ..event }).collect())
}
