//! Reading JSON as social networks really write it.

use std::borrow::Cow;
use std::fmt::Write;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::without_nul;

/// Mends the strings of a JSON text, so that one user's oddity does not cost a whole block: NUL
/// goes, half a surrogate pair becomes U+FFFD, and a raw control character is escaped.
pub fn mend(json: &str) -> Cow<'_, str> {
    mend_strings(json, false)
}

/// For text that others point into by offset. Nothing read from it may be stored.
pub fn mend_keeping_nul(json: &str) -> Cow<'_, str> {
    mend_strings(json, true)
}

fn mend_strings(json: &str, keeps_nul: bool) -> Cow<'_, str> {
    let bytes = json.as_bytes();
    if !json.contains("\\u") && !bytes.iter().fold(false, |found, byte| found | (*byte < b' ')) {
        return Cow::Borrowed(json);
    }
    let unit_at = |index: usize| {
        let digits = json.get(index..index + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
    };
    let mut mended = String::with_capacity(json.len());
    let (mut copied, mut index, mut in_string) = (0, 0, false);
    while let Some(&byte) = bytes.get(index) {
        let (length, replacement) = match (byte, in_string) {
            (b'"', _) => {
                in_string = !in_string;
                (1, None)
            }
            (b'\\', true) => match unit_at(index) {
                Some(0xD800..=0xDBFF) if matches!(unit_at(index + 6), Some(0xDC00..=0xDFFF)) => {
                    (12, None)
                }
                Some(0xD800..=0xDFFF) => (6, Some(0xFFFD)),
                Some(0) => (6, Some(0)),
                // This is not JSON, and taking a NUL out of the escape could make it spell another.
                None if bytes.get(index + 1) == Some(&b'u') => break,
                _ => (2, None),
            },
            (..b' ', true) => (1, Some(u16::from(byte))),
            _ => (1, None),
        };
        if let Some(unit) = replacement {
            mended.push_str(&json[copied..index]);
            if unit != 0 || keeps_nul {
                write!(mended, "\\u{unit:04x}").expect("a string takes any text");
            }
            copied = index + length;
        }
        index += length;
    }
    mended.push_str(&json[copied..]);
    Cow::Owned(mended)
}

/// Where this key comes first in an object, `Value` parses the string under it a second time.
const RESERVED_KEY: &str = "$serde_json::private::RawValue";

/// Takes out NUL, which that second parse can bring back after mending, and the reserved key,
/// which would come first once the keys are sorted and make the stored text unreadable.
pub fn storable(value: Value) -> Value {
    match value {
        Value::String(text) => without_nul(text).into(),
        Value::Array(items) => items.into_iter().map(storable).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (without_nul(key), storable(value)))
            .filter(|(key, _)| key != RESERVED_KEY)
            .collect(),
        other => other,
    }
}

/// Any JSON that a user wrote, made [`storable`].
#[derive(Default)]
pub struct UserJson(pub Value);

impl<'de> Deserialize<'de> for UserJson {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(storable).map(Self)
    }
}

impl std::ops::Deref for UserJson {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

/// Parses JSON that a user put inside a string.
pub fn parse_nested(text: &str) -> Option<Value> {
    serde_json::from_str::<UserJson>(&mend(text)).ok().map(|json| json.0)
}

/// Parses one line of a file, with an error fit to print beside its number.
pub fn parse_line<'a, T: Deserialize<'a>>(line: &'a str) -> Result<T, String> {
    serde_json::from_str(line).map_err(|error| {
        // Tracking the path costs time, so only a line that has failed is read again with it.
        let path =
            serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(line))
                .err()
                .filter(|tracked| error.is_data() && tracked.path().iter().next().is_some())
                .map_or(String::new(), |tracked| format!("{}: ", tracked.path()));
        let cause = error.to_string().replace(" at line 1 column ", " at column ");
        if error.is_data() {
            format!("{path}{cause}")
        } else if serde_json::from_str::<serde::de::IgnoredAny>(line).is_ok() {
            // Whole JSON fails so only where an enum has no key or several.
            "an event is an object with exactly one key, such as `post`; `at` goes inside that"
                .into()
        } else {
            format!("not one whole JSON object per line: {cause}")
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(json: &str) -> String {
        serde_json::from_str(&mend(json)).unwrap()
    }

    #[test]
    fn nul_cannot_hide_under_the_reserved_key() {
        let hidden = r#"{"a": {"$serde_json::private::RawValue": "[\"x\\u0000y\"]"}}"#;
        assert_eq!(parse_nested(hidden), Some(serde_json::json!({"a": ["xy"]})));
    }

    #[test]
    fn oddities_are_mended_and_all_else_is_kept() {
        assert_eq!(read(r#""a\u0000b""#), "ab");
        assert_eq!(read(r#""\ud83d!\ude00\ud83d\ude00""#), "\u{fffd}!\u{fffd}😀");
        assert_eq!(read("\"two\nlines\0\""), "two\nlines");
        assert_eq!(read(r#""\\u0000 \"é\u00e9""#), "\\u0000 \"éé");
        assert_eq!(mend("{\n\t\"a\": \"\\é\\u12"), "{\n\t\"a\": \"\\é\\u12");
    }

    #[test]
    fn the_reserved_key_is_not_stored() {
        let later = r#"{"a": 1, "$serde_json::private::RawValue": "2"}"#;
        assert_eq!(parse_nested(later), Some(serde_json::json!({"a": 1})));
    }

    #[test]
    fn a_broken_escape_stays_broken() {
        for json in [r#""\u00\u000000""#, "\"\\u00\x0000\"", r#""\ud83\u0000a""#, r#""\u+000""#] {
            assert_eq!(mend(json), json);
        }
    }
}
