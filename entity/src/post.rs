//! A post's reference and its place in threads and lists.
//!
//! The row outlives the post: it is a placeholder before the post arrives and a tombstone after.
//! Only retention removes it. Any other record that a label names also gets a placeholder here.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::label::Verdict;
use crate::{Network, Packed};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, DeriveEntityModel)]
#[sea_orm(table_name = "post")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: i64,
    #[sea_orm(unique)]
    pub reference: String,
    pub network: Network,
    pub state: State,
    /// Of the last operation applied.
    pub version: Option<i64>,
    /// A digest of the CID of a Bluesky post's record.
    pub cid: Option<i64>,
    /// Of the operation that made the post.
    pub created_version: Option<i64>,
    /// Of the last deletion or undelete. Older votes and reposts belong to the post that was deleted.
    pub cleared_version: Option<i64>,
    /// Counts creations, so a post made again under the same reference gets a new one.
    pub serial: i64,
    pub author: Option<i64>,
    pub parent: Option<i64>,
    pub parent_author: Option<i64>,
    /// The parent is one of this post's own descendants, so the post does not hang under it.
    pub closes_cycle: bool,
    /// The highest post above it that is known.
    pub root: Option<i64>,
    pub quoted: Option<i64>,
    pub quoted_author: Option<i64>,
    pub has_media: bool,
    /// It is a sponsored post, and so in no ordinary list.
    pub is_ad: bool,
    pub depth: i64,
    pub category: Option<String>,
    pub community: Option<i64>,
    pub created_at: i64,
    /// Retention looks at the row once this time is too old. `None` keeps it for good.
    pub aging_since: Option<i64>,
    pub languages: Packed<Vec<String>>,
    pub topics: Packed<Topics>,
    /// The chain has paid the post out, which ends its ranking.
    pub paid_out: bool,
    pub labels: Packed<Vec<Verdict>>,
    /// When the first of the active labels lapses.
    pub labels_expire_at: Option<i64>,
    /// Whether counts and subscribers treat the post as visible.
    pub shown: bool,
    /// No viewer at all may see it.
    pub withheld: bool,
    /// The commit that last made it `shown`, if any has.
    pub shown_since: Option<i64>,
    /// Its own and its author's label values, as subscribers last heard them.
    pub shown_labels: Packed<Vec<String>>,
    /// Ranking points given to the parent.
    pub reply_points: i64,
    /// Ranking points given to the quoted post.
    pub quote_points: i64,
    /// What its author's engagement weighed when it was made.
    pub weight: i64,
    /// The points given to each at that weight, for `TOP`.
    pub reply_merit: i64,
    pub quote_merit: i64,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, EnumIter, DeriveActiveEnum,
)]
#[sea_orm(rs_type = "i16", db_type = "SmallInteger")]
pub enum State {
    #[default]
    Placeholder = 0,
    Live = 1,
    Deleted = 2,
}

/// Ids of the topics whose lists hold a post.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Topics {
    /// Listed by time, hot, trending and recommended: the network and languages.
    pub global: Vec<i64>,
    /// Listed by time, hot, trending and top: the category, community and tags.
    pub named: Vec<i64>,
    /// Listed by time only: mentions.
    pub timed: Vec<i64>,
}

impl Model {
    pub fn is_live(&self) -> bool {
        self.state == State::Live
    }

    /// Whether it belongs in lists and search, visible or not.
    pub fn is_listable(&self) -> bool {
        self.is_live() && !self.is_ad
    }

    /// Whether they hold it. They drop a post that nobody may see, so that their pages need not skip it.
    pub fn is_in_lists(&self) -> bool {
        self.is_listable() && !self.withheld
    }

    /// It went with its author's other records, and not by a deletion of its own. If it is sent
    /// again it is the same post.
    pub fn is_withdrawn(&self) -> bool {
        self.state == State::Deleted && self.cleared_version < self.version
    }

    /// The post that this one is counted and listed under.
    pub fn hangs_under(&self) -> Option<i64> {
        self.parent.filter(|_| !self.closes_cycle)
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
