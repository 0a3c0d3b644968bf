# Kilo Code. Run with 7.7.7.
program: kilo
install: npm install -g @kilocode/cli
wires: [chat, messages]

args: [run, --auto, "--model=gw/{{ model }}"]
stdin: "{{ prompt }}"

env:
  KILO_CONFIG: "{{ home }}/kilo.json"
  KILO_TELEMETRY_LEVEL: "off"
  KILO_DISABLE_AUTOUPDATE: "1"
  KILO_DISABLE_MODELS_FETCH: "1"
  KILO_DISABLE_LSP_DOWNLOAD: "1"
  KILO_DISABLE_DEFAULT_PLUGINS: "1"
  # Without this, a repository's own plugins run at start-up.
  KILO_DISABLE_PROJECT_CONFIG: "1"
  npm_config_offline: "true"
secret_env:
  CHECKREIN_TOKEN: gateway-token

files:
  kilo.json:
    # Kilo expands {env:...} and {file:...} anywhere in this file, so the model's name, which is
    # data, must not hold them. The host refuses a name with braces.
    provider:
      gw:
        npm: "{{ '@ai-sdk/anthropic' if wire == 'messages' else '@ai-sdk/openai-compatible' }}"
        options: {baseURL: "{{ gateway_url }}/v1", apiKey: "{env:CHECKREIN_TOKEN}"}
        models:
          "{{ model }}":
            limit: "{{ {'context': context_window, 'output': max_output_tokens or 8192} if context_window else none }}"
    enabled_providers: [gw]
    model: gw/{{ model }}
    autoupdate: false
    share: disabled
    permission: {websearch: deny}

tools:
  bash: {kind: shell, scripts: [command], paths: [workdir]}
  background_process: {kind: shell, scripts: [command], paths: [workdir]}
  read: {kind: read, paths: [filePath]}
  glob: {kind: read, paths: [path]}
  grep: {kind: read, paths: [path]}
  write: {kind: write, paths: [filePath]}
  edit: {kind: write, paths: [filePath]}
  webfetch: {kind: fetch, urls: [url]}
  websearch: {kind: search}
  task: {kind: spawn}

manifest:
  model: {delivery: injected, note: --model and kilo.json}
  auto_approve: {delivery: injected, note: --auto}
  context_compaction: {delivery: delegated, note: compacts by itself when the context window is known}
  web_search: {delivery: injected, note: "off: permission.websearch"}
