# Kilo Code.
program: kilo
install: npm install -g @kilocode/cli
verified_with: 7.7.7
wires: [chat, messages, responses]
recognised_by: {user-agent: Kilo-Code/}
search_providers: [exa]

vars:
  search: "{{ web_search.enabled and 'exa' not in web_search.exclude }}"
  # It compacts only near `limit.context` inside a tool loop, so the threshold lowers that.
  window: "{{ context_window * (context_compaction.threshold_percent or 100) // 100 if context_window and context_compaction.auto else context_window }}"
  changes: "{{ none if auto_approve else 'ask' }}"

args: [run, "{{ '--continue' if continuing else none }}", "{{ '--auto' if auto_approve else none }}", "--model=gw/{{ model }}"]
stdin: "{{ prompt }}"

env:
  KILO_CONFIG: "{{ home }}/kilo.json"
  KILO_DB: "{{ home }}/.conversations/kilo.db"
  KILO_DISABLE_AUTOUPDATE: "1"
  KILO_DISABLE_MODELS_FETCH: "1"
  KILO_DISABLE_LSP_DOWNLOAD: "1"
  KILO_DISABLE_DEFAULT_PLUGINS: "1"
  KILO_TELEMETRY_LEVEL: "off"
  # It reads the project's instructions and skills. The sandbox hides its settings and plugins.
  KILO_DISABLE_SKILL_SHELL: "1"
  KILO_ENABLE_EXA: "{{ '1' if vars.search else none }}"
  KILO_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS: "{{ shell.timeout_seconds * 1000 if shell.timeout_seconds else none }}"
  npm_config_offline: "true"
secret_env:
  CHECKREIN_TOKEN: gateway-token
  EXA_API_KEY: "{{ web_search.credentials.exa if vars.search else none }}"

files:
  kilo.json:
    # It expands {env:...} and {file:...} anywhere in this file, so the model's name, which is
    # data, must not hold them. The host refuses a name with braces.
    provider:
      gw:
        npm: "{{ {'chat': '@ai-sdk/openai-compatible', 'messages': '@ai-sdk/anthropic', 'responses': '@ai-sdk/openai'}[wire] }}"
        options:
          baseURL: "{{ gateway_url }}/v1"
          apiKey: "{env:CHECKREIN_TOKEN}"
        models:
          "{{ model }}":
            limit: "{{ {'context': vars.window, 'output': [max_output_tokens or 8192, vars.window // 2] | min} if vars.window else none }}"
    mcp:
      $each: "{{ mcp_servers }}"
      $key: "{{ item.name }}"
      $value: {type: remote, url: "{{ item.url }}", headers: "{{ item.headers }}", oauth: false, timeout: 86400000}
    enabled_providers: [gw]
    model: gw/{{ model }}
    autoupdate: false
    share: disabled
    skills: {paths: ["{{ home }}/.agents/skills"]}
    compaction:
      auto: "{{ context_compaction.auto }}"
      prune: "{{ context_compaction.prune }}"
      threshold_percent: "{{ context_compaction.threshold_percent }}"
    permission:
      bash: "{{ vars.changes }}"
      edit: "{{ vars.changes }}"
      websearch: "{{ 'allow' if vars.search else 'deny' }}"
      webfetch: "{{ 'allow' if web_search.enabled else 'deny' }}"

conversations: [.conversations]

interactive:
  args: ["{{ '--continue' if continuing else none }}", "{{ '--auto' if auto_approve else none }}", "--model=gw/{{ model }}"]
  files:
    notes.md: "{{ prompt or none }}"
    kilo.json:
      instructions: "{{ [home ~ '/notes.md'] if prompt else none }}"

personal:
  - folder: .config/kilo
    files: [AGENTS.md, tui.json, tui.jsonc, agent, agents, command, commands, themes, skill, skills]
    settings:
      kilo.json: [theme, keybinds, tui, command, default_agent, username]
      kilo.jsonc: [theme, keybinds, tui, command, default_agent, username]
    model: {kilo.json: [/model], kilo.jsonc: [/model]}
    mcp_servers: {kilo.json: [/mcp], kilo.jsonc: [/mcp]}
  - folder: .local/state/kilo
    files: [kv.json]
  - {folder: .agents, files: [skills]}

tools:
  bash: {kind: shell, scripts: [command], paths: [workdir]}
  background_process: {kind: shell, scripts: [command], paths: [workdir]}
  read: {kind: read, paths: [filePath]}
  glob: {kind: read, paths: [path]}
  grep: {kind: read, paths: [path]}
  write: {kind: write, paths: [filePath]}
  edit: {kind: write, paths: [filePath]}
  # Its files are read from the patch. Naming an argument makes a patch with none malformed.
  apply_patch: {kind: write, paths: [path]}
  webfetch: {kind: fetch, urls: [url]}
  websearch: {kind: search}
  task: {kind: spawn}
  # These act only on the conversation and its own notes.
  board_post: {kind: other}
  board_read: {kind: other}
  cancel_wakeup: {kind: other}
  kilo_local_recall: {kind: other}
  question: {kind: other}
  schedule_wakeup: {kind: other}
  skill: {kind: other}
  suggest: {kind: other}
  todowrite: {kind: other}

manifest:
  shell.timeout_seconds: {delivery: injected, note: KILO_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS}
  shell.program: {delivery: delegated, note: it reads SHELL}
  model: {delivery: injected, note: --model and kilo.json}
  auto_approve: {delivery: injected, note: --auto and permission}
  context_compaction: {delivery: injected, note: compaction}
  context_compaction.threshold_percent:
    delivery: "{{ 'injected' if context_window else 'not_applicable' }}"
    note: "{{ 'limit.context' if context_window else 'the context window of the model is not known' }}"
  web_search.enabled: {delivery: injected, note: permission.websearch}
  web_search.providers: {delivery: injected, note: KILO_ENABLE_EXA}
  web_search.exclude: {delivery: injected, note: KILO_ENABLE_EXA}

warnings:
  - "{{ 'It searches only with `exa`, and skips the rest of `agent.web_search.providers`.' if web_search.enabled and web_search.providers | reject('in', ['exa']) | list else none }}"
  - "{{ 'It has no search tool, because `agent.web_search.exclude` leaves it no provider.' if web_search.enabled and not vars.search else none }}"
  - "{{ 'Its search runs inside the sandbox, whose network is closed. Remove `mode: closed`.' if vars.search and not network else none }}"
