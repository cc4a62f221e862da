//! Names any connection of the API, and pages through it.

use super::{Client, Value, array, full_ref, json, short_ref, string};

pub const NOTIFICATION: &str = "kind actor { ref } post { ref }";
pub const POST_OR_STUB: &str = "... on Post { ref } ... on UnavailablePost { ref reason }";

#[derive(Clone, Debug)]
pub struct List {
    /// The post or account that the list is a field of.
    owner: Option<String>,
    field: &'static str,
    arguments: String,
    holds_posts: bool,
}

fn feed(field: &'static str, arguments: String) -> List {
    List { owner: None, field, arguments, holds_posts: true }
}

fn owned(kind: &str, name: &str, field: &'static str) -> List {
    List {
        owner: Some(format!("{kind}(ref: {})", json!(full_ref(name)))),
        field,
        arguments: String::new(),
        holds_posts: matches!(field, "posts" | "replies" | "quotes"),
    }
}

pub fn latest() -> List {
    feed("latest", String::new())
}

pub fn hot() -> List {
    feed("hot", String::new())
}

pub fn trending() -> List {
    feed("trending", String::new())
}

pub fn recommended() -> List {
    feed("recommended", String::new())
}

pub fn recommended_for(account: &str) -> List {
    recommended().with(&format!("account: {}", json!(full_ref(account))))
}

pub fn search(query: &str) -> List {
    feed("search", format!("query: {}", json!(query)))
}

pub fn search_accounts(prefix: &str) -> List {
    List { holds_posts: false, ..feed("searchAccounts", format!("prefix: {}", json!(prefix))) }
}

pub fn following(account: &str) -> List {
    feed("following", format!("account: {}", json!(full_ref(account))))
}

pub fn mentions(account: &str) -> List {
    feed("mentions", format!("account: {}", json!(full_ref(account))))
}

pub fn category(name: &str) -> List {
    feed("category", format!("name: {}", json!(name)))
}

pub fn tag(name: &str) -> List {
    feed("tag", format!("name: {}", json!(name)))
}

pub fn blog(account: &str) -> List {
    owned("account", account, "posts")
}

pub fn followers(account: &str) -> List {
    owned("account", account, "followers")
}

pub fn followed_by(account: &str) -> List {
    owned("account", account, "following")
}

pub fn replies(post: &str) -> List {
    owned("post", post, "replies")
}

pub fn notifications(account: &str) -> List {
    owned("account", account, "notifications")
}

pub fn descendants(post: &str) -> List {
    owned("post", post, "descendants")
}

pub fn quotes(post: &str) -> List {
    owned("post", post, "quotes")
}

pub fn downvoted_by(post: &str) -> List {
    owned("post", post, "downvotedBy")
}

pub fn liked_by(post: &str) -> List {
    owned("post", post, "likedBy")
}

pub fn reposted_by(post: &str) -> List {
    owned("post", post, "repostedBy")
}

impl List {
    pub fn with(mut self, argument: &str) -> Self {
        self.arguments = format!("{} {argument}", self.arguments);
        self
    }

    pub fn sort(self, sort: &str) -> Self {
        self.with(&format!("sort: {sort}"))
    }

    pub fn filter(self, fields: &str) -> Self {
        self.with(&format!("filter: {{{fields}}}"))
    }

    pub fn first(&self, size: usize, after: Option<&str>) -> String {
        self.query(&format!("first: {size}, after: {}", json!(after)))
    }

    pub fn last(&self, size: usize, before: Option<&str>) -> String {
        self.query(&format!("last: {size}, before: {}", json!(before)))
    }

    pub fn query(&self, paging: &str) -> String {
        let Self { field, arguments, .. } = self;
        let (edge, live) = match *field {
            "notifications" => (format!("node {{ {NOTIFICATION} }}"), "liveCursor"),
            "descendants" => (format!("node {{ depth post {{ {POST_OR_STUB} }} }}"), ""),
            _ if self.holds_posts => ("node { ref } repostedBy { ref }".into(), "liveCursor"),
            _ => ("node { ref }".into(), ""),
        };
        let list = format!(
            "list: {field}({arguments} {paging}) {{ edges {{ cursor {edge} }} \
             pageInfo {{ hasNextPage hasPreviousPage startCursor endCursor }} {live} }}"
        );
        match &self.owner {
            Some(owner) => format!("{{ owner: {owner} {{ {list} }} }}"),
            None => format!("{{ {list} }}"),
        }
    }
}

#[derive(Debug, Default)]
pub struct Page {
    /// Short references; a repost reads `p1 via bob`.
    pub items: Vec<String>,
    pub cursors: Vec<String>,
    pub has_next: bool,
    pub has_previous: bool,
    pub live_cursor: String,
}

impl Page {
    pub fn start(&self) -> Option<&str> {
        self.cursors.first().map(String::as_str)
    }

    pub fn end(&self) -> Option<&str> {
        self.cursors.last().map(String::as_str)
    }
}

/// A post or an account as `p1`, a stub as `p1 DELETED`, a place in a thread as `2 p1`, and a
/// notification as `LIKE bob p1`.
pub fn node_item(node: &Value) -> String {
    let part = |field| match &node[field] {
        Value::Null => None,
        Value::Number(depth) => Some(depth.to_string()),
        Value::String(_) if field == "ref" => Some(short_ref(&node[field])),
        Value::String(word) => Some(word.clone()),
        inner => Some(node_item(inner)),
    };
    let parts = ["kind", "actor", "depth", "post", "ref", "reason"].into_iter().filter_map(part);
    Vec::from_iter(parts).join(" ")
}

pub fn edge_item(edge: &Value) -> String {
    let name = node_item(&edge["node"]);
    match &edge["repostedBy"] {
        Value::Null => name,
        reposter => format!("{name} via {}", short_ref(&reposter["ref"])),
    }
}

impl Client {
    /// Runs a query made by [`List`]. The list of a missing owner is empty.
    pub async fn page(&self, query: &str) -> Page {
        let data = self.data(query).await;
        let owner = data.get("owner").unwrap_or(&data);
        if owner.is_null() {
            return Page::default();
        }
        let list = &owner["list"];
        let (edges, info) = (array(&list["edges"]), &list["pageInfo"]);
        let page = Page {
            items: edges.iter().map(edge_item).collect(),
            cursors: edges.iter().map(|edge| string(&edge["cursor"])).collect(),
            has_next: info["hasNextPage"].as_bool().unwrap(),
            has_previous: info["hasPreviousPage"].as_bool().unwrap(),
            live_cursor: list["liveCursor"].as_str().unwrap_or_default().to_owned(),
        };
        assert_eq!(info["startCursor"].as_str(), page.start(), "{query}");
        assert_eq!(info["endCursor"].as_str(), page.end(), "{query}");
        page
    }

    pub async fn list(&self, list: &List) -> Vec<String> {
        self.walk_forwards(list, 100, None).await
    }

    /// These fields of every post in `latest`, `hot` or `trending`.
    pub async fn nodes(&self, feed: &str, fields: &str) -> Vec<Value> {
        let (mut nodes, mut cursor) = (Vec::new(), Value::Null);
        loop {
            let query = format!(
                "{{ {feed}(first: 100, after: {cursor}) {{ nodes {{ {fields} }} \
                 pageInfo {{ hasNextPage endCursor }} }} }}"
            );
            let mut page = self.data(&query).await[feed].take();
            nodes.extend_from_slice(array(&page["nodes"]));
            if page["pageInfo"]["hasNextPage"] == false {
                return nodes;
            }
            cursor = page["pageInfo"]["endCursor"].take();
        }
    }

    pub async fn live_cursor(&self) -> String {
        self.page(&latest().first(1, None)).await.live_cursor
    }

    /// Reads to the end, and checks that every page but the last is full.
    pub async fn walk_forwards(
        &self,
        list: &List,
        size: usize,
        after: Option<&str>,
    ) -> Vec<String> {
        let mut cursor = after.map(str::to_owned);
        let mut items = Vec::new();
        loop {
            let page = self.page(&list.first(size, cursor.as_deref())).await;
            assert_eq!(page.has_previous, cursor.is_some(), "{list:?}: {page:?}");
            assert_advances(list, size, &items, &page, page.has_next);
            cursor = page.end().map(str::to_owned);
            items.extend(page.items);
            if !page.has_next {
                return items;
            }
        }
    }

    /// Reads to the start, and returns the items in the list's own order.
    pub async fn walk_backwards(
        &self,
        list: &List,
        size: usize,
        before: Option<&str>,
    ) -> Vec<String> {
        let mut cursor = before.map(str::to_owned);
        let mut items = Vec::new();
        loop {
            let page = self.page(&list.last(size, cursor.as_deref())).await;
            assert_eq!(page.has_next, cursor.is_some(), "{list:?}: {page:?}");
            assert_advances(list, size, &items, &page, page.has_previous);
            cursor = page.start().map(str::to_owned);
            items.splice(0..0, page.items);
            if !page.has_previous {
                return items;
            }
        }
    }
}

fn assert_advances(list: &List, size: usize, seen: &[String], page: &Page, has_more: bool) {
    let length = page.items.len();
    assert!(length == size || (length < size && !has_more), "{list:?}: short page {page:?}");
    assert!(length > 0 || seen.is_empty(), "{list:?}: a promised page is empty");
    for item in page.items.first().into_iter().chain(page.items.last()) {
        assert!(!seen.contains(item), "{list:?}: {item} is repeated after {seen:?}");
    }
}
