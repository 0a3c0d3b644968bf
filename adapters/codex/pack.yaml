# Codex CLI.
program: codex
install: npm install -g @openai/codex
verified_with: 0.177.3
wires: [responses]
recognised_by: {originator: codex}
own_hosts: [chatgpt.com, "*.chatgpt.com", auth.openai.com]

args:
  - exec
  - --skip-git-repo-check
  - --ignore-rules
  - --config=model_catalog_json="{{ home }}/.codex/models.json"
  # It never asks in this mode. What it may do unasked is set by its own sandbox.
  - "--sandbox={{ 'danger-full-access' if auto_approve else 'read-only' }}"
  - "{{ 'resume' if continuing else none }}"
  - "{{ '--last' if continuing else none }}"
  - "{{ '-' if continuing else none }}"
stdin: "{{ prompt }}"

env:
  CODEX_HOME: "{{ home }}/.codex"
secret_env:
  CHECKREIN_TOKEN: gateway-token

# Its own catalog gives most models one tool, which takes JavaScript. This one gives them plain tools.
captured_files:
  .codex/models.json:
    args: [debug, models, --bundled]
    replace: {'"tool_mode":"code_mode_only"': '"tool_mode":"direct"'}

vars:
  direct: 127.0.0.1,localhost,::1
  # A token with no signature, which expires in 2100. It makes Codex act as it does with a login.
  stand_in: eyJhbGciOiJub25lIn0.eyJleHAiOjQxMDI0NDQ4MDB9.none

files:
  .codex/auth.json: "{{ {'auth_mode': 'chatgpt', 'last_refresh': '2099-01-01T00:00:00Z', 'tokens': {'id_token': vars.stand_in, 'access_token': vars.stand_in, 'refresh_token': 'none', 'account_id': 'stand-in'} } if subscription else none }}"
  .codex/config.toml:
    model: "{{ model }}"
    model_provider: gw
    model_context_window: "{{ context_window }}"
    model_auto_compact_token_limit: "{{ context_window * context_compaction.threshold_percent // 100 if context_window and context_compaction.threshold_percent else none }}"
    approval_policy: never
    web_search: "{{ 'live' if web_search.enabled else 'disabled' }}"
    check_for_update_on_startup: false
    analytics: {enabled: false}
    features: {plugins: false, hooks: false, apps: false}
    mcp_servers:
      $each: "{{ mcp_servers }}"
      $key: "{{ item.name }}"
      $value:
        url: "{{ item.url }}"
        http_headers: "{{ item.headers }}"
        default_tools_approval_mode: "{{ 'approve' if auto_approve else none }}"
        # The host has its own limits, which do not count the wait for a person.
        startup_timeout_sec: 600
        tool_timeout_sec: 86400
    model_providers:
      gw:
        name: gw
        base_url: "{{ gateway_url }}/v1"
        env_key: "{{ none if subscription else 'CHECKREIN_TOKEN' }}"
        requires_openai_auth: "{{ subscription }}"
        env_http_headers: "{{ {'x-checkrein-key': 'CHECKREIN_TOKEN'} if subscription else none }}"
        wire_api: responses
        # The gateway retries, and a refusal must end the run.
        request_max_retries: 0
        stream_max_retries: 0
        # A stream is held while a person decides.
        stream_idle_timeout_ms: 86400000

conversations: [.codex/sessions]

interactive:
  args:
    - --no-daemon
    - "{{ 'resume' if continuing else none }}"
    - "{{ '--last' if continuing else none }}"
  # It fetches its tips from a host that its commands may well need, so only its own process is kept from there.
  env:
    NO_PROXY: "{{ vars.direct ~ ',raw.githubusercontent.com' if network else none }}"
    no_proxy: "{{ vars.direct ~ ',raw.githubusercontent.com' if network else none }}"
  files:
    .codex/config.toml:
      model: "{{ model if model_is_chosen or model is not startingwith('gpt-') else none }}"
      model_context_window: "{{ context_window if model_is_chosen else none }}"
      model_catalog_json: "{{ home }}/.codex/models.json"
      developer_instructions: "{{ prompt or none }}"
      sandbox_mode: "{{ 'danger-full-access' if auto_approve else 'read-only' }}"
      shell_environment_policy:
        set: "{{ {'NO_PROXY': vars.direct, 'no_proxy': vars.direct} if network else none }}"
      notice: {hide_full_access_warning: true}
      projects:
        "{{ workspace }}": {trust_level: trusted}

personal:
  - folder: .codex
    variable: CODEX_HOME
    files: [AGENTS.md, AGENTS.override.md, prompts, agents, themes, skills]
    settings:
      config.toml:
        [model, model_reasoning_effort, model_reasoning_summary, model_verbosity, personality, service_tier, tui,
         notice, file_opener, hide_agent_reasoning, project_doc_fallback_filenames]
    mcp_servers: {config.toml: [/mcp_servers]}
  - {folder: .agents, files: [skills]}

login:
  provider: openai_compatible
  folder: .codex
  variable: CODEX_HOME
  file: auth.json
  token: /tokens/access_token
  headers: {chatgpt-account-id: /tokens/account_id}
  renewal: Run `codex exec hi` once outside Checkrein, which renews it, or `codex login`, and try again.

tools:
  exec: {kind: shell, code: input}
  read_mcp_resource: {kind: fetch, urls: [uri]}
  exec_command: {kind: shell, scripts: [cmd], paths: [workdir]}
  write_stdin: {kind: shell, scripts: [chars]}
  shell: {kind: shell, scripts: [command], paths: [workdir]}
  shell_command: {kind: shell, scripts: [command], paths: [workdir]}
  view_image: {kind: read, paths: [path]}
  # Its files are read from the patch. Naming an argument makes a patch with none malformed.
  apply_patch: {kind: write, paths: [path]}
  web_search: {kind: search}
  spawn_agent: {kind: spawn}
  # Inside code, a tool's name begins with its namespace.
  collaboration__spawn_agent: {kind: spawn}
  multi_agent_v1__spawn_agent: {kind: spawn}
  # These act only on the conversation and its own sub-agents.
  clock__*: {kind: other}
  collaboration__*: {kind: other}
  multi_agent_v1__*: {kind: other}
  goals__*: {kind: other}
  close_agent: {kind: other}
  create_goal: {kind: other}
  curr_time: {kind: other}
  followup_task: {kind: other}
  get_goal: {kind: other}
  interrupt_agent: {kind: other}
  list_agent_models: {kind: other}
  list_agents: {kind: other}
  list_mcp_resource_templates: {kind: other}
  list_mcp_resources: {kind: other}
  request_user_input: {kind: other}
  request_user_input_async: {kind: other}
  resume_agent: {kind: other}
  send_input: {kind: other}
  send_message: {kind: other}
  send_message_to_user_async: {kind: other}
  sleep: {kind: other}
  tool_search: {kind: other}
  update_goal: {kind: other}
  update_plan: {kind: other}
  wait: {kind: other}
  wait_agent: {kind: other}

manifest:
  model: {delivery: injected, note: config.toml}
  auto_approve: {delivery: injected, note: --sandbox}
  context_compaction.auto:
    delivery: "{{ 'delegated' if context_compaction.auto else 'not_applicable' }}"
    note: it always compacts
  context_compaction.threshold_percent:
    delivery: "{{ 'injected' if context_window else 'not_applicable' }}"
    note: "{{ 'model_auto_compact_token_limit' if context_window else 'the context window of the model is not known' }}"
  web_search.enabled: {delivery: delegated, note: the model's provider searches; web_search in config.toml}
