# opencode has plugins and no hooks, so a plugin passes on what opencode gives it.
acme-opencode:
  event_name: /event
  fields: {session: /input/sessionID, workspace: /directory, tool: /input/tool}
  replies:
    allow: {ok: true}
    changed: {ok: true, replacement: "{{ changed }}"}
    deny: {ok: false, message: "{{ reason }}"}
  events:
    before: {type: tool_call, fields: {arguments: /output/args}}
    after: {type: tool_result, fields: {arguments: /input/args, result: /output/output}}
  setup:
    script: plugin.js
    steps: [Save this as ~/.config/opencode/plugins/checkrein.js.]
