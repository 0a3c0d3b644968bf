//! How programs in a sandbox learn of the egress proxy.

use std::ffi::OsString;

/// The gateway and the project's own servers are reached directly.
const DIRECT: &str = "127.0.0.1,localhost,::1";

/// The variables for a proxy on this port of the sandbox's loopback interface.
pub(crate) fn variables(port: u16) -> Vec<(OsString, OsString)> {
    let url = format!("http://127.0.0.1:{port}");
    let usual = [("HTTP_PROXY", &*url), ("HTTPS_PROXY", &url), ("NO_PROXY", DIRECT)];
    let both_cases = usual
        .into_iter()
        .flat_map(|(name, value)| [(name.to_owned(), value), (name.to_lowercase(), value)]);
    let all = both_cases.chain([("NODE_USE_ENV_PROXY".to_owned(), "1")]);
    all.map(|(name, value)| (name.into(), value.into())).collect()
}
