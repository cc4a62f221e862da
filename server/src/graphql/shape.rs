//! The shape of a response, worked out once for each query text.

use async_graphql::parser::types::{ExecutableDocument, Selection, SelectionSet};
use async_graphql::{Name, Pos, Value};
use foldhash::HashMap;

use super::rendered::depends_only_on_records;

/// The keys of an object in the order asked, each with the shape of its value.
#[derive(Default)]
pub struct Shape {
    places: HashMap<Name, usize>,
    keys: Vec<Key>,
    /// Some of it reads more than a post's and its author's records, or depends on a variable.
    varies: bool,
}

#[derive(Default)]
struct Key {
    /// Where the query asks for it. Asking twice merges the answers.
    asked_at: Vec<Pos>,
    value: Shape,
}

impl Shape {
    /// The document must be within the limits, as this expands its fragments.
    pub fn of(document: &ExecutableDocument, selections: &SelectionSet) -> Self {
        let mut shape = Self::default();
        shape.add(document, selections);
        shape
    }

    fn add(&mut self, document: &ExecutableDocument, selections: &SelectionSet) {
        for selection in &selections.items {
            self.varies |= !selection.node.directives().is_empty();
            match &selection.node {
                Selection::Field(field) => {
                    let place = *self
                        .places
                        .entry(field.node.response_key().node.clone())
                        .or_insert(self.keys.len());
                    self.keys.resize_with(self.places.len(), Key::default);
                    let key = &mut self.keys[place];
                    key.asked_at.push(field.pos);
                    key.value.add(document, &field.node.selection_set.node);
                    self.varies |=
                        key.value.varies || !depends_only_on_records(&field.node.name.node);
                }
                Selection::InlineFragment(fragment) => {
                    self.add(document, &fragment.node.selection_set.node)
                }
                Selection::FragmentSpread(spread) => {
                    self.add(
                        document,
                        &document.fragments[&spread.node.fragment_name.node]
                            .node
                            .selection_set
                            .node,
                    );
                }
            }
        }
    }

    /// Notes, for the place of each field, whether its value is always the same for the same records.
    pub fn find_reusable(&self, reusable: &mut HashMap<Pos, bool>) {
        for key in &self.keys {
            for place in &key.asked_at {
                *reusable.entry(*place).or_insert(true) &=
                    key.asked_at.len() == 1 && !key.value.varies;
            }
            key.value.find_reusable(reusable);
        }
    }

    /// Puts fields in the order asked. async-graphql returns them in the order that they finish.
    pub fn arrange(&self, value: &mut Value) {
        match value {
            _ if self.keys.is_empty() => {}
            Value::List(items) => items.iter_mut().for_each(|item| self.arrange(item)),
            Value::Object(fields) => {
                if !fields.keys().is_sorted_by_key(|name| self.places.get(name)) {
                    fields.sort_by_cached_key(|name, _| self.places.get(name));
                }
                for (name, value) in fields {
                    self.places.get(name).inspect(|place| self.keys[**place].value.arrange(value));
                }
            }
            _ => {}
        }
    }
}
