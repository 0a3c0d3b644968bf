# oh-my-pi, which needs Bun.
program: omp
install: npm install -g bun @oh-my-pi/pi-coding-agent
verified_with: 18.2.3
wires: [chat, messages, responses]
needs_model_limits: true
recognised_by: {user-agent: omp/}
session_header: x-claude-code-session-id
# It asks these for their lists of models.
own_hosts:
  [api.commandcode.ai, api.kilo.ai, api.venice.ai, catalog.stencil.so, coding-intl.dashscope.aliyuncs.com, hyper.charm.land,
   zenmux.ai]
search_providers: [exa, anthropic, brave, firecrawl, jina, kagi, kimi, parallel, perplexity, searxng, tavily, tinyfish, xai, zai]

args:
  - --print
  - "{{ '--continue' if continuing else none }}"
  - --no-title
  - --no-extensions
  - --no-lsp
  - --model
  - gw/{{ model }}
  - --approval-mode
  - "{{ 'yolo' if auto_approve else 'always-ask' }}"
  # Given this way, the settings win over a repository's own.
  - --config
  - "{{ home }}/.omp/agent/config.yml"
  # `eval` and `hub` are left out: they run code that is not shell text, which no policy could read.
  - --tools
  - "read,bash,write,edit,glob,grep,todo{{ ',web_search' if web_search.enabled else '' }}"
stdin: "{{ prompt }}"

env:
  PI_CODING_AGENT_DIR: "{{ home }}/.omp/agent"
  # Its usual `edit` names files only inside a patch of its own kind. This one takes a path.
  PI_EDIT_VARIANT: replace
  # Bun would run what a repository's bunfig.toml preloads.
  BUN_OPTIONS: --config={{ home }}/bunfig.toml --no-env-file
secret_env:
  CHECKREIN_TOKEN: gateway-token
  TAVILY_API_KEY: "{{ web_search.credentials.tavily }}"
  BRAVE_API_KEY: "{{ web_search.credentials.brave }}"
  EXA_API_KEY: "{{ web_search.credentials.exa }}"
  JINA_API_KEY: "{{ web_search.credentials.jina }}"
  KAGI_API_KEY: "{{ web_search.credentials.kagi }}"
  PARALLEL_API_KEY: "{{ web_search.credentials.parallel }}"
  KIMI_SEARCH_API_KEY: "{{ web_search.credentials.kimi }}"
  PERPLEXITY_API_KEY: "{{ web_search.credentials.perplexity }}"
  ZAI_API_KEY: "{{ web_search.credentials.zai }}"
  XAI_API_KEY: "{{ web_search.credentials.xai }}"
  ANTHROPIC_SEARCH_API_KEY: "{{ web_search.credentials.anthropic }}"
  TINYFISH_API_KEY: "{{ web_search.credentials.tinyfish }}"
  FIRECRAWL_API_KEY: "{{ web_search.credentials.firecrawl }}"
  SEARXNG_TOKEN: "{{ web_search.credentials.searxng_token }}"
  SEARXNG_BASIC_USERNAME: "{{ web_search.credentials.searxng_basic_username }}"
  SEARXNG_BASIC_PASSWORD: "{{ web_search.credentials.searxng_basic_password }}"

files:
  bunfig.toml: {telemetry: false}
  .omp/agent/mcp.json:
    mcpServers:
      $each: "{{ mcp_servers }}"
      $key: "{{ item.name }}"
      $value: {type: http, url: "{{ item.url }}", headers: "{{ item.headers }}", timeout: 86400000}
  .omp/agent/models.yml:
    providers:
      gw:
        baseUrl: "{{ gateway_url if wire == 'messages' else gateway_url ~ '/v1' }}"
        api: "{{ {'chat': 'openai-completions', 'messages': 'anthropic-messages', 'responses': 'openai-responses'}[wire] }}"
        apiKey: CHECKREIN_TOKEN
        # Without this it passes itself off as Claude Code, and renames its tools.
        auth: apiKey
        models:
          - {id: "{{ model }}", contextWindow: "{{ context_window }}", maxTokens: "{{ max_output_tokens }}"}
  .omp/agent/config.yml:
    # Local model servers that it would probe, and other tools' folders, where it would find settings and
    # programs. It reads `.omp`, `.claude` and `.github`, in which the sandbox hides those.
    disabledProviders:
      [llama.cpp, ollama, lm-studio, omp-plugins, agent-plugins, claude-plugins,
       codex, cursor, gemini, mcp-json, opencode, ssh-json, vscode, windsurf]
    mcp: {enableProjectConfig: false}
    startup: {checkUpdate: false}
    marketplace: {autoUpdate: "off"}
    # With these on, a path may also be a URL or another tool.
    tools: {xdev: false, intentTracing: false}
    fetch: {enabled: false}
    browser: {enabled: false}
    compaction:
      enabled: "{{ context_compaction.auto }}"
      thresholdPercent: "{{ context_compaction.threshold_percent }}"
      supersedeReads: "{{ context_compaction.prune }}"
      dropUseless: "{{ context_compaction.prune }}"
    web_search: {enabled: "{{ web_search.enabled }}"}
    providers:
      # A stream is held while a person decides.
      streamIdleTimeoutSeconds: 0
      streamFirstEventTimeoutSeconds: 0
      webSearchOrder: "{{ web_search.providers }}"
      webSearchExclude: "{{ web_search.exclude }}"
      webSearchTimeoutSeconds: "{{ web_search.timeout_seconds }}"
    searxng:
      endpoint: "{{ web_search.searxng.endpoint }}"
      categories: "{{ web_search.searxng.categories }}"
      engines: "{{ web_search.searxng.engines }}"
      language: "{{ web_search.searxng.language }}"
      safesearch: "{{ web_search.searxng.safesearch }}"

conversations: [.omp/agent/sessions]

interactive:
  args:
    - "{{ '--continue' if continuing else none }}"
    - --no-extensions
    - --no-lsp
    - --model=gw/{{ model }}
    - "--approval-mode={{ 'yolo' if auto_approve else 'always-ask' }}"
    - --config={{ home }}/.omp/agent/config.yml
    - "--tools=read,bash,write,edit,glob,grep,todo{{ ',web_search' if web_search.enabled else '' }}"
    - "{{ '--append-system-prompt=' ~ prompt if prompt else none }}"
  env:
    OMP_SKIP_SETUP: "1"

personal:
  - folder: .omp/agent
    variable: PI_CODING_AGENT_DIR
    files: [AGENTS.md, SYSTEM.md, keybindings.json, keybindings.yml, rules, commands, prompts, agents, themes, skills]
    settings:
      config.yml: [theme, symbolPreset, statusLine, display, defaultThinkingLevel, hideThinkingBlock]
    model: {config.yml: [/modelRoles/default]}
    mcp_servers: {mcp.json: [/mcpServers]}
  - {folder: .agents, files: [skills]}

tools:
  bash: {kind: shell, scripts: [command], paths: [cwd]}
  eval: {kind: shell, scripts: [code]}
  hub: {kind: shell, scripts: [application, args]}
  read: {kind: read, paths: [path]}
  glob: {kind: read, paths: [path]}
  grep: {kind: read, paths: [path]}
  write: {kind: write, paths: [path]}
  edit: {kind: write, paths: [path]}
  web_search: {kind: search}
  task: {kind: spawn}
  todo: {kind: other}

manifest:
  model: {delivery: injected, note: --model and models.yml}
  auto_approve: {delivery: injected, note: --approval-mode}
  context_compaction: {delivery: injected, note: compaction in config.yml}
  web_search: {delivery: injected, note: config.yml}

warnings:
  - "{{ 'Its search runs inside the sandbox, whose network is closed. Remove `mode: closed`.' if web_search.enabled and not network else none }}"
