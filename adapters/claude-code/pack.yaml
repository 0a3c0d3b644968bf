# Claude Code.
program: claude
install: npm install -g @anthropic-ai/claude-code
verified_with: 2.1.358
wires: [messages]
recognised_by: {user-agent: claude-cli/, x-claude-code-session-id: ""}
session_header: x-claude-code-session-id
# After its answer, it would wait ten minutes for a server that it has left running.
ends_with_output: true
own_hosts: [api.anthropic.com, mcp-proxy.anthropic.com, claude.ai, downloads.claude.ai, platform.claude.com]

args:
  - --print
  - "{{ '--continue' if continuing else none }}"
  - --output-format=text
  - --model={{ model }}
  # Its own prompts would have nobody to ask. This mode still refuses writes to its own settings,
  # where a hook could run commands that no policy had judged.
  - --permission-mode=dontAsk
  - "--allowedTools=Read,Glob,Grep,Skill{{ ',Bash,Write,Edit,NotebookEdit,Agent' if auto_approve else '' }}{{ ',WebSearch,WebFetch' if web_search.enabled else '' }}{% for server in mcp_servers if auto_approve %},mcp__{{ server.name }}{% endfor %}"
  # The last four outlast a run, or could never be permitted.
  - "--disallowedTools={{ '' if web_search.enabled else 'WebSearch,WebFetch,' }}ScheduleWakeup,CronCreate,Workflow,EnterWorktree"
  # The project gives instructions, commands and skills. The sandbox hides its settings, and this file
  # wins over any that appear. A skill could otherwise run hooks and shell text that no policy judges.
  - --setting-sources=user,project,local
  - --settings={{ home }}/.claude/enforced.json
  - --strict-mcp-config
  - "{{ '--mcp-config=' ~ home ~ '/.claude/servers.json' if mcp_servers else none }}"
  - --plugin-dir={{ home }}/.agents
stdin: "{{ prompt }}"

env:
  ANTHROPIC_BASE_URL: "{{ gateway_url }}"
  ANTHROPIC_DEFAULT_HAIKU_MODEL: "{{ model }}"
  CLAUDE_CODE_SUBAGENT_MODEL: "{{ model }}"
  CLAUDE_CODE_MAX_OUTPUT_TOKENS: "{{ [max_output_tokens, 32000] | min if max_output_tokens else none }}"
  CLAUDE_CONFIG_DIR: "{{ home }}/.claude"
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1"
  DISABLE_AUTOUPDATER: "1"
  # Otherwise some tools, search among them, are left out of the request until the model asks.
  ENABLE_TOOL_SEARCH: "false"
  DISABLE_AUTO_COMPACT: "{{ none if context_compaction.auto else '1' }}"
  # The percentage counts only beside the window.
  CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: "{{ context_compaction.threshold_percent if context_window else none }}"
  CLAUDE_CODE_AUTO_COMPACT_WINDOW: "{{ context_window if context_compaction.threshold_percent else none }}"
  BASH_DEFAULT_TIMEOUT_MS: "{{ shell.timeout_seconds * 1000 if shell.timeout_seconds else none }}"
  # A stream is held while a person decides.
  API_TIMEOUT_MS: "86400000"
  CLAUDE_STREAM_IDLE_TIMEOUT_MS: "86400000"
  # The host has its own limits for servers, which do not count the wait for a person.
  MCP_TIMEOUT: "{{ '600000' if mcp_servers else none }}"
  MCP_TOOL_TIMEOUT: "{{ '86400000' if mcp_servers else none }}"
secret_env:
  ANTHROPIC_API_KEY: "{{ none if subscription else 'gateway-token' }}"
  CLAUDE_CODE_OAUTH_TOKEN: "{{ 'gateway-token' if subscription else none }}"

files:
  # It does not look in `.agents/skills`, but it loads the `skills` folder of a plugin.
  .agents/.claude-plugin/plugin.json: {name: operator}
  .claude/enforced.json: {disableAllHooks: true, disableSkillShellExecution: true}
  .claude/servers.json:
    mcpServers:
      $each: "{{ mcp_servers }}"
      $key: "{{ item.name }}"
      $value: {type: http, url: "{{ item.url }}", headers: "{{ item.headers }}"}
  # The check would go straight to Anthropic.
  .claude/settings.json: {skipWebFetchPreflight: true}

conversations: [.claude/projects, .claude/file-history, .claude/plans]

interactive:
  vars:
    # It then has smaller models of its own for side jobs, and knows their limits.
    is_claude: "{{ 'claude' in model or model in ['opus', 'sonnet', 'haiku', 'opusplan', 'default'] }}"
  args:
    - "{{ '--continue' if continuing else none }}"
    - "{{ '--model=' ~ model if model_is_chosen or not vars.is_claude else none }}"
    - "--permission-mode={{ 'bypassPermissions' if auto_approve else 'default' }}"
    - "--disallowedTools={{ '' if web_search.enabled else 'WebSearch,WebFetch,' }}Workflow,EnterWorktree"
    - --setting-sources=user,project,local
    - --settings={{ home }}/.claude/enforced.json
    - --strict-mcp-config
    - "{{ '--mcp-config=' ~ home ~ '/.claude/servers.json' if mcp_servers else none }}"
    - --plugin-dir={{ home }}/.agents
    - "{{ '--append-system-prompt=' ~ prompt if prompt else none }}"
  env:
    ANTHROPIC_DEFAULT_HAIKU_MODEL: "{{ none if vars.is_claude else model }}"
    CLAUDE_CODE_SUBAGENT_MODEL: "{{ none if vars.is_claude else model }}"
    CLAUDE_CODE_MAX_OUTPUT_TOKENS: "{{ [max_output_tokens, 32000] | min if max_output_tokens and not vars.is_claude else none }}"
    CLAUDE_CODE_IDE_SKIP_AUTO_INSTALL: "1"
    DISABLE_INSTALLATION_CHECKS: "1"
    # Without this, it refuses to skip its prompts for the root user.
    IS_SANDBOX: "1"
  secret_env:
    # It would ask whether to use an API key.
    ANTHROPIC_API_KEY: null
    ANTHROPIC_AUTH_TOKEN: "{{ none if subscription else 'gateway-token' }}"
  files:
    .claude/enforced.json: {skipDangerousModePermissionPrompt: true}
    .claude/.claude.json:
      hasCompletedOnboarding: true
      projects:
        "{{ workspace }}": {hasTrustDialogAccepted: true}

personal:
  - folder: .claude
    variable: CLAUDE_CONFIG_DIR
    files: ["*.md", keybindings.json, rules, commands, agents, output-styles, themes, skills]
    settings:
      settings.json:
        [model, effortLevel, alwaysThinkingEnabled, outputStyle, language, theme, editorMode, tui, verbose,
         attribution, includeCoAuthoredBy, cleanupPeriodDays, spinnerTipsEnabled, prefersReducedMotion]
  - folder: ""
    variable: CLAUDE_CONFIG_DIR
    copied_to: .claude
    settings:
      .claude.json: [theme, editorMode, verbose, preferredNotifChannel, lastReleaseNotesSeen]
    mcp_servers:
      .claude.json: ["/projects/{workspace}/mcpServers", /mcpServers]

login:
  provider: anthropic
  token_variable: CLAUDE_CODE_OAUTH_TOKEN
  folder: .claude
  variable: CLAUDE_CONFIG_DIR
  file: .credentials.json
  token: /claudeAiOauth/accessToken
  expires: /claudeAiOauth/expiresAt
  renewal: >-
    Run `claude -p hi` once outside Checkrein, which renews it, and try again. For one that lasts, run
    `claude setup-token` and set CLAUDE_CODE_OAUTH_TOKEN.

tools:
  Bash: {kind: shell, scripts: [command]}
  Monitor: {kind: shell, scripts: [command]}
  Read: {kind: read, paths: [file_path]}
  Glob: {kind: read, paths: [path]}
  Grep: {kind: read, paths: [path]}
  Write: {kind: write, paths: [file_path]}
  Edit: {kind: write, paths: [file_path]}
  NotebookEdit: {kind: write, paths: [notebook_path]}
  WebFetch: {kind: fetch, urls: [url]}
  WebSearch: {kind: search}
  PowerShell: {kind: shell, scripts: [command]}
  LSP: {kind: read, paths: [filePath]}
  Agent: {kind: spawn}
  Workflow: {kind: spawn}
  ReadMcpResourceTool: {kind: fetch, urls: [uri]}
  # These act only on the conversation and its own tasks.
  AskUserQuestion: {kind: other}
  CronCreate: {kind: other}
  CronDelete: {kind: other}
  CronList: {kind: other}
  DeferredToolPlaceholder: {kind: other}
  EnterPlanMode: {kind: other}
  ExitPlanMode: {kind: other}
  EnterWorktree: {kind: other}
  ExitWorktree: {kind: other}
  ListAgents: {kind: other}
  ListMcpResourcesTool: {kind: other}
  McpTaskCheck: {kind: other}
  ReportFindings: {kind: other}
  ScheduleWakeup: {kind: other}
  SendMessage: {kind: other}
  Skill: {kind: other}
  TaskCreate: {kind: other}
  TaskGet: {kind: other}
  TaskList: {kind: other}
  TaskOutput: {kind: other}
  TaskStop: {kind: other}
  TaskUpdate: {kind: other}
  TodoWrite: {kind: other}
  ToolSearch: {kind: other}

manifest:
  model: {delivery: injected, note: --model}
  auto_approve: {delivery: injected, note: --permission-mode and --allowedTools}
  shell.timeout_seconds: {delivery: injected, note: BASH_DEFAULT_TIMEOUT_MS}
  shell.program: {delivery: delegated, note: it reads SHELL}
  context_compaction.auto:
    delivery: "{{ 'delegated' if context_compaction.auto else 'injected' }}"
    note: it compacts unless DISABLE_AUTO_COMPACT is set
  context_compaction.threshold_percent:
    delivery: "{{ 'injected' if context_window else 'not_applicable' }}"
    note: "{{ 'CLAUDE_AUTOCOMPACT_PCT_OVERRIDE' if context_window else 'the context window of the model is not known' }}"
  web_search.enabled: {delivery: delegated, note: the model's provider searches; --disallowedTools when off}
