# Codex CLI.
program: codex
install: npm install -g @openai/codex
verified_with: 0.177.3
wires: [responses]
recognised_by: {originator: codex}

args:
  - exec
  - --skip-git-repo-check
  - --ephemeral
  - --ignore-rules
  - --config=model_catalog_json="{{ home }}/.codex/models.json"
  # It never asks in this mode. What it may do unasked is set by its own sandbox.
  - "--sandbox={{ 'danger-full-access' if auto_approve else 'read-only' }}"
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

files:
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
    model_providers:
      gw:
        name: gw
        base_url: "{{ gateway_url }}/v1"
        env_key: CHECKREIN_TOKEN
        wire_api: responses
        # The gateway retries, and a refusal must end the run.
        request_max_retries: 0
        stream_max_retries: 0
        # A stream is held while a person decides.
        stream_idle_timeout_ms: 86400000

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
