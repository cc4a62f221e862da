//! Cutting text into the words that search matches. Both databases are given these, so they agree.

use std::ops::RangeInclusive;

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_properties::UnicodeEmoji;

const MAX_WORD_BYTES: usize = 64;

/// Accents, the vowel marks of Hebrew and Arabic, variation selectors and the soft hyphen. Other
/// scripts' marks, such as the kana's voicing, make other words.
const IGNORED_MARKS: [RangeInclusive<char>; 5] = [
    '\u{300}'..='\u{36f}',
    '\u{591}'..='\u{5bd}',
    '\u{64b}'..='\u{65f}',
    '\u{fe00}'..='\u{fe0f}',
    '\u{ad}'..='\u{ad}',
];

/// The words of `text`, without case or accents.
pub fn words(text: &str) -> Vec<String> {
    let plain = if text.is_ascii() { text.to_ascii_lowercase() } else { unaccented(text) };
    let mut words = Vec::<String>::new();
    // A mark belongs to the word just before it, even one that takes no more letters.
    let (mut takes_letters, mut takes_marks) = (false, false);
    for c in plain.chars() {
        let (stands_alone, is_mark) = (is_a_word_itself(c), !c.is_ascii() && is_combining_mark(c));
        match words.last_mut() {
            Some(word)
                if (takes_marks && is_mark)
                    || (takes_letters && !stands_alone && c.is_alphanumeric()) =>
            {
                word.extend((word.len() < MAX_WORD_BYTES).then_some(c))
            }
            _ if stands_alone || c.is_alphanumeric() => {
                words.push(c.into());
                (takes_letters, takes_marks) = (!stands_alone, true);
            }
            _ => (takes_letters, takes_marks) = (false, false),
        }
    }
    words
}

fn unaccented(text: &str) -> String {
    let is_kept = |c: &char| !IGNORED_MARKS.iter().any(|marks| marks.contains(c));
    let unstroked = |c| match c {
        'ø' => 'o',
        'ł' => 'l',
        'đ' => 'd',
        'ı' => 'i',
        other => other,
    };
    // Some symbols decompose into letters, which must not join the word before.
    let apart = text.chars().flat_map(|c| is_emoji(c).then_some(' ').into_iter().chain([c]));
    apart.nfkd().default_case_fold().nfkd().filter(is_kept).map(unstroked).nfc().collect()
}

/// Scripts that put no space between words are indexed by character, and found as phrases. So are emoji.
fn is_a_word_itself(c: char) -> bool {
    match c {
        // Thai and Lao, Myanmar, Khmer, kana and Han, Hangul, and more Han.
        '\u{e00}'..='\u{eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3005}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{20000}'..='\u{3ffff}' => c.is_alphabetic() || is_emoji(c),
        _ => is_emoji(c),
    }
}

/// Unicode counts digits too, for their keycaps.
fn is_emoji(c: char) -> bool {
    !c.is_ascii() && c.is_emoji_char()
}

/// What a person typed, as phrases that must all occur. Only a pair of quotation marks means anything.
pub fn phrases(typed: &str) -> Vec<Vec<String>> {
    let parts: Vec<_> = typed.split(['"', '“', '”', '„']).collect();
    let mut phrases = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        if index % 2 == 1 && index + 1 < parts.len() {
            phrases.push(words(part));
        } else {
            phrases.extend(part.split_whitespace().map(words));
        }
    }
    phrases.retain(|phrase| !phrase.is_empty());
    phrases.sort();
    phrases.dedup();
    phrases
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_lose_case_accents_and_punctuation() {
        assert_eq!(
            words("Crème BRÛLÉE, don't Straße Łódź §a1"),
            ["creme", "brulee", "don", "t", "strasse", "lodz", "a1"]
        );
        assert_eq!(words("Feedloom™ كَتَبَ"), ["feedloom", "tm", "كتب"]);
    }

    #[test]
    fn unspaced_scripts_are_cut_by_character() {
        assert_eq!(
            words("東京のRustバグ。ﾊﾞ❤\u{fe0f}"),
            ["東", "京", "の", "rust", "バ", "グ", "バ", "❤"]
        );
        assert_eq!(words("हिन्दी"), ["हिन्दी"]);
    }

    #[test]
    fn only_a_pair_of_quotation_marks_makes_a_phrase() {
        assert_eq!(
            phrases("b “c d” NOT a* \"e f"),
            [vec!["a"], vec!["b"], vec!["c", "d"], vec!["e"], vec!["f"], vec!["not"]]
        );
    }

    #[test]
    fn a_mark_does_not_join_a_word_that_has_ended() {
        assert_eq!(words("hello #\u{fe0f}\u{20e3}"), ["hello"]);
        assert_eq!(words("a \u{940}"), ["a", "\u{940}"]);
    }
}
