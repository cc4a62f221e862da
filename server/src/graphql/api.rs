//! Running a request, the same way for every transport.

use std::sync::Arc;

use async_graphql::parser::types::OperationType;
use async_graphql::{PathSegment, Request, Response, Schema, ServerError, Value};
use futures_util::{Stream, StreamExt};

use super::document::{Document, Documents, Operation};
use super::error::Code;
use super::rendered::RenderedPosts;
use super::{Limits, Mutation, Query, Subscription, schema_builder};
use crate::feeds::{Asker, Feeds};
use crate::index::Writer;

const MAX_DIRECTIVES_PER_FIELD: usize = 8;

pub struct Api {
    schema: Schema<Query, Mutation, Subscription>,
    limits: Limits,
    documents: Documents,
}

/// A request that is within the limits.
pub struct Prepared {
    request: Request,
    document: Arc<Document>,
    /// `None` if the request names no operation of its document, which running it will report.
    operation: Option<Operation>,
}

impl Prepared {
    pub fn kind(&self) -> Option<OperationType> {
        self.operation.map(|operation| operation.kind)
    }
}

impl Api {
    pub fn new(feeds: Arc<Feeds>, writer: Writer, limits: Limits, cache_bytes: u64) -> Self {
        let schema = schema_builder()
            .data(feeds)
            .data(writer)
            .data(RenderedPosts::new(cache_bytes))
            .limit_directives(MAX_DIRECTIVES_PER_FIELD)
            // Our own limits have bounded nesting by then, and give a coded error.
            .limit_recursive_depth(usize::MAX)
            .finish();
        Self { schema, limits, documents: Documents::default() }
    }

    pub fn prepare(&self, mut request: Request, asker: Asker) -> Result<Prepared, ServerError> {
        let document = self.documents.parse(&request.query)?;
        self.limits.check(&document.ast, &request.variables)?;
        let operation = document.operation(request.operation_name.as_deref());
        request.set_parsed_query(document.ast.clone());
        Ok(Prepared { request: request.data(asker).data(document.clone()), document, operation })
    }

    pub async fn execute(&self, Prepared { request, document, operation }: Prepared) -> Response {
        finish(self.schema.execute(request).await, &document, operation)
    }

    pub fn execute_stream(
        &self,
        Prepared { request, document, operation }: Prepared,
    ) -> impl Stream<Item = Response> + Send + use<> {
        self.schema
            .execute_stream(request)
            .map(move |response| finish(response, &document, operation))
    }
}

fn finish(mut response: Response, document: &Document, operation: Option<Operation>) -> Response {
    operation.inspect(|operation| document.arrange(*operation, &mut response.data));
    for error in &mut response.errors {
        // Resolvers code their own errors. The rest come from validation and from reading arguments.
        error.extensions = error.extensions.take().or_else(|| Code::BadUserInput.extensions());
    }
    // async-graphql leaves out a failed field, even one that the schema promises. No typed client
    // can read such an object, so the request fails as a whole.
    if response.errors.iter().any(|error| !is_null_at(&response.data, &error.path)) {
        response.data = Value::Null;
    }
    response
}

fn is_null_at(data: &Value, path: &[PathSegment]) -> bool {
    let found = path.iter().try_fold(data, |value, segment| match (value, segment) {
        (Value::Object(fields), PathSegment::Field(name)) => fields.get(name.as_str()),
        (Value::List(items), PathSegment::Index(index)) => items.get(*index),
        _ => None,
    });
    found == Some(&Value::Null)
}
