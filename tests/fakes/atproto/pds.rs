//! A PDS: handles, repositories, the event stream and the admin's takedowns.

use std::collections::BTreeMap;

use axum::response::{IntoResponse, Response};
use chrono::Utc;
use shrike::cbor::Cid;

use super::http::{Call, Mock, Service, refusal, success};
use super::repository::{Repository, cid_of};
use super::stream::EventStream;
use crate::bluesky::events::stranger;
use crate::harness::{Value, json, string};

pub const PDS_PASSWORD: &str = "pds-admin-secret";
/// A PDS may give fewer than `limit`, so every listing here is paged.
const REPOSITORIES_PER_PAGE: usize = 2;

#[derive(Default)]
pub struct Pds {
    pub accounts: BTreeMap<String, Hosted>,
    pub stream: EventStream,
    /// Each applied `updateSubjectStatus`, as the DID and whether it took the account down.
    updates: Vec<(String, bool)>,
}

#[derive(Default)]
pub struct Hosted {
    pub handle: String,
    pub repository: Option<Repository>,
    /// The `ref` of the takedown in force.
    pub takedown: Option<String>,
}

impl Service for Pds {
    fn answer(&mut self, call: &Call) -> Response {
        match call.path.strip_prefix("/xrpc/com.atproto.").unwrap_or(&call.path) {
            "/.well-known/atproto-did" => self.did_of(call.header("host")),
            admin if admin.starts_with("admin.") && !call.is_from_admin(PDS_PASSWORD) => {
                refusal(401, "AuthenticationRequired")
            }
            "admin.getSubjectStatus" => self.subject_status(call.parameter("did")),
            "admin.updateSubjectStatus" => self.update_subject_status(call.json()),
            "sync.listRepos" => self.list_repositories(call.parameter("cursor")),
            "sync.getRepoStatus" => match self.accounts.get(call.parameter("did")) {
                Some(_) => success(self.status(call.parameter("did"))),
                None => refusal(400, "RepoNotFound"),
            },
            "sync.getRepo" => self.read(call.parameter("did"), |repository| {
                ([("content-type", "application/vnd.ipld.car")], repository.car()).into_response()
            }),
            "sync.getLatestCommit" => self.read(call.parameter("did"), |repository| {
                success(json!({"cid": repository.head.to_string(), "rev": repository.rev}))
            }),
            "repo.getRecord" => self.record(call),
            _ => refusal(501, "MethodNotImplemented"),
        }
    }

    fn stream(&mut self, path: &str) -> Option<&mut EventStream> {
        (path == "/xrpc/com.atproto.sync.subscribeRepos").then_some(&mut self.stream)
    }
}

impl Pds {
    fn did_of(&self, handle: &str) -> Response {
        match self.accounts.iter().find(|(_, account)| account.handle == handle) {
            Some((did, _)) => did.clone().into_response(),
            None => refusal(404, "NotFound"),
        }
    }

    fn read(&self, did: &str, answer: impl FnOnce(&Repository) -> Response) -> Response {
        match self.accounts.get(did) {
            Some(Hosted { takedown: Some(_), .. }) => refusal(400, "RepoTakendown"),
            Some(Hosted { repository: Some(repository), .. }) => answer(repository),
            _ => refusal(400, "RepoNotFound"),
        }
    }

    fn record(&self, call: &Call) -> Response {
        let did = call.parameter("repo");
        let path = format!("{}/{}", call.parameter("collection"), call.parameter("rkey"));
        let repository = self.accounts.get(did).and_then(|account| account.repository.as_ref());
        match repository.and_then(|repository| repository.records.get(&path)) {
            Some(record) => {
                let cid = cid_of(record).to_string();
                success(json!({"uri": format!("at://{did}/{path}"), "cid": cid, "value": record}))
            }
            None => refusal(400, "RecordNotFound"),
        }
    }

    fn status(&self, did: &str) -> Value {
        match self.accounts.get(did) {
            Some(Hosted { takedown: None, .. }) => json!({"did": did, "active": true}),
            Some(_) => json!({"did": did, "active": false, "status": "takendown"}),
            None => json!({"did": did, "active": false, "status": "deleted"}),
        }
    }

    fn list_repositories(&self, cursor: &str) -> Response {
        let page = self.accounts.keys().filter(|did| did.as_str() > cursor);
        let mut listing = json!({"repos": []});
        for did in page.take(REPOSITORIES_PER_PAGE) {
            let mut entry = self.status(did);
            entry["head"] = json!(Cid::zeroed().to_string());
            entry["rev"] = json!("3kaaaaaaaaaaa");
            listing["repos"].as_array_mut().unwrap().push(entry);
            listing["cursor"] = json!(did);
        }
        success(listing)
    }

    fn subject_status(&self, did: &str) -> Response {
        let takedown = match self.accounts.get(did) {
            Some(Hosted { takedown: Some(reference), .. }) => {
                json!({"applied": true, "ref": reference})
            }
            Some(_) => json!({"applied": false}),
            None => return refusal(400, "NotFound"),
        };
        let subject = repo_ref(did);
        success(
            json!({"subject": subject, "takedown": takedown, "deactivated": {"applied": false}}),
        )
    }

    /// As on a real PDS, this succeeds for any DID, and announces an unknown one as deleted.
    fn update_subject_status(&mut self, body: Value) -> Response {
        let did = body["subject"]["did"].as_str().unwrap_or_default();
        let Some(applied) = body["takedown"]["applied"].as_bool() else {
            return refusal(400, "InvalidRequest");
        };
        if body["subject"] != repo_ref(did) {
            return refusal(400, "InvalidRequest");
        }
        if let Some(account) = self.accounts.get_mut(did) {
            account.takedown = applied.then(|| string(&body["takedown"]["ref"]));
        }
        self.updates.push((did.to_owned(), applied));
        self.announce("#account", did);
        success(body)
    }

    /// Emits an `#account` or an `#identity` event.
    pub fn announce(&mut self, kind: &str, did: &str) {
        let mut event = if kind == "#account" { self.status(did) } else { json!({"did": did}) };
        event["time"] = json!(Utc::now());
        self.stream.emit(kind, event);
    }
}

pub fn repo_ref(did: &str) -> Value {
    json!({"$type": "com.atproto.admin.defs#repoRef", "did": did})
}

impl Mock<Pds> {
    /// Changes an account, which is created if need be, with no event.
    pub fn edit(&self, did: &str, change: impl FnOnce(&mut Hosted)) {
        change(self.state().accounts.entry(did.to_owned()).or_default());
    }

    pub fn host(&self, did: &str) {
        self.edit(did, |_| {});
    }

    pub fn host_many(&self, count: i64) -> Vec<String> {
        (0..count).map(stranger).inspect(|did| self.host(did)).collect()
    }

    pub fn takedown_ref(&self, did: &str) -> Option<String> {
        self.state().accounts[did].takedown.clone()
    }

    /// Each status that the admin gave the account, as `down` or `up`.
    pub fn updates(&self, did: &str) -> Vec<&'static str> {
        let pds = self.state();
        let updates = pds.updates.iter().filter(|(subject, _)| subject == did);
        updates.map(|(_, down)| if *down { "down" } else { "up" }).collect()
    }
}
