//! Jetstream's messages, and the records in them.

#![no_main]

use feedloom::source::Format;
use feedloom_fuzz::decode_lines;

libfuzzer_sys::fuzz_target!(|text: &str| {
    decode_lines(Format::Jetstream, text);
});
