//! A chain post's excerpt, mentions and patches. The input is a body, a `|` and an edit.

#![no_main]

use diff_match_patch_rs::{Compat, DiffMatchPatch, PatchInput};
use feedloom::rules::chain_body::{added_text, is_patch, mentions, patched};
use feedloom::text::excerpt;
use feedloom_entity::Network;
use unicode_segmentation::UnicodeSegmentation;

libfuzzer_sys::fuzz_target!(init: allow_caught_panics(), |input: &str| {
    // The decoder has taken NUL out by now.
    let input = input.replace('\0', "");
    let (body, edit) = input.split_once('|').unwrap_or((&input, ""));
    check_excerpt(body);
    check_mentions(body);
    check_mentions(&added_text(edit));
    if is_patch(edit) {
        assert!(patched(body, edit).is_none_or(|text| !text.contains('\0')));
    } else if let Some(patch) = patch_between(body, edit) {
        assert!(is_patch(&patch), "{patch:?}");
        assert_eq!(patched(body, &patch).as_deref(), Some(edit), "{patch:?}");
    }
});

/// The fuzzer's own hook aborts on the library's panics, which `patched` catches. One that
/// escapes still ends the run.
fn allow_caught_panics() {
    drop(std::panic::take_hook());
}

fn check_excerpt(body: &str) {
    let excerpt = excerpt::of(Network::Hive, body);
    assert!(excerpt.graphemes(true).count() <= 280, "{excerpt:?}");
    assert_eq!(excerpt.split_whitespace().collect::<Vec<_>>().join(" "), excerpt);
}

fn check_mentions(body: &str) {
    let lower_case = body.to_ascii_lowercase();
    for mention in mentions(Network::Hive, body) {
        let name = mention.strip_prefix("hive:").unwrap();
        assert!((3..=16).contains(&name.len()) && lower_case.contains(&format!("@{name}")));
    }
}

/// As a client would make it. `None` if nothing differs, or if the library cannot.
fn patch_between(old: &str, new: &str) -> Option<String> {
    let make = || {
        let library = DiffMatchPatch::new();
        let hunks = library.patch_make(PatchInput::<Compat>::new_text_text(old, new)).ok()?;
        Some(library.patch_to_text(&hunks))
    };
    std::panic::catch_unwind(make).ok()?.filter(|patch| !patch.is_empty())
}
