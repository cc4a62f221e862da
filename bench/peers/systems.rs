//! The servers that are compared, and the check that they answer alike.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use serde_json::{Value, json};

use super::dataset::post_at;
use crate::client::{Client, Request};

const PEER_PUBLISH: &str =
    "mutation($events: JSON!) { publish(input: { events: $events }) { result } }";

#[derive(Clone, Copy, PartialEq)]
pub enum System {
    Sqlite,
    Postgres,
    PostGraphile,
}

impl System {
    /// Whatever is kept for each system is in this order.
    pub const ALL: [Self; 3] = [Self::Sqlite, Self::Postgres, Self::PostGraphile];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sqlite => "Feedloom on SQLite",
            Self::Postgres => "Feedloom on PostgreSQL",
            Self::PostGraphile => "PostGraphile",
        }
    }

    pub fn cursor_type(self) -> &'static str {
        if self == Self::PostGraphile { "Cursor" } else { "String" }
    }

    pub fn publish(self, events: &[Value]) -> Request {
        match self {
            Self::Sqlite | Self::Postgres => Request::publish(events),
            Self::PostGraphile => Request::new(PEER_PUBLISH, &json!({ "events": events })),
        }
    }
}

pub type Addresses = [SocketAddr; System::ALL.len()];

/// A connection to each system, or to the first two.
pub struct Panel(Vec<Client>);

impl Panel {
    pub async fn connect(addresses: &[SocketAddr]) -> Result<Self> {
        Ok(Self(try_join_all(addresses.iter().copied().map(Client::connect)).await?))
    }

    pub fn systems(&self) -> &'static [System] {
        &System::ALL[..self.0.len()]
    }

    /// Asks each system for its page, and fails unless all show the same.
    pub async fn agreed_pages(&mut self, requests: &[Request]) -> Result<Vec<Page>> {
        let asked = self.0.iter_mut().zip(requests).map(|(client, it)| Page::fetch(client, it));
        let pages = try_join_all(asked).await?;
        for (system, page) in System::ALL.iter().zip(&pages).skip(1) {
            let (names, first) = ([System::ALL[0].name(), system.name()], &pages[0]);
            for place in 0..page.posts.len().max(first.posts.len()) {
                let shown = json!([first.posts.get(place), page.posts.get(place)]);
                ensure!(shown[0] == shown[1], "{names:?} disagree at place {place}: {shown}");
            }
            ensure!(page.has_next == first.has_next, "{names:?} disagree on `hasNextPage`");
        }
        Ok(pages)
    }
}

pub struct Page {
    /// Each has the data set's number as its `id`, in place of the system's own id and form of time.
    pub posts: Vec<Value>,
    pub has_next: bool,
    pub end_cursor: Value,
}

impl Page {
    pub async fn fetch(client: &mut Client, request: &Request) -> Result<Self> {
        let mut list = client.data(request).await?["list"].take();
        let edges = list["edges"].as_array_mut().context("the answer has no page")?;
        let posts = edges.iter_mut().map(|edge| {
            let mut post = edge["node"].take();
            post["id"] = json!(post_at(serde_json::from_value(post["createdAt"].take())?));
            Ok(post)
        });
        Ok(Self {
            posts: posts.collect::<Result<_>>()?,
            has_next: list["pageInfo"]["hasNextPage"] == true,
            end_cursor: list["pageInfo"]["endCursor"].take(),
        })
    }
}
