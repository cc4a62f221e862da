//! Making up for what async-graphql's validation misses, since a plan needs a valid document.

use async_graphql::ServerError;
use async_graphql::parser::types::{
    DocumentOperations, ExecutableDocument, InlineFragment, OperationDefinition, Selection,
    SelectionSet,
};

use super::types::{TYPES, named};
use super::unplaced;
use crate::graphql::{Code, coded};

/// A copy of `document` that async-graphql judges rightly, unless it is invalid in a way that it cannot judge.
pub fn validatable(document: &ExecutableDocument) -> Result<ExecutableDocument, ServerError> {
    let mut copy = document.clone();
    let operations: Vec<_> = match &mut copy.operations {
        DocumentOperations::Single(only) => vec![only],
        DocumentOperations::Multiple(all) => all.values_mut().collect(),
    };
    for operation in operations {
        check_variable_types(&operation.node)?;
        expose_type_names(&mut operation.node.selection_set.node)?;
    }
    for fragment in copy.fragments.values_mut() {
        expose_type_names(&mut fragment.node.selection_set.node)?;
    }
    Ok(copy)
}

/// Validation panics on the default value of a list of an unknown type.
fn check_variable_types(operation: &OperationDefinition) -> Result<(), ServerError> {
    for variable in &operation.variable_definitions {
        let name = named(&variable.node.var_type.node);
        if !TYPES.is_known(name) {
            return Err(ServerError {
                locations: vec![variable.pos],
                ..coded(Code::BadUserInput, format!("Unknown type \"{name}\""))
            });
        }
    }
    Ok(())
}

/// Validation skips `__typename` and all that it carries, so its directives move to a fragment around it.
fn expose_type_names(set: &mut SelectionSet) -> Result<(), ServerError> {
    for selection in &mut set.items {
        match &mut selection.node {
            Selection::Field(field) if field.node.name.node == "__typename" => {
                if !field.node.arguments.is_empty()
                    || !field.node.selection_set.node.items.is_empty()
                {
                    return Err(ServerError {
                        locations: vec![field.pos],
                        ..coded(Code::BadUserInput, "`__typename` has no arguments and no fields")
                    });
                }
                let directives = std::mem::take(&mut field.node.directives);
                if !directives.is_empty() {
                    let selection_set = unplaced(SelectionSet { items: vec![selection.clone()] });
                    let around = InlineFragment { type_condition: None, directives, selection_set };
                    selection.node = Selection::InlineFragment(unplaced(around));
                }
            }
            Selection::Field(field) => expose_type_names(&mut field.node.selection_set.node)?,
            Selection::InlineFragment(inline) => {
                expose_type_names(&mut inline.node.selection_set.node)?
            }
            Selection::FragmentSpread(_) => {}
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use async_graphql::Request;
    use async_graphql::parser::parse_query;

    use super::*;
    use crate::graphql::schema_builder;

    async fn refusal(query: &str) -> Option<String> {
        let mut request = Request::new("");
        match validatable(&parse_query(query).unwrap()) {
            Ok(document) => request.set_parsed_query(document),
            Err(error) => return Some(error.message),
        }
        schema_builder().finish().execute(request).await.errors.pop().map(|error| error.message)
    }

    #[tokio::test]
    async fn a_type_name_is_validated_as_any_field_is() {
        for query in [
            "{ __typename { ...Missing } }",
            "{ ... { __typename(a: 1) } }",
            "{ ...F } fragment F on Query { sources { a: __typename { b } } }",
        ] {
            assert_eq!(
                refusal(query).await.unwrap(),
                "`__typename` has no arguments and no fields"
            );
        }
        assert_eq!(
            refusal("{ __typename @x(if: true) }").await.unwrap(),
            "Unknown directive \"x\""
        );
        assert_eq!(
            refusal("query($a: Boolean = true) { __typename @include(if: $a) }").await,
            None
        );
    }

    #[tokio::test]
    async fn a_list_of_an_unknown_type_is_refused() {
        let query = "query($a: [[Nope!]] = [[1]]) { __typename }";
        assert_eq!(refusal(query).await.unwrap(), "Unknown type \"Nope\"");
    }
}
