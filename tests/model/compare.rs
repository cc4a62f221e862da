//! Reads everything through GraphQL and compares it with the model.

use std::collections::BTreeSet;

use super::views::{Expected, Reader, Sort, View, newest_first};
use super::{Label, Model, Post, Subject};
use crate::harness::*;

const POST_FIELDS: &str = "author { ref } title text tags category depth createdAt editedAt \
    likeCount repostCount replyCount descendantCount labels { labeler value } \
    parent { __typename ... on Post { ref } ... on UnavailablePost { ref } } \
    quoted { __typename ... on Post { ref } ... on UnavailablePost { ref } }";
const ACCOUNT_FIELDS: &str =
    "displayName bio avatarUrl followerCount followingCount labels { labeler value }";
/// Keeps a request's cost far below the limit.
const LOOKUPS_PER_REQUEST: usize = 50;
/// Of a larger network, only this many posts and accounts have their own lists walked.
const OWNERS_WALKED: usize = 24;

const ANONYMOUS: Reader =
    Reader { viewer: None, hide_labels: &["porn", "community-muted"], language: None };

impl Model {
    pub async fn assert_matches(&self, client: &Client) {
        let comparison = Comparison { view: View::of(self), client };
        comparison.posts().await;
        comparison.accounts().await;
        comparison.label_log().await;
        comparison.global_lists().await;
        comparison.topic_lists().await;
        comparison.lists_of_posts().await;
        comparison.lists_of_accounts().await;
    }
}

struct Comparison<'a> {
    view: View<'a>,
    client: &'a Client,
}

impl Comparison<'_> {
    async fn posts(&self) {
        let ids: Vec<_> = self.view.model.references.keys().collect();
        for (id, mut actual) in ids.iter().zip(self.look_up("post", &ids, POST_FIELDS).await) {
            let Some(post) = self.view.posts.get(id.as_str()) else {
                assert_eq!(actual, Value::Null, "post {id} should be hidden");
                continue;
            };
            assert!(!actual.is_null(), "post {id} is missing");
            for time in ["createdAt", "editedAt"] {
                actual[time] = json!(actual[time].is_string().then(|| unix_micros(&actual[time])));
            }
            actual["labels"] = json!(served_labels(&actual["labels"]));
            assert_fields(&format!("post {id}"), &actual, &self.expected_post(post));
        }
    }

    fn expected_post(&self, post: &Post) -> Value {
        let (view, id) = (&self.view, &post.id);
        let link = |id: &String| {
            let is_visible = view.posts.contains_key(id.as_str());
            json!({"__typename": if is_visible { "Post" } else { "UnavailablePost" }, "ref": full_ref(id)})
        };
        let mut expected = json!({
            "author": {"ref": full_ref(&post.author)},
            "title": post.content.title,
            "text": post.content.text,
            "tags": post.content.tags,
            "depth": view.depth(id),
            "createdAt": post.created_at,
            "editedAt": post.edited_at,
            "likeCount": view.actors("like", id).len(),
            "repostCount": view.actors("repost", id).len(),
            "replyCount": view.posts.values().filter(|other| view.is_reply_to(other, id)).count(),
            "descendantCount": view.descendant_count(id),
            "labels": label_names(view.labels_of(post)),
            "parent": post.parent.as_ref().map(link),
            "quoted": post.content.quote.as_ref().map(link),
        });
        // Nothing is promised about the category of a thread with no top-level post.
        if let Some(root) = view.root(id) {
            expected["category"] = json!(root.content.category);
        }
        expected
    }

    async fn accounts(&self) {
        let view = &self.view;
        let names: Vec<_> = view.model.accounts.iter().collect();
        let answers = self.look_up("account", &names, ACCOUNT_FIELDS).await;
        for (name, mut actual) in names.into_iter().zip(answers) {
            if !view.accounts.contains(name.as_str()) {
                assert_eq!(actual, Value::Null, "account {name} should be hidden");
                continue;
            }
            assert!(!actual.is_null(), "account {name} is missing");
            actual["labels"] = json!(served_labels(&actual["labels"]));
            let profile = view.model.profiles.get(name).map_or(&Value::Null, |(_, fields)| fields);
            let subject = Subject::Account(name.clone());
            let expected = json!({
                "displayName": profile["displayName"],
                "bio": profile["bio"],
                "avatarUrl": profile["avatarUrl"],
                "followerCount": view.actors("follow", name).len(),
                "followingCount": view.followed_by(name).len(),
                "labels": label_names(view.labels.iter().copied().filter(|l| l.subject == subject)),
            });
            assert_fields(&format!("account {name}"), &actual, &expected);
        }
    }

    async fn label_log(&self) {
        let row = |label: &Label| {
            let (Subject::Post(name) | Subject::Account(name)) = &label.subject;
            let Label { labeler, seq, value, negated, .. } = label;
            json!({"subject": full_ref(name), "labeler": labeler, "seq": seq, "value": value, "negated": negated})
        };
        let expected: Vec<_> = self.view.model.label_log.iter().rev().take(100).map(row).collect();
        let query = "{ labelLog(first: 100) { nodes { subject labeler seq value negated } } }";
        let data = self.client.as_admin().data(query).await;
        assert_eq!(array(&data["labelLog"]["nodes"]), expected);
    }

    async fn global_lists(&self) {
        let filters = [
            ("", ANONYMOUS),
            ("hideLabels: []", Reader::default()),
            (
                r#"hideLabels: ["spam"], network: APP"#,
                Reader { hide_labels: &["spam"], ..ANONYMOUS },
            ),
            (r#"language: "de""#, Reader { language: Some("de"), ..ANONYMOUS }),
        ];
        for (filter, reader) in filters {
            for (list, sort) in
                [(latest(), Sort::New), (hot(), Sort::Hot), (trending(), Sort::Trending)]
            {
                self.walk(&list.filter(filter), self.view.feed(reader, sort, is_top_level)).await;
            }
        }
    }

    async fn topic_lists(&self) {
        let posts = self.view.model.references.values().filter_map(|known| known.post.as_ref());
        let topics: BTreeSet<_> =
            posts.flat_map(|post| post.content.tags.iter().chain(&post.content.category)).collect();
        for topic in sample(topics) {
            let is_tagged = |post: &Post| is_top_level(post) && post.content.tags.contains(topic);
            let is_filed =
                |post: &Post| is_top_level(post) && post.content.category.as_ref() == Some(topic);
            for (name, sort) in
                [("NEW", Sort::New), ("HOT", Sort::Hot), ("TRENDING", Sort::Trending)]
            {
                self.walk(&tag(topic).sort(name), self.view.feed(ANONYMOUS, sort, is_tagged)).await;
                self.walk(&category(topic).sort(name), self.view.feed(ANONYMOUS, sort, is_filed))
                    .await;
            }
        }
    }

    async fn lists_of_posts(&self) {
        let view = &self.view;
        for id in sample(view.posts.keys()) {
            for (filter, reader) in [("", ANONYMOUS), ("hideLabels: []", Reader::default())] {
                let expected = view.feed(reader, Sort::New, |post| view.is_reply_to(post, id));
                self.walk(&replies(id).filter(filter), expected).await;
            }
            self.walk(&liked_by(id), newest_first(&view.actors("like", id))).await;
            self.walk(&reposted_by(id), newest_first(&view.actors("repost", id))).await;
        }
    }

    async fn lists_of_accounts(&self) {
        let view = &self.view;
        for name in sample(&view.model.accounts) {
            if !view.accounts.contains(name.as_str()) {
                self.walk(&following(name), Vec::new()).await;
                self.walk(&mentions(name), Vec::new()).await;
                continue;
            }
            self.walk(&followers(name), newest_first(&view.actors("follow", name))).await;
            self.walk(&followed_by(name), newest_first(&view.followed_by(name))).await;
            self.walk(&blog(name), view.timeline(ANONYMOUS, &[name])).await;
            for (kind, top_level) in [("kind: POSTS", true), ("kind: REPLIES", false)] {
                let holds = |post: &Post| post.author == *name && is_top_level(post) == top_level;
                self.walk(&blog(name).with(kind), view.feed(ANONYMOUS, Sort::New, holds)).await;
            }

            let followed: Vec<_> = view.followed_by(name).into_keys().collect();
            let handle = name.to_lowercase();
            let names_them =
                |post: &Post| post.author != *name && post.content.mentions.contains(&handle);
            let (viewer, as_viewer) =
                (Reader { viewer: Some(name), ..ANONYMOUS }, self.client.as_viewer(name));
            for (client, reader) in [(self.client, ANONYMOUS), (&as_viewer, viewer)] {
                walk(client, &following(name), view.timeline(reader, &followed)).await;
                walk(client, &mentions(name), view.feed(reader, Sort::New, names_them)).await;
            }
            walk(&as_viewer, &hot(), view.feed(viewer, Sort::Hot, is_top_level)).await;
        }
    }

    async fn walk(&self, list: &List, expected: Expected) {
        walk(self.client, list, expected).await;
    }

    async fn look_up(&self, kind: &str, names: &[&String], fields: &str) -> Vec<Value> {
        let mut answers = Vec::new();
        for names in names.chunks(LOOKUPS_PER_REQUEST) {
            let lookup = |(n, name): (usize, &&String)| {
                format!("n{n}: {kind}(ref: {}) {{ {fields} }}", json!(full_ref(name)))
            };
            let lookups: Vec<_> = names.iter().enumerate().map(lookup).collect();
            let mut data = self.client.data(&format!("{{ {} }}", lookups.join(" "))).await;
            answers.extend((0..names.len()).map(|n| data[format!("n{n}")].take()));
        }
        answers
    }
}

/// Walks both ways, in pages small enough that the list has several.
async fn walk(client: &Client, list: &List, expected: Expected) {
    let size = (expected.len() / 3 + 1).min(100);
    let forwards = client.walk_forwards(list, size, None).await;
    let agrees = forwards.len() == expected.len()
        && forwards.iter().zip(&expected).all(|(item, allowed)| allowed.contains(item));
    assert!(agrees, "{list:?}\n  served: {forwards:?}\nexpected: {expected:?}");
    if forwards.len() > 1 {
        assert_eq!(client.walk_backwards(list, size, None).await, forwards, "{list:?} backwards");
    }
}

fn is_top_level(post: &Post) -> bool {
    post.parent.is_none()
}

fn sample<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let items: Vec<_> = items.into_iter().collect();
    let step = items.len().div_ceil(OWNERS_WALKED).max(1);
    items.into_iter().step_by(step).collect()
}

fn label_names<'a>(labels: impl IntoIterator<Item = &'a Label>) -> BTreeSet<String> {
    labels.into_iter().map(|label| format!("{} {}", label.labeler, label.value)).collect()
}

fn served_labels(labels: &Value) -> BTreeSet<String> {
    let name = |label: &Value| format!("{} {}", string(&label["labeler"]), string(&label["value"]));
    array(labels).iter().map(name).collect()
}

fn assert_fields(what: &str, actual: &Value, expected: &Value) {
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(actual[field], *value, "{field} of {what}, served as {actual}");
    }
}
