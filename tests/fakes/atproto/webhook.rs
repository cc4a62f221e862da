//! A receiver of webhooks.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use super::http::{Call, Mock, Service};
use crate::harness::{Value, string};

#[derive(Default)]
pub struct Webhook {
    pub accepted: Vec<Call>,
}

impl Service for Webhook {
    fn answer(&mut self, call: &Call) -> Response {
        self.accepted.push(call.clone());
        StatusCode::NO_CONTENT.into_response()
    }
}

impl Mock<Webhook> {
    pub fn bodies(&self) -> Vec<Value> {
        self.state().accepted.iter().map(Call::json).collect()
    }

    /// One text field of each accepted body.
    pub fn received(&self, field: &str) -> Vec<String> {
        self.bodies().iter().map(|body| string(&body[field])).collect()
    }
}
