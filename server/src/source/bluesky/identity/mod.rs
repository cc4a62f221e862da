//! Who a DID is: its document, its handle and its hosts.

mod directory;
mod document;
mod resolver;
mod strangers;

use feedloom_entity::Network;

pub use self::directory::{Directory, DirectorySettings};
pub use self::document::Document;
pub use self::resolver::Resolver;
pub use self::strangers::is_loopback;
use crate::event::{Action, Event, HandleCheck, LookUp};
use crate::time::Micros;

/// The result of a look-up that began at `started`. `rest_answered` is about all but the handle.
pub fn looked_up(did: &str, started: Micros, handle: HandleCheck, rest_answered: bool) -> Event {
    let is_complete =
        rest_answered && matches!(handle, HandleCheck::Verified(_) | HandleCheck::Invalid);
    let look_up = Box::new(LookUp { account: did.to_owned(), handle, is_complete });
    Event::new(Network::Bluesky, started, started, Action::LookUp(look_up))
}
