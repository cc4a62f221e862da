//! An app's events.

#![no_main]

use feedloom::event::Action;
use feedloom::source::Format;
use feedloom_fuzz::decode_lines;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for event in decode_lines(Format::Events, text).events {
        let Action::Post(draft) = event.action else { continue };
        for [facet, next] in draft.facets.array_windows() {
            assert!(facet.range.end <= next.range.start, "{facet:?} runs into {next:?}");
        }
        for tag in &draft.tags {
            assert!(!tag.is_empty() && tag == tag.trim(), "the tag {tag:?}");
        }
    }
});
