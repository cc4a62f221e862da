//! Reads lists and fields of Hive's accounts, posts and communities.

use crate::harness::{Client, Value, array, json, string};

pub const SHOW_MUTED: &str = "filter: {hideLabels: []}";
pub const FLAGS: [&str; 5] = ["follows", "mutes", "blacklists", "followsMutes", "followsBlacklist"];
pub const KINDS: [&str; 5] =
    ["FOLLOWS", "MUTES", "BLACKLISTS", "FOLLOWS_MUTES", "FOLLOWS_BLACKLIST"];

/// Small, so that every list is also a test of its paging.
const PAGE_SIZE: usize = 3;

/// A GraphQL string with the full reference.
pub fn quoted(name: &str) -> String {
    json!(format!("hive:{name}")).to_string()
}

pub fn name_of(thing: &Value) -> String {
    string(&thing["ref"]).strip_prefix("hive:").unwrap().to_owned()
}

pub fn sorted(mut names: Vec<String>) -> Vec<String> {
    names.sort();
    names
}

/// The query root, or one account, post or community.
pub struct Subject<'a> {
    client: &'a Client,
    lookup: Option<String>,
}

impl Client {
    pub fn root(&self) -> Subject<'_> {
        Subject { client: self, lookup: None }
    }

    pub fn hive_account(&self, name: &str) -> Subject<'_> {
        self.subject("account", name)
    }

    pub fn hive_post(&self, name: &str) -> Subject<'_> {
        self.subject("post", name)
    }

    pub fn hive_community(&self, name: &str) -> Subject<'_> {
        self.subject("community", name)
    }

    fn subject(&self, kind: &str, name: &str) -> Subject<'_> {
        Subject { client: self, lookup: Some(format!("{kind}(ref: {})", quoted(name))) }
    }

    /// The flags of `relationship` that are set.
    pub async fn flags(&self, from: &str, to: &str) -> Vec<&'static str> {
        let field = format!("relationship(to: {}) {{ {} }}", quoted(to), FLAGS.join(" "));
        let flags = self.hive_account(from).get(&field).await;
        FLAGS.into_iter().filter(|flag| flags[flag].as_bool().unwrap()).collect()
    }

    pub async fn related(&self, account: &str, kind: &str, direction: &str) -> Vec<String> {
        let arguments = format!("kind: {kind}, direction: {direction}");
        sorted(self.hive_account(account).names("related", &arguments).await)
    }

    pub async fn following_feed(&self, account: &str) -> Vec<String> {
        self.root().names("following", &format!("account: {}", quoted(account))).await
    }

    pub async fn membership(&self, community: &str, account: &str) -> Value {
        let field = format!("membership(account: {}) {{ role title subscribed }}", quoted(account));
        self.hive_community(community).get(&field).await
    }

    pub async fn role(&self, community: &str, account: &str) -> String {
        string(&self.membership(community, account).await["role"])
    }

    /// Rows such as `ann MOD` and, with a title, `ann MOD Editor`.
    pub async fn roles(&self, community: &str) -> Vec<String> {
        let rows =
            self.hive_community(community).nodes("roles", "", "account { ref } role title").await;
        let row = |row: &Value| {
            let title = row["title"].as_str().unwrap_or_default();
            format!("{} {} {title}", name_of(&row["account"]), string(&row["role"]))
        };
        rows.iter().map(|it| row(it).trim_end().to_owned()).collect()
    }

    pub async fn pinned(&self, community: &str) -> Vec<String> {
        array(&self.hive_community(community).get(&format!("pinned({SHOW_MUTED}) {{ ref }}")).await)
            .iter()
            .map(name_of)
            .collect()
    }

    pub async fn label_values(&self, post: &str) -> Vec<String> {
        let labels = self.hive_post(post).get("labels { value }").await;
        sorted(array(&labels).iter().map(|label| string(&label["value"])).collect())
    }

    pub async fn is_muted(&self, post: &str) -> bool {
        self.label_values(post).await.iter().any(|value| value == "community-muted")
    }
}

impl Subject<'_> {
    /// Null if the subject is missing.
    pub async fn select(&self, fields: &str) -> Value {
        match &self.lookup {
            Some(lookup) => {
                self.client.data(&format!("{{ it: {lookup} {{ {fields} }} }}")).await["it"].take()
            }
            None => self.client.data(&format!("{{ {fields} }}")).await,
        }
    }

    pub async fn exists(&self) -> bool {
        !self.select("ref").await.is_null()
    }

    /// One field of a subject that must exist.
    pub async fn get(&self, field: &str) -> Value {
        let mut subject = self.select(&format!("value: {field}")).await;
        assert!(!subject.is_null(), "{:?} is missing", self.lookup);
        subject["value"].take()
    }

    /// Walks a connection to its end.
    pub async fn nodes(&self, field: &str, arguments: &str, fields: &str) -> Vec<Value> {
        let (mut nodes, mut after) = (Vec::new(), Value::Null);
        loop {
            let mut page = self
                .get(&format!(
                    "{field}({arguments} first: {PAGE_SIZE}, after: {after}) \
                     {{ nodes {{ {fields} }} pageInfo {{ hasNextPage endCursor }} }}"
                ))
                .await;
            nodes.extend_from_slice(array(&page["nodes"]));
            if page["pageInfo"]["hasNextPage"] == false {
                return nodes;
            }
            assert_eq!(array(&page["nodes"]).len(), PAGE_SIZE, "{field}: a short page");
            assert_ne!(page["pageInfo"]["endCursor"], after, "{field}: the walk stands still");
            after = page["pageInfo"]["endCursor"].take();
        }
    }

    pub async fn names(&self, field: &str, arguments: &str) -> Vec<String> {
        self.nodes(field, arguments, "ref").await.iter().map(name_of).collect()
    }
}
