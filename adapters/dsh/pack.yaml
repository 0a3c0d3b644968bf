# DeepSeek Harness, which needs Node 22.19 or later.
program: dsh
install: npm install -g @deepseek-ai/dsh
verified_with: 0.1.0-rc.8
wires: [chat, messages, responses]
recognised_by: {user-agent: deepseek-harness/}

# The launcher takes the first `--`, and the profile's own parser the second.
args: [--profile, headless, --, --, "{{ prompt }}"]

env:
  DSH_HOME: "{{ home }}/.dsh"
  DSH_PERMISSION_MODE: "{{ 'danger-full-access' if auto_approve else 'read-only' }}"
secret_env:
  CHECKREIN_TOKEN: gateway-token

vars:
  mcp_plugins:
    $each: "{{ mcp_servers }}"
    $value:
      id: mcp-{{ item.name }}
      name: "@deepseek-ai/dsh-mcp-client"
      config:
        serverName: "{{ item.name }}"
        transport: streamable-http
        url: "{{ item.url }}"
        headers: "{{ item.headers }}"
        toolCallTimeoutMs: 86400000

files:
  # Each row replaces the settings of one of its plugins.
  .dsh/cordis.patch.yml:
    - id: agent-default-model
      config: {provider: gw, model: "{{ model }}"}
    - id: llm-pi-ai
      config:
        providers:
          gw:
            baseURL: "{{ gateway_url if wire == 'messages' else gateway_url ~ '/v1' }}"
            api: "{{ {'chat': 'openai-completions', 'messages': 'anthropic-messages', 'responses': 'openai-responses'}[wire] }}"
            apiKeyEnv: CHECKREIN_TOKEN
            # A stream is held while a person decides.
            streamIdleTimeoutMs: 86400000
            models:
              - {id: "{{ model }}", contextWindow: "{{ context_window }}", maxTokens: "{{ max_output_tokens }}"}
    - id: compaction-basic
      config:
        auto: "{{ context_compaction.auto }}"
        thresholdRatio: "{{ (context_compaction.threshold_percent or 80) / 100 }}"
        # What it keeps must stay under the threshold.
        retainRatio: "{{ (context_compaction.threshold_percent or 80) / 500 }}"
    - {id: tool-result-pruner, disabled: "{{ not context_compaction.prune }}"}
    # The gateway retries, and a refusal must end the run.
    - {id: llm-retry, disabled: true}
    - {id: session-title-llm, disabled: true}
    # Its search needs a DeepSeek key, which no run has.
    - {id: tool-web, disabled: true}
    # A workflow is JavaScript, which no policy could read.
    - {id: tool-workflow, disabled: true}
    - "{{ {'insert': vars.mcp_plugins} if mcp_servers else none }}"

tools:
  bash: {kind: shell, scripts: [command], paths: [workdir]}
  read: {kind: read, paths: [file_path]}
  read_image: {kind: read, paths: [file_path]}
  glob: {kind: read, paths: [path]}
  grep: {kind: read, paths: [path]}
  write: {kind: write, paths: [file_path]}
  edit: {kind: write, paths: [file_path]}
  str_replace_editor: {kind: write, paths: [path]}
  web_search: {kind: search}
  subagent: {kind: spawn}
  subagent_fork: {kind: spawn}
  ralph: {kind: spawn}
  # These act only on the conversation and its own tasks.
  create_goal: {kind: other}
  exit_plan_mode: {kind: other}
  get_goal: {kind: other}
  interrupt_agent: {kind: other}
  job_kill: {kind: other}
  job_list: {kind: other}
  job_output: {kind: other}
  list_agents: {kind: other}
  send_message: {kind: other}
  skill: {kind: other}
  todo_write: {kind: other}
  update_goal: {kind: other}

manifest:
  model: {delivery: injected, note: cordis.patch.yml}
  auto_approve: {delivery: injected, note: DSH_PERMISSION_MODE}
  context_compaction: {delivery: injected, note: cordis.patch.yml}
  web_search: {delivery: not_applicable, note: "its search needs a DeepSeek key, so it is always off"}
