# opencode.
program: opencode
install: npm install -g opencode-ai
verified_with: 1.19.5
wires: [chat, messages, responses]
recognised_by: {user-agent: opencode/}
search_providers: [exa, parallel]

vars:
  search: "{{ ((web_search.providers + ['exa', 'parallel']) | select('in', ['exa', 'parallel']) | reject('in', web_search.exclude) | first | default(none)) if web_search.enabled else none }}"
  # It compacts only near `limit.context`, so the threshold lowers that.
  window: "{{ context_window * (context_compaction.threshold_percent or 100) // 100 if context_window and context_compaction.auto else context_window }}"
  changes: "{{ none if auto_approve else 'ask' }}"

args: [run, "{{ '--continue' if continuing else none }}", "{{ '--auto' if auto_approve else none }}", "--model=gw/{{ model }}", --title=task]
stdin: "{{ prompt }}"

# It reads the project's instructions and skills. The sandbox hides its settings and plugins.
env:
  OPENCODE_CONFIG: "{{ home }}/opencode.json"
  OPENCODE_DB: "{{ home }}/.conversations/opencode.db"
  OPENCODE_DISABLE_AUTOUPDATE: "1"
  OPENCODE_DISABLE_MODELS_FETCH: "1"
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1"
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1"
  OPENCODE_WEBSEARCH_PROVIDER: "{{ vars.search }}"
  OPENCODE_ENABLE_EXA: "{{ '1' if vars.search == 'exa' else none }}"
  OPENCODE_ENABLE_PARALLEL: "{{ '1' if vars.search == 'parallel' else none }}"
  OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS: "{{ shell.timeout_seconds * 1000 if shell.timeout_seconds else none }}"
  npm_config_offline: "true"
secret_env:
  CHECKREIN_TOKEN: gateway-token
  EXA_API_KEY: "{{ web_search.credentials.exa if vars.search == 'exa' else none }}"
  PARALLEL_API_KEY: "{{ web_search.credentials.parallel if vars.search == 'parallel' else none }}"

files:
  opencode.json:
    # It expands {env:...} and {file:...} anywhere in this file, so the model's name, which is
    # data, must not hold them. The host refuses a name with braces.
    provider:
      gw:
        npm: "{{ {'chat': '@ai-sdk/openai-compatible', 'messages': '@ai-sdk/anthropic', 'responses': '@ai-sdk/openai'}[wire] }}"
        options:
          baseURL: "{{ gateway_url }}/v1"
          apiKey: "{env:CHECKREIN_TOKEN}"
          # A stream is held while a person decides.
          chunkTimeout: 86400000
          headerTimeout: 86400000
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
    opencode.json:
      instructions: "{{ [home ~ '/notes.md'] if prompt else none }}"

personal:
  - folder: .config/opencode
    files: [AGENTS.md, tui.json, tui.jsonc, agent, agents, command, commands, themes, skill, skills]
    settings:
      opencode.json: [theme, keybinds, tui, command, default_agent, username]
      opencode.jsonc: [theme, keybinds, tui, command, default_agent, username]
    model: {opencode.json: [/model], opencode.jsonc: [/model]}
    mcp_servers: {opencode.json: [/mcp], opencode.jsonc: [/mcp]}
  - folder: .local/state/opencode
    files: [kv.json]
  - {folder: .agents, files: [skills]}

tools:
  bash: {kind: shell, scripts: [command], paths: [workdir]}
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
  # These act only on the conversation.
  question: {kind: other}
  skill: {kind: other}
  todowrite: {kind: other}

manifest:
  shell.timeout_seconds: {delivery: injected, note: OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS}
  shell.program: {delivery: delegated, note: it reads SHELL}
  model: {delivery: injected, note: --model and opencode.json}
  auto_approve: {delivery: injected, note: --auto and permission}
  context_compaction: {delivery: injected, note: compaction}
  context_compaction.threshold_percent:
    delivery: "{{ 'injected' if context_window else 'not_applicable' }}"
    note: "{{ 'limit.context' if context_window else 'the context window of the model is not known' }}"
  web_search.enabled: {delivery: injected, note: permission.websearch}
  web_search.providers: {delivery: injected, note: OPENCODE_WEBSEARCH_PROVIDER}
  web_search.exclude: {delivery: injected, note: OPENCODE_WEBSEARCH_PROVIDER}

warnings:
  - "{{ 'It searches only with `exa` or `parallel`, and skips the rest of `agent.web_search.providers`.' if web_search.enabled and web_search.providers | reject('in', ['exa', 'parallel']) | list else none }}"
  - "{{ 'It has no search tool, because `agent.web_search.exclude` leaves it no provider.' if web_search.enabled and not vars.search else none }}"
  - "{{ 'Its search runs inside the sandbox, whose network is closed. Remove `mode: closed`.' if vars.search and not network else none }}"
