//! Refusing a query that is too deep or too costly before anything expands it, and cancelling a slow one.
//!
//! async-graphql's own limits run after fragments are expanded, and miss `__typename` and some
//! fragments.

use std::time::Duration;

use async_graphql::parser::types::{ExecutableDocument, Selection, SelectionSet};
use async_graphql::{Name, ServerError, Value, Variables};
use async_graphql_value::Value as Argument;
use tokio::time::{Instant, timeout};

use super::error::{Code, TOO_SLOW, coded};
use super::plan::{Plan, Selected, Variant};
use crate::feeds::{DEFAULT_PAGE_SIZE, MAX_ANCESTORS, MAX_PAGE_SIZE};
use crate::metrics::METRICS;
use crate::store::under_one_limit;

/// Of brackets of any kind, and of fragments. Reading a query recurses on each, so this guards the stack.
pub const MAX_NESTING: usize = 128;
/// An alias is repeated for every item of a list.
const MAX_ALIAS_BYTES: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The fields, aliases, spreads and directives of a document, with its fragments expanded.
    pub selections: u64,
    /// Of fields within fields.
    pub depth: usize,
    /// The number of fields that a query could return.
    pub cost: u64,
    /// Of users' text. A page of a hundred of the longest Hive posts is 6.5 MB.
    pub response_bytes: usize,
    /// Of a query. A mutation waits for its commit, however long that takes.
    pub time: Duration,
    /// Of all clients together.
    pub subscriptions: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            selections: 10_000,
            depth: 32,
            cost: 100_000,
            response_bytes: 16 << 20,
            time: Duration::from_secs(10),
            subscriptions: 20_000,
        }
    }
}

/// Checks what can be checked without parsing.
pub fn check_text(query: &str, max_selections: u64) -> Result<(), ServerError> {
    let (mut rest, mut nesting) = (query.as_bytes(), 0_usize);
    let (mut in_arguments, mut names) = (false, 0);
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    while let [byte, tail @ ..] = rest {
        in_arguments = *byte == b'(' || (in_arguments && *byte != b')');
        names +=
            u64::from(!in_arguments && is_in_name(byte) && !tail.first().is_some_and(is_in_name));
        rest = match (byte, tail) {
            (b'#', _) => {
                &tail[tail
                    .iter()
                    .position(|byte| matches!(byte, b'\n' | b'\r'))
                    .unwrap_or(tail.len())..]
            }
            (b'"', [b'"', b'"', inside @ ..]) => after_string(inside, b"\"\"\"", b"\\\"\"\"", 4)?,
            (b'"', inside) => after_string(inside, b"\"", b"\\", 2)?,
            (b'{' | b'[' | b'(', _) => {
                nesting += 1;
                tail
            }
            (b'}' | b']' | b')', _) => {
                nesting = nesting.saturating_sub(1);
                tail
            }
            _ => tail,
        };
        if nesting > MAX_NESTING {
            return Err(too_nested());
        }
    }
    // A selection has at most two names, and the fragment that it spreads four more in its head.
    if names / 3 > max_selections { Err(too_many(max_selections)) } else { Ok(()) }
}

fn after_string<'a>(
    mut rest: &'a [u8],
    quote: &[u8],
    escape: &[u8],
    escape_length: usize,
) -> Result<&'a [u8], ServerError> {
    while !rest.is_empty() && !rest.starts_with(quote) {
        rest = rest
            .get(if rest.starts_with(escape) { escape_length } else { 1 }..)
            .unwrap_or_default();
    }
    rest.get(quote.len()..)
        .ok_or_else(|| coded(Code::BadUserInput, "the query has a string that never ends"))
}

fn too_many(limit: u64) -> ServerError {
    coded(
        Code::TooCostly,
        format!("with its fragments expanded, the query is over the limit of {limit} selections"),
    )
}

pub fn too_nested() -> ServerError {
    coded(Code::TooCostly, "the query is nested too deep to be read")
}

impl Limits {
    /// Refuses a document whose fragments cannot be expanded within the limits. Returns how many
    /// selections they come to.
    pub fn check_expansion(&self, document: &ExecutableDocument) -> Result<u64, ServerError> {
        let mut expansion =
            Expansion { document, open: Vec::new(), left: self.selections, limit: self.selections };
        let operations = document.operations.iter().map(|(_, it)| &it.node.selection_set);
        for set in operations.chain(document.fragments.values().map(|it| &it.node.selection_set)) {
            expansion.visit(&set.node, 0)?;
        }
        Ok(self.selections - expansion.left)
    }

    /// Cancels a query, and its SQL, when its time is up.
    pub async fn in_time<T>(self, query: impl Future<Output = T>) -> Result<T, ServerError> {
        let started = Instant::now();
        let result = timeout(self.time, under_one_limit(query)).await;
        METRICS.query_seconds.observe(started.elapsed().as_secs_f64());
        result.map_err(|_| coded(Code::TooCostly, TOO_SLOW))
    }

    pub fn check(&self, plan: &Plan, variables: &Variables) -> Result<(), ServerError> {
        let (depth, cost) = measure(&plan.root, 1, variables);
        let message = if depth > self.depth {
            format!("the query's depth is {depth}, and the limit is {}", self.depth)
        } else if cost > self.cost {
            format!(
                "the query's cost is {cost} fields, and the limit is {}; ask for smaller pages or fewer fields",
                self.cost
            )
        } else {
            return Ok(());
        };
        Err(coded(Code::TooCostly, message))
    }
}

struct Expansion<'a> {
    document: &'a ExecutableDocument,
    /// The fragments being expanded.
    open: Vec<&'a Name>,
    left: u64,
    limit: u64,
}

impl<'a> Expansion<'a> {
    fn visit(&mut self, set: &'a SelectionSet, nesting: usize) -> Result<(), ServerError> {
        if nesting > MAX_NESTING {
            return Err(too_nested());
        }
        for selection in &set.items {
            let mut size = 1 + selection.node.directives().len() as u64;
            if let Selection::Field(field) = &selection.node {
                if field.node.response_key().node.len() > MAX_ALIAS_BYTES {
                    return Err(coded(
                        Code::TooCostly,
                        format!("an alias is longer than {MAX_ALIAS_BYTES} bytes"),
                    ));
                }
                // A fragment's arguments are copied wherever it is spread.
                if !self.open.is_empty() {
                    size += field
                        .node
                        .arguments
                        .iter()
                        .map(|(_, value)| weight(&value.node))
                        .sum::<u64>();
                }
            }
            self.left = self.left.checked_sub(size).ok_or_else(|| too_many(self.limit))?;
            match &selection.node {
                Selection::Field(field) => {
                    self.visit(&field.node.selection_set.node, nesting + 1)?
                }
                Selection::InlineFragment(inline) => {
                    self.visit(&inline.node.selection_set.node, nesting + 1)?
                }
                Selection::FragmentSpread(spread) => {
                    let name = &spread.node.fragment_name.node;
                    if self.open.contains(&name) {
                        return Err(coded(
                            Code::BadUserInput,
                            format!("the fragment \"{name}\" spreads itself"),
                        ));
                    }
                    // Validation reports one that is not defined.
                    let Some(fragment) = self.document.fragments.get(name) else { continue };
                    self.open.push(name);
                    self.visit(&fragment.node.selection_set.node, nesting + 1)?;
                    self.open.pop();
                }
            }
        }
        Ok(())
    }
}

/// Roughly how many selections take as much memory as `value`.
fn weight(value: &Argument) -> u64 {
    match value {
        Argument::List(items) => 1 + items.iter().map(weight).sum::<u64>(),
        Argument::Object(fields) => 1 + fields.values().map(weight).sum::<u64>(),
        Argument::String(text) => 1 + text.len() as u64 / 128,
        _ => 1,
    }
}

/// The depth and cost of a selection. `page` is the length of its `edges` and `nodes`.
fn measure(variants: &[Variant], page: u64, variables: &Variables) -> (usize, u64) {
    let (mut deepest, mut costliest) = (0, 0);
    for variant in variants {
        let mut cost = 0_u64;
        for field in &variant.fields {
            let (depth, below) = measure(&field.variants, page_size(field, variables), variables);
            let length = match field.name.node.as_str() {
                "edges" | "nodes" => page,
                "trendingTags" | "trendingCategories" => page_size(field, variables),
                name => typical_length(name),
            };
            let own = field.occurrences.saturating_add(rows_read(&field.name.node));
            cost = cost.saturating_add(below.saturating_mul(length)).saturating_add(own);
            deepest = deepest.max(depth + 1);
        }
        costliest = costliest.max(cost);
    }
    (deepest, costliest)
}

/// A size that the pager will refuse counts as the nearest that it takes, so that its error is the one given.
fn page_size(field: &Selected, variables: &Variables) -> u64 {
    let sizes =
        field.arguments.iter().filter(|(name, _)| name.node == "first" || name.node == "last");
    let size = |(_, value): &(_, async_graphql::Positioned<Argument>)| match &value.node {
        Argument::Number(size) => size.as_i64(),
        Argument::Variable(name) if let Some(Value::Number(size)) = variables.get(name) => {
            size.as_i64()
        }
        _ => None,
    };
    sizes.filter_map(size).max().unwrap_or(DEFAULT_PAGE_SIZE as i64).clamp(1, MAX_PAGE_SIZE as i64)
        as u64
}

/// For the fields that read far more than they return.
fn rows_read(field: &str) -> u64 {
    match field {
        "search" => 10_000,
        "explain"
        | "recommended"
        | "trendingTags"
        | "trendingCategories"
        | "unreadNotificationCount" => 1000,
        _ => 0,
    }
}

/// For the lists that take no page size. Introspection's can be nested without end.
fn typical_length(field: &str) -> u64 {
    match field {
        "pinned" => MAX_PAGE_SIZE as u64,
        "ancestors" => MAX_ANCESTORS as u64,
        "types" => 50,
        "fields" | "inputFields" => 6,
        "args" | "interfaces" | "possibleTypes" => 2,
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use async_graphql::parser::parse_query;

    use super::*;

    fn costs(query: &str, cost: u64) -> bool {
        let plan = Plan::new(&parse_query(query).unwrap(), None, &Variables::default()).unwrap();
        let passes =
            |cost| Limits { cost, ..Default::default() }.check(&plan, &plan.defaults).is_ok();
        passes(cost) && !passes(cost - 1)
    }

    #[test]
    fn cost_is_the_number_of_fields_that_could_be_returned() {
        assert!(costs("{ hot { liveCursor nodes { id __typename } } }", 3 + 20 * 2));
        assert!(costs(
            "query($n: Int = 7) { hot(last: $n) { nodes { replies(first: 3) { nodes { id } } } } }",
            2 + 7 * (2 + 3)
        ));
        assert!(costs(
            "{ a: hot(first: 2) { ...P } b: hot(first: 5) { ...P } } fragment P on FeedConnection { nodes { id } }",
            4 + 7
        ));
    }

    #[test]
    fn brackets_in_strings_and_comments_are_not_nesting() {
        let (deep, check_text) = ("[".repeat(200), |query: &str| check_text(query, 10));
        assert!(
            check_text(&format!(
                "{{ a(b: \"\\\"{deep}\", c: \"\"\"\\\"\"\" \" {deep}\"\"\") }} # {deep}"
            ))
            .is_ok()
        );
        assert!(check_text(&format!("{{ a(b: [\"\"\" \" {deep}")).is_err());
        assert!(check_text(&format!("{{ a(b: \"\\\\\", c: {deep}) }}")).is_err());
    }
}
