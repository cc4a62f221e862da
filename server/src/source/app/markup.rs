//! `@mentions`, `#tags` and links in an app's text.

use feedloom_entity::Network;
use feedloom_entity::post_content::{Facet, FacetKind};
use linkify::{Link, LinkFinder};
use unicode_normalization::char::is_combining_mark;

use crate::{outbound, reference};

/// Longer runs are not names that anyone typed.
const MAX_NAME_BYTES: usize = 256;

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || is_combining_mark(c)
}

fn is_web_link(link: &Link) -> bool {
    outbound::http_url(link.as_str()).is_some()
}

/// In the order of the text. None overlaps another.
pub fn facets(text: &str) -> Vec<Facet> {
    let mut facets = Vec::new();
    let mut signs = text.match_indices(['@', '#', '＃']).peekable();
    if signs.peek().is_none() && !text.contains("://") {
        return facets;
    }
    let links: Vec<_> = LinkFinder::new().url_must_have_scheme(false).links(text).collect();
    let mut ahead = links.iter().peekable();
    for (index, sign) in signs {
        while ahead.next_if(|link| link.end() <= index).is_some() {}
        let is_in_link = ahead.peek().is_some_and(|link| link.start() < index);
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
        let range = index..index + sign.len() + name.len();
        // In `#https://…` the link wins.
        let mut reached = ahead.clone().take_while(|link| link.start() < range.end);
        if reached.any(is_web_link) {
            continue;
        }
        if sign == "@" {
            facets.push(Facet {
                kind: FacetKind::Mention,
                range,
                value: reference::of(Network::App, name),
            });
        } else if !name.chars().all(|c| c.is_ascii_digit()) {
            // "#1" is a number, as on every network.
            facets.push(Facet { kind: FacetKind::Tag, range, value: name.to_owned() });
        }
    }
    let urls = links.iter().filter(|link| is_web_link(link));
    facets.extend(urls.map(|link| Facet {
        kind: FacetKind::Link,
        range: link.start()..link.end(),
        value: link.as_str().to_owned(),
    }));
    facets.sort_by_key(|facet| facet.range.start);
    facets
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(text: &str) -> Vec<&str> {
        facets(text).into_iter().map(|facet| &text[facet.range]).collect()
    }

    #[test]
    fn names_end_at_punctuation() {
        assert_eq!(
            marked(
                "Hi @Bob, (@carol.smith.) @42's #rust! #日本語 #cafe\u{301} #open-source- #1 C# a#b"
            ),
            ["@Bob", "@carol.smith", "@42", "#rust", "#日本語", "#cafe\u{301}", "#open-source"]
        );
    }

    #[test]
    fn addresses_and_links_hold_neither() {
        let text = "me@example.com a+@example.com https://example.com/?q=@bob&x=#top www.example.com/a,#b &#39; @ # ftp://a.com";
        assert_eq!(marked(text), ["https://example.com/?q=@bob&x=#top"]);
    }

    #[test]
    fn a_name_does_not_run_into_a_link() {
        assert_eq!(
            marked("#https://a.com @é.http://b.com @c.com"),
            ["https://a.com", "http://b.com", "@c.com"]
        );
    }
}
