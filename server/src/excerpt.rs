//! The start of a post as one line of plain text.

use feedloom_entity::Network;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use unicode_segmentation::UnicodeSegmentation;

const MAX_GRAPHEMES: usize = 280;
/// Enough for an excerpt after the pictures and markup with which many posts open.
const MAX_READ_BYTES: usize = 4096;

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
    let reader = html2text::config::with_decorator(html2text::render::TrivialDecorator::new());
    let reader =
        reader.raw_mode(true).no_table_borders().unicode_strikeout(false).allow_width_overflow();
    reader.string_from_read(html.as_bytes(), MAX_READ_BYTES).unwrap_or_default()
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
    fn a_long_text_is_cut_between_graphemes() {
        let flags = |count| "🇯🇵".repeat(count);
        assert_eq!(of(Network::App, &flags(280)), flags(280));
        assert_eq!(of(Network::App, &flags(281)), flags(279) + "…");
    }
}
