//! A labeler's frames. The input is `[header, body]` as a line of JSON, and then edits to its CBOR.

#![no_main]

use std::sync::LazyLock;

use feedloom::event::Action;
use feedloom::source::bluesky::LabelerMessage;
use feedloom_fuzz::{check_event, damage, json_and_edits};
use shrike::cbor::json::{Integers, json_to_drisl};
use shrike::crypto::{K256SigningKey, SigningKey};

const LABELER: &str = "did:web:labeler.test";
const RECEIVED: i64 = 1_800_000_000_000_000;
static KEY: LazyLock<K256SigningKey> =
    LazyLock::new(|| K256SigningKey::from_bytes(&[7; 32]).unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let frame = encoded(input).unwrap_or_else(|| input.to_vec());
    let Ok(mut message) = LabelerMessage::decode(&frame, LABELER, RECEIVED) else { return };
    message.verify(KEY.public_key());
    let LabelerMessage::Labels { seq, labels } = message else { return };
    for signed in labels.into_iter().flatten() {
        assert!(!signed.is_verified, "nothing was signed with this key");
        check_event(&signed.event);
        let Action::Label(label) = signed.event.action else { panic!("not a label") };
        assert_eq!((label.labeler.as_str(), label.seq), (LABELER, seq));
        assert!(signed.event.at <= RECEIVED && !label.value.is_empty());
    }
});

fn encoded(input: &[u8]) -> Option<Vec<u8>> {
    let (json, edits) = json_and_edits(input)?;
    let part = |index: usize| json_to_drisl(&json[index], Integers::Any).ok();
    let mut frame = [part(0)?, part(1)?].concat();
    damage(&mut frame, edits);
    Some(frame)
}
