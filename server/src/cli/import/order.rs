//! Noticing blocks that come after later ones, in this import or an earlier one.

use feedloom_entity::{Network, source};

use crate::event::ChainPosition;
use crate::index::Checkpoint;
use crate::store::{Result, Session, tables};

pub struct ChainOrder {
    /// The highest block imported.
    highest: source::Model,
    /// The block being read is lower than that.
    pub is_behind: bool,
}

impl ChainOrder {
    /// `None` for a network that is not a chain.
    pub async fn load(session: &Session, network: Network) -> Result<Option<Self>> {
        if !network.is_chain() {
            return Ok(None);
        }
        let name = format!("{} import", network.name());
        let stored = tables::source(session, &name).await?;
        Ok(Some(Self {
            highest: stored.unwrap_or(source::Model { name, ..Default::default() }),
            is_behind: false,
        }))
    }

    /// Whether an event of this version would change [`ChainOrder::is_behind`].
    pub fn turns_at(&self, version: i64) -> bool {
        self.is_behind != (ChainPosition::block_of(version) < self.highest.position)
    }

    pub fn reach(&mut self, version: i64) {
        self.is_behind ^= self.turns_at(version);
        self.highest.position = self.highest.position.max(ChainPosition::block_of(version));
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint::Position(self.highest.clone())
    }
}
