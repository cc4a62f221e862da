//! State from before the first block that we saw, as Hivemind serves it through a node.

use anyhow::{Context, Error, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Nodes;
use crate::event::{
    Action, ChainPosition, CommunitySnapshot, Event, FULL_STRENGTH, LinkKind, Properties,
};
use crate::reference;
use crate::rules::reputation;
use crate::source::hive::custom_json::is_account_name;
use crate::source::hive::{community, metadata};
use crate::text::json::storable;
use crate::time::Micros;

const PAGE: usize = 1000;
/// Hivemind lists no more of one account's follows than this.
const MAX_LISTED: usize = 10_000;
/// Far above any community's. It only stops a node that pages without end.
const MAX_ROLES: usize = 1_000_000;
/// Hivemind trails its node. Dating a snapshot this far back lets the operations in between apply.
const HIVEMIND_LAG_BLOCKS: u32 = 100;

pub struct Backfill<'a> {
    nodes: &'a Nodes,
    block: u32,
    version: i64,
    at: Micros,
}

/// What a node knows of one account.
#[derive(Default)]
pub struct Fetched {
    pub events: Vec<Event>,
    pub follows: Vec<String>,
    pub mutes: usize,
    /// Set for a community.
    pub roles: Option<usize>,
    /// A list was longer than the node will tell.
    pub is_partial: bool,
}

impl<'a> Backfill<'a> {
    pub async fn begin(nodes: &'a Nodes) -> anyhow::Result<Self> {
        let head = nodes.try_each(1, async |node| node.head().await).await?.map_err(Error::msg)?;
        let block = head.irreversible.saturating_sub(HIVEMIND_LAG_BLOCKS).max(1);
        Ok(Self {
            nodes,
            block,
            version: ChainPosition { block, transaction: u16::MAX, operation: u16::MAX }.version(),
            at: head.time,
        })
    }

    /// The account's profile, follows and mutes, and its community if it owns one.
    pub async fn account(&self, name: &str) -> anyhow::Result<Fetched> {
        ensure!(is_account_name(name), "{name:?} is not an account's name");
        let account = reference::of(self.nodes.network, name);
        let described: Value = self.call("bridge.get_profile", json!({ "account": name })).await?;
        let mut actions = vec![
            Action::Backfill { account: account.clone() },
            Action::profile(account.clone(), metadata::profile_in(&described["metadata"])),
        ];
        actions.extend(described["reputation"].as_f64().map(|shown| Action::Reputation {
            account: account.clone(),
            raw: reputation::raw(shown),
        }));

        let mut fetched = Fetched::default();
        let mut resets = Vec::new();
        for (kind, list) in [(LinkKind::Follow, "blog"), (LinkKind::Mute, "ignore")] {
            let names = self.listed(name, list).await?;
            let link = |target: &String| {
                Action::link(
                    kind,
                    account.clone(),
                    reference::of(self.nodes.network, target),
                    FULL_STRENGTH,
                )
            };
            actions.extend(names.iter().map(link));
            // Whatever is not on a whole list has been undone.
            resets.extend(
                (names.len() < MAX_LISTED).then(|| Action::Reset { actor: account.clone(), kind }),
            );
            fetched.is_partial |= names.len() >= MAX_LISTED;
            if kind == LinkKind::Follow {
                fetched.follows = names
            } else {
                fetched.mutes = names.len()
            }
        }
        // An account made before communities existed can have the name of one.
        if reference::community_kind(&account).is_some()
            && let Ok(described) = self.ask("bridge.get_community", json!({ "name": name })).await?
        {
            let snapshot = self.community(name, account, described).await?;
            fetched.roles = Some(snapshot.roles.len());
            actions.push(Action::Community(Box::new(snapshot)));
        }

        // The resets come last and are a step older, so that links we had keep their times.
        let event = |version, action| Event::new(self.nodes.network, self.at, version, action);
        fetched.events.extend(actions.into_iter().map(|action| event(self.version, action)));
        fetched.events.extend(resets.into_iter().map(|reset| event(self.version - 1, reset)));
        Ok(fetched)
    }

    async fn listed(&self, account: &str, list: &str) -> anyhow::Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Row {
            following: String,
        }
        let rows = self
            .pages(
                "condenser_api.get_following",
                MAX_LISTED,
                |row: &Row| &row.following,
                |start| json!([account, start, list, PAGE]),
            )
            .await?;
        Ok(rows.into_iter().map(|row| row.following).collect())
    }

    async fn community(
        &self,
        name: &str,
        community: String,
        described: Value,
    ) -> anyhow::Result<CommunitySnapshot> {
        let text = |key| Some(described[key].as_str().unwrap_or_default().to_owned());
        let properties = Properties {
            kind: community::kind(&described["type_id"]),
            // Hivemind shows the name in place of a title that was never set.
            title: text("title").filter(|title| !title.starts_with('@')),
            about: text("about"),
            description: text("description"),
            rules: text("flag_text"),
            language: text("lang"),
            nsfw: described["is_nsfw"].as_bool(),
            settings: Some(&described["settings"])
                .filter(|settings| settings.is_object())
                .map(|settings| storable(settings.clone()).to_string()),
        };
        type Row = (String, String, Option<String>);
        let page = |last: &str| json!({ "community": name, "last": last, "limit": PAGE });
        let role = |(account, role, title): Row| {
            let role = community::role(&role)
                .with_context(|| format!("the node gave an unknown role, {role:?}"))?;
            Ok((reference::of(self.nodes.network, &account), role, title.unwrap_or_default()))
        };
        let roles =
            self.pages("bridge.list_community_roles", MAX_ROLES, |row: &Row| &row.0, page).await?;
        Ok(CommunitySnapshot {
            community,
            properties,
            roles: roles.into_iter().map(role).collect::<anyhow::Result<_>>()?,
        })
    }

    /// Pages through a list in which each page starts after a name.
    async fn pages<T: DeserializeOwned>(
        &self,
        method: &str,
        most: usize,
        name: fn(&T) -> &String,
        parameters: impl Fn(&str) -> Value,
    ) -> anyhow::Result<Vec<T>> {
        let mut rows = Vec::new();
        loop {
            let page: Vec<T> =
                self.call(method, parameters(rows.last().map_or("", |row| name(row)))).await?;
            let is_last = page.len() < PAGE;
            rows.extend(page);
            if is_last || rows.len() >= most {
                return Ok(rows);
            }
        }
    }

    async fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        parameters: Value,
    ) -> anyhow::Result<T> {
        self.ask(method, parameters).await?.map_err(Error::msg)
    }

    /// A node that is behind the snapshot would undo what it has not seen, so it is not asked.
    async fn ask<T: DeserializeOwned>(
        &self,
        method: &str,
        parameters: Value,
    ) -> anyhow::Result<Result<T, String>> {
        self.nodes
            .try_each(self.block, async |node| node.call(method, parameters.clone()).await)
            .await
    }
}
