# Claude Code's hooks. Other agents that have taken over its format say `like: claude-code`.
claude-code:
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
    - {at: /prompt, starts_with: <task-notification>}
  blocks_by_status: true

  # No reply approves an action, so the agent's own prompts still apply.
  replies:
    deny: {decision: block, reason: "{{ reason }}"}
    reminder: {hookSpecificOutput: {hookEventName: "{{ event }}", additionalContext: "{{ reminder }}"}}
    stop: {continue: false, stopReason: "{{ reason }}"}

  events:
    UserPromptSubmit: {type: request}
    PreToolUse:
      type: tool_call
      replies:
        deny:
          hookSpecificOutput: {permissionDecision: deny, permissionDecisionReason: "{{ reason }}", hookEventName: PreToolUse}
        changed: {hookSpecificOutput: {hookEventName: PreToolUse, updatedInput: "{{ changed }}"}}
    PostToolUse:
      type: tool_result
      # A block alone leaves the result in the model's sight, so the result is emptied too. It must keep its shape.
      replies:
        deny:
          - decision: block
            reason: "{{ reason }}"
            hookSpecificOutput: &emptied {hookEventName: PostToolUse, updatedToolOutput: "{{ emptied_result }}"}
          - {decision: block, reason: "{{ reason }}"}
        changed:
          - decision: block
            reason: &changed "The tool has run. A policy changed its result to:\n{{ changed }}"
            hookSpecificOutput: *emptied
          - {decision: block, reason: *changed}
    # The output of a tool that failed cannot be replaced.
    PostToolUseFailure:
      type: tool_result
      fields: {result: /error}
      replies:
        changed: {decision: block, reason: *changed}
    Stop:
      type: turn_end
      replies:
        deny: {systemMessage: "{{ reason }}"}
        another_turn: {decision: block, reason: "{{ prompt }}"}
    # A sub-agent shares its parent's session, whose turn goes on.
    SubagentStop: {type: ignored}

  setup:
    settings:
      hooks:
        UserPromptSubmit: &guard
          - hooks: [{type: command, command: "{{ blocking_command }}", timeout: "{{ timeout }}", onFailure: block}]
        PreToolUse: *guard
        PostToolUse: *guard
        PostToolUseFailure: *guard
        Stop:
          - hooks: [{type: command, command: "{{ yielding_command }}", timeout: "{{ timeout }}"}]
    steps: [Merge this into ~/.claude/settings.json.]
