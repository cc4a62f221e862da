//! A labeler's messages, and the signed labels in them.

use feedloom_entity::Network;
use feedloom_entity::label::SubjectKind;
use shrike::cbor::{Value, encode_value};
use shrike::crypto::{Signature, VerifyingKey};

use crate::event::{Action, Event, Label, Reason};
use crate::outbound::Fault;
use crate::source::bluesky::event_stream::{self, field, text};
use crate::source::bluesky::syntax::{AtUri, is_did};
use crate::text::without_nul;
use crate::time::{self, Micros};

/// A signature covers these, exactly as they were received.
const SIGNED_FIELDS: [&str; 8] = ["ver", "src", "uri", "cid", "val", "neg", "cts", "exp"];
const MAX_VALUE_BYTES: usize = 128;
const MAX_CID_BYTES: usize = 256;

pub enum Message {
    Labels { seq: i64, labels: Vec<Result<Signed, Reason>> },
    OutdatedCursor,
    Other,
}

pub struct Signed {
    pub event: Event,
    pub is_verified: bool,
    content: Vec<u8>,
    signature: Signature,
}

impl Message {
    pub fn decode(bytes: &[u8], labeler: &str, received: Micros) -> Result<Self, Fault> {
        let Some((kind, body)) = event_stream::decode(bytes, &["#labels", "#info"])? else {
            return Ok(Self::Other);
        };
        match (kind, field(&body, "seq"), field(&body, "labels")) {
            ("#info", ..) if text(&body, "name") == Some("OutdatedCursor") => {
                Ok(Self::OutdatedCursor)
            }
            ("#info", ..) => Ok(Self::Other),
            (_, Some(Value::Unsigned(seq)), Some(Value::Array(labels)))
                if let Ok(seq) = i64::try_from(*seq) =>
            {
                let labels =
                    labels.iter().map(|label| Signed::decode(label, labeler, seq, received));
                Ok(Self::Labels { seq, labels: labels.collect() })
            }
            _ => Err(Fault::unusable("it sent labels without a seq")),
        }
    }

    /// Tries `key` on each label that no key has verified. Returns whether all are verified now.
    pub fn verify(&mut self, key: &dyn VerifyingKey) -> bool {
        let Self::Labels { labels, .. } = self else { return true };
        for label in labels.iter_mut().flatten().filter(|label| !label.is_verified) {
            label.is_verified = key.verify(&label.content, &label.signature).is_ok();
        }
        labels.iter().flatten().all(|label| label.is_verified)
    }
}

impl Signed {
    fn decode(label: &Value, labeler: &str, seq: i64, received: Micros) -> Result<Self, Reason> {
        const MALFORMED: Reason = "a malformed label";
        if text(label, "src").ok_or(MALFORMED)? != labeler {
            return Err("a label from another source");
        }
        let event = read(label, labeler, seq, received).ok_or(MALFORMED)?;
        let (Value::Map(fields), Some(Value::Bytes(signature))) = (label, field(label, "sig"))
        else {
            return Err("a label with no signature");
        };
        let signature = Signature::from_bytes((*signature).try_into().map_err(|_| BAD_SIGNATURE)?);
        let signed =
            fields.iter().filter(|(name, _)| SIGNED_FIELDS.contains(name)).cloned().collect();
        let content = encode_value(&Value::Map(signed)).map_err(|_| MALFORMED)?;
        Ok(Self { event, is_verified: false, content, signature })
    }
}

pub const BAD_SIGNATURE: Reason = "a label with a bad signature";

fn read(label: &Value, labeler: &str, seq: i64, received: Micros) -> Option<Event> {
    let optional = |name| field(label, name).map_or(Some(None), |_| text(label, name).map(Some));
    let negated = match (field(label, "ver"), field(label, "neg")) {
        (None | Some(Value::Unsigned(1)), None) => false,
        (None | Some(Value::Unsigned(1)), Some(Value::Bool(negated))) => *negated,
        _ => return None,
    };
    let (subject_kind, subject) = subject(text(label, "uri")?)?;
    let (value, cid) = (without_nul(text(label, "val")?.to_owned()), optional("cid")?);
    if !(1..=MAX_VALUE_BYTES).contains(&value.len())
        || cid.is_some_and(|it| it.len() > MAX_CID_BYTES)
    {
        return None;
    }
    let signed_at = time::parse(text(label, "cts")?)?;
    let at = signed_at.min(received);
    let label = Label {
        labeler: labeler.to_owned(),
        seq,
        signed_at,
        precedence: (at, seq),
        subject_kind,
        subject: subject.to_owned(),
        value,
        negated,
        cid: cid.map(|cid| without_nul(cid.to_owned())),
        expires_at: optional("exp")?.map_or(Some(None), |expiry| time::parse(expiry).map(Some))?,
        ..Default::default()
    };
    Some(Event::new(Network::Bluesky, at, seq, Action::Label(Box::new(label))))
}

/// An account, or one of its records.
fn subject(uri: &str) -> Option<(SubjectKind, &str)> {
    let named = uri.strip_prefix("at://").unwrap_or(uri);
    match named.split_once('/') {
        None => is_did(named).then_some((SubjectKind::Account, named)),
        Some((did, _)) => (is_did(did) && AtUri::try_from(uri.to_owned()).is_ok())
            .then_some((SubjectKind::Post, uri)),
    }
}
