//! Connecting to a host that has been allowed.
//!
//! A name can itself carry data to whoever serves its domain, so it is looked up only now. The addresses that are then
//! checked are the ones connected to, unless the connection goes through another proxy.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use checkrein_config::{NetworkSettings, Unlisted};
use checkrein_model::Destination;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

use super::upstream::Upstream;
use super::{Egress, Refusal, STEP_TIMEOUT, address};

const MAX_ADDRESSES: usize = 8;
/// Behind a proxy, a lookup often gets no answer, and every connection would wait for it.
const PROXIED_LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);

/// Which addresses a host may have.
#[derive(Clone, Copy, PartialEq)]
pub enum Addresses {
    /// Public ones, and those that the settings list.
    Checked,
    /// Any, as for a credential's origin. The user has named it, and its certificate will be checked.
    Any,
}

impl Egress {
    pub(super) async fn dial(
        &self,
        to: &Destination,
        is_tls: bool,
        addresses: Addresses,
    ) -> Result<TcpStream, Refusal> {
        let look_up = async |limit| {
            Ok::<_, io::Error>(Vec::from_iter(
                timeout(limit, lookup_host((to.host.as_str(), to.port))).await??,
            ))
        };
        let Some(upstream) = Upstream::of(&self.proxies, to, is_tls) else {
            return self.connect(to, look_up(STEP_TIMEOUT).await?, addresses).await;
        };
        if addresses == Addresses::Checked {
            let found = look_up(PROXIED_LOOKUP_TIMEOUT).await.unwrap_or_default();
            check_for_proxy(&self.settings, to, &found)?;
            if found.iter().any(|it| it.ip().to_canonical().is_loopback()) {
                return self.connect(to, found, addresses).await;
            }
        }
        let late = |_| Refusal::Upstream("did not answer in 15 seconds".into());
        timeout(STEP_TIMEOUT, upstream.tunnel(to)).await.map_err(late)?
    }

    async fn connect(
        &self,
        to: &Destination,
        found: Vec<SocketAddr>,
        addresses: Addresses,
    ) -> Result<TcpStream, Refusal> {
        let mut refusal = Refusal::Private(to.host.clone());
        let open = found
            .into_iter()
            .filter(|it| addresses == Addresses::Any || may_reach(&self.settings, *it));
        for address in Vec::from_iter(open.take(MAX_ADDRESSES)) {
            let attempt = timeout(STEP_TIMEOUT, TcpStream::connect(address)).await;
            match attempt.unwrap_or_else(|elapsed| Err(elapsed.into())) {
                Ok(server) => return Ok(server.set_nodelay(true).map(|()| server)?),
                Err(error) => refusal = error.into(),
            }
        }
        Err(refusal)
    }
}

/// The proxy picks the address, so all must pass. Many companies' machines can look up no outside name. Such a name is left
/// to the proxy only if a person has chosen it: in the settings, or in answer to a question.
pub fn check_for_proxy(
    settings: &NetworkSettings,
    to: &Destination,
    found: &[SocketAddr],
) -> Result<(), Refusal> {
    let is_chosen = settings.names(to) || settings.unlisted == Unlisted::Ask && !settings.lists(to);
    match () {
        () if found.is_empty() && !is_chosen => Err(Refusal::Unresolved(to.host.clone())),
        () if !found.iter().all(|it| may_reach(settings, *it)) => {
            Err(Refusal::Private(to.host.clone()))
        }
        () => Ok(()),
    }
}

pub fn may_reach(settings: &NetworkSettings, address: SocketAddr) -> bool {
    let plain = SocketAddr::new(address.ip().to_canonical(), address.port());
    address::is_public(plain.ip()) || settings.lists_address(plain)
}
