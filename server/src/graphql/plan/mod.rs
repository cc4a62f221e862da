//! A query rewritten so that each field appears once, for async-graphql to execute.
//!
//! Given the query as written, async-graphql runs a repeated field once per mention and splices the
//! results by index, which mixes two posts if a commit falls in between. It also ignores a variable's
//! default in `@skip`, returns an empty object as null, and orders fields by when they finish.

mod collect;
mod types;
mod validation;

use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::LazyLock;

use async_graphql::parser::types::{
    DocumentOperations, ExecutableDocument, Field, InlineFragment, OperationDefinition,
    OperationType, Selection, SelectionSet, TypeCondition,
};
use async_graphql::{Name, PathSegment, Pos, Positioned, ServerError, Value, Variables};
use async_graphql_value::Value as Argument;
use foldhash::{HashMap, HashSet};

use self::collect::Collector;
pub use self::validation::validatable;
use super::rendered::SelectionId;
use super::reuse::{depends_only_on_commit, depends_only_on_records};
use super::{Code, coded};

/// Holds `__typename` where an object could be empty or of several types. No query can spell it.
const TYPE_KEY: &str = "$type";

pub struct Plan {
    pub kind: OperationType,
    /// What the executor runs.
    pub document: ExecutableDocument,
    /// The operation's default values.
    pub defaults: Variables,
    pub root: Vec<Variant>,
    pub depends_only_on_commit: bool,
    /// What is selected from the items of feeds, where their JSON can be reused. `document` has
    /// only stubs for these, as the executor copies and validates all of it for every request.
    pub reusable: HashMap<SelectionId, Positioned<SelectionSet>>,
}

/// What is selected from one type of object.
pub struct Variant {
    /// The type, where a field has several.
    condition: Option<Name>,
    pub fields: Vec<Selected>,
}

/// One key of the response.
pub struct Selected {
    key: Name,
    pub name: Positioned<Name>,
    pub arguments: Vec<(Positioned<Name>, Positioned<Argument>)>,
    /// How many times the query asks for it.
    pub occurrences: u64,
    is_nullable: bool,
    is_feed_items: bool,
    /// Empty for a scalar.
    pub variants: Vec<Variant>,
}

impl Plan {
    /// `document` must be valid, and small enough to expand. Only Boolean `variables` matter.
    pub fn new(
        document: &ExecutableDocument,
        name: Option<&str>,
        variables: &Variables,
    ) -> Result<Self, ServerError> {
        let invalid = |message: &str| coded(Code::BadUserInput, message);
        let mut named = document
            .operations
            .iter()
            .filter(|(it, _)| name.is_none() || it.map(Name::as_str) == name);
        let (_, Positioned { node: operation, pos }) = named
            .next()
            .filter(|_| named.next().is_none())
            .ok_or_else(|| invalid("`operationName` must name one of the query's operations"))?;

        let mut defaults = Variables::default();
        let definitions = operation.variable_definitions.iter().map(|it| &it.node);
        defaults.extend(definitions.filter_map(|it| {
            Some((it.name.node.clone(), it.default_value.as_ref()?.node.clone()))
        }));
        let mut known = defaults.clone();
        known.extend(variables.iter().map(|(name, value)| (name.clone(), value.clone())));

        let root_type = Name::new(match operation.ty {
            OperationType::Query => "Query",
            OperationType::Mutation => "Mutation",
            OperationType::Subscription => "Subscription",
        });
        let root = Collector { document, variables: &known }
            .variants(Some(&root_type), &[&operation.selection_set.node])?;
        if operation.ty == OperationType::Subscription && root[0].fields.len() != 1 {
            return Err(invalid("a subscription must select exactly one field"));
        }

        // A variable that only a dropped part used would fail validation.
        let (mut used, mut reusable) = Default::default();
        let selection_set = selection_set(&root, &mut used, &mut reusable).0;
        let variable_definitions = operation
            .variable_definitions
            .iter()
            .filter(|it| used.contains(&it.node.name.node))
            .cloned()
            .collect();
        let rewritten = OperationDefinition {
            ty: operation.ty,
            variable_definitions,
            directives: Vec::new(),
            selection_set,
        };
        let operations = DocumentOperations::Single(Positioned::new(rewritten, *pos));
        Ok(Self {
            kind: operation.ty,
            document: ExecutableDocument { operations, fragments: Default::default() },
            defaults,
            reusable,
            depends_only_on_commit: operation.ty == OperationType::Query
                && all_fields(&root, depends_only_on_commit),
            root,
        })
    }

    /// Gives the executor's result the form that the query asked for.
    pub fn arrange(&self, data: &mut Value, errors: &[ServerError]) {
        // async-graphql leaves out a failed field, even one that the schema promises.
        for error in errors {
            if !null_nearest(&self.root, data, &error.path) {
                *data = Value::Null;
            }
        }
        arrange(&self.root, data);
    }
}

/// The selection set, and its id if what it renders of a post can be reused.
fn selection_set(
    variants: &[Variant],
    used: &mut HashSet<Name>,
    reusable: &mut HashMap<SelectionId, Positioned<SelectionSet>>,
) -> (Positioned<SelectionSet>, Option<u64>) {
    static SELECTIONS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    let mut hasher = SELECTIONS.build_hasher();
    let mut items = Vec::new();
    let mut is_reusable = !needs_type(variants);
    if !is_reusable {
        items.push(type_field());
    }
    for variant in variants {
        let mut fields = Vec::new();
        for selected in &variant.fields {
            let (mut inner, id) = selection_set(&selected.variants, used, reusable);
            if let Some(id) = id.filter(|_| selected.is_feed_items) {
                let stub = Positioned::new(SelectionSet { items: vec![type_field()] }, inner.pos);
                reusable.insert(SelectionId::from_hash(id), std::mem::replace(&mut inner, stub));
            }
            is_reusable &= id.is_some()
                && depends_only_on_records(&selected.name.node)
                && selected.arguments.is_empty();
            (&selected.key, &selected.name.node, id).hash(&mut hasher);
            selected.arguments.iter().for_each(|(_, value)| find_variables(&value.node, used));
            fields.push(field(
                selected.key.clone(),
                selected.name.clone(),
                selected.arguments.clone(),
                inner,
            ));
        }
        match &variant.condition {
            None => items.extend(fields),
            Some(_) if fields.is_empty() => {}
            Some(ty) => items.push(unplaced(Selection::InlineFragment(unplaced(InlineFragment {
                type_condition: Some(unplaced(TypeCondition { on: unplaced(ty.clone()) })),
                directives: Vec::new(),
                selection_set: unplaced(SelectionSet { items: fields }),
            })))),
        }
    }
    let id = is_reusable.then(|| hasher.finish());
    (
        Positioned::new(
            SelectionSet { items },
            id.map(SelectionId::from_hash).unwrap_or_default().into(),
        ),
        id,
    )
}

fn all_fields(variants: &[Variant], holds: fn(&str) -> bool) -> bool {
    let mut fields = variants.iter().flat_map(|variant| &variant.fields);
    fields.all(|field| holds(&field.name.node) && all_fields(&field.variants, holds))
}

fn needs_type(variants: &[Variant]) -> bool {
    variants.first().is_some_and(|variant| variant.condition.is_some() || variant.fields.is_empty())
}

fn field(
    key: Name,
    name: Positioned<Name>,
    arguments: Vec<(Positioned<Name>, Positioned<Argument>)>,
    selection_set: Positioned<SelectionSet>,
) -> Positioned<Selection> {
    let (pos, alias) = (name.pos, (key != name.node).then(|| unplaced(key)));
    let field = Field { alias, name, arguments, directives: Vec::new(), selection_set };
    Positioned::new(Selection::Field(Positioned::new(field, pos)), pos)
}

fn type_field() -> Positioned<Selection> {
    field(Name::new(TYPE_KEY), unplaced(Name::new("__typename")), Vec::new(), Positioned::default())
}

fn unplaced<T>(node: T) -> Positioned<T> {
    Positioned::new(node, Pos::default())
}

fn find_variables(value: &Argument, used: &mut HashSet<Name>) {
    match value {
        Argument::Variable(name) => used.extend([name.clone()]),
        Argument::List(items) => items.iter().for_each(|item| find_variables(item, used)),
        Argument::Object(fields) => fields.values().for_each(|field| find_variables(field, used)),
        _ => {}
    }
}

fn fields_of_type<'a>(variants: &'a [Variant], ty: Option<&Value>) -> &'a [Selected] {
    let is_of_type = |variant: &&Variant| matches!((&variant.condition, ty), (Some(name), Some(Value::String(ty))) if name == ty);
    variants.iter().find(is_of_type).or(variants.first()).map_or(&[], |variant| &variant.fields)
}

/// Nulls the last field on `path` that can be null, and says whether there is one. No list holds nulls.
fn null_nearest(variants: &[Variant], value: &mut Value, path: &[PathSegment]) -> bool {
    match (value, path) {
        (Value::List(items), [PathSegment::Index(index), rest @ ..]) => {
            items.get_mut(*index).is_some_and(|item| null_nearest(variants, item, rest))
        }
        (Value::Object(object), [PathSegment::Field(key), rest @ ..]) => {
            let fields = fields_of_type(variants, object.get(TYPE_KEY));
            let Some(field) = fields.iter().find(|field| field.key == *key) else { return false };
            let inner = object.get_mut(&field.key);
            if inner.is_some_and(|inner| null_nearest(&field.variants, inner, rest)) {
                return true;
            }
            if field.is_nullable {
                object.insert(field.key.clone(), Value::Null);
            }
            field.is_nullable
        }
        _ => false,
    }
}

fn arrange(variants: &[Variant], value: &mut Value) {
    match value {
        _ if variants.is_empty() => {}
        Value::List(items) => items.iter_mut().for_each(|item| arrange(variants, item)),
        Value::Object(object) => {
            let ty = needs_type(variants).then(|| object.swap_remove(TYPE_KEY)).flatten();
            let fields = fields_of_type(variants, ty.as_ref());
            // A field that failed is missing.
            if object.len() != fields.len() {
                return;
            }
            for (place, selected) in fields.iter().enumerate() {
                if object.get_index(place).is_some_and(|(key, _)| *key != selected.key) {
                    let Some(found) = object.get_index_of(&selected.key) else { return };
                    object.swap_indices(place, found);
                }
                arrange(&selected.variants, &mut object[place]);
            }
        }
        _ => {}
    }
}
