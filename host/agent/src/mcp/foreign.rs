//! Reads a server's definition as agents write it in their own files. One reader takes all their spellings.

use std::path::{Path, PathBuf};

use checkrein_config::{
    McpServerSettings, OAuthSettings, Scalar, is_header_name, is_variable_name,
};
use checkrein_model::{Secret, has_login};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::ServerDefinition;

/// A variable or a header holds a secret if its name has one of these in it.
const SECRET_WORDS: [&str; 9] =
    ["KEY", "TOKEN", "SECRET", "PASS", "PWD", "AUTH", "CREDENTIAL", "COOKIE", "PAT"];

/// The keys with which agents keep some of a server's tools from their model.
const TOOL_LISTS: [&str; 5] =
    ["includeTools", "excludeTools", "enabled_tools", "disabled_tools", "disabledTools"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct AgentServerEntry {
    #[serde(rename = "type")]
    kind: Option<String>,
    command: Option<Program>,
    args: Vec<Scalar>,
    #[serde(alias = "environment")]
    env: IndexMap<String, Scalar>,
    /// The host's variables that it inherits.
    env_vars: Vec<Value>,
    #[serde(alias = "httpUrl", alias = "serverUrl")]
    url: Option<String>,
    #[serde(alias = "http_headers")]
    headers: IndexMap<String, Scalar>,
    env_http_headers: IndexMap<String, String>,
    bearer_token_env_var: Option<String>,
    oauth: Value,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Program {
    Name(String),
    WithArguments(Vec<Scalar>),
}

pub fn is_enabled(written: &Value) -> bool {
    written["enabled"] != false && written["disabled"] != true
}

/// `variable` reads the host's environment. An error quotes no value.
pub fn read(
    name: &str,
    written: &Value,
    workspace: &Path,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<ServerDefinition, String> {
    let members = written.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let only = |(key, value): (&String, &Value)| Value::from_iter([(key.clone(), value.clone())]);
    let foreign = AgentServerEntry::deserialize(Value::from_iter(
        members.clone().map(|(key, it)| (key.clone(), it.clone())),
    ))
    .map_err(|_| {
        let wrong =
            members.clone().find(|member| AgentServerEntry::deserialize(only(*member)).is_err());
        format!(
            "its `{}` has a value of the wrong kind",
            wrong.map_or("definition", |(key, _)| key)
        )
    })?;
    let limits_tools = |key: &&str| written[key].as_array().is_some_and(|it| !it.is_empty());
    if let Some(key) = TOOL_LISTS.into_iter().find(limits_tools) {
        return Err(format!(
            "its `{key}` would not hold. Define it under `agent.mcp_servers`, and deny the unwanted tools with a policy"
        ));
    }
    if foreign.kind.as_deref().is_some_and(|kind| ["sse", "ws"].contains(&kind)) {
        return Err("it uses an older transport. Give its Streamable HTTP address, which often ends in `/mcp`".into());
    }
    let mut definition = ServerDefinition::new(name, McpServerSettings::default());
    let ServerDefinition { settings, given, expanded, .. } = &mut definition;
    let mut fill = |text: &str| expand(text, variable, expanded);
    let mut words = match foreign.command {
        Some(Program::Name(name)) => vec![Scalar::Text(name)],
        Some(Program::WithArguments(words)) => words,
        None => Vec::new(),
    };
    let values = match (&foreign.url, words.is_empty()) {
        (Some(url), true) => {
            let url = settings.url.insert(fill(url)?);
            if !McpServerSettings::is_safe_url(url) {
                return Err("its address must be `https`, or on loopback, and have no login".into());
            }
            settings.secret_headers = foreign.env_http_headers;
            settings
                .secret_headers
                .extend(foreign.bearer_token_env_var.map(|it| ("Authorization".into(), it)));
            let client_id = ["clientId", "client_id"]
                .iter()
                .find_map(|key| foreign.oauth[key].as_str())
                .map(String::from);
            let callback_port =
                foreign.oauth["callbackPort"].as_u64().and_then(|it| it.try_into().ok());
            settings.oauth =
                Some(OAuthSettings { client_id, callback_port, ..OAuthSettings::default() });
            foreign.headers
        }
        (None, false) => {
            words.extend(foreign.args);
            let words: Vec<String> =
                words.iter().map(|word| fill(&word.to_string())).collect::<Result<_, _>>()?;
            let program = PathBuf::from(&words[0]);
            settings.command =
                Some(if words[0].contains('/') { workspace.join(program) } else { program });
            settings.args = words.into_iter().skip(1).map(Scalar::Text).collect();
            let inherited =
                foreign.env_vars.iter().filter_map(|it| it.as_str().or(it["name"].as_str()));
            let inherited =
                inherited.filter_map(|name| Some((name.to_owned(), Scalar::Text(variable(name)?))));
            inherited.chain(foreign.env).collect()
        }
        _ => return Err("it needs either a `command` or a `url`".into()),
    };
    let (plain, is_valid): (_, fn(&str) -> bool) = if settings.url.is_some() {
        (&mut settings.headers, is_header_name)
    } else {
        (&mut settings.env, is_variable_name)
    };
    for (name, value) in values {
        if !is_valid(&name) {
            return Err(format!("{name:?} cannot name a variable or a header"));
        }
        match fill(&value.to_string())? {
            value if is_secret(&name, &value) => given.push((name, Secret::new(value))),
            value => _ = plain.insert(name, Scalar::Text(value)),
        }
    }
    let args = Vec::from_iter(settings.args.iter().map(Scalar::to_string));
    for (at, word) in args.iter().enumerate() {
        let option = at.checked_sub(1).map(|it| args[it].as_str()).filter(|it| it.starts_with('-'));
        let is_name =
            |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let pair = word
            .split_once('=')
            .or_else(|| word.split_once(": "))
            .filter(|(name, _)| is_name(name));
        let readings = pair.into_iter().chain([(option.unwrap_or_default(), word.as_str())]);
        expanded.extend(
            readings
                .filter(|(name, value)| is_secret(name, value))
                .take(1)
                .map(|(_, value)| Secret::new(value)),
        );
    }
    Ok(definition)
}

fn is_secret(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_in_a_folder =
        || Path::new(value).ancestors().any(|it| it.parent().is_some() && it.exists());
    let is_a_file = value.starts_with('/')
        && (["PATH", "FILE", "DIR"].iter().any(|it| name.ends_with(it)) || is_in_a_folder());
    let name = name.replace("PATH", "");
    let names_one = SECRET_WORDS.iter().any(|word| name.contains(word))
        && !value.is_empty()
        && !value.starts_with('-');
    names_one && !is_a_file
        || value.contains("Bearer ")
        || url::Url::parse(value).is_ok_and(|url| has_login(&url) && url.password().is_some())
}

/// Fills in a lone `$NAME`, `${NAME}`, `${NAME:-DEFAULT}`, `${env:NAME}` and `{env:NAME}`, and notes the values that are secret.
fn expand(
    text: &str,
    variable: &dyn Fn(&str) -> Option<String>,
    secrets: &mut Vec<Secret>,
) -> Result<String, String> {
    let whole =
        text.strip_prefix('$').filter(|name| is_variable_name(name) && variable(name).is_some());
    let text = whole.map_or(text.into(), |name| format!("${{{name}}}"));
    let text = text.replace("${env:", "${").replace("{env:", "${");
    let (mut filled, mut rest) = (String::new(), text.as_str());
    while let Some((before, (inside, after))) =
        rest.split_once("${").and_then(|(before, tail)| Some((before, tail.split_once('}')?)))
    {
        let (name, default) =
            inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        let value = variable(name).filter(|it| !it.is_empty()).or(default.map(String::from));
        let value = value.ok_or_else(|| format!("`{}` is not set", name.escape_debug()))?;
        secrets.extend(is_secret(name, &value).then(|| Secret::new(&value)));
        filled.extend([before, &value]);
        rest = after;
    }
    Ok(filled + rest)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn summary(written: Value) -> Result<String, String> {
        let variable = |name: &str| (name == "WIKI_TOKEN").then(|| "t0ken-value".to_owned());
        let ServerDefinition { settings, given, expanded, .. } =
            read("a", &written, Path::new("/nowhere"), &variable)?;
        let words = settings
            .command
            .iter()
            .map(|it| it.display().to_string())
            .chain(settings.url)
            .chain(settings.args.iter().map(Scalar::to_string));
        let plain = settings
            .env
            .iter()
            .chain(&settings.headers)
            .map(|(name, value)| format!("{name}={value}"));
        let secret = given
            .iter()
            .map(|(name, it)| format!("{name}:{}", it.expose()))
            .chain(settings.secret_headers.iter().map(|(name, it)| format!("{name}:${it}")));
        Ok(Vec::from_iter(
            words
                .chain(plain)
                .chain(secret)
                .chain(expanded.iter().map(|it| format!("<{}>", it.expose()))),
        )
        .join(" "))
    }

    #[test]
    fn each_agents_spelling_is_read_and_its_secrets_are_told_apart() {
        for (written, expected) in [
            (
                json!({"command": "npx", "args": ["-y", 1], "env": {"API_KEY": "k", "KEY_PATH": "/k", "REGION": "${R:-eu}"}}),
                "npx -y 1 KEY_PATH=/k REGION=eu API_KEY:k",
            ),
            (
                json!({"type": "local", "command": ["./run", "a"], "environment": {"A": "{env:WIKI_TOKEN}"}}),
                "/nowhere/./run a A=t0ken-value <t0ken-value>",
            ),
            (
                json!({"command": "db", "args": ["postgres://a:b@c/d", "--token", "abc"], "env_vars": ["WIKI_TOKEN"]}),
                "db postgres://a:b@c/d --token abc WIKI_TOKEN:t0ken-value <postgres://a:b@c/d> <abc>",
            ),
            (
                json!({"command": "a", "args": ["-H", "Authorization: x y", "-e", "API_KEY=k"], "env": {"DB_PWD": "/u9/z", "H": "Bearer b", "T": "$WIKI_TOKEN"}, "headers": null}),
                "a -H Authorization: x y -e API_KEY=k T=t0ken-value DB_PWD:/u9/z H:Bearer b <t0ken-value> <x y> <k>",
            ),
            (
                json!({"url": "https://a.example/mcp", "bearer_token_env_var": "T", "http_headers": {"X-Team": "b"}}),
                "https://a.example/mcp X-Team=b Authorization:$T",
            ),
        ] {
            assert_eq!(summary(written).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn a_definition_that_cannot_be_served_says_why() {
        for (written, words) in [
            (json!({"type": "sse", "url": "https://a.example/sse"}), "older transport"),
            (json!({"url": "http://a.example/mcp"}), "https"),
            (json!({"command": "a", "env": {"A": "${ABSENT}"}}), "`ABSENT` is not set"),
            (json!({"command": []}), "either"),
            (json!({"command": "a", "args": "b"}), "`args` has a value of the wrong kind"),
            (json!({"command": "a", "excludeTools": ["wipe"]}), "`excludeTools` would not hold"),
        ] {
            assert!(summary(written).unwrap_err().contains(words), "{words}");
        }
    }
}
