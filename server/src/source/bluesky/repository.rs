//! A repository's export: every record of one account, as of one revision.

use std::fmt;
use std::io::Read;

use anyhow::{Context, ensure};
use feedloom_entity::Network;
use foldhash::HashMap;
use shrike::cbor::Cid;
use shrike::cbor::json::drisl_to_json_into;
use shrike::mst::DetachedTree;
use shrike::repo::Commit;

use super::records::{COLLECTIONS, INVALID, Write};
use super::syntax;
use crate::event::{Action, Event};
use crate::index::{EVENTS_PER_SUBMISSION, Receipt, WriteError, Writer};
use crate::source::Decoded;
use crate::time::{self, Micros};

/// Several times the largest accounts'.
pub const MAX_BYTES: usize = 512 << 20;

pub struct Repository {
    pub did: String,
    pub contents: Contents,
    pub decoded: Decoded,
    version: i64,
    received: Micros,
}

/// How many records a repository has: in all, and in each of [`COLLECTIONS`].
#[derive(Clone, Copy, Default)]
pub struct Contents {
    pub records: u64,
    by_collection: [u64; COLLECTIONS.len()],
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [posts, likes, reposts, follows, blocks, _] = self.by_collection;
        write!(
            f,
            "{posts} posts, {likes} likes, {reposts} reposts, {follows} follows, {blocks} blocks"
        )
    }
}

impl Repository {
    pub fn read(input: impl Read) -> anyhow::Result<Self> {
        let mut car = Vec::new();
        input.take(MAX_BYTES as u64 + 1).read_to_end(&mut car)?;
        ensure!(car.len() <= MAX_BYTES, "the repository is larger than {} MiB", MAX_BYTES >> 20);
        Self::decode(&car)
    }

    /// All or nothing: what a repository lacks is deleted, so part of one must not be believed.
    pub fn decode(car: &[u8]) -> anyhow::Result<Self> {
        let (roots, blocks) = shrike::car::read_slice(car).context("not a whole CAR file")?;
        let is_intact = blocks.iter().all(|it| Cid::compute(it.cid.codec(), it.data) == it.cid);
        ensure!(is_intact, "the repository is damaged: a block does not match its hash");
        let blocks: HashMap<_, _> =
            blocks.into_iter().map(|block| (block.cid, block.data)).collect();
        let block =
            |cid| blocks.get(&cid).context("the repository is incomplete: a block is missing");
        let root = *roots.first().context("the CAR file has no root")?;
        let commit = Commit::from_cbor(block(root)?).context("the CAR file is not a repository")?;
        let entries = DetachedTree::load(commit.data).entries(&blocks);

        let mut repository = Self {
            did: commit.did.to_string(),
            contents: Contents::default(),
            version: syntax::version(commit.rev),
            received: time::now(),
            decoded: Decoded::default(),
        };
        let mut bytes = 0;
        for (path, cid) in entries.context("the repository's tree is damaged")? {
            // Many keys can name one block.
            bytes += block(cid)?.len();
            ensure!(
                bytes <= MAX_BYTES,
                "the repository's records come to more than {} MiB",
                MAX_BYTES >> 20
            );
            repository.add(&path, cid, block(cid)?);
        }
        for event in &mut repository.decoded.events {
            event.is_backfill = true;
            // A date in the future would otherwise count as now, and lead the feed.
            if event.at == repository.received {
                event.at = event.at.min(commit.rev.timestamp_micros().cast_signed());
            }
            // The operator chose this account, so its own dates may say how old it is.
            event.received = event.at;
        }
        Ok(repository)
    }

    fn add(&mut self, path: &str, cid: Cid, cbor: &[u8]) {
        self.contents.records += 1;
        let (name, key) = path.split_once('/').unwrap_or_default();
        let Some(place) = COLLECTIONS.iter().position(|(known, _)| *known == name) else { return };
        self.contents.by_collection[place] += 1;
        let mut text = Vec::new();
        if drisl_to_json_into(cbor, &mut text).is_err() {
            return self.decoded.rejected.push(INVALID);
        }
        let text = String::from_utf8_lossy(&text);
        let (did, collection) = (&self.did, COLLECTIONS[place].1);
        Write {
            did,
            collection,
            key,
            record: Some(&text),
            cid: Some(&cid.to_string()),
            version: self.version,
            received: self.received,
        }
        .decode(&mut self.decoded);
    }

    /// Applies it, and returns what became of its records.
    pub async fn store(self, writer: &Writer) -> Result<Receipt, WriteError> {
        let event =
            |action| vec![Event::new(Network::Bluesky, self.received, self.version, action)];
        let mut total = Receipt::default();
        self.decoded.rejected.iter().for_each(|reason| total.reject(reason));

        let begun =
            writer.ingest(event(Action::Backfill { account: self.did.clone() }), None).await;
        let (mut events, mut receipts) = (self.decoded.events.into_iter(), Vec::new());
        while events.len() > 0 {
            receipts.push(
                writer.ingest(events.by_ref().take(EVENTS_PER_SUBMISSION).collect(), None).await,
            );
        }
        // Last, so that only what the repository lacks is still older. It also marks the load as whole.
        let ended = writer.ingest(event(Action::Void { account: self.did.clone() }), None).await;
        begun.await?;
        for receipt in receipts {
            total.add(&receipt.await?);
        }
        ended.await.and(Ok(total))
    }
}
