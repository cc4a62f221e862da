use async_graphql::{Context, ID, Object, SimpleObject};

use super::query::view;
use crate::actions::Decision;
use crate::feeds::Asker;
use crate::graphql::error::{Code, FieldError, Result};
use crate::index::{WriteError, Writer};
use crate::source::app::EventInput;
use crate::time;

pub struct Mutation;

/// What `publish` did.
#[derive(SimpleObject)]
pub struct PublishResult {
    /// How many events were taken, counting those that were known already or were out of date.
    accepted: usize,
}

/// Writes. They need `Authorization: Bearer` and the admin token.
#[Object]
impl Mutation {
    /// Applies all of these events or none. It returns once they are on disk and can be read.
    async fn publish(
        &self,
        ctx: &Context<'_>,
        #[graphql(
            desc = "In the order that they happened. Each `at` defaults to now, and a later one counts as now."
        )]
        events: Vec<EventInput>,
    ) -> Result<PublishResult> {
        if !ctx.data_unchecked::<Asker>().is_admin {
            let message =
                "publish needs `Authorization: Bearer` with the server's FEEDLOOM_ADMIN_TOKEN";
            return Err(FieldError(Code::Unauthenticated, message.into()));
        }
        let (accepted, received) = (events.len(), time::now());
        let decode = |(index, input): (usize, EventInput)| {
            input.into_event(received).map_err(|reason| WriteError::Rejected { index, reason })
        };
        let events =
            events.into_iter().enumerate().map(decode).collect::<std::result::Result<_, _>>()?;
        ctx.data_unchecked::<Writer>().publish(events).await?;
        Ok(PublishResult { accepted })
    }

    /// Runs failing actions now, and releases held takedowns past the cap. Returns how many it changed.
    async fn retry_actions(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The actions' ids.")] ids: Vec<ID>,
    ) -> Result<usize> {
        decide(ctx, &ids, Decision::Retry).await
    }

    /// Gives up on pending, failing or held actions. Returns how many it changed.
    async fn dismiss_actions(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The actions' ids.")] ids: Vec<ID>,
    ) -> Result<usize> {
        decide(ctx, &ids, Decision::Dismiss).await
    }
}

async fn decide(ctx: &Context<'_>, ids: &[ID], decision: Decision) -> Result<usize> {
    let ids: Vec<_> = ids.iter().filter_map(|id| id.parse().ok()).collect();
    let actions = view(ctx).await?.action_rows(&ids).await?;
    Ok(decision.apply(actions, ctx.data_unchecked::<Writer>()).await?)
}
