//! How text is read, compared and shown.

pub mod excerpt;
pub mod json;
pub mod words;

use std::path::Path;

use anyhow::Context;
use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

/// Keeps a folded name within what PostgreSQL can index, however much folding expands it.
const MAX_FOLDED_BYTES: usize = 1024;

/// The form in which two names are equal if they differ only in letter case or Unicode normal form.
pub fn fold(name: &str) -> String {
    let mut folded = if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.nfkd().default_case_fold().nfkc().collect()
    };
    folded.truncate(folded.floor_char_boundary(MAX_FOLDED_BYTES));
    folded
}

/// A tag or category as it is shown, or `None` if nothing is left of it.
pub fn tag_name(typed: &str) -> Option<String> {
    let name =
        typed.trim_end().trim_start_matches(|c: char| c.is_whitespace() || "#＃".contains(c));
    (!name.is_empty()).then(|| name.to_lowercase().nfc().collect())
}

/// The shown forms of `typed`, in order and without repeats.
pub fn tag_names(typed: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let mut seen = foldhash::HashSet::default();
    typed
        .into_iter()
        .filter_map(|tag| tag_name(tag.as_ref()))
        .filter(|tag| seen.insert(fold(tag)))
        .collect()
}

/// Someone else's words, made fit for a log or a terminal.
pub fn printable(text: &str) -> String {
    text.chars().filter(|c| !c.is_control()).take(400).collect()
}

/// PostgreSQL cannot store NUL, and both databases must answer alike.
pub fn without_nul(text: String) -> String {
    if text.contains('\0') { text.replace('\0', "") } else { text }
}

/// A file that a person wrote, in whichever encoding their editor marked.
pub fn read_file(path: &Path) -> anyhow::Result<String> {
    let read = || {
        std::io::read_to_string(encoding_rs_io::DecodeReaderBytes::new(std::fs::File::open(path)?))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// `en` for `en-GB`: a reader of one variant reads them all.
pub fn primary_language(tag: &str) -> String {
    fold(tag.trim().split(['-', '_']).next().unwrap_or(tag))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_ignores_case_and_normal_form() {
        assert_eq!(fold("CAFE\u{301}"), "café");
        assert_eq!(fold("Straße"), fold("STRASSE"));
        assert_eq!(fold("ΟΔΟΣ"), fold("οδος"));
        assert_eq!(fold("ＲＵＳＴ"), "rust");
    }

    #[test]
    fn tags_lose_their_hash_and_repeats() {
        assert_eq!(tag_names(["#Rust", " rust ", "#", "Cafe\u{301}", "café"]), ["rust", "café"]);
    }

    #[test]
    fn a_tag_does_not_start_with_the_space_after_its_hash() {
        assert_eq!(tag_names(["# a", "# ＃ b", "# #"]), ["a", "b"]);
    }
}
