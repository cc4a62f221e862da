//! The specification's field collection: fragments inlined, skipped fields dropped, repeats merged.

use async_graphql::indexmap::IndexMap;
use async_graphql::parser::types::{Directive, ExecutableDocument, Field, Selection, SelectionSet};
use async_graphql::{Name, Positioned, ServerError, Value, Variables};

use super::types::TYPES;
use super::{Selected, Variant};
use crate::graphql::{Code, coded};

type Occurrences<'a> = IndexMap<&'a Name, Vec<&'a Positioned<Field>>>;

/// The document must be valid, and small enough to expand.
pub struct Collector<'a> {
    pub document: &'a ExecutableDocument,
    /// With the operation's defaults filled in.
    pub variables: &'a Variables,
}

impl<'a> Collector<'a> {
    /// What `sets` together select from a value of type `ty`, for each object that it can be.
    pub fn variants(
        &self,
        ty: Option<&Name>,
        sets: &[&'a SelectionSet],
    ) -> Result<Vec<Variant>, ServerError> {
        let Some(members) = TYPES.members(ty) else {
            return Ok(vec![Variant { condition: None, fields: self.fields(ty, sets)? }]);
        };
        let variant = |object: &Name| {
            Ok(Variant {
                condition: Some(object.clone()),
                fields: self.fields(Some(object), sets)?,
            })
        };
        members.iter().map(variant).collect()
    }

    fn fields(
        &self,
        object: Option<&Name>,
        sets: &[&'a SelectionSet],
    ) -> Result<Vec<Selected>, ServerError> {
        let mut by_key = Occurrences::new();
        for set in sets {
            self.gather(object, set, &mut by_key)?;
        }
        by_key.into_values().map(|occurrences| self.merge(object, &occurrences)).collect()
    }

    fn gather(
        &self,
        object: Option<&Name>,
        set: &'a SelectionSet,
        by_key: &mut Occurrences<'a>,
    ) -> Result<(), ServerError> {
        for selection in &set.items {
            if self.is_skipped(selection.node.directives())? {
                continue;
            }
            let (condition, inner) = match &selection.node {
                Selection::Field(field) => {
                    by_key.entry(&field.node.response_key().node).or_default().push(field);
                    continue;
                }
                Selection::InlineFragment(it) => {
                    (it.node.type_condition.as_ref(), &it.node.selection_set)
                }
                Selection::FragmentSpread(spread) => {
                    let fragment = &self.document.fragments[&spread.node.fragment_name.node].node;
                    (Some(&fragment.type_condition), &fragment.selection_set)
                }
            };
            if condition.is_none_or(|condition| TYPES.applies(&condition.node.on.node, object)) {
                self.gather(object, &inner.node, by_key)?;
            }
        }
        Ok(())
    }

    fn merge(
        &self,
        object: Option<&Name>,
        occurrences: &[&'a Positioned<Field>],
    ) -> Result<Selected, ServerError> {
        let (first, pos) = (&occurrences[0].node, occurrences[0].pos);
        let is_same = |other: &Field| {
            let has = |(name, value): &(Positioned<Name>, _)| {
                other.get_argument(&name.node) == Some(value)
            };
            other.name == first.name
                && other.arguments.len() == first.arguments.len()
                && first.arguments.iter().all(has)
        };
        if !occurrences[1..].iter().all(|other| is_same(&other.node)) {
            let message = format!(
                "\"{}\" is asked for as different fields or with different arguments; use aliases",
                first.response_key()
            );
            return Err(coded(Code::BadUserInput, message));
        }
        let sets: Vec<_> = occurrences.iter().map(|field| &field.node.selection_set.node).collect();
        let is_leaf = first.selection_set.node.items.is_empty();
        Ok(Selected {
            key: first.response_key().node.clone(),
            name: Positioned::new(first.name.node.clone(), pos),
            arguments: first.arguments.clone(),
            occurrences: occurrences.len() as u64,
            is_nullable: TYPES.is_nullable(object, &first.name.node),
            is_feed_items: object.is_some_and(|it| it == "FeedConnection")
                && matches!(first.name.node.as_str(), "edges" | "nodes"),
            variants: if is_leaf {
                Vec::new()
            } else {
                self.variants(TYPES.of_field(object, &first.name.node), &sets)?
            },
        })
    }

    /// `@skip` and `@include` are the only directives that a valid query can have.
    fn is_skipped(&self, directives: &[Positioned<Directive>]) -> Result<bool, ServerError> {
        let mut is_skipped = false;
        for Positioned { node: directive, .. } in directives {
            let given = directive.get_argument("if").map(|it| it.node.clone());
            let given = given
                .map(|it| it.into_const_with(|name| self.variables.get(&name).cloned().ok_or(())));
            let Some(Ok(Value::Boolean(condition))) = given else {
                return Err(coded(
                    Code::BadUserInput,
                    format!("@{} needs `if` to be true or false", directive.name),
                ));
            };
            is_skipped |= condition == (directive.name.node == "skip");
        }
        Ok(is_skipped)
    }
}
