//! Writing a response as JSON, with the parts that are JSON already left as they are.

use std::io::{self, Write};

use async_graphql::Value;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// No field and no user's JSON gives bytes, so they can stand for text that is ready.
pub(super) fn ready(json: impl Into<Vec<u8>>) -> Value {
    Value::Binary(json.into().into())
}

struct KeepReady;

impl Formatter for KeepReady {
    fn write_byte_array<W: Write + ?Sized>(
        &mut self,
        writer: &mut W,
        json: &[u8],
    ) -> io::Result<()> {
        writer.write_all(json)
    }
}

pub fn write_json(response: &impl Serialize, expected_bytes: usize) -> Vec<u8> {
    let mut serializer = Serializer::with_formatter(Vec::with_capacity(expected_bytes), KeepReady);
    response.serialize(&mut serializer).expect("GraphQL values always serialize");
    serializer.into_inner()
}

pub fn json_text(response: &impl Serialize) -> String {
    String::from_utf8(write_json(response, 512)).expect("JSON is UTF-8")
}
