//! A repository's export. The input is a Jetstream commit, whose record it will hold, and then a
//! byte that picks a part of it, and edits to that part.

#![no_main]

use feedloom::event::Action;
use feedloom::source::bluesky::Repository;
use feedloom::source::{Decoded, Format};
use feedloom_fuzz::{check_event, damage, decode_lines, json_and_edits};
use serde_json::json;
use shrike::car::{self, Block};
use shrike::cbor::json::{Integers, drisl_to_json, json_to_drisl};
use shrike::cbor::{Cid, Codec};
use shrike::mst::{DetachedTree, NoBlocks};

const DID: &str = "did:web:ann.test";

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Record,
    Tree,
    Commit,
    File,
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fuzz(input);
});

fn fuzz(input: &[u8]) -> Option<()> {
    let (event, edits) = json_and_edits(input)?;
    let commit = &event["commit"];
    let (collection, key) = (commit["collection"].as_str()?, commit["rkey"].as_str()?);
    let record = json_to_drisl(&commit["record"], Integers::Any).ok()?;

    let (choice, edits) = edits.split_first().unwrap_or((&0, &[]));
    let damaged = [Part::Record, Part::Tree, Part::Commit, Part::File][usize::from(choice % 4)];
    let car = export(format!("{collection}/{key}"), record.clone(), damaged, edits)?;
    let repository = Repository::decode(&car);
    repository.iter().flat_map(|it| &it.decoded.events).for_each(check_event);

    if edits.is_empty() {
        let cid = Cid::compute(Codec::Drisl, &record).to_string();
        let line = json!({"did": DID, "time_us": 0, "kind": "commit", "commit": {
            "operation": "create", "collection": collection, "rkey": key, "cid": cid,
            "record": drisl_to_json(&record).ok()?,
        }});
        let streamed = decode_lines(Format::Jetstream, &line.to_string());
        assert_eq!(actions(repository.unwrap().decoded), actions(streamed));
    }
    Some(())
}

/// A block is damaged before it is hashed, as its account could do.
fn export(path: String, record: Vec<u8>, damaged: Part, edits: &[u8]) -> Option<Vec<u8>> {
    let edits_to = |part| if part == damaged { edits } else { &[] };
    let block = |part, mut data: Vec<u8>| {
        damage(&mut data, edits_to(part));
        Block { cid: Cid::compute(Codec::Drisl, &data), data }
    };
    let record = block(Part::Record, record);
    let mut tree = DetachedTree::new();
    tree.insert(&NoBlocks, path, record.cid).ok()?;
    let (_, only_node) = tree.flush().ok()?.new_blocks.pop()?;
    let tree = block(Part::Tree, only_node);
    let commit = json!({
        "did": DID, "version": 3, "rev": "3l222222222aa", "prev": null,
        "data": {"$link": tree.cid.to_string()}, "sig": {"$bytes": "A".repeat(86)},
    });
    let commit = block(Part::Commit, json_to_drisl(&commit, Integers::Any).unwrap());
    let mut file = car::write_all(&[commit.cid], &[commit, tree, record]).unwrap();
    damage(&mut file, edits_to(Part::File));
    Some(file)
}

fn actions(decoded: Decoded) -> Vec<Action> {
    decoded.events.into_iter().map(|event| event.action).collect()
}
