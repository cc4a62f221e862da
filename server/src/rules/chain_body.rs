//! The body of a Hive or Steem post: its mentions, and the patches that edit it.

use std::borrow::Cow;
use std::panic::catch_unwind;

use diff_match_patch_rs::{Compat, DiffMatchPatch};
use feedloom_entity::Network;
use percent_encoding::percent_decode_str;

use crate::reference;
use crate::text::without_nul;

/// Matching a hunk loosely takes quadratic time, so one with more old text must be found exactly.
const MAX_FUZZY_HUNK: usize = 4096;
/// Each hunk copies the text. This allows a thousand of them on the longest posts in use.
const MAX_COPIED_BYTES: usize = 64 << 20;
/// A hunk that matches loosely copies it again for each change, and a client's have about this many lines.
const LINES_PER_HUNK: usize = 8;
/// More than a client's patch can fit in a block of 64 KiB.
const MAX_PATCH_LINES: usize = 16_000;
/// A block's limit. Patches could otherwise grow a post without end.
const MAX_BODY_BYTES: usize = 2 << 20;

/// Whether `body` has the form of a patch: a hunk header, then only lines that a hunk can hold.
pub fn is_patch(body: &str) -> bool {
    let is_range = |range: &str| range.split(',').all(|number| number.parse::<u32>().is_ok());
    let is_header = |line: &str| {
        let ranges =
            line.strip_prefix("@@ -").and_then(|rest| rest.strip_suffix(" @@")?.split_once(" +"));
        ranges.is_some_and(|(old, new)| is_range(old) && is_range(new))
    };
    let mut lines = body.split('\n');
    lines.next().is_some_and(is_header)
        && lines.all(|line| line.is_empty() || line.starts_with([' ', '-', '+']) || is_header(line))
}

/// What an operation's body adds to its post: all of it, or the lines that a patch inserts.
pub fn added_text(body: &str) -> Cow<'_, str> {
    if !is_patch(body) {
        return body.into();
    }
    let inserted = body.split('\n').filter_map(|line| line.strip_prefix('+'));
    inserted
        .map(|line| percent_decode_str(line).decode_utf8_lossy())
        .collect::<Vec<_>>()
        .join("\n")
        .into()
}

/// Hunks that match nothing are skipped, as Hivemind skips them.
pub fn patched(text: &str, patch: &str) -> Option<String> {
    percent_decode_str(patch).decode_utf8().ok()?;
    // The library moves all the lines that are left each time that it reads one.
    let lines: Vec<_> = patch.split('\n').filter(|line| !line.is_empty()).collect();
    if lines.len() > MAX_PATCH_LINES
        || (lines.len() / LINES_PER_HUNK).saturating_mul(text.len()) > MAX_COPIED_BYTES
    {
        return None;
    }
    // The library may panic on other malformed patches too, and anyone can put one on the chain.
    let applied = catch_unwind(|| {
        let mut library = DiffMatchPatch::new();
        // A backstop for crafted patches. No other comes near it, so the result is the same on any machine.
        library.set_timeout(Some(500));
        let mut hunks = library.patch_from_text::<Compat>(&lines.join("\n")).ok()?;
        if hunks.len().saturating_mul(text.len()) > MAX_COPIED_BYTES {
            return None;
        }
        hunks.retain(|hunk| {
            let old = DiffMatchPatch::diff_text_old(hunk.diffs());
            old.len() <= MAX_FUZZY_HUNK || text.contains(old.iter().collect::<String>().as_str())
        });
        library.patch_apply(&hunks, text).ok()
    });
    applied
        .ok()
        .flatten()
        .map(|(text, _)| without_nul(text))
        .filter(|text| text.len() <= MAX_BODY_BYTES)
}

/// The accounts whose names follow an `@`, by Hivemind's rule.
pub fn mentions(network: Network, body: &str) -> Vec<String> {
    let names = body.match_indices('@').filter_map(|(index, _)| {
        let is_attached = body[..index]
            .ends_with(|c: char| c.is_ascii_alphanumeric() || "_!#$%&*@/\\".contains(c));
        let run = body[index + 1..]
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-')
            .next()?;
        let name = run.trim_end_matches(['.', '-']);
        let is_name =
            (3..=16).contains(&name.len()) && name.starts_with(|c: char| c.is_ascii_alphabetic());
        (!is_attached && is_name).then(|| name.to_ascii_lowercase())
    });
    names.map(|name| reference::of(network, &name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_patches_are_patches() {
        assert!(is_patch("@@ -1,5 +1,9 @@\n Hello\n+ you\n"));
        assert!(is_patch("@@ -1 +1 @@\n-a\n+b"));
        assert!(!is_patch("@@ -1,5 +1,9 @@\nis how a hunk starts"));
        assert!(!is_patch("@@ look at me @@"));
    }

    #[test]
    fn a_patch_applies_by_its_text_when_offsets_have_drifted() {
        // A browser counts each emoji as two units.
        let patch = "@@ -7,9 +7,10 @@\n  the \n-cat\n+lynx\n .\n";
        assert_eq!(patched("🐈🐈🐈 the cat.", patch).as_deref(), Some("🐈🐈🐈 the lynx."));
    }

    #[test]
    fn a_hunk_that_matches_nothing_is_skipped() {
        let patch = "@@ -1,24 +1,8 @@\n-zzzzzzzzzzzzzzzz\n qqqqqqqq\n@@ -1,5 +1,6 @@\n Hello\n+!\n";
        assert_eq!(patched("Hello", patch).as_deref(), Some("Hello!"));
    }

    #[test]
    fn a_long_hunk_must_match_exactly() {
        let text =
            |middle: &str| format!("{0}{1}{0}", "edge".repeat(10), middle.repeat(MAX_FUZZY_HUNK));
        let patch = |middle| format!("@@ -1,5 +1,6 @@\n {}\n+!\n", text(middle));
        assert_eq!(patched(&text("a"), &patch("b")), Some(text("a")));
        assert_eq!(patched(&text("a"), &patch("a")), Some(text("a") + "!"));
    }

    #[test]
    fn a_malformed_patch_gives_no_text() {
        assert_eq!(patched("Hello", "@@ -1,5 +1,6 @@\n Hello\n+%FF\n"), None);
    }

    #[test]
    fn mentions_need_a_free_standing_at_sign() {
        let body = "@Alice, (@bob.smith.) me@example.com https://hive.blog/@carol @x @dave-";
        assert_eq!(mentions(Network::Hive, body), ["hive:alice", "hive:bob.smith", "hive:dave"]);
    }

    #[test]
    fn a_patch_of_too_many_lines_gives_no_text() {
        let patch =
            |line: &str, count| format!("@@ -1,5 +1,6 @@\n Hello\n+!\n{}", line.repeat(count));
        assert_eq!(patched("Hello", &patch("\n", 60_000)).as_deref(), Some("Hello!"));
        assert_eq!(patched("Hello", &patch("+\n", MAX_PATCH_LINES)), None);
        assert_eq!(patched("Hello", &patch("+\n", 1000)).as_deref(), Some("Hello!"));
        assert_eq!(patched(&"Hello".repeat(200_000), &patch("+\n", 1000)), None);
    }
}
