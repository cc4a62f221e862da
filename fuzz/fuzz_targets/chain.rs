//! Blocks and history entries of Hive and Steem.

#![no_main]

use feedloom::source::Format;
use feedloom_fuzz::decode_lines;

libfuzzer_sys::fuzz_target!(|text: &str| {
    decode_lines(Format::Hive, text);
    decode_lines(Format::Steem, text);
});
