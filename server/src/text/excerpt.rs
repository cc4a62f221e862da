//! The start of a post as one line of plain text.

use feedloom_entity::Network;
use html5gum::{Token, Tokenizer};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use unicode_segmentation::UnicodeSegmentation;

const MAX_GRAPHEMES: usize = 280;
/// Enough for an excerpt after the pictures and markup with which many posts open.
const MAX_READ_BYTES: usize = 4096;

/// Any other tag parts words.
const INLINE_TAGS: [&str; 12] =
    ["a", "b", "code", "del", "em", "i", "s", "span", "strong", "sub", "sup", "u"];

/// What making an excerpt costs, in bytes of a response. Reading markup is slow.
pub fn cost(network: Network, text: &str) -> usize {
    text.len().min(MAX_READ_BYTES) * if network.is_chain() { 8 } else { 1 }
}

pub fn of(network: Network, text: &str) -> String {
    let start = &text[..text.floor_char_boundary(MAX_READ_BYTES)];
    let plain = if network.is_chain() { without_markup(start) } else { start.to_owned() };
    let line = plain.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut cuts = line.grapheme_indices(true).map(|(index, _)| index).skip(MAX_GRAPHEMES - 1);
    match (cuts.next(), cuts.next()) {
        (Some(cut), Some(_)) => format!("{}…", line[..cut].trim_end()),
        _ => line,
    }
}

/// A chain's posts mix Markdown and HTML.
fn without_markup(body: &str) -> String {
    let mut open_images = 0;
    let outside_images = |event: &Event| {
        let was_outside = open_images == 0;
        open_images += i32::from(matches!(event, Event::Start(Tag::Image { .. })));
        open_images -= i32::from(matches!(event, Event::End(TagEnd::Image)));
        was_outside && open_images == 0
    };
    let mut html = String::new();
    let events = Parser::new_ext(body, Options::ENABLE_STRIKETHROUGH).filter(outside_images);
    pulldown_cmark::html::push_html(&mut html, events);
    text_of(&html)
}

/// From tokens alone: laying out a stranger's tables and lists takes time and memory without bound.
fn text_of(html: &str) -> String {
    let (mut text, mut is_code) = (String::new(), false);
    for Ok(token) in Tokenizer::new(html) {
        let (name, opens) = match &token {
            Token::String(run) if !is_code => {
                text.push_str(&String::from_utf8_lossy(run));
                continue;
            }
            Token::StartTag(tag) => (String::from_utf8_lossy(&tag.name), true),
            Token::EndTag(tag) => (String::from_utf8_lossy(&tag.name), false),
            _ => continue,
        };
        if matches!(&*name, "script" | "style") {
            is_code = opens;
        }
        text.extend((!INLINE_TAGS.contains(&&*name)).then_some(' '));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chains_markup_goes_and_an_apps_text_stays() {
        let body = "# Hi\n\n![a cat](https://e.com/c.png)\n\n<center>**Fish** &amp; [chips](https://e.com)</center>";
        assert_eq!(of(Network::Hive, &body.replace("<center>", "<center>\n\n")), "Hi Fish & chips");
        assert_eq!(of(Network::App, "# Hi\n\n<b>you</b>"), "# Hi <b>you</b>");
    }

    #[test]
    fn absurd_tables_and_lists_are_only_text() {
        let table =
            r#"<table><tr><td colspan="18446744073709551615">a</td><td>c</td></tr></table>"#;
        assert_eq!(of(Network::Hive, table), "a c");
        let list = r#"<ol start="9223372036854775807"><li>a<li>b<i>c</i></ol><style>p {}</style>"#;
        assert_eq!(of(Network::Steem, list), "a bc");
    }

    #[test]
    fn a_long_text_is_cut_between_graphemes() {
        let flags = |count| "🇯🇵".repeat(count);
        assert_eq!(of(Network::App, &flags(280)), flags(280));
        assert_eq!(of(Network::App, &flags(281)), flags(279) + "…");
    }
}
