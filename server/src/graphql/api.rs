//! Running a request, the same way for every transport.

use std::sync::Arc;

use async_graphql::parser::types::{ExecutableDocument, OperationType};
use async_graphql::parser::{self, parse_query};
use async_graphql::{Name, Request, Response, Schema, ServerError, Value};
use futures_util::stream::BoxStream;
use futures_util::{FutureExt, StreamExt};

use super::error::{Code, coded};
use super::limits;
use super::persisted::PersistedQueries;
use super::plan::{Plan, validatable};
use super::rendered::RenderedPosts;
use super::text_budget::TextBudget;
use super::{Limits, Mutation, Query, Subscription, schema_builder};
use crate::feeds::{Asker, Feeds};
use crate::index::Writer;
use crate::metrics::METRICS;
use crate::source::status::SharedStatus;

const CACHED_PLANS: usize = 256;
/// Longer queries usually carry their data inline, and do not come again.
const MAX_CACHED_QUERY_BYTES: usize = 16 << 10;
const MAX_CACHED_SELECTIONS: u64 = 1000;

/// A query's text, its operation's name, and its Boolean variables, which can skip fields.
type PlanKey = (String, Option<String>, Vec<(Name, Option<bool>)>);

pub struct Api {
    schema: Schema<Query, Mutation, Subscription>,
    pub limits: Limits,
    /// Clients send the same few queries over and over.
    plans: quick_cache::sync::Cache<PlanKey, Arc<Plan>>,
    persisted: PersistedQueries,
}

/// A request that is valid and within the limits.
pub struct Prepared {
    request: Request,
    plan: Arc<Plan>,
    budget: Arc<TextBudget>,
    seat: Option<Seat>,
}

impl Prepared {
    pub fn kind(&self) -> OperationType {
        self.plan.kind
    }

    /// Whether one asker would get the same response until the next commit.
    pub fn depends_only_on_commit(&self) -> bool {
        self.plan.depends_only_on_commit
    }
}

impl Api {
    pub fn new(
        feeds: Arc<Feeds>,
        writer: Writer,
        sources: Vec<SharedStatus>,
        limits: Limits,
        cache_bytes: u64,
    ) -> Self {
        let schema = schema_builder()
            .data(feeds)
            .data(writer)
            .data(sources)
            .data(RenderedPosts::new(cache_bytes));
        // Our own limit comes first, with a coded error. A plan can nest twice as deep as its query.
        let schema = schema.limit_recursive_depth(2 * limits::MAX_NESTING).finish();
        Self {
            schema,
            limits,
            plans: quick_cache::sync::Cache::new(CACHED_PLANS),
            persisted: PersistedQueries::default(),
        }
    }

    pub fn prepare(&self, mut request: Request, asker: Asker) -> Result<Prepared, ServerError> {
        self.persisted.resolve(&mut request)?;
        let plan = self.plan(&mut request)?;
        for (name, value) in plan.defaults.iter() {
            request.variables.entry(name.clone()).or_insert_with(|| value.clone());
        }
        self.limits.check(&plan, &request.variables)?;
        request.set_parsed_query(plan.document.clone());
        let budget = Arc::new(TextBudget::new(self.limits.response_bytes));
        let is_subscription = plan.kind == OperationType::Subscription;
        let seat = is_subscription.then(|| Seat::take(self.limits.subscriptions)).transpose()?;
        Ok(Prepared {
            request: request.data(asker).data(budget.clone()).data(plan.clone()),
            plan,
            budget,
            seat,
        })
    }

    /// Takes the query and the operation's name out of `request`.
    fn plan(&self, request: &mut Request) -> Result<Arc<Plan>, ServerError> {
        let conditions = request.variables.iter().map(|(name, value)| {
            (name.clone(), if let Value::Boolean(it) = value { Some(*it) } else { None })
        });
        let key = (
            std::mem::take(&mut request.query),
            request.operation_name.take(),
            conditions.collect(),
        );
        if let Some(plan) = self.plans.get(&key) {
            return Ok(plan);
        }
        let (query, operation, conditions) = &key;
        limits::check_text(query, self.limits.selections)?;
        let document = parse_query(query).map_err(|error| match error {
            parser::Error::RecursionLimitExceeded => limits::too_nested(),
            error => ServerError { extensions: Code::BadUserInput.extensions(), ..error.into() },
        })?;
        let selections = self.limits.check_expansion(&document)?;
        self.validate(&document)?;
        let plan = Arc::new(Plan::new(&document, operation.as_deref(), &request.variables)?);
        let key_bytes = query.len()
            + conditions
                .iter()
                .map(|(name, _)| size_of::<(Name, bool)>() + name.len())
                .sum::<usize>();
        if key_bytes <= MAX_CACHED_QUERY_BYTES && selections <= MAX_CACHED_SELECTIONS {
            self.plans.insert(key, plan.clone());
        }
        Ok(plan)
    }

    /// async-graphql validates only on the way to executing, so it is asked for an operation that
    /// no query can have. That fails after validation, and before anything runs.
    fn validate(&self, document: &ExecutableDocument) -> Result<(), ServerError> {
        const NO_OPERATION: &str = "no such operation";
        let mut request = Request::new("").operation_name(NO_OPERATION);
        request.set_parsed_query(validatable(document)?);
        let response =
            self.schema.execute(request).now_or_never().expect("nothing runs, so nothing waits");
        let unknown = format!("Unknown operation named \"{NO_OPERATION}\"");
        match response.errors.into_iter().find(|error| error.message != unknown) {
            Some(error) => {
                Err(ServerError { extensions: Code::BadUserInput.extensions(), ..error })
            }
            None => Ok(()),
        }
    }

    /// Runs a query or a mutation.
    pub fn execute(&self, prepared: Prepared) -> impl Future<Output = Response> + Send + use<> {
        let Prepared { request, plan, budget, .. } = prepared;
        let (schema, limits) = (self.schema.clone(), self.limits);
        async move {
            let execution = Box::pin(schema.execute(request));
            if plan.kind == OperationType::Mutation {
                return finish(execution.await, &plan, &budget);
            }
            match limits.in_time(execution).await {
                Ok(response) => finish(response, &plan, &budget),
                Err(error) => Response::from_errors(vec![error]),
            }
        }
    }

    /// Runs an operation of any kind.
    pub fn execute_stream(&self, prepared: Prepared) -> BoxStream<'static, Response> {
        if prepared.kind() != OperationType::Subscription {
            return self.execute(prepared).into_stream().boxed();
        }
        let Prepared { request, plan, budget, seat } = prepared;
        let finish = move |response| {
            let _seat = &seat;
            finish(response, &plan, &budget)
        };
        self.schema.execute_stream(request).map(finish).boxed()
    }
}

/// One of the limited number of subscriptions, until it is dropped.
struct Seat;

impl Seat {
    fn take(limit: usize) -> Result<Self, ServerError> {
        let (taken, seat) = (METRICS.subscriptions.inc(), Self);
        if taken < limit.try_into().unwrap_or(i64::MAX) {
            return Ok(seat);
        }
        Err(coded(Code::Unavailable, format!("the server has its limit of {limit} subscriptions")))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        METRICS.subscriptions.dec();
    }
}

fn finish(mut response: Response, plan: &Plan, budget: &TextBudget) -> Response {
    if let Err(error) = budget.settle() {
        return Response::from_errors(vec![error]);
    }
    plan.arrange(&mut response.data, &response.errors);
    for error in &mut response.errors {
        // Resolvers code their own errors. The rest come from validation and from reading arguments.
        error.extensions = error.extensions.take().or_else(|| Code::BadUserInput.extensions());
    }
    response
}
