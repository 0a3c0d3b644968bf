# Codex's hooks.
codex:
  like: claude-code
  replies:
    # On a call it takes `continue` for a broken hook, and goes ahead.
    stop: null
  events:
    PreToolUse:
      # It takes new arguments only together with an approval.
      replies: {changed: null}
    PostToolUse:
      # It takes no new result, and shows the model the reason in the place of one that is blocked.
      replies:
        deny: {decision: block, reason: "{{ reason }}"}
        changed: {decision: block, reason: "The tool has run. A policy changed its result to:\n{{ changed }}"}
  setup:
    settings:
      hooks:
        UserPromptSubmit: &guard
          - hooks: [{type: command, command: "{{ blocking_command }}", timeout: "{{ timeout }}"}]
        PreToolUse: *guard
        PostToolUse: *guard
        Stop:
          - hooks: [{type: command, command: "{{ yielding_command }}", timeout: "{{ timeout }}"}]
    steps: ["Save this as ~/.codex/hooks.json, and trust it in codex."]
