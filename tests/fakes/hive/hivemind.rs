//! The calls that a node passes on to Hivemind.

use std::collections::{BTreeMap, BTreeSet};

use super::RpcError;
use crate::harness::{Value, json};

pub const FOLLOWING: &str = "condenser_api.get_following";
pub const PROFILE: &str = "bridge.get_profile";
pub const COMMUNITY: &str = "bridge.get_community";
pub const ROLES: &str = "bridge.list_community_roles";

const LONGEST_PAGE: u64 = 1000;
const ROLES_FROM_THE_TOP: [&str; 5] = ["owner", "admin", "mod", "member", "muted"];

#[derive(Default)]
pub struct Hivemind {
    accounts: BTreeMap<String, KnownAccount>,
    communities: BTreeMap<String, KnownCommunity>,
}

#[derive(Default)]
pub struct KnownAccount {
    display_name: String,
    about: String,
    reputation: Option<f64>,
    follows: BTreeSet<String>,
    mutes: BTreeSet<String>,
}

#[derive(Default)]
pub struct KnownCommunity {
    properties: BTreeMap<String, Value>,
    /// The role and title of each account that is not a guest.
    roles: BTreeMap<String, (&'static str, String)>,
}

impl KnownAccount {
    pub fn profile(&mut self, display_name: &str, about: &str) -> &mut Self {
        (self.display_name, self.about) = (display_name.to_owned(), about.to_owned());
        self
    }

    /// On the scale that is displayed, where a new account has 25.
    pub fn reputation(&mut self, reputation: f64) -> &mut Self {
        self.reputation = Some(reputation);
        self
    }

    pub fn follows(&mut self, names: &[impl ToString]) -> &mut Self {
        self.follows = names.iter().map(ToString::to_string).collect();
        self
    }

    pub fn mutes(&mut self, names: &[impl ToString]) -> &mut Self {
        self.mutes = names.iter().map(ToString::to_string).collect();
        self
    }
}

impl KnownCommunity {
    pub fn property(&mut self, name: &str, value: impl Into<Value>) -> &mut Self {
        self.properties.insert(name.to_owned(), value.into());
        self
    }

    pub fn role(&mut self, account: &str, role: &'static str, title: &str) -> &mut Self {
        match role {
            "guest" => self.roles.remove(account),
            _ => self.roles.insert(account.to_owned(), (role, title.to_owned())),
        };
        self
    }

    /// `[name, role, title]`, by falling role and then by name.
    fn ranked_roles(&self) -> Vec<Value> {
        let holders = |rank| self.roles.iter().filter(move |(_, (role, _))| *role == rank);
        let ranked = ROLES_FROM_THE_TOP.into_iter().flat_map(holders);
        ranked.map(|(name, (role, title))| json!([name, role, title])).collect()
    }
}

impl Hivemind {
    /// Creates the account if it is new.
    pub fn account(&mut self, name: &str) -> &mut KnownAccount {
        self.accounts.entry(name.to_owned()).or_default()
    }

    /// Creates the community if it is new, with the account that owns it.
    pub fn community(&mut self, name: &str) -> &mut KnownCommunity {
        self.account(name);
        self.communities.entry(name.to_owned()).or_default().role(name, "owner", "")
    }

    /// `None` for a method that is not Hivemind's.
    pub(super) fn answer(&self, method: &str, params: &Value) -> Option<Result<Value, RpcError>> {
        Some(match method {
            FOLLOWING => self.following(params),
            PROFILE => self.profile(text(&params["account"])),
            COMMUNITY => self.properties(text(&params["name"])),
            ROLES => self.roles(params),
            _ => return None,
        })
    }

    fn following(&self, params: &Value) -> Result<Value, RpcError> {
        let (name, start) = (text(&params[0]), text(&params[1]));
        let kind = params[2].as_str().unwrap_or("blog");
        let limit = limit(&params[3], LONGEST_PAGE)?;
        let unknown = || invalid(&format!("Account {name} does not exist"));
        let account = self.accounts.get(name).ok_or_else(unknown)?;
        let targets = match kind {
            "blog" => &account.follows,
            "ignore" => &account.mutes,
            _ => return Err(invalid("Unsupported follow type")),
        };
        let page = targets.iter().filter(|target| target.as_str() > start).take(limit);
        Ok(page
            .map(|target| json!({"follower": name, "following": target, "what": [kind]}))
            .collect())
    }

    fn profile(&self, name: &str) -> Result<Value, RpcError> {
        let unknown = || invalid(&format!(r#"[{{"{name}": "account does not exist"}}]"#));
        let account = self.accounts.get(name).ok_or_else(unknown)?;
        Ok(json!({
            "id": 1,
            "name": name,
            "created": "2020-01-01T00:00:00",
            "active": "2023-01-01T00:00:00",
            "post_count": 0,
            "reputation": account.reputation.map_or(json!(25), Value::from),
            "blacklists": [],
            "stats": {"rank": 0, "following": account.follows.len(), "followers": 0},
            "metadata": {"profile": {
                "name": account.display_name,
                "about": account.about,
                "location": "",
                "website": "",
                "profile_image": "",
                "cover_image": "",
                "blacklist_description": "",
                "muted_list_description": "",
            }},
        }))
    }

    fn find_community(&self, name: &str) -> Result<&KnownCommunity, RpcError> {
        let unknown = || invalid(&format!("Community {name} does not exist"));
        self.communities.get(name).ok_or_else(unknown)
    }

    fn properties(&self, name: &str) -> Result<Value, RpcError> {
        let community = self.find_community(name)?;
        let mut team = community.ranked_roles();
        team.retain(|row| ROLES_FROM_THE_TOP[..3].contains(&text(&row[1])));
        let mut reply = json!({
            "id": 1,
            "name": name,
            "title": format!("@{name}"),
            "about": "",
            "description": "",
            "flag_text": "",
            "lang": "en",
            "type_id": name["hive-".len()..][..1].parse::<u8>().unwrap(),
            "is_nsfw": false,
            "settings": {},
            "created_at": "2020-01-01 00:00:00",
            "subscribers": 0,
            "sum_pending": 0,
            "num_pending": 0,
            "num_authors": 0,
            "context": {},
            "team": team,
        });
        reply.as_object_mut().unwrap().extend(community.properties.clone());
        Ok(reply)
    }

    fn roles(&self, params: &Value) -> Result<Value, RpcError> {
        let limit = limit(&params["limit"], 50)?;
        let roles = self.find_community(text(&params["community"]))?.ranked_roles();
        let skipped = match text(&params["last"]) {
            "" => 0,
            last => {
                1 + roles.iter().position(|row| row[0] == last).ok_or(invalid("invalid last"))?
            }
        };
        Ok(roles.into_iter().skip(skipped).take(limit).collect())
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn limit(value: &Value, default: u64) -> Result<usize, RpcError> {
    match value.as_u64().unwrap_or(default) {
        limit @ 1..=LONGEST_PAGE => Ok(limit as usize),
        limit => Err(invalid(&format!("limit = {limit} outside valid range [1:1000]"))),
    }
}

fn invalid(reason: &str) -> RpcError {
    RpcError::new(-32602, format!("Assert Exception:{reason}"))
}
