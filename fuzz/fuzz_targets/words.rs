//! The words of a text, and the phrases of a search.

#![no_main]

use feedloom::text::words::{phrases, words};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let indexed = words(text);
    for word in &indexed {
        // Each database reads its own operators among ASCII's punctuation, and § starts a marker.
        let is_plain =
            |c: char| c.is_ascii_alphanumeric() || !(c.is_ascii() || c.is_whitespace() || c == '§');
        assert!(!word.is_empty() && word.chars().all(is_plain), "the word {word:?}");
    }
    for phrase in phrases(text) {
        let is_found = indexed.windows(phrase.len()).any(|run| run == phrase);
        assert!(is_found, "a text does not find itself: {phrase:?} is not in {indexed:?}");
    }
});
