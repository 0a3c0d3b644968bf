# pi, which needs Node 22.19 or later.
program: pi
install: npm install -g @earendil-works/pi-coding-agent
verified_with: 1.10.0
wires: [chat, messages, responses]
recognised_by: {user-agent: pi/}
needs_model_limits: true

# --approve gives it the project's skills and prompts. The sandbox hides the project's settings.
args:
  - --print
  - "{{ '--continue' if continuing else none }}"
  - --approve
  - --no-extensions
  - "{{ '--extension' if mcp_servers else none }}"
  - "{{ 'builtin:mcp' if mcp_servers else none }}"
  - --model
  - gw/{{ model }}
stdin: "{{ prompt }}"

env:
  PI_CODING_AGENT_DIR: "{{ home }}/.pi"
  PI_OFFLINE: "1"
  PI_TELEMETRY: "0"
secret_env:
  CHECKREIN_TOKEN: gateway-token

files:
  .pi/models.json:
    providers:
      gw:
        baseUrl: "{{ gateway_url if wire == 'messages' else gateway_url ~ '/v1' }}"
        api: "{{ {'chat': 'openai-completions', 'messages': 'anthropic-messages', 'responses': 'openai-responses'}[wire] }}"
        apiKey: $CHECKREIN_TOKEN
        # It then names its conversation in each request.
        compat: {sendSessionAffinityHeaders: true}
        models:
          - {id: "{{ model }}", contextWindow: "{{ context_window }}", maxTokens: "{{ max_output_tokens }}"}
  .pi/mcp.json:
    mcpServers:
      $each: "{{ mcp_servers }}"
      $key: "{{ item.name }}"
      $value: {url: "{{ item.url }}", headers: "{{ item.headers }}", exposure: direct, timeout: 86400}
  .pi/settings.json:
    # A stream is held while a person decides.
    httpIdleTimeoutMs: 0
    compaction:
      enabled: "{{ context_compaction.auto }}"
      # It compacts when less than this is free.
      reserveTokens: "{{ context_window * (100 - context_compaction.threshold_percent) // 100 if context_compaction.threshold_percent else none }}"

conversations: [.pi/sessions]

interactive:
  args:
    - "{{ '--continue' if continuing else none }}"
    - --approve
    - --no-extensions
    - "{{ '--extension' if mcp_servers else none }}"
    - "{{ 'builtin:mcp' if mcp_servers else none }}"
    - --model
    - gw/{{ model }}
    - "{{ '--append-system-prompt' if prompt else none }}"
    - "{{ prompt or none }}"

personal:
  - folder: .pi/agent
    variable: PI_CODING_AGENT_DIR
    copied_to: .pi
    files: [AGENTS.md, SYSTEM.md, APPEND_SYSTEM.md, keybindings.json, prompts, themes, skills]
    settings:
      settings.json: [theme, defaultThinkingLevel, hideThinkingBlock, quietStartup, tuiMode, steeringMode, followUpMode]
    model: {settings.json: [/defaultProvider, /defaultModel]}
    mcp_servers: {mcp.json: [/mcpServers]}
  - {folder: .agents, files: [skills]}

tools:
  bash: {kind: shell, scripts: [command]}
  read: {kind: read, paths: [path]}
  grep: {kind: read, paths: [path]}
  find: {kind: read, paths: [path]}
  ls: {kind: read, paths: [path]}
  write: {kind: write, paths: [path]}
  edit: {kind: write, paths: [path]}

manifest:
  model: {delivery: injected, note: --model and models.json}
  auto_approve: {delivery: not_applicable, note: it never asks}
  context_compaction.auto: {delivery: injected, note: compaction.enabled}
  context_compaction.threshold_percent: {delivery: injected, note: compaction.reserveTokens}
  context_compaction.prune: {delivery: delegated, note: it keeps to its own rule}
  web_search: {delivery: not_applicable, note: it has no search tool}
