//! The one spelling of a host.

use url::Host;

use super::Destination;

const LONGEST_NAME: usize = 253;

impl Destination {
    /// The one spelling of a URL's host: a name in lower-case ASCII with no final dot, or an address
    /// as it is usually printed. So lists, policies and the resolver all read the same host.
    pub fn canonical(host: &str) -> Option<String> {
        Some(match Host::parse(host).ok()? {
            Host::Ipv4(address) => address.to_string(),
            Host::Ipv6(address) => address.to_canonical().to_string(),
            Host::Domain(name) => {
                let name = name.strip_suffix('.').unwrap_or(&name);
                let fits = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
                let is_label = |label: &str| !label.is_empty() && label.chars().all(fits);
                (name.len() <= LONGEST_NAME && name.split('.').all(is_label))
                    .then_some(name)?
                    .into()
            }
        })
    }
}
