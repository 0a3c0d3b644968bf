# Claude Code. Run with 2.1.358.
program: claude
install: npm install -g @anthropic-ai/claude-code
wires: [messages]

args:
  - --print
  - --output-format=text
  - --model={{ model }}
  # Its own prompts would have nobody to ask. This mode still refuses writes to its own settings,
  # where a hook could run commands that no policy had judged.
  - --permission-mode=dontAsk
  - --allowedTools=Bash,Read,Write,Edit,NotebookEdit,Glob,Grep,Agent
  # The first two need the network. The rest outlast a run, or could never be permitted.
  - --disallowedTools=WebSearch,WebFetch,ScheduleWakeup,CronCreate,Workflow,EnterWorktree
  # A repository's own settings, hooks and MCP servers stay unread.
  - --setting-sources=user
  - --strict-mcp-config
stdin: "{{ prompt }}"

env:
  ANTHROPIC_BASE_URL: "{{ gateway_url }}"
  ANTHROPIC_DEFAULT_HAIKU_MODEL: "{{ model }}"
  CLAUDE_CODE_SUBAGENT_MODEL: "{{ model }}"
  CLAUDE_CODE_MAX_OUTPUT_TOKENS: "{{ [max_output_tokens, 32000] | min if max_output_tokens else none }}"
  CLAUDE_CONFIG_DIR: "{{ home }}/.claude"
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  DISABLE_AUTOUPDATER: "1"
  # A stream is held while a person decides.
  API_TIMEOUT_MS: "86400000"
  CLAUDE_STREAM_IDLE_TIMEOUT_MS: "86400000"
secret_env:
  ANTHROPIC_API_KEY: gateway-token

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
  Agent: {kind: spawn}

manifest:
  model: {delivery: injected, note: --model}
  auto_approve: {delivery: injected, note: --permission-mode and --allowedTools}
  context_compaction: {delivery: delegated, note: compacts by itself}
  web_search: {delivery: injected, note: "off: --disallowedTools"}
