use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

/// Where an account or post comes from.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    EnumIter,
    DeriveActiveEnum,
    Serialize,
    Deserialize,
)]
#[sea_orm(rs_type = "i16", db_type = "SmallInteger")]
pub enum Network {
    #[default]
    App = 0,
    Hive = 1,
    Steem = 2,
    Bluesky = 3,
}

impl Network {
    pub const ALL: [Self; 4] = [Self::App, Self::Hive, Self::Steem, Self::Bluesky];

    /// Hive and Steem share their operations and most of their rules.
    pub fn is_chain(self) -> bool {
        matches!(self, Self::Hive | Self::Steem)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::App => "app",
            Self::Hive => "hive",
            Self::Steem => "steem",
            Self::Bluesky => "bluesky",
        }
    }
}
