//! The GraphQL schema. Resolvers translate between it and [`feeds`](crate::feeds), and hold no SQL.

// A paged field's arguments are the schema's, and cannot be grouped.
#![allow(clippy::too_many_arguments)]

mod account;
mod action;
mod ad;
mod api;
mod arguments;
mod attachment;
mod community;
mod connection;
mod error;
mod explanation;
mod json;
mod label;
mod limits;
mod mutation;
mod node;
mod notification;
mod persisted;
mod plan;
mod post;
mod post_result;
mod query;
mod relationship;
mod rendered;
mod reuse;
mod source;
mod subscription;
#[cfg(test)]
mod tests;

use async_graphql::{SDLExportOptions, Schema, SchemaBuilder};

pub use api::{Api, Prepared};
pub use error::{Code, coded};
pub use json::{json_text, write_json};
pub use limits::Limits;

use self::mutation::Mutation;
use self::query::Query;
use self::subscription::Subscription;

fn schema_builder() -> SchemaBuilder<Query, Mutation, Subscription> {
    Schema::build(Query, Mutation, Subscription)
        .register_output_type::<arguments::SharedDescriptions>()
}

/// The schema in GraphQL's own language, as `schema.graphql` holds it.
pub fn sdl() -> String {
    let options =
        SDLExportOptions::new().use_space_ident().indent_width(2).prefer_single_line_descriptions();
    schema_builder().finish().sdl_with_options(options)
}
