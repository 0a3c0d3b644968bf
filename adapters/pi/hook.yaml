# pi has no hooks of its own. The extension sends Claude Code's fields, and takes the replies below.
pi:
  event_name: /hook_event_name
  fields:
    session: /session_id
    workspace: /cwd
    prompt: /prompt
    has_attachment: /has_attachment
    tool: /tool_name
    arguments: /tool_input
    result: /tool_response
    answer: /last_assistant_message
  not_from_user:
    - {at: /agent_id, is_text: true}
    - {at: /source, is_not: [user, sdk, interactive, rpc]}
  replies:
    allow: {allow: true}
    deny: {allow: false, reason: "{{ reason }}"}
    changed: {allow: true, changed: "{{ changed }}"}
    reminder: {reminder: "{{ reminder }}"}
    stop: {stop: true}
  events:
    UserPromptSubmit: {type: request}
    PreToolUse: {type: tool_call}
    PostToolUse: {type: tool_result}
    Stop:
      type: turn_end
      replies:
        deny: {allow: false}
        another_turn: {allow: true, another_turn: "{{ prompt }}"}
  setup:
    script: extension.js
    steps: [Save this as ~/.pi/agent/extensions/checkrein.js.]
