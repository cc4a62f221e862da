//! Cursors: every one comes back, under one spelling and one key.

#![no_main]

use feedloom::feeds::{Cursor, Error, MAX_LIFTS, Signer};
use feedloom_entity::head;
use feedloom_fuzz::damage;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [signer, stranger] = [7, 8].map(|byte| {
        Signer::new(&head::Model { secret: vec![byte; 16], ..Default::default() }).unwrap()
    });
    // The fuzzer sees what a signature is compared with, so it can forge one key's, but not both.
    let typed = String::from_utf8_lossy(input);
    assert!(
        [&signer, &stranger].iter().any(|it| matches!(it.decode(&typed), Err(Error::BadInput(_))))
    );

    let Ok((cursor, edits)) = postcard::take_from_bytes::<Cursor>(input) else { return };
    if matches!(&cursor, Cursor::Lifted(_, lifts) if lifts.len() > MAX_LIFTS) {
        return;
    }
    let text = signer.encode(&cursor);
    assert_eq!(signer.decode(&text).unwrap(), cursor);
    assert!(stranger.decode(&text).is_err());

    let mut altered = text.clone().into_bytes();
    damage(&mut altered, edits);
    let altered = String::from_utf8_lossy(&altered);
    assert!(altered == text || signer.decode(&altered).ok() != Some(cursor));
});
