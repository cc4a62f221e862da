//! Arguments that many fields share.

use std::borrow::Cow;

use async_graphql::parser::types::Field;
use async_graphql::registry::{MetaType, Registry};
use async_graphql::{
    ContextSelectionSet, Enum, InputObject, OutputType, Positioned, ServerResult, Value,
};

use crate::feeds;
use crate::time::{self, DateTime, Micros};

/// Where an account or a post comes from.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "feedloom_entity::Network")]
pub enum Network {
    /// Your own app, through `publish` or `import`.
    App,
    /// The Hive blockchain.
    Hive,
    /// The Steem blockchain.
    Steem,
    /// Bluesky and the rest of the AT Protocol.
    Bluesky,
}

/// The order of a feed.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
pub enum FeedSort {
    /// Newest first.
    New,
    /// By engagement and age: ten times the engagement is worth 2.8 hours.
    Hot,
    /// By engagement and age: ten times the engagement is worth 2.8 days.
    Trending,
    /// By engagement alone, weighted by the renown of whoever gave it.
    Top,
}

impl From<FeedSort> for feeds::Sort {
    fn from(sort: FeedSort) -> Self {
        match sort {
            FeedSort::New => Self::New,
            FeedSort::Hot => Self::Hot,
            FeedSort::Trending => Self::Trending,
            FeedSort::Top => Self::Top,
        }
    }
}

/// The order of a post's replies.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "feeds::ReplySort")]
pub enum ReplySort {
    /// Newest first.
    New,
    /// Oldest first.
    Old,
    /// As the `TOP` sort of a feed.
    Top,
}

/// Narrows a feed. It applies before the page is cut, so pages stay full.
#[derive(Default, InputObject)]
pub struct FeedFilter {
    /// Only posts from this network.
    network: Option<Network>,
    /// Only posts in this language, in any regional variant.
    language: Option<String>,
    /// Leaves out posts with any of these labels. The default is `porn` and `community-muted`; `[]` shows all.
    hide_labels: Option<Vec<String>>,
}

pub fn time(at: Option<DateTime>) -> Micros {
    at.map_or_else(time::now, |at| at.0)
}

pub fn filter(filter: Option<FeedFilter>) -> feeds::Filter {
    let FeedFilter { network, language, hide_labels } = filter.unwrap_or_default();
    feeds::Filter { network: network.map(Into::into), language, hide_labels }
}

fn shared_description(argument: &str) -> Option<&'static str> {
    Some(match argument {
        "first" => "How many items to take from the start: 20 by default, and 100 at most.",
        "after" => "Only items after this cursor.",
        "last" => "How many items to take from the end, in place of `first`.",
        "before" => "Only items before this cursor.",
        "filter" => "Narrows the feed.",
        "at" => "The time as of which to judge. The default is now.",
        "kinds" => "Only these kinds. The default is all.",
        "sort" => "The order.",
        "account" => "An account's reference, or a name that only one account has.",
        _ => return None,
    })
}

/// Registering this after the roots describes each shared argument that has no description of its
/// own, so that the text is written once. It adds no type to the schema.
pub struct SharedDescriptions;

impl OutputType for SharedDescriptions {
    fn type_name() -> Cow<'static, str> {
        Cow::Borrowed("SharedDescriptions")
    }

    fn create_type_info(registry: &mut Registry) -> String {
        for ty in registry.types.values_mut() {
            let MetaType::Object { fields, .. } = ty else { continue };
            for (name, argument) in fields.values_mut().flat_map(|field| &mut field.args) {
                argument.description =
                    argument.description.take().or(shared_description(name).map(str::to_owned));
            }
        }
        Self::qualified_type_name()
    }

    async fn resolve(
        &self,
        _: &ContextSelectionSet<'_>,
        _: &Positioned<Field>,
    ) -> ServerResult<Value> {
        unreachable!("no field has this type")
    }
}
