//! A third party's pack whose program is a plain shell, so that a test can type what an agent might do.

use super::harness::{Site, probe};
use super::provider::{KINDS, Provider};

pub const PACK: &str = r#"
program: sh
install: it comes with the system
wires: [chat]
env: {PS1: "ready> ", GATEWAY: "{{ gateway_url }}"}
secret_env: {TOKEN: gateway-token}
conversations: [.sh/chats]
interactive:
  args: [-i]
  files: {.sh/settings.json: {theme: fixed}}
personal:
  - {folder: .sh, files: [skills], settings: {settings.json: [theme, keys]}}
tools: {shell: {kind: shell, scripts: [command]}}
"#;

/// `sh say TEXT [CONVERSATION]` sends the model a message, and prints the reply. `curl` must be installed.
const SAY: &str = r#"
tools='[{"type": "function", "function": {"name": "shell", "parameters": {"type": "object"}}}]'
curl -s "$GATEWAY/v1/chat/completions" -H "Authorization: Bearer $TOKEN" -H "x-session-id: ${2:-one}" \
  -d "{\"model\": \"m1\", \"tools\": $tools, \"messages\": [{\"role\": \"user\", \"content\": \"$1\"}]}" > reply
echo "replied to $1"
"#;

/// A site whose own configuration file has the pack, and whose model always wants to run `make deploy`.
pub fn shell_agent(more: &str) -> (Provider, Site) {
    let provider = Provider::start(vec![super::builtin_agent::shell("make deploy")]);
    let site = Site::new("");
    let pack = site.path("plain");
    site.write("plain/pack.yaml", PACK);
    site.write("work/say", SAY);
    site.write(
        "home/.config/checkrein/config.yaml",
        format!("{}{}adapters: [{pack:?}]\n{more}", provider.config(KINDS[0]), probe()),
    );
    (provider, site)
}
