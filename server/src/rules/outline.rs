//! The few facts that decide whether a post is shown.

use feedloom_entity::label::Verdict;
use feedloom_entity::{Network, post};
use serde::{Deserialize, Serialize};

/// All that the visibility rule, a filter and the pager ask of a post's row, so that a page which
/// reuses the post's JSON unpacks nothing else. Each field is that of [`post::Model`].
#[derive(Serialize, Deserialize)]
pub struct Outline {
    pub id: i64,
    pub serial: i64,
    pub network: Network,
    pub state: post::State,
    pub version: Option<i64>,
    pub author: Option<i64>,
    pub parent: Option<i64>,
    pub community: Option<i64>,
    pub created_at: i64,
    pub is_ad: bool,
    /// `None` while it is not `shown`.
    pub shown_since: Option<i64>,
    pub languages: Vec<String>,
    pub labels: Vec<Verdict>,
}

impl From<&post::Model> for Outline {
    fn from(row: &post::Model) -> Self {
        Self {
            id: row.id,
            serial: row.serial,
            network: row.network,
            state: row.state,
            version: row.version,
            author: row.author,
            parent: row.parent,
            community: row.community,
            created_at: row.created_at,
            is_ad: row.is_ad,
            shown_since: row.shown_since.filter(|_| row.shown),
            languages: row.languages.to_vec(),
            labels: row.labels.to_vec(),
        }
    }
}
