//! An account, created by the first event that names it.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::label::Verdict;
use crate::{Network, Packed};

#[derive(Clone, Debug, Default, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "account")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: i64,
    #[sea_orm(unique)]
    pub reference: String,
    pub network: Network,
    /// The handle without letter case, for looking up what people type.
    pub name_key: Option<String>,
    /// A DID's handle, once it has been looked up.
    pub handle: Option<String>,
    /// When that look-up began, or when it was last known to be out of date.
    pub handle_version: Option<i64>,
    /// When to look the DID up next.
    pub look_up_at: Option<i64>,
    /// How many look-ups in a row have failed.
    pub failed_look_ups: i64,
    pub profile: Packed<Option<Profile>>,
    pub profile_version: Option<i64>,
    /// A label removes the profile's record.
    pub profile_removed: bool,
    /// From a chain account's older metadata, which is shown while its posting metadata is empty.
    pub fallback_profile: Packed<Option<Profile>>,
    pub fallback_version: Option<i64>,
    /// Of the chain operation that created it, if that was seen.
    pub created_version: Option<i64>,
    /// It was named in a complete history that never created it.
    pub unborn: bool,
    /// The version at which each of its lists was last emptied, by the list's table.
    pub resets: Packed<Vec<(String, i64)>>,
    pub inactive: bool,
    pub status_version: Option<i64>,
    /// Its records of an older version no longer exist.
    pub void_before: Option<i64>,
    /// When word of that came. A resync sends the records again at that very time.
    pub voided_at: Option<i64>,
    /// When it was last deleted.
    pub erased_at: Option<i64>,
    /// Retention leaves its posts alone.
    pub backfilled: bool,
    pub labels: Packed<Vec<Verdict>>,
    /// When the first of the active labels lapses.
    pub labels_expire_at: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    pub display_name: Option<String>,
    pub bio: Option<String>,
    pub avatar_url: Option<String>,
    pub banner_url: Option<String>,
    pub location: Option<String>,
    pub website: Option<String>,
}

impl Profile {
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        let Self { display_name, bio, avatar_url, banner_url, location, website } = self;
        [display_name, bio, avatar_url, banner_url, location, website].into_iter().flatten()
    }
}

impl Model {
    pub fn shown_profile(&self) -> Option<&Profile> {
        self.profile.as_ref().or(self.fallback_profile.as_ref()).filter(|_| !self.profile_removed)
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
