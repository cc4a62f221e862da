//! Tagging an account in Ozone, and removing the tag.

use feedloom_entity::action::Kind;
use futures_util::future::BoxFuture;
use reqwest::{Client, Method};
use serde::Deserialize;
use serde_json::json;

use super::job::{Failure, Handler, Job, Outcome};
use super::service::{AdminService, account_subject};
use crate::outbound;
use crate::secret::Secret;
use crate::source::bluesky::Did;
use crate::store::actions;

/// The `[actions.ozone]` section.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OzoneSettings {
    url: String,
    did: Did,
    admin_password: Secret,
}

impl OzoneSettings {
    pub fn handler(&self, client: Client) -> anyhow::Result<Tag> {
        let ozone = AdminService::new(client, &self.url, &self.admin_password)?;
        Ok(Tag { ozone, created_by: self.did.clone() })
    }
}

pub struct Tag {
    ozone: AdminService,
    created_by: Did,
}

impl Handler for Tag {
    fn kind(&self) -> Kind {
        Kind::Tag
    }

    fn run<'a>(&'a self, job: &'a mut Job<'_>) -> BoxFuture<'a, Result<Outcome, Failure>> {
        Box::pin(async {
            if job.applies() {
                job.record_issue().await?;
            } else if !actions::was_ever_issued(job.session, job.action).await? {
                return Ok(Outcome::Skipped("we never added the tag"));
            } else if job.is_demanded().await? {
                return Ok(Outcome::Skipped("another label still demands the tag"));
            }
            let tag = &job.action.target;
            let (add, remove) =
                if job.applies() { (vec![tag], vec![]) } else { (vec![], vec![tag]) };
            let body = json!({
                "event": { "$type": "tools.ozone.moderation.defs#modEventTag", "add": add, "remove": remove },
                "subject": account_subject(&job.action.account),
                "createdBy": *self.created_by,
                // Ozone takes an id once for each account, whatever the tag.
                "externalId": format!("{}:{tag}", job.key()),
            });
            match outbound::send(
                self.ozone.as_admin(Method::POST, "tools.ozone.moderation.emitEvent").json(&body),
            )
            .await
            {
                Err(fault) if !fault.is_named("DuplicateExternalId") => Err(fault.into()),
                _ => Ok(Outcome::Done),
            }
        })
    }
}
