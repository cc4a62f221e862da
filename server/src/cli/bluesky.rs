//! The flags and the config section that turn on Bluesky's sources.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use clap::Args;
use serde::Deserialize;

use crate::outbound;
use crate::source::bluesky::{
    AccountName, Did, Directory, DirectorySettings, Follower, Host, Labeler, PUBLIC_HOSTS, Resolver,
};
use crate::source::live::LiveSource;
use crate::source::status::Status;

#[derive(Args)]
pub struct BlueskyArgs {
    /// Follow Bluesky through these Jetstream hosts, separated by commas, or with no URL public ones
    #[arg(long, value_name = "URL", env = "FEEDLOOM_BLUESKY", hide_env_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    bluesky: Option<Vec<String>>,
    /// Subscribe to this labeler. Repeat it, or separate DIDs by commas
    #[arg(long, value_name = "DID", env = "FEEDLOOM_LABELER", value_delimiter = ',')]
    labeler: Vec<String>,
}

/// The `[bluesky]` section.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BlueskySettings {
    jetstream: Vec<String>,
    accounts: Vec<AccountName>,
    #[serde(with = "humantime_serde")]
    stall_timeout: Option<Duration>,
    #[serde(with = "humantime_serde")]
    request_timeout: Option<Duration>,
    plc_url: Option<String>,
    resolve_rate: Option<u32>,
    dns_server: Option<SocketAddr>,
    allow_private_hosts: bool,
}

/// Those that are turned on.
#[derive(Default)]
pub struct Sources {
    pub live: Vec<Box<dyn LiveSource>>,
    pub resolver: Option<Resolver>,
    pub labelers: BTreeSet<Did>,
}

impl BlueskySettings {
    fn timeout(&self) -> Duration {
        self.request_timeout.unwrap_or(Duration::from_secs(10))
    }

    pub fn directory(&self) -> anyhow::Result<Directory> {
        let plc_url =
            outbound::http_url(self.plc_url.as_deref().unwrap_or("https://plc.directory"));
        Directory::new(DirectorySettings {
            plc_url: plc_url.context("plc_url must start with https:// or http://")?,
            dns_server: self.dns_server,
            allow_private_hosts: self.allow_private_hosts,
            timeout: self.timeout(),
        })
    }

    fn hosts(
        &self,
        given: Option<Vec<String>>,
        max_frame_bytes: usize,
    ) -> anyhow::Result<Vec<Host>> {
        let urls = match given {
            // A variable that is set but empty turns nothing on.
            Some(urls) if !urls.is_empty() && urls != [""] => urls,
            Some(urls) if urls.is_empty() && self.jetstream.is_empty() => {
                tracing::info!("bluesky: using public hosts: {}", PUBLIC_HOSTS.join(", "));
                PUBLIC_HOSTS.map(str::to_owned).into()
            }
            _ => self.jetstream.clone(),
        };
        urls.iter().map(|url| Host::new(url, self.timeout(), max_frame_bytes)).collect()
    }

    pub fn sources(
        &self,
        args: BlueskyArgs,
        labelers: &[Did],
        max_frame_bytes: usize,
    ) -> anyhow::Result<Sources> {
        let given = args.labeler.iter().filter(|typed| !typed.trim().is_empty());
        let given =
            given.map(|typed| typed.parse().map_err(|cause| anyhow!("--labeler {typed}: {cause}")));
        let labelers = given
            .chain(labelers.iter().cloned().map(Ok))
            .collect::<anyhow::Result<BTreeSet<Did>>>()?;
        let hosts = self.hosts(args.bluesky, max_frame_bytes)?;
        let has_directory = self.plc_url.is_some() || !hosts.iter().all(Host::is_loopback);
        if hosts.is_empty() && labelers.is_empty() && !has_directory {
            return Ok(Sources::default());
        }
        let per_second = NonZeroU32::new(self.resolve_rate.unwrap_or(10));
        if per_second.is_some() && !has_directory && !hosts.is_empty() {
            tracing::info!(
                "bluesky: Jetstream is on loopback, so handles are looked up only if plc_url is set"
            );
        }
        let directory = Arc::new(self.directory()?);
        let resolver = per_second
            .filter(|_| has_directory)
            .map(|per_second| Resolver { directory: directory.clone(), per_second });
        let stall_timeout = self
            .stall_timeout
            .unwrap_or(Duration::from_secs(if self.accounts.is_empty() { 10 } else { 60 }));
        ensure!(
            !stall_timeout.is_zero() && !self.timeout().is_zero(),
            "a [bluesky] timeout cannot be zero"
        );
        let mut live = Vec::<Box<dyn LiveSource>>::new();
        if !hosts.is_empty() {
            live.push(Box::new(Follower {
                hosts,
                accounts: self.accounts.clone(),
                stall_timeout,
                directory: directory.clone(),
                status: Status::shared("bluesky".into()),
            }));
        }
        for did in &labelers {
            live.push(Box::new(Labeler::new(did.clone(), directory.clone(), max_frame_bytes)));
        }
        Ok(Sources { live, resolver, labelers })
    }
}
