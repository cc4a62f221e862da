//! The table of each entity.

use std::sync::LazyLock;

use feedloom_entity::link::{self, Link};
use feedloom_entity::{
    account, account_tally, action, ad, ad_settings, change, commit_log, community, community_role,
    era, feed_entry, head, import_run, label, label_account, past_entry, post, post_content,
    post_tally, renown, settlement, source, topic,
};

use super::{Error, Result, Session, Table};
use crate::event::LinkKind;

macro_rules! tables {
    ($($name:ident: $($module:ident)::+ $(as $row:ty)?;)*) => {
        $(tables!(@one $name, $($module)::+ $(, $row)?);)*

        /// Returns how many rows it copied.
        pub async fn copy_all(source: &Session, target: &Session) -> Result<usize> {
            Ok([$(Box::pin($name.copy(source, target)).await?),*].iter().sum())
        }
    };
    (@one $name:ident, $($module:ident)::+) => {
        tables!(@one $name, $($module)::+, $($module)::+::Model);
    };
    (@one $name:ident, $($module:ident)::+, $row:ty) => {
        pub static $name: LazyLock<Table<$row>> = LazyLock::new(|| Table::of($($module)::+::Entity));
    };
}

tables! {
    ACCOUNTS: account;
    ACCOUNT_TALLIES: account_tally;
    RENOWNS: renown;
    POSTS: post;
    CONTENTS: post_content;
    POST_TALLIES: post_tally;
    VOTES: link::vote as Link;
    STAKES: link::stake as Link;
    REPOSTS: link::repost as Link;
    FOLLOWS: link::follow as Link;
    MUTES: link::mute as Link;
    BLOCKS: link::block as Link;
    BLACKLISTS: link::blacklist as Link;
    MUTE_FOLLOWS: link::mute_follow as Link;
    BLACKLIST_FOLLOWS: link::blacklist_follow as Link;
    SUBSCRIPTIONS: link::subscription as Link;
    COMMUNITIES: community;
    ROLES: community_role;
    ADS: ad;
    AD_SETTINGS: ad_settings;
    TOPICS: topic;
    ENTRIES: feed_entry;
    PAST_ENTRIES: past_entry;
    LABELS: label;
    LABEL_ACCOUNTS: label_account;
    ACTIONS: action;
    CHANGES: change;
    COMMITS: commit_log;
    ERAS: era;
    HEAD: head;
    SETTLEMENTS: settlement;
    SOURCES: source;
    IMPORT_RUNS: import_run;
}

pub fn links(kind: LinkKind) -> &'static Table<Link> {
    match kind {
        LinkKind::Vote => &VOTES,
        LinkKind::Stake => &STAKES,
        LinkKind::Repost => &REPOSTS,
        LinkKind::Follow => &FOLLOWS,
        LinkKind::Mute => &MUTES,
        LinkKind::Block => &BLOCKS,
        LinkKind::Blacklist => &BLACKLISTS,
        LinkKind::MuteFollow => &MUTE_FOLLOWS,
        LinkKind::BlacklistFollow => &BLACKLIST_FOLLOWS,
        LinkKind::Subscription => &SUBSCRIPTIONS,
    }
}

pub async fn head(session: &Session) -> Result<head::Model> {
    HEAD.find(session, "TRUE", Vec::new())
        .await?
        .pop()
        .ok_or_else(|| Error::corrupt("the head row is missing"))
}

pub async fn source(session: &Session, name: &str) -> Result<Option<source::Model>> {
    Ok(SOURCES.find(session, "name = $1", vec![name.into()]).await?.pop())
}

/// What each commit after `after` touched, up to `through`. `None` if some are no longer logged.
pub async fn touched(
    session: &Session,
    after: i64,
    through: i64,
) -> Result<Option<Vec<commit_log::Touched>>> {
    let rows = COMMITS
        .find(session, "id > $1 AND id <= $2 ORDER BY id", vec![after.into(), through.into()])
        .await?;
    Ok((rows.len() as i64 == through - after)
        .then(|| rows.into_iter().map(|row| row.touched.0).collect()))
}
