# An example of a third party's pack: pi as a reviewer, with tools that only read.
program: pi
install: npm install -g @earendil-works/pi-coding-agent
verified_with: 1.10.0
wires: [chat]

args: [--print, --no-session, --no-approve, --no-extensions, --tools, "read,grep,find,ls", --model, "gw/{{ model }}"]
stdin: "{{ prompt }}"

env:
  PI_CODING_AGENT_DIR: "{{ home }}/.pi"
  PI_OFFLINE: "1"
  PI_TELEMETRY: "0"
secret_env:
  CHECKREIN_TOKEN: gateway-token

files:
  .pi/settings.json: {httpIdleTimeoutMs: 0}
templates:
  .pi/models.json: models.json
  .pi/APPEND_SYSTEM.md: instructions.md

tools:
  read: {kind: read, paths: [path]}
  grep: {kind: read, paths: [path]}
  find: {kind: read, paths: [path]}
  ls: {kind: read, paths: [path]}

manifest:
  model: {delivery: injected, note: --model and models.json}
