//! `@mentions` and `#tags` in an app's text.

use linkify::LinkFinder;
use unicode_normalization::char::is_combining_mark;

/// Longer runs are not names that anyone typed.
const MAX_NAME_BYTES: usize = 256;

#[derive(Debug, Default, PartialEq)]
pub struct Markup<'a> {
    pub mentions: Vec<&'a str>,
    pub tags: Vec<&'a str>,
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || is_combining_mark(c)
}

pub fn scan(text: &str) -> Markup<'_> {
    let mut markup = Markup::default();
    let mut signs = text.match_indices(['@', '#', '＃']).peekable();
    if signs.peek().is_none() {
        return markup;
    }
    let mut finder = LinkFinder::new();
    finder.url_must_have_scheme(false);
    let mut links = finder.links(text).peekable();
    for (index, sign) in signs {
        while links.next_if(|link| link.end() <= index).is_some() {}
        let is_in_link = links.peek().is_some_and(|link| link.start() < index);
        if is_in_link || text[..index].ends_with(|c| is_word(c) || "@#&/".contains(c)) {
            continue;
        }
        let rest = &text[index + sign.len()..];
        let inner: &[char] = if sign == "@" { &['.', '-'] } else { &['-'] };
        let run = rest.split(|c| !is_word(c) && !inner.contains(&c)).next().unwrap_or(rest);
        let name = run.trim_end_matches(inner);
        if !name.starts_with(is_word) || name.len() > MAX_NAME_BYTES {
            continue;
        }
        if sign == "@" {
            markup.mentions.push(name);
        } else if !name.chars().all(|c| c.is_ascii_digit()) {
            // "#1" is a number, as on every network.
            markup.tags.push(name);
        }
    }
    markup
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_end_at_punctuation() {
        let markup = scan(
            "Hi @Bob, (@carol.smith.) @42's #rust! #日本語 #cafe\u{301} #open-source- #1 C# a#b",
        );
        assert_eq!(markup.mentions, ["Bob", "carol.smith", "42"]);
        assert_eq!(markup.tags, ["rust", "日本語", "cafe\u{301}", "open-source"]);
    }

    #[test]
    fn addresses_and_links_hold_neither() {
        let text = "me@example.com a+@example.com https://example.com/?q=@bob&x=#top www.example.com/a,#b &#39; @ #";
        assert_eq!(scan(text), Markup::default());
    }
}
