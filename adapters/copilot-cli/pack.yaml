# GitHub Copilot CLI, with no GitHub account.
program: copilot
install: npm install -g @github/copilot
verified_with: 1.0.102
wires: [chat, messages, responses]
recognised_by: {x-initiator: ""}

# Without --trust-folder, a repository's own hooks and MCP servers stay unread.
args:
  - --no-ask-user
  - "{{ '--continue' if continuing else none }}"
  - --disable-builtin-mcps
  - "{{ '--allow-all-tools' if auto_approve else none }}"
  - "{{ '--allow-all-paths' if auto_approve else none }}"
  - "{{ '--allow-all-urls' if auto_approve else none }}"
  - "{{ none if web_search.enabled else '--excluded-tools=web_search,web_fetch' }}"
stdin: "{{ prompt }}"

vars:
  window: "{{ context_window * (context_compaction.threshold_percent or 100) // 100 if context_window else none }}"

env:
  COPILOT_HOME: "{{ home }}/.copilot"
  # Offline, it offers no web tools.
  COPILOT_OFFLINE: "{{ none if web_search.enabled else 'true' }}"
  COPILOT_AUTO_UPDATE: "false"
  COPILOT_MODEL: "{{ model }}"
  COPILOT_PROVIDER_TYPE: "{{ 'anthropic' if wire == 'messages' else 'openai' }}"
  COPILOT_PROVIDER_BASE_URL: "{{ gateway_url if wire == 'messages' else gateway_url ~ '/v1' }}"
  COPILOT_PROVIDER_WIRE_API: "{{ 'responses' if wire == 'responses' else none }}"
  # It sets this much of the window aside, and does not start if nothing is left.
  COPILOT_PROVIDER_MAX_OUTPUT_TOKENS: "{{ [max_output_tokens, vars.window // 2] | min if max_output_tokens and vars.window else max_output_tokens }}"
  # It compacts as it nears this.
  COPILOT_PROVIDER_MAX_PROMPT_TOKENS: "{{ vars.window }}"
secret_env:
  COPILOT_PROVIDER_API_KEY: gateway-token

files:
  .copilot/mcp-config.json:
    mcpServers:
      $each: "{{ mcp_servers }}"
      $key: "{{ item.name }}"
      $value: {type: http, url: "{{ item.url }}", headers: "{{ item.headers }}", tools: ["*"], timeout: 86400000}

conversations: [.copilot/session-state]

interactive:
  args:
    - "{{ '--continue' if continuing else none }}"
    - --disable-builtin-mcps
    - "{{ '--allow-all' if auto_approve else none }}"
    - "{{ none if web_search.enabled else '--excluded-tools=web_search,web_fetch' }}"
  env:
    COPILOT_ALLOW_ALL: "{{ 'true' if auto_approve else none }}"
  files:
    .copilot/instructions/checkrein.instructions.md: "{{ prompt or none }}"

personal:
  - folder: .copilot
    variable: COPILOT_HOME
    files: [copilot-instructions.md, instructions, agents, skills]
    settings:
      settings.json: [theme, banner, screenReader, mouse, effortLevel]
    mcp_servers: {mcp-config.json: [/mcpServers]}
  - {folder: .agents, files: [skills]}

tools:
  bash: {kind: shell, scripts: [command]}
  write_bash: {kind: shell, scripts: [input]}
  view: {kind: read, paths: [path]}
  grep: {kind: read, paths: [paths]}
  rg: {kind: read, paths: [paths]}
  glob: {kind: read, paths: [paths]}
  create: {kind: write, paths: [path]}
  edit: {kind: write, paths: [path]}
  # Its files are read from the patch. Naming an argument makes a patch with none malformed.
  apply_patch: {kind: write, paths: [path]}
  web_fetch: {kind: fetch, urls: [url]}
  semantic_code_search: {kind: search}
  web_search: {kind: search}
  task: {kind: spawn}
  # These act only on the conversation, its own notes and its own tasks.
  ask_user: {kind: other}
  fetch_copilot_cli_documentation: {kind: other}
  list_agents: {kind: other}
  list_bash: {kind: other}
  read_agent: {kind: other}
  read_bash: {kind: other}
  session_store_sql: {kind: other}
  skill: {kind: other}
  sql: {kind: other}
  stop_bash: {kind: other}
  write_agent: {kind: other}

manifest:
  model: {delivery: injected, note: COPILOT_MODEL}
  auto_approve: {delivery: injected, note: --allow-all-tools}
  context_compaction.auto:
    delivery: "{{ 'delegated' if context_compaction.auto else 'not_applicable' }}"
    note: it always compacts
  context_compaction.threshold_percent:
    delivery: "{{ 'injected' if context_window else 'not_applicable' }}"
    note: "{{ 'COPILOT_PROVIDER_MAX_PROMPT_TOKENS' if context_window else 'the context window of the model is not known' }}"
  web_search.enabled: {delivery: delegated, note: GitHub searches; --excluded-tools when off}

warnings:
  - "{{ 'Its search needs a GitHub login, which no run has. It can only fetch pages.' if web_search.enabled else none }}"
