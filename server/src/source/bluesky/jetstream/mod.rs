//! Bluesky's Jetstream, in its legacy and its second protocol.

mod follower;
mod frames;
mod host;
mod resume;
mod scope;

pub use follower::Follower;
pub use frames::JetstreamDecoder;
pub use host::{Host, PUBLIC_HOSTS};
