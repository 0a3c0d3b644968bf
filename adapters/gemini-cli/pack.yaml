# Gemini CLI.
program: gemini
install: npm install -g @google/gemini-cli
verified_with: 0.72.0
wires: [gemini]
recognised_by: {user-agent: GeminiCLI}
own_hosts: [play.googleapis.com, cloudcode-pa.googleapis.com]

args:
  - --model={{ vars.exact }}
  - "--approval-mode={{ 'yolo' if auto_approve else 'default' }}"
  - "{{ '--resume=latest' if continuing else none }}"
  - "--allowed-mcp-server-names={{ mcp_servers | map(attribute='name') | join(',') or 'none' }}"
stdin: "{{ prompt }}"

vars:
  # It then has smaller models of its own for side jobs, such as a summary or a mended edit.
  is_gemini: "{{ model is startingwith('gemini-') }}"
  # Under these names it would call a newer model in their place.
  exact: "{{ 'models/' ~ model if model in ['gemini-3-flash', 'gemini-3.5-flash', 'gemini-3.1-flash-lite'] else model }}"
  side_jobs:
    [base, chat-compression-3-pro, chat-compression-3-flash, chat-compression-3.1-flash-lite, chat-compression-2.5-pro,
     chat-compression-2.5-flash, chat-compression-2.5-flash-lite, chat-compression-default, agent-history-provider-summarizer]
  # It takes the window of every model to be this large.
  own_window: 1048576

env:
  GEMINI_CLI_HOME: "{{ home }}"
  GOOGLE_GEMINI_BASE_URL: "{{ gateway_url }}"
  # This file wins over any settings that appear in the project.
  GEMINI_CLI_SYSTEM_SETTINGS_PATH: "{{ home }}/.gemini/enforced.json"
  # It would otherwise start itself a second time, with a larger heap.
  GEMINI_CLI_NO_RELAUNCH: "true"
secret_env:
  GEMINI_API_KEY: gateway-token

files:
  .gemini/enforced.json:
    security:
      auth: {selectedType: gemini-api-key}
      # In a folder that is not trusted it reads no instructions. The sandbox hides the project's settings.
      folderTrust: {enabled: false}
    privacy: {usageStatisticsEnabled: false}
    telemetry: {enabled: false}
    # The gateway retries, and a refusal must end the run.
    general: {enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1}
    advanced: {ignoreLocalEnv: true}
    hooksConfig: {enabled: false}
    # Its usual tool for fetching takes a prompt with addresses somewhere in it. This one takes an address.
    experimental: {directWebFetch: true}
    context: {fileName: [GEMINI.md, AGENTS.md]}
    tools:
      sandbox: false
      discoveryCommand: ""
      callCommand: ""
      exclude: "{{ [] if web_search.enabled else ['google_web_search', 'web_fetch'] }}"
      shell:
        inactivityTimeout: "{{ shell.timeout_seconds }}"
    mcp: {serverCommand: ""}
    model:
      # A stream is held while a person decides.
      requestTimeoutMs: 86400000
      compressionThreshold: "{{ (context_window or vars.own_window) * (context_compaction.threshold_percent or 70) / 100 / vars.own_window if context_compaction.auto else 1000 }}"
    agents:
      overrides: "{{ none if vars.is_gemini else {'cli_help': {'modelConfig': {'model': model} } } }}"
    modelConfigs:
      customOverrides:
        $each: "{{ [] if vars.is_gemini else vars.side_jobs }}"
        $value: {match: {model: "{{ item }}"}, modelConfig: {model: "{{ model }}"}}
    mcpServers:
      $each: "{{ mcp_servers }}"
      $key: "{{ item.name }}"
      $value: {httpUrl: "{{ item.url }}", headers: "{{ item.headers }}", timeout: 86400000}

conversations: [.gemini/tmp]

interactive:
  args:
    - "{{ '--model=' ~ vars.exact if model_is_chosen or not vars.is_gemini else none }}"
    - "--approval-mode={{ 'yolo' if auto_approve else 'default' }}"
    - "{{ '--resume=latest' if continuing else none }}"
    - "--allowed-mcp-server-names={{ mcp_servers | map(attribute='name') | join(',') or 'none' }}"
  files:
    .gemini/CHECKREIN.md: "{{ prompt or none }}"
    .gemini/enforced.json:
      context: {fileName: [GEMINI.md, AGENTS.md, CHECKREIN.md]}
      ide: {enabled: false, hasSeenNudge: true}

personal:
  - folder: .gemini
    files: [GEMINI.md, keybindings.json, commands, skills]
    settings:
      settings.json: [ui, model]
    mcp_servers: {settings.json: [/mcpServers]}
  - {folder: .agents, files: [skills]}

tools:
  run_shell_command: {kind: shell, scripts: [command], paths: [dir_path]}
  read_file: {kind: read, paths: [file_path]}
  read_many_files: {kind: read, paths: [include]}
  list_directory: {kind: read, paths: [dir_path]}
  glob: {kind: read, paths: [dir_path]}
  grep_search: {kind: read, paths: [dir_path]}
  search_file_content: {kind: read, paths: [dir_path]}
  write_file: {kind: write, paths: [file_path]}
  replace: {kind: write, paths: [file_path]}
  web_fetch: {kind: fetch, urls: [url]}
  read_mcp_resource: {kind: fetch, urls: [uri]}
  google_web_search: {kind: search}
  invoke_agent: {kind: spawn}
  # These act only on the conversation and its own tasks.
  activate_skill: {kind: other}
  ask_user: {kind: other}
  complete_task: {kind: other}
  enter_plan_mode: {kind: other}
  exit_plan_mode: {kind: other}
  get_internal_docs: {kind: other}
  list_background_processes: {kind: other}
  list_mcp_resources: {kind: other}
  read_background_output: {kind: other}
  tracker_*: {kind: other}
  update_topic: {kind: other}
  write_todos: {kind: other}

manifest:
  model: {delivery: injected, note: --model}
  auto_approve: {delivery: injected, note: --approval-mode}
  shell.timeout_seconds: {delivery: injected, note: "tools.shell.inactivityTimeout, which counts only silence"}
  context_compaction.auto: {delivery: injected, note: model.compressionThreshold}
  context_compaction.threshold_percent: {delivery: injected, note: model.compressionThreshold}
  web_search.enabled: {delivery: delegated, note: the model's provider searches; tools.exclude when off}
