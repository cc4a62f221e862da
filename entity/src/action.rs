//! Something that a rule asks to be done about a label. Rows are both the queue and its record.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "action")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: i64,
    /// The row of the label log.
    pub label: i64,
    pub change: Change,
    pub kind: Kind,
    /// The tag, the address or the webhook's name. Empty for a takedown.
    pub target: String,
    /// The reference of the account concerned. Empty if the label came before its post.
    pub account: String,
    pub state: State,
    pub queued_at: i64,
    pub due_at: i64,
    pub attempts: i64,
    /// When a takedown or a tag was last about to be sent. It may not have arrived.
    pub issued_at: Option<i64>,
    /// The admin has let it pass the cap.
    pub is_released: bool,
    /// The last error, or why it was not needed.
    pub detail: Option<String>,
}

/// What happened to the label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumIter, DeriveActiveEnum)]
#[sea_orm(rs_type = "i16", db_type = "SmallInteger")]
pub enum Change {
    #[default]
    Applied = 0,
    Negated = 1,
    Expired = 2,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumIter, DeriveActiveEnum)]
#[sea_orm(rs_type = "i16", db_type = "SmallInteger")]
pub enum Kind {
    #[default]
    Takedown = 0,
    Tag = 1,
    Email = 2,
    Webhook = 3,
}

/// Indexes and queries rely on the open states being those up to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumIter, DeriveActiveEnum)]
#[sea_orm(rs_type = "i16", db_type = "SmallInteger")]
pub enum State {
    #[default]
    Pending = 0,
    Failing = 1,
    Held = 2,
    Done = 3,
    Skipped = 4,
    DryRun = 5,
    Dismissed = 6,
}

impl Change {
    pub fn name(self) -> &'static str {
        match self {
            Self::Applied => "applied",
            Self::Negated => "negated",
            Self::Expired => "expired",
        }
    }
}

impl Kind {
    /// It leaves something in place until the label ends, where the others only tell of it.
    pub fn is_lasting(self) -> bool {
        matches!(self, Self::Takedown | Self::Tag)
    }
}

impl State {
    /// It will be run.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Failing)
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
