//! Parsed queries, kept by their text, as clients send the same few over and over.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use async_graphql::parser::types::{ExecutableDocument, OperationType};
use async_graphql::parser::{self, parse_query};
use async_graphql::{Pos, ServerError, Value};
use foldhash::HashMap;

use super::error::Code;
use super::limits;
use super::shape::Shape;

const CACHED_DOCUMENTS: usize = 256;
/// Longer queries usually carry their data inline, and do not come again.
const MAX_CACHED_QUERY_BYTES: usize = 8 << 10;

pub struct Document {
    pub ast: ExecutableDocument,
    /// Given when the query comes a second time. Rendering for reuse would only slow a one-off.
    id: OnceLock<u64>,
    shapes: OnceLock<Shapes>,
}

struct Shapes {
    of_operations: Vec<Shape>,
    reusable: HashMap<Pos, bool>,
}

/// One of a document's operations.
#[derive(Clone, Copy)]
pub struct Operation {
    pub kind: OperationType,
    index: usize,
}

impl Document {
    /// The operation that a request with this `operationName` runs.
    pub fn operation(&self, wanted: Option<&str>) -> Option<Operation> {
        let all = self.ast.operations.iter().enumerate();
        let mut matching =
            all.filter(|(_, (name, _))| wanted.is_none() || name.map(|it| it.as_str()) == wanted);
        let (index, (_, operation)) = matching.next().filter(|_| matching.next().is_none())?;
        Some(Operation { kind: operation.node.ty, index })
    }

    /// This document's id, if what the field at `place` renders can be reused.
    pub fn reusable_at(&self, place: Pos) -> Option<u64> {
        self.id.get().copied().filter(|_| self.shapes().reusable.get(&place) == Some(&true))
    }

    pub fn arrange(&self, operation: Operation, data: &mut Value) {
        self.shapes().of_operations[operation.index].arrange(data);
    }

    fn shapes(&self) -> &Shapes {
        self.shapes.get_or_init(|| {
            let shape = |(_, operation): (
                _,
                &async_graphql::Positioned<parser::types::OperationDefinition>,
            )| { Shape::of(&self.ast, &operation.node.selection_set.node) };
            let of_operations: Vec<_> = self.ast.operations.iter().map(shape).collect();
            let mut reusable = HashMap::default();
            of_operations.iter().for_each(|shape| shape.find_reusable(&mut reusable));
            Shapes { of_operations, reusable }
        })
    }
}

pub struct Documents {
    cache: quick_cache::sync::Cache<String, Arc<Document>>,
    next_id: AtomicU64,
}

impl Default for Documents {
    fn default() -> Self {
        Self { cache: quick_cache::sync::Cache::new(CACHED_DOCUMENTS), next_id: AtomicU64::new(0) }
    }
}

impl Documents {
    pub fn parse(&self, query: &str) -> Result<Arc<Document>, ServerError> {
        if let Some(document) = self.cache.get(query) {
            document.id.get_or_init(|| self.next_id.fetch_add(1, Ordering::Relaxed));
            return Ok(document);
        }
        limits::check_text(query)?;
        let ast = parse_query(query).map_err(|error| match error {
            parser::Error::RecursionLimitExceeded => limits::too_nested(),
            error => ServerError { extensions: Code::BadUserInput.extensions(), ..error.into() },
        })?;
        let document = Arc::new(Document { ast, id: OnceLock::new(), shapes: OnceLock::new() });
        if query.len() <= MAX_CACHED_QUERY_BYTES {
            self.cache.insert(query.to_owned(), document.clone());
        }
        Ok(document)
    }
}
