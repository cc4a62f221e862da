//! Finding accounts by the start of a name: one list, in which an entry's place spells the name.

use feedloom_entity::{account, feed_entry};

use super::lists::ListKind;
use crate::text::words::words;

/// A display name is found from each of its first words.
const MAX_STARTS: usize = 12;
const MAX_NAME_BYTES: usize = 256;
/// Two integers hold this much of a name. The rest is compared when reading.
const PLACE_BYTES: usize = 16;

pub fn list() -> i64 {
    ListKind::AccountNames.of(0)
}

/// A name, or the start of one, in the form in which they are compared.
pub fn plain(name: &str) -> String {
    words(&name[..name.floor_char_boundary(MAX_NAME_BYTES)]).join(" ")
}

/// The handle, and the display name from each word on.
pub fn names(account: &account::Model) -> Vec<String> {
    let shown = account
        .shown_profile()
        .and_then(|it| it.display_name.as_deref())
        .map(plain)
        .unwrap_or_default();
    let starts = [0].into_iter().chain(shown.match_indices(' ').map(|(space, _)| space + 1));
    let names = starts.take(MAX_STARTS).map(|start| shown[start..].to_owned());
    names.chain(account.name_key.as_deref().map(plain)).filter(|name| !name.is_empty()).collect()
}

/// The rank and time of a name that is padded with `fill`. Lists run downward, so it is inverted.
pub fn place(name: &str, fill: u8) -> (i64, i64) {
    let mut bytes = [fill; PLACE_BYTES];
    bytes.iter_mut().zip(name.bytes()).for_each(|(slot, byte)| *slot = byte);
    let inverted = !u128::from_be_bytes(bytes);
    let signed = |half: u64| half.cast_signed() ^ i64::MIN;
    (signed((inverted >> u64::BITS) as u64), signed(inverted as u64))
}

pub fn entries(account: &account::Model) -> Vec<feed_entry::Model> {
    let mut places: Vec<_> = names(account).iter().map(|name| place(name, 0)).collect();
    places.sort_unstable();
    places.dedup();
    let entry = |(rank, at)| feed_entry::Model {
        list: list(),
        rank,
        at,
        serial: account.id,
        post: account.id,
        since: 0,
    };
    places.into_iter().map(entry).collect()
}
