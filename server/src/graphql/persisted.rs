//! Automatic persisted queries: a client sends a query once, and from then on only its hash.

use std::sync::Arc;

use async_graphql::{Request, ServerError, Value};
use sha2::{Digest, Sha256};

use super::error::{Code, coded};

const KEPT_QUERIES: usize = 512;
const MAX_KEPT_BYTES: usize = 32 << 10;

/// A client sends the query again if it has been forgotten, so this need be neither large nor shared.
pub struct PersistedQueries(quick_cache::sync::Cache<String, Arc<str>>);

impl Default for PersistedQueries {
    fn default() -> Self {
        Self(quick_cache::sync::Cache::new(KEPT_QUERIES))
    }
}

impl PersistedQueries {
    /// Remembers the request's query, or fills it in.
    pub fn resolve(&self, request: &mut Request) -> Result<(), ServerError> {
        let Some(persisted) = request.extensions.get("persistedQuery") else { return Ok(()) };
        let hash =
            if let Value::Object(fields) = persisted { fields.get("sha256Hash") } else { None };
        let Some(Value::String(hash)) = hash else {
            return Err(coded(Code::BadUserInput, "`persistedQuery` needs a `sha256Hash`"));
        };
        let hash = hash.to_ascii_lowercase();
        if request.query.is_empty() {
            // Clients match this exact message.
            let query = self
                .0
                .get(&hash)
                .ok_or_else(|| coded(Code::PersistedQueryNotFound, "PersistedQueryNotFound"))?;
            request.query.push_str(&query);
        } else if hex::encode(Sha256::digest(&request.query)) != hash {
            return Err(coded(Code::BadUserInput, "`sha256Hash` is not the hash of the query"));
        } else if request.query.len() <= MAX_KEPT_BYTES {
            self.0.insert(hash, request.query.as_str().into());
        }
        Ok(())
    }
}
