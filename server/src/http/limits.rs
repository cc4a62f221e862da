//! What one client may send and hold. They are the same on every transport.

use std::time::Duration;

use async_graphql::{Response, ServerError};
use futures_util::StreamExt;
use futures_util::stream::BoxStream;

use super::Server;
use super::clients::{Client, Held};
use super::parameters::Parameters;
use crate::feeds::Asker;
use crate::graphql::{Code, Prepared, coded};

#[derive(Clone, Copy)]
pub struct ClientLimits {
    /// Of a body or a WebSocket message.
    pub request_bytes: usize,
    /// These two are far less than a request, as reading them takes many times their size.
    pub query_bytes: usize,
    pub variables_bytes: usize,
    /// Connections and subscriptions of one client.
    pub connections: usize,
    pub socket_operations: usize,
    /// How long a client may take to send a request, or go without reading.
    pub patience: Duration,
}

impl Default for ClientLimits {
    fn default() -> Self {
        Self {
            request_bytes: 4 << 20,
            query_bytes: 128 << 10,
            variables_bytes: 64 << 10,
            connections: 2000,
            socket_operations: 100,
            patience: Duration::from_secs(30),
        }
    }
}

/// Who sent a request, and from where.
#[derive(Clone)]
pub struct Caller {
    pub asker: Asker,
    pub client: Client,
}

/// Why a request cannot run.
pub enum Unprepared {
    /// It is not a GraphQL request at all.
    Malformed(String),
    Refused(Box<ServerError>),
}

impl From<ServerError> for Unprepared {
    fn from(error: ServerError) -> Self {
        Self::Refused(error.into())
    }
}

/// The admin publishes in bulk and reads for many users, so only `request_bytes` binds it.
impl Server {
    /// Anyone else gets room for a query and variables with escapes, and no more: each of a client's
    /// connections can hold this much unfinished.
    pub(super) fn max_request_bytes(&self, caller: &Caller) -> usize {
        let ClientLimits { request_bytes, query_bytes, variables_bytes, .. } = self.limits;
        let needed = query_bytes.saturating_add(variables_bytes).saturating_mul(2);
        if caller.asker.is_admin { request_bytes } else { request_bytes.min(needed) }
    }

    /// Counts a request against its client's rate.
    pub(super) fn charge(&self, caller: &Caller) -> Result<(), ServerError> {
        if caller.asker.is_admin { Ok(()) } else { self.clients.charge(caller.client) }
    }

    pub(super) fn hold(&self, caller: &Caller) -> Result<Option<Held>, ServerError> {
        (!caller.asker.is_admin).then(|| self.clients.hold(caller.client)).transpose()
    }

    pub(super) fn prepare(
        &self,
        caller: &Caller,
        parameters: Parameters,
    ) -> Result<Prepared, Unprepared> {
        self.check_sizes(caller, &parameters)?;
        let request = parameters.into_request().map_err(Unprepared::Malformed)?;
        Ok(self.api.prepare(request, caller.asker.clone())?)
    }

    fn check_sizes(&self, caller: &Caller, parameters: &Parameters) -> Result<(), ServerError> {
        let sizes = [
            ("query is", parameters.query_bytes(), self.limits.query_bytes),
            ("variables are", parameters.variables_bytes(), self.limits.variables_bytes),
        ];
        match sizes.into_iter().find(|(_, bytes, limit)| bytes > limit && !caller.asker.is_admin) {
            Some((part, _, limit)) => Err(coded(
                Code::TooCostly,
                format!("the {part} larger than the limit of {limit} bytes"),
            )),
            None => Ok(()),
        }
    }

    /// Runs an operation of any kind, which its client holds open meanwhile.
    pub(super) fn stream(
        &self,
        caller: &Caller,
        prepared: Prepared,
    ) -> Result<BoxStream<'static, Response>, ServerError> {
        let held = self.hold(caller)?;
        Ok(self.api.execute_stream(prepared).inspect(move |_| _ = &held).boxed())
    }
}
