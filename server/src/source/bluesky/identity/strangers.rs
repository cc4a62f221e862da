//! A client for the hosts that strangers name. It cannot be steered into the operator's own network.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use hickory_resolver::TokioResolver;
use ip_network::IpNetwork;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::redirect::{Attempt, Policy};
use reqwest::{Client, RequestBuilder, Url};

use crate::outbound::{self, Fault};

const MAX_REDIRECTS: usize = 3;
const PRIVATE: &str = "its host has a private address; allow_private_hosts permits that";

pub struct Strangers {
    client: Client,
    guard: Guard,
    timeout: Duration,
}

#[derive(Clone)]
struct Guard {
    allows_private: bool,
    /// `None` for the system's own.
    dns: Option<TokioResolver>,
}

impl Strangers {
    pub fn new(
        allows_private: bool,
        dns: Option<TokioResolver>,
        timeout: Duration,
    ) -> reqwest::Result<Self> {
        let guard = Guard { allows_private, dns };
        let redirects = guard.clone();
        let follow = move |attempt: Attempt| match redirects.check(attempt.url()) {
            Ok(()) if attempt.previous().len() > MAX_REDIRECTS => {
                attempt.error("too many redirects")
            }
            Ok(()) => attempt.follow(),
            Err(fault) => attempt.error(fault),
        };
        // A proxy would look names up itself, out of the guard's sight. Few hosts are asked twice.
        let client = outbound::client().no_proxy().pool_idle_timeout(timeout).read_timeout(timeout);
        let client = client.dns_resolver(guard.clone()).redirect(Policy::custom(follow)).build()?;
        Ok(Self { client, guard, timeout })
    }

    pub fn get(&self, url: Url) -> Result<RequestBuilder, Fault> {
        self.guard.check(&url)?;
        Ok(self.client.get(url).timeout(self.timeout))
    }
}

impl Guard {
    /// Checks what is never looked up: the scheme, and a host that is an address.
    fn check(&self, url: &Url) -> Result<(), Fault> {
        match literal_address(url) {
            _ if self.allows_private => Ok(()),
            Some(address) if !is_public(address) => Err(Fault::unusable(PRIVATE)),
            _ if url.scheme() == "https" => Ok(()),
            _ => Err(Fault::unusable(
                "its host does not use HTTPS; allow_private_hosts permits that",
            )),
        }
    }
}

/// The client connects to exactly the addresses checked here, so a name cannot change in between.
impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let Self { allows_private, dns } = self.clone();
        Box::pin(async move {
            let name = name.as_str();
            let mut addresses: Vec<_> = match dns {
                Some(dns) => dns.lookup_ip(name).await?.iter().collect(),
                None if name.ends_with(".invalid") || name.ends_with(".example") => {
                    return Err("no such host".into());
                }
                None => tokio::net::lookup_host((name, 0)).await?.map(|it| it.ip()).collect(),
            };
            addresses.retain(|address| allows_private || is_public(*address));
            if addresses.is_empty() {
                return Err(PRIVATE.into());
            }
            Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}

fn literal_address(url: &Url) -> Option<IpAddr> {
    url.host_str()?.trim_matches(['[', ']']).parse().ok()
}

pub fn is_loopback(url: &Url) -> bool {
    url.host_str() == Some("localhost") || literal_address(url).is_some_and(|it| it.is_loopback())
}

fn is_public(address: IpAddr) -> bool {
    // Outside 2000::/3, and in 6to4 and Teredo within it, an IPv6 address can wrap a private IPv4 one.
    let may_wrap = matches!(address, IpAddr::V6(address)
        if matches!(address.segments(), [..=0x1fff | 0x4000.. | 0x2002, ..] | [0x2001, 0, ..]));
    IpNetwork::from(address).is_global() && !address.is_multicast() && !may_wrap
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_allowed(url: &str) -> bool {
        Guard { allows_private: false, dns: None }.check(&url.parse().unwrap()).is_ok()
    }

    #[test]
    fn no_spelling_of_a_private_address_is_allowed() {
        let hosts = "127.0.0.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.0.1 169.254.1.1 \
            100.64.0.1 224.0.0.1 [::1] [::] [::ffff:10.0.0.1] [64:ff9b::a00:1] [2002:a00:1::] [fd00::1] [fe80::1]";
        let allowed: Vec<_> =
            hosts.split(' ').filter(|host| is_allowed(&format!("https://{host}/"))).collect();
        assert_eq!(allowed, [""; 0]);
    }

    #[test]
    fn a_public_host_is_allowed_only_over_https() {
        for host in ["pds.example.com", "93.184.216.34", "[2600::1]"] {
            assert!(
                is_allowed(&format!("https://{host}")) && !is_allowed(&format!("http://{host}"))
            );
        }
    }
}
