//! Limiting the size of a response while it is made.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_graphql::{ContextBase, ServerError};

use super::error::{Code, coded};

/// The bytes of users' text in one response. Cost counts fields, and one field can be a whole article.
pub struct TextBudget {
    spent: AtomicUsize,
    limit: usize,
}

impl TextBudget {
    pub fn new(limit: usize) -> Self {
        Self { spent: AtomicUsize::new(0), limit }
    }

    /// Whether the response has room for `bytes` more. If not it will be refused, so anything may be returned.
    pub fn admits<T>(ctx: &ContextBase<'_, T>, bytes: usize) -> bool {
        let budget = ctx.data_unchecked::<Arc<Self>>();
        budget.spent.fetch_add(bytes, Ordering::Relaxed) + bytes <= budget.limit
    }

    pub fn admitted<'a, T>(ctx: &ContextBase<'_, T>, text: &'a Option<String>) -> Option<&'a str> {
        text.as_deref().filter(|text| Self::admits(ctx, text.len()))
    }

    pub fn admitted_list<'a, T>(ctx: &ContextBase<'_, T>, texts: &'a [String]) -> &'a [String] {
        let bytes = texts.iter().map(|text| size_of_val(text) + text.len()).sum();
        if Self::admits(ctx, bytes) { texts } else { &[] }
    }

    /// Judges the response just made, and starts afresh for a subscription's next.
    pub fn settle(&self) -> Result<(), ServerError> {
        if self.spent.swap(0, Ordering::Relaxed) <= self.limit {
            return Ok(());
        }
        Err(coded(
            Code::TooCostly,
            format!("the response would hold more than {} bytes of text", self.limit),
        ))
    }
}
