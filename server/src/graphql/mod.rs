//! The GraphQL [`schema`], and what is done to a request before and after async-graphql executes it.

mod api;
mod error;
mod json;
mod limits;
mod persisted;
mod plan;
mod rendered;
mod reuse;
mod schema;
#[cfg(test)]
mod tests;
mod text_budget;

use async_graphql::{SDLExportOptions, Schema, SchemaBuilder};

pub use api::{Api, Prepared};
pub use error::{Code, TOO_SLOW, coded};
pub use json::{json_text, write_json};
pub use limits::Limits;

use self::schema::mutation::Mutation;
use self::schema::query::Query;
use self::schema::subscription::Subscription;

fn schema_builder() -> SchemaBuilder<Query, Mutation, Subscription> {
    Schema::build(Query, Mutation, Subscription)
        .register_output_type::<schema::arguments::SharedDescriptions>()
}

/// The schema in GraphQL's own language, as `schema.graphql` holds it.
pub fn sdl() -> String {
    let options =
        SDLExportOptions::new().use_space_ident().indent_width(2).prefer_single_line_descriptions();
    schema_builder().finish().sdl_with_options(options)
}
