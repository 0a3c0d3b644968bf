//! What a sandbox with a network is given, so that its programs trust the proxy and use their stand-ins.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use checkrein_config::authorities::{VARIABLES, named};
use checkrein_config::{NetworkSettings, read_bounded};
use checkrein_model::decode;
use hyper_util::client::proxy::matcher::Matcher;
use rustls::pki_types::CertificateDer;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::egress::{Credential, Egress, RunAuthority};
use crate::governor::OutsideJudge;

/// The variables of programs that heed none of the usual ones.
const OWN_VARIABLES: [&str; 5] =
    ["AWS_CA_BUNDLE", "CARGO_HTTP_CAINFO", "DENO_CERT", "GIT_SSL_CAINFO", "PIP_CERT"];
/// This many bytes make a PEM line of 64 characters.
const LINE_BYTES: usize = 48;
const MAX_SETTINGS_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct SandboxNetwork {
    /// The folder of the files that `variables` name, which is shown read-only.
    pub folder: Option<PathBuf>,
    pub variables: Vec<(String, String)>,
    settings: NetworkSettings,
    credentials: Arc<[Credential]>,
    authority: Option<Arc<RunAuthority>>,
    _files: Option<TempDir>,
}

impl SandboxNetwork {
    /// The credentials count only if the settings have their hosts, which a policy may have taken away.
    pub fn new(
        settings: &NetworkSettings,
        credentials: &[Credential],
        workspace: &Path,
    ) -> io::Result<Self> {
        let credentials: Arc<[_]> =
            if settings.with_credentials.is_empty() { [].into() } else { credentials.into() };
        let reads_requests = !credentials.is_empty() || !settings.downloads.is_empty();
        let mut network = Self { settings: settings.clone(), credentials, ..Self::default() };
        let named = if settings.is_open() { named() } else { return Ok(Self::default()) };
        if named.is_empty() && !reads_requests {
            return Ok(network);
        }
        // Most programs trust such a file in place of the system's. It is a copy, since the user's may hold private keys.
        let mut trusted = rustls_native_certs::load_native_certs().certs;
        trusted.retain(|it| !named.contains(it));
        trusted.extend(named);
        network.authority =
            reads_requests.then(|| RunAuthority::new(&trusted).map(Arc::new)).transpose()?;
        trusted.extend(network.authority.iter().map(|it| it.certificate.clone()));

        let files = tempfile::Builder::new().prefix("checkrein-").tempdir()?;
        let folder = files.path().canonicalize()?;
        let bundle = folder.join("authorities.crt");
        fs::write(&bundle, String::from_iter(trusted.iter().map(pem)))?;
        network
            .variables
            .extend(VARIABLES.into_iter().chain(OWN_VARIABLES).map(|name| variable(name, &bundle)));
        network.write_logins(&folder, workspace)?;
        Ok(Self { folder: Some(folder), _files: Some(files), ..network })
    }

    /// `gh` and `npm publish` send nothing until they believe that they have a login.
    fn write_logins(&mut self, folder: &Path, workspace: &Path) -> io::Result<()> {
        let (mut hosts, mut npmrc) = (Map::new(), String::new());
        for credential in self.credentials.iter().filter(|it| it.is_automatic) {
            let stand_in = credential.stand_in.expose();
            self.variables
                .extend(credential.settings.secret_env.clone().map(|name| (name, stand_in.into())));
            for origin in credential.origins.iter().take(1) {
                let host = &origin[url::Position::BeforeHost..url::Position::AfterPort];
                hosts.entry(host).or_insert(json!({"oauth_token": stand_in, "user": "x-access-token", "git_protocol": "https"}));
                for path in registry_paths(workspace, &origin[..url::Position::AfterPort]) {
                    npmrc += &format!("//{host}{path}/:_authToken={stand_in}\n");
                }
            }
        }
        if hosts.is_empty() {
            return Ok(());
        }
        fs::write(folder.join("hosts.yml"), Value::from(hosts).to_string())?;
        fs::write(folder.join("config.yml"), "version: \"1\"\n")?;
        fs::write(folder.join("npmrc"), npmrc)?;
        self.variables.extend([
            variable("GH_CONFIG_DIR", folder),
            variable("NPM_CONFIG_GLOBALCONFIG", &folder.join("npmrc")),
        ]);
        self.variables.push(("GH_NO_UPDATE_NOTIFIER".into(), "1".into()));
        Ok(())
    }

    /// Whether the proxy logs in for whoever reaches it, and not only for one who knows a stand-in.
    pub fn logs_in_for_anyone(&self) -> bool {
        self.credentials.iter().any(|it| it.is_automatic)
    }

    pub fn egress(&self, judge: Arc<dyn OutsideJudge>, workspace: &Path) -> Arc<Egress> {
        Arc::new(Egress {
            settings: self.settings.clone(),
            proxies: Matcher::from_env(),
            judge,
            credentials: Arc::clone(&self.credentials),
            authority: self.authority.clone(),
            workspace: workspace.into(),
        })
    }
}

/// The root, and each path at `origin` that the project's settings for npm name. Npm wants a login for exactly its registry.
fn registry_paths(workspace: &Path, origin: &str) -> BTreeSet<String> {
    let files = [".npmrc", "package.json"]
        .map(|name| workspace.join(name))
        .into_iter()
        .filter(|it| it.is_file());
    let mut paths = BTreeSet::from([String::new()]);
    for bytes in files.filter_map(|it| read_bounded(&it, MAX_SETTINGS_BYTES).ok()) {
        let text = decode(&bytes).unwrap_or_default();
        let named = text.split(origin).skip(1).filter_map(|rest| {
            rest.split(|c: char| !c.is_ascii_alphanumeric() && !"/._-@%".contains(c)).next()
        });
        paths.extend(
            named.filter(|it| it.starts_with('/')).map(|it| it.trim_end_matches('/').to_owned()),
        );
    }
    paths
}

fn variable(name: &str, path: &Path) -> (String, String) {
    (name.into(), path.display().to_string())
}

fn pem(certificate: &CertificateDer<'_>) -> String {
    let lines = Vec::from_iter(certificate.chunks(LINE_BYTES).map(|it| STANDARD.encode(it)));
    format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"))
}
