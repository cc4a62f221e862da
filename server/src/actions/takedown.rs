//! Taking an account down on its PDS, and lifting that.
//!
//! The PDS keeps a `ref` with each takedown. Ours name this store and the event, so whatever a crash
//! interrupts, the PDS itself says whether the takedown is there and whose it is.

use feedloom_entity::action::Kind;
use futures_util::future::BoxFuture;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::job::{Failure, Handler, Job, Outcome};
use super::pds::Pds;
use super::service::account_subject;
use crate::outbound;
use crate::store::{actions, tables};
use crate::time::{self, Micros, SECOND};

const HOUR: Micros = 3600 * SECOND;

pub struct Takedown {
    per_hour: u32,
    /// Held from counting to recording, so that workers cannot all take the last place.
    counting: tokio::sync::Mutex<()>,
}

#[derive(Deserialize)]
struct SubjectStatus {
    takedown: Option<Applied>,
}

#[derive(Deserialize)]
struct Applied {
    applied: bool,
    #[serde(rename = "ref")]
    reference: Option<String>,
}

impl Handler for Takedown {
    fn kind(&self) -> Kind {
        Kind::Takedown
    }

    fn run<'a>(&'a self, job: &'a mut Job<'_>) -> BoxFuture<'a, Result<Outcome, Failure>> {
        Box::pin(async {
            let mut outcome = None;
            for pds in job.hosts.clone() {
                let here = self.run_on(&pds, job).await?;
                outcome = outcome
                    .filter(|earlier| !matches!(earlier, Outcome::Skipped(_)))
                    .or(Some(here));
            }
            Ok(outcome.unwrap_or(Outcome::Skipped(NOT_HOSTED)))
        })
    }
}

const NOT_HOSTED: &str = "the PDS does not host the account";

impl Takedown {
    pub fn new(per_hour: u32) -> Self {
        Self { per_hour, counting: Default::default() }
    }

    async fn run_on(&self, pds: &Pds, job: &mut Job<'_>) -> Result<Outcome, Failure> {
        // The update succeeds for any DID and then broadcasts it as deleted, so this must come first.
        let request = pds.service.as_admin(Method::GET, "com.atproto.admin.getSubjectStatus");
        let status =
            match outbound::json::<SubjectStatus>(request.query(&[("did", &job.action.account)]))
                .await
            {
                Err(fault) if fault.is_named("NotFound") => {
                    return Ok(Outcome::Skipped(NOT_HOSTED));
                }
                status => status?,
            };
        let standing =
            status.takedown.filter(|it| it.applied).map(|it| it.reference.unwrap_or_default());
        let ours = format!("feedloom:{}:", tables::head(job.session).await?.store_id);
        let this = format!("{ours}{}", job.key());

        let takedown = match (job.applies(), standing) {
            (true, Some(standing)) if standing == this => return Ok(Outcome::Done),
            (true, Some(_)) => return Ok(Outcome::Skipped("the account is taken down already")),
            (true, None) if !job.is_demanded().await? => {
                return Ok(Outcome::Skipped("the label has ended"));
            }
            (true, None) if !self.take_place(job).await? => {
                return Ok(Outcome::Held(format!(
                    "over the cap of {} takedowns an hour",
                    self.per_hour
                )));
            }
            (true, None) => json!({ "applied": true, "ref": this }),
            (false, None) => return Ok(Outcome::Skipped("the account is not taken down")),
            (false, Some(standing)) if !standing.starts_with(&ours) => {
                return Ok(Outcome::Skipped("the takedown is someone else's"));
            }
            (false, Some(_)) if job.is_demanded().await? => {
                return Ok(Outcome::Skipped("another label still demands the takedown"));
            }
            (false, Some(_)) => json!({ "applied": false }),
        };
        let body = json!({ "subject": account_subject(&job.action.account), "takedown": takedown });
        outbound::send(
            pds.service.as_admin(Method::POST, "com.atproto.admin.updateSubjectStatus").json(&body),
        )
        .await?;
        Ok(Outcome::Done)
    }

    /// Records the takedown as issued, unless the hour has had its fill.
    async fn take_place(&self, job: &mut Job<'_>) -> Result<bool, Failure> {
        let _counting = self.counting.lock().await;
        let issued = actions::issued_since(job.session, job.action, time::now() - HOUR).await?;
        let has_room = job.action.is_released || issued < self.per_hour.into();
        if has_room {
            job.record_issue().await?;
        }
        Ok(has_room)
    }
}
