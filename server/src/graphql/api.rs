//! Running a request, the same way for every transport.

use std::sync::Arc;

use async_graphql::parser::types::{ExecutableDocument, OperationType};
use async_graphql::parser::{self, parse_query};
use async_graphql::{PathSegment, Request, Response, Schema, ServerError, Value};
use futures_util::{Stream, StreamExt};

use super::error::Code;
use super::{Limits, Mutation, Query, Subscription, limits, schema_builder};
use crate::feeds::{Asker, Feeds};
use crate::index::Writer;

const CACHED_DOCUMENTS: usize = 256;
/// Longer queries usually carry their data inline, and do not come again.
const MAX_CACHED_QUERY_BYTES: usize = 8 << 10;
const MAX_DIRECTIVES_PER_FIELD: usize = 8;

pub struct Api {
    schema: Schema<Query, Mutation, Subscription>,
    limits: Limits,
    documents: quick_cache::sync::Cache<String, Arc<ExecutableDocument>>,
}

/// A request that is within the limits.
pub struct Prepared {
    request: Request,
    /// `None` if the request names no operation of its document, which running it will report.
    pub operation: Option<OperationType>,
}

impl Api {
    pub fn new(feeds: Arc<Feeds>, writer: Writer, limits: Limits) -> Self {
        let schema =
            schema_builder().data(feeds).data(writer).limit_directives(MAX_DIRECTIVES_PER_FIELD);
        // Our own limits have bounded nesting by then, and give a coded error.
        let schema = schema.limit_recursive_depth(usize::MAX).finish();
        Self { schema, limits, documents: quick_cache::sync::Cache::new(CACHED_DOCUMENTS) }
    }

    pub fn prepare(&self, mut request: Request, asker: Asker) -> Result<Prepared, ServerError> {
        let document = self.parse(&request.query)?;
        self.limits.check(&document, &request.variables)?;
        let wanted = request.operation_name.as_deref();
        let mut operations = document
            .operations
            .iter()
            .filter(|(name, _)| wanted.is_none() || name.map(|it| it.as_str()) == wanted);
        let operation =
            operations.next().filter(|_| operations.next().is_none()).map(|(_, it)| it.node.ty);
        request.set_parsed_query(Arc::unwrap_or_clone(document));
        Ok(Prepared { request: request.data(asker), operation })
    }

    fn parse(&self, query: &str) -> Result<Arc<ExecutableDocument>, ServerError> {
        if let Some(document) = self.documents.get(query) {
            return Ok(document);
        }
        limits::check_text(query)?;
        let document = Arc::new(parse_query(query).map_err(|error| match error {
            parser::Error::RecursionLimitExceeded => limits::too_nested(),
            error => ServerError { extensions: Code::BadUserInput.extensions(), ..error.into() },
        })?);
        if query.len() <= MAX_CACHED_QUERY_BYTES {
            self.documents.insert(query.to_owned(), document.clone());
        }
        Ok(document)
    }

    pub async fn execute(&self, prepared: Prepared) -> Response {
        finish(self.schema.execute(prepared.request).await)
    }

    pub fn execute_stream(
        &self,
        prepared: Prepared,
    ) -> impl Stream<Item = Response> + Send + use<> {
        self.schema.execute_stream(prepared.request).map(finish)
    }
}

fn finish(mut response: Response) -> Response {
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
