# Zoo Code. It is written from the program's source, and has never been run.
program: roo
install: run the CLI's installer from a release of Zoo Code
wires: [messages]

args:
  - --print
  - --output-format=stream-json
  - --stdin-prompt-stream
  - --exit-on-error
  - --oneshot
  - --workspace={{ workspace }}
  - --provider=anthropic
  - --model={{ model }}
  - "{{ none if auto_approve else '--require-approval' }}"
stdin: {command: start, requestId: task, prompt: "{{ prompt }}"}

env:
  # It has no option for the address, but the Anthropic library that it uses reads this.
  ANTHROPIC_BASE_URL: "{{ gateway_url }}"
secret_env:
  ANTHROPIC_API_KEY: gateway-token

files:
  .roo/settings.json:
    autoCondenseContext: "{{ context_compaction.auto }}"
    autoCondenseContextPercent: "{{ context_compaction.threshold_percent }}"
  .vscode-mock/global-storage/settings/mcp_settings.json:
    mcpServers:
      $each: "{{ mcp_servers }}"
      $key: "{{ item.name }}"
      $value: {type: streamable-http, url: "{{ item.url }}", headers: "{{ item.headers }}", timeout: 3600}

tools:
  execute_command: {kind: shell, scripts: [command], paths: [cwd]}
  read_file: {kind: read, paths: [path]}
  search_files: {kind: read, paths: [path]}
  list_files: {kind: read, paths: [path]}
  write_to_file: {kind: write, paths: [path]}
  apply_diff: {kind: write, paths: [path]}
  edit: {kind: write, paths: [file_path]}
  # Its files are read from the patch. Naming an argument makes a patch with none malformed.
  apply_patch: {kind: write, paths: [path]}
  fetch_web_content: {kind: fetch, urls: [url]}
  access_mcp_resource: {kind: fetch, urls: [uri]}
  new_task: {kind: spawn}

manifest:
  model: {delivery: injected, note: --model}
  auto_approve: {delivery: injected, note: --require-approval}
  context_compaction.auto: {delivery: injected, note: ".roo/settings.json, which it may not read"}
  context_compaction.threshold_percent: {delivery: injected, note: ".roo/settings.json, which it may not read"}
  web_search: {delivery: not_applicable, note: it has no search tool}
