//! Mending JSON.

#![no_main]

use feedloom::text::json::{mend, mend_keeping_nul, parse_nested};
use feedloom_fuzz::has_nul;
use serde_json::{Value, from_str};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mended = mend(text);
    assert_eq!(mend(&mended), mended, "one mending was not enough");

    if let Ok(whole) = from_str::<Value>(text) {
        assert_eq!(from_str::<Value>(&mend_keeping_nul(text)).unwrap(), whole);
    }
    if let Some(read) = parse_nested(text) {
        assert!(!has_nul(&read));
        from_str::<Value>(&read.to_string()).expect("what is stored can be read back");
    }

    let quoted = Value::from(text).to_string();
    assert_eq!(from_str::<String>(&mend(&quoted)).unwrap(), text.replace('\0', ""));
});
