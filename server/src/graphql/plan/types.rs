//! The little that planning needs to know about the schema: each field's possible types, and whether it can be null.

use std::sync::LazyLock;

use async_graphql::Name;
use async_graphql::parser::parse_schema;
use async_graphql::parser::types::{BaseType, Type, TypeKind, TypeSystemDefinition};
use foldhash::{HashMap, HashSet};

pub static TYPES: LazyLock<Types> = LazyLock::new(Types::of_schema);

#[derive(Default)]
pub struct Types {
    /// Of every type that the schema spells out.
    names: HashSet<Name>,
    /// The type of each field of each object.
    fields: HashMap<Name, HashMap<Name, Type>>,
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
            types.names.insert(name.clone());
            match definition.node.kind {
                TypeKind::Object(object) => {
                    for interface in object.implements {
                        types.members.entry(interface.node).or_default().push(name.clone());
                    }
                    let fields =
                        object.fields.into_iter().map(|it| (it.node.name.node, it.node.ty.node));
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

    pub fn is_known(&self, name: &Name) -> bool {
        self.names.contains(name)
            || ["Boolean", "Float", "ID", "Int", "String"].contains(&name.as_str())
    }

    /// `None` within introspection, whose types the schema does not spell out and are all objects.
    pub fn of_field(&self, object: Option<&Name>, field: &str) -> Option<&Name> {
        self.fields.get(object?)?.get(field).map(named)
    }

    pub fn is_nullable(&self, object: Option<&Name>, field: &str) -> bool {
        object.and_then(|object| self.fields.get(object)?.get(field)).is_some_and(|ty| ty.nullable)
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

pub fn named(ty: &Type) -> &Name {
    match &ty.base {
        BaseType::Named(name) => name,
        BaseType::List(item) => named(item),
    }
}
