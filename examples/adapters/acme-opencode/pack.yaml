# An example of a third party's pack with a hook: a team's own opencode, whose settings send two headers.
program: opencode
install: npm install -g opencode-ai
verified_with: 1.19.5
wires: [chat]
recognised_by: {x-acme-agent: opencode}
session_header: x-acme-task

args: [run, --auto, "--model=gw/{{ model }}", --title=task]
stdin: "{{ prompt }}"

env:
  OPENCODE_CONFIG: "{{ home }}/opencode.json"
  OPENCODE_DISABLE_AUTOUPDATE: "1"
  OPENCODE_DISABLE_MODELS_FETCH: "1"
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1"
  npm_config_offline: "true"
secret_env:
  CHECKREIN_TOKEN: gateway-token

files:
  opencode.json:
    provider:
      gw:
        npm: "@ai-sdk/openai-compatible"
        options: {baseURL: "{{ gateway_url }}/v1", apiKey: "{env:CHECKREIN_TOKEN}", headers: {x-acme-agent: opencode}}
        models: {"{{ model }}": {}}

tools:
  bash: {kind: shell, scripts: [command], paths: [workdir]}
  read: {kind: read, paths: [filePath]}
  write: {kind: write, paths: [filePath]}
  edit: {kind: write, paths: [filePath]}

manifest:
  model: {delivery: injected, note: --model and opencode.json}
