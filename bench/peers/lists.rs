//! The pages that are asked for. Finding them also checks that the systems agree on every one.

use anyhow::{Context, Result, ensure};
use feedloom::simulate::{account_name, category_name};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use serde_json::{Value, json};

use super::dataset::{Dataset, GROUP_FOLLOWS};
use super::systems::{Panel, System};
use crate::SEED;
use crate::client::Request;
use crate::pages::{PAGE, PAGE_SIZE, PAGES, Workload};

/// How many pages deep a list with an owner is read.
const DEPTH: usize = 10;

/// The same pages of one kind of list, as each system's cursors name them.
pub struct Pages {
    pub name: String,
    pub by_system: Vec<Workload>,
}

pub struct List {
    name: String,
    /// The field and its own arguments, up to those of paging.
    field: &'static str,
    owners: Vec<Value>,
    depth: usize,
}

impl List {
    pub fn hot() -> Self {
        Self { name: "`hot`".into(), field: "hot(", owners: vec![Value::Null], depth: PAGES }
    }

    fn owned(name: &str, field: &'static str, owners: impl Iterator<Item = String>) -> Self {
        let mut owners: Vec<_> = owners.map(Value::from).collect();
        owners.shuffle(&mut ChaCha8Rng::seed_from_u64(SEED));
        Self { name: name.into(), field, owners, depth: DEPTH }
    }

    /// `hot` is the first.
    pub fn all(dataset: &Dataset) -> Vec<Self> {
        let categories = (0..dataset.categories).map(category_name);
        // The rest have too few mentions to fill a page.
        let mentioned = (0..dataset.accounts / 50).map(account_name);
        let mut lists = vec![
            Self::hot(),
            Self::owned("`category`", "category(name: $name, sort: HOT, ", categories),
            Self::owned("`mentions`", "mentions(account: $name, ", mentioned),
        ];
        lists.extend(GROUP_FOLLOWS.iter().enumerate().map(|(group, follows)| {
            let name = format!("`following`, {} follows", super::report::grouped(*follows as f64));
            Self::owned(
                &name,
                "following(account: $name, ",
                dataset.viewers(group).map(account_name),
            )
        }));
        lists
    }

    fn query(&self, system: System) -> String {
        let (field, cursor) = (self.field, system.cursor_type());
        let name = if field.contains("$name") { "$name: String!, " } else { "" };
        format!(
            "query({name}$after: {cursor}) {{ list: {field}first: {PAGE_SIZE}, after: $after) {PAGE} }}"
        )
    }

    /// The same bytes each time, as when many readers open a front page.
    pub fn shared_first_page(&self, system: System) -> Request {
        Request::new(&self.query(system), &json!({}))
    }

    /// Walks the owners' lists on all systems in step, and keeps the requests that gave a full page.
    pub async fn walk(&self, panel: &mut Panel) -> Result<Pages> {
        let systems = panel.systems().iter().copied();
        let mut by_system: Vec<_> =
            systems.clone().map(|it| Workload { name: it.name(), requests: Vec::new() }).collect();
        for owner in &self.owners {
            let mut cursors = vec![Value::Null; by_system.len()];
            for depth in 1..=self.depth.min(PAGES - by_system[0].requests.len()) {
                let request = |system: System| {
                    let variables = json!({ "name": owner, "after": cursors[system as usize] });
                    Request::unrepeatable(&self.query(system), variables)
                };
                let requests: Vec<_> = systems.clone().map(request).collect();
                let pages = panel.agreed_pages(&requests).await;
                let pages =
                    pages.with_context(|| format!("page {depth} of {} for {owner}", self.name))?;
                if pages[0].posts.len() < PAGE_SIZE {
                    break;
                }
                by_system.iter_mut().zip(requests).for_each(|(it, new)| it.requests.push(new));
                cursors = pages.into_iter().map(|page| page.end_cursor).collect();
            }
        }
        ensure!(!by_system[0].requests.is_empty(), "{} fills no page; use more events", self.name);
        Ok(Pages { name: self.name.clone(), by_system })
    }
}
