//! Decoding each wire format into [`Event`]s, and following the live ones. Nothing here writes a table.

pub mod app;
pub mod bluesky;
pub mod hive;
pub mod lines;
pub mod live;
pub mod status;
mod submitter;

use feedloom_entity::Network;

use crate::event::{Event, Reason};

/// Long records end a submission early, which bounds the memory that a full queue takes.
pub const BYTES_PER_SUBMISSION: usize = 512 << 10;

/// The formats of files. All but a repository have one JSON value per line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// An app's own events
    Events,
    /// Hive blocks, history entries, or arrays of history entries
    Hive,
    /// The same, from Steem
    Steem,
    /// Bluesky's Jetstream, in either protocol
    Jetstream,
    /// A Bluesky repository's export
    Car,
}

/// What some lines held.
#[derive(Debug, Default)]
pub struct Decoded {
    pub events: Vec<Event>,
    /// Invalid user content inside well-formed lines.
    pub rejected: Vec<Reason>,
}

pub trait Decoder: Send {
    /// Decodes one line. An error says why the line as a whole cannot be read.
    fn decode(&mut self, line: &str, into: &mut Decoded) -> Result<(), String>;

    /// Gives up whatever was held back for the sake of the next line.
    fn finish(&mut self, _into: &mut Decoded) {}
}

impl Format {
    pub fn network(self) -> Network {
        match self {
            Self::Events => Network::App,
            Self::Hive => Network::Hive,
            Self::Steem => Network::Steem,
            Self::Jetstream | Self::Car => Network::Bluesky,
        }
    }

    /// `None` for a format that has no lines.
    pub fn decoder(self) -> Option<Box<dyn Decoder>> {
        Some(match self {
            Self::Events => Box::new(app::AppDecoder),
            Self::Hive | Self::Steem => Box::new(hive::ChainDecoder::new(self.network())),
            Self::Jetstream => Box::new(bluesky::JetstreamDecoder),
            Self::Car => return None,
        })
    }
}
