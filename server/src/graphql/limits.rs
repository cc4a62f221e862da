//! Refusing a query that is too deep or too costly, before anything expands it.
//!
//! async-graphql's own limits run after fragments are expanded, and miss `__typename` and some
//! fragments.

use async_graphql::parser::types::{ExecutableDocument, Field, Selection, SelectionSet};
use async_graphql::{Name, ServerError, Value, Variables};
use foldhash::HashMap;

use super::error::{Code, coded};
use crate::feeds::{DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE};

/// Brackets of any kind. The parser recurses on each, so this guards the stack.
const MAX_NESTING: usize = 128;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Of fields within fields.
    pub depth: usize,
    /// The number of fields that a query could return.
    pub cost: u64,
}

/// Checks what can be checked without parsing.
pub fn check_text(query: &str) -> Result<(), ServerError> {
    let (mut rest, mut nesting) = (query.as_bytes(), 0_usize);
    while let [byte, tail @ ..] = rest {
        rest = match (byte, tail) {
            (b'#', _) => {
                &tail[tail
                    .iter()
                    .position(|byte| matches!(byte, b'\n' | b'\r'))
                    .unwrap_or(tail.len())..]
            }
            (b'"', [b'"', b'"', inside @ ..]) => after_string(inside, b"\"\"\"", b"\\\"\"\"", 4),
            (b'"', inside) => after_string(inside, b"\"", b"\\", 2),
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
    Ok(())
}

fn after_string<'a>(
    mut rest: &'a [u8],
    quote: &[u8],
    escape: &[u8],
    escape_length: usize,
) -> &'a [u8] {
    while !rest.is_empty() && !rest.starts_with(quote) {
        rest = rest
            .get(if rest.starts_with(escape) { escape_length } else { 1 }..)
            .unwrap_or_default();
    }
    rest.get(quote.len()..).unwrap_or_default()
}

pub fn too_nested() -> ServerError {
    coded(Code::TooCostly, "the query is nested too deep to be read")
}

impl Limits {
    /// Counts the whole document, as validation visits operations that are not run.
    pub fn check(
        &self,
        document: &ExecutableDocument,
        variables: &Variables,
    ) -> Result<(), ServerError> {
        let mut meter = Meter { document, variables, fragments: HashMap::default() };
        let mut total = Size::default();
        for (_, operation) in document.operations.iter() {
            total.add(meter.selections(&operation.node.selection_set.node, 0)?);
        }
        for name in document.fragments.keys() {
            if !meter.fragments.contains_key(name) {
                return Err(coded(
                    Code::BadUserInput,
                    format!("the fragment \"{name}\" is never used"),
                ));
            }
        }
        if total.depth > self.depth {
            return Err(coded(
                Code::TooCostly,
                format!("the query's depth is {}, and the limit is {}", total.depth, self.depth),
            ));
        }
        let cost = total.cost(1);
        if cost > self.cost {
            let message = format!(
                "the query's cost is {cost} fields, and the limit is {}; ask for smaller pages or fewer fields",
                self.cost
            );
            return Err(coded(Code::TooCostly, message));
        }
        Ok(())
    }
}

/// Of a selection set, before the size of the page that it selects from is known.
#[derive(Clone, Copy, Default)]
struct Size {
    depth: usize,
    once: u64,
    /// Fields under `edges` and `nodes`.
    per_item: u64,
}

impl Size {
    fn add(&mut self, other: Self) {
        self.depth = self.depth.max(other.depth);
        self.once = self.once.saturating_add(other.once);
        self.per_item = self.per_item.saturating_add(other.per_item);
    }

    fn cost(self, items: u64) -> u64 {
        self.once.saturating_add(self.per_item.saturating_mul(items))
    }
}

struct Meter<'a> {
    document: &'a ExecutableDocument,
    variables: &'a Variables,
    /// Each is measured once, however often it is spread. `None` while it is being measured.
    fragments: HashMap<&'a Name, Option<Size>>,
}

impl<'a> Meter<'a> {
    fn selections(&mut self, set: &'a SelectionSet, nesting: usize) -> Result<Size, ServerError> {
        if nesting > MAX_NESTING {
            return Err(too_nested());
        }
        let mut size = Size::default();
        for selection in &set.items {
            size.add(match &selection.node {
                Selection::Field(field) => self.field(&field.node, nesting)?,
                Selection::InlineFragment(fragment) => {
                    self.selections(&fragment.node.selection_set.node, nesting + 1)?
                }
                Selection::FragmentSpread(spread) => {
                    self.fragment(&spread.node.fragment_name.node, nesting)?
                }
            });
        }
        Ok(size)
    }

    fn field(&mut self, field: &'a Field, nesting: usize) -> Result<Size, ServerError> {
        let inner = self.selections(&field.selection_set.node, nesting + 1)?;
        let (depth, below) = (inner.depth + 1, inner.cost(self.page_size(field)));
        Ok(match field.name.node.as_str() {
            "edges" | "nodes" => Size { depth, once: 1, per_item: below },
            name => Size {
                depth,
                once: below.saturating_mul(typical_length(name)).saturating_add(1),
                per_item: 0,
            },
        })
    }

    fn fragment(&mut self, name: &'a Name, nesting: usize) -> Result<Size, ServerError> {
        let invalid = |fault| coded(Code::BadUserInput, format!("the fragment \"{name}\" {fault}"));
        if let Some(measured) = self.fragments.get(name) {
            return measured.ok_or_else(|| invalid("spreads itself"));
        }
        let fragment =
            self.document.fragments.get(name).ok_or_else(|| invalid("is not defined"))?;
        self.fragments.insert(name, None);
        let size = self.selections(&fragment.node.selection_set.node, nesting + 1)?;
        self.fragments.insert(name, Some(size));
        Ok(size)
    }

    /// A size that the pager will refuse counts as the nearest that it takes, so that its error is the one given.
    fn page_size(&self, field: &Field) -> u64 {
        let size = |name| {
            let value = field
                .get_argument(name)?
                .node
                .clone()
                .into_const_with(|variable| self.variable(&variable).ok_or(()));
            let Ok(Value::Number(size)) = value else { return None };
            size.as_i64()
        };
        size("first")
            .max(size("last"))
            .unwrap_or(DEFAULT_PAGE_SIZE as i64)
            .clamp(1, MAX_PAGE_SIZE as i64) as u64
    }

    /// The given value, or else the largest default that any operation has for it.
    fn variable(&self, name: &Name) -> Option<Value> {
        let definitions = self
            .document
            .operations
            .iter()
            .flat_map(|(_, operation)| &operation.node.variable_definitions);
        let defaults = definitions
            .filter(|it| it.node.name.node == *name)
            .filter_map(|it| it.node.default_value());
        let largest = || {
            defaults.max_by_key(
                |value| if let Value::Number(size) = value { size.as_i64() } else { None },
            )
        };
        self.variables.get(name).or_else(largest).cloned()
    }
}

/// Introspection's lists take no page size, and can be nested without end.
fn typical_length(field: &str) -> u64 {
    match field {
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
        let passes = |cost| {
            Limits { depth: 32, cost }
                .check(&parse_query(query).unwrap(), &Variables::default())
                .is_ok()
        };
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
        let deep = "[".repeat(200);
        assert!(
            check_text(&format!(
                "{{ a(b: \"\\\"{deep}\", c: \"\"\"\\\"\"\" \" {deep}\"\"\") }} # {deep}"
            ))
            .is_ok()
        );
        assert!(check_text(&format!("{{ a(b: \"\\\\\", c: {deep}) }}")).is_err());
    }
}
