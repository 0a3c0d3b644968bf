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
    /// `governed` gives the sandbox a proxy, and is the default at a terminal. With `closed` written, only a
    /// permit or an MCP server's `hosts` opens a host. `allow`, `downloads` and `unlisted` are refused unless
    /// some layer has `governed`.
    pub mode: NetworkMode,
    /// The hosts that may be reached unless a policy objects: names, `*.domain`, or addresses, with IPv6 in
    /// brackets. An entry without `:port` covers ports 80 and 443.
    pub allow: Vec<String>,
    /// The hosts for which only `GET`, `HEAD` and git's fetches pass, written as in `allow`. If both lists
    /// cover a host, an entry that names it exactly wins, and otherwise this list does.
    pub downloads: Vec<String>,
    /// What happens to every other destination. The default is `ask` at a terminal, and otherwise `deny`. With
    /// `policies`, every public host and port is reached unless a policy objects.
    pub unlisted: Unlisted,
    /// The addresses and ranges, such as `10.1.0.0/16`, that a destination may resolve to although they are not
    /// public.
    pub private: Vec<String>,
    /// What a permit adds to `allow`. It opens no private address.
    #[serde(skip)]
    pub permitted: Vec<String>,
    /// The hosts that credentials open, for the requests that they cover.
    #[serde(skip)]
    pub with_credentials: Vec<String>,
    /// The hosts about which no person is asked, because the agent's program calls them by itself.
    #[serde(skip)]
    pub never_asked: Vec<String>,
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
    /// A person is asked.
    Ask,
    /// It is reached unless a policy objects.
    Policies,
}

/// How far the lists open a destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// For anything.
    Open,
    /// For downloads.
    Downloads,
    /// Not at all.
    None,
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
        self.open();
        self.permitted = hosts;
        Ok(())
    }

    /// Opens a closed network, with none of the hosts that were listed while it was closed.
    pub fn open(&mut self) {
        if !self.is_open() {
            *self = Self {
                mode: NetworkMode::Governed,
                private: std::mem::take(&mut self.private),
                ..Self::default()
            };
        }
    }

    /// Of two entries that cover a destination, one that names the host itself wins, and otherwise the narrower.
    pub fn listing(&self, to: &Destination) -> Listing {
        match (closest(&self.allow, to), closest(&self.downloads, to)) {
            _ if covers(&self.permitted, to) => Listing::Open,
            (open, downloads) if open > downloads => Listing::Open,
            (_, Some(_)) => Listing::Downloads,
            _ => Listing::None,
        }
    }

    /// Whether an entry names this very host, and not its domain.
    pub fn names(&self, to: &Destination) -> bool {
        self.lists_of_hosts().any(|list| closest(list, to) == Some(true))
    }

    /// Whether a destination is refused in the place of a question.
    pub fn spares_question(&self, to: &Destination) -> bool {
        self.unlisted == Unlisted::Ask && !self.lists(to) && covers(&self.never_asked, to)
    }

    /// Whether nothing can be reached without a person's answer.
    pub fn only_asks(&self) -> bool {
        self.unlisted == Unlisted::Ask && self.lists_of_hosts().all(Vec::is_empty)
    }

    fn lists_of_hosts(&self) -> impl Iterator<Item = &Vec<String>> {
        [&self.allow, &self.downloads, &self.permitted, &self.with_credentials].into_iter()
    }

    /// Whether any list covers a destination whose host is [`Destination::canonical`].
    pub fn lists(&self, to: &Destination) -> bool {
        self.lists_of_hosts().any(|list| covers(list, to))
    }

    /// Whether this very address is listed, in `private`, `allow` or `downloads`.
    pub fn lists_address(&self, address: SocketAddr) -> bool {
        let mut ranges = self.private.iter().filter_map(|text| range(text));
        let to =
            Destination { host: address.ip().to_string(), port: address.port(), listed: false };
        ranges.any(|range| range.contains(&address.ip()))
            || covers(&self.allow, &to)
            || covers(&self.downloads, &to)
    }

    /// The first key that is set and would do nothing, because the network is closed. `private` also
    /// holds for the hosts that a person, a permit, search or an MCP server opens.
    pub fn unused_key(&self, opens_hosts: bool) -> Option<&'static str> {
        let keys = [
            ("allow", !self.allow.is_empty()),
            ("downloads", !self.downloads.is_empty()),
            ("unlisted", self.unlisted != Unlisted::Deny),
            ("private", !self.private.is_empty() && !opens_hosts),
        ];
        keys.into_iter().find(|(_, is_set)| *is_set && !self.is_open()).map(|(key, _)| key)
    }

    pub(super) fn check(&self, place: &Place, mistakes: &mut Mistakes) {
        check_hosts(&self.allow, &place.under(&["allow"]), mistakes);
        check_hosts(&self.downloads, &place.under(&["downloads"]), mistakes);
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

pub(crate) fn check_hosts(hosts: &[String], place: &Place, mistakes: &mut Mistakes) {
    for (index, text) in hosts.iter().enumerate().filter(|(_, it)| Entry::parse(it).is_none()) {
        mistakes.push(place.under(&[index]).mistake(format!(
            "{text:?} is not a host. Write `example.com`, `*.example.com` or `example.com:8443`."
        )));
    }
}

fn covers(entries: &[String], to: &Destination) -> bool {
    closest(entries, to).is_some()
}

/// If an entry covers the destination: whether one names the host itself.
fn closest(entries: &[String], to: &Destination) -> Option<bool> {
    entries
        .iter()
        .filter_map(|text| Entry::parse(text))
        .filter(|entry| entry.covers(to))
        .map(|entry| !entry.is_domain)
        .max()
}

fn range(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}
