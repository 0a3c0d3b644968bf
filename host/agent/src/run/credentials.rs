//! A run's credentials, and the hosts that they and web search open.

use checkrein_config::{AgentSettings, CredentialSettings, DEFAULTS};
use checkrein_gateway::secret_from;
use checkrein_model::http_url;
use checkrein_runtime::EnvValue;
use url::Url;

use crate::RunError;
use crate::adapter::{CliAgent, sample_run_on, secret_name};
use crate::egress::{Credential, MIN_SECRET_BYTES, host_and_port};

/// GitHub serves git, its API and uploads from three hosts, and one token is for them all.
const GITHUB: [&str; 3] =
    ["https://github.com/", "https://api.github.com/", "https://uploads.github.com/"];

/// Reads the secrets, and opens their hosts in `settings` unless it closes the network. The agent gets stand-ins for those
/// of its search.
pub async fn read(
    settings: &mut AgentSettings,
    cli: Option<&mut CliAgent>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Credential>, RunError> {
    let mut credentials = Vec::new();
    for (name, entry) in &settings.credentials {
        match configured(name, entry) {
            Ok(_) if settings.closes_network() => warnings.push(format!(
                "the credential `{name}` is not used, since the network's `mode` is `closed`."
            )),
            Ok(credential) => credentials.push(credential),
            Err(problem) => {
                warnings.push(format!("the credential `{name}` is not used: {problem}."))
            }
        }
    }
    let mut hosts = Vec::new();
    if let Some(cli) = cli.filter(|cli| cli.features().is_searching()) {
        credentials.extend(for_search(settings, cli).await?);
        hosts = search_hosts(settings, &cli.host_keys.search_providers);
    }
    if !settings.closes_network() && (!credentials.is_empty() || !hosts.is_empty()) {
        let network = &mut settings.sandbox.network;
        network.open();
        network.allow.extend(hosts);
        network.with_credentials = credentials.iter().flat_map(Credential::hosts).collect();
    }
    Ok(credentials)
}

fn configured(name: &str, entry: &CredentialSettings) -> Result<Credential, String> {
    let (origin, variable) =
        entry.url().zip(entry.secret_env.as_ref()).ok_or("it needs `origin` and `secret_env`")?;
    let secret = secret_from(variable).map_err(|problem| format!("`{variable}` {problem}"))?;
    if secret.expose().len() < MIN_SECRET_BYTES {
        return Err(format!(
            "`{variable}` is too short to be kept out of answers. Use a secret of {MIN_SECRET_BYTES} characters or more"
        ));
    }
    let origins = if origin.as_str() == GITHUB[0] {
        GITHUB.iter().filter_map(|it| http_url(it)).collect()
    } else {
        vec![origin]
    };
    Ok(Credential {
        settings: entry.clone(),
        is_automatic: true,
        ..Credential::new(name, origins, secret)
    })
}

/// Those that the agent's adapter asks for.
async fn for_search(
    settings: &AgentSettings,
    cli: &mut CliAgent,
) -> Result<Vec<Credential>, RunError> {
    let secrets = cli.features_mut().read_secrets();
    let launch = cli.render(sample_run_on(cli.description.wires[0])).await?;
    let mut credentials = Vec::new();
    for (key, secret) in secrets {
        let (name, provider) = (secret_name(&key), key.split('_').next().unwrap_or_default());
        if launch.env.values().any(|value| *value == EnvValue::Secret { secret: name.clone() }) {
            let credential = Credential::new(&name, origins(settings, provider), secret);
            cli.features_mut().stand_ins.insert(name, credential.stand_in.clone());
            credentials.push(credential);
        }
    }
    Ok(credentials)
}

fn origins(settings: &AgentSettings, provider: &str) -> Vec<Url> {
    let own = settings.web_search.searxng.endpoint.iter().filter(|_| provider == "searxng");
    DEFAULTS
        .search_origins
        .get(provider)
        .into_iter()
        .flatten()
        .chain(own)
        .filter_map(|it| http_url(it))
        .collect()
}

/// The hosts of the providers that the agent will try: those that are named, or else the first that it has.
fn search_hosts(settings: &AgentSettings, supported: &[String]) -> Vec<String> {
    let search = &settings.web_search;
    let usable = || {
        supported
            .iter()
            .filter(|it| !search.exclude.iter().flatten().any(|excluded| excluded == *it))
    };
    let is_named = |it: &&String| search.providers.iter().flatten().any(|named| named == *it);
    let first = usable().next().filter(|_| !usable().any(|it| is_named(&it)));
    let chosen = usable().filter(|it| is_named(it) || *it == "searxng").chain(first);
    let urls = chosen.flat_map(|provider| origins(settings, provider));
    urls.filter_map(|url| host_and_port(&url)).collect()
}
