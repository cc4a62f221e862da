//! A signed repository, and its export.

use std::collections::BTreeMap;

use shrike::car::{self, Block};
use shrike::cbor::{Cid, Codec};
use shrike::mst::{DetachedTree, NoBlocks};

use super::keys::{Curve, Key};
use super::stream::{bytes, dag_cbor};
use crate::harness::{Value, json, string};

#[derive(Clone)]
pub struct Repository {
    pub did: String,
    pub rev: String,
    pub head: Cid,
    /// By `collection/key`.
    pub records: BTreeMap<String, Value>,
    /// The commit, the tree's nodes and then the records.
    pub blocks: Vec<Block>,
}

impl Repository {
    /// What one account's Jetstream commits leave, at the revision of the last.
    pub fn after(events: &[Value]) -> Self {
        let mut records = BTreeMap::new();
        for commit in events.iter().map(|event| &event["commit"]) {
            let path = format!("{}/{}", string(&commit["collection"]), string(&commit["rkey"]));
            match commit.get("record") {
                Some(record) => records.insert(path, record.clone()),
                None => records.remove(&path),
            };
        }
        let last = events.last().unwrap();
        let (did, rev) = (string(&last["did"]), string(&last["commit"]["rev"]));

        let mut tree = DetachedTree::new();
        let mut leaves = Vec::new();
        for (path, record) in &records {
            let cid = cid_of(record);
            tree.insert(&NoBlocks, path.clone(), cid).unwrap();
            leaves.push((cid, dag_cbor(record)));
        }
        let tree = tree.flush().unwrap();
        let blocks = [tree.new_blocks, leaves].concat();
        Self { records, ..Self::commit(did, rev, tree.root, blocks) }
    }

    /// Signs any blocks as a repository whose tree starts at `root`.
    pub fn commit(did: String, rev: String, root: Cid, blocks: Vec<(Cid, Vec<u8>)>) -> Self {
        let mut commit =
            json!({"did": did, "version": 3, "rev": rev, "prev": null, "data": link(root)});
        commit["sig"] = bytes(&Key::generate(Curve::Secp256k1).sign(&dag_cbor(&commit)));
        let head = cid_of(&commit);
        let blocks = [(head, dag_cbor(&commit))].into_iter().chain(blocks);
        let blocks = blocks.map(|(cid, data)| Block { cid, data }).collect();
        Self { did, rev, head, records: BTreeMap::new(), blocks }
    }

    pub fn car(&self) -> Vec<u8> {
        car::write_all(&[self.head], &self.blocks).unwrap()
    }
}

pub fn cid_of(value: &Value) -> Cid {
    Cid::compute(Codec::Drisl, &dag_cbor(value))
}

pub fn link(cid: Cid) -> Value {
    json!({"$link": cid.to_string()})
}
