//! Host names in one spelling. An address that two clients could read differently is unknown.

use std::net::{Ipv4Addr, Ipv6Addr};

use checkrein_sdk::prelude::*;

/// Where a connection goes.
#[derive(Clone, Debug, PartialEq)]
pub enum Host {
    /// A name in lower case with no trailing dot, or an IP address in its usual form.
    Named(String),
    Unknown,
}

impl Host {
    /// The host of a URL, or of an address with no scheme, such as `ann@example.com:8080/a`. A
    /// `file:` URL has none.
    pub fn of_url(url: &str) -> Option<Self> {
        let url = url.trim();
        let rest = match url.split_once(':') {
            Some((scheme, _)) if scheme.eq_ignore_ascii_case("file") => return None,
            // Browsers and curl forgive missing or extra slashes.
            Some((scheme, rest)) if has_scheme(url) || is_web(scheme) => rest,
            _ => url,
        };
        let authority = rest.trim_start_matches('/').split(['/', '?', '#']).next().unwrap_or("");
        Some(Self::of_authority(authority))
    }

    /// The host of `[user@]host[:port]`.
    pub fn of_authority(authority: &str) -> Self {
        if authority.contains(['\\', '$', '`', '{']) || authority.contains(char::is_whitespace) {
            return Self::Unknown;
        }
        let address = authority.rsplit('@').next().unwrap_or(authority);
        let is_port = |port: &str| port.bytes().all(|byte| byte.is_ascii_digit());
        match address.rsplit_once(':') {
            Some((name, port)) if is_port(port) && (name.ends_with(']') || !name.contains(':')) => {
                Self::of_name(name)
            }
            _ => Self::of_name(address),
        }
    }

    /// The host of a remote as git, scp and rsync write it: a URL or `[user@]host:path`. A local
    /// path has none.
    pub fn of_remote(remote: &str) -> Option<Self> {
        if has_scheme(remote) {
            return Self::of_url(remote);
        }
        let end = remote.find("]:").map(|at| at + 1).or_else(|| remote.find(':'))?;
        (!remote[..end].contains('/')).then(|| Self::of_authority(&remote[..end]))
    }

    /// A bare name or address.
    pub fn of_name(name: &str) -> Self {
        let name = name.trim_end_matches('.').to_ascii_lowercase();
        if let Ok(address) = name.trim_start_matches('[').trim_end_matches(']').parse::<Ipv6Addr>()
        {
            return Self::Named(address.to_canonical().to_string());
        }
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        let is_label = |label: &str| !label.is_empty() && label.bytes().all(is_plain);
        if name.len() > 253 || !name.split('.').all(is_label) {
            return Self::Unknown;
        }
        Self::Named(ipv4(&name).map_or(name, |address| address.to_string()))
    }

    pub fn is_loopback(&self) -> bool {
        matches!(self, Self::Named(name) if name == "localhost"
            || name.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback()))
    }

    pub fn is_in(&self, list: &[HostPattern]) -> bool {
        list.iter().any(|pattern| pattern.matches(self))
    }
}

/// Whether text starts with `scheme://`.
pub fn has_scheme(text: &str) -> bool {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
    text.split_once("://")
        .is_some_and(|(scheme, _)| !scheme.is_empty() && scheme.chars().all(is_part))
}

fn is_web(scheme: &str) -> bool {
    ["http", "https", "ftp", "ws", "wss"].iter().any(|web| scheme.eq_ignore_ascii_case(web))
}

/// Reads an address as `inet_aton` does: one to four numbers, in decimal, octal or hexadecimal.
fn ipv4(name: &str) -> Option<Ipv4Addr> {
    let number = |part: &str| match part.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => u32::from_str_radix(part, if part.starts_with('0') { 8 } else { 10 }).ok(),
    };
    let numbers: Vec<u32> = name.split('.').map(number).collect::<Option<_>>()?;
    let (last, first) = numbers.split_last().filter(|(_, first)| first.len() < 4)?;
    let mut bytes = last.to_be_bytes();
    for (byte, number) in bytes.iter_mut().zip(first) {
        *byte = u8::try_from(*number).ok().filter(|_| *byte == 0)?;
    }
    Some(bytes.into())
}

/// A host name, an IP address, `*.` and a domain, or `*`.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct HostPattern(String);

impl HostPattern {
    pub fn check(&self) -> Result<()> {
        let name = self.0.strip_prefix("*.").unwrap_or(&self.0);
        if self.0 != "*" && Host::of_name(name) == Host::Unknown {
            let hint =
                "write it as example.com or *.example.com, in ASCII, with no scheme, port or path";
            return Err(format!("`{}` is not a host pattern: {hint}", self.0).into());
        }
        Ok(())
    }

    /// Whether it matches the host by name, as `*` does not.
    pub fn singles_out(&self, host: &Host) -> bool {
        self.0 != "*" && self.matches(host)
    }

    fn matches(&self, host: &Host) -> bool {
        match (self.0.strip_prefix('*'), host) {
            (Some(""), _) => true,
            (_, Host::Unknown) => false,
            (Some(domain), Host::Named(name)) => {
                name.ends_with(&domain.trim_end_matches('.').to_ascii_lowercase())
            }
            (None, _) => Host::of_name(&self.0) == *host,
        }
    }
}
