# DSH loads only what a patch names. Each path is in full, since its bridge expands no `~`, and runs with
# no hooks if it cannot read them.
dsh:
  about: DSH's bridge for Claude Code hooks
  like: codex
  # The bridge submits every plugin's and parent agent's message, and names no author.
  not_from_user: [{at: /prompt}]
  events:
    # The bridge ignores `continue`. It submits a note as a prompt, whose refusal ends the turn.
    PostToolUse: &stopping
      replies:
        stop: {hookSpecificOutput: {hookEventName: "{{ event }}", additionalContext: "{{ reason }}"}}
    PostToolUseFailure: *stopping
  setup:
    settings:
      hooks:
        UserPromptSubmit: &guard
          - hooks: [{type: command, command: "{{ blocking_command }}", timeout: "{{ timeout }}"}]
        PreToolUse: *guard
        PostToolUse: *guard
        Stop:
          - hooks: [{type: command, command: "{{ yielding_command }}", timeout: "{{ timeout }}"}]
    folder: &home {variable: DSH_HOME, usual: .dsh}
    steps:
      - "Save this as {{ folder }}/checkrein-hooks.json, and add this line to {{ folder }}/cordis.patch.yml:\n- insert: "
      - [{id: checkrein-hooks, name: "@deepseek-ai/dsh-hooks-claude-code", config: {configPath: "{{ folder }}/checkrein-hooks.json"}}]

dsh-prompts:
  about: A plugin that tells the user's prompts from the others on that bridge
  like: pi
  replies: {changed: null, reminder: null, stop: null}
  setup:
    script: plugin.js
    folder: *home
    steps:
      - "Save this as {{ folder }}/checkrein-dsh-prompts.mjs, and add this line to {{ folder }}/cordis.patch.yml:\n- insert: "
      - [{id: checkrein-dsh-prompts, name: "{{ folder }}/checkrein-dsh-prompts.mjs"}]

dsh-review:
  about: A plugin that answers DSH's Auto review, in place of that bridge
  reader: auto_review
  fields: {session: /session_id}
  events:
    review:
      type: tool_call
      replies:
        allow: {review: {risk: low, decision: allow}, heard: "{{ heard }}"}
        # DSH takes `high` for a leak of secrets, which a policy's denial need not be.
        deny:
          - {review: &denial {risk: medium, decision: deny, reason: "{{ reason }}"}, heard: "{{ heard }}"}
          - {review: *denial}
  setup:
    script: plugin.js
    folder: *home
    steps:
      - "Save this as {{ folder }}/checkrein-dsh-review.mjs, and add this line to {{ folder }}/cordis.patch.yml:\n- insert: "
      - [{id: checkrein-dsh-review, name: "{{ folder }}/checkrein-dsh-review.mjs"}]
