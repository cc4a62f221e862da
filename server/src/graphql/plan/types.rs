//! The little that planning needs to know about the schema: which fields have more than one possible type.

use std::sync::LazyLock;

use async_graphql::Name;
use async_graphql::parser::parse_schema;
use async_graphql::parser::types::{BaseType, Type, TypeKind, TypeSystemDefinition};
use foldhash::HashMap;

pub static TYPES: LazyLock<Types> = LazyLock::new(Types::of_schema);

#[derive(Default)]
pub struct Types {
    /// The type of each field of each object.
    fields: HashMap<Name, HashMap<Name, Name>>,
    /// The objects that each interface and union can be.
    members: HashMap<Name, Vec<Name>>,
}

impl Types {
    fn of_schema() -> Self {
        let mut types = Self::default();
        for definition in
            parse_schema(crate::graphql::sdl()).expect("our own schema parses").definitions
        {
            let TypeSystemDefinition::Type(definition) = definition else { continue };
            let name = definition.node.name.node;
            match definition.node.kind {
                TypeKind::Object(object) => {
                    for interface in object.implements {
                        types.members.entry(interface.node).or_default().push(name.clone());
                    }
                    let fields = object
                        .fields
                        .into_iter()
                        .map(|it| (it.node.name.node, named(it.node.ty.node)));
                    types.fields.insert(name, fields.collect());
                }
                TypeKind::Union(union) => {
                    types.members.insert(
                        name,
                        union.members.into_iter().map(|member| member.node).collect(),
                    );
                }
                _ => {}
            }
        }
        types
    }

    /// `None` within introspection, whose types the schema does not spell out and are all objects.
    pub fn of_field(&self, object: Option<&Name>, field: &str) -> Option<&Name> {
        self.fields.get(object?)?.get(field)
    }

    /// `None` unless `ty` is an interface or a union.
    pub fn members(&self, ty: Option<&Name>) -> Option<&[Name]> {
        self.members.get(ty?).map(Vec::as_slice)
    }

    /// Whether a valid fragment on `condition` applies to `object`.
    pub fn applies(&self, condition: &Name, object: Option<&Name>) -> bool {
        object.is_none_or(|object| {
            condition == object
                || self.members(Some(condition)).is_some_and(|it| it.contains(object))
        })
    }
}

fn named(ty: Type) -> Name {
    match ty.base {
        BaseType::Named(name) => name,
        BaseType::List(item) => named(*item),
    }
}
