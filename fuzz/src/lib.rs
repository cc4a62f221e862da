//! What the fuzz targets share.

use feedloom::event::{Action, Draft, Event};
use feedloom::reference;
use feedloom::source::{Decoded, Format};
use serde_json::Value;

/// Decodes `text` as a file of this format, and checks each event.
pub fn decode_lines(format: Format, text: &str) -> Decoded {
    let (mut decoder, mut decoded) = (format.decoder().unwrap(), Decoded::default());
    for line in text.lines() {
        let before = decoded.events.len();
        if decoder.decode(line, &mut decoded).is_err() {
            assert_eq!(decoded.events.len(), before, "an unreadable line gave events");
        }
    }
    decoder.finish(&mut decoded);
    for event in &decoded.events {
        assert_eq!(event.network, format.network());
        check_event(event);
    }
    decoded
}

/// Asserts what the index takes for granted of any source's events.
pub fn check_event(event: &Event) {
    // The debug form reaches every string, including those of fields added later.
    let described = format!("{event:?}");
    assert!(!described.replace(r"\\", "").contains(r"\0"), "NUL in {described}");
    assert!(event.at <= event.received, "dated after it came: {described}");
    event.for_each_reference(|_, named| {
        let network = reference::split(named).map(|(network, _)| network);
        assert_eq!(network, Some(event.network), "{named:?} is not of its event's network");
    });
    if let Action::Post(draft) = &event.action {
        check_draft(draft);
    }
}

fn check_draft(draft: &Draft) {
    for facet in &draft.facets {
        let marked = draft.text.get(facet.range.clone());
        assert!(marked.is_some_and(|it| !it.is_empty()), "{facet:?} is not in {:?}", draft.text);
    }
    if let Some(category) = &draft.category {
        assert_eq!(category, category.trim());
    }
    if let Some(extra) = &draft.extra {
        let read: Value = serde_json::from_str(extra).expect("`extra` can be read back");
        assert!(!has_nul(&read), "NUL in {extra}");
    }
}

pub fn has_nul(json: &Value) -> bool {
    match json {
        Value::String(text) => text.contains('\0'),
        Value::Array(items) => items.iter().any(has_nul),
        Value::Object(fields) => fields.iter().any(|(key, it)| key.contains('\0') || has_nul(it)),
        _ => false,
    }
}

/// Splits an input into its first line, as JSON, and the rest.
///
/// Random bytes are seldom canonical CBOR and never match a hash. So the targets of binary formats
/// encode that JSON, and take the rest as the [`damage`] to do to it.
pub fn json_and_edits(input: &[u8]) -> Option<(Value, &[u8])> {
    let mut parts = input.splitn(2, |byte| *byte == b'\n');
    Some((serde_json::from_slice(parts.next()?).ok()?, parts.next().unwrap_or_default()))
}

/// Each edit is three bytes: a place, and what to put there.
pub fn damage(bytes: &mut [u8], edits: &[u8]) {
    for &[low, high, byte] in edits.as_chunks().0 {
        bytes[usize::from(u16::from_le_bytes([low, high])) % bytes.len()] = byte;
    }
}
