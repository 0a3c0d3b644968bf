//! The `server` block.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::outgoing::check_address;
use crate::{Mistakes, Oidc, Otlp, Place, Webhook};

/// What only `serve` reads.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    /// The address at which people reach the server, for links and sign-ins.
    pub public_url: Option<String>,
    /// The identity provider through which people sign in.
    pub oidc: Option<Oidc>,
    /// How long a sign-in to the console lasts, and a key from `checkrein login`.
    #[schemars(range(min = 0.1, max = 720))]
    pub login_hours: f64,
    /// Where to say that an approval is waiting, or that a budget is running out.
    pub webhook: Option<Webhook>,
    /// The shares of a user's or a team's budget at which to alert.
    #[schemars(length(max = 20), inner(range(min = 0.01, max = 1)))]
    pub budget_alerts: Vec<f64>,
    /// Where to send traces and audit records.
    pub otlp: Option<Otlp>,
    /// The certificate with which to serve HTTPS.
    pub tls: Option<Tls>,
    /// How long a connection may take over its TLS handshake, or to send the headers of its next request.
    #[schemars(range(min = 0.1, max = 3600))]
    pub header_timeout_seconds: f64,
    /// How long requests under way may go on after a signal to stop.
    #[schemars(range(min = 0, max = 3600))]
    pub stop_grace_seconds: f64,
    /// What one key or user may take of each server process.
    pub limits: ServerLimits,
}

/// Each holds for one process.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ServerLimits {
    /// How many requests one key may make in a minute, with the session tokens that it has issued.
    #[schemars(range(min = 1))]
    pub requests_per_minute: u32,
    /// How many requests one user may have under way, model streams included. It is at most an eighth of the
    /// process's limit on open files.
    #[schemars(range(min = 1))]
    pub open_requests: u32,
    /// How many streams of `/v1/events` one user may have open.
    #[schemars(range(min = 1))]
    pub event_streams: u32,
    /// How many sessions one user may have that are not ended.
    #[schemars(range(min = 1))]
    pub open_sessions: u32,
    /// The size in MiB of the bodies of one user's requests that are under way.
    #[schemars(range(min = 1))]
    pub user_body_mb: u32,
    /// The size in MiB of the bodies of all requests that are under way. It never refuses a body of up to 4
    /// MiB.
    #[schemars(range(min = 1))]
    pub total_body_mb: u32,
    /// By how many MiB policies may grow their memory while they judge one user's events. A policy that would
    /// pass it fails, and so denies. Each policy can always grow by 4 MiB.
    #[schemars(range(min = 1))]
    pub user_policy_memory_mb: u32,
    /// By how many MiB all running policies may grow their memory together.
    #[schemars(range(min = 1))]
    pub total_policy_memory_mb: u32,
}

impl Default for ServerLimits {
    fn default() -> Self {
        Self {
            requests_per_minute: 120_000,
            open_requests: 2048,
            event_streams: 64,
            open_sessions: 100_000,
            user_body_mb: 256,
            total_body_mb: 512,
            user_policy_memory_mb: 256,
            total_policy_memory_mb: 768,
        }
    }
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            public_url: None,
            oidc: None,
            login_hours: 12.0,
            webhook: None,
            budget_alerts: vec![0.8, 0.95],
            otlp: None,
            tls: None,
            header_timeout_seconds: 30.0,
            stop_grace_seconds: 25.0,
            limits: ServerLimits::default(),
        }
    }
}

/// PEM files, relative to the configuration.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tls {
    /// The certificate, followed by any intermediate ones.
    pub cert_file: PathBuf,
    /// Its private key, with no passphrase.
    pub key_file: PathBuf,
}

impl ServerSettings {
    pub(super) fn finish_reading(&mut self, place: &Place, mistakes: &mut Mistakes) {
        if let Some(Tls { cert_file, key_file }) = &mut self.tls {
            (*cert_file, *key_file) = (place.resolve(cert_file), place.resolve(key_file));
        }
        self.public_url.iter().for_each(|url| check_address("public_url", url, place, mistakes));
        if let Some(webhook) = &self.webhook {
            webhook.check(self.public_url.is_some(), &place.under(&["webhook"]), mistakes);
        }
        self.oidc.iter().for_each(|oidc| oidc.check(&place.under(&["oidc"]), mistakes));
        self.otlp.iter().for_each(|otlp| otlp.check(&place.under(&["otlp"]), mistakes));
    }

    /// The address of one of the console's pages, if the server's own is known.
    pub fn link(&self, path: &str) -> Option<String> {
        Some(format!("{}{path}", self.public_url.as_ref()?.trim_end_matches('/')))
    }
}
