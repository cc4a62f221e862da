//! Bluesky and the rest of the AT Protocol: records, the streams that carry them, and identities.

mod backfill;
pub mod event_stream;
mod fetch;
mod identity;
mod jetstream;
mod labeler;
mod records;
mod repository;
mod syntax;

pub use backfill::{Backfill, Fetched};
pub use identity::{Directory, DirectorySettings, Resolver};
pub use jetstream::{Follower, Host, JetstreamDecoder, PUBLIC_HOSTS};
pub use labeler::{Labeler, Message as LabelerMessage};
pub use repository::Repository;
pub use syntax::{AccountName, Did};
