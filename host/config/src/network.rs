//! The `agent.sandbox.network` block.

use std::net::{IpAddr, SocketAddr};

use checkrein_model::Destination;
use ipnet::IpNet;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Mistakes, Place};

/// The ports of an entry that names none.
const WEB_PORTS: [u16; 2] = [80, 443];

/// What the agent may connect to.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NetworkSettings {
    /// Whether there is a network at all.
    pub mode: NetworkMode,
    /// What may be reached unless a policy objects: `host` or `*.domain`, with or without `:port`.
    pub allow: Vec<String>,
    /// What happens to every other destination.
    pub unlisted: Unlisted,
    /// The private addresses and ranges that a destination may resolve to.
    pub private: Vec<String>,
    /// What a permit adds to `allow`. It opens no private address.
    #[serde(skip)]
    pub permitted: Vec<String>,
}

/// Whether a sandbox has a network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NetworkMode {
    /// It reaches only the gateway.
    #[default]
    Closed,
    /// It also reaches the egress proxy.
    Governed,
}

/// What happens to a destination that `allow` does not list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Unlisted {
    /// It is refused.
    #[default]
    Deny,
    /// It is reached unless a policy objects.
    Policies,
}

impl NetworkSettings {
    /// Whether the agent has any way out besides the gateway.
    pub fn is_open(&self) -> bool {
        self.mode == NetworkMode::Governed
    }

    /// Adds single hosts. A closed network is opened for those alone.
    pub fn permit(&mut self, hosts: Vec<String>) -> Result<(), String> {
        if let Some(host) = hosts.iter().find(|it| Entry::parse(it).is_none_or(|it| it.is_domain)) {
            return Err(format!(
                "{host:?} is not one host. Write `example.com` or `example.com:8443`"
            ));
        }
        if !self.is_open() {
            (self.mode, self.allow, self.unlisted) =
                (NetworkMode::Governed, Vec::new(), Unlisted::Deny);
        }
        self.permitted = hosts;
        Ok(())
    }

    /// Whether `allow` or a permit covers a destination whose host is [`Destination::canonical`].
    pub fn lists(&self, to: &Destination) -> bool {
        covers(&self.allow, to) || covers(&self.permitted, to)
    }

    /// Whether this very address is listed, in `private` or in `allow`.
    pub fn lists_address(&self, address: SocketAddr) -> bool {
        let mut ranges = self.private.iter().filter_map(|text| range(text));
        let to =
            Destination { host: address.ip().to_string(), port: address.port(), listed: false };
        ranges.any(|range| range.contains(&address.ip())) || covers(&self.allow, &to)
    }

    /// The first key that is set and would do nothing, because the network is closed. `private` also
    /// holds for the hosts that permits open.
    pub fn unused_key(&self, has_permits: bool) -> Option<&'static str> {
        let keys = [
            ("allow", !self.allow.is_empty()),
            ("unlisted", self.unlisted != Unlisted::Deny),
            ("private", !self.private.is_empty() && !has_permits),
        ];
        keys.into_iter().find(|(_, is_set)| *is_set && !self.is_open()).map(|(key, _)| key)
    }

    pub(super) fn check(&self, place: &Place, mistakes: &mut Mistakes) {
        for (index, text) in self.allow.iter().enumerate() {
            if Entry::parse(text).is_none() {
                mistakes.push(place.under(&["allow"]).under(&[index]).mistake(format!(
                    "{text:?} is not a host. Write `example.com`, `*.example.com` or `example.com:8443`."
                )));
            }
        }
        for (index, text) in self.private.iter().enumerate().filter(|(_, it)| range(it).is_none()) {
            mistakes.push(place.under(&["private"]).under(&[index]).mistake(format!(
                "{text:?} is not an address or a range. Write `10.1.2.3` or `10.1.0.0/16`."
            )));
        }
    }
}

/// One entry of `allow`.
struct Entry {
    host: String,
    /// Whether it stands for the names under `host`.
    is_domain: bool,
    port: Option<u16>,
}

impl Entry {
    fn parse(text: &str) -> Option<Self> {
        let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((host, port)) => (host, Some(port.parse().ok().filter(|port| *port > 0)?)),
            None => (text, None),
        };
        let domain = host.strip_prefix("*.");
        let host = Destination::canonical(domain.unwrap_or(host))?;
        let is_domain = domain.is_some();
        (!is_domain || host.parse::<IpAddr>().is_err()).then_some(Self { host, is_domain, port })
    }

    fn covers(&self, to: &Destination) -> bool {
        let is_near =
            |rest: &str| if self.is_domain { rest.ends_with('.') } else { rest.is_empty() };
        to.host.strip_suffix(&self.host).is_some_and(is_near)
            && self.port.map_or(WEB_PORTS.contains(&to.port), |port| port == to.port)
    }
}

fn covers(entries: &[String], to: &Destination) -> bool {
    entries.iter().filter_map(|text| Entry::parse(text)).any(|entry| entry.covers(to))
}

fn range(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}
