//! From a DID to its document, and from a handle to its DID.

use std::net::SocketAddr;
use std::time::Duration;

use hickory_resolver::TokioResolver;
use hickory_resolver::config::{NameServerConfig, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::rr::RData;
use reqwest::header::HOST;
use reqwest::{Client, RequestBuilder, Url};
use shrike::syntax::Handle;

use super::Document;
use super::strangers::{Strangers, is_loopback};
use crate::event::HandleCheck;
use crate::outbound::{self, Fault};
use crate::source::bluesky::{AccountName, Did};

const PDS: &str = "#atproto_pds";
const HANDLE_PATH: &str = ".well-known/atproto-did";
const MAX_HANDLE_REPLY_BYTES: usize = 4096;
const RESERVED_DOMAINS: [&str; 8] =
    ["alt", "arpa", "example", "internal", "invalid", "local", "localhost", "onion"];

pub struct DirectorySettings {
    pub plc_url: Url,
    pub dns_server: Option<SocketAddr>,
    pub allow_private_hosts: bool,
    pub timeout: Duration,
}

pub struct Directory {
    pub settings: DirectorySettings,
    /// For hosts that the operator named.
    plc: Client,
    strangers: Strangers,
    /// `None` on a system that names no DNS server.
    dns: Option<TokioResolver>,
}

impl Directory {
    pub fn new(settings: DirectorySettings) -> anyhow::Result<Self> {
        let chosen = settings.dns_server.map(|address| {
            let mut server = NameServerConfig::udp_and_tcp(address.ip());
            server.connections.iter_mut().for_each(|it| it.port = address.port());
            TokioResolver::builder_with_config(
                ResolverConfig::from_name_servers(vec![server]),
                TokioRuntimeProvider::default(),
            )
        });
        let dns = chosen.or_else(|| TokioResolver::builder_tokio().ok()).map(|mut builder| {
            // A handle is looked up again because it may have changed.
            builder.options_mut().cache_size = 0;
            builder.options_mut().timeout = settings.timeout / 3;
            builder.build()
        });
        let dns = dns.transpose()?;
        let for_hosts = dns.clone().filter(|_| settings.dns_server.is_some());
        Ok(Self {
            plc: outbound::client().timeout(settings.timeout).build()?,
            strangers: Strangers::new(settings.allow_private_hosts, for_hosts, settings.timeout)?,
            dns,
            settings,
        })
    }

    pub async fn document(&self, did: &str) -> Result<Document, Fault> {
        let request = if did.starts_with("did:plc:") {
            self.plc.get(outbound::below(&self.settings.plc_url, did))
        } else {
            let host = did.strip_prefix("did:web:").filter(|host| !host.contains(':'));
            let host = host.map(|host| host.replace("%3A", ":")).filter(|host| !host.contains('%'));
            let url = host.and_then(|host| {
                outbound::http_url(&format!("https://{host}/.well-known/did.json"))
            });
            let mut url =
                url.ok_or_else(|| Fault::unusable("only did:plc and did:web can be resolved"))?;
            if is_loopback(&url) {
                url.set_scheme("http").ok();
            }
            self.strangers.get(url)?
        };
        let document: Document = outbound::json(request).await?;
        if document.id == did {
            Ok(document)
        } else {
            Err(Fault::unusable("the document is another DID's"))
        }
    }

    /// A request for an XRPC method of one of the document's services.
    pub fn ask(
        &self,
        document: &Document,
        service: &str,
        method: &str,
    ) -> Result<RequestBuilder, Fault> {
        self.strangers.get(outbound::below(&document.endpoint(service)?, &format!("xrpc/{method}")))
    }

    pub fn ask_pds(&self, document: &Document, method: &str) -> Result<RequestBuilder, Fault> {
        self.ask(document, PDS, method)
    }

    /// The DID that a name stands for. A handle and its document must name each other.
    pub async fn did_of(&self, name: &AccountName) -> Result<Did, Fault> {
        let handle = match name {
            AccountName::Did(did) => return Ok(did.clone()),
            AccountName::Handle(handle) => handle,
        };
        let did = self.resolve_handle(handle, None).await?;
        let did = did.ok_or_else(|| Fault::unusable("no account has this handle"))?;
        if self.document(&did).await?.claimed_handle().as_ref() != Some(handle) {
            return Err(Fault::unusable(format_args!(
                "the handle names {did}, which does not claim it"
            )));
        }
        Ok(did)
    }

    pub async fn check_handle(&self, document: &Document) -> HandleCheck {
        let Some(handle) = document.claimed_handle() else { return HandleCheck::Invalid };
        match self.resolve_handle(&handle, Some(document)).await {
            Ok(Some(did)) if *did == document.id => HandleCheck::Verified(handle.to_string()),
            Ok(_) => HandleCheck::Invalid,
            Err(_) => HandleCheck::Unconfirmed(handle.to_string()),
        }
    }

    /// An error means that the answer is not known.
    async fn resolve_handle(
        &self,
        handle: &Handle,
        claimant: Option<&Document>,
    ) -> Result<Option<Did>, Fault> {
        let domain = handle.as_str().rsplit('.').next().unwrap_or_default();
        let is_for_tests = domain == "test";
        if RESERVED_DOMAINS.contains(&domain)
            || (is_for_tests && !self.settings.allow_private_hosts)
        {
            return Ok(None);
        }
        let by_dns = if is_for_tests && self.settings.dns_server.is_none() {
            Ok(None)
        } else {
            self.by_dns(handle).await
        };
        if let Ok(Some(_)) = by_dns {
            return by_dns;
        }
        let site = if is_for_tests {
            claimant.and_then(|document| document.endpoint(PDS).ok())
        } else {
            outbound::http_url(&format!("https://{handle}"))
        };
        let Some(site) = site else { return by_dns };
        match self.by_site(handle, &site, is_for_tests).await {
            Ok(Some(did)) => Ok(Some(did)),
            Err(fault) if fault.is_transient() => Err(fault),
            _ => by_dns,
        }
    }

    async fn by_dns(&self, handle: &Handle) -> Result<Option<Did>, Fault> {
        let dns = self
            .dns
            .as_ref()
            .ok_or_else(|| Fault::Transport("the system names no DNS server".into()))?;
        let found = match dns.txt_lookup(format!("_atproto.{handle}.")).await {
            Err(error) if error.is_no_records_found() => return Ok(None),
            found => found.map_err(|error| Fault::Transport(format!("DNS: {error}")))?,
        };
        let claims = found.answers().iter().filter_map(|record| {
            let RData::TXT(text) = &record.data else { return None };
            String::from_utf8(text.txt_data.concat()).ok()?.strip_prefix("did=")?.parse().ok()
        });
        // Records that disagree name nobody.
        let mut claims: Vec<Did> = claims.collect();
        claims.dedup();
        Ok(claims.pop().filter(|_| claims.is_empty()))
    }

    async fn by_site(
        &self,
        handle: &Handle,
        site: &Url,
        is_stand_in: bool,
    ) -> Result<Option<Did>, Fault> {
        let mut request = self.strangers.get(outbound::below(site, HANDLE_PATH))?;
        if is_stand_in {
            request = request.header(HOST, handle.as_str());
        }
        let body = outbound::bytes(request, MAX_HANDLE_REPLY_BYTES).await?;
        Ok(String::from_utf8_lossy(&body).lines().next().and_then(|line| line.parse().ok()))
    }
}
