//! Telling clients apart, and limiting the requests that each sends and the connections that it holds.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Context;
use async_graphql::ServerError;
use axum::http::HeaderMap;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use ipnet::IpNet;
use parking_lot::Mutex;

use crate::graphql::{Code, coded};

/// A client may spend this many seconds of its allowance at once.
const BURST_SECONDS: NonZeroU32 = NonZeroU32::new(20).unwrap();
/// After this many requests, the clients that have gone quiet are forgotten.
const SWEEP_EVERY: u32 = 1 << 16;
/// One subscriber has a whole /64.
const IPV6_NETWORK: u128 = u128::MAX << 64;

pub struct Clients {
    /// `None` allows any rate.
    limiter: Option<DefaultKeyedRateLimiter<Client>>,
    trusted_proxies: Vec<IpNet>,
    requests: AtomicU32,
    /// Zero allows any number.
    max_open: usize,
    open: Arc<Mutex<HashMap<Client, usize>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Client(IpAddr);

/// One connection or subscription that a client holds, until this is dropped.
pub struct Held {
    client: Client,
    open: Arc<Mutex<HashMap<Client, usize>>>,
}

impl Drop for Held {
    fn drop(&mut self) {
        let mut open = self.open.lock();
        match open.get_mut(&self.client) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(open.remove(&self.client)),
        }
    }
}

impl Clients {
    /// `trusted_proxies` are addresses and networks, as typed.
    pub fn new(
        per_second: u32,
        max_open: usize,
        trusted_proxies: &[String],
    ) -> anyhow::Result<Self> {
        let network = |typed: &str| {
            let network = typed.parse().or_else(|_| typed.parse::<IpAddr>().map(IpNet::from));
            network.with_context(|| {
                format!("the trusted proxy {typed:?} should look like 10.0.0.1 or 10.0.0.0/8")
            })
        };
        let typed =
            trusted_proxies.iter().map(|typed| typed.trim()).filter(|typed| !typed.is_empty());
        let trusted_proxies = typed.map(network).collect::<anyhow::Result<_>>()?;
        let quota = |rate| Quota::per_second(rate).allow_burst(rate.saturating_mul(BURST_SECONDS));
        let limiter = NonZeroU32::new(per_second).map(quota).map(RateLimiter::keyed);
        Ok(Self {
            limiter,
            trusted_proxies,
            requests: AtomicU32::new(0),
            max_open,
            open: Arc::default(),
        })
    }

    /// The nearest address that is not a trusted proxy's. A client can forge any before that.
    pub(super) fn client(&self, peer: IpAddr, headers: &HeaderMap) -> Client {
        let lines = headers.get_all("x-forwarded-for").into_iter().rev();
        let hops = lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b','));
        let mut hops = hops.map_while(|hop| address(str::from_utf8(hop).ok()?.trim()));
        let mut client = peer.to_canonical();
        while self.is_proxy(client)
            && let Some(hop) = hops.next()
        {
            client = hop.to_canonical();
        }
        Client(match client {
            IpAddr::V6(it) => Ipv6Addr::from_bits(it.to_bits() & IPV6_NETWORK).into(),
            it => it,
        })
    }

    pub(super) fn is_proxy(&self, peer: IpAddr) -> bool {
        self.trusted_proxies.iter().any(|proxy| proxy.contains(&peer.to_canonical()))
    }

    pub(super) fn hold(&self, client: Client) -> Result<Held, ServerError> {
        let (mut open, limit) = (self.open.lock(), self.max_open);
        let count = open.entry(client).or_default();
        if limit > 0 && *count >= limit {
            let message = format!("a client may hold {limit} connections and subscriptions open");
            return Err(coded(Code::TooCostly, message));
        }
        *count += 1;
        Ok(Held { client, open: self.open.clone() })
    }

    pub(super) fn charge(&self, client: Client) -> Result<(), ServerError> {
        let Some(limiter) = &self.limiter else { return Ok(()) };
        if self.requests.fetch_add(1, Ordering::Relaxed).is_multiple_of(SWEEP_EVERY) {
            limiter.retain_recent();
        }
        limiter
            .check_key(&client)
            .map_err(|_| coded(Code::TooCostly, "too many requests; try again in a second"))
    }
}

/// Some proxies add the port.
fn address(hop: &str) -> Option<IpAddr> {
    hop.parse().ok().or_else(|| Some(hop.parse::<std::net::SocketAddr>().ok()?.ip()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_trusted_proxy_says_who_the_client_is() {
        let limit = Clients::new(1, 0, &["10.0.0.0/8".into()]).unwrap();
        let client = |peer: &str, forwarded: &str| {
            let header = ("x-forwarded-for".parse().unwrap(), forwarded.parse().unwrap());
            limit.client(peer.parse().unwrap(), &HeaderMap::from_iter([header])).0.to_string()
        };
        assert_eq!(client("192.0.2.1", "192.0.2.9"), "192.0.2.1");
        assert_eq!(client("10.0.0.1", "192.0.2.9, 192.0.2.2:443, 10.0.0.2"), "192.0.2.2");
        assert_eq!(client("::ffff:10.0.0.1", "2001:db8:0:1:2:3:4:5"), "2001:db8:0:1::");
        assert_eq!(client("10.0.0.1", "192.0.2.9, unknown"), "10.0.0.1");
    }
}
